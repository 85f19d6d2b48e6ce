"""Runs the compiler over generated models, and says what it got wrong."""

import random
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from carina import tflite
from carina.testing.accelerators import ACCELERATORS, accelerator_flags, memory_modes
from carina.testing.generator import generate, select_moves
from carina.testing.shrink import shrink
from carina.testing.trial import Outcome, Settings, run_trial

SHIPPED_PIPELINES = ("speed", "speed", "size", "size", "conservative", "greedy")
# Wrong values all read alike until they are shrunk, so more of them are.
_MOST_SHRUNK_MISMATCHES = 12
_MOST_HANGS = 3


@dataclass(frozen=True)
class Campaign:
    """What to try. A seed picks the model, and one of each of the choices."""

    seeds: range
    pipelines: Sequence[str] = SHIPPED_PIPELINES
    accelerators: Sequence[str] = ACCELERATORS
    operators: Sequence[str] = ()
    #: Further flags of `carina compile`.
    flags: Sequence[str] = ()

    def settings(self, seed: int) -> Settings:
        """Returns how that seed's model is compiled."""
        dice = random.Random(f"settings {seed}")
        accelerator = dice.choice(self.accelerators)
        modes = memory_modes(accelerator)
        flags = [*accelerator_flags(accelerator), "--pipeline", dice.choice(self.pipelines)]
        flags += ["--set", f"memory.mode={dice.choice((modes[0], *modes))}"]
        flags += ["--quantised-io"] * (dice.random() < 0.2)
        flags += ["--set", "architecture.exact=true"] * (dice.random() < 0.1)
        tightness = dice.uniform(0.5, 1.5) if dice.random() < 0.5 else None
        return Settings((*flags, *self.flags), tightness)


@dataclass
class Failure:
    """One kind of failure, with its smallest example."""

    example: Outcome
    seeds: list[int] = field(default_factory=list)


@dataclass
class Findings:
    """The result of a campaign."""

    passed: int = 0
    #: Of those that passed, how many had work for the NPU.
    on_npu: int = 0
    skipped: list[int] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)

    def summary(self) -> str:
        """Returns the counts, in one line."""
        failed = sum(len(failure.seeds) for failure in self.failures.values())
        return (
            f"{self.passed} passed ({self.on_npu} using the NPU), {failed} failed, "
            f"{len(self.skipped)} skipped because LiteRT cannot run them"
        )


def _operators(outcome: Outcome) -> str:
    return ", ".join(tflite.operator_types(tflite.parse(outcome.model)))


def run_campaign(
    campaign: Campaign, progress: Callable[[Findings], None] = lambda _: None
) -> Findings:
    """Tries every seed, and shrinks the first failure of each kind. A few hangs end it early."""
    select_moves(campaign.operators)
    findings, seen, hangs = Findings(), Counter[str](), 0
    for seed in campaign.seeds:
        settings = campaign.settings(seed)
        outcome = run_trial(partial(generate, seed, campaign.operators), settings)
        if outcome.skipped:
            findings.skipped.append(seed)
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
            findings.failures.setdefault(kind, Failure(outcome)).seeds.append(seed)
        else:
            findings.passed += 1
            findings.on_npu += outcome.npu_operators > 0
        progress(findings)
        if hangs == _MOST_HANGS:
            break
    return findings


def describe(findings: Findings, folder: Path) -> str:
    """Saves each kind of failure's example in a folder, and returns how to repeat them."""
    lines = []
    for kind, failure in findings.failures.items():
        example, seeds = failure.example, failure.seeds
        folder.mkdir(parents=True, exist_ok=True)
        source = folder / f"seed{seeds[0]}.tflite"
        compiled = folder / f"seed{seeds[0]}_carina.tflite"
        source.write_bytes(example.model)
        commands = [["compile", str(source), *example.flags, "-o", str(compiled)]]
        if example.stage == "check":
            commands.append(["check", str(compiled)])
        elif example.stage != "compile":
            commands.append(["verify", str(source), str(compiled)])
        listed = " ".join(map(str, seeds[:8])) + " ..." * (len(seeds) > 8)
        lines += [f"FAILED {kind}", f"  seeds ({len(seeds)}): {listed}"]
        lines += [f"  example: {_operators(example)}"]
        lines += [f"  | {line}" for line in example.message.splitlines()[:8]]
        lines += [f"  $ {shlex.join(['carina', *command])}" for command in commands] + [""]
    return "\n".join([*lines, findings.summary()])
