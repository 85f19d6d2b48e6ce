"""Whether any input could make a model's int32 arithmetic overflow.

LiteRT's result is then undefined and the NPU's saturates, so such a model tests nothing.
"""

import math
from collections.abc import Sequence

import numpy as np

from carina import tflite, values
from carina.tflite import Model, Tensor

_LIMIT = 2**31


def _elements(tensor: Tensor) -> int:
    return math.prod(tensor.shape)


def _scaling(tensor: Tensor) -> tuple[float, int]:
    return tflite.quantisation_of(tensor) or (1.0, 0)


def _largest(kind: str, bounds: Sequence[float], source: Tensor, result: Tensor) -> float:
    """Bounds the magnitude of an operator's result, given such bounds on its operands."""
    match kind:
        case "ADD" | "SUB" | "ADD_N":
            return sum(bounds)
        case "MUL":
            return math.prod(bounds)
        case "SUM":
            return bounds[0] * _elements(source) / _elements(result)
        case "ARG_MAX" | "ARG_MIN" | "SHAPE":
            return _elements(source)
        case "QUANTIZE":
            (before, offset), (after, zero_point) = _scaling(source), _scaling(result)
            # The kernel first shifts by up to twice the gain.
            return (bounds[0] + abs(offset)) * 2 * before / after + abs(zero_point)
    return max(bounds)


def may_overflow(model: Model) -> bool:
    """Judges by worst cases, for int32 inputs as `values.random_values` draws them."""
    graph = model.subgraphs[0]
    known: dict[int, float] = {}

    def is_word(index: int) -> bool:
        return bool(tflite.dtype_of(graph.tensors[index]) == np.int32)

    def bound(index: int) -> float:
        tensor = graph.tensors[index]
        if not is_word(index):
            return 2.0 ** (8 * tflite.dtype_of(tensor).itemsize)
        if tflite.is_constant(model, tensor):
            return float(np.abs(tflite.constant_of(model, tensor).astype(np.int64)).max())
        return known.get(index, values.WIDE_LIMIT)

    for operator in graph.operators:
        kind = tflite.operator_type(model, operator)
        source, result = operator.inputs[0], operator.outputs[0]
        if is_word(result) or (kind == "QUANTIZE" and is_word(source)):
            bounds = [bound(index) for index in operator.inputs if index >= 0]
            largest = _largest(kind, bounds, graph.tensors[source], graph.tensors[result])
            if largest >= _LIMIT:
                return True
            known |= dict.fromkeys(operator.outputs, largest)
    return False
