"""Finds tensors that must last, and on which TFLite Micro would put something else.

TFLite Micro takes a tensor to be alive from the first operator that writes it to the last that
lists it. It places the planned tensors where the file says. Then it fits the others, and the
working buffers that kernels ask for, largest first into the lowest gap between those that are alive
at the same time. So if the NPU is the last to list an LSTM's state, a MEAN that follows on the CPU
may keep its sums in that state. This module places buffers in the same way.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ai_edge_litert import schema_py_generated as schema

from carina import tflite
from carina.tflite import Model, Operator, Subgraph, Tensor

_ALIGNMENT = 16
# A pointer on a board has 4 bytes, and on a PC that tries the model out 8.
_POINTER_BYTES = 8
#: The size of a working buffer that depends on the build, such as CMSIS-NN's on the core.
_ANY_SIZE = -1
_TYPES = schema.TensorType
_BODIES = {
    "IF": ("thenSubgraphIndex", "elseSubgraphIndex"),
    "WHILE": ("condSubgraphIndex", "bodySubgraphIndex"),
    "CALL_ONCE": ("initSubgraphIndex",),
}


@dataclass
class _Buffer:
    label: str
    size_bytes: int
    #: -1 until it is placed.
    offset: int = -1
    #: Its life, inclusive, in steps of the inference. -1 is before the first.
    first: int = -1
    last: int = -1

    def __post_init__(self) -> None:
        if self.size_bytes != _ANY_SIZE:
            self.size_bytes += -self.size_bytes % _ALIGNMENT

    @property
    def end(self) -> int:
        return self.offset + self.size_bytes


def _reference_buffers(kind: str, inputs: list[Tensor], outputs: list[Tensor]) -> list[int]:
    """Returns the sizes of the working buffers that a reference kernel asks for."""
    results, counters = math.prod(outputs[0].shape), 4 * len(inputs[0].shape)
    quantised = outputs[0].type in (_TYPES.INT8, _TYPES.INT16)
    match kind:
        case tflite.NPU_OPERATOR:
            return [8 * (len(inputs) + len(outputs))] * 2
        case "MEAN" | "SUM" | "REDUCE_MAX" | "REDUCE_MIN" | "REDUCE_ALL":
            sums = [4 * results] if quantised and kind in ("MEAN", "SUM") else []
            return [*sums, counters, 4 * math.prod(inputs[-1].shape)]
        case "ADD_N":
            return [_POINTER_BYTES * len(inputs)]
        case "MIRROR_PAD":
            return [counters] * 2
        case "TRANSPOSE_CONV" if quantised:
            return [4 * tflite.size_bytes(outputs[0])]
        case "SVDF":
            batches, filters = math.prod(outputs[0].shape[:1]), math.prod(inputs[1].shape[:1])
            return [4 * batches * filters, *([4 * results] if quantised else [])]
        case "UNIDIRECTIONAL_SEQUENCE_LSTM":
            return [tflite.size_bytes(each) for each in inputs if each.isVariable][-1:] * 4
        case "CONV_2D" | "DEPTHWISE_CONV_2D" | "FULLY_CONNECTED" if inputs[1].type == _TYPES.INT4:
            return [math.prod(inputs[1].shape)]
        case "TFLite_Detection_PostProcess" | "SignalRfft":
            return [_ANY_SIZE]
    return []


def _borrows_with_cmsis_nn(model: Model, operator: Operator, inputs: list[Tensor]) -> bool:
    """Whether the kernel from CMSIS-NN, which most boards use, asks for a buffer on some core."""
    kind = tflite.operator_type(model, operator)
    data, options = inputs[2 if kind == "TRANSPOSE_CONV" else 0], operator.builtinOptions
    if data.type != _TYPES.INT8:
        return data.type == _TYPES.INT16 and kind in ("CONV_2D", "AVERAGE_POOL_2D")
    if kind == "DEPTHWISE_CONV_2D":
        depth, results = data.shape[-1], inputs[1].shape[-1]
        plain = data.shape[0] == options.dilationHFactor == options.dilationWFactor == 1
        return bool(depth == 1 < results or (plain and depth == results))
    if kind == "FULLY_CONNECTED":
        keeps_axes = bool(options and options.keepNumDims) and len(data.shape) > 2
        as_convolution = keeps_axes and inputs[1].shape[-1] % 4 == 0
        return as_convolution or not tflite.is_constant(model, inputs[1])
    return kind in ("CONV_2D", "TRANSPOSE_CONV", "AVERAGE_POOL_2D", "BATCH_MATMUL")


def _working_bytes(model: Model, graph: Subgraph, operator: Operator) -> list[int]:
    inputs, outputs = (
        [graph.tensors[index] for index in indices if index >= 0]
        for indices in (operator.inputs, operator.outputs)
    )
    if not inputs or not outputs:
        return []
    sizes = _reference_buffers(tflite.operator_type(model, operator), inputs, outputs)
    return [*sizes, _ANY_SIZE] if _borrows_with_cmsis_nn(model, operator, inputs) else sizes


class _Lives:
    """The buffers of a model, with the lives that TFLite Micro gives them."""

    def __init__(self, model: Model) -> None:
        self._model, self._step = model, 0
        self.tensors = [
            {
                index: _Buffer(f"the tensor {tflite.name_of(t)!r}", tflite.size_bytes(t), offset)
                for index, (t, offset) in enumerate(zip(graph.tensors, offsets, strict=True))
                if _is_in_arena(model, t, offset)
            }
            for graph, offsets in zip(model.subgraphs, tflite.arena_offsets(model), strict=True)
        ]
        self.working: list[_Buffer] = []
        self._walk(0, ())

    def _mark(self, number: int, indices: list[int], *, writes: bool) -> None:
        for buffer in filter(None, map(self.tensors[number].get, indices)):
            buffer.last = self._step
            if writes and buffer.first < 0:
                buffer.first = self._step

    def _walk(self, number: int, callers: tuple[int, ...]) -> None:
        graph = self._model.subgraphs[number]
        self._mark(number, graph.inputs, writes=True)
        for position, operator in enumerate(graph.operators):
            self._step += 1
            kind, start = tflite.operator_type(self._model, operator), self._step
            self._mark(number, operator.outputs, writes=True)
            for field in _BODIES.get(kind, ()):
                self._step += 1
                if (body := getattr(operator.builtinOptions, field)) not in (*callers, number):
                    self._walk(body, (*callers, number))
            self._mark(number, operator.inputs + operator.outputs, writes=False)
            label = f"a working buffer of {kind}, operator {position},"
            self.working += [
                _Buffer(label, size, first=start, last=self._step)
                for size in _working_bytes(self._model, graph, operator)
            ]
        self._mark(number, graph.outputs, writes=True)


def _is_in_arena(model: Model, tensor: Tensor, offset: int) -> bool:
    """A variable without an offset gets memory of its own, outside the plan."""
    sized = tflite.has_values(tensor) or tensor.type == _TYPES.RESOURCE
    empty = not sized or math.prod(tensor.shape) == 0
    return not (tflite.is_constant(model, tensor) or empty or (tensor.isVariable and offset < 0))


def _gaps(buffer: _Buffer, placed: list[_Buffer]) -> Iterator[tuple[int, float]]:
    """Yields the start and end of each stretch that is free during a buffer's life."""
    alive = (each for each in placed if each.first <= buffer.last and buffer.first <= each.last)
    start = 0
    for each in sorted(alive, key=lambda each: each.offset):
        if each.offset > start:
            yield start, each.offset
        start = max(start, each.end)
    yield start, math.inf


