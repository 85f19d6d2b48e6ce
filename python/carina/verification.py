"""Compares a compiled model, run on the simulator, with its source."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from carina import tflite, values
from carina.diagnosis import first_difference
from carina.errors import CarinaError
from carina.machine import Machine, check_size
from carina.program import StrPath
from carina.reference import Expectation, Reference
from carina.tflite import Array, Model, Tensor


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

    @property
    def ok(self) -> bool:
        """Whether every comparison is within its bound."""
        return all(comparison.ok for comparison in self.comparisons)

    @property
    def exact(self) -> bool:
        """Whether no value differs at all."""
        return all(comparison.differing == 0 for comparison in self.comparisons)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        lines = [*map(str, self.comparisons), *(f"note: {note}" for note in self.notes)]
        if self.first_difference:
            lines.append(f"first layer that differs: {self.first_difference}")
        verdict = "bit-exact" if self.exact else "within bounds" if self.ok else "MISMATCH"
        plural = "" if self.inferences == 1 else "s"
        return "\n".join([*lines, f"{verdict} over {self.inferences} inference{plural}"])


def _merged(a: Comparison, b: Comparison) -> Comparison:
    largest = max(a.largest_difference, b.largest_difference)
    return Comparison(a.name, a.values + b.values, a.differing + b.differing, largest, a.bound)


def _compare(name: str, expected: Array, actual: Array, bound: float) -> Comparison:
    expected, actual = expected.ravel(), actual.ravel()
    if expected.size != actual.size:
        raise CarinaError(f"{name} has {actual.size} values, but {expected.size} in the source")
    wrong = (expected != actual) & ~(np.isnan(expected) & np.isnan(actual))
    gaps = np.abs(expected[wrong].astype(np.float64) - actual[wrong])
    largest = float(np.nan_to_num(gaps, nan=np.inf).max(initial=0))
    return Comparison(name, expected.size, int(wrong.sum()), largest, bound)


def _edges(source: Model, compiled: Model, side: str) -> list[tuple[Tensor, Tensor]]:
    """Pairs the two models' inputs or outputs, which differ at most by --quantised-io."""
    ours, theirs = (
        [model.subgraphs[0].tensors[index] for index in getattr(model.subgraphs[0], f"{side}s")]
        for model in (source, compiled)
    )
    advice = "was it compiled from this source?"
    if len(ours) != len(theirs):
        raise CarinaError(
            f"the source has {len(ours)} {side}s and the compiled model {len(theirs)}: {advice}"
        )
    for position, (a, b) in enumerate(zip(ours, theirs, strict=True)):
        same_shape = a.shape == b.shape or not a.shape
        if not same_shape and not tflite.carina_metadata(compiled):
            # Vela's Python core adds an axis to the result of ARG_MAX.
            same_shape = [*a.shape, 1] == b.shape
        if not same_shape or not (a.type == b.type or _dropped_conversion(a, b)):
            raise CarinaError(
                f"{side} {position} is {tflite.dtype_of(a)} {a.shape} in the source and "
                f"{tflite.dtype_of(b)} {b.shape} in the compiled model: {advice}"
            )
    return list(zip(ours, theirs, strict=True))


def _dropped_conversion(source: Tensor, compiled: Tensor) -> tuple[float, int] | None:
    """Returns the quantisation of an edge that is float in the source alone."""
    dropped = tflite.dtype_of(source).kind == "f" and tflite.dtype_of(compiled).kind in "iu"
    return tflite.quantisation_of(compiled) if dropped else None


def _compiled_inputs(reference: Reference, compiled: Model) -> list[list[Array]]:
    def convert(array: Array, source: Tensor, target: Tensor) -> Array:
        dropped = _dropped_conversion(source, target)
        return values.quantise(array, *dropped, tflite.dtype_of(target)) if dropped else array

    edges = _edges(reference.model, compiled, "input")
    return [
        [convert(array, *edge) for array, edge in zip(inputs, edges, strict=True)]
        for inputs in reference.inputs
    ]


