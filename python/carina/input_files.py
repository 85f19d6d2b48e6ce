"""Turns the arrays and files that a user gives into a model's inputs."""

import io
import math
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from carina import tflite, values
from carina.errors import CarinaError
from carina.program import StrPath
from carina.tflite import Array, Model, Tensor


def _read(path: Path, tensor: Tensor) -> Array:
    """Reads a .npy file or raw bytes. The content tells which, since a name may mislead."""
    content, size = path.read_bytes(), tflite.size_bytes(tensor)
    if content.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(content)):
        raise CarinaError(
            f"{path} is an archive, such as an .npz, and not one array; give a .npy file for each "
            "input, as numpy.save writes"
        )
    if path.suffix.lower() == ".npy" or content.startswith(np.lib.format.MAGIC_PREFIX):
        try:
            return np.asarray(np.lib.format.read_array(io.BytesIO(content)))
        except (ValueError, EOFError) as error:
            raise CarinaError(f"{path} is not a NumPy array of numbers: {error}") from error
    if not content or not size or len(content) % size != 0:
        raise CarinaError(
            f"{path} has {len(content)} bytes, but input {tflite.name_of(tensor)!r} takes {size} "
            f"({tflite.dtype_of(tensor)} {tensor.shape})"
        )
    return np.frombuffer(content, tflite.dtype_of(tensor))


def _as_samples(given: Array, tensor: Tensor, label: str) -> list[Array]:
    """Splits an array into inputs for a tensor. Real numbers are quantised if it is."""
    dtype, quantisation = tflite.dtype_of(tensor), tflite.quantisation_of(tensor)
    wanted = f"input {tflite.name_of(tensor)!r} is {dtype} {tensor.shape}"
    axes = [length for length in tensor.shape if length != 1]
    found = [length for length in given.shape if length != 1]
    flat = given.ndim == 1 and 0 not in axes and given.size % math.prod(axes) == 0
    if given.size == 0 or not (flat or axes in (found, found[1:])):
        raise CarinaError(f"{label} has shape {list(given.shape)}, but {wanted}")
    if given.dtype.kind == "f" and not np.isfinite(given).all():
        raise CarinaError(f"{label} holds NaN or infinity")
    if given.dtype.kind == "f" and dtype.kind in "iu" and quantisation:
        given = values.quantise(given, *quantisation, dtype)
    exact = given.dtype.kind in "iubf" and np.array_equal(given.astype(dtype), given)
    if not exact and not given.dtype.kind == dtype.kind == "f":
        raise CarinaError(f"{label} holds {given.dtype} values that do not fit: {wanted}")
    return [np.asarray(sample) for sample in given.astype(dtype).reshape(-1, *tensor.shape)]


def _clipping(real: Array, quantised: Tensor, label: str) -> list[str]:
    """Returns a warning if real numbers lie outside of what a tensor can hold."""
    dtype, quantisation = tflite.dtype_of(quantised), tflite.quantisation_of(quantised)
    if real.dtype.kind != "f" or dtype.kind not in "iu" or not quantisation:
        return []
    scale, zero_point = quantisation
    low, high = ((end - zero_point) * scale for end in (np.iinfo(dtype).min, np.iinfo(dtype).max))
    clipped = int(((real < low - scale / 2) | (real > high + scale / 2)).sum())
    warning = (
        f"{clipped} of the {real.size} real numbers in {label} are clipped: they span "
        f"{real.min():g} to {real.max():g}, and the model's input {low:g} to {high:g}"
    )
    return [warning] if clipped else []


def given_inputs(
    model: Model, inputs: Sequence[Array | StrPath]
) -> tuple[list[list[Array]], list[str]]:
    """Returns the inputs of each inference, and warnings. There is one item for each input."""
    graph = model.subgraphs[0]
    if len(inputs) != len(graph.inputs):
        names = ", ".join(repr(tflite.name_of(graph.tensors[index])) for index in graph.inputs)
        raise CarinaError(
            f"{len(inputs)} inputs given, but the model has {len(graph.inputs)}: {names}"
        )
    samples, warnings = [], []
    for given, index in zip(inputs, graph.inputs, strict=True):
        tensor = graph.tensors[index]
        if isinstance(given, str | os.PathLike):
            array, label = _read(Path(given), tensor), str(given)
        else:
            array, label = np.asarray(given), "the array"
        samples.append(_as_samples(array, tensor, label))
        warnings += _clipping(array, tflite.quantised_form(model, index), label)
    if len(set(counts := [len(each) for each in samples])) > 1:
        raise CarinaError(f"the inputs hold different numbers of samples: {counts}")
    return [list(inference) for inference in zip(*samples, strict=True)], warnings
