"""Runs a model one operator at a time, as TFLite Micro does on a board.

Planned tensors live in one arena, at the file's offsets. The arena is filled with junk before each
inference, so a wrong plan gives wrong results here too. NPU operators run in the simulator and CPU
operators in LiteRT. A source model has no plan and no NPU operator, and runs all the same.
"""

import copy
import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from carina import litert, raw, tflite, values
from carina.errors import CarinaError, LiteRtError
from carina.litert import Kernel
from carina.simulator import Simulator
from carina.tflite import Array, Model, Operator, Subgraph, Tensor

# TFLite Micro's kernels for these allow the output to be the input.
_IN_PLACE = {"RESHAPE", "SQUEEZE", "EXPAND_DIMS"}
# For floats, so do these: each result depends on the operands at its own place alone.
_POINTWISE = {
    "ADD", "SUB", "MUL", "DIV", "MINIMUM", "MAXIMUM", "ABS", "NEG", "SQUARE", "SQRT", "RSQRT",
    "EXP", "LOG", "RELU", "RELU6", "LEAKY_RELU", "HARD_SWISH", "LOGISTIC", "TANH",
}  # fmt: skip
# These go through their elements in order, so between floats and bytes the output may trail.
_CONVERSIONS = {"QUANTIZE", "DEQUANTIZE"}
# The simulator's limit on an arena.
_MOST_BYTES = 512 * 2**20


def check_size(model: Model) -> None:
    """Refuses a model that is too large to simulate, before any memory is taken for it."""
    limit = f"the limit for simulating is {_MOST_BYTES >> 20} MiB"
    for graph in model.subgraphs:
        for tensor in graph.tensors:
            if math.prod(tensor.shape) > _MOST_BYTES:
                raise CarinaError(f"{tflite.name_of(tensor)!r} has shape {tensor.shape}; {limit}")
    if (size := tflite.planned_arena_bytes(model)) > _MOST_BYTES:
        raise CarinaError(f"the model's arena has {size} bytes; {limit}")


class Memory:
    """The tensors of one subgraph: in the arena if planned, else on their own."""

    def __init__(self, model: Model, graph: Subgraph, offsets: list[int], arena: Array) -> None:
        self._model, self._tensors = model, graph.tensors
        self._offsets, self._arena = offsets, arena
        self._unplanned: dict[int, Array] = {}

    def span(self, index: int) -> range:
        """Returns the bytes of the arena that a tensor occupies."""
        start, tensor = self._offsets[index], self._tensors[index]
        planned = start >= 0 and not tflite.is_constant(self._model, tensor)
        return range(start, start + tflite.size_bytes(tensor)) if planned else range(0)

    def read(self, indices: Iterable[int]) -> list[Array]:
        """Returns copies of some tensors."""
        return [self._read(index) for index in indices]

    def _read(self, index: int) -> Array:
        tensor = self._tensors[index]
        if tflite.is_constant(self._model, tensor):
            return tflite.constant_of(self._model, tensor)
        if index in self._unplanned:
            return self._unplanned[index]
        span = self.span(index)
        if len(span) != tflite.size_bytes(tensor):
            raise CarinaError(f"tensor {tflite.name_of(tensor)!r} is read, but never written")
        stored = self._arena[span.start : span.stop].copy()
        return stored.view(tflite.dtype_of(tensor)).reshape(tensor.shape)

    def write(self, indices: Iterable[int], arrays: Iterable[Array]) -> None:
        """Stores some tensors. One whose shape the file leaves open stays outside the arena."""
        for index, array in zip(indices, arrays, strict=True):
            span = self.span(index)
            if span and array.nbytes == len(span):
                self._arena[span.start : span.stop] = np.frombuffer(array.tobytes(), np.uint8)
            else:
                self._unplanned[index] = array


