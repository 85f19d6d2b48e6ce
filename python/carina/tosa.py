"""Reads, rewrites and writes TOSA 1.x files. Everything in a graph is linked by name.

Only the block `main` is held, with the attributes of the integer operators. Fields are known by
their numbers, which the tests hold against Arm's schema.
"""

import math
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import flatbuffers
import numpy as np
import numpy.typing as npt
from flatbuffers.table import Table

from carina.errors import CarinaError

IDENTIFIER = b"TOSA"

#: By number. Version 1.1 appends to both lists.
TYPES = (
    "unknown", "bool", "int4", "int8", "int16", "int32", "int48", "float32", "float16", "bfloat16",
    "shape", "float8_e4m3", "float8_e5m2",
)  # fmt: skip
OPERATORS = (
    "UNKNOWN", "ARGMAX", "AVG_POOL2D", "CONV2D", "CONV3D", "DEPTHWISE_CONV2D", "FFT2D", "MATMUL",
    "MAX_POOL2D", "RFFT2D", "TRANSPOSE_CONV2D", "CLAMP", "ERF", "SIGMOID", "TANH", "ADD",
    "ARITHMETIC_RIGHT_SHIFT", "BITWISE_AND", "BITWISE_OR", "BITWISE_XOR", "INTDIV", "LOGICAL_AND",
    "LOGICAL_LEFT_SHIFT", "LOGICAL_RIGHT_SHIFT", "LOGICAL_OR", "LOGICAL_XOR", "MAXIMUM", "MINIMUM",
    "MUL", "POW", "SUB", "TABLE", "ABS", "BITWISE_NOT", "CEIL", "CLZ", "COS", "EXP", "FLOOR", "LOG",
    "LOGICAL_NOT", "NEGATE", "RECIPROCAL", "RSQRT", "SIN", "SELECT", "EQUAL", "GREATER",
    "GREATER_EQUAL", "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PRODUCT",
    "REDUCE_SUM", "CONCAT", "PAD", "RESHAPE", "REVERSE", "SLICE", "TILE", "TRANSPOSE", "GATHER",
    "SCATTER", "RESIZE", "CAST", "RESCALE", "CONST", "IDENTITY", "CUSTOM", "COND_IF", "WHILE_LOOP",
    "VARIABLE", "VARIABLE_WRITE", "VARIABLE_READ", "CONST_SHAPE",
)  # fmt: skip

# The fields of each operator's attribute, in order. The kind of a field goes with its name.
_WINDOW = ("pad", "stride", "dilation", "local_bound", "acc_type")
ATTRIBUTES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("CONV2D", "CONV3D", "DEPTHWISE_CONV2D"), _WINDOW),
    **dict.fromkeys(("ARGMAX", "REDUCE_MAX", "REDUCE_MIN"), ("axis", "nan_mode")),
    **dict.fromkeys(("REDUCE_ALL", "REDUCE_ANY", "REDUCE_PRODUCT", "REDUCE_SUM"), ("axis",)),
    **dict.fromkeys(("CONCAT", "REVERSE"), ("axis",)),
    **dict.fromkeys(("MAXIMUM", "MINIMUM"), ("nan_mode",)),
    "AVG_POOL2D": ("kernel", "stride", "pad", "acc_type"),
    "MAX_POOL2D": ("kernel", "stride", "pad", "nan_mode"),
    "TRANSPOSE_CONV2D": ("out_pad", "stride", "local_bound", "acc_type"),
    "CLAMP": ("min_val", "max_val", "nan_mode"),
    "ARITHMETIC_RIGHT_SHIFT": ("round",),
    "TRANSPOSE": ("perms",),
    "RESIZE": ("mode",),
    "RESCALE": ("scale32", "rounding_mode", "per_channel", "input_unsigned", "output_unsigned"),
}
_LISTS = {"pad", "stride", "dilation", "kernel", "out_pad", "perms"}
_BYTES = {"min_val", "max_val"}
_FLAGS = {"local_bound", "round", "scale32", "per_channel", "input_unsigned", "output_unsigned"}
_CONSTANTS = ("CONST", "CONST_SHAPE")
_DATA_ALIGNMENT = 8


@dataclass(frozen=True)
class Tensor:
    """A tensor, or if its `dtype` is "shape" a list of 64-bit numbers."""

    shape: tuple[int, ...]
    dtype: str
    #: Of a constant, or a variable's first value, as the file holds it.
    data: bytes | None = None
    variable: bool = False


