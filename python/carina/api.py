"""`compile` and `estimate`: the program's commands as functions. They need no LiteRT."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from carina.program import StrPath, run_program

Setting = str | int | float | bool | Sequence[str]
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

    #: The compiled .tflite.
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
    flags = []
    for name, value in options.items():
        if value is not None:
            flags += [f"--{name.replace('_', '-')}", str(value)]
    for key, setting in (settings or {}).items():
        flags += ["--set", f"{key}={setting if isinstance(setting, str) else json.dumps(setting)}"]
    return flags


def _as_file(model: StrPath | bytes, folder: str) -> Path:
    if not isinstance(model, bytes):
        return Path(model).absolute()
    path = Path(folder, "model.tflite")
    path.write_bytes(model)
    return path


def compile(
    model: StrPath | bytes,
    output: StrPath | None = None,
    *,
    board: StrPath | None = None,
    pipeline: StrPath | None = None,
    sram_budget: int | str | None = None,
    settings: Mapping[str, Setting] | None = None,
    quantised_io: bool = False,
    reports: Sequence[StrPath] = (),
    emit_cpp: StrPath | None = None,
    jobs: int | None = None,
) -> Compilation:
    """Compiles a .tflite file, or its bytes, as `carina compile` does.

    `sram_budget` is in bytes, or text such as "384KiB"; over it, `BudgetError` is raised.
    `settings` overrides keys of the pipeline, such as `{"architecture.macs": 256}`.
    """
    if output is not None and Path(output).is_dir():
        stem = "model" if isinstance(model, bytes) else Path(model).stem
        output = Path(output, f"{stem}_carina.tflite")
    flags = _flags(settings, board=board, pipeline=pipeline, sram_budget=sram_budget)
    flags += _flags(None, emit_cpp=emit_cpp, jobs=jobs) + ["--quantised-io"] * quantised_io
    flags += [word for path in reports for word in ("--report", os.fspath(path))]
    with tempfile.TemporaryDirectory(prefix="carina-") as folder:
        written, summary = Path(output or Path(folder, "out.tflite")), Path(folder, "report.json")
        run_program("compile", _as_file(model, folder), *flags, "--report", summary, "-o", written)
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
