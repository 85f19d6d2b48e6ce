"""Proves the simulator and the checker on Vela's output, which neither was written to produce.

Each model is compiled by each of Vela's cores that knows the accelerator. The result must pass the
checker and, on the simulator, give the bytes of LiteRT's reference kernels, with Vela's rounding.
The cases where it does not, through no fault of the instruments, are listed here and in
docs/checker.md.
"""

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.local_vela import CORES, compile_with_vela
from bench.selection import declare_corpus, select_models
from bench.sizes import read_compiled
from bench.tables import tally
from bench.vela_arithmetic import VelaReferences
from carina import tflite, values
from carina.command_line import Parser, exit_code_of, positive
from carina.errors import CarinaError
from carina.program import find_program
from carina.reference import Reference
from carina.testing.accelerators import ACCELERATORS, U85
from carina.verification import compare

MISMATCH = "mismatch"
_LSTM = "Vela's LSTM uses the NPU's built-in curves, which are not the reference kernel's"
_EDGE_TILES = "the Python core's BLOCKDEP overlooks the tiles that repeat an edge"
_SPARE_LANES = "on the U85, a transfer may overwrite spare channels of a brick that a job reads"
_STATE_MOVES = "on the U85 with `--optimise Size`, the first values go where no state lies"

#: For a model: the problem that is expected of it, and why.
KNOWN = {
    "dtln_lstm": (MISMATCH, _LSTM),
    "mnist_lstm": ("missing-kernel-wait", _SPARE_LANES),
    "mww_v2_okay_nabu": (MISMATCH, _STATE_MOVES),
    "blazepose_landmark_lite": ("block-dependency", _EDGE_TILES),
    "movenet_lightning": ("block-dependency", _EDGE_TILES),
}


def _problems(reference: Reference, compiled: Path) -> tuple[dict[str, str], set[str]]:
    """Returns an example of each kind of problem, and the rules that gave warnings."""
    command = [str(find_program()), "check", str(compiled)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    found = re.findall(r"(error|warning): (.*) \[([a-z-]+)\]$", done.stdout, re.MULTILINE)
    problems = {rule: message for severity, message, rule in found if severity == "error"}
    if done.returncode != 0 and not problems:
        problems["check"] = done.stderr.strip()
    try:
        result = compare(reference, compiled)
    except CarinaError as error:
        problems["refused"] = str(error)
    else:
        wrong = [each for each in result.failures if not re.search(r"\]$|`carina check`", each)]
        problems |= {MISMATCH: wrong[0]} if wrong else {}
    return problems, {rule for severity, _, rule in found if severity == "warning"}


def _outputs(source: Path, options: argparse.Namespace) -> Iterator[tuple[str, Path | None]]:
    """Yields a name and the file, if Vela wrote one, for each of a model's compilations."""
    if options.compiled:
        for folder in options.compiled:
            path = folder / f"{source.stem}_vela.tflite"
            yield folder.name, path if path.exists() else None
        return
    for case in itertools.product(options.cores, options.accelerators, options.optimise):
        core, accelerator, goal = case
        if core == "python" and accelerator in U85:
            continue
        with tempfile.TemporaryDirectory(prefix="carina-vela-") as folder:
            path = compile_with_vela(source, Path(folder), core, accelerator, ["--optimise", goal])
            yield ", ".join(case), path


def _judge(source: Path, options: argparse.Namespace) -> Counter[str]:
    model = tflite.load(source)
    references = VelaReferences(model, values.random_inputs(model, options.inferences))
    expected, _ = KNOWN.get(source.stem, (None, None))
    counts = Counter[str]()
    for case, compiled in _outputs(source, options):
        if compiled is None or read_compiled(compiled).npu_operators == 0:
            counts["with nothing for the NPU" if compiled else "refused by Vela"] += 1
            continue
        core = "python" if "python" in case else "c++"
        problems, warnings = _problems(references.of(compiled, core), compiled)
        counts.update(f"warned of {rule}" for rule in sorted(warnings))
        unexpected = problems.keys() - {expected}
        counts["FAILED" if unexpected else "known exceptions" if problems else "passed"] += 1
        for kind, message in problems.items():
            print(f"  {source.stem}, {case}: {kind}: {message}", flush=True)
    return counts


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(prog="python -m bench.instruments", description=__doc__)
    declare_corpus(parser)
    add = parser.add_argument
    add("--cores", nargs="+", choices=CORES, default=CORES)
    add("--accelerators", nargs="+", choices=ACCELERATORS, default=ACCELERATORS)
    add("--optimise", nargs="+", choices=["Performance", "Size"], default=["Performance"])
    add("--inferences", type=positive, default=2, metavar="N", help="in a row (default: 2)")
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument("--inner", action="store_true", help="make inner tensors outputs too")
    origin.add_argument(
        "--compiled",
        nargs="+",
        type=Path,
        metavar="DIR",
        help="judge the MODEL_vela.tflite files in these folders, and do not run Vela",
    )
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints each problem and a line a model; fails on any problem that is not known."""
    options = _parse(arguments)
    total = Counter[str]()
    with tempfile.TemporaryDirectory(prefix="carina-instruments-") as folder:
        for model in select_models(options):
            source = Path(folder, model.name) if options.inner else model
            if options.inner:
                source.write_bytes(tflite.expose_inner_tensors(model.read_bytes()))
            counts = _judge(source, options)
            why = f" ({KNOWN[model.stem][1]})" if counts["known exceptions"] else ""
            print(f"{model.stem}: {tally(counts)}{why}", flush=True)
            total += counts
    print(f"total: {tally(total)}")
    return 1 if total["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