@dataclass(frozen=True)
class Operator:
    """An operator other than CONST and CONST_SHAPE, which tensors with data stand for."""

    kind: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    attributes: dict[str, Any] = field(default_factory=dict)
    #: Where in the framework's source it came from.
    location: str = ""
    #: Its place in the file that it was read from, where the constants count too.
    number: int = 0


@dataclass
class Graph:
    """The block `main` of a file."""

    tensors: dict[str, Tensor] = field(default_factory=dict)
    operators: list[Operator] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    #: Major, minor, patch, and whether it is a draft.
    version: tuple[int, int, int, bool] = (1, 0, 0, False)


def is_tosa(content: bytes) -> bool:
    """Whether a file says that it is TOSA."""
    return content[4:8] == IDENTIFIER


def constant(values: npt.ArrayLike, dtype: str) -> Tensor:
    """Returns a constant. int4 goes two to a byte, low half first, and int48 takes six bytes."""
    array = np.asarray(values)
    if dtype == "int4":
        halves = np.append(array, np.zeros(array.size % 2, int)).astype(np.uint8) & 15
        data = (halves[::2] | halves[1::2] << 4).tobytes()
    elif dtype == "int48":
        data = array.astype("<i8").reshape(-1, 1).view(np.uint8)[:, :6].tobytes()
    else:
        data = array.astype("<i8" if dtype == "shape" else dtype).tobytes()
    return Tensor(array.shape, dtype, data)


class _Fields:
    """A flatbuffer's table, whose fields are asked for by number."""

    def __init__(self, content: bytes, pointer: int) -> None:
        self._content = content
        self._table = Table(content, pointer + struct.unpack_from("<I", content, pointer)[0])

    def place(self, number: int) -> int:
        offset = self._table.Offset(4 + 2 * number)
        return int(offset and self._table.Pos + offset)

    def _span(self, pointer: int, item_bytes: int) -> range:
        if not pointer:
            return range(0)
        start = self._table.Indirect(pointer) + 4
        end = start + item_bytes * struct.unpack_from("<I", self._content, start - 4)[0]
        if end > len(self._content):
            raise ValueError("a list ends beyond the file")
        return range(start, end, item_bytes)

    def _bytes_at(self, pointer: int, item_bytes: int = 1) -> bytes:
        span = self._span(pointer, item_bytes)
        return self._content[span.start : span.stop]

    def scalar(self, number: int, code: str, default: int = 0) -> Any:
        place = self.place(number)
        return struct.unpack_from(f"<{code}", self._content, place)[0] if place else default

    def data(self, number: int) -> bytes:
        return self._bytes_at(self.place(number))

    def text(self, number: int) -> str:
        return self.data(number).decode(errors="replace")

    def numbers(self, number: int) -> list[int]:
        return list(map(int, np.frombuffer(self._bytes_at(self.place(number), 4), "<i4")))

    def texts(self, number: int) -> list[str]:
        places = self._span(self.place(number), 4)
        return [self._bytes_at(place).decode(errors="replace") for place in places]

    def table(self, number: int) -> "_Fields | None":
        return _Fields(self._content, place) if (place := self.place(number)) else None

    def tables(self, number: int) -> "list[_Fields]":
        return [_Fields(self._content, place) for place in self._span(self.place(number), 4)]


def _named(names: Sequence[str], number: int, what: str) -> str:
    return names[number] if number < len(names) else f"{what} {number}"


def _read_attribute(fields: _Fields, number: int, name: str) -> Any:
    if name in _LISTS:
        return fields.numbers(number)
    return fields.data(number) if name in _BYTES else fields.scalar(number, "i?"[name in _FLAGS])


def _read_operator(number: int, fields: _Fields) -> Operator:
    kind = _named(OPERATORS, fields.scalar(0, "I"), "operator")
    attribute, location = fields.table(2), fields.table(5)
    names = enumerate(ATTRIBUTES.get(kind, ()))
    attributes = {x: _read_attribute(attribute, at, x) for at, x in names} if attribute else {}
    where = location.text(0) if location else ""
    return Operator(kind, fields.texts(3), fields.texts(4), attributes, where, number)


def _main(tables: list[_Fields]) -> _Fields:
    found = [each for each in tables if each.text(0) == "main"] or tables
    if not found:
        raise ValueError("it has no block")
    return found[0]


def _main_block(root: _Fields) -> _Fields:
    return _main(_main(root.tables(1)).tables(1))


