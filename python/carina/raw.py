"""Reads raw output (.npz), Carina's or Vela's, as a TFLite model of one NPU operator.

The file gives each input and output six axes and an element size. It has no names, signs or scales.
"""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from itertools import accumulate
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from carina import tflite
from carina.errors import CarinaError
from carina.program import StrPath
from carina.tflite import Array, Model, Tensor

_DESCRIPTION = b"raw output"
_SCRATCH_REGION, _CACHE_REGION = 1, 2
FURTHER_REGIONS = range(3, 8)
_ALIGNMENT = 16
_TYPES = {1: "int8", 2: "int16", 4: "int32", 8: "int64"}
_OPERATOR_OPTIONS = (1, 4, 1)  # A FlexBuffer that holds the integer 1.


def is_raw(model: Model) -> bool:
    """Whether a model was read from raw output, and so is not meant for TFLite Micro."""
    return bool(model.description == _DESCRIPTION)


def _region_sizes(arrays: Mapping[str, Array]) -> dict[int, int]:
    """Returns the bytes of each region that is written, the scratch first."""
    sizes = {_SCRATCH_REGION: int(arrays["scratch_shape"][0])}
    stated = zip(arrays.get("region_number", ()), arrays.get("region_size", ()), strict=True)
    sizes |= {int(number): int(size) for number, size in stated}
    for role in ("input", "output", "variable"):
        for _, shape, size, region, offset in _rows(arrays, role):
            end = offset + math.prod(shape) * size
            if offset < 0 or (region == _SCRATCH_REGION and end > sizes[region]):
                raise ValueError(f"an {role} does not lie in the scratch")
            sizes[region] = max(sizes.get(region, 0), end)
    if sum(size + _ALIGNMENT for size in sizes.values()) >= 1 << 31:
        raise ValueError(
            f"its offsets and sizes need regions of {sizes} bytes, which is over 2 GiB"
        )
    if not sizes.keys() <= {_SCRATCH_REGION, *FURTHER_REGIONS} or min(sizes.values()) < 0:
        raise ValueError(f"its regions have the numbers and sizes {sizes}")
    return sizes


def _rows(arrays: Mapping[str, Array], role: str) -> Iterator[tuple[str, list[int], int, int, int]]:
    """Yields the name, shape, element size, region and offset of each tensor."""
    if role == "variable" and "variable_shape" not in arrays:
        return
    columns = (arrays[f"{role}_{key}"] for key in ("shape", "elem_size", "region", "offset"))
    for number, (shape, size, region, offset) in enumerate(zip(*columns, strict=True)):
        if size not in _TYPES or min(shape) < 0:
            raise ValueError(f"{role}_{number} has shape {shape} and elements of {size} bytes")
        yield f"{role}_{number}", list(map(int, shape)), int(size), int(region), int(offset)


def region_offsets(sizes: Mapping[int, int]) -> dict[int, int]:
    """Lays regions end to end in one arena, as `from_arrays` does."""
    starts = accumulate((size + -size % _ALIGNMENT for size in sizes.values()), initial=0)
    return dict(zip(sizes, starts, strict=False))