class Machine:
    """A model with its state. Calling it runs one inference."""

    def __init__(self, model: Model, path: Path | None = None) -> None:
        """`path` is the model's file, which the simulator reads."""
        check_size(model)
        self.model = model
        #: Replaces the kernel of (subgraph, operator).
        self.kernels: dict[tuple[int, int], Kernel] = {}
        #: The custom operators that LiteRT lacks. Noise stands in for their results.
        self.missing: set[str] = set()
        #: What those operators were given in the last inference.
        self.handed_over: dict[str, Array] = {}
        #: Called after each operator of the main subgraph, with its index and the memory.
        self.observer: Callable[[int, Memory], None] | None = None
        #: What the last NPU operator's jobs stored, if `Simulator.follow` asked for that.
        self.stored: Array = np.zeros(0, np.uint8)
        self._simulators = {0: Simulator(path)} if path else {}
        self._arena = np.zeros(tflite.planned_arena_bytes(model), np.uint8)
        self._junk = np.random.default_rng(0)
        self._memories = [
            Memory(model, graph, offsets, self._arena)
            for graph, offsets in zip(model.subgraphs, tflite.arena_offsets(model), strict=True)
        ]
        self._handles: dict[tuple[bytes, bytes], int] = {}
        self._resources: dict[int, Array] = {}
        self._initialised: set[int] = set()
        self._variables = [
            [index for index, tensor in enumerate(graph.tensors) if tensor.isVariable]
            for graph in model.subgraphs
        ]
        self._lasting = [list(indices) for indices in self._variables]
        for operator in model.subgraphs[0].operators:
            if tflite.operator_type(model, operator) == "CALL_ONCE":
                # Vela keeps resource variables in plain tensors, which the NPU fills once.
                graph = model.subgraphs[number := operator.builtinOptions.initSubgraphIndex]
                for position in tflite.npu_operators(model, graph):
                    self._lasting[number] += graph.operators[position].outputs
        self.reset()

    def reset(self) -> None:
        """Returns variables and resource variables to their first values."""
        self._resources.clear()
        self._initialised.clear()
        for number, indices in enumerate(self._variables):
            tensors = self.model.subgraphs[number].tensors
            self._memories[number].write(
                indices, [self._first(tensors[index]) for index in indices]
            )

    def _first(self, variable: Tensor) -> Array:
        """TFLite Micro ignores a variable's data. Only raw output has first values."""
        data = self.model.buffers[variable.buffer].data
        if raw.is_raw(self.model) and data is not None and len(data) > 0:
            return tflite.constant_of(self.model, variable)
        return _initial(variable)

    def __call__(self, inputs: Sequence[Array], entry: int = 0) -> list[Array]:
        """Runs one inference, of the main subgraph or of another entry point."""
        kept = [
            (memory, indices, memory.read(indices))
            for memory, indices in zip(self._memories, self._lasting, strict=True)
        ]
        self._arena[:] = np.frombuffer(self._junk.bytes(self._arena.size), np.uint8)
        for memory, indices, state in kept:
            memory.write(indices, state)
        self.handed_over = {}
        return self._run_subgraph(entry, inputs)

    def simulator(self, number: int) -> Simulator:
        """Returns the simulator of a subgraph's NPU operators."""
        if number not in self._simulators:
            self._simulators[number] = Simulator(tflite.serialise(_as_main(self.model, number)))
        return self._simulators[number]

    def read(self, indices: Iterable[int], number: int = 0) -> list[Array]:
        """Returns what is now in the places of some tensors of a subgraph."""
        return self._memories[number].read(indices)

    def _run_subgraph(self, number: int, inputs: Sequence[Array]) -> list[Array]:
        graph, memory = self.model.subgraphs[number], self._memories[number]
        memory.write(graph.inputs, inputs)
        for position, operator in enumerate(graph.operators):
            match tflite.operator_type(self.model, operator):
                case tflite.NPU_OPERATOR:
                    self.stored = self.simulator(number).run(position, self._arena)
                case "CALL_ONCE" | "IF" | "WHILE" as kind:
                    self._run_control_flow(kind, operator, memory)
                case "VAR_HANDLE" | "READ_VARIABLE" | "ASSIGN_VARIABLE" as kind:
                    self._run_resource(kind, operator, graph, memory)
                case _:
                    self._run_on_cpu(number, position)
            if self.observer and number == 0:
                self.observer(position, memory)
        return memory.read(graph.outputs)

    def _run_control_flow(self, kind: str, operator: Operator, memory: Memory) -> None:
        options = operator.builtinOptions
        if kind == "CALL_ONCE":
            if options.initSubgraphIndex not in self._initialised:
                self._initialised.add(options.initSubgraphIndex)
                self._run_subgraph(options.initSubgraphIndex, [])
        elif kind == "IF":
            condition, *operands = memory.read(operator.inputs)
            branch = options.thenSubgraphIndex if condition.all() else options.elseSubgraphIndex
            memory.write(operator.outputs, self._run_subgraph(branch, operands))
        else:
            again = self._run_subgraph(options.condSubgraphIndex, memory.read(operator.inputs))
            memory.write(operator.outputs, memory.read(operator.inputs))
            while again[0].all():
                state = self._run_subgraph(options.bodySubgraphIndex, memory.read(operator.outputs))
                memory.write(operator.outputs, state)
                again = self._run_subgraph(options.condSubgraphIndex, memory.read(operator.outputs))

    def _run_resource(self, kind: str, operator: Operator, graph: Subgraph, memory: Memory) -> None:
        if kind == "VAR_HANDLE":
            name = operator.builtinOptions.container or b"", operator.builtinOptions.sharedName
            handle = self._handles.setdefault(name, len(self._handles))
            shape = graph.tensors[operator.outputs[0]].shape
            memory.write(operator.outputs, [np.full(shape, handle, np.int32)])
            return
        reference, *assigned = memory.read(operator.inputs)
        handle = int(reference.flat[0])
        if handle not in self._handles.values():
            raise CarinaError(f"the handle that {kind} reads was overwritten in the arena")
        if assigned:
            self._resources[handle] = assigned[0]
        else:
            unassigned = _initial(graph.tensors[operator.outputs[0]])
            memory.write(operator.outputs, [self._resources.get(handle, unassigned)])

    def _run_on_cpu(self, number: int, position: int) -> None:
        graph, memory = self.model.subgraphs[number], self._memories[number]
        operator = graph.operators[position]
        read = litert.read_tensors(self.model, graph, operator)
        if (number, position) not in self.kernels:
            self._check_apart(graph, operator, memory, read)
            self.kernels[number, position] = self._make_kernel(graph, operator)
        results = self.kernels[number, position](memory.read(read))
        memory.write(litert.written_tensors(graph, operator), results)

    def _check_apart(
        self, graph: Subgraph, operator: Operator, memory: Memory, read: list[int]
    ) -> None:
        """A kernel on a board reads as it writes, so an overlap would corrupt its result."""
        kind = tflite.operator_type(self.model, operator)
        for output in operator.outputs:
            for index in read:
                a, b = memory.span(output), memory.span(index)
                floats = tflite.dtype_of(graph.tensors[output]) == np.float32
                in_place = a == b and (kind in _IN_PLACE or (floats and kind in _POINTWISE))
                if kind in _CONVERSIONS and max(len(a), len(b)) == 4 * min(len(a), len(b)):
                    in_place = a.start <= b.start and a.stop <= b.stop
                if max(a.start, b.start) < min(a.stop, b.stop) and not in_place:
                    raise CarinaError(
                        f"the plan puts {tflite.name_of(graph.tensors[output])!r}, the output of "
                        f"{kind} on the CPU, on its input {tflite.name_of(graph.tensors[index])!r}"
                    )

    def _make_kernel(self, graph: Subgraph, operator: Operator) -> Kernel:
        try:
            return litert.operator_kernel(self.model, graph, operator)
        except LiteRtError as error:
            if "unresolved custom op" not in str(error):
                raise
        kind = tflite.operator_type(self.model, operator)
        self.missing.add(kind)
        outputs = [graph.tensors[index] for index in litert.written_tensors(graph, operator)]
        label = f"{kind} {tflite.name_of(outputs[0])!r}" if outputs else kind
        rng = np.random.default_rng(zlib.crc32(label.encode()))

        def stand_in(inputs: Sequence[Array]) -> list[Array]:
            self.handed_over |= {f"input {i} of {label}": array for i, array in enumerate(inputs)}
            return [values.random_values(tensor, rng) for tensor in outputs]

        return stand_in


def _initial(tensor: Tensor) -> Array:
    """Returns a variable's first value: the zero point if it is an int8, else 0."""
    dtype, quantisation = tflite.dtype_of(tensor), tflite.quantisation_of(tensor)
    return np.full(tensor.shape, quantisation[1] if quantisation and dtype == np.int8 else 0, dtype)


def _as_main(model: Model, number: int) -> Model:
    """Returns the model with one subgraph copied over the first, which the simulator runs."""
    moved, offsets = copy.copy(model), tflite.arena_offsets(model)
    if number > 0:
        moved.subgraphs, moved.signatureDefs = [model.subgraphs[number], *model.subgraphs[1:]], None
        moved.metadata = []
        tflite.set_arena_offsets(moved, [offsets[number], *offsets[1:]])
    return moved
