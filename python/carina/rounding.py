"""Holds LiteRT to the rounding that Ethos-U compilers target, where its own has moved on.

Each such kernel is rewritten into operators that did not change, so the reference is still LiteRT's
own code.

- FULLY_CONNECTED scales in floating point, where TFLite Micro rounds twice in fixed point. It
  becomes a 1x1 CONV_2D.
- The uint8 convolutions, which TFLite Micro lacks, multiply their scales in double, where
  TensorFlow Lite 2.19 did so in float32. They are given scales whose product is alike in both.
"""

import copy
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from carina import tflite
from carina.tflite import Model, Operator, Subgraph, Tensor

_SIGNED = (schema.TensorType.INT8, schema.TensorType.INT4)
_WEIGHT_TYPES = {"int8": _SIGNED, "uint8": (schema.TensorType.UINT8,), "int16": _SIGNED}


def _is_convolution(graph: Subgraph, operator: Operator) -> bool:
    x, weights, y = (graph.tensors[i] for i in (*operator.inputs[:2], operator.outputs[0]))
    source, kernel, result = map(tflite.quantisation_of, (x, weights, y))
    if not (source and kernel and result) or x.type != y.type or weights.sparsity:
        return False
    dtype = tflite.dtype_of(x).name
    return (
        weights.type in _WEIGHT_TYPES.get(dtype, ())
        and (dtype != "int16" or source[1] == kernel[1] == result[1] == 0)
        and not (operator.builtinOptions and operator.builtinOptions.weightsFormat)
    )


def _scale_product(a: Tensor, b: Tensor) -> float:
    return float(np.float32(a.quantization.scale[0]) * np.float32(b.quantization.scale[0]))


def _set_scale(tensor: Tensor, scale: float) -> None:
    tensor.quantization = copy.copy(tensor.quantization)
    tensor.quantization.scale = [scale]


def _add_like(graph: Subgraph, tensor: Tensor, shape: list[int]) -> int:
    """Adds a copy of a tensor, with that shape."""
    made = copy.copy(tensor)
    made.shape, made.shapeSignature, made.isVariable = shape, None, False
    graph.tensors.append(made)
    return len(graph.tensors) - 1


def _rescaled(graph: Subgraph, index: int, scale: float) -> int:
    """Adds a copy of a tensor, with that scale."""
    made = _add_like(graph, graph.tensors[index], graph.tensors[index].shape)
    _set_scale(graph.tensors[made], scale)
    return made


def _operator(model: Model, kind: str, inputs: list[int], output: int, options: Any) -> Operator:
    table = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
    return schema.OperatorT(tflite.code_index(model, kind), inputs, [output], table, options)


def _feed(model: Model, graph: Subgraph, sources: list[int], targets: list[int]) -> list[Operator]:
    """Copies each source's bytes to its target. A constant's copy shares its buffer already."""
    return [
        _operator(model, "RESHAPE", [a], b, schema.ReshapeOptionsT(graph.tensors[b].shape))
        for a, b in zip(sources, targets, strict=True)
        if not tflite.is_constant(model, graph.tensors[a])
    ]


def _zero_bias(model: Model, graph: Subgraph, depth: int, wide: bool, scale: float) -> int:
    dtype = "int64" if wide else "int32"
    model.buffers.append(schema.BufferT(np.zeros(depth, dtype).view(np.uint8)))
    bias = schema.TensorT(
        [depth], getattr(schema.TensorType, dtype.upper()), len(model.buffers) - 1
    )
    bias.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[0])
    graph.tensors.append(bias)
    return len(graph.tensors) - 1


