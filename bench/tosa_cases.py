"""Runs the cases of Arm's TOSA conformance generator for every operator that Carina compiles.

Each case is one operator with its own inputs. Two kinds are adapted to what Carina claims. An int48
result gets a RESCALE, and a smaller bias, since one of 48 random bits drowns the sum. The indices
of a GATHER become a constant, except on an Ethos-U85.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.tables import tally
from carina import tosa, tosa_oracle
from carina.command_line import Parser, exit_code_of, natural, positive
from carina.errors import CarinaError, ProgramError, TosaError
from carina.program import run_program
from carina.testing.accelerators import ACCELERATORS, U85, accelerator_flags
from carina.testing.tosa_builder import TosaBuilder, Value, limits
from carina.testing.tosa_generator import ONLY_ON_U85, TOSA_OPERATORS
from carina.tflite import Array
from carina.verification import compare, parse_source

# It runs in the generator's environment. The generator has no flag for a plain sample, and it
# spends a tenth of a second on checking each case's description against a schema.
_SAMPLER = """
import random, sys
from collections import defaultdict
from generator import tosa_test_gen, tosa_test_select, tosa_verif_build_tests

most, every = int(sys.argv[1]), tosa_test_select.TestList.all

def sample(*arguments, **options):
    by_operator = defaultdict(list)
    for test in every(*arguments, **options):
        by_operator[test.opName].append(test)
    dice = random.Random(0)
    return [x for each in by_operator.values() for x in dice.sample(each, min(most, len(each)))]

tosa_test_select.TestList.all = sample
tosa_test_gen.TestDescSchemaValidator.validate_config = lambda *_, **__: None
sys.exit(tosa_verif_build_tests.main(sys.argv[2:]))
"""
_PROFILE = (
    *("--tosa-version", "1.0", "--profile", "tosa-pro-int"),
    *("--extension", "tosa-ext-int16", "tosa-ext-int4", "tosa-ext-doubleround"),
)


def generate(folder: Path, operators: Sequence[str], most: int, seed: int, side: int) -> list[Path]:
    """Writes up to `most` cases of each operator, with axes below `side`; returns their folders."""
    flags = [*_PROFILE, "--seed", str(seed), "--tensor-dim-range", f"1,{side}", "-o", str(folder)]
    flags += ["--filter", f"({'|'.join(operators).lower()})$", "--max-resize-output-dim", "100"]
    command = [str(tosa_oracle.find_python()), "-I", "-c", _SAMPLER, str(most), *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise CarinaError(f"Arm's generator failed: {(done.stdout + done.stderr)[-400:]}")
    return sorted(each.parent for each in folder.glob("*/*/desc.json"))


def _adapted(content: bytes, inputs: dict[str, Array], u85: bool) -> bytes:
    b = TosaBuilder()
    b.graph = graph = tosa.parse(content)
    (operator,), (name,) = graph.operators, graph.outputs
    result = Value(name, graph.tensors[name].shape, graph.tensors[name].dtype, limits("int48"))
    if operator.kind == "GATHER" and not u85:
        graph.inputs.remove(indices := operator.inputs[1])
        graph.tensors[indices] = tosa.constant(inputs[indices], "int32")
        return b.build(result)
    if result.dtype == "int48" and operator.kind != "IDENTITY":
        if "CONV" in operator.kind:
            shape = graph.tensors[bias := operator.inputs[2]].shape
            graph.tensors[bias] = tosa.constant(b.noise(shape, (-(2**24), 2**24)), "int48")
        b.samples |= inputs
        reach = int(np.abs(b.sample(result)).max()) + 2**18  # The sample lacks so many low bits.
        return b.build(b.rescale(replace(result, bounds=(-reach, reach)), 2**15 / reach, "int16"))
    return content


def _verdict(case: Path, flags: Sequence[str], u85: bool) -> str:
    about = json.loads((case / "desc.json").read_text())
    content = (case / about["tosa_file"]).read_bytes()
    tensors = tosa.parse(content).tensors
    if any(tensors[name].dtype not in tosa_oracle.EDGE_TYPES for name in about["ifm_name"]):
        return "left out: an input is int4 or int48"
    inputs = {
        name: np.load(case / file).astype(tensors[name].dtype).reshape(tensors[name].shape)
        for name, file in zip(about["ifm_name"], about["ifm_file"], strict=True)
    }
    source, compiled = case / "adapted.tosa", case / "adapted.npz"
    try:
        source.write_bytes(content := _adapted(content, inputs, u85))
        model, make_reference = parse_source(content)
        reference = make_reference(model, [[inputs[x] for x in tosa.parse(content).inputs]])
        reference.expectations()
    except TosaError as error:
        return f"left out: {error}"
    try:
        run_program("compile", source, *flags, "-o", compiled)
    except ProgramError as error:
        constraint = re.search(r"Constraint: (.*)\. Found", str(error))
        return f"refused: {constraint[1]}" if constraint else f"FAILED: {error}"
    try:
        result = compare(reference, compiled)
    except CarinaError as error:
        return f"FAILED: {error}"
    return "exact" if result.exact else f"FAILED: {result.failures[0]}"


def verdicts(cases: Sequence[Path]) -> Iterator[tuple[Path, str, str]]:
    """Yields each case with its accelerator and goal, which its name picks, and its verdict."""
    for case in cases:
        dice = random.Random(case.name)
        able = U85 if case.parent.name.upper() in ONLY_ON_U85 else ACCELERATORS
        accelerator, goal = dice.choice(able), dice.choice(("speed", "size"))
        flags = [*accelerator_flags(accelerator), "--pipeline", goal]
        yield case, f"{accelerator}, {goal}", _verdict(case, flags, accelerator in U85)


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints each failure, each kind of refusal and the totals. Fails on a wrong result."""
    parser = Parser(prog="python -m bench.tosa_cases", description=__doc__)
    add = parser.add_argument
    add("--operators", nargs="+", choices=TOSA_OPERATORS, default=TOSA_OPERATORS, metavar="TYPE")
    add("--most", type=positive, default=200, metavar="N", help="of each operator (default: 200)")
    add("--seed", type=natural, default=0, metavar="N")
    add("--side", type=positive, default=16, metavar="N", help="bounds each axis (default: 16)")
    add("--keep", type=Path, metavar="DIR", help="keep the cases there")
    options = parser.parse_args(arguments)
    total, others = Counter[str](), dict[str, list[str]]()
    with tempfile.TemporaryDirectory(prefix="carina-tosa-") as scratch:
        folder = options.keep or Path(scratch)
        cases = generate(folder, options.operators, options.most, options.seed, options.side)
        for case, target, verdict in verdicts(cases):
            stage, _, message = verdict.partition(": ")
            total[stage] += 1
            if stage == "FAILED":
                print(f"{case.name}, {target}: {verdict}", flush=True)
            elif message:
                others.setdefault(verdict, []).append(case.name)
    for kind, names in others.items():
        print(f"{len(names)} {kind}\n  such as {names[0]}")
    print(f"total: {tally(total)}")
    return 1 if total["FAILED"] or not total["exact"] else 0


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
