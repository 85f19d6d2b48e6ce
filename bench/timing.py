"""Measures the performance models' errors, and prints them as Markdown.

`measured` holds each model against the published cycle counts. `fit` refits the U55's and
U65's constants with one network left out at a time, and reports on that one. `agreement` holds
the analytic model against the timeline on Carina's own output. `calibrate` fits each memory
system's figures to its rows, as `carina calibrate` does.
"""

import argparse
import configparser
import csv
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import approx_fprime, least_squares

from bench import tables
from bench.boards import BOARDS, U85_BOARDS
from bench.selection import declare_corpus, select_models
from carina.calibration import Row, Setup, calibrate
from carina.command_line import Parser, exit_code_of, positive
from carina.errors import CarinaError
from carina.program import run_program

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Constant:
    """Where a fit starts, which is a guess that owes nothing to the rows, and how far it may be."""

    start: float
    doubt: float
    least: float = 0


CONSTANTS = {
    "stage_conflict": Constant(0, 0.1),
    # Above 7.5 the MAC array is always the slower, so a fit that starts there cannot move.
    "decoded_weights_per_cycle": Constant(6, 2, least=1),
    "dense_pixel_cycles": Constant(1, 1),
    "round_trip_cycles": Constant(10, 10),
    "completion_cycles": Constant(30, 50),
    "transfer_setup_cycles": Constant(10, 20),
    "weights_ahead_bytes": Constant(1024, 1024, least=16),
}
_FIT_STEPS = 3
_NUDGE = 0.1
#: Moving a constant by its whole doubt costs as much as this error on one row.
_PRIOR_WEIGHT = 0.01


@dataclass(frozen=True)
class Run:
    """One published measurement on Arm's FVP simulator."""

    file: Path
    config: Path
    system_config: str
    memory_mode: str
    accelerator: str
    cycles: int

    @property
    def network(self) -> str:
        """The file's name without its accelerator."""
        return self.file.stem.partition("_u55-")[0].partition("_u65-")[0]

    def error(self, *flags: str) -> float:
        """Returns the modelled cycles' relative error."""
        config = ("--config", self.config)
        sections = ("--system-config", self.system_config, "--memory-mode", self.memory_mode)
        printed = run_program("estimate", self.file, *config, *sections, *flags, "--json")
        return float(json.loads(printed)["cycles"]) / self.cycles - 1


