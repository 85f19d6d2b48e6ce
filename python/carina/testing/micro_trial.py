"""Judges a compiled model in the real TFLite Micro, in the arena that its header states.

The yardstick is the source, run in TFLite Micro too. Where that cannot be one (it has no kernels
for uint8 layers, and knows nothing of approximations), it is what `verify` has judged: the same
compiled model with LiteRT's kernels as the CPU.
"""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from carina import tflite
from carina.edges import Edge, pair_edges
from carina.errors import CarinaError
from carina.machine import Machine
from carina.reference import Reference
from carina.testing.micro import MicroError, MicroModel, least_arena_bytes
from carina.tflite import Array, Model

#: The arrays of each of several inferences in a row.
Samples = Sequence[Sequence[Array]]

AS_SOURCE = "equal to the source"
AS_SIMULATED = "equal to the simulation"
NOT_RUN = "not runnable"
KEEP_INPUTS = "memory.keep_inputs=true"


@dataclass(frozen=True)
class HeaderArena:
    """The sizes in the header of --emit-cpp."""

    planned_bytes: int
    #: `arena_bytes`, and the part of it that only CMSIS-NN needs.
    total_bytes: int
    cmsis_bytes: int

    @classmethod
    def read(cls, folder: Path) -> "HeaderArena":
        """Reads the one model's header in a folder."""
        (header,) = folder.glob("*_carina.hpp")
        sizes = re.search(r"_arena_bytes = (\d+);\n.* = (\d+) \+ (\d+);", header.read_text())
        if sizes is None:
            raise CarinaError(f"{header} does not state the arena's size")
        planned, margin, cmsis = map(int, sizes.groups())
        return cls(planned, planned + margin + cmsis, cmsis)

    def is_near(self, used_bytes: int) -> bool:
        """Whether, but for CMSIS-NN's part, it is within 10% or 4 KiB of that."""
        return self.total_bytes - self.cmsis_bytes - used_bytes <= max(used_bytes / 10, 4096)


def _same(ours: Samples, theirs: Samples) -> bool:
    return all(
        np.array_equal(a.ravel(), b.ravel(), equal_nan=True)
        for mine, others in zip(ours, theirs, strict=True)
        for a, b in zip(mine, others, strict=True)
    )


def _converted(samples: Samples, source: Model, compiled: Model, side: str) -> Samples:
    """Quantises the source's inputs or outputs where --quantised-io has changed their type."""
    edges = pair_edges(source, compiled, side)
    return [list(map(Edge.to_compiled, edges, arrays)) for arrays in samples]


def _run(content: bytes, inputs: Samples) -> Samples:
    with MicroModel(content) as model:
        return [model(arrays) for arrays in inputs]


def _run_in(arena: HeaderArena, content: bytes, inputs: Samples, keeps_inputs: bool) -> Samples:
    try:
        model = MicroModel(content, arena.total_bytes)
    except MicroError as error:
        least = least_arena_bytes(content)  # It raises if the arena is not the cause.
        raise CarinaError(f"arena_bytes is {arena.total_bytes}, and {least} are needed") from error
    outputs = []
    with model:
        for arrays in inputs:
            outputs.append(model(arrays))
            if keeps_inputs and not _same([model.inputs()], [arrays]):
                raise CarinaError("a kept input was overwritten in TFLite Micro")
    if not arena.is_near(model.used_bytes) and not arena.is_near(
        least := least_arena_bytes(content)
    ):
        raise CarinaError(f"arena_bytes is {arena.total_bytes}, and only {least} are needed")
    return outputs


def _with_plan_fenced(compiled: Model) -> bytes:
    """Adds a last input and output that spans the plan, so that no kernel can borrow from it."""
    model, offsets = copy.deepcopy(compiled), tflite.arena_offsets(compiled)
    graph, fence = model.subgraphs[0], schema.TensorT()
    fence.type, fence.shape = schema.TensorType.UINT8, [tflite.planned_arena_bytes(compiled)]
    graph.inputs.append(len(graph.tensors))
    graph.outputs.append(len(graph.tensors))
    graph.tensors.append(fence)
    offsets[0].append(0)
    tflite.set_arena_offsets(model, offsets)
    return tflite.serialise(model)


def _disputed_operator(source: bytes, inputs: Samples) -> str | None:
    """Returns the source's first operator whose results differ in TFLite Micro and in LiteRT."""
    exposed = tflite.expose_inner_tensors(source)
    model = tflite.parse(exposed)
    graph, expectations = model.subgraphs[0], Reference(model, inputs).expectations()
    for expected, results in zip(expectations, _run(exposed, inputs), strict=True):
        pairs = zip(graph.outputs, results, expected.outputs, strict=True)
        wrong = {index for index, ours, theirs in pairs if not _same([[ours]], [[theirs]])}
        for operator in graph.operators:
            if wrong.intersection(operator.outputs):
                result = tflite.dtype_of(graph.tensors[operator.outputs[0]])
                return f"{result} {tflite.operator_type(model, operator)}"
    return None


def _reads_past_a_bias(model: Model) -> bool:
    """The int16 TRANSPOSE_CONV kernel takes an int32 bias for int64, as compiling has warned."""
    graph = model.subgraphs[0]
    return any(
        tflite.operator_type(model, op) == "TRANSPOSE_CONV"
        and [tflite.dtype_of(graph.tensors[i]) for i in op.inputs[2:] if i >= 0] == ["i2", "i4"]
        for op in graph.operators
    )


def judge_in_micro(
    source: Path, compiled: Path, arena: HeaderArena, inputs: Samples, *, keeps_inputs: bool = False
) -> str:
    """Returns how a compiled model agrees with its source; a fault of the compiler's raises.

    Besides this module's constants, the answer may name an operator on which TFLite Micro and
    LiteRT disagree. The memory plan has then still been tested.
    """
    content, model, original = compiled.read_bytes(), tflite.load(compiled), tflite.load(source)
    if _reads_past_a_bias(model):
        return NOT_RUN
    given = _converted(inputs, original, model, "input")
    planned = tflite.NPU_OPERATOR in tflite.operator_types(model)
    try:
        expected = _converted(_run(source.read_bytes(), inputs), original, model, "output")
    except MicroError:
        expected = None
    try:
        actual = _run_in(arena, content, given, keeps_inputs and planned)
    except MicroError:
        if expected is None:
            return NOT_RUN
        raise
    if expected is not None and _same(actual, expected):
        return AS_SOURCE
    if planned and not _same(actual, [each[:-1] for each in _run(_with_plan_fenced(model), given)]):
        raise CarinaError("a working buffer overwrote planned bytes in TFLite Micro")
    has_yardstick = expected is not None and not tflite.carina_metadata(model).get("approximations")
    machine = Machine(model, compiled)
    if not has_yardstick and _same(actual, [machine(arrays) for arrays in given]):
        return AS_SIMULATED
    if expected is not None and (disputed := _disputed_operator(source.read_bytes(), inputs)):
        return f"where its {disputed} differs from LiteRT's"
    if has_yardstick:
        raise CarinaError("wrong values in TFLite Micro")
    return "where a CPU kernel differs from LiteRT's"
