"""Makes and converts the values of tensors."""

import numpy as np
import numpy.typing as npt

from carina import tflite
from carina.patterns import PATTERNS
from carina.tflite import Array, Model, Tensor

#: Random integers of more than 16 bits are below this.
WIDE_LIMIT = 100
#: Noise over the whole range, calm noise, and then the patterns.
INPUT_KINDS = 2 + len(PATTERNS)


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


def _of_kind(tensor: Tensor, rng: np.random.Generator, kind: int) -> Array:
    dtype, quantisation = tflite.dtype_of(tensor), tflite.quantisation_of(tensor)
    if kind < 2 or dtype.kind not in "iu" or dtype.itemsize > 2 or 0 in tensor.shape:
        return random_values(tensor, rng, calm=kind % 2 == 1)
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    rest = ((quantisation[1] if quantisation else 0) - low) / (high - low)
    return quantise(PATTERNS[kind - 2](rng, tensor.shape, rest) * (high - low), 1, low, dtype)


def random_inputs(model: Model, count: int, seed: int = 0) -> list[list[Array]]:
    """Returns inputs for `count` inferences, of each kind in turn.

    A float input spans the range it is quantised to. A longer list starts with the shorter one.
    """
    rng = np.random.default_rng(seed)
    graph = model.subgraphs[0]
    forms = [(graph.tensors[i], tflite.quantised_form(model, i)) for i in graph.inputs]

    def draw(tensor: Tensor, quantised: Tensor, kind: int) -> Array:
        values, quantisation = _of_kind(quantised, rng, kind), tflite.quantisation_of(quantised)
        if quantised is tensor or not quantisation:
            return values
        return dequantise(values, *quantisation)

    return [[draw(*form, turn % INPUT_KINDS) for form in forms] for turn in range(count)]
