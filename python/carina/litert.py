"""Runs models and single operators on LiteRT's reference kernels, without delegates."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ai_edge_litert.interpreter import Interpreter, OpResolverType

from carina import tflite
from carina.errors import LiteRtError
from carina.rounding import with_pinned_rounding
from carina.tflite import Array, Model, Operator, Subgraph


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (IndexError, RuntimeError, ValueError) as error:
        raise LiteRtError(f"LiteRT cannot run the model: {' '.join(str(error).split())}") from error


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

    def __init__(self, model: Model) -> None:
        _mend(model)
        self._graph = model.subgraphs[0]
        with _explained():
            self._interpreter = Interpreter(
                model_content=tflite.serialise(with_pinned_rounding(model)),
                experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
                # Otherwise a kernel may work in place on a reshaped tensor that is still needed.
                experimental_preserve_all_tensors=True,
            )
            self._interpreter.allocate_tensors()

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        """Runs one inference."""
        with _explained():
            for index, values in zip(self._graph.inputs, inputs, strict=True):
                self._interpreter.set_tensor(index, values)
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(index) for index in self._graph.outputs]


def read_tensors(model: Model, graph: Subgraph, operator: Operator) -> list[int]:
    """Returns the tensors that an operator reads at run time, each once."""
    present = (index for index in dict.fromkeys(operator.inputs) if index >= 0)
    return [index for index in present if not tflite.is_constant(model, graph.tensors[index])]


def written_tensors(graph: Subgraph, operator: Operator) -> list[int]:
    """Returns an operator's outputs, then the variables that it updates."""
    state = [index for index in operator.inputs if index >= 0 and graph.tensors[index].isVariable]
    return [*operator.outputs, *state]


def operator_kernel(model: Model, graph: Subgraph, operator: Operator) -> LiteRtModel:
    """Returns one operator as a function from its `read_tensors` to its `written_tensors`."""
    part = tflite.extract(model, graph, [operator], written_tensors(graph, operator))
    alone = part.subgraphs[0]
    alone.inputs = read_tensors(part, alone, alone.operators[0])
    return LiteRtModel(part)
