"""Moves with a sliding window: convolutions, pools and resizes."""

import math
from functools import partial
from typing import Any

from carina.testing.graph_builder import Value
from carina.testing.random_graph import DEPTHS, MOST_ELEMENTS, MOST_MACS, Move, RandomGraph, require


def _pair(g: RandomGraph, usual: tuple[int, ...], odd: tuple[int, ...]) -> tuple[int, int]:
    if g.chance(0.2):
        return g.dice.choice(odd), g.dice.choice(odd)
    both = g.dice.choice(usual)
    return both, both


def _window(g: RandomGraph, x: Value, kernels: tuple[int, ...], dilates: bool) -> dict[str, Any]:
    kernel = _pair(g, kernels, (1, 1, 2, 3, 4, 5, 7, 9, 11))
    stride = _pair(g, (1, 1, 1, 1, 2), (1, 1, 2, 2, 3, 4, 5))
    dilation = _pair(g, (1, 1, 1, 1, 1, 2), (1, 1, 2, 3, 4)) if dilates else (1, 1)
    if g.chance(0.05):
        long = g.dice.choice((17, 33, 65, 70, 260))
        kernel = g.dice.choice(((long, 1), (1, long), (long, 2)))
    elif g.chance(0.05):
        stride, dilation = (g.dice.randint(1, 9), g.dice.randint(1, 9)), (1, 1)
    elif dilates and g.chance(0.03):
        dilation = g.dice.randint(1, 12), g.dice.randint(1, 12)
    fits = all((k - 1) * d < n for k, d, n in zip(kernel, dilation, x.shape[1:3], strict=True))
    padding = "VALID" if fits and g.chance(0.3) else "SAME"
    window = {"kernel": kernel, "stride": stride, "padding": padding, "activation": g.activation()}
    return window | {"dilation": dilation} if dilates else window


def _constants(g: RandomGraph) -> dict[str, Any]:
    return {"per_channel": g.chance(0.75), "bias": "int32" if g.chance(0.25) else "auto"}


def _convolution(g: RandomGraph, x: Value) -> Value:
    window, depth, groups = _window(g, x, (1, 1, 3, 3, 3, 5), True), g.dice.choice(DEPTHS), 1
    if g.chance(0.3):
        depth = x.shape[3]
    elif g.chance(0.1):
        depth = g.dice.choice((64, 80, 130, 192))
    if x.dtype != "uint8" and g.chance(0.12):
        groups = g.dice.choice([n for n in range(1, 9) if x.shape[3] % n == 0])
        depth = groups * g.dice.choice((1, 2, 3, 8, 16))
    require(x.sample.size * depth * math.prod(window["kernel"]) <= MOST_MACS)
    return g.conv(x, depth, groups=groups, **window, **_constants(g))


def _depthwise(g: RandomGraph, x: Value) -> Value:
    multiplier = g.dice.choice((2, 3, 8)) if g.chance(0.2) else 1
    window = _window(g, x, (3, 3, 3, 5, 1), True)
    require(x.sample.size * multiplier * math.prod(window["kernel"]) <= MOST_MACS)
    return g.depthwise(x, multiplier=multiplier, per_channel=g.chance(0.75), **window)


def _transpose_convolution(g: RandomGraph, x: Value) -> Value:
    kernel, stride = _pair(g, (2, 3, 3, 4), (1, 2, 3, 5)), _pair(g, (1, 2, 2, 2), (1, 2, 3, 4))
    depth, padding = g.dice.choice(DEPTHS[:11]), g.dice.choice(("SAME", "VALID"))
    require(x.sample.size * depth * math.prod(kernel) <= MOST_MACS)
    constants = _constants(g)
    if g.chance(0.2):
        constants["bias"] = None
    return g.transpose_conv(
        x, depth, kernel, stride, padding=padding, activation=g.activation(), **constants
    )


def _pool(kind: str, g: RandomGraph, x: Value) -> Value:
    if g.chance(0.1):
        return g.pool(kind, x, (x.shape[1], x.shape[2]), 1)
    return g.pool(kind, x, **_window(g, x, (2, 2, 3), False))


