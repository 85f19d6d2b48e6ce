"""One trial: a model is compiled, checked, simulated and compared with its reference.

It runs in a child process, because a failed check in a LiteRT kernel aborts its process and a
scheduler under test may hang.
"""

import faulthandler
import math
import multiprocessing
import os
import re
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from multiprocessing.connection import Connection
from pathlib import Path

from carina import raw, tflite, tosa, values
from carina.errors import BudgetError, CarinaError, ProgramError
from carina.program import run_program
from carina.reference import Reference
from carina.testing.micro_trial import KEEP_INPUTS, HeaderArena, judge_in_micro
from carina.verification import compare, parse_source

TIMEOUT_SECONDS = 60
_BUDGET_STEP = 1.3
_BUDGET_TRIES = 4
# State that one inference loses may take two more to show in the outputs.
_MICRO_INFERENCES = 3
# What the pipeline `conservative` would leave to the CPU, it must refuse in a TOSA graph.
_UNPROVEN = "Constraint: With `proven_only: true`"


@dataclass(frozen=True)
class Settings:
    """How a model is compiled."""

    flags: tuple[str, ...] = ()
    #: A first SRAM budget, as a share of the largest operator's tensors. It grows until it is met.
    tightness: float | None = None
    #: Whether the compiled model is also run in the real TFLite Micro.
    micro: bool = False
    #: Whether the model is a TOSA graph, which is compiled to raw output.
    tosa: bool = False


@dataclass(frozen=True)
class Outcome:
    """How far a trial came."""

    #: "generate", "reference", "compile", "check", "simulate", "compare", "micro" or "passed";
    #: or "declined", for a graph that the pipeline rules out.
    stage: str = "generate"
    message: str = ""
    model: bytes = b""
    #: With the budget that was used.
    flags: tuple[str, ...] = ()
    npu_operators: int = 0
    hung: bool = False
    #: How it agreed with its source in TFLite Micro, if it was run there.
    in_micro: str = ""

    @property
    def skipped(self) -> bool:
        """Whether the reference could not run the model, which says nothing about the compiler."""
        return self.stage in ("generate", "reference")

    @property
    def failed(self) -> bool:
        """Whether the compiler is at fault."""
        return not self.skipped and self.stage not in ("passed", "declined")

    @property
    def kind(self) -> str:
        """The failure without its names and numbers, so that like ones fall together."""
        line = next(iter(self.message.splitlines()), "")
        particulars = r"""(?<!\w)'[^']*'|"[^"]*"|\S*/\S+|0x[0-9a-f]+|-?\d+([.x, ]+\d+)*"""
        return f"{self.stage}: {re.sub(particulars, '_', line)}"


def _budgets(model: tflite.Model, tightness: float | None) -> Iterator[tuple[str, ...]]:
    if tightness is not None:
        graph = model.subgraphs[0]
        stored = (tflite.has_values(t) and not tflite.is_constant(model, t) for t in graph.tensors)
        sizes = [
            tflite.size_bytes(t) if x else 0 for t, x in zip(graph.tensors, stored, strict=True)
        ]
        operands = (op.inputs + op.outputs for op in graph.operators)
        peak = max((sum(sizes[i] for i in each if i >= 0) for each in operands), default=0)
        for step in range(_BUDGET_TRIES):
            yield "--sram-budget", str(math.ceil(peak * tightness * _BUDGET_STEP**step) + 16)
    yield ()


def file_names(stem: str, content: bytes) -> tuple[str, str]:
    """Returns the names of a source model and of what it is compiled to."""
    source, compiled = ("tosa", "npz") if tosa.is_tosa(content) else ("tflite", "tflite")
    return f"{stem}.{source}", f"{stem}_carina.{compiled}"


@lru_cache(maxsize=1)
def _reference(content: bytes) -> Reference:
    model, make_reference = parse_source(content)
    reference = make_reference(model, values.random_inputs(model, 2))
    reference.expectations()
    return reference


def _steps(make: Callable[[], bytes], settings: Settings, folder: Path) -> Iterator[Outcome]:
    """Yields before each stage what to report should it fail."""
    now = Outcome("reference", model=make())
    yield now
    source, compiled = (folder / name for name in file_names("model", now.model))
    source.write_bytes(now.model)
    reference = _reference(now.model)
    model = reference.model
    sources = ["--emit-cpp", str(folder)] if settings.micro else []
    for budget in _budgets(model, settings.tightness):
        yield (now := replace(now, stage="compile", flags=settings.flags + budget))
        try:
            run_program("compile", source, *now.flags, *sources, "-o", compiled)
            break
        except BudgetError:
            if not budget:
                raise
        except ProgramError as error:
            if _UNPROVEN not in str(error):
                raise
            yield replace(now, stage="declined")
            return
    calls = tflite.operator_types(raw.load_compiled(compiled)).count(tflite.NPU_OPERATOR)
    yield (now := replace(now, stage="check", npu_operators=calls))
    if calls:
        run_program("check", compiled)
    yield replace(now, stage="simulate")
    result = compare(reference, compiled)
    if not result.ok:
        yield replace(now, stage="compare", message=f"wrong values\n{result}")
        return
    if settings.micro:
        yield replace(now, stage="micro")
        arena, inputs = HeaderArena.read(folder), values.random_inputs(model, _MICRO_INFERENCES)
        keeps = KEEP_INPUTS in now.flags
        verdict = judge_in_micro(source, compiled, arena, inputs, keeps_inputs=keeps)
        now = replace(now, in_micro=verdict)
    yield replace(now, stage="passed")


def _child(make: Callable[[], bytes], settings: Settings, folder: Path, pipe: Connection) -> None:
    os.setpgid(0, 0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # LiteRT's own logging.
    faulthandler.disable()  # An abort is an outcome here, and needs no traceback.
    tempfile.tempdir = str(folder)
    now = Outcome()
    try:
        for now in _steps(make, settings, folder):
            pipe.send(now)
    except CarinaError as error:
        pipe.send(replace(now, message=str(error)))


def run_trial(make: Callable[[], bytes], settings: Settings) -> Outcome:
    """Tries the model that `make` returns. No failure of it is an exception here."""
    if settings.tosa:
        # Its reference has a process of its own, which every child would have to start anew.
        try:
            _reference(content := make())
        except CarinaError as error:
            return Outcome("reference", str(error))
        make = partial(bytes, content)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    outcome = Outcome()
    with tempfile.TemporaryDirectory(prefix="carina-") as folder, receiver:
        child = context.Process(target=_child, args=(make, settings, Path(folder), sender))
        child.start()
        sender.close()
        try:
            while receiver.poll(TIMEOUT_SECONDS):
                outcome = receiver.recv()
            return replace(outcome, message=f"no answer after {TIMEOUT_SECONDS} seconds", hung=True)
        except EOFError:
            child.join()
        finally:
            if child.pid and child.is_alive():
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                child.join()
    if child.exitcode != 0:
        return replace(outcome, message=f"Python or LiteRT aborted (status {child.exitcode})")
    return outcome
