"""Judges one compiled model against a reference: its edges, commands, memory and values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from carina import lifetimes, litert, notes, raw, tflite, values
from carina.constants import wrong_constants
from carina.edges import pair_edges
from carina.errors import CarinaError
from carina.layers import Inspection
from carina.machine import Machine
from carina.recording import CompiledRecording
from carina.reference import SOFTMAX_BOUND, Approximated, Approximations, Expectation, Reference
from carina.tflite import Array, Model
from carina.tosa_reference import is_outline
from carina.verdict import Comparison, Verification, compare_values, merged

# A stream that lacks one wait may break a rule at every later command.
_MOST_FINDINGS = 5
_MOST_ENTRY_INFERENCES = 16


def _softmaxes_without_micro(source: Model, compiled: Model) -> Approximations:
    """Returns the NPU's operators that have no exact reference here, as approximations."""

    def names(model: Model) -> list[str]:
        graph = model.subgraphs[0]
        found = (op for op in graph.operators if litert.wants_micro(model, graph, op))
        return [tflite.name_of(graph.tensors[op.outputs[0]]) for op in found]

    on_npu = [name for name in names(source) if name not in names(compiled)]
    lacking = on_npu if on_npu and not litert.has_micro() else []
    return [{"tensor": name, "type": "SOFTMAX", "bound": SOFTMAX_BOUND} for name in lacking]


