"""What a compiled model must compute: its source, run on the reference kernels.

An operator that the compiler declares approximate makes everything after it differ too, by an
amount that no useful bound covers. So its bound is checked at its own output. That operator alone
is compiled and simulated; its result must be within the bound of the reference kernel's, and the
reference carries on from that result. The compiled model must then match exactly. A file
cannot gain by claiming a wide bound, since that of the operator alone counts if it is narrower.
"""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from carina import litert, tflite
from carina.layers import Layer, Source
from carina.litert import Kernel
from carina.machine import Machine
from carina.program import run_program
from carina.recording import SourceRecording
from carina.tflite import Array, Model, Operator, Subgraph

#: How far an int16 SOFTMAX may be from LiteRT's, where TFLite Micro is not there to compare with.
#: An entry of either table may differ by one, and each can move the result by a step.
SOFTMAX_BOUND = 2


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


@dataclass(frozen=True)
class Run:
    """What the source computes in all the inferences."""

    expectations: list[Expectation]
    source: Source
    #: The layers that were saturated or constant in all of them.
    thin_layers: list[Layer]


Approximations = Sequence[Mapping[str, Any]]
#: The subgraph of an operator, and its position there.
Place = tuple[int, int]


class Reference:
    """A source model with inputs. Results are kept, to judge any number of compilations."""

    def __init__(
        self,
        model: Model,
        inputs: Sequence[Sequence[Array]],
        kernels: Mapping[int, Kernel] | None = None,
    ) -> None:
        """`inputs` has the model's inputs for each of several inferences in a row.

        `kernels` replace those of some operators, by position.
        """
        self.model, self.inputs = model, inputs
        #: How many inferences the last run finished. After an error, the inputs that caused it.
        self.finished = 0
        self._kernels = kernels or {}
        self._known: dict[tuple[tuple[Place, int], ...], Run] = {}

    def expectations(self, approximations: Approximations = ()) -> list[Expectation]:
        """Returns what each inference must give, under a compiled model's approximations."""
        return self.run(approximations).expectations

    def run(self, approximations: Approximations = ()) -> Run:
        """Returns that, and what the inner layers held."""
        bounds = self._bounds(approximations)
        key = tuple(bounds.items())
        if key not in self._known:
            self.finished = 0
            recording = SourceRecording(self.model, len(self.inputs))
            stepwise = bounds or self._kernels or not self._runs_whole()
            infer = (
                self._stepwise(approximations, recording) if stepwise else self._whole(recording)
            )
            expectations = []
            for inputs in self.inputs:
                expectations.append(infer(inputs))
                self.finished += 1
            self._known[key] = Run(expectations, recording.source(), recording.thin_layers())
        return self._known[key]

    def _runs_whole(self) -> bool:
        """Whether LiteRT has the right kernel for every operator."""
        return not any(
            tflite.is_custom(self.model, op) or litert.wants_micro(self.model, graph, op)
            for graph in self.model.subgraphs
            for op in graph.operators
        )

    def _whole(self, recording: SourceRecording) -> Callable[[Sequence[Array]], Expectation]:
        whole = litert.LiteRtModel(self.model, recording.tensors)
        count = len(self.model.subgraphs[0].outputs)

        def infer(inputs: Sequence[Array]) -> Expectation:
            results = whole(inputs)
            for index, values in zip(recording.tensors, results[count:], strict=True):
                recording.add(index, values)
            return Expectation(results[:count])

        return infer

    def _stepwise(
        self, approximations: Approximations, recording: SourceRecording
    ) -> Callable[[Sequence[Array]], Expectation]:
        log: list[Approximated] = []
        machine = self.stand_in(approximations, log)

        def infer(inputs: Sequence[Array]) -> Expectation:
            log.clear()
            outputs = machine(inputs)
            for index, values in zip(
                recording.tensors, machine.read(recording.tensors), strict=True
            ):
                recording.add(index, values)
            return Expectation(outputs, machine.handed_over, log.copy())

        return infer

    def stand_in(self, approximations: Approximations, log: list[Approximated]) -> Machine:
        """Returns the source's machine, which carries on from approximate results."""
        machine = Machine(self.model)
        machine.kernels |= {(0, position): each for position, each in self._kernels.items()}
        for place, bound in self._bounds(approximations).items():
            machine.kernels[place] = self._approximate_kernel(machine, place, bound, log)
        return machine

    def _bounds(self, approximations: Approximations) -> dict[Place, int]:
        """Finds approximate operators by type and name; by one, if a pass changed the other."""
        bounds: dict[Place, int] = {}
        for entry in approximations:
            named, typed = [], []
            for number, graph in enumerate(self.model.subgraphs):
                for position, operator in enumerate(graph.operators):
                    names = (tflite.name_of(graph.tensors[i]) for i in operator.outputs)
                    if entry["tensor"] in names:
                        named.append((number, position))
                    if entry["type"] == tflite.operator_type(self.model, operator):
                        typed.append((number, position))
            both = [place for place in named if place in typed]
            bounds |= dict.fromkeys(both or typed or named, int(entry["bound"]))
        return bounds

    def _approximate_kernel(
        self, machine: Machine, place: Place, bound: int, log: list[Approximated]
    ) -> Kernel:
        graph = self.model.subgraphs[place[0]]
        operator = graph.operators[place[1]]
        exact = litert.operator_kernel(self.model, graph, operator)
        chain = _with_floats_before(graph, operator)
        simulated = _compile(tflite.extract(self.model, graph, chain, operator.outputs))
        alone = tflite.carina_metadata(simulated.model).get("approximations", [])
        lacks_micro = litert.wants_micro(self.model, graph, operator) and not litert.has_micro()
        bound = min(bound, max([SOFTMAX_BOUND * lacks_micro, *(each["bound"] for each in alone)]))
        made = {index for each in chain for index in each.outputs}
        read = (i for each in chain for i in litert.read_tensors(self.model, graph, each))
        # Each of the two keeps its own state.
        given = [i for i in dict.fromkeys(read) if not (i in made or graph.tensors[i].isVariable)]
        name = tflite.name_of(graph.tensors[operator.outputs[0]])
        label = f"{tflite.operator_type(self.model, operator)} {name!r}"

        def kernel(inputs: Sequence[Array]) -> list[Array]:
            expected, actual = exact(inputs), simulated(machine.read(given, place[0]))
            log.append(Approximated(label, bound, expected[0], actual[0]))
            return actual + expected[len(actual) :]

        return kernel


def _with_floats_before(graph: Subgraph, last: Operator) -> list[Operator]:
    """Returns an operator after those that make its floats: the NPU takes them all as one."""
    chain, wanted = [], {*last.outputs}
    for operator in reversed(graph.operators):
        if wanted & {*operator.outputs}:
            chain.append(operator)
            reads = (i for i in operator.inputs if i >= 0 and tflite.has_values(graph.tensors[i]))
            wanted |= {i for i in reads if tflite.dtype_of(graph.tensors[i]).kind == "f"}
    return chain[::-1]


def _compile(model: Model) -> Machine:
    with tempfile.TemporaryDirectory(prefix="carina-") as folder:
        source, compiled = Path(folder, "operator.tflite"), Path(folder, "compiled.tflite")
        source.write_bytes(tflite.serialise(model))
        run_program("compile", source, "--pipeline", "greedy", "-o", compiled)
        return Machine(tflite.load(compiled))
