"""`compile` and `estimate`: the program's commands as functions. They need no LiteRT."""

import json
import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from carina.errors import NoNpuWarning
from carina.program import StrPath, has_python_module, run_program

if TYPE_CHECKING:
    from carina.sdk import PerformanceModel, Scheduler

Setting = StrPath | int | float | bool | Sequence[StrPath]
"""The value of a pipeline's key, as `--set` takes it."""


@dataclass(frozen=True)
class CpuOperator:
    """An operator that stays on the CPU, with why, and what would move it to the NPU."""

    name: str
    type: str
    reason: str
    remedy: str


@dataclass(frozen=True)
class Compilation:
    """The result of `compile`. Cycles and seconds are modelled, and leave out CPU operators."""

    #: The compiled .tflite, or for a TOSA source the raw .npz.
    content: bytes = field(repr=False)
    #: Where it was written, if anywhere.
    path: Path | None
    sram_bytes: int
    cycles: int
    seconds: float
    cpu_operators: list[CpuOperator]
    #: Everything that `--report FILE.json` writes.
    report: dict[str, Any] = field(repr=False)
    #: If False, everything runs on the CPU: `cycles` is then 0, and is not the model's time.
    uses_npu: bool = True


@dataclass(frozen=True)
class Estimate:
    """The result of `estimate`. Cycles and seconds are modelled, and leave out CPU operators."""

    cycles: int
    seconds: float
    #: Everything that `carina estimate --json` prints.
    report: dict[str, Any] = field(repr=False)


def _flags(settings: Mapping[str, Setting] | None, **options: StrPath | int | None) -> list[str]:
    given = {name.replace("_", "-"): value for name, value in options.items() if value is not None}
    flags = [f"--{name}={value}" for name, value in given.items()]
    for key, value in (settings or {}).items():
        as_yaml = json.dumps(value, ensure_ascii=False, default=os.fspath)
        flags.append(f"--set={key}={value if isinstance(value, str) else as_yaml}")
    return flags


def _run(*arguments: StrPath, objects: Mapping[str, Any]) -> None:
    """Runs a command, with each of `objects` that is not None at its key of the pipeline."""
    if objects := {key: each for key, each in objects.items() if each is not None}:
        from carina.plugin_files import registered

        with registered(objects) as settings:
            _run(*arguments, *_flags(settings), objects={})
    elif has_python_module():
        from carina import in_process

        in_process.run(*arguments)
    else:
        run_program(*arguments, "--quiet")


def _as_file(model: StrPath | bytes, folder: str) -> Path:
    if isinstance(model, str | os.PathLike):
        return Path(model).absolute()
    suffix = ".tosa" if model[4:8] == b"TOSA" else ".npz" if model[:4] == b"PK\3\4" else ".tflite"
    path = Path(folder, f"model{suffix}")
    path.write_bytes(model)
    return path


def _is_tosa(source: Path) -> bool:
    if not source.is_file():
        return False
    with source.open("rb") as file:
        return file.read(8)[4:] == b"TOSA"


def _output_file(output: StrPath, source: Path, raw: bool) -> Path:
    if os.fspath(output).endswith("/") or Path(output).is_dir():
        return Path(output, f"{source.stem}_carina{'.npz' if raw else '.tflite'}")
    return Path(output)


def compile(
    model: StrPath | bytes,
    output: StrPath | None = None,
    *,
    board: StrPath | None = None,
    pipeline: StrPath | None = None,
    sram_budget: int | str | None = None,
    settings: Mapping[str, Setting] | None = None,
    quantised_io: bool = False,
    reports: Sequence[StrPath] | StrPath = (),
    emit_cpp: StrPath | None = None,
    emit_c: StrPath | None = None,
    resident: int | str | None = None,
    separate_io: bool = False,
    jobs: int | None = None,
    scheduler: "Scheduler | None" = None,
    guide: "PerformanceModel | None" = None,
    judge: "PerformanceModel | None" = None,
) -> Compilation:
    """Compiles a .tflite or .tosa file, or its bytes, as `carina compile` does.

    `sram_budget` is in bytes, or text such as "384KiB"; over it, `BudgetError` is raised.
    `settings` overrides keys of the pipeline, such as `{"architecture.macs": 256}`.
    `scheduler`, `guide` and `judge` are objects of `carina.sdk` that replace the pipeline's. They
    are called from this thread alone, unless `jobs` is given. Other threads may compile meanwhile.
    """
    objects = {"scheduler": scheduler, "performance.guide": guide, "performance.judge": judge}
    if jobs is None and any(each is not None for each in objects.values()):
        jobs = 1
    flags = _flags(settings, board=board, pipeline=pipeline, sram_budget=sram_budget)
    flags += _flags(None, emit_cpp=emit_cpp, emit_c=emit_c, resident=resident, jobs=jobs)
    if quantised_io:
        flags.append("--quantised-io")
    if separate_io:
        flags.append("--separate-io")
    if isinstance(reports, str | os.PathLike):
        reports = [reports]
    with tempfile.TemporaryDirectory(prefix="carina-") as folder:
        source, summary = _as_file(model, folder), Path(folder, "report.json")
        asked = (settings or {}).get("output_format")
        raw = asked == "npz" if asked else _is_tosa(source)
        written = _output_file(output or folder, source, raw)
        flags += [f"--report={path}" for path in (*reports, summary)]
        _run("compile", source, *flags, "-o", written.absolute(), objects=objects)
        content, report = written.read_bytes(), json.loads(summary.read_bytes())
    uses_npu = any(each["cycles"] > 0 for each in (report["performance"], *report["bodies"]))
    if not uses_npu:
        message = f"nothing in {source.name} runs on the NPU; its 0 cycles are not its time"
        warnings.warn(message, NoNpuWarning, stacklevel=2)
    return Compilation(
        content=content,
        path=written if output else None,
        sram_bytes=report["memory"]["sram_bytes"],
        cycles=report["performance"]["cycles"],
        seconds=report["performance"]["seconds"],
        cpu_operators=[
            CpuOperator(each["name"], each["type"], each["reason"], each["remedy"])
            for each in report["cpu_operators"]
        ],
        report=report,
        uses_npu=uses_npu,
    )


def estimate(
    compiled: StrPath | bytes,
    *,
    board: StrPath | None = None,
    model: "str | PerformanceModel | None" = None,
    pipeline: StrPath | None = None,
    settings: Mapping[str, Setting] | None = None,
) -> Estimate:
    """Times Carina's or Vela's output on a performance `model`, as `carina estimate` does."""
    name, judge = (model, None) if isinstance(model, str) else (None, model)
    flags = _flags(settings, board=board, model=name, pipeline=pipeline)
    with tempfile.TemporaryDirectory(prefix="carina-") as folder:
        result = Path(folder, "estimate.json")
        flags += ["--json", f"--output={result}"]
        _run("estimate", _as_file(compiled, folder), *flags, objects={"performance.judge": judge})
        report = json.loads(result.read_bytes())
    return Estimate(round(report["cycles"]), report["milliseconds"] / 1000, report)