def _as_unsigned(model: Model, graph: Subgraph, operator: Operator) -> list[Operator]:
    """Only the uint8 convolution lets weights have a zero point, so 128 is added to all."""

    def unsigned(index: int) -> int:
        tensor = copy.copy(graph.tensors[index])
        tensor.type, tensor.buffer = schema.TensorType.UINT8, 0
        tensor.quantization = copy.copy(tensor.quantization)
        tensor.quantization.zeroPoint = [int(tensor.quantization.zeroPoint[0]) + 128]
        return _add_like(graph, tensor, tensor.shape)

    def convert(source: int, target: int) -> Operator:
        return _operator(model, "QUANTIZE", [source], target, schema.QuantizeOptionsT())

    inner = copy.copy(operator)
    inner.inputs = [*map(unsigned, operator.inputs[:2]), *operator.inputs[2:]]
    inner.outputs = [unsigned(operator.outputs[0])]
    return [
        *map(convert, operator.inputs[:2], inner.inputs),
        *_as_convolution(model, graph, inner),
        convert(inner.outputs[0], operator.outputs[0]),
    ]


def _as_convolution(model: Model, graph: Subgraph, operator: Operator) -> list[Operator]:
    x, weights, bias, y = *[*operator.inputs, -1][:3], operator.outputs[0]
    source, kernel, result = (graph.tensors[index] for index in (x, weights, y))
    if kernel.type == schema.TensorType.INT8 and np.any(kernel.quantization.zeroPoint):
        return _as_unsigned(model, graph, operator)
    depth, width = kernel.shape[0], kernel.shape[-1]
    rows = int(np.prod(source.shape)) // width
    x4 = _add_like(graph, source, [1, 1, rows, width])
    w4 = _add_like(graph, kernel, [depth, 1, 1, width])
    product = _scale_product(source, kernel)
    if len(kernel.quantization.scale) == 1:
        _set_scale(graph.tensors[x4], product)
        _set_scale(graph.tensors[w4], 1.0)
    y4 = _add_like(graph, result, [1, 1, rows, depth])
    given = operator.builtinOptions or schema.FullyConnectedOptionsT()
    if bias < 0:
        wide = (
            tflite.dtype_of(source) == np.int16
            and given.quantizedBiasType != schema.TensorType.INT32
        )
        bias = _zero_bias(model, graph, depth, wide, product)
    options = schema.Conv2DOptionsT(schema.Padding.VALID, 1, 1, given.fusedActivationFunction)
    return [
        *_feed(model, graph, [x, weights], [x4, w4]),
        _operator(model, "CONV_2D", [x4, w4, bias], y4, options),
        *_feed(model, graph, [y4], [y]),
    ]


def _with_float32_product(
    model: Model, graph: Subgraph, operator: Operator, source: int
) -> list[Operator]:
    """`source` is the position of a convolution's input; its weights are always the second."""
    old = [operator.inputs[source], operator.inputs[1]]
    operands = [graph.tensors[index] for index in old]
    if not all(t.type == schema.TensorType.UINT8 and tflite.quantisation_of(t) for t in operands):
        return [operator]
    new = [_rescaled(graph, old[0], _scale_product(*operands)), _rescaled(graph, old[1], 1.0)]
    inner = copy.copy(operator)
    inner.inputs = list(operator.inputs)
    inner.inputs[source], inner.inputs[1] = new
    return [*_feed(model, graph, old, new), inner]


def _rewritten(model: Model, graph: Subgraph, operator: Operator) -> list[Operator]:
    match tflite.operator_type(model, operator):
        case "FULLY_CONNECTED" if _is_convolution(graph, operator):
            return _as_convolution(model, graph, operator)
        case "CONV_2D" | "DEPTHWISE_CONV_2D":
            return _with_float32_product(model, graph, operator, 0)
        case "TRANSPOSE_CONV":
            return _with_float32_product(model, graph, operator, 2)
    return [operator]


def with_pinned_rounding(source: Model) -> Model:
    """Returns a rewritten copy of a model. Its tensors keep their indices."""
    model = copy.copy(source)
    model.buffers, model.operatorCodes = list(source.buffers), list(source.operatorCodes)
    model.subgraphs = [copy.copy(graph) for graph in source.subgraphs]
    for graph in model.subgraphs:
        graph.tensors = list(graph.tensors)
        graph.operators = [new for old in graph.operators for new in _rewritten(model, graph, old)]
    return model