def _padded_window(g: RandomGraph, x: Value) -> Value:
    """An explicit PAD before a VALID window, as converters from PyTorch write it."""
    sides = [[g.dice.randint(0, 2), g.dice.randint(0, 2)] for _ in range(2)]
    padded = g.op("PAD", x, [[0, 0], *sides, [0, 0]])
    require(min(padded.shape[1:3]) >= 3 and padded.sample.size * 9 * 16 <= MOST_MACS)
    stride = g.dice.choice((1, 1, 2))
    match g.dice.choice(("CONV", "DEPTHWISE", "MAX", "AVERAGE")):
        case "CONV":
            return g.conv(padded, g.dice.choice(DEPTHS[:11]), 3, stride, padding="VALID")
        case "DEPTHWISE":
            return g.depthwise(padded, 3, stride, padding="VALID")
        case kind:
            return g.pool(kind, padded, 3, stride)


def _space_to_batch_dilation(g: RandomGraph, x: Value) -> Value:
    rate, same = g.dice.choice((2, 2, 3, 4)), g.chance(0.7)
    require(x.dtype != "int16" and (same or min(x.shape[1:3]) > 2 * rate))
    require(x.sample.size * 9 * 16 <= MOST_MACS)
    extra, halo = [-length % rate for length in x.shape[1:3]], rate * same
    y = g.op("SPACE_TO_BATCH_ND", x, [rate, rate], [[halo, halo + more] for more in extra])
    if g.chance(0.5):
        y = g.conv(y, g.dice.choice(DEPTHS[:11]), 3, padding="VALID")
    else:
        y = g.depthwise(y, 3, padding="VALID")
    return g.op("BATCH_TO_SPACE_ND", y, [rate, rate], [[0, more] for more in extra])


def _resize(kind: str, g: RandomGraph, x: Value) -> Value:
    factors = _pair(g, (2, 2, 2, 2, 4, 8, 3), (1, 2, 3, 4, 5))
    mode = g.dice.choice(("plain", "align_corners", "half_pixel_centers"))
    corners = int(mode == "align_corners")
    size = [(n - corners) * f + corners for n, f in zip(x.shape[1:3], factors, strict=True)]
    if g.chance(0.1):
        size = [g.dice.randint(1, 20), g.dice.randint(1, 20)]
    require(math.prod(size) * x.shape[0] * x.shape[3] <= MOST_ELEMENTS)
    options: dict[str, Any] = {} if mode == "plain" else {mode: True}
    return g.op(kind, x, size, **options)


def _residual_block(g: RandomGraph, x: Value) -> Value:
    wide = g.dice.choice((8, 16, 24, 40))
    require(x.sample.size // x.shape[3] * wide <= MOST_ELEMENTS)
    y = g.depthwise(g.conv(x, wide, activation="RELU6"), g.dice.choice((3, 3, 5)))
    y = g.conv(y, x.shape[3])
    return g.concatenate([x, y]) if g.chance(0.25) else g.op("ADD", *g.dice.sample([x, y], 2))


_move = partial(Move, ranks=(4,), streams=True)
MOVES = (
    _move("CONV_2D", _convolution, weight=12),
    _move("CONV_2D", _residual_block, weight=2),
    _move("DEPTHWISE_CONV_2D", _depthwise, weight=7),
    _move("TRANSPOSE_CONV", _transpose_convolution, weight=2),
    _move("MAX_POOL_2D", partial(_pool, "MAX"), weight=2.5),
    _move("AVERAGE_POOL_2D", partial(_pool, "AVERAGE"), weight=2.5),
    _move("PAD", _padded_window, weight=2),
    _move("SPACE_TO_BATCH_ND", _space_to_batch_dilation, streams=False),
    _move("RESIZE_BILINEAR", partial(_resize, "RESIZE_BILINEAR"), weight=2),
    _move("RESIZE_NEAREST_NEIGHBOR", partial(_resize, "RESIZE_NEAREST_NEIGHBOR"), weight=2),
)
