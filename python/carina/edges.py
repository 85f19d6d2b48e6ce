"""A model's inputs and outputs: those of the compiled model must be those of the source."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from carina import litert, tflite, values
from carina.errors import CarinaError, LiteRtError
from carina.machine import check_size
from carina.tflite import Array, Model, Operator, Tensor

_ADVICE = "was it compiled from this source?"


@dataclass(frozen=True)
class Edge:
    """An input or an output, in both models."""

    #: Such as "output 0 'scores'".
    label: str
    source: Tensor
    compiled: Tensor
    #: The source's tensor whose scale the compiled one must have.
    model_for_scale: Tensor

    def to_compiled(self, array: Array) -> Array:
        """Converts an input as the QUANTIZE did that --quantised-io dropped, if it did."""
        dropped = _dropped_conversion(self.source, self.compiled)
        return (
            values.quantise(array, *dropped, tflite.dtype_of(self.compiled)) if dropped else array
        )

    def to_source(self, array: Array) -> Array:
        """Converts an output likewise."""
        dropped = _dropped_conversion(self.source, self.compiled)
        return values.dequantise(array, *dropped) if dropped else array

    def problems(self) -> Iterator[str]:
        """Firmware takes its scales from the compiled file, so equal bytes are not enough."""
        ours, theirs = map(_scales_text, (self.model_for_scale, self.compiled))
        if ours != theirs and tflite.dtype_of(self.compiled).kind in "iu":
            yield f"{self.label} has {ours} in the source, but {theirs} in the compiled model"


def _dropped_conversion(source: Tensor, compiled: Tensor) -> tuple[float, int] | None:
    """Returns the quantisation of an edge that is float in the source alone."""
    dropped = tflite.dtype_of(source).kind == "f" and tflite.dtype_of(compiled).kind in "iu"
    return tflite.quantisation_of(compiled) if dropped else None


def _scales_text(tensor: Tensor) -> str:
    """Equal texts mean equal numbers."""
    if not tflite.quantisation_of(tensor):
        return "no scale"
    found = tensor.quantization
    zero_points = found.zeroPoint if found.zeroPoint is not None and len(found.zeroPoint) else [0]
    scales = ", ".join(str(np.float32(scale)) for scale in found.scale)
    axis = f" along axis {found.quantizedDimension}" if len(found.scale) > 1 else ""
    return f"scale {scales} and zero point {', '.join(map(str, zero_points))}{axis}"


def pair_edges(source: Model, compiled: Model, side: str) -> list[Edge]:
    """Pairs the "input"s or the "output"s. Their types differ at most by --quantised-io."""
    ours, theirs = (getattr(model.subgraphs[0], f"{side}s") for model in (source, compiled))
    if len(ours) != len(theirs):
        raise CarinaError(
            f"the source has {len(ours)} {side}s and the compiled model {len(theirs)}: {_ADVICE}"
        )
    edges = []
    for position, (index, other) in enumerate(zip(ours, theirs, strict=True)):
        a, b = source.subgraphs[0].tensors[index], compiled.subgraphs[0].tensors[other]
        same_shape = a.shape == b.shape or not a.shape
        if side == "output" and _free_axes(b):
            same_shape = True  # Its shape is a placeholder. The values' number is compared.
        if not same_shape and not tflite.carina_metadata(compiled):
            # Vela's Python core adds an axis to the result of ARG_MAX.
            same_shape = [*a.shape, 1] == b.shape
        if not same_shape or not (a.type == b.type or _dropped_conversion(a, b)):
            raise CarinaError(
                f"{side} {position} is {tflite.dtype_of(a)} {a.shape} in the source and "
                f"{tflite.dtype_of(b)} {b.shape} in the compiled model: {_ADVICE}"
            )
        like = a if a.type == b.type else tflite.quantised_form(source, index)
        edges.append(Edge(f"{side} {position} {tflite.name_of(a)!r}", a, b, like))
    return edges


def _free_axes(tensor: Tensor) -> list[int]:
    signature = [] if tensor.shapeSignature is None else tensor.shapeSignature
    return [axis for axis, length in enumerate(signature[: len(tensor.shape)]) if length < 0]


def with_stated_output_shapes(source: Model) -> Model:
    """Returns a source whose TRANSPOSE_CONVs go by their outputs' shapes, as in TFLite Micro."""

    def computed(model: Model) -> list[Operator]:
        graph = model.subgraphs[0]
        return [
            op
            for op in graph.operators
            if tflite.operator_type(model, op) == "TRANSPOSE_CONV"
            and not tflite.is_constant(model, graph.tensors[op.inputs[0]])
        ]

    model = copy.deepcopy(source) if computed(source) else source
    for operator in computed(model):
        shape = np.array(model.subgraphs[0].tensors[operator.outputs[0]].shape, np.int32)
        operator.inputs[0] = tflite.add_tensor(model, "shape", [4], "int32", shape.tobytes())
    return model


def with_settled_shapes(source: Model, compiled: Model) -> Model:
    """Returns a source whose inputs' free axes are as long as in the compiled model.

    Where a converter did not know a length it wrote 1, also in inner tensors whose length follows
    from the inputs'. So LiteRT runs the model once, and each tensor gets the shape that it had.
    """
    if not any(map(_free_axes, source.subgraphs[0].tensors)):
        return source
    model, graph = copy.copy(source), copy.copy(source.subgraphs[0])
    model.subgraphs = [graph, *source.subgraphs[1:]]
    graph.tensors = [copy.copy(tensor) for tensor in graph.tensors]
    resized = False
    for index, other in zip(graph.inputs, compiled.subgraphs[0].inputs, strict=False):
        tensor, wanted = graph.tensors[index], compiled.subgraphs[0].tensors[other].shape
        if len(wanted) == len(tensor.shape):
            free = _free_axes(tensor)
            shape = [wanted[axis] if axis in free else n for axis, n in enumerate(tensor.shape)]
            resized, tensor.shape = resized or shape != tensor.shape, shape
    check_size(model)
    made = [i for op in graph.operators for i in op.outputs if tflite.has_values(graph.tensors[i])]
    try:
        run = litert.LiteRtModel(model, made, pinned=False)
        results = run(values.random_inputs(model, 1)[0])
    except LiteRtError:
        if resized:
            raise
        return source  # It has a custom operator, say. The shapes as written may still do.
    for index, result in zip(graph.outputs + made, results, strict=True):
        graph.tensors[index].shape = list(result.shape)
    return model
