"""What a compiled TOSA graph must compute: the graph, run on Arm's reference model.

The rest of `verify` reads names, shapes and types from a TFLite model. So a TOSA graph is given an
*outline*: a TFLite model with its computed tensors and its operators, which cannot itself be run.
"""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from carina import tflite, tosa, tosa_oracle
from carina.errors import CarinaError
from carina.recording import SourceRecording
from carina.reference import Approximations, Expectation, Reference, Run
from carina.tflite import Array, Model
from carina.tosa_oracle import EDGE_TYPES


def outline(content: bytes, label: str = "the model") -> Model:
    """Returns the outline of a .tosa file. Inner tensors that cannot be compared have no type."""
    graph = tosa.parse(content, label)
    for name in (*graph.inputs, *graph.outputs):
        if (dtype := graph.tensors[name].dtype) not in EDGE_TYPES:
            raise CarinaError(
                f"{label} has an input or output {name!r} of type {dtype}; only "
                f"{', '.join(EDGE_TYPES)} can be verified"
            )
    model = tflite.empty_model()
    model.description = tosa.IDENTIFIER
    main, indices = model.subgraphs[0], {}
    made = [x for each in graph.operators for x in each.outputs if not graph.tensors[x].variable]
    for name in dict.fromkeys([*graph.inputs, *made, *graph.outputs]):
        tensor = graph.tensors[name]
        dtype = tensor.dtype if tensor.dtype in EDGE_TYPES else "variant"
        indices[name] = tflite.add_tensor(model, name, tensor.shape, dtype)
    main.inputs = [indices[name] for name in graph.inputs]
    main.outputs = [indices[name] for name in graph.outputs]
    by_number = {each.number: each for each in graph.operators}
    for number in range(max(by_number, default=-1) + 1):  # So the program's errors number them.
        each = by_number.get(number, tosa.Operator("CONST", [], []))
        operator = schema.OperatorT()
        operator.opcodeIndex = tflite.code_index(model, each.kind)
        operator.inputs = [indices[name] for name in each.inputs if name in indices]
        operator.outputs = [indices[name] for name in each.outputs if name in indices]
        main.operators.append(operator)
    return model


def is_outline(model: Model) -> bool:
    """Whether a model stands for a TOSA graph."""
    return bool(model.description == tosa.IDENTIFIER)


class TosaReference(Reference):
    """A TOSA graph with inputs. TOSA has one right answer, so nothing is approximate."""

    def __init__(self, content: bytes, model: Model, inputs: Sequence[Sequence[Array]]) -> None:
        """`model` is the file's `outline`."""
        super().__init__(model, inputs)
        self._content = content
        self._run: Run | None = None

    def _stateless(self) -> tuple[bytes, list[str], list[Array]]:
        """The reference model starts anew for each run, so the state is handed through it.

        Returns the file for that, its outputs that hold the state, and the first state.
        """
        graph, variables = tosa.without_variables(tosa.parse(self._content))
        if not variables:
            return self._content, [], []
        states = [
            np.resize(np.frombuffer(each.data or bytes(4), each.dtype), each.shape)
            for each in variables.values()
        ]
        return tosa.serialise(graph), graph.outputs[-len(states) :], states

    def run(self, approximations: Approximations = ()) -> Run:
        """Returns what each inference must give, and what the inner layers held."""
        if self._run is None:
            graph, self.finished = self.model.subgraphs[0], 0
            recording = SourceRecording(self.model, len(self.inputs))
            wanted = list(dict.fromkeys([*graph.outputs, *recording.tensors]))
            tensors = [graph.tensors[index] for index in wanted]
            content, names, states = self._stateless()
            exposed = tosa.with_outputs(content, [*map(tflite.name_of, tensors), *names])
            kinds = [tosa.Tensor(tuple(x.shape), tflite.dtype_of(x).name) for x in tensors]
            kinds += [tosa.Tensor(each.shape, each.dtype.name) for each in states]
            expectations = []
            for inputs in self.inputs:
                found = tosa_oracle.run(exposed, [*inputs, *states], kinds)
                results, states = dict(zip(wanted, found, strict=False)), found[len(wanted) :]
                for index in recording.tensors:
                    recording.add(index, results[index])
                expectations.append(Expectation([results[index] for index in graph.outputs]))
                self.finished += 1
            self._run = Run(expectations, recording.source(), recording.thin_layers())
        return self._run
