"""Measures how many wrong files `verify` catches, by making them.

Each mutant is one small change to a model (see `mutants`). Whether it alters a layer's values is
found without `verify`, by running the mutant beside the original on `verify`'s inputs and on three
times as many more, and comparing them place by place:

- The files are compared in the simulator: in every tensor that the CPU sees, and in all that is
  stored by each job whose results are the source's. A file that cannot run counts as altered.
- A changed source may be scheduled differently, so it must also differ in LiteRT, in some tensor.
"""

import argparse
import random
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import mutants
from bench.selection import declare_corpus, select_models
from carina import tflite, values
from carina.command_line import Parser, exit_code_of, natural, positive
from carina.errors import CarinaError
from carina.isolation import isolated
from carina.layers import Histories
from carina.machine import Machine, Memory
from carina.program import run_program
from carina.reference import Reference
from carina.testing.accelerators import ACCELERATORS, accelerator_flags
from carina.testing.generator import generate
from carina.tflite import Array, Model
from carina.verification import compare, default_inferences

_TRUTH_INPUTS_PER_INPUT = 4
#: A job with fewer of the source's bytes than this stores working values, such as 32-bit sums.
_LEAST_SOURCE_SHARE = 0.75
_TARGET_SHARE = 0.99

Inputs = Sequence[Sequence[Array]]


def _digests(machine: Machine, inputs: Inputs, counted: dict[int, Array]) -> Iterator[int]:
    """Yields for each inference a checksum of every operator's outputs and counted stores."""
    graph, digest = machine.model.subgraphs[0], 0

    def observe(position: int, memory: Memory) -> None:
        nonlocal digest
        outputs = graph.operators[position].outputs
        arrays = memory.read(i for i in outputs if graph.tensors[i].name != b"carried")
        if position in counted:
            stored, wanted = machine.stored, counted[position]
            arrays.append(stored[wanted] if stored.size == wanted.size else stored)
        for array in arrays:
            digest = zlib.crc32(array.tobytes(), digest)

    for position in counted:
        machine.simulator(0).follow(position, [])
    machine.observer = observe
    try:
        for each in inputs:
            machine(each)
            yield digest
    finally:
        machine.observer = None


def _stores_of_layers(machine: Machine, reference: Reference) -> dict[int, Array]:
    """Returns for each NPU operator which of its stored bytes are some layer's values."""
    approximations = tflite.carina_metadata(machine.model)["approximations"]
    known = np.concatenate(list(reference.run(approximations).source.tensors.values()))
    positions = tflite.npu_operators(machine.model, machine.model.subgraphs[0])
    sizes = {position: machine.simulator(0).follow(position, []).sizes for position in positions}
    histories = Histories()
    machine.observer = lambda position, _: histories.extend(position, machine.stored)
    for each in reference.inputs:
        machine(each)
    machine.observer = None
    counted = {}
    for position in positions:
        jobs = np.split(np.isin(histories[position], known), sizes[position].cumsum()[:-1])
        counts = [job.sum() > _LEAST_SOURCE_SHARE * job.size for job in jobs]
        counted[position] = np.repeat(counts, sizes[position])
    return counted


@dataclass(frozen=True)
class Outcome:
    """What became of one mutant."""

    kind: str
    change: str
    alters: bool
    #: "passed"; "values" if one differed; "rules" if only the checker or the simulator objected.
    verdict: str


