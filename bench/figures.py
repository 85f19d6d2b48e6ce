"""The figures: what each compiler is run with, and which models count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from bench.boards import Board
from bench.compilers import Carina, Vela, cycles
from bench.sizes import Compiled, count_macs, input_bytes
from carina.errors import CarinaError

NPU_CALLS = "NPU calls"
_LEAST_SRAM_BYTES = 16 * 1024


@dataclass(frozen=True)
class Row:
    """One model on one board."""

    model: str
    board: str
    carina: float = 0
    vela: float = 0
    details: dict[str, float] = field(default_factory=dict)
    #: Why Carina has no valid result. The row then fails the run, and is in no mean.
    error: str | None = None

    @classmethod
    def failed(cls, model: str, board: Board, error: CarinaError) -> "Row":
        """Returns a row with the error, in one line."""
        return cls(model, board.name, error=" ".join(str(error).split()))


@dataclass(frozen=True)
class Setup:
    """What a measurement is made with."""

    carina: Carina
    vela: Vela
    repeats: int
    #: Whether to work out the MAC and flash bounds, which means reading the source models.
    bounds: bool


Measured = tuple[float, float, dict[str, float]] | None
"""Carina's value, Vela's and further columns; None if the figure does not cover the model."""


def _sram(setup: Setup, model: Path, board: Board) -> Measured:
    vela = setup.vela.compile(model, board, "Size")
    if vela is None or vela.sram_bytes < _LEAST_SRAM_BYTES:
        return None
    carina = setup.carina.compile(model, board, "size")
    return carina.sram_bytes, vela.sram_bytes, {NPU_CALLS: carina.npu_operators}


def _scratch(setup: Setup, model: Path, board: Board) -> Measured:
    whole = setup.vela.compile(model, board, "Size")
    if (
        whole is None
        or whole.cpu_operators + whole.conversions > 0
        or input_bytes(model) < _LEAST_SRAM_BYTES
    ):
        return None
    separate = replace(board, separate_io=True)
    vela = setup.vela.compile(model, separate, "Size")
    if vela is None:
        return None
    return setup.carina.compile(model, separate, "size").sram_bytes, vela.sram_bytes, {}


def _cycles(setup: Setup, model: Path, board: Board, optimise: str = "Performance") -> Measured:
    vela = setup.vela.compile(model, board, optimise)
    if vela is None or vela.cpu_operators > 0 or vela.npu_operators == 0:
        return None
    budget = board.cache_bytes or vela.sram_bytes
    carina = setup.carina.compile(model, board, "speed", budget)
    if carina.cpu_operators > 0 or carina.conversions > vela.conversions:
        raise CarinaError("Carina leaves more on the CPU than Vela does")
    if board.cache_bytes is None and carina.sram_bytes > budget:
        raise CarinaError(f"Carina takes {carina.sram_bytes} bytes of a budget of {budget}")
    ours, details = cycles(carina, board), {"budget": float(budget)}
    if setup.bounds and not board.executorch:
        flash_cycles = carina.npu_constant_bytes / board.flash_bytes_per_cycle(setup.vela.shared)
        mac_cycles = count_macs(model) / board.macs
        details |= {"MAC bound": round(mac_cycles), "flash bound": round(flash_cycles)}
        details["Carina / bound"] = ours / max(mac_cycles, flash_cycles)
    return ours, cycles(vela, board), details


def _using_npu(setup: Setup, model: Path, board: Board) -> Compiled | None:
    vela = setup.vela.compile(model, board, "Performance")
    return vela if vela and vela.npu_operators > 0 else None


def _quantity(name: str, setup: Setup, model: Path, board: Board) -> Measured:
    """Compares one field of the two compiled files."""
    vela = _using_npu(setup, model, board)
    if vela is None:
        return None
    return getattr(setup.carina.compile(model, board, "speed"), name), getattr(vela, name), {}


def time_both(setup: Setup, model: Path, board: Board) -> tuple[float, float, dict[str, float]]:
    """Times the two compilers, one after the other."""
    ours, theirs = (each.time(model, board, setup.repeats) for each in (setup.carina, setup.vela))
    details = {"Carina CPU s": ours.cpu_seconds, "Vela CPU s": theirs.cpu_seconds}
    details |= {"Carina MiB": ours.peak_kib / 1024, "Vela MiB": theirs.peak_kib / 1024}
    return ours.seconds, theirs.seconds, details


def _compile_time(setup: Setup, model: Path, board: Board) -> Measured:
    return time_both(setup, model, board) if _using_npu(setup, model, board) else None


@dataclass(frozen=True)
class Figure:
    """One line of the summary."""

    title: str
    measure: Callable[[Setup, Path, Board], Measured]
    #: Chooses its boards from those of a set, of which the first has shared SRAM.
    boards: Callable[[Sequence[Board]], Sequence[Board]] = lambda boards: boards[:1]
    #: Whether the summary is the ratio of totals, not the geometric mean of ratios.
    totalled: bool = False
    #: Whether it measures time, and so needs the machine to itself.
    timed: bool = False

    def row(self, setup: Setup, model: Path, board: Board) -> Row | None:
        """Measures one model."""
        try:
            measured = self.measure(setup, model, board)
        except CarinaError as error:
            return Row.failed(model.stem, board, error)
        return measured and Row(model.stem, board.name, *measured)


FIGURES = {
    "sram": Figure("SRAM (bytes)", _sram),
    "scratch": Figure("Scratch with separate inputs and outputs (bytes)", _scratch),
    "cycles": Figure("Cycles", _cycles, lambda boards: boards),
    "tight": Figure(
        "Cycles when tight",
        partial(_cycles, optimise="Size"),
        lambda boards: [each for each in boards if each.cache_bytes is None],
    ),
    "cpu": Figure("CPU operators", partial(_quantity, "cpu_operators"), totalled=True),
    "size": Figure("File size (bytes)", partial(_quantity, "file_bytes")),
    "time": Figure("Compile time (seconds)", _compile_time, timed=True),
}

TOSA_FIGURES = {
    "sram": replace(FIGURES["sram"], title="Scratch (bytes)"),
    **{name: FIGURES[name] for name in ("cycles", "tight", "size", "time")},
}
