"""Compiles, checks and verifies the corpus on every accelerator, under every pipeline.

Each model is tried as it is, and again with inner tensors as outputs, because random inputs often
saturate the real ones. LiteRT runs each of the two once, however many compilations there are.
"""

import argparse
import itertools
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.selection import declare_corpus, select_models
from bench.tables import tally
from carina import tflite, values
from carina.command_line import Parser, exit_code_of, natural, positive, set_flags
from carina.errors import CarinaError
from carina.program import run_program
from carina.reference import Reference
from carina.testing.accelerators import ACCELERATORS, accelerator_flags
from carina.testing.micro_trial import KEEP_INPUTS, HeaderArena, judge_in_micro
from carina.verification import compare


def _verdict(
    source: Path, reference: Reference, flags: Sequence[str], output: Path, micro: bool
) -> str:
    sources = ["--emit-cpp", str(output.parent)] if micro else []
    try:
        run_program("compile", source, *flags, *sources, "-o", output)
        result = compare(reference, output)
        if not result.ok:
            return f"FAILED: {result.failures[0]}"
        verdict = "exact" if result.exact else "within bounds"
        if micro:
            arena, keeps = HeaderArena.read(output.parent), KEEP_INPUTS in flags
            agreement = judge_in_micro(source, output, arena, reference.inputs, keeps_inputs=keeps)
            verdict += f" (in TFLite Micro, {agreement})"
    except CarinaError as error:
        return f"FAILED: {error}"
    return verdict


def _try_model(model: Path, options: argparse.Namespace, folder: Path) -> Iterator[tuple[str, str]]:
    """Yields a description and a verdict for each compilation."""
    settings = set_flags(options.set)
    for every in options.inner:
        source, content = folder / "source.tflite", model.read_bytes()
        source.write_bytes(tflite.expose_inner_tensors(content, every) if every else content)
        parsed = tflite.load(source)
        reference = Reference(parsed, values.random_inputs(parsed, options.inferences))
        for accelerator, pipeline in itertools.product(options.accelerators, options.pipelines):
            flags = [*accelerator_flags(accelerator), "--pipeline", pipeline, *settings]
            verdict = _verdict(source, reference, flags, folder / "compiled.tflite", options.micro)
            yield f"{model.stem}, {accelerator}, {pipeline}, inner {every}", verdict


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints each failure and a line a model; fails if any compilation does."""
    parser = Parser(prog="python -m bench.corpus", description=__doc__)
    declare_corpus(parser)
    add = parser.add_argument
    add("--accelerators", nargs="+", choices=ACCELERATORS, default=ACCELERATORS)
    add("--pipelines", nargs="+", default=["speed", "size"], help="(default: speed size)")
    add(
        "--inner",
        nargs="+",
        type=natural,
        default=[0, 1],
        metavar="N",
        help="make every N-th operator's result an output; 0 for none (default: 0 1)",
    )
    add("--inferences", type=positive, default=2, metavar="N", help="in a row (default: 2)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="passed to Carina")
    add("--micro", action="store_true", help="also run them in TFLite Micro, in the header's arena")
    options = parser.parse_args(arguments)
    total = Counter[str]()
    with tempfile.TemporaryDirectory(prefix="carina-corpus-") as folder:
        for model in select_models(options):
            counts = Counter[str]()
            for case, verdict in _try_model(model, options, Path(folder)):
                counts[verdict.partition(":")[0]] += 1
                if verdict.startswith("FAILED"):
                    print(f"  {case}: {verdict}", flush=True)
            print(f"{model.stem}: {tally(counts)}", flush=True)
            total += counts
    print(f"total: {tally(total)}")
    return 1 if total["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