def _read_runs(folder: Path, suffix: str = "", platform: str = "fvp") -> list[Run]:
    config = folder / f"measured{suffix}.ini"
    with (folder / f"cycles{suffix}.tsv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["platform"] == platform]
    return [
        Run(
            folder / r["file"],
            config,
            r["system_config"],
            r["memory_mode"],
            r["accelerator"],
            int(r["cycles"]),
        )
        for r in rows
    ]


def _errors(runs: Sequence[Run], flags: Sequence[str], jobs: int) -> Vector:
    with ThreadPoolExecutor(jobs) as pool:
        return np.array(list(pool.map(lambda run: run.error(*flags), runs)))


def _settings(values: Vector) -> list[str]:
    return [f"--set=performance.judge.{n}={v:.6f}" for n, v in zip(CONSTANTS, values, strict=True)]


def _fit(runs: Sequence[Run], jobs: int) -> Vector:
    """Least squares on the relative errors, with each constant in units of its doubt."""
    start = np.array([constant.start for constant in CONSTANTS.values()])
    doubt = np.array([constant.doubt for constant in CONSTANTS.values()])
    least = np.array([constant.least for constant in CONSTANTS.values()])

    def residuals(moves: Vector) -> Vector:
        errors = _errors(runs, _settings(start + moves * doubt), jobs)
        return np.concatenate([errors, _PRIOR_WEIGHT * moves])

    result = least_squares(
        residuals,
        np.zeros(len(start)),
        lambda moves: approx_fprime(moves, residuals, _NUDGE),
        bounds=((least - start) / doubt, np.inf),
        method="dogbox",
        max_nfev=_FIT_STEPS + 1,
    )
    return np.asarray(start + result.x * doubt)


def _spread(errors: Vector) -> tuple[str, str, str]:
    return str(len(errors)), f"{np.abs(errors).mean():.1%}", f"{np.abs(errors).max():.1%}"


def _measured(options: argparse.Namespace) -> str:
    lines = []
    for chips, suffix in (("U55 and U65", ""), ("U85", "_u85")):
        runs = _read_runs(options.shared / "measured", suffix)
        lines += [
            [chips, model, *_spread(_errors(runs, ["--model", model], options.jobs))]
            for model in ("timeline", "analytic", "roofline")
        ]
    return tables.markdown(["NPU", "Model", "Rows", "Mean error", "Worst"], lines)


def _held_out(options: argparse.Namespace) -> str:
    runs = _read_runs(options.shared / "measured")
    errors, lines = [], []
    for network in dict.fromkeys(run.network for run in runs):
        values = _fit([run for run in runs if run.network != network], options.jobs)
        unseen = [run for run in runs if run.network == network]
        errors.append(_errors(unseen, _settings(values), options.jobs))
        lines.append([network, *_spread(errors[-1]), *(f"{value:.4g}" for value in values)])
    lines.append(["all", *_spread(np.concatenate(errors)), *[""] * len(CONSTANTS)])
    return tables.markdown(["Left out", "Rows", "Mean error", "Worst", *CONSTANTS], lines)


def _calibrated(options: argparse.Namespace) -> str:
    systems: dict[tuple[str, str, str], list[Run]] = {}
    for suffix, platform in (("", "fvp"), ("_u85", "fvp"), ("", "silicon")):
        for run in _read_runs(options.shared / "measured", suffix, platform):
            systems.setdefault((run.system_config, run.memory_mode, platform), []).append(run)
    lines = []
    for (system, mode, platform), runs in systems.items():
        with tempfile.TemporaryDirectory() as folder:
            board, config = Path(folder, "board.yaml"), Path(folder, "board.ini")
            sections = configparser.ConfigParser(inline_comment_prefixes=";#")
            sections.read(runs[0].config)
            # A board must have a clock, though no count of cycles depends on it.
            sections[f"System_Config.{system}"].setdefault("core_clock", "500e6")
            with config.open("w") as file:
                sections.write(file)
            flags = ["--system-config", system, "--memory-mode", mode, "-o", str(board)]
            flags += ["--accelerator-config", runs[0].accelerator]
            run_program("boards", "import", config, *flags)
            rows = [Row(run.file, run.cycles) for run in runs]
            fit = calibrate(Setup(str(board)), rows, ["memory"])
        errors = [each for each in (fit.before, fit.after, fit.held_out) if each is not None]
        means = [_spread(each)[1] for each in errors] + [""] * (3 - len(errors))
        lines.append([system, mode, platform, str(len(rows)), *means, str(len(fit.undetermined))])
    header = ["System", "Mode", "Platform", "Rows", "Before", "Fitted", "Held out", "Undetermined"]
    return tables.markdown(header, lines)


def _agreement(options: argparse.Namespace) -> str:
    models = [model for model in select_models(options) if _uses_npu(model)]
    lines = []
    for board in options.boards:
        flags = ["--board", board, "--set", "runtime=tflite-micro", "--json"]
        flags += ["--variant", "speed", "--variant", "size"]
        judges = ("--model", "timeline", "--model", "analytic", "--jobs", str(options.jobs))
        printed = run_program("compare", *models, *flags, *judges)
        rows = [row for row in json.loads(printed)["totals"] if row["model"] == "analytic"]
        errors = np.array([row["ratio_to_first_model"] - 1 for row in rows])
        worst = rows[int(np.abs(errors).argmax())]
        lines.append([board, *_spread(errors), f"{worst['network']}, {worst['variant']}"])
    header = ["Board", "Compilations", "Mean difference", "Worst", "Worst case"]
    return tables.markdown(header, lines)


def _uses_npu(model: Path) -> bool:
    try:
        run_program("compare", model, "--pipeline", "greedy", "--model", "roofline")
    except CarinaError as error:
        if "nothing in this model runs on the NPU" in str(error):
            return False
        raise
    return True


def main() -> int:
    """Prints the tables that the command line names."""
    makers = {
        "measured": _measured,
        "fit": _held_out,
        "agreement": _agreement,
        "calibrate": _calibrated,
    }
    boards = [board.name for board in BOARDS + U85_BOARDS if board.shipped]
    parser = Parser(prog="python -m bench.timing", description=__doc__)
    add = parser.add_argument
    add("--tables", nargs="+", choices=makers, default=list(makers), help="(default: all)")
    add("--boards", nargs="+", choices=boards, default=boards, help="for agreement (default: all)")
    declare_corpus(parser)
    add("--jobs", type=positive, default=os.cpu_count(), metavar="N", help="runs at once")
    options = parser.parse_args()
    for name in options.tables:
        print(f"{makers[name](options)}\n", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