class Subject:
    """A model and its right compilation, from which mutants are made."""

    def __init__(self, content: bytes, flags: Sequence[str], folder: Path, inferences: int | None):
        self._content, self._flags, self._folder = content, flags, folder
        model = tflite.parse(content)
        count = inferences or default_inferences(model)
        self._inputs = values.random_inputs(model, count * _TRUTH_INPUTS_PER_INPUT)
        self._reference = Reference(model, self._inputs[:count])
        path = self._compile(content)
        self._compiled, compiled = path.read_bytes(), tflite.load(path)
        if not tflite.npu_operators(compiled, compiled.subgraphs[0]):
            raise CarinaError("nothing of it runs on the NPU")
        self.verification = compare(self._reference, path)
        self._counted = _stores_of_layers(Machine(compiled, path), self._reference)
        self._of_compiled = list(_digests(Machine(compiled, path), self._inputs, self._counted))
        self._of_source: list[int] = []
        self._more_of_source = _digests(Machine(model), self._inputs, {})

    def _compile(self, content: bytes) -> Path:
        source, compiled = self._folder / "source.tflite", self._folder / "compiled.tflite"
        source.write_bytes(content)
        run_program("compile", source, *self._flags, "-o", compiled)
        return compiled

    def _alters_source(self, mutant: Model) -> bool:
        for turn, digest in enumerate(_digests(Machine(mutant), self._inputs, {})):
            if turn == len(self._of_source):
                self._of_source.append(next(self._more_of_source))
            if digest != self._of_source[turn]:
                return True
        return False

    def _alters_compiled(self, path: Path) -> bool:
        try:
            digests = _digests(Machine(tflite.load(path), path), self._inputs, self._counted)
            return any(a != b for a, b in zip(digests, self._of_compiled, strict=True))
        except CarinaError:
            return True

    def _verdict(self, path: Path) -> str:
        try:
            result = compare(self._reference, path)
        except CarinaError:
            return "rules"
        differs = result.first_difference or not all(each.ok for each in result.comparisons)
        return "passed" if result.ok else "values" if differs else "rules"

    def try_mutant(self, kind: str, dice: random.Random) -> Outcome | None:
        """Returns None if there is no such mutant, or the compiler or LiteRT refuses its source."""
        of_source = kind in mutants.OF_SOURCE
        mutant = tflite.parse(self._content if of_source else self._compiled)
        if not (change := (mutants.OF_SOURCE | mutants.OF_COMPILED)[kind](mutant, dice)):
            return None
        if of_source:
            with suppress(CarinaError):
                path = self._compile(tflite.serialise(mutant))
                alters = self._alters_source(mutant) and self._alters_compiled(path)
                return Outcome(kind, change, alters, self._verdict(path))
            return None
        (path := self._folder / "mutant.tflite").write_bytes(tflite.serialise(mutant))
        return Outcome(kind, change, self._alters_compiled(path), self._verdict(path))


def run_campaign(
    models: Sequence[int | Path], rounds: int, inferences: int | None = None
) -> Iterator[tuple[str, Outcome]]:
    """Yields `rounds` mutants of each kind for each model: a generator's seed, or a file."""
    for model in models:
        name = f"seed {model}" if isinstance(model, int) else model.stem
        dice = random.Random(name)
        flags = accelerator_flags(dice.choice(ACCELERATORS))
        flags += ["--pipeline", dice.choice(("speed", "size"))]
        with tempfile.TemporaryDirectory(prefix="carina-mutation-") as folder, isolated():
            try:
                content = generate(model) if isinstance(model, int) else model.read_bytes()
                subject = Subject(content, flags, Path(folder), inferences)
            except CarinaError as error:
                print(f"  {name} is left out: {error}", flush=True)
                continue
            if not subject.verification.ok:
                yield name, Outcome("none", str(subject.verification), False, "values")
                continue
            for kind in [*mutants.OF_SOURCE, *mutants.OF_COMPILED] * rounds:
                if outcome := subject.try_mutant(kind, dice):
                    yield name, outcome


def _row(kind: str, counts: Counter[tuple[bool, str]]) -> str:
    rules, caught = counts[True, "rules"], counts[True, "rules"] + counts[True, "values"]
    altering = caught + counts[True, "passed"]
    cells = [kind, counts.total(), altering, caught, f"{caught / max(altering, 1):.1%}", rules]
    return f"| {' | '.join(map(str, cells))} |"


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = Parser(prog="python -m bench.mutation", description=__doc__)
    declare_corpus(parser)
    add = parser.add_argument
    add("--generated", type=positive, metavar="N", help="try N generated models, not the corpus")
    add("--seed", type=natural, default=0, metavar="N", help="of the first of those (default: 0)")
    add("--rounds", type=positive, default=2, metavar="N", help="mutants of a kind (default: 2)")
    add("--inferences", type=positive, metavar="N", help="of verify (default: its own)")
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints each miss and each false alarm, then a table. Fails below 99%, or on a false alarm."""
    options = _parse(arguments)
    models: Sequence[int | Path] = range(options.seed, options.seed + (options.generated or 0))
    counts: dict[str, Counter[tuple[bool, str]]] = defaultdict(Counter)
    for name, each in run_campaign(
        models or select_models(options), options.rounds, options.inferences
    ):
        counts[each.kind][each.alters, each.verdict] += 1
        if (each.alters, each.verdict) in ((True, "passed"), (False, "values")):
            what = "MISSED" if each.alters else "FALSE ALARM"
            print(f"  {what}: {name}: {each.change}", flush=True)
    total = sum(counts.values(), Counter[tuple[bool, str]]())
    print("| Change | Mutants | That alter a layer | Caught | Share | By a broken rule alone |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind, row in (*counts.items(), ("all", total)):
        print(_row(kind, row))
    print(f"false alarms: {total[False, 'values']}")
    altering = sum(count for (alters, _), count in total.items() if alters)
    enough = total[True, "passed"] <= (1 - _TARGET_SHARE) * altering
    return 0 if altering and enough and not total[False, "values"] else 1


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
