"""Runs models and single operators on the reference kernels.

They are LiteRT's, held to TFLite Micro's arithmetic by `rounding`. An int16 SOFTMAX cannot be held
so, because the two work out its tables with different precision. It runs in TFLite Micro itself,
as do the few kernels that LiteRT lacks.
"""

from collections.abc import Callable, Sequence
from importlib.util import find_spec

from ai_edge_litert import schema_py_generated as schema

from carina import isolation, runtimes, tflite
from carina.rounding import with_pinned_rounding
from carina.tflite import Array, Model, Operator, Subgraph

Kernel = Callable[[Sequence[Array]], list[Array]]

# For TFLite Micro's own records and a SOFTMAX's two tables, which take some 3 KiB.
_MICRO_SPARE_BYTES = 64 * 1024
_SVDF_STATE = 4


def _mend(model: Model) -> None:
    """Changes what TFLite Micro ignores and LiteRT refuses; no result depends on either."""
    for code in model.operatorCodes:
        if not code.customCode:
            # The reference kernels handle more types than the versions they are registered for.
            code.version = 2 if tflite.code_name(code) == "BROADCAST_TO" else 1
    for graph in model.subgraphs:
        for tensor in graph.tensors:
            if tensor.quantization and tensor.quantization.quantizedDimension >= len(tensor.shape):
                tensor.quantization.quantizedDimension = 0


class LiteRtModel:
    """A whole model in LiteRT. It keeps its state from one call to the next."""

    def __init__(self, model: Model, inner: Sequence[int] = (), *, pinned: bool = True) -> None:
        """A call returns the outputs, then the tensors `inner`. `pinned` applies `rounding`."""
        _mend(model)
        graph = model.subgraphs[0]
        with runtimes.explained("LiteRT"):
            content = tflite.serialise(with_pinned_rounding(model) if pinned else model)
        self._run = isolation.make(runtimes.LiteRt, content, graph.inputs, [*graph.outputs, *inner])

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        """Runs one inference."""
        return self._run(inputs)


def read_tensors(model: Model, graph: Subgraph, operator: Operator) -> list[int]:
    """Returns the tensors that an operator reads at run time, each once."""
    present = (index for index in dict.fromkeys(operator.inputs) if index >= 0)
    return [index for index in present if not tflite.is_constant(model, graph.tensors[index])]


def written_tensors(graph: Subgraph, operator: Operator) -> list[int]:
    """Returns an operator's outputs, then the variables that it updates."""
    state = [index for index in operator.inputs if index >= 0 and graph.tensors[index].isVariable]
    return [*operator.outputs, *state]


def has_micro() -> bool:
    """Whether TFLite Micro is installed. It is published only for x86-64."""
    return find_spec("tflite_micro") is not None


def wants_micro(model: Model, graph: Subgraph, operator: Operator) -> bool:
    """Whether LiteRT's kernel is not the reference for an operator."""
    types = [graph.tensors[index].type for index in operator.inputs + operator.outputs]
    match tflite.operator_type(model, operator):
        case "SOFTMAX" | "SQUARED_DIFFERENCE":
            return {*types} == {schema.TensorType.INT16}
        case "SVDF":
            return {types[0], types[_SVDF_STATE]} == {schema.TensorType.INT8}
        case _:
            return False


def operator_model(model: Model, graph: Subgraph, operator: Operator) -> Model:
    """Returns one operator as a model from its `read_tensors` to its `written_tensors`."""
    part = tflite.extract(model, graph, [operator], written_tensors(graph, operator))
    alone = part.subgraphs[0]
    alone.inputs = read_tensors(part, alone, alone.operators[0])
    return part


def operator_kernel(model: Model, graph: Subgraph, operator: Operator) -> Kernel:
    """Returns the reference kernel of an `operator_model`."""
    part = operator_model(model, graph, operator)
    if wants_micro(model, graph, operator) and has_micro():
        alone = part.subgraphs[0]
        arena_bytes = 4 * sum(map(tflite.size_bytes, alone.tensors)) + _MICRO_SPARE_BYTES
        return isolation.make(
            runtimes.Micro, tflite.serialise(part), arena_bytes, len(alone.outputs)
        )
    return LiteRtModel(part)
