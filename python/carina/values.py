"""Makes, reads and converts the values of tensors."""

import math
from pathlib import Path

import numpy as np
import numpy.typing as npt

from carina import tflite
from carina.errors import CarinaError
from carina.program import StrPath
from carina.tflite import Array, Model, Tensor

#: Random integers of more than 16 bits are below this.
WIDE_LIMIT = 100


def quantise(real: Array, scale: float, zero_point: int, dtype: npt.DTypeLike) -> Array:
    """Rounds as TFLite's QUANTIZE does: to nearest, ties away from zero."""
    limits = np.iinfo(np.dtype(dtype).name)
    steps = np.asarray(real / np.float32(scale), np.float64)
    rounded = np.trunc(steps + np.copysign(0.5, steps)) + zero_point
    return np.asarray(np.clip(rounded, limits.min, limits.max)).astype(dtype)


def dequantise(stored: Array, scale: float, zero_point: int) -> Array:
    """Returns float32 values, as TFLite's DEQUANTIZE does."""
    return np.asarray((stored.astype(np.float64) - zero_point) * scale).astype(np.float32)


def random_values(tensor: Tensor, rng: np.random.Generator, *, calm: bool = False) -> Array:
    """Returns noise over the tensor's whole range or, if `calm`, near its zero point."""
    dtype, quantisation = tflite.dtype_of(tensor), tflite.quantisation_of(tensor)
    if dtype.kind not in "iu":
        return np.asarray(
            rng.normal(size=tensor.shape) if dtype.kind != "b" else rng.integers(0, 2, tensor.shape)
        ).astype(dtype)
    if dtype.itemsize > 2:  # Wide integers are mostly counts or indices.
        return np.asarray(rng.integers(0, 4 if calm else WIDE_LIMIT, tensor.shape)).astype(dtype)
    limits = np.iinfo(dtype)
    if calm:
        noise = np.asarray(rng.normal(0, (limits.max - limits.min) / 12, tensor.shape))
        return quantise(noise, 1, quantisation[1] if quantisation else 0, dtype)
    return np.asarray(rng.integers(limits.min, limits.max + 1, tensor.shape)).astype(dtype)


def random_inputs(model: Model, count: int, seed: int = 0) -> list[list[Array]]:
    """Returns inputs for `count` inferences. A float input spans the range it is quantised to."""
    rng = np.random.default_rng(seed)
    graph = model.subgraphs[0]
    quantised = {
        operator.inputs[0]: graph.tensors[operator.outputs[0]]
        for operator in graph.operators
        if tflite.operator_type(model, operator) == "QUANTIZE"
        and tflite.dtype_of(graph.tensors[operator.inputs[0]]).kind == "f"
    }

    def draw(index: int, calm: bool) -> Array:
        tensor = quantised.get(index, graph.tensors[index])
        values = random_values(tensor, rng, calm=calm)
        quantisation = tflite.quantisation_of(tensor)
        return dequantise(values, *quantisation) if index in quantised and quantisation else values

    return [[draw(index, turn % 2 == 1) for index in graph.inputs] for turn in range(count)]


def as_samples(values: Array, tensor: Tensor, label: str) -> list[Array]:
    """Splits an array into inputs for a tensor. Real numbers are quantised if it is."""
    dtype, quantisation = tflite.dtype_of(tensor), tflite.quantisation_of(tensor)
    wanted = f"input {tflite.name_of(tensor)!r} is {dtype} {tensor.shape}"
    axes = [length for length in tensor.shape if length != 1]
    found = [length for length in values.shape if length != 1]
    flat = values.ndim == 1 and values.size % math.prod(axes) == 0
    if values.size == 0 or not (flat or axes in (found, found[1:])):
        raise CarinaError(f"{label} has shape {list(values.shape)}, but {wanted}")
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise CarinaError(f"{label} holds NaN or infinity")
    if values.dtype.kind == "f" and dtype.kind in "iu" and quantisation:
        values = quantise(values, *quantisation, dtype)
    exact = values.dtype.kind in "iubf" and np.array_equal(values.astype(dtype), values)
    if not exact and not values.dtype.kind == dtype.kind == "f":
        raise CarinaError(f"{label} holds {values.dtype} values that do not fit: {wanted}")
    return [np.asarray(sample) for sample in values.astype(dtype).reshape(-1, *tensor.shape)]


def read_samples(path: StrPath, tensor: Tensor) -> list[Array]:
    """Reads one or more inputs for a tensor from a .npy file, or from raw bytes."""
    if Path(path).suffix.lower() == ".npy":
        try:
            with Path(path).open("rb") as file:
                return as_samples(np.lib.format.read_array(file), tensor, str(path))
        except (ValueError, EOFError) as error:
            raise CarinaError(f"{path} is not a NumPy array of numbers: {error}") from error
    content, size = Path(path).read_bytes(), tflite.size_bytes(tensor)
    if not content or len(content) % size != 0:
        raise CarinaError(
            f"{path} has {len(content)} bytes, but input {tflite.name_of(tensor)!r} takes {size} "
            f"({tflite.dtype_of(tensor)} {tensor.shape})"
        )
    return as_samples(np.frombuffer(content, tflite.dtype_of(tensor)), tensor, str(path))