def _late_comers(lives: _Lives) -> Iterator[_Buffer]:
    """Yields what the runtime places itself, at each place that it can get."""
    buffers = [each for tensors in lives.tensors for each in tensors.values()] + lives.working
    planned = [each for each in buffers if each.offset >= 0]
    placed = planned.copy()
    # Of equal sizes, the runtime takes the last first.
    for buffer in sorted(buffers, key=lambda each: each.size_bytes)[::-1]:
        if buffer.offset >= 0 or buffer.last < 0:
            continue
        if buffer.size_bytes == _ANY_SIZE:
            for start, end in _gaps(buffer, planned):
                yield replace(buffer, offset=start, size_bytes=int(min(end - start, 2**31)))
        else:
            gaps = _gaps(buffer, placed)
            offset = next(start for start, end in gaps if end - start >= buffer.size_bytes)
            placed.append(replace(buffer, offset=offset))
            yield placed[-1]


def intruders(model: Model, lasting: list[tuple[int, int]]) -> dict[tuple[int, int], str]:
    """Says what can overwrite each of some planned tensors, given by subgraph and index."""
    offsets = tflite.arena_offsets(model)
    if not (lasting := [(number, i) for number, i in lasting if offsets[number][i] >= 0]):
        return {}
    lives = _Lives(model)
    late_comers = list(_late_comers(lives))
    found: dict[tuple[int, int], str] = {}
    for number, index in lasting:
        kept = lives.tensors[number].get(index)
        for each in late_comers:
            if kept and each.offset < kept.end and kept.offset < each.end:
                found.setdefault((number, index), each.label)
    return found
