"""After a mismatch, finds the first layer that is wrong in the compiled file as it stands.

A recompilation with more outputs would be another program, which might not have the fault. So the
evidence comes from the file itself. Tensors that the CPU can see are compared by name. Inside an
NPU operator, the simulator reports the values that each job stored, and Carina's metadata says
which layer the job belongs to. Stripes and layouts shuffle those values, so they are compared as
multisets. The search walks back from the wrong outputs, and stops at tensors that are right.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from carina import tflite
from carina.machine import Machine, Memory
from carina.reference import Reference
from carina.tflite import Array, Model


def _jobs(path: Path) -> Iterator[Array]:
    words, position = np.fromfile(path, "<i4"), 0
    while position < len(words):
        end = position + 1 + int(words[position])
        yield words[position + 1 : end]
        position = end


class _Recording:
    """What a model computed in one inference."""

    def __init__(self, machine: Machine, inputs: Sequence[Array]) -> None:
        self._machine, self._graph = machine, machine.model.subgraphs[0]
        self._metadata = tflite.carina_metadata(machine.model)
        self._calls = iter(self._metadata.get("events", []))
        self.tensors: dict[int, Array] = {}
        #: By layer name, the values that its jobs stored.
        self.layers: dict[str, list[Array]] = defaultdict(list)
        machine.observer, machine.observe_jobs = self._observe, bool(self._metadata)
        machine(inputs)

    def _observe(self, position: int, memory: Memory) -> None:
        operator = self._graph.operators[position]
        self.tensors |= zip(operator.outputs, memory.read(operator.outputs), strict=True)
        on_npu = tflite.operator_type(self._machine.model, operator) == tflite.NPU_OPERATOR
        if on_npu and self._metadata:
            runs: list[int] = next(self._calls, [])
            owners = np.repeat(runs[::2], runs[1::2])
            for layer, stored in zip(owners, _jobs(self._machine.job_results), strict=False):
                self.layers[self._metadata["layers"][layer][0]].append(stored)


def _contains(whole: Array, part: Array) -> bool:
    """Whether every value of `part` occurs at least as often in `whole`."""
    wanted, counts = np.unique(part, return_counts=True)
    ordered = np.sort(whole, axis=None)
    found = np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)
    return bool((found >= counts).all())


class _Evidence:
    """Which tensors of the source are known to be right or wrong in the compiled model."""

    def __init__(self, source: Model, compiled: Model, expected: _Recording, actual: _Recording):
        self._graph = source.subgraphs[0]
        self._expected, self._layers = expected.tensors, actual.layers
        self._readers = defaultdict(list)
        for operator in self._graph.operators:
            for index in operator.inputs:
                self._readers[index].append(operator)
        self.right: dict[int, bool] = {}
        for operator in self._graph.operators:
            if self._name(operator) in self._layers:
                self._judge_layer(operator)
        visible = {compiled.subgraphs[0].tensors[i].name: x for i, x in actual.tensors.items()}
        for index, values in self._expected.items():
            name = self._graph.tensors[index].name
            seen = visible.get(name) if name else None
            if seen is not None and (seen.dtype, seen.shape) == (values.dtype, values.shape):
                self.right[index] = seen.tobytes() == values.tobytes()

    def _name(self, operator: tflite.Operator) -> str | None:
        outputs = operator.outputs
        return tflite.name_of(self._graph.tensors[outputs[0]]) if outputs else None

    def _results(self, operator: tflite.Operator) -> list[int]:
        """Returns a layer's outputs, and those of later operators that may be fused into it."""
        found = list(operator.outputs)
        for index in found:
            for reader in self._readers[index]:
                if self._name(reader) not in self._layers:
                    found += [output for output in reader.outputs if output not in found]
        return found

    def _judge_layer(self, operator: tflite.Operator) -> None:
        stored = np.concatenate(self._layers[str(self._name(operator))])
        results = self._results(operator)
        matched = [index for index in results if _contains(stored, self._expected[index])]
        if matched:
            self.right[matched[0]] = True
        # A layer may store only a part of its result, such as the border of a PAD.
        elif not any(_contains(self._expected[index], stored) for index in results):
            self.right.setdefault(operator.outputs[0], False)


def _first_wrong(source: Model, right: dict[int, bool]) -> str | None:
    graph = source.subgraphs[0]
    suspect, culprit = set(graph.outputs), None
    for position, operator in reversed(list(enumerate(graph.operators))):
        if tflite.is_custom(source, operator):
            suspect.update(operator.inputs)
        for index in operator.outputs:
            if index in suspect and not right.get(index):
                suspect.update(operator.inputs)
                if index in right:
                    culprit = position, index
    if culprit is None:
        return None
    position, index = culprit
    operator = graph.operators[position]
    computed = {output for each in graph.operators for output in each.outputs}
    unseen = any(i in computed and i not in right for i in operator.inputs)
    kind, name = tflite.operator_type(source, operator), tflite.name_of(graph.tensors[index])
    doubt = ", or one before it whose result the file does not show" if unseen else ""
    return f"{kind} {name!r}, operator {position} of the source{doubt}"


def first_difference(
    reference: Reference, compiled: Path, inputs: Sequence[Sequence[Array]], inference: int
) -> str | None:
    """Describes the first wrong layer of one inference. `inputs` are the compiled model's."""
    model = tflite.load(compiled)
    exact = reference.machine(tflite.carina_metadata(model).get("approximations", []), [])
    simulated = Machine(model, compiled)
    for earlier in range(inference):
        exact(reference.inputs[earlier])
        simulated(inputs[earlier])
    expected = _Recording(exact, reference.inputs[inference])
    actual = _Recording(simulated, inputs[inference])
    return _first_wrong(reference.model, _Evidence(reference.model, model, expected, actual).right)
