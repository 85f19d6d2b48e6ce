"""Runs the compiler over generated models, and says what it got wrong."""

import random
import shlex
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from carina import tflite, tosa, tosa_oracle
from carina.command_line import FAILED
from carina.errors import CarinaError, ProgramError
from carina.program import run_program
from carina.testing.accelerators import ACCELERATORS, U85, accelerator_flags, memory_modes
from carina.testing.generator import generate, select_moves
from carina.testing.graph_builder import GraphBuilder
from carina.testing.micro_library import library_path
from carina.testing.micro_trial import KEEP_INPUTS
from carina.testing.shrink import shrink
from carina.testing.tosa_generator import generate_tosa, select_tosa_moves
from carina.testing.trial import Outcome, Settings, file_names, run_trial

SHIPPED_PIPELINES = ("speed", "speed", "size", "size", "conservative", "greedy")
# Wrong values all read alike until they are shrunk, so more of them are.
_MOST_SHRUNK_MISMATCHES = 12
_MOST_HANGS = 3
# The kernels of these ask TFLite Micro for working buffers, with or without CMSIS-NN.
_BORROWERS = (
    "ADD_N", "AVERAGE_POOL_2D", "BATCH_MATMUL", "CONV_2D", "FULLY_CONNECTED", "MEAN", "MIRROR_PAD",
    "REDUCE_MAX", "SUM", "TRANSPOSE_CONV",
)  # fmt: skip
_STATEFUL = ("SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM")
# Few of all models have state, so this share is made of the operators above alone.
_STATEFUL_SHARE = 0.25


def _refusal(accelerator: str, flags: Sequence[str]) -> str | None:
    """Returns why the program refuses these flags for a model that needs no scheduling."""
    target = accelerator_flags(accelerator)
    target += ["--set", f"memory.mode={memory_modes(accelerator)[0]}"]
    b = GraphBuilder()
    with tempfile.TemporaryDirectory(prefix="carina-") as folder:
        source = Path(folder, "float.tflite")
        source.write_bytes(b.build(b.op("SIN", b.input((1,), "float32"))))
        try:
            run_program("compile", source, *target, *flags, "-o", folder)
        except ProgramError as error:
            return str(error) if error.exit_code == FAILED else None
    return None


@dataclass(frozen=True)
class Campaign:
    """What to try. A seed picks the model, and one of each of the choices."""

    seeds: range
    pipelines: Sequence[str] = SHIPPED_PIPELINES
    accelerators: Sequence[str] = ACCELERATORS
    operators: Sequence[str] = ()
    #: Further flags of `carina compile`.
    flags: Sequence[str] = ()
    #: Whether to run in TFLite Micro too. More models then have state and CPU operators.
    micro: bool = False
    #: Whether the models are TOSA graphs.
    tosa: bool = False

    def check(self, optional: Collection[str] = ()) -> "Campaign":
        """Raises a mistake in the choices as one error, which would otherwise fail every seed.

        Returns the campaign without those of the `optional` accelerators that a pipeline refuses.
        """
        (select_tosa_moves if self.tosa else select_moves)(self.operators)
        if self.tosa and self.micro:
            raise CarinaError("TFLite Micro cannot run a TOSA source: leave out --micro or --tosa")
        if self.tosa:
            tosa_oracle.find_python()
        if self.micro:
            library_path()
        kept = list(self.accelerators)
        for pipeline in dict.fromkeys(self.pipelines):
            flags = ["--pipeline", pipeline, *self.flags]
            run_program("plugins", *flags)
            refusals = {each: _refusal(each, flags) for each in kept}
            kept = [each for each in kept if not (each in optional and refusals[each])]
            suited = ", ".join(each for each in refusals if not refusals[each])
            for accelerator in kept:
                if refusal := refusals[accelerator]:
                    advice = f"; --accelerator may name {suited}" if suited else ""
                    raise CarinaError(f"on the {accelerator}: {refusal}{advice}")
        return replace(self, accelerators=kept)

    def _dice_and_accelerator(self, seed: int) -> tuple[random.Random, str]:
        dice = random.Random(f"settings {seed}")
        return dice, dice.choice(self.accelerators)

    def settings(self, seed: int) -> Settings:
        """Returns how that seed's model is compiled."""
        dice, accelerator = self._dice_and_accelerator(seed)
        modes = memory_modes(accelerator)
        flags = [*accelerator_flags(accelerator), "--pipeline", dice.choice(self.pipelines)]
        flags += ["--set", f"memory.mode={dice.choice((modes[0], *modes))}"]
        if dice.random() < 0.2:
            flags.append("--quantised-io")
        if dice.random() < 0.1:
            flags += ["--set", "architecture.exact=true"]
        tightness = dice.uniform(0.5, 1.5) if dice.random() < 0.5 else None
        if self.micro and dice.random() < 0.7:
            on_cpu = [kind for kind in _BORROWERS if dice.random() < 0.6]
            on_cpu += [kind for kind in _STATEFUL if dice.random() < 0.15]
            flags += ["--set", f"architecture.cpu_operators=[{','.join(on_cpu)}]"]
        if self.micro and dice.random() < 0.4:
            flags += ["--set", KEEP_INPUTS]
        return Settings((*flags, *self.flags), tightness, self.micro, self.tosa)

    def model(self, seed: int) -> bytes:
        """Returns that seed's model."""
        u85 = self._dice_and_accelerator(seed)[1] in U85
        if self.tosa:
            return generate_tosa(seed, self.operators, u85=u85)
        stateful = self.micro and random.Random(f"state {seed}").random() < _STATEFUL_SHARE
        if stateful and not self.operators:
            return generate(seed, (*_BORROWERS, *_STATEFUL), first=_STATEFUL)
        return generate(seed, self.operators, u85=u85)


