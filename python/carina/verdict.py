"""The result of `verify`, and how it prints."""

from dataclasses import dataclass, field

import numpy as np

from carina.errors import CarinaError
from carina.tflite import Array


@dataclass(frozen=True)
class Comparison:
    """How one tensor differs from the reference, over all inferences."""

    name: str
    values: int
    differing: int
    largest_difference: float
    #: The largest difference allowed, in steps of the tensor's quantisation.
    bound: float

    @property
    def ok(self) -> bool:
        """Whether every difference is within the bound."""
        return self.largest_difference <= self.bound

    def __str__(self) -> str:
        if self.differing == 0:
            return f"{self.name}: all {self.values} values equal"
        verdict = "within the bound" if self.ok else "MORE than the bound"
        return (
            f"{self.name}: {self.differing} of {self.values} values differ, "
            f"by up to {self.largest_difference:g}, {verdict} of {self.bound:g}"
        )


@dataclass(frozen=True)
class Verification:
    """The result of `verify`. It prints as a report, and is true if the model passed."""

    inferences: int
    comparisons: list[Comparison]
    notes: list[str]
    #: After a mismatch: the first layer whose result is wrong, where that can be told.
    first_difference: str | None = None
    #: What is wrong apart from `comparisons`: in an inner layer, a command, a scale or the memory.
    problems: list[str] = field(default_factory=list)
    #: What is doubtful about the inputs that were given.
    warnings: list[str] = field(default_factory=list)
    #: How many of the source's inner tensors the file was seen to store rightly, and of how many.
    inner_tensors: tuple[int, int] = (0, 0)

    @property
    def ok(self) -> bool:
        """Whether there is no problem, and every comparison is within its bound."""
        return not self.problems and all(comparison.ok for comparison in self.comparisons)

    @property
    def exact(self) -> bool:
        """Whether there is no problem, and no compared value differs at all."""
        return not self.problems and all(each.differing == 0 for each in self.comparisons)

    @property
    def failures(self) -> list[str]:
        """Each reason for which it is not `ok`."""
        return [*(str(each) for each in self.comparisons if not each.ok), *self.problems]

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [*(f"warning: {each}" for each in self.warnings), *map(str, self.comparisons)]
        seen, count = self.inner_tensors
        if count and self.ok:
            lines.append(f"inner tensors: the file stores {seen} of {count}, and those are equal")
        lines += [f"WRONG: {problem}" for problem in self.problems]
        lines += [f"note: {note}" for note in self.notes]
        if self.first_difference:
            lines.append(f"first layer that differs: {self.first_difference}")
        verdict = "bit-exact" if self.exact else "within bounds" if self.ok else "MISMATCH"
        plural = "" if self.inferences == 1 else "s"
        return "\n".join([*lines, f"{verdict} over {self.inferences} inference{plural}"])


def merged(a: Comparison, b: Comparison) -> Comparison:
    """Adds up two comparisons of one tensor."""
    largest = max(a.largest_difference, b.largest_difference)
    return Comparison(a.name, a.values + b.values, a.differing + b.differing, largest, a.bound)


def compare_values(name: str, expected: Array, actual: Array, bound: float) -> Comparison:
    """Compares one tensor in one inference."""
    expected, actual = expected.ravel(), actual.ravel()
    if expected.size != actual.size:
        raise CarinaError(f"{name} has {actual.size} values, but {expected.size} in the source")
    if np.array_equal(expected, actual):
        return Comparison(name, expected.size, 0, 0, bound)
    wrong = (expected != actual) & ~(np.isnan(expected) & np.isnan(actual))
    gaps = np.abs(expected[wrong].astype(np.float64) - actual[wrong])
    largest = float(np.nan_to_num(gaps, nan=np.inf).max(initial=0))
    return Comparison(name, expected.size, int(wrong.sum()), largest, bound)
