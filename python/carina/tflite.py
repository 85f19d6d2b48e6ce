"""Reads, queries and rewrites TFLite models, held as objects of LiteRT's schema."""

import copy
import json
import math
import struct
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import flatbuffers
import numpy as np
import numpy.typing as npt
from ai_edge_litert import schema_py_generated as schema

from carina.errors import CarinaError
from carina.program import StrPath

Array: TypeAlias = npt.NDArray[Any]
# LiteRT's schema carries no types; these names say which of its tables is meant.
Model: TypeAlias = Any
Subgraph: TypeAlias = Any
Operator: TypeAlias = Any
Tensor: TypeAlias = Any

NPU_OPERATOR = "ethos-u"
OFFSETS_ENTRY = "OfflineMemoryAllocation"


def _names(enumeration: type) -> dict[int, str]:
    return {number: name for name, number in vars(enumeration).items() if name.isupper()}


_OPERATOR_NAMES = _names(schema.BuiltinOperator)
_TYPE_NAMES = _names(schema.TensorType)


def parse(content: bytes, label: str = "the model") -> Model:
    """Parses a .tflite file's bytes. Absent lists become empty ones."""
    if content[4:8] != b"TFL3":
        raise CarinaError(f"{label} is not a TFLite model: it lacks the identifier TFL3")
    try:
        model = schema.ModelT.InitFromPackedBuf(content, 0)
        _normalise(model, content)
        _check(model)
    except (struct.error, IndexError, OverflowError, TypeError, ValueError) as error:
        raise CarinaError(f"{label} is truncated or corrupt: {error}") from error
    return model


def _normalise(model: Model, content: bytes) -> None:
    def numbers(values: Iterable[int] | None) -> list[int]:
        return [] if values is None else [int(value) for value in values]

    model.metadata = model.metadata or []
    for buffer in model.buffers:
        if buffer.offset > 1:
            buffer.data = np.frombuffer(content, np.uint8, buffer.size, buffer.offset)
            buffer.offset = buffer.size = 0
    for graph in model.subgraphs:
        graph.tensors, graph.operators = graph.tensors or [], graph.operators or []
        for tensor in graph.tensors:
            tensor.shape = numbers(tensor.shape)
        for user in (graph, *graph.operators):
            user.inputs, user.outputs = numbers(user.inputs), numbers(user.outputs)


def _check(model: Model) -> None:
    """Refuses what this package would trip over. LiteRT and the program check the rest."""
    if not model.subgraphs:
        raise ValueError("it has no subgraph")
    tensors = [tensor for graph in model.subgraphs for tensor in graph.tensors]
    if any(user.buffer >= len(model.buffers) for user in tensors + model.metadata):
        raise ValueError("a buffer index is out of range")
    if any(length < 0 for tensor in tensors for length in tensor.shape):
        raise ValueError("a tensor has a negative dimension")
    for graph in model.subgraphs:
        for user in (graph, *graph.operators):
            if any(not -1 <= index < len(graph.tensors) for index in user.inputs + user.outputs):
                raise ValueError("a tensor index is out of range")
        if any(op.opcodeIndex >= len(model.operatorCodes) for op in graph.operators):
            raise ValueError("an operator code is out of range")


def load(path: StrPath) -> Model:
    """Reads a .tflite file."""
    return parse(Path(path).read_bytes(), str(path))


class _AligningBuilder(flatbuffers.Builder):  # type: ignore[misc]
    """Puts buffers at multiples of 16 bytes, as the format asks and the generated code omits."""

    def CreateNumpyVector(self, x: Array) -> int:  # noqa: N802
        if x.dtype == np.uint8:
            self.Prep(16, x.size)
        return int(super().CreateNumpyVector(x))


def serialise(model: Model) -> bytes:
    """Returns the bytes of a .tflite file."""
    builder = _AligningBuilder(4096)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def is_custom(model: Model, operator: Operator) -> bool:
    """Whether an operator is outside TFLite's built-in set."""
    return bool(model.operatorCodes[operator.opcodeIndex].customCode)


def code_name(code: Any) -> str:
    """Returns a name such as CONV_2D, or a custom operator's code."""
    if code.customCode:
        return str(code.customCode.decode(errors="replace"))
    number = max(code.builtinCode, code.deprecatedBuiltinCode)
    return _OPERATOR_NAMES.get(number, f"operator {number}")


def code_index(model: Model, kind: str) -> int:
    """Finds or adds the code of an operator type. One that TFLite does not have is custom."""
    known = [code_name(code) for code in model.operatorCodes]
    if kind in known:
        return known.index(kind)
    code = schema.OperatorCodeT()
    code.builtinCode = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    if code.builtinCode == schema.BuiltinOperator.CUSTOM:
        code.customCode = kind.encode()
    model.operatorCodes.append(code)
    return len(known)


