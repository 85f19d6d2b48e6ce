"""Hunts for losses to Vela in generated networks, and lists every one."""

import argparse
import math
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.boards import BOARDS, U85_BOARDS, Board
from bench.compilers import Carina, Vela, cycles, declare_vela, work_folder
from bench.families import generate
from bench.selection import declare_corpus
from bench.tables import markdown
from carina.command_line import Parser, exit_code_of, positive
from carina.errors import BudgetError

#: The most that Carina may need of each, as a multiple of Vela's.
_LIMITS = {"SRAM": 1.0, "cycles": 1.1, "cycles when tight": 1.1}


@dataclass(frozen=True)
class Result:
    """One figure of one network. It is infinite if Carina does not fit Vela's SRAM."""

    model: str
    board: str
    figure: str
    carina: float
    vela: float

    @property
    def ratio(self) -> float:
        """Carina's over Vela's."""
        return self.carina / self.vela


def _compare(carina: Carina, vela: Vela, model: Path, board: Board) -> Iterator[Result]:
    """Cycles count only where Vela has the whole network on the NPU, since no CPU is timed."""
    for optimise, figure in (("Performance", "cycles"), ("Size", "cycles when tight")):
        theirs = vela.compile(model, board, optimise)
        if theirs is None:
            continue
        if optimise == "Size":
            ours = carina.compile(model, board, "size")
            yield Result(model.stem, board.name, "SRAM", ours.sram_bytes, theirs.sram_bytes)
        if theirs.cpu_operators == 0 and not (optimise == "Size" and board.cache_bytes):
            try:
                budget = board.cache_bytes or theirs.sram_bytes
                taken = cycles(carina.compile(model, board, "speed", budget), board)
            except BudgetError:
                taken = math.inf
            yield Result(model.stem, board.name, figure, taken, cycles(theirs, board))


def _run(options: argparse.Namespace, folder: Path) -> int:
    carina, vela = Carina(folder), Vela(options.cache, options.shared, options.vela)
    boards = [each.written_to(folder, options.shared) for each in (*BOARDS, *U85_BOARDS)]
    print(f"Against Vela {vela.version}\n")

    def measure(seed: int) -> list[Result]:
        name, content = generate(seed)
        (model := folder / f"{name}.tflite").write_bytes(content)
        return list(_compare(carina, vela, model, boards[seed % len(boards)]))

    with ThreadPoolExecutor(options.jobs) as pool:
        seeds = range(options.seed, options.seed + options.count)
        results = [result for each in pool.map(measure, seeds) for result in each]
    losses = [each for each in results if each.ratio > _LIMITS[each.figure]]
    losses.sort(key=lambda each: (each.figure, -each.ratio))
    rows = [
        [x.model, x.board, x.figure, f"{x.carina:,.0f}", f"{x.vela:,.0f}", f"{x.ratio:.2f}"]
        for x in losses
    ]
    print(
        markdown(["Network", "Board", "Figure", "Carina", "Vela", "Ratio"], rows)
        if rows
        else "No losses."
    )
    rows = []
    for figure, limit in _LIMITS.items():
        if ratios := [each.ratio for each in results if each.figure == figure]:
            mean = statistics.geometric_mean(filter(math.isfinite, ratios))
            over = sum(ratio > limit for ratio in ratios)
            rows.append(
                [
                    figure,
                    f"{mean:.2f}",
                    f"{max(ratios):.2f}",
                    f"{over} above {limit:.2f}",
                    str(len(ratios)),
                ]
            )
    print("\n" + markdown(["Carina / Vela", "Geometric mean", "Worst", "Losses", "Cases"], rows))
    return 1 if losses else 0


def main() -> int:
    """Runs the sweep. The boards take turns, and it fails if there is a loss."""
    parser = Parser(prog="python -m bench.sweep", description=__doc__)
    parser.add_argument("--count", type=positive, default=1000, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the first network")
    declare_corpus(parser)
    declare_vela(parser)
    options = parser.parse_args()
    with work_folder(options) as folder:
        return _run(options, folder)


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
