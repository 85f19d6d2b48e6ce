"""Measures Carina beside Vela, and prints the results as Markdown."""

import argparse
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from bench import tables
from bench.boards import boards_of
from bench.compilers import Carina, Vela, declare_vela, work_folder
from bench.figures import FIGURES, NPU_CALLS, TOSA_FIGURES, Figure, Row, Setup
from bench.scaling import measure_scaling
from bench.selection import declare_corpus, select_models
from carina.command_line import Parser, exit_code_of, positive, set_flags
from carina.errors import CarinaError

_SCALING = "scaling"


def _parse() -> argparse.Namespace:
    parser = Parser(prog="python -m bench", description=__doc__)
    parser.epilog = "example: python -m bench --figures sram tight --boards corstone-300"
    add = parser.add_argument
    every = [*FIGURES, _SCALING]
    add("--figures", nargs="+", choices=every, help="(default: all)")
    add("--tosa", action="store_true", help="ExecuTorch's exports, with its default flags")
    add("--u85", action="store_true", help="on the Ethos-U85, not the U55 and U65")
    add("--boards", nargs="+", metavar="NAME", help="for cycles (default: all)")
    declare_corpus(parser)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="passed to Carina")
    add("--pipeline", metavar="NAME|FILE", help="for Carina, in place of size and speed")
    add("--no-bounds", action="store_true", help="leave out the MAC and flash bounds")
    add("--summary", action="store_true", help="leave out the tables by model")
    add("--json", type=Path, metavar="FILE", help="also write the results as JSON")
    declare_vela(parser)
    add("--repeats", type=positive, default=3, metavar="N", help="of each timed run (default: 3)")
    options = parser.parse_args()
    known = list(TOSA_FIGURES if options.tosa else FIGURES if options.u85 else every)
    options.figures = options.figures or known
    if lacking := [name for name in options.figures if name not in known]:
        parser.error(f"this set has no figure {lacking[0]}")
    boards = [board.name for board in boards_of(tosa=options.tosa, u85=options.u85)]
    options.boards = options.boards or boards
    if lacking := [name for name in options.boards if name not in boards]:
        parser.error(f"{lacking[0]} is none of this set's boards: {', '.join(boards)}")
    return options


def _measure(figure: Figure, setup: Setup, options: argparse.Namespace) -> list[Row]:
    boards = figure.boards(boards_of(tosa=options.tosa, u85=options.u85))
    boards = [each for each in boards if each.name in options.boards or len(boards) == 1]
    boards = [each.written_to(setup.carina.folder, options.shared) for each in boards]
    models = select_models(options, tosa=options.tosa, u85=options.u85)
    with ThreadPoolExecutor(1 if figure.timed else options.jobs) as pool:
        runs = [pool.map(partial(figure.row, setup, board=board), models) for board in boards]
        return [row for run in runs for row in run if row]


def _by_board(rows: list[Row]) -> dict[str, list[Row]]:
    boards = dict.fromkeys(row.board for row in rows)
    return {board: [row for row in rows if row.board == board] for board in boards}


def _print_summary(figures: dict[str, Figure], results: dict[str, list[Row]], version: str) -> None:
    lines = []
    for name, figure in figures.items():
        rows = results.get(name, [])
        parts = {figure.title: rows}
        if len(boards := _by_board(rows)) > 1:
            parts |= {f"- {board}": part for board, part in boards.items()}
        # A model with nothing for the NPU is left unplanned, so all its tensors count at once.
        if len(planned := [row for row in rows if row.details.get(NPU_CALLS) != 0]) < len(rows):
            parts["- models that use the NPU"] = planned
        for title, part in parts.items():
            if summary := tables.summarise(part, figure.totalled):
                lines.append(tables.summary_line(title, summary, figure.totalled))
    if lines:
        print(f"## Against Vela {version}\n\n{tables.markdown(tables.SUMMARY_HEADER, lines)}\n")


def _write_json(path: Path, results: dict[str, list[Row]], setup: Setup) -> None:
    figures = {}
    for name, rows in results.items():
        summary = tables.summarise(rows, FIGURES[name].totalled) if name in FIGURES else None
        figures[name] = {"summary": summary and asdict(summary), "rows": list(map(asdict, rows))}
    run = {"version": 1, "vela": setup.vela.version, "carina_flags": setup.carina.flags}
    path.write_text(json.dumps(run | {"figures": figures}, indent=1) + "\n")


def _run(options: argparse.Namespace, folder: Path) -> int:
    vela = Vela(options.cache, options.shared, options.vela)
    if not (ini := options.shared / "boards.ini").is_file():
        raise CarinaError(f"{ini} is missing: name its folder with --shared")
    carina = Carina(folder, set_flags(options.set), options.pipeline)
    setup, version = Setup(carina, vela, options.repeats, not options.no_bounds), vela.version
    figures, results = TOSA_FIGURES if options.tosa else FIGURES, {}
    for name in options.figures:
        scaling = name == _SCALING
        rows = measure_scaling(setup) if scaling else _measure(figures[name], setup, options)
        results[name] = rows
        title = "Scaling of compile time (seconds)" if scaling else figures[name].title
        for board, part in _by_board(rows).items():
            if scaling or not options.summary:
                print(f"## {title}, {board}\n\n{tables.model_table(part)}\n", flush=True)
    _print_summary(figures, results, version)
    if options.json:
        _write_json(options.json, results, setup)
    failed = [(name, row) for name, rows in results.items() for row in rows if row.error]
    for name, row in failed:
        print(f"- FAILED {name}, {row.model} on {row.board}: {row.error}")
    return 1 if failed else 0


def main() -> int:
    """Runs the benchmark. It fails if Carina has no valid result for a model that counts."""
    options = _parse()
    with work_folder(options) as folder:
        return _run(options, folder)


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
