"""`compile` and `estimate`: the program's commands as functions. They need no LiteRT."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from carina.program import StrPath, run_program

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
) -> Compilation:
    """Compiles a .tflite or .tosa file, or its bytes, as `carina compile` does.

    `sram_budget` is in bytes, or text such as "384KiB"; over it, `BudgetError` is raised.
    `settings` overrides keys of the pipeline, such as `{"architecture.macs": 256}`.
    """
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
        run_program("compile", source, *flags, "-o", written.absolute())
        content, report = written.read_bytes(), json.loads(summary.read_bytes())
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
    )


def estimate(
    compiled: StrPath | bytes,
    *,
    board: StrPath | None = None,
    model: str | None = None,
    settings: Mapping[str, Setting] | None = None,
) -> Estimate:
    """Times Carina's or Vela's output on a performance `model`, as `carina estimate` does."""
    flags = _flags(settings, board=board, model=model)
    with tempfile.TemporaryDirectory(prefix="carina-") as folder:
        report = json.loads(run_program("estimate", _as_file(compiled, folder), *flags, "--json"))
    return Estimate(round(report["cycles"]), report["milliseconds"] / 1000, report)
