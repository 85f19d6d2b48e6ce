"""Finds a wrong weight, bias or scale that no input happened to show.

A weight that is off by one may change a single value in dozens of inferences. But most layers' jobs
hold the source's own channels, in some order and with zeros between the weights. So a channel is
known by the number of its weights, their sum and that of their squares. If every job of a layer has
mostly channels of the source, the layer was compiled that way, and the other channels must be the
source's too. The same then goes for their biases and their scales. A layer that was cut up or
rewritten has jobs that are not like that, and is left to the comparison of values.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from carina import tflite
from carina.layers import Layer
from carina.tflite import Array, Model

#: The operands that are the data, the weights and the bias, and the weights' axis of channels.
_OPERANDS = {
    "CONV_2D": (0, 1, 2, 0),
    "DEPTHWISE_CONV_2D": (0, 1, 2, 3),
    "FULLY_CONNECTED": (0, 1, 2, 0),
    "TRANSPOSE_CONV": (2, 1, 3, 0),
}
#: These have several matrices, and further jobs with weights of the compiler's own.
_RECURRENT = ("SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM")
#: A multiplier has 31 bits, and a smaller scale than this may be stored as 0.
_PRECISION = _LEAST_SCALE = 2.0**-30
#: A channel with fewer may have the sums of another by chance, or those of a mere copy.
_LEAST_WEIGHTS = 8

Sums = tuple[int, ...]
#: The biases and scales of the source's channels that have the same sums.
Channels = dict[Sums, list[tuple[int, float]]]


def _sums(model: Model, index: int, axis: int) -> list[Sums]:
    tensor = model.subgraphs[0].tensors[index]
    if not (tflite.is_constant(model, tensor) and tflite.quantisation_of(tensor)):
        return []
    if not tflite.has_values(tensor) or tflite.dtype_of(tensor).itemsize > 1:
        return []
    weights = tflite.constant_of(model, tensor)
    if weights.ndim <= max(axis, 1):
        return []
    rows = np.moveaxis(weights, axis, 0).reshape(weights.shape[axis], -1).astype(np.int32)
    rows -= np.resize(tensor.quantization.zeroPoint, (len(rows), 1)).astype(np.int32)
    powers = (each.sum(1, np.int64).tolist() for each in (rows != 0, rows, rows * rows))
    return list(zip(*powers, strict=True))


def _channels(model: Model, layer: Layer) -> Channels:
    tensors, found = model.subgraphs[0].tensors, defaultdict(list)
    if layer.type in _RECURRENT:
        return {sums: [] for i in layer.inputs if i >= 0 for sums in _sums(model, i, 0)}
    *places, axis = _OPERANDS[layer.type]
    data, weights, bias = ([*layer.inputs, -1, -1][place] for place in places)
    sums = _sums(model, weights, axis)
    before, after = (tflite.quantisation_of(tensors[i]) for i in (data, layer.outputs[0]))
    if not (sums and before and after and after[0]):
        return {}
    has_bias = bias >= 0 and tflite.is_constant(model, tensors[bias])
    biases = tflite.constant_of(model, tensors[bias]) if has_bias else np.zeros(1, int)
    scales = np.float64(tensors[weights].quantization.scale) * before[0] / after[0]
    for each, *record in zip(
        sums, *(np.resize(x, len(sums)) for x in (biases, scales)), strict=True
    ):
        found[each].append((int(record[0]), float(record[1])))
    return found


def _is_usual(matches: Sequence[bool]) -> bool:
    return 2 * sum(matches) >= len(matches)


def _odd_part(source: Channels, jobs: Sequence[Array], recurrent: bool) -> str | None:
    """Returns what is wrong in some channel of a layer: its weights, its bias or its scale."""
    channels: set[tuple[Sums, int, float]] = set()
    for job in jobs:
        columns = map(tuple, job["sums"].tolist()), job["bias"].tolist(), job["scale"].tolist()
        live = [each for each in zip(*columns, strict=True) if any(each[0])]
        if _is_usual([sums in source for sums, _, _ in live]):
            channels.update(live)
        elif not recurrent:
            return None
    known = {sums for sums, _, _ in channels}
    if strangers := known - source.keys():
        # A stranger is right if it only lacks some weights, such as those that meet only padding.
        absent = [sums for sums in source.keys() - known if any(sums)]
        parts_of = (any(x[0] < y[0] and x[2] < y[2] for y in absent) for x in strangers)
        return "weights" if absent and not all(parts_of) else None
    biases, scales = defaultdict[Sums, bool](bool), defaultdict[Sums, bool](bool)
    for sums, bias, scale in () if recurrent else channels:
        wanted = source[sums]
        if sums[0] >= _LEAST_WEIGHTS and all(
            _LEAST_SCALE < s < 1 / _LEAST_SCALE for _, s in wanted
        ):
            biases[sums] |= any(bias == b for b, _ in wanted)
            scales[sums] |= any(abs(scale / s - 1) < _PRECISION for _, s in wanted)
    for name, same in (("bias", list(biases.values())), ("scale", list(scales.values()))):
        if len(same) > 2 and _is_usual(same) and not all(same):
            return name
    return None


def wrong_constants(
    model: Model, layers: Sequence[Layer], jobs: Mapping[str, Sequence[Array]]
) -> Iterator[str]:
    """Yields a sentence for each wrong layer. `jobs` has the channels of each layer's jobs."""
    names = Counter(layer.name for layer in layers)
    for layer in layers:
        if (
            layer.name in jobs
            and names[layer.name] == 1
            and layer.type in (*_OPERANDS, *_RECURRENT)
        ):
            source = _channels(model, layer)
            if source and (part := _odd_part(source, jobs[layer.name], layer.type in _RECURRENT)):
                yield f"{layer}, has a channel whose {part} the source does not have"
