"""What a compiled model must compute: its source, run on LiteRT's reference kernels.

An operator that the compiler declares approximate makes everything after it differ too, by an
amount that no useful bound covers. So its bound is checked at its own output. That operator alone
is compiled and simulated; its result must be within the bound of the reference kernel's, and the
reference carries on from that result. The compiled model must then match exactly.
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from carina import litert, tflite
from carina.machine import Kernel, Machine
from carina.program import run_program
from carina.tflite import Array, Model


@dataclass(frozen=True)
class Approximated:
    """One result of an approximate operator, beside the reference kernel's."""

    label: str
    bound: int
    expected: Array
    actual: Array


@dataclass(frozen=True)
class Expectation:
    """What one inference must give."""

    outputs: list[Array]
    #: The inputs of custom operators that LiteRT lacks.
    handed_over: dict[str, Array] = field(default_factory=dict)
    approximated: list[Approximated] = field(default_factory=list)


Approximations = Sequence[Mapping[str, Any]]


class Reference:
    """A source model with inputs. Results are kept, to judge any number of compilations."""

    def __init__(self, model: Model, inputs: Sequence[Sequence[Array]]) -> None:
        """`inputs` has the model's inputs for each of several inferences in a row."""
        self.model, self.inputs = model, inputs
        self._known: dict[tuple[tuple[int, int], ...], list[Expectation]] = {}

    def expectations(self, approximations: Approximations = ()) -> list[Expectation]:
        """Returns what each inference must give, under a compiled model's approximations."""
        key = tuple(self._bounds(approximations).items())
        if key not in self._known:
            graph = self.model.subgraphs[0]
            if key or any(tflite.is_custom(self.model, op) for op in graph.operators):
                self._known[key] = self._run_stepwise(approximations)
            else:
                whole = litert.LiteRtModel(self.model)
                self._known[key] = [Expectation(whole(inputs)) for inputs in self.inputs]
        return self._known[key]

    def machine(self, approximations: Approximations, log: list[Approximated]) -> Machine:
        """Returns the source as a machine whose approximate operators append to `log`."""
        machine = Machine(self.model)
        for position, bound in self._bounds(approximations).items():
            machine.kernels[0, position] = self._approximate_kernel(position, bound, log)
        return machine

    def _run_stepwise(self, approximations: Approximations) -> list[Expectation]:
        log: list[Approximated] = []
        machine = self.machine(approximations, log)
        results = []
        for inputs in self.inputs:
            results.append(Expectation(machine(inputs), machine.handed_over, log.copy()))
            log.clear()
        return results

    def _bounds(self, approximations: Approximations) -> dict[int, int]:
        """Finds approximate operators by type and name; by one, if a pass changed the other."""
        graph = self.model.subgraphs[0]
        bounds: dict[int, int] = {}
        for entry in approximations:
            named, typed = [], []
            for position, operator in enumerate(graph.operators):
                if entry["tensor"] in (tflite.name_of(graph.tensors[i]) for i in operator.outputs):
                    named.append(position)
                if entry["type"] == tflite.operator_type(self.model, operator):
                    typed.append(position)
            both = [position for position in named if position in typed]
            bounds |= dict.fromkeys(both or typed or named, int(entry["bound"]))
        return bounds

    def _approximate_kernel(self, position: int, bound: int, log: list[Approximated]) -> Kernel:
        graph = self.model.subgraphs[0]
        operator = graph.operators[position]
        exact = litert.operator_kernel(self.model, graph, operator)
        simulated = _compile(tflite.extract(self.model, graph, [operator], operator.outputs))
        read = [graph.tensors[i] for i in litert.read_tensors(self.model, graph, operator)]
        name = tflite.name_of(graph.tensors[operator.outputs[0]])
        label = f"{tflite.operator_type(self.model, operator)} {name!r}"

        def kernel(inputs: Sequence[Array]) -> list[Array]:
            expected = exact(inputs)
            # Each of the two keeps its own state.
            actual = simulated([x for x, t in zip(inputs, read, strict=True) if not t.isVariable])
            log.append(Approximated(label, bound, expected[0], actual[0]))
            return actual + expected[len(actual) :]

        return kernel


def _compile(model: Model) -> Machine:
    with tempfile.TemporaryDirectory(prefix="carina-") as folder:
        source, compiled = Path(folder, "operator.tflite"), Path(folder, "compiled.tflite")
        source.write_bytes(tflite.serialise(model))
        run_program("compile", source, "--pipeline", "greedy", "-o", compiled)
        return Machine(tflite.load(compiled))
