"""TOSA moves that sum or slide a window: convolutions, MATMUL, pools and RESIZE."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from carina import tosa
from carina.testing.random_graph import DEPTHS, MOST_ELEMENTS, MOST_MACS, require
from carina.testing.random_tosa import Move, RandomTosa
from carina.testing.tosa_builder import BILINEAR, NEAREST, Shape, Value, accumulator_of, limits


def _each_axis(g: RandomTosa, count: int, usual: Shape, odd: Shape) -> list[int]:
    if g.chance(0.2):
        return [g.dice.choice(odd) for _ in range(count)]
    return [g.dice.choice(usual)] * count


def _fit(
    g: RandomTosa, x: Value, spans: Shape, strides: Shape, beyond: int = 0
) -> tuple[Value, list[int]]:
    """Pads for a window. So that the strides divide, it trims the padding or slices the input.

    The padding may be `beyond` more than the widest that still lets a window touch the input.
    """
    pads, sizes, style = [], list(x.shape), g.dice.choice(("same", "same", "valid", "any"))
    for axis, (span, stride) in enumerate(zip(spans, strides, strict=True), 1):
        before, after = (0, 0) if style == "valid" else ((span - 1) // 2, span // 2)
        if style == "any":
            before, after = (g.dice.randrange(span + beyond) for _ in range(2))
        require(sizes[axis] + before + after >= span)
        rest = (sizes[axis] + before + after - span) % stride
        sizes[axis] -= max(rest - after, 0)
        pads += [before, max(after - rest, 0)]
    return x if sizes == list(x.shape) else g.slice(x, [0] * len(sizes), sizes), pads


def _weights(g: RandomTosa, x: Value, shape: Shape) -> Value:
    """Returns weights that are dense, sparse, clustered or extreme, and sometimes of four bits."""
    require(math.prod(shape) <= MOST_ELEMENTS)
    if x.dtype == "int8" and g.chance(0.12):
        return g.constant(g.noise(shape, (-7, 7)), "int4")
    weights = np.clip(g.rng.normal(0, 40, shape).round(), -127, 127)
    match g.dice.randrange(8):
        case 0:
            weights *= g.rng.random(shape) < 0.3
        case 1:
            weights = g.rng.choice(g.noise([7], (-127, 127)), shape)
        case 2:
            weights = g.noise(shape, limits("int8"))
    return g.constant(weights, "int8", g.zero_point("int8") if g.wild() else 0)


def _convolve(
    g: RandomTosa, kind: str, x: Value, depth: int, kernel: Shape, **window: Shape
) -> Value:
    channels, depthwise = x.shape[-1], kind == "DEPTHWISE_CONV2D"
    weights = _weights(
        g, x, (*kernel, channels, depth) if depthwise else (depth, *kernel, channels)
    )
    reach = weights.reach * x.reach * g.dice.choice((0, 1, 1, 4)) // 4
    count = 1 if g.wild() else depth * channels if depthwise else depth
    bias = g.random_constant([count], accumulator_of(x.dtype), (-reach, reach))
    y = g.conv(kind, x, depth, kernel, weights=weights, bias=bias, **window)
    require(math.prod(y.shape) <= MOST_ELEMENTS)
    require(math.prod(y.shape[:-1]) * math.prod(weights.shape) <= MOST_MACS)
    return g.finish(y, x.dtype, per_channel=g.chance(0.7))


def _conv(kind: str, g: RandomTosa, x: Value) -> Value:
    axes = len(x.shape) - 2
    kernel = _each_axis(g, axes, (1, 1, 3, 3, 3, 2, 5), (1, 1, 2, 3, 4, 5, 7, 9))
    stride = _each_axis(g, axes, (1, 1, 1, 2), (1, 1, 2, 2, 3, 4, 5))
    dilation = _each_axis(g, axes, (1, 1, 1, 1, 1, 2), (1, 1, 2, 3, 4))
    if g.chance(0.04):
        kernel[g.dice.randrange(axes)] = g.dice.choice((17, 33, 65, 70))
    spans = [(taps - 1) * apart + 1 for taps, apart in zip(kernel, dilation, strict=True)]
    x, pad = _fit(g, x, spans, stride, beyond=2 * g.wild())
    depth = g.dice.choice((1, 1, 1, 1, 2, 3) if kind == "DEPTHWISE_CONV2D" else DEPTHS)
    return _convolve(g, kind, x, depth, kernel, pad=pad, stride=stride, dilation=dilation)


def _channels_first(g: RandomTosa, x: Value) -> Value:
    """A convolution as PyTorch has it, between two transposes."""
    return g.transpose(_conv("CONV2D", g, g.keep(g.transpose(x, (0, 2, 3, 1)))), (0, 3, 1, 2))


def _conv1d(g: RandomTosa, x: Value) -> Value:
    batch, channels, length = x.shape
    x, taps = (
        g.reshape(g.transpose(x, (0, 2, 1)), (batch, 1, length, channels)),
        g.dice.randint(1, 7),
    )
    stride = 1, g.dice.choice((1, 1, 2))
    x, pad = _fit(g, x, (1, taps), stride)
    y = _convolve(g, "CONV2D", x, g.dice.choice(DEPTHS), (1, taps), pad=pad, stride=stride)
    return g.transpose(g.reshape(y, (batch, *y.shape[2:])), (0, 2, 1))


def _linear(g: RandomTosa, x: Value) -> Value:
    rows, depth = math.prod(x.shape[:-1]), g.dice.choice(DEPTHS)
    flat = g.reshape(x, (*g.dice.choice(((rows, 1, 1), (1, rows, 1), (1, 1, rows))), x.shape[-1]))
    return g.reshape(_convolve(g, "CONV2D", flat, depth, (1, 1)), (*x.shape[:-1], depth))


def _groups(g: RandomTosa, x: Value) -> Value:
    count, depth = g.dice.randint(2, 3), g.dice.choice(DEPTHS[:8])
    require(x.shape[3] % count == 0)
    size = (*x.shape[:3], x.shape[3] // count)
    slices = (g.slice(x, (0, 0, 0, size[3] * number), size) for number in range(count))
    parts = [_convolve(g, "CONV2D", each, depth, (3, 3), pad=[1] * 4) for each in slices]
    require(len({each.dtype for each in parts}) == 1)
    return g.concat(parts, 3)


def _transpose_conv(g: RandomTosa, x: Value) -> Value:
    kernel = _each_axis(g, 2, (2, 2, 3, 3, 4), (1, 2, 3, 4, 5))
    stride = _each_axis(g, 2, (1, 2, 2, 2), (1, 1, 2, 2, 3, 4))
    out_pad = [0] * 4
    if g.chance(0.6):
        out_pad = [g.dice.randint(1 - taps, 2 * g.wild()) for taps in kernel for _ in range(2)]
    depth = g.dice.choice(DEPTHS[:10])
    return _convolve(g, "TRANSPOSE_CONV2D", x, depth, kernel, stride=stride, out_pad=out_pad)


def _matmul(g: RandomTosa, x: Value) -> Value:
    (batch, rows, terms), columns = x.shape, g.dice.choice(DEPTHS[:10])
    if g.chance(0.15):
        a, b = x, g.transpose(x, (0, 2, 1))
    elif g.chance(0.3):
        a, b = g.partner(x, (batch, columns, rows)), x
    else:
        a, b = x, g.partner(x, (batch, terms, columns))
    shape, reach = (batch, a.shape[1], b.shape[2]), a.reach * b.reach * a.shape[2]
    require(math.prod(shape) * a.shape[2] <= MOST_MACS // 10)
    operands, wide = (a, b, g.zero_of(a), g.zero_of(b)), accumulator_of(x.dtype)
    y = g.op("MATMUL", *operands, shape=shape, dtype=wide, bounds=(-reach, reach))
    return g.finish(y, x.dtype)


def _pool(kind: str, g: RandomTosa, x: Value) -> Value:
    kernel = _each_axis(g, 2, (2, 2, 3, 3, 5), (1, 1, 2, 3, 4, 7, 9, 11))
    stride = _each_axis(g, 2, (1, 2, 2), (1, 1, 2, 3, 4, 5))
    if g.chance(0.15):
        kernel, stride, pad = list(x.shape[1:3]), [1, 1], [0] * 4
        require(math.prod(kernel) < 2**14)  # An int16 sum has to fit the scaling.
    else:
        x, pad = _fit(g, x, kernel, stride)
    lengths = (
        (x.shape[1 + axis] + sum(pad[2 * axis :][:2]) - kernel[axis]) // stride[axis] + 1
        for axis in range(2)
    )
    shape = x.shape[0], *lengths, x.shape[3]
    pool = partial(g.op, kind, x, shape=shape, kernel=kernel, stride=stride, pad=pad)
    if kind == "MAX_POOL2D":
        return pool()
    result = replace(x, zero_point=g.zero_point(x.dtype)) if g.chance(0.3) else x
    sums = tosa.TYPES.index("int32")
    y = pool(g.zero_of(x), g.zero_of(result), bounds=limits(x.dtype), acc_type=sums)
    return replace(y, zero_point=result.zero_point)


def _resize(g: RandomTosa, x: Value) -> Value:
    mode, corners = g.dice.choice((NEAREST, BILINEAR)), g.chance(0.25)
    factors = _each_axis(g, 2, (2, 2, 2, 4), (1, 2, 2, 3, 4, 8))
    scale, offset, border, lengths = [], [], [], []
    for length, factor in zip(x.shape[1:3], factors, strict=True):
        # Either the corners are aligned, or the pixels' centres, or the first corners alone.
        up, down, start = (
            (factor, 1, 0) if corners or g.chance(0.3) else (2 * factor, 2, 1 - factor)
        )
        size = (length - 1) * factor + 1 if corners else length * factor
        if g.chance(g.wildness / 2):
            up, down = g.dice.randint(1, 7), g.dice.randint(1, 7)
            start = g.dice.randrange(-up, up)
            size = max(((length - 1) * up - start) // down + 1, 1)
        scale += [up, down]
        offset.append(start)
        lengths.append(size)
        border.append((size - 1) * down + start - (length - 1) * up)
        require(border[-1] < up and max(length, size) < 2**14)
    lists = (g.constant(each, "shape") for each in (scale, offset, border))
    resize = partial(g.op, "RESIZE", x, *lists, shape=(x.shape[0], *lengths, x.shape[3]), mode=mode)
    if mode == NEAREST:
        return resize()
    total, (low, high) = scale[0] * scale[2], x.bounds
    y = resize(dtype=accumulator_of(x.dtype), bounds=(low * total, high * total))
    require(math.prod(y.shape) <= MOST_ELEMENTS)
    if g.wild():
        return g.finish(y, x.dtype)
    return replace(g.rescale(y, 1 / total, x.dtype, rounding=g.rounding()), zero_point=x.zero_point)


MOVES = (
    Move("CONV2D", partial(_conv, "CONV2D"), ranks=[4], weight=8, streams=True),
    Move("CONV2D", _channels_first, ranks=[4], weight=3),
    Move("CONV2D", _conv1d, ranks=[3], weight=2),
    Move("CONV2D", _linear, ranks=range(1, 6), weight=2),
    Move("CONV2D", _groups, ranks=[4], streams=True),
    Move("CONV3D", partial(_conv, "CONV3D"), ranks=[5], weight=2),
    Move("DEPTHWISE_CONV2D", partial(_conv, "DEPTHWISE_CONV2D"), ranks=[4], weight=4, streams=True),
    Move("TRANSPOSE_CONV2D", _transpose_conv, ranks=[4], weight=2, streams=True),
    Move("MATMUL", _matmul, ["int8"], [3], weight=3),
    Move("AVG_POOL2D", partial(_pool, "AVG_POOL2D"), ranks=[4], weight=2, streams=True),
    Move("MAX_POOL2D", partial(_pool, "MAX_POOL2D"), ranks=[4], weight=2, streams=True),
    Move("RESIZE", _resize, ranks=[4], weight=2, streams=True),
)