def _pairs(
    machine: Machine, inputs: list[Array], expected: Expectation, edges: list[tuple[Tensor, Tensor]]
) -> Iterator[tuple[str, Array, Array]]:
    """Runs one inference, and yields a name, the expected and the actual values of each result."""
    for position, actual in enumerate(machine(inputs)):
        dropped = _dropped_conversion(*edges[position])
        name = f"output {position} {tflite.name_of(edges[position][0])!r}"
        real = values.dequantise(actual, *dropped) if dropped else actual
        yield name, expected.outputs[position], real
    for name, array in expected.handed_over.items():
        if name not in machine.handed_over:
            raise CarinaError(f"the compiled model lacks {name}")
        yield name, array, machine.handed_over[name]


def _notes(machine: Machine, approximate: bool) -> Iterator[str]:
    if machine.missing:
        yield (
            f"LiteRT lacks {', '.join(sorted(machine.missing))}. The model is checked up to each "
            "such operator; after it, both models carry on from the same noise."
        )
    if approximate:
        yield (
            "each approximate operator is held to its bound at its own output; the outputs are "
            "compared with what the reference kernels make of that result."
        )
    if tflite.NPU_OPERATOR not in tflite.operator_types(machine.model):
        yield "the compiled model has no NPU operator, so nothing was simulated."


def compare(
    reference: Reference, compiled: StrPath, tolerance: float = 0, *, diagnose: bool = False
) -> Verification:
    """Simulates a compiled model on a reference's inputs, and compares the results."""
    model = tflite.load(compiled)
    inputs, edges = _compiled_inputs(reference, model), _edges(reference.model, model, "output")
    approximations = tflite.carina_metadata(model).get("approximations", [])
    machine = Machine(model, Path(compiled))
    totals: dict[str, Comparison] = {}
    wrong: list[int] = []
    for inference, expected in enumerate(reference.expectations(approximations)):
        found = [
            _compare(*pair, tolerance)
            for pair in _pairs(machine, inputs[inference], expected, edges)
        ]
        if not all(each.ok for each in found):
            wrong.append(inference)
        found += [_compare(x.label, x.expected, x.actual, x.bound) for x in expected.approximated]
        for each in found:
            totals[each.name] = _merged(totals[each.name], each) if each.name in totals else each
    culprit = None
    if diagnose and wrong:
        culprit = first_difference(reference, Path(compiled), inputs, wrong[0])
    notes = list(_notes(machine, bool(approximations)))
    return Verification(len(inputs), list(totals.values()), notes, culprit)


def _given_inputs(model: Model, inputs: Sequence[Array | StrPath]) -> list[list[Array]]:
    tensors = [model.subgraphs[0].tensors[index] for index in model.subgraphs[0].inputs]
    if len(inputs) != len(tensors):
        names = ", ".join(repr(tflite.name_of(tensor)) for tensor in tensors)
        raise CarinaError(f"{len(inputs)} inputs given, but the model has {len(tensors)}: {names}")
    samples = [
        values.read_samples(given, tensor)
        if isinstance(given, str | os.PathLike)
        else values.as_samples(np.asarray(given), tensor, "the array")
        for given, tensor in zip(inputs, tensors, strict=True)
    ]
    if len(set(counts := [len(each) for each in samples])) > 1:
        raise CarinaError(f"the inputs hold different numbers of samples: {counts}")
    return [list(inference) for inference in zip(*samples, strict=True)]


def verify(
    source: StrPath,
    compiled: StrPath,
    inputs: Sequence[Array | StrPath] | Array | StrPath = (),
    *,
    inferences: int = 2,
    seed: int = 0,
    tolerance: float = 0,
) -> Verification:
    """Checks that a compiled model computes what its source does.

    `inputs` has an array or a .npy or .bin file for each of the source's inputs; each may hold
    several samples. Without them, `inferences` random inputs are drawn from `seed`. Inferences run
    in a row, so state carries over. `tolerance` allows outputs to differ by that much.
    """
    if inferences < 1:
        raise CarinaError(f"inferences is {inferences}, but at least 1 is needed")
    if not tolerance >= 0:
        raise CarinaError(f"the tolerance is {tolerance:g}, but must be 0 or more")
    model = tflite.load(source)
    tflite.require_source(model, source)
    check_size(model)
    if isinstance(inputs, np.ndarray | str | os.PathLike):
        inputs = [inputs]
    given = _given_inputs(model, inputs) if len(inputs) > 0 else None
    reference = Reference(model, given or values.random_inputs(model, inferences, seed))
    return compare(reference, compiled, tolerance, diagnose=True)
