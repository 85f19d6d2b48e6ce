"""Records the histories that `layers` compares, from a TFLite source and from a compiled model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from carina import tflite
from carina.errors import CarinaError
from carina.layers import Histories, Layer, Source, Stored
from carina.machine import Machine, Memory
from carina.tflite import Array, Model, Tensor

#: A layer gives thin evidence if less than this share of its values ever move, short of saturating.
#: Of a healthy layer after a RELU, half may never.
LEAST_LIVELY_SHARE = 0.1

_INTEGERS = {
    getattr(schema.TensorType, name)
    for name in ("BOOL", "INT8", "UINT8", "INT16", "UINT16", "INT32", "UINT32", "INT64")
}
# As the program's reader of the metadata has it.
_MOST_JOBS = 2**24


def _is_compared(tensor: Tensor) -> bool:
    """Floats are not: the NPU makes none, and a folded constant may differ in its last bit."""
    return tensor.type in _INTEGERS and not tensor.isVariable


class SourceRecording:
    """What a source model's tensors held, over some inferences."""

    def __init__(self, model: Model, inferences: int) -> None:
        graph = model.subgraphs[0]
        self._names = dict(enumerate(map(tflite.name_of, graph.tensors)))
        self._layers = []
        varying = set(graph.inputs)
        for position, operator in enumerate(graph.operators):
            kind, outputs = tflite.operator_type(model, operator), operator.outputs
            outputs = [index for index in outputs if index >= 0]
            name = (outputs and self._names[outputs[0]]) or kind  # As the compiler names a layer.
            self._layers.append(Layer(kind, name, position, operator.inputs, outputs))
            varying.update(outputs if varying.intersection(operator.inputs) else ())
        used = {*graph.outputs, *(index for layer in self._layers for index in layer.inputs)}
        # LiteRT does not make those results of a loop that nothing reads.
        made = [i for x in self._layers for i in x.outputs if x.type != "WHILE" or i in used]
        #: The tensors that `add` takes.
        self.tensors = [i for i in [*graph.inputs, *made] if _is_compared(graph.tensors[i])]
        self.tensors = list(dict.fromkeys(self.tensors))
        self._histories, self._alone = Histories(), inferences == 1
        #: For each tensor that is thin so far: its first values, and which have moved from those.
        self._thin: dict[int, tuple[Array, Array] | None] = {
            index: None
            for index in varying.intersection(made, self.tensors)
            if tflite.quantisation_of(graph.tensors[index])
            and tflite.dtype_of(graph.tensors[index]).kind in "iu"
        }

    def add(self, index: int, values: Array) -> None:
        """Takes a tensor's values in one more inference."""
        self._histories.extend(index, values)
        if index not in self._thin:
            return
        # In a single inference, a value can only differ from its neighbours.
        start = np.roll(values, 1) if self._alone and values.size > 1 else values
        first, lively = self._thin[index] or (start, np.zeros(values.shape, bool))
        if first.shape == values.shape:
            limits = np.iinfo(values.dtype)
            lively |= (values != first) & (values > limits.min) & (values < limits.max)
            self._thin[index] = first, lively
        if first.shape != values.shape or lively.sum() >= LEAST_LIVELY_SHARE * lively.size:
            del self._thin[index]

    def source(self) -> Source:
        """Returns the layers and their histories."""
        return Source(self._layers, self._names, self._histories)

    def thin_layers(self) -> list[Layer]:
        """Returns the layers that were saturated or constant throughout."""
        return [layer for layer in self._layers if self._thin.keys() & set(layer.outputs)]