@dataclass
class Failure:
    """One kind of failure, with its smallest example."""

    example: Outcome
    seeds: list[int] = field(default_factory=list)


@dataclass
class Results:
    """The result of a campaign."""

    passed: int = 0
    #: Of those that passed, how many had work for the NPU.
    on_npu: int = 0
    skipped: list[int] = field(default_factory=list)
    #: The TOSA graphs that `proven_only` rules out.
    declined: int = 0
    failures: dict[str, Failure] = field(default_factory=dict)
    #: The seeds that passed, by how they agreed with their source in TFLite Micro.
    in_micro: dict[str, list[int]] = field(default_factory=dict)

    def summary(self) -> str:
        """Returns the counts, in one line."""
        failed = sum(len(failure.seeds) for failure in self.failures.values())
        return (
            f"{self.passed} passed ({self.on_npu} using the NPU), {failed} failed, "
            f"{len(self.skipped)} skipped because the reference cannot run them"
        ) + (f", {self.declined} refused under proven_only" if self.declined else "")


def _operators(outcome: Outcome) -> str:
    if tosa.is_tosa(outcome.model):
        return ", ".join(each.kind for each in tosa.parse(outcome.model).operators)
    return ", ".join(tflite.operator_types(tflite.parse(outcome.model)))


def run_campaign(
    campaign: Campaign, progress: Callable[[Results], None] = lambda _: None
) -> Results:
    """Tries every seed, and shrinks the first failure of each kind. A few hangs end it early."""
    results, seen, hangs = Results(), Counter[str](), 0
    for seed in campaign.seeds:
        settings = campaign.settings(seed)
        outcome = run_trial(partial(campaign.model, seed), settings)
        if outcome.skipped:
            results.skipped.append(seed)
        elif outcome.stage == "declined":
            results.declined += 1
        elif outcome.failed:
            kind = outcome.kind
            seen[kind] += 1
            if outcome.hung:
                hangs += 1
            elif outcome.stage == "compare" and seen[kind] <= _MOST_SHRUNK_MISMATCHES:
                outcome = shrink(outcome, settings)
                kind += f" from {_operators(outcome)}"
            elif seen[kind] == 1:
                outcome = shrink(outcome, settings)
            results.failures.setdefault(kind, Failure(outcome)).seeds.append(seed)
        else:
            results.passed += 1
            results.on_npu += outcome.npu_operators > 0
            if outcome.in_micro:
                results.in_micro.setdefault(outcome.in_micro, []).append(seed)
        progress(results)
        if hangs == _MOST_HANGS:
            break
    return results


def _some(seeds: Sequence[int]) -> str:
    return " ".join(map(str, seeds[:8])) + (" ..." if len(seeds) > 8 else "")


def describe(results: Results, folder: Path) -> str:
    """Saves each kind of failure's example in a folder, and returns how to repeat them."""
    lines = []
    for kind, failure in results.failures.items():
        example, seeds = failure.example, failure.seeds
        folder.mkdir(parents=True, exist_ok=True)
        source, compiled = (folder / x for x in file_names(f"seed{seeds[0]}", example.model))
        source.write_bytes(example.model)
        commands = [["compile", str(source), *example.flags, "-o", str(compiled)]]
        if example.stage == "check":
            commands.append(["check", str(compiled)])
        elif example.stage not in ("compile", "micro"):
            commands.append(["verify", str(source), str(compiled)])
        lines += [f"FAILED {kind}", f"  seeds ({len(seeds)}): {_some(seeds)}"]
        lines += [f"  example: {_operators(example)}"]
        lines += [f"  | {line}" for line in example.message.splitlines()[:8]]
        lines += [f"  $ {shlex.join(['carina', *command])}" for command in commands] + [""]
    for verdict, seeds in sorted(results.in_micro.items()):
        lines.append(f"in TFLite Micro, {len(seeds)} {verdict} (seeds {_some(seeds)})")
    return "\n".join([*lines, results.summary()])