def from_arrays(arrays: Mapping[str, Array]) -> Model:
    """Returns the model that the arrays of raw output describe."""
    model, operator = tflite.empty_model(), schema.OperatorT()
    graph, offsets = model.subgraphs[0], []
    sizes = _region_sizes(arrays)
    starts = region_offsets(sizes)

    def add_bytes(name: str, size: int, offset: int = -1, data: bytes = b"") -> int:
        offsets.append(offset)
        return tflite.add_tensor(model, name, [size], "uint8", data)

    def add_constant(key: str) -> int:
        data = arrays[key].tobytes() or b"\0"
        return add_bytes(key, len(data), data=data)

    def add_rows(role: str) -> list[int]:
        indices = []
        for name, shape, size, region, offset in _rows(arrays, role):
            offsets.append(starts[region] + offset)
            indices.append(tflite.add_tensor(model, name, shape, _TYPES[size]))
        return indices

    fixed = [add_constant("cmd_data"), add_constant("weight_data")]
    fixed += [scratch := add_bytes("scratch", sizes[_SCRATCH_REGION], 0)] * 2
    if arrays.get("scratch_fast_region") == _CACHE_REGION and arrays["scratch_fast_shape"][0] > 0:
        fixed[-1] = add_bytes("scratch_fast", int(arrays["scratch_fast_shape"][0]))
    further = {
        number: add_bytes(f"region {number}", size + -size % _ALIGNMENT, starts[number])
        for number, size in sizes.items()
        if number != _SCRATCH_REGION and size > 0
    }
    if "resident_data" in arrays:
        further[int(arrays["resident_region"])] = add_constant("resident_data")
    fixed += [further.get(n, scratch) for n in FURTHER_REGIONS if n <= max(further, default=0)]
    graph.inputs, graph.outputs = add_rows("input"), add_rows("output")
    variables = add_rows("variable")
    for index in variables:
        graph.tensors[index].isVariable = True
    stated = (arrays.get(key, ()) for key in ("variable_data", "variable_data_size"))
    for index, data, size in zip(variables, *stated, strict=False):
        graph.tensors[index].buffer = len(model.buffers)
        first = bytes(data).ljust(int(size), b"\0")  # NumPy drops a byte string's last zeros.
        model.buffers.append(schema.BufferT(np.frombuffer(first, np.uint8)))
    operator.opcodeIndex = tflite.code_index(model, tflite.NPU_OPERATOR)
    operator.inputs, operator.outputs = fixed + graph.inputs + variables, list(graph.outputs)
    operator.customOptions = list(_OPERATOR_OPTIONS)
    graph.operators, model.description = [operator], _DESCRIPTION
    tflite.set_arena_offsets(model, [offsets])
    if "carina" in arrays:
        entry, buffer = schema.MetadataT(), schema.BufferT()
        entry.name, entry.buffer = b"carina", len(model.buffers)
        buffer.data = np.frombuffer(arrays["carina"].tobytes(), np.uint8)
        model.metadata.append(entry)
        model.buffers.append(buffer)
    return model


def parse_compiled(content: bytes, label: str = "the model") -> Model:
    """Parses the bytes of a compiled file, which is raw output or a .tflite."""
    if not content.startswith(b"PK\3\4"):
        return tflite.parse(content, label)
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            return from_arrays(arrays)
    except KeyError as error:
        raise CarinaError(f"{label} is not a compiler's raw output: {error.args[0]}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, IndexError, TypeError, ValueError) as error:
        raise CarinaError(f"{label} is not valid raw output: {error}") from error


def load_compiled(path: StrPath) -> Model:
    """Reads a compiled file, which is raw output or a .tflite."""
    return parse_compiled(Path(path).read_bytes(), str(path))


def _describe(tensor: Tensor, like: Tensor) -> None:
    """As ExecuTorch's runtime does, it demands only the number and the size of the elements."""
    ours, theirs = ((math.prod(x.shape), tflite.size_bytes(x)) for x in (tensor, like))
    if ours == theirs:
        tensor.shape, tensor.type, tensor.quantization = like.shape, like.type, like.quantization


def describe_edges(model: Model, source: Model) -> None:
    """Gives the inputs, outputs and state of raw output the source's shapes, types and scales."""
    if not is_raw(model):
        return
    ours, theirs = model.subgraphs[0], source.subgraphs[0]
    for side in ("inputs", "outputs"):
        for index, other in zip(getattr(ours, side), getattr(theirs, side), strict=False):
            _describe(ours.tensors[index], tflite.quantised_form(source, other))
    states = ([x for x in graph.tensors if x.isVariable] for graph in (ours, theirs))
    for tensor, like in zip(*states, strict=False):
        _describe(tensor, like)