class Verifier:
    """One compiled model beside its reference. Each step adds to the problems and the notes."""

    def __init__(self, reference: Reference, model: Model, path: Path, tolerance: float) -> None:
        self._reference, self._model, self._tolerance = reference, model, tolerance
        raw.describe_edges(model, reference.model)
        self._inputs = pair_edges(reference.model, model, "input")
        self._outputs = pair_edges(reference.model, model, "output")
        self._machine = Machine(model, path)
        self._comparisons: dict[str, Comparison] = {}
        self._overwritten_inputs: set[int] = set()
        self._problems = [text for edge in self._inputs + self._outputs for text in edge.problems()]
        self._notes: list[str] = []
        #: After `run`: whether more inferences might show a layer to be wrong; see `Inspection`.
        self.unsure = False

    def run(self, *, keep_inputs: bool = False) -> Verification:
        """Makes all the checks. `keep_inputs` stands for the file's promise of that."""
        metadata = tflite.carina_metadata(self._model)
        stated = metadata.get("approximations", [])
        bounded = _softmaxes_without_micro(self._reference.model, self._model)
        expected = self._reference.run([*stated, *bounded])
        self._check_streams()
        recording = CompiledRecording(self._machine, expected.source)
        for inputs, expectation in zip(self._reference.inputs, expected.expectations, strict=True):
            self._infer(inputs, expectation)
        self._machine.observer = None  # It refers to the machine, whose processes should end soon.
        self._try_other_entries([*stated, *bounded])
        self._check_lasting_tensors(keep_inputs or bool(metadata.get("kept_inputs")))
        inspection = Inspection(expected.source, recording.stored(), recording.unnamed())
        culprit, self.unsure = self._judge_layers(inspection), inspection.unsure
        if not culprit and not self._tolerance:
            source, layers = self._reference.model, expected.source.layers
            self._problems += islice(wrong_constants(source, layers, recording.constants()), 1)
        self._notes += notes.on_method(self._machine, bool(stated), bool(bounded))
        graph = self._reference.model.subgraphs[0]
        inner = expected.source.tensors.keys() - {*graph.inputs, *graph.outputs}
        result = Verification(
            len(self._reference.inputs),
            list(self._comparisons.values()),
            self._notes,
            culprit,
            self._problems,
            inner_tensors=(len(inner & inspection.right), len(inner)),
        )
        unseen = bool(recording.unnamed() and inner - inspection.right)
        thin = notes.on_thin_evidence(expected.thin_layers, unseen) if result.ok else ()
        return replace(result, notes=[*result.notes, *thin])

    def _check_streams(self) -> None:
        """The simulator runs one job after another, so only the checker sees a race."""
        errors: list[str] = []
        doubts: list[str] = []
        for number, graph in enumerate(self._model.subgraphs):
            for position in tflite.npu_operators(self._model, graph):
                where = f"operator {position}" + (f" of subgraph {number}" if number else "")
                for each in self._machine.simulator(number).check(position):
                    text = f"{where}, command at {each.offset:#06x}: {each.message} [{each.rule}]"
                    (doubts if each.doubtful else errors).append(text)
        for found, listed in ((errors, self._problems), (doubts, self._notes)):
            listed += found[:_MOST_FINDINGS]
            if (more := len(found) - _MOST_FINDINGS) > 0:
                listed.append(f"and {more} more of the kind, which `carina check` lists")

    def _infer(self, inputs: Sequence[Array], expected: Expectation) -> None:
        inputs = [edge.to_compiled(x) for edge, x in zip(self._inputs, inputs, strict=True)]
        for each in self._compare(self._machine(inputs), expected):
            self._record(each)
        for position, index in enumerate(self._model.subgraphs[0].inputs):
            if not np.array_equal(self._machine.read([index])[0], inputs[position]):
                self._overwritten_inputs.add(position)

    def _record(self, comparison: Comparison) -> None:
        known = self._comparisons.get(comparison.name)
        self._comparisons[comparison.name] = merged(known, comparison) if known else comparison

    def _try_other_entries(self, approximations: Approximations) -> None:
        """Each further signature gets random inputs of its own, and its outputs are compared."""
        source, log = self._reference.model, list[Approximated]()
        entries = {each.subgraphIndex for each in source.signatureDefs or []} - {0}
        if not entries or raw.is_raw(self._model):
            return
        reference, machine = self._reference.stand_in(approximations, log), self._machine
        machine.reset()
        for number in sorted(entries):
            graph, rng = source.subgraphs[number], np.random.default_rng(number)
            for _ in range(min(len(self._reference.inputs), _MOST_ENTRY_INFERENCES)):
                inputs = [values.random_values(graph.tensors[i], rng) for i in graph.inputs]
                results = zip(reference(inputs, number), machine(inputs, number), strict=True)
                for position, pair in enumerate(results):
                    label = f"output {position} of subgraph {number}"
                    self._record(compare_values(label, *pair, self._tolerance))
        for each in log:
            self._record(compare_values(each.label, each.expected, each.actual, each.bound))

    def _compare(self, outputs: list[Array], expected: Expectation) -> Iterator[Comparison]:
        for edge, wanted, actual in zip(self._outputs, expected.outputs, outputs, strict=True):
            yield compare_values(edge.label, wanted, edge.to_source(actual), self._tolerance)
        for name, wanted in expected.handed_over.items():
            if name not in self._machine.handed_over:
                raise CarinaError(f"the compiled model lacks {name}")
            yield compare_values(name, wanted, self._machine.handed_over[name], self._tolerance)
        for each in expected.approximated:
            yield compare_values(each.label, each.expected, each.actual, each.bound)

    def _check_lasting_tensors(self, keep_inputs: bool) -> None:
        graphs = self._model.subgraphs
        states = {
            (number, index): f"the state {tflite.name_of(tensor)!r}"
            for number, graph in enumerate(graphs)
            for index, tensor in enumerate(graph.tensors)
            if tensor.isVariable
        }
        intact = {}
        for position, edge in enumerate(self._inputs):
            if position not in self._overwritten_inputs:
                intact[0, graphs[0].inputs[position]] = edge.label
            elif keep_inputs:
                self._problems.append(f"{edge.label} is to be kept, but the model overwrites it")
        if raw.is_raw(self._model):
            return
        for tensor, intruder in lifetimes.intruders(self._model, [*states, *intact]).items():
            text = f"TFLite Micro can put {intruder} on {(intact | states)[tensor]}"
            if tensor in states or keep_inputs:
                self._problems.append(f"{text}, which must last but is not listed that long")
            elif tflite.NPU_OPERATOR in tflite.operator_types(self._model):
                self._notes.append(f"{text}. That is wrong only if inputs are to be kept.")

    def _judge_layers(self, inspection: Inspection) -> str | None:
        """Returns the first layer that differs, if the model fails on its values."""
        source = self._reference.model
        outputs = zip(self._outputs, source.subgraphs[0].outputs, strict=True)
        fault = inspection.first_fault([i for x, i in outputs if not self._comparisons[x.label].ok])
        if fault is None:
            return None
        if all(each.ok for each in self._comparisons.values()):
            if is_outline(source):
                return None  # A TOSA graph's steps may be stored narrower, or in another order.
            if self._tolerance > 0:
                self._notes.append(f"the tolerance excuses a difference that begins at {fault}.")
                return None
            self._problems.append("an inner layer differs from the source, though no output does")
        self._notes += notes.on_older_arithmetic(source, fault)
        return str(fault)
