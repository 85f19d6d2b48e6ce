"""The reference for Vela's output, which follows TensorFlow Lite 2.19 and not TFLite Micro.

The two differ by a step in rare values. Vela combines the scales of MUL in float32, as its Python
core does those of ABS, and it works out the tables of an int16 SOFTMAX in double, as LiteRT does.
With such kernels, Vela's output can be held to every bit.
"""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from carina import litert, tflite
from carina.litert import Kernel, LiteRtModel
from carina.reference import Reference
from carina.tflite import Array, Model, Operator


def _with_float32_multiplier(model: Model, operator: Operator) -> Kernel:
    """The operands get scales that give Vela's multiplier in double too."""
    part = litert.operator_model(model, model.subgraphs[0], operator)
    graph, alone = part.subgraphs[0], part.subgraphs[0].operators[0]
    tensors = [copy.deepcopy(graph.tensors[index]) for index in alone.inputs + alone.outputs]
    scales = np.array([tensor.quantization.scale[0] for tensor in tensors], np.float32)
    multiplier = np.prod(scales[:-1]) / scales[-1]
    # MUL keeps its output's scale, which its fused activation needs; its second operand cancels it.
    wanted = (multiplier, scales[-1], scales[-1]) if len(tensors) == 3 else (multiplier, 1)
    for tensor, scale in zip(tensors, wanted, strict=True):
        tensor.quantization.scale = [scale]
    # In x * x, one input becomes two.
    fed = {i: graph.inputs.index(x) for i, x in enumerate(alone.inputs) if x in graph.inputs}
    graph.tensors, graph.inputs = tensors, list(fed)
    alone.inputs, alone.outputs = list(range(len(tensors) - 1)), [len(tensors) - 1]
    graph.outputs = alone.outputs
    run = LiteRtModel(part)
    return lambda inputs: run([inputs[place] for place in fed.values()])


def _kernel(model: Model, operator: Operator) -> Kernel | None:
    graph = model.subgraphs[0]
    if litert.wants_micro(model, graph, operator):
        return LiteRtModel(litert.operator_model(model, graph, operator))
    operands = [graph.tensors[index] for index in operator.inputs + operator.outputs]
    if tflite.operator_type(model, operator) in ("MUL", "ABS") and all(
        tflite.quantisation_of(each) and tflite.dtype_of(each).itemsize <= 2 for each in operands
    ):
        return _with_float32_multiplier(model, operator)
    return None


class VelaReferences:
    """A source with inputs. Operators that a compilation leaves on the CPU keep their kernels."""

    def __init__(self, model: Model, inputs: Sequence[Sequence[Array]]) -> None:
        self._model, self._inputs = model, inputs
        found = enumerate(_kernel(model, operator) for operator in model.subgraphs[0].operators)
        self._kernels = {position: kernel for position, kernel in found if kernel}
        self._known: dict[tuple[int, ...], Reference] = {}

    def of(self, compiled: Path, core: str) -> Reference:
        """Returns the reference for a compilation by one of Vela's cores."""
        graph, model = self._model.subgraphs[0], tflite.load(compiled)
        on_cpu = {
            model.subgraphs[0].tensors[index].name
            for operator in model.subgraphs[0].operators
            if tflite.operator_type(model, operator) != tflite.NPU_OPERATOR
            for index in operator.outputs
        }
        kernels = {
            position: kernel
            for position, kernel in self._kernels.items()
            if graph.tensors[graph.operators[position].outputs[0]].name not in on_cpu
            and (
                core == "python"
                or tflite.operator_type(self._model, graph.operators[position]) != "ABS"
            )
        }
        return self._known.setdefault(tuple(kernels), Reference(self._model, self._inputs, kernels))