def operator_type(model: Model, operator: Operator) -> str:
    """Returns the name of an operator's code."""
    return code_name(model.operatorCodes[operator.opcodeIndex])


def operator_types(model: Model) -> list[str]:
    """Returns the type of each operator of each subgraph."""
    return [operator_type(model, op) for graph in model.subgraphs for op in graph.operators]


def npu_operators(model: Model, graph: Subgraph) -> list[int]:
    """Returns the positions of a subgraph's NPU operators."""
    return [i for i, op in enumerate(graph.operators) if operator_type(model, op) == NPU_OPERATOR]


def require_source(model: Model, path: StrPath) -> None:
    """Refuses a model that is compiled."""
    if NPU_OPERATOR in operator_types(model):
        raise CarinaError(f"{path} is already compiled: give the model that it was compiled from")


def name_of(tensor: Tensor) -> str:
    """Returns a tensor's name."""
    return str((tensor.name or b"").decode(errors="replace"))


def dtype_of(tensor: Tensor) -> np.dtype[Any]:
    """Returns a tensor's element type; a resource handle counts as an int32."""
    name = _TYPE_NAMES.get(tensor.type, str(tensor.type)).lower()
    if name == "resource":
        return np.dtype(np.int32)
    if name not in np.sctypeDict:
        raise CarinaError(f"tensor {name_of(tensor)!r} has type {name}, which cannot be simulated")
    return np.dtype(name)


def has_values(tensor: Tensor) -> bool:
    """Whether a tensor is an array of numbers that NumPy has a type for."""
    return _TYPE_NAMES.get(tensor.type, "").lower() in np.sctypeDict


def size_bytes(tensor: Tensor) -> int:
    """Returns the size of a tensor's values."""
    return int(math.prod(tensor.shape)) * dtype_of(tensor).itemsize


def quantisation_of(tensor: Tensor) -> tuple[float, int] | None:
    """Returns the (first) scale and zero point, if the tensor has them."""
    found = tensor.quantization
    if found is None or found.scale is None or len(found.scale) == 0:
        return None
    has_zero_point = found.zeroPoint is not None and len(found.zeroPoint) > 0
    return float(found.scale[0]), int(found.zeroPoint[0]) if has_zero_point else 0


def quantised_form(model: Model, index: int) -> Tensor:
    """Returns what a float input is quantised to, or a float output dequantised from.

    Any other tensor of the main subgraph is returned itself.
    """
    graph = model.subgraphs[0]
    if graph.tensors[index].type == schema.TensorType.FLOAT32:
        for operator in filter(lambda each: each.inputs and each.outputs, graph.operators):
            kind = operator_type(model, operator)
            if kind == "QUANTIZE" and operator.inputs == [index] and index in graph.inputs:
                return graph.tensors[operator.outputs[0]]
            if kind == "DEQUANTIZE" and operator.outputs == [index]:
                return graph.tensors[operator.inputs[0]]
    return graph.tensors[index]


def is_constant(model: Model, tensor: Tensor) -> bool:
    """Whether the file holds the tensor's values."""
    data = model.buffers[tensor.buffer].data
    return data is not None and len(data) > 0 and not tensor.isVariable


def constant_of(model: Model, tensor: Tensor) -> Array:
    """Returns a constant tensor's values."""
    data = model.buffers[tensor.buffer].data
    if len(data) != size_bytes(tensor):
        raise CarinaError(f"the {len(data)} bytes of {name_of(tensor)!r} do not match its shape")
    return np.frombuffer(data, dtype_of(tensor)).reshape(tensor.shape)


def metadata_entry(model: Model, name: str) -> bytes | None:
    """Returns the last metadata entry of that name, as TFLite Micro would."""
    for entry in reversed(model.metadata):
        if entry.name == name.encode():
            data = model.buffers[entry.buffer].data
            return b"" if data is None else bytes(data)
    return None