def _read_graph(content: bytes, label: str) -> Graph:
    root = _Fields(content, 0)
    if not (version := root.table(0)):
        raise ValueError("it has no version")
    major, minor, patch = (version.scalar(number, "i", -1) for number in range(3))
    if major != 1:
        raise CarinaError(f"{label} is TOSA {major}.{minor}, and only 1.x is read: export it again")
    block = _main_block(root)
    operators = [_read_operator(*each) for each in enumerate(block.tables(1))]
    constants = {name for op in operators if op.kind in _CONSTANTS for name in op.outputs}
    graph = Graph(inputs=block.texts(3), outputs=block.texts(4))
    graph.version = major, minor, patch, bool(version.scalar(3, "?", True))
    graph.operators = [each for each in operators if each.kind not in _CONSTANTS]
    for each in block.tables(2):
        name, dtype = each.text(0), _named(TYPES, each.scalar(2, "I"), "type")
        variable = each.scalar(4, "?")
        offset, size = each.scalar(7, "Q"), each.scalar(8, "Q")
        data = content[offset : offset + size] if offset > 1 else each.data(3)
        graph.tensors[name] = Tensor(
            tuple(each.numbers(1)),
            dtype,
            data if name in constants or (variable and data) else None,
            variable,
        )
    for each in block.tables(5):
        graph.tensors[each.text(0)] = Tensor((each.scalar(1, "I"),), "shape", each.data(2))
    return graph


def _check(graph: Graph) -> None:
    used = [name for each in graph.operators for name in (*each.inputs, *each.outputs)]
    for name in (*graph.inputs, *used, *graph.outputs):
        if name not in graph.tensors:
            raise ValueError(f"it uses {name!r}, which it does not declare")
    if any(length < 0 for tensor in graph.tensors.values() for length in tensor.shape):
        raise ValueError("a tensor has a negative dimension")


def parse(content: bytes, label: str = "the model") -> Graph:
    """Parses a .tosa file's bytes. The program and the reference model check what it means."""
    if not is_tosa(content):
        raise CarinaError(f"{label} is not a TOSA file: it lacks the identifier TOSA")
    try:
        graph = _read_graph(content, label)
        _check(graph)
    except (struct.error, IndexError, TypeError, ValueError) as error:
        raise CarinaError(f"{label} is truncated or corrupt: {error}") from error
    return graph


_Field = tuple[str, int] | None
"""A kind of `flatbuffers.Builder`, such as "Int32", and a value; None to leave the field out."""


class _Writer:
    def __init__(self) -> None:
        self.builder = flatbuffers.Builder(4096)

    def text(self, text: str) -> _Field:
        return "UOffsetTRelative", self.builder.CreateSharedString(text)

    def data(self, data: bytes) -> _Field:
        self.builder.Prep(_DATA_ALIGNMENT, len(data))
        return "UOffsetTRelative", self.builder.CreateByteVector(data)

    def numbers(self, numbers: Sequence[int]) -> _Field:
        return "UOffsetTRelative", self.builder.CreateNumpyVector(np.array(numbers, "<i4"))

    def vector(self, write: Callable[[Any], _Field], items: Iterable[Any]) -> _Field:
        written = [place[1] for item in items if (place := write(item))]
        self.builder.StartVector(4, len(written), 4)
        for offset in reversed(written):
            self.builder.PrependUOffsetTRelative(offset)
        return "UOffsetTRelative", self.builder.EndVector()

    def table(self, *fields: _Field) -> tuple[str, int]:
        self.builder.StartObject(len(fields))
        for number, each in enumerate(fields):
            if each:
                getattr(self.builder, f"Prepend{each[0]}")(each[1])
                self.builder.Slot(number)
        return "UOffsetTRelative", self.builder.EndObject()

    def attribute(self, name: str, value: Any) -> _Field:
        if value is None:
            return None
        if name in _LISTS:
            return self.numbers(value)
        return (
            self.data(value) if name in _BYTES else ("Bool" if name in _FLAGS else "Int32", value)
        )

    def operator(self, operator: Operator) -> _Field:
        number, names = OPERATORS.index(operator.kind), ATTRIBUTES.get(operator.kind, ())
        return self.table(
            ("Uint32", number),
            ("Uint8", number),
            self.table(*(self.attribute(name, operator.attributes.get(name)) for name in names)),
            self.vector(self.text, operator.inputs),
            self.vector(self.text, operator.outputs),
            self.table(self.text(operator.location)) if operator.location else None,
        )

    def tensor(self, item: tuple[str, Tensor]) -> _Field:
        name, tensor = item
        data = None if tensor.data is None else self.data(tensor.data)
        if tensor.dtype == "shape":
            return self.table(self.text(name), ("Uint32", math.prod(tensor.shape)), data)
        dtype, variable = ("Uint32", TYPES.index(tensor.dtype)), ("Bool", tensor.variable)
        return self.table(self.text(name), self.numbers(tensor.shape), dtype, data, variable)


