"""Compares a compiled model, run on the simulator, with its source."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from carina import raw, tflite, tosa, values
from carina.edges import with_settled_shapes, with_stated_output_shapes
from carina.errors import CarinaError, LiteRtError, TosaError
from carina.input_files import given_inputs
from carina.isolation import isolated
from carina.machine import check_size
from carina.program import StrPath
from carina.reference import Reference
from carina.tflite import Array, Model
from carina.tosa_reference import TosaReference, is_outline, outline
from carina.verdict import Comparison, Verification
from carina.verifier import Verifier

__all__ = ["Comparison", "Verification", "compare", "default_inferences", "verify"]

# A slightly wrong weight or scale changes one value in thousands, and a small layer has few values.
# So a model gets as many inferences as fit in a fixed amount of work, which takes a second or two.
# Work is counted in multiplications of a reference kernel; the other costs are tuned to that.
_WORK = 1_000_000_000
_WORK_OF_VALUE = 30
_WORK_OF_OPERATOR = 50_000
_MOST_INFERENCES = 1024
# An outline does not show its weights, and the TOSA reference model reads the file for each run.
_TOSA_SLOWNESS = 16
#: In so many inferences, two bytes of a layer seldom agree by chance.
_TELLING_INFERENCES = 2 * values.INPUT_KINDS


def default_inferences(model: Model) -> int:
    """Returns how many random inputs a source model is tried on: at least one of each kind."""
    graph = model.subgraphs[0]
    work = _WORK_OF_VALUE * sum(math.prod(tensor.shape) for tensor in graph.tensors)
    for operator in graph.operators:
        work += _WORK_OF_OPERATOR
        operands = [graph.tensors[index] for index in operator.inputs if index >= 0]
        weights = [math.prod(each.shape) for each in operands if tflite.is_constant(model, each)]
        for index in operator.outputs[:1]:
            work += math.prod(graph.tensors[index].shape[:-1]) * max(weights, default=0)
    count = min(_WORK // max(work, 1), _MOST_INFERENCES)
    return max(count // _TOSA_SLOWNESS if is_outline(model) else count, values.INPUT_KINDS)


MakeReference = Callable[[Model, Sequence[Sequence[Array]]], Reference]


def parse_source(content: bytes, label: str = "the model") -> tuple[Model, MakeReference]:
    """Returns a TFLite model or the outline of a TOSA graph, and what makes its reference."""
    if tosa.is_tosa(content):
        return outline(content, label), partial(TosaReference, content)
    model = raw.parse_compiled(content, label)
    tflite.require_source(model, label)
    return model, Reference


def compare(
    reference: Reference, compiled: StrPath, tolerance: float = 0, *, diagnose: bool = True
) -> Verification:
    """Checks a compiled model, simulates it on a reference's inputs, and compares the results.

    Unlike `verify`, it runs LiteRT in this process. `diagnose` names the first wrong layer.
    """
    result = Verifier(reference, raw.load_compiled(compiled), Path(compiled), tolerance).run()
    return result if diagnose else replace(result, first_difference=None)


def _on_inputs(
    model: Model,
    make_reference: MakeReference,
    given: list[list[Array]],
    seed: int,
    judge: Callable[[Reference], tuple[Verification, bool]],
    count: int,
) -> tuple[Verification, bool]:
    """Judges on the given inputs and then `count` random ones.

    A kernel may refuse some values, such as a divisor of 0. That ends their kind of random input.
    """
    drawn = dict(enumerate(values.random_inputs(model, count, seed)))
    left_out: list[str] = []
    while True:
        reference = make_reference(model, [*given, *drawn.values()])
        try:
            result, unsure = judge(reference)
            return replace(result, notes=result.notes + left_out), unsure
        except (LiteRtError, TosaError) as error:
            if not max(len(given), 1) <= reference.finished < len(reference.inputs):
                raise
            refused = list(drawn)[reference.finished - len(given)]
            for turn in range(refused, count, values.INPUT_KINDS):
                del drawn[turn]
            left_out = [f"{count - len(drawn)} random inputs were left out, for on some {error}"]


def verify(
    source: StrPath,
    compiled: StrPath,
    inputs: Sequence[Array | StrPath] | Array | StrPath = (),
    *,
    inferences: int | None = None,
    seed: int = 0,
    tolerance: float = 0,
    keep_inputs: bool = False,
) -> Verification:
    """Checks that a compiled model computes what its source does, layer by layer.

    `inputs` has an array or a .npy or .bin file for each of the source's inputs; each may hold
    several samples. Without them, `inferences` random inputs are drawn from `seed`; by default, the
    more the smaller the model is. Inferences run in a row, so state carries over. `tolerance`
    allows outputs to differ by that much. `keep_inputs` demands that the inputs stay intact, which
    is otherwise demanded only if the file promises it.
    """
    if inferences is not None and inferences < 1:
        raise CarinaError(f"inferences is {inferences}, but at least 1 is needed")
    if not tolerance >= 0:
        raise CarinaError(f"the tolerance is {tolerance:g}, but must be 0 or more")
    if isinstance(inputs, np.ndarray | str | os.PathLike):
        inputs = [inputs]
    model, make_reference = parse_source(Path(source).read_bytes(), str(source))
    check_size(model)
    target = raw.load_compiled(compiled)

    def judge(reference: Reference) -> tuple[Verification, bool]:
        verifier = Verifier(reference, target, Path(compiled), tolerance)
        return verifier.run(keep_inputs=keep_inputs), verifier.unsure

    with isolated():
        model = with_stated_output_shapes(with_settled_shapes(model, target))
        given, warnings = given_inputs(model, inputs) if len(inputs) > 0 else ([], [])
        count = 0 if given else inferences or default_inferences(model)
        attempt = partial(_on_inputs, model, make_reference, given, seed, judge)
        result, unsure = attempt(count)
        if unsure and result.inferences < _TELLING_INFERENCES:
            longer, _ = attempt(count + _TELLING_INFERENCES)
            if not longer.ok:
                note = "an inner layer was in doubt, so further random inputs were tried."
                result = replace(longer, notes=[note, *longer.notes])
    return replace(result, warnings=warnings)