def _layers_of_jobs(metadata: Mapping[str, Any], source: Source) -> tuple[list[str], list[Array]]:
    """Returns the names of a file's layers, and for each call the layer of each job.

    A pass that splits an operator gives the parts its name, so they count as one layer.
    """
    try:
        names = [str(layer[0]) for layer in metadata.get("layers", [])]
        in_source = Counter(layer.name for layer in source.layers)
        last = {name: number for number, name in enumerate(names) if in_source[name] == 1}
        merged = np.array([last.get(name, number) for number, name in enumerate(names)], np.int32)
        events = [np.array(runs, np.uint32) for runs in metadata.get("events", [])]
        if sum(int(runs[1::2].sum()) for runs in events) > _MOST_JOBS:
            raise ValueError("it lists too many jobs")
        return names, [np.repeat(merged[runs[::2]], runs[1::2]) for runs in events]
    except (LookupError, OverflowError, TypeError, ValueError) as error:
        raise CarinaError(f'the metadata entry "carina" is corrupt: {error}') from error


class CompiledRecording:
    """What a machine's jobs store and its operators leave, in the inferences from now on."""

    def __init__(self, machine: Machine, source: Source) -> None:
        self._machine, self._graph = machine, machine.model.subgraphs[0]
        self._names, events = _layers_of_jobs(tflite.carina_metadata(machine.model), source)
        self._calls = {}
        for call, position in enumerate(tflite.npu_operators(machine.model, self._graph)):
            layers = events[call] if call < len(events) else None
            stores = machine.simulator(0).follow(position, [] if layers is None else layers)
            fits = layers is not None and len(layers) == len(stores.sizes)
            self._calls[position] = stores, layers if fits else None
        self._stores, self._tensors = Histories(), Histories()
        # A tensor of another size than its namesake's is the compiler's own.
        sizes = {
            (name, source.tensors[i].size) for name in source.named for i in source.named[name]
        }
        #: Each at its last writer: Vela may fill one tensor in several calls.
        self._compared = {
            index: position
            for position, operator in enumerate(self._graph.operators)
            for index in operator.outputs
            if _is_compared(tensor := self._graph.tensors[index])
            and (tflite.name_of(tensor), tflite.size_bytes(tensor)) in sizes
        }
        machine.observer = self._observe

    def _observe(self, position: int, memory: Memory) -> None:
        made = self._graph.operators[position].outputs
        outputs = [index for index in made if self._compared.get(index) == position]
        for index, values in zip(outputs, memory.read(outputs), strict=True):
            self._tensors.extend(index, values)
        if position in self._calls:
            self._stores.extend(position, self._machine.stored)

    def unnamed(self) -> list[Array]:
        """Returns the stores of each call for which the file does not name the jobs' layers."""
        return [self._stores[at] for at, (_, layers) in self._calls.items() if layers is None]

    def stored(self) -> list[Stored]:
        """Returns each layer's stores and each tensor that the CPU sees, in running order."""
        by_layer: dict[int, Stored] = {}
        found = []
        for position, operator in enumerate(self._graph.operators):
            for layer, history, handed_on in self._jobs(position):
                if layer not in by_layer:
                    found.append(by_layer.setdefault(layer, Stored(self._names[layer])))
                by_layer[layer].jobs.append(history)
                by_layer[layer].handed_on.append(history[handed_on])
            for index in operator.outputs:
                if index in self._tensors and self._compared[index] == position:
                    name, whole = tflite.name_of(self._graph.tensors[index]), [self._tensors[index]]
                    found.append(Stored(name, whole, whole, whole_tensor=True))
        return found

    def constants(self) -> dict[str, list[Array]]:
        """Returns for each layer's name the `CHANNEL`s of each of its jobs with weights."""
        found = defaultdict(list)
        for position, (_, layers) in self._calls.items():
            channels = self._machine.simulator(0).constants.get(position)
            if layers is not None and channels is not None and channels.size:
                for job in np.split(channels, np.flatnonzero(np.diff(channels["job"])) + 1):
                    found[self._names[layers[job["job"][0]]]].append(job)
        return found

    def _jobs(self, position: int) -> Iterator[tuple[int, Array, Array]]:
        stores, layers = self._calls.get(position, (None, None))
        if stores is not None and layers is not None:
            for layer, size, end in zip(layers, stores.sizes, stores.sizes.cumsum(), strict=True):
                if size:
                    part = slice(end - size, end)
                    yield int(layer), self._stores[position][part], stores.handed_on[part]