def serialise(graph: Graph) -> bytes:
    """Returns the bytes of a .tosa file."""
    w, tensors = _Writer(), graph.tensors.items()
    constants = [
        Operator("CONST_SHAPE" if tensor.dtype == "shape" else "CONST", [], [name])
        for name, tensor in tensors
        if tensor.data is not None and not tensor.variable
    ]
    block = w.table(
        w.text("main"),
        w.vector(w.operator, constants + graph.operators),
        w.vector(w.tensor, (each for each in tensors if each[1].dtype != "shape")),
        w.vector(w.text, graph.inputs),
        w.vector(w.text, graph.outputs),
        w.vector(w.tensor, (each for each in tensors if each[1].dtype == "shape")),
    )
    region = w.table(w.text("main"), w.vector(lambda x: x, [block]))
    *numbers, draft = graph.version
    version = w.table(*(("Int32", number) for number in numbers), ("Bool", draft))
    _, root = w.table(version, w.vector(lambda x: x, [region]))
    w.builder.Finish(root, file_identifier=IDENTIFIER)
    return bytes(w.builder.Output())


def extract(graph: Graph, operators: Sequence[Operator], outputs: Sequence[str]) -> Graph:
    """Returns a graph of some operators alone. What they read from the others is an input."""
    written = [name for operator in operators for name in operator.outputs]
    read = [name for operator in operators for name in operator.inputs]
    tensors = {name: graph.tensors[name] for name in (*read, *written, *outputs)}
    inputs = [name for name, x in tensors.items() if x.data is None and name not in written]
    return Graph(tensors, list(operators), inputs, list(outputs), graph.version)


def without_variables(graph: Graph) -> tuple[Graph, dict[str, Tensor]]:
    """Returns a graph that has each variable as a further input and output, and those variables."""
    variables = {name: each for name, each in graph.tensors.items() if each.variable}
    plain = {name: Tensor(each.shape, each.dtype) for name, each in variables.items()}
    result = Graph(graph.tensors | plain, [], [*graph.inputs, *variables], [], graph.version)
    now = {name: name for name in variables}
    for operator in (each for each in graph.operators if each.kind != "VARIABLE"):
        inputs = [now.get(name, name) for name in operator.inputs]
        for name in variables.keys() & operator.outputs:
            now[name] = f"{name} after {operator.number}"
            result.tensors[now[name]] = plain[name]
        kind = "IDENTITY" if operator.kind.startswith("VARIABLE_") else operator.kind
        outputs = [now.get(name, name) for name in operator.outputs]
        result.operators.append(replace(operator, kind=kind, inputs=inputs, outputs=outputs))
    result.outputs = [now.get(name, name) for name in (*graph.outputs, *variables)]
    return result, variables


def with_outputs(content: bytes, names: Sequence[str]) -> bytes:
    """Returns a file with another list of outputs, which is appended. All else stays as it is."""
    pointer = _main_block(_Fields(content, 0)).place(4)
    if not pointer:
        raise CarinaError("the graph has no outputs")
    changed = bytearray(content + bytes(-len(content) % 4))
    start = len(changed)
    struct.pack_into("<I", changed, pointer, start - pointer)
    changed += struct.pack("<I", len(names)) + bytes(4 * len(names))
    for number, text in enumerate(map(str.encode, names)):
        entry = start + 4 + 4 * number
        struct.pack_into("<I", changed, entry, len(changed) - entry)
        changed += struct.pack("<I", len(text)) + text + bytes(4 - len(text) % 4)
    return bytes(changed)


def expose_inner_tensors(content: bytes, every: int = 1, label: str = "the model") -> bytes:
    """Returns the file with every n-th result of 16 bits or fewer as a further output.

    Wider results are left out, since a compiler should not store them at all.
    """
    graph = parse(content, label)
    results = (name for operator in graph.operators for name in operator.outputs)
    inner = [name for name in results if graph.tensors[name].dtype in ("bool", "int8", "int16")]
    further = [name for name in inner[::every] if name not in graph.outputs]
    return with_outputs(content, graph.outputs + further)