def arena_offsets(model: Model) -> list[list[int]]:
    """Returns each subgraph's planned offsets, in tensor order; -1 where there is none."""
    counts = [len(graph.tensors) for graph in model.subgraphs]
    entry = metadata_entry(model, OFFSETS_ENTRY)
    if entry is None:
        return [[-1] * count for count in counts]
    offsets = np.frombuffer(entry, "<i4", len(entry) // 4)[3:]
    if len(offsets) != sum(counts):
        raise CarinaError(f"{OFFSETS_ENTRY} has {len(offsets)} offsets for {sum(counts)} tensors")
    return [part.tolist() for part in np.split(offsets, np.cumsum(counts)[:-1])]


def set_arena_offsets(model: Model, offsets: Sequence[Sequence[int]]) -> None:
    """Gives a model a new plan. Its lists are replaced, so a shallow copy may be passed."""
    flat = [offset for part in offsets for offset in part]
    plan, entry = schema.BufferT(), schema.MetadataT()
    plan.data = np.array([0, len(offsets), len(flat), *flat], "<i4").view(np.uint8)
    entry.name, entry.buffer = OFFSETS_ENTRY.encode(), len(model.buffers)
    model.buffers = [*model.buffers, plan]
    model.metadata = [*(each for each in model.metadata if each.name != entry.name), entry]


def planned_arena_bytes(model: Model) -> int:
    """Returns the end of the highest planned tensor."""
    return max(
        (
            offset + size_bytes(tensor)
            for graph, offsets in zip(model.subgraphs, arena_offsets(model), strict=True)
            for tensor, offset in zip(graph.tensors, offsets, strict=True)
            if offset >= 0 and not is_constant(model, tensor)
        ),
        default=0,
    )


def carina_metadata(model: Model) -> dict[str, Any]:
    """Returns what Carina recorded in a compiled model; nothing for another compiler's."""
    entry = metadata_entry(model, "carina")
    try:
        metadata = {} if entry is None else dict(json.loads(zlib.decompress(entry)))
        metadata["approximations"] = [
            {"tensor": each["tensor"], "type": each["type"], "bound": int(each["bound"])}
            for each in metadata.get("approximations", [])
        ]
    except (zlib.error, KeyError, TypeError, ValueError) as error:
        raise CarinaError(f'the metadata entry "carina" is corrupt: {error}') from error
    return {} if entry is None else metadata


def empty_model() -> Model:
    """Returns a model of one subgraph, which has nothing in it."""
    model, graph = schema.ModelT(), schema.SubGraphT()
    model.version, model.subgraphs, model.metadata = 3, [graph], []
    model.buffers, model.operatorCodes = [schema.BufferT()], []
    graph.tensors, graph.operators, graph.inputs, graph.outputs = [], [], [], []
    return model


def add_tensor(model: Model, name: str, shape: Iterable[int], dtype: str, data: bytes = b"") -> int:
    """Adds a tensor to the main subgraph, and returns its index. With data it is a constant."""
    tensor, tensors = schema.TensorT(), model.subgraphs[0].tensors
    tensor.name, tensor.shape = name.encode(), [int(length) for length in shape]
    tensor.type = getattr(schema.TensorType, dtype.upper())
    if data:
        tensor.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT())
        model.buffers[-1].data = np.frombuffer(data, np.uint8)
    tensors.append(tensor)
    return len(tensors) - 1


def extract(
    model: Model, graph: Subgraph, operators: Sequence[Operator], outputs: Sequence[int]
) -> Model:
    """Returns a model of some operators alone. What they read from the others is an input."""
    part = empty_model()
    subgraph, renumbered = part.subgraphs[0], {-1: -1}

    def take(index: int, *, read: bool = False) -> int:
        if index not in renumbered:
            renumbered[index] = len(subgraph.tensors)
            tensor = copy.copy(graph.tensors[index])
            subgraph.tensors.append(tensor)
            if is_constant(model, tensor):
                part.buffers.append(model.buffers[tensor.buffer])
                tensor.buffer = len(part.buffers) - 1
            else:
                tensor.buffer = 0
                if read and not tensor.isVariable:
                    subgraph.inputs.append(renumbered[index])
        return renumbered[index]

    for original in operators:
        operator = copy.copy(original)
        operator.inputs = [take(index, read=True) for index in original.inputs]
        operator.outputs = [take(index) for index in original.outputs]
        if original.intermediates is not None:
            operator.intermediates = [take(int(index)) for index in original.intermediates]
        code = model.operatorCodes[original.opcodeIndex]
        if code not in part.operatorCodes:
            part.operatorCodes.append(code)
        operator.opcodeIndex = part.operatorCodes.index(code)
        subgraph.operators.append(operator)
    subgraph.outputs = [take(index, read=True) for index in outputs]
    return part


def expose_inner_tensors(content: bytes, every: int = 1) -> bytes:
    """Returns the model with the results of every n-th operator as further outputs.

    Random inputs often saturate a network's real outputs, and then any compiler matches.
    """
    model = parse(content)
    graph = model.subgraphs[0]
    for operator in graph.operators[::every]:
        for index in operator.outputs:
            is_handle = graph.tensors[index].type == schema.TensorType.RESOURCE
            if index not in graph.outputs and not is_handle:
                graph.outputs.append(index)
    model.signatureDefs = None
    return serialise(model)
