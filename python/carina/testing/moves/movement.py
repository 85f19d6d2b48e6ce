"""Moves that only rearrange values. In a row, they make views of views."""

from functools import partial
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from carina.testing.graph_builder import Value
from carina.testing.random_graph import BYTE_TYPES, WITH_INT32, Move, RandomGraph, require


def _divisors(number: int, most: int) -> list[int]:
    return [each for each in range(1, min(number, most) + 1) if number % each == 0]


def _reshape(g: RandomGraph, x: Value) -> Value:
    shape, rest = [], x.sample.size
    if g.chance(0.5):
        shape, rest = [x.shape[-1]], rest // x.shape[-1]
    rank = g.dice.choice((2, 3, 4, 4, 4, 4, 5))
    batch = [1] if rank > 2 and g.chance(0.8) else []
    while len(shape) + len(batch) < rank - 1:
        shape.insert(0, g.dice.choice(_divisors(rest, 64)))
        rest //= shape[0]
    return g.reshape(x, [*batch, rest, *shape])


def _computed_reshape(g: RandomGraph, x: Value) -> Value:
    """Flattens to a shape worked out in the graph, as Keras leaves it, and adds a FILL."""
    shape = g.op("SHAPE", x, dtype="int32", out_type=schema.TensorType.INT32)
    batch = g.op("STRIDED_SLICE", shape, [0], [1], [1], shrink_axis_mask=1)
    flat = g.op("PACK", batch, x.sample.size // x.shape[0], values_count=2)
    y = g.op("RESHAPE", x, flat, dtype=x.dtype, quantisation=x.quantisation)
    if x.dtype != "int8" or g.chance(0.5):
        return y
    value = g.random_constant((), x.dtype, x.quantisation)
    return g.op("ADD", y, g.op("FILL", flat, value, dtype=x.dtype, quantisation=x.quantisation))


def _squeeze(g: RandomGraph, x: Value) -> Value:
    ones = [axis for axis, length in enumerate(x.shape) if length == 1]
    require(ones)
    return g.op("SQUEEZE", x, squeeze_dims=[g.dice.choice(ones)])


def _transpose(g: RandomGraph, x: Value) -> Value:
    first = int(g.chance(0.7))
    rest = range(first, len(x.shape))
    return g.op("TRANSPOSE", x, [*range(first), *g.dice.sample(rest, len(rest))])


def _between_transposes(g: RandomGraph, x: Value) -> Value:
    """Work in NCHW, as converters from PyTorch leave it."""
    y = g.op("TRANSPOSE", x, [0, 3, 1, 2])
    match g.dice.randrange(4):
        case 0:
            y = g.op("PAD", y, [[0, 0], [0, 0], [1, 1], [1, 0]])
        case 1:
            y = g.op("ADD", y, g.partner(y, (x.shape[3], 1, 1)), pot_scale_int16=False)
        case 2:
            y = g.concatenate([y, g.op("RELU", y)], axis=1)
    return g.op("TRANSPOSE", y, [0, 2, 3, 1])


def _ranges(g: RandomGraph, x: Value) -> tuple[list[int], list[int]]:
    cuts = [sorted(g.dice.sample(range(n + 1), 2)) if g.chance(0.45) else [0, n] for n in x.shape]
    return [begin for begin, _ in cuts], [end for _, end in cuts]


def _slice(g: RandomGraph, x: Value) -> Value:
    begins, ends = _ranges(g, x)
    sizes = [-1 if g.chance(0.1) else end - begin for begin, end in zip(begins, ends, strict=True)]
    return g.op("SLICE", x, begins, sizes)


def _strided_slice(g: RandomGraph, x: Value) -> Value:
    begins, ends = _ranges(g, x)
    steps = [g.dice.choice((1, 1, 1, 1, 1, 1, 2, 2, 3, -1)) for _ in x.shape]
    for axis, length in enumerate(x.shape):
        if steps[axis] < 0:
            begins[axis], ends[axis] = ends[axis] - 1, begins[axis] - 1 - length
        elif g.chance(0.15):
            begins[axis] -= length

    def mask(probability: float) -> int:
        return sum(g.chance(probability) << axis for axis, step in enumerate(steps) if step == 1)

    shrunk = mask(0.08)
    y = g.op(
        "STRIDED_SLICE",
        x,
        begins,
        ends,
        steps,
        begin_mask=mask(0.2) & ~shrunk,
        end_mask=mask(0.2),
        shrink_axis_mask=shrunk,
    )
    require(y.shape)
    return y


def _split(g: RandomGraph, x: Value) -> list[Value]:
    axis = g.axis(x)
    counts = _divisors(x.shape[axis], 4)[1:]
    require(counts)
    return g.split(x, g.dice.choice(counts), axis)


def _split_unevenly(g: RandomGraph, x: Value) -> list[Value]:
    axis = g.axis(x)
    require(x.shape[axis] > 2)
    cuts = sorted(g.dice.sample(range(1, x.shape[axis]), g.dice.randint(1, 2)))
    sizes = np.diff([0, *cuts, x.shape[axis]]).tolist()
    if g.chance(0.2):
        sizes[-1] = -1
    return g.ops("SPLIT_V", x, sizes, axis, count=len(sizes), num_splits=len(sizes))


def _unpack(g: RandomGraph, x: Value) -> list[Value]:
    axis = g.axis(x)
    require(x.shape[axis] <= 4)
    return g.ops("UNPACK", x, count=x.shape[axis], num=x.shape[axis], axis=axis)


def _concatenate(g: RandomGraph, x: Value) -> Value:
    axis = len(x.shape) - 1 if g.chance(0.5) else g.dice.randrange(len(x.shape))

    def others(y: Value) -> tuple[int, ...]:
        return len(y.shape), *y.shape[:axis], *y.shape[axis + 1 :]

    shapes = [y.shape for y in g.maps if others(y) == others(x)]
    shapes.append((*x.shape[:axis], g.dice.choice((1, 3, 16)), *x.shape[axis + 1 :]))
    # Only the uint8 kernel rescales its inputs.
    alike = x.dtype != "uint8" or g.chance(0.5)
    parts = [
        x,
        *(g.partner(x, g.dice.choice(shapes), alike=alike) for _ in range(g.dice.randint(1, 3))),
    ]
    g.dice.shuffle(parts)
    return g.op("CONCATENATION", *parts, axis=axis - len(x.shape) * g.chance(0.3))


def _pack(g: RandomGraph, x: Value) -> Value:
    parts = [x, *(g.partner(x, alike=True) for _ in range(g.dice.randint(0, 2)))]
    g.dice.shuffle(parts)
    return g.op("PACK", *parts, values_count=len(parts), axis=g.dice.randint(0, len(x.shape)))


def _pad(kind: str, g: RandomGraph, x: Value) -> Value:
    symmetric = g.chance(0.5)
    room = [min(3, n - (not symmetric)) if kind == "MIRROR_PAD" else 3 for n in x.shape]
    sides = [
        [g.dice.randint(0, most), g.dice.randint(0, most)]
        if g.chance(0.5 if axis else 0.1)
        else [0, 0]
        for axis, most in enumerate(room)
    ]
    amounts = g.constant(sides, "int64" if g.chance(0.1) else "int32")
    if kind == "MIRROR_PAD":
        return g.op(kind, x, amounts, mode="SYMMETRIC" if symmetric else "REFLECT")
    if kind == "PADV2":
        return g.op(kind, x, amounts, g.random_constant((1,), x.dtype, x.quantisation))
    return g.op(kind, x, amounts)


def _tile(g: RandomGraph, x: Value) -> Value:
    return g.op("TILE", x, [g.dice.choice((1, 1, 1, 2, 3)) for _ in x.shape])


def _look_up(g: RandomGraph, x: Value) -> Value:
    """A GATHER whose indices come from an ARG_MAX, and so are valid for every input."""
    axis, dtype = g.axis(x), g.dice.choice(("int32", "int32", "int64"))
    require(x.shape[axis] <= 200)
    batch = x.shape[:1] if axis % len(x.shape) > 0 and g.chance(0.3) else ()
    lists = [g.dice.randint(1, 6) for _ in range(g.dice.randint(1, 2))]
    scores = g.input((*batch, *lists, x.shape[axis]), "int8", (0.1, 0))
    code = getattr(schema.TensorType, dtype.upper())
    indices = g.op("ARG_MAX", scores, -1, dtype=dtype, output_type=code)
    rows = g.random_constant(x.shape, x.dtype, x.quantisation) if g.chance(0.3) else x
    alike: dict[str, Any] = {"dtype": x.dtype, "quantisation": x.quantisation}
    return g.op("GATHER", rows, indices, axis=axis, batch_dims=len(batch), **alike)


def _gather(g: RandomGraph, x: Value) -> Value:
    axis = -1 if g.chance(0.6) else g.axis(x)
    length = x.shape[axis]
    require(length <= 200)
    match g.dice.randrange(4):
        case 0:
            indices = g.dice.sample(range(length), length)
        case 1:
            indices = list(range(g.dice.randrange(min(2, length)), length, 2))
        case 2 if len(x.shape) > 1:
            return g.op("GATHER", x, g.dice.randrange(length), axis=axis)
        case _:
            indices = g.dice.choices(range(length), k=g.dice.randint(1, 9))
    return g.op("GATHER", x, indices, axis=axis)


def _channel_shuffle(g: RandomGraph, x: Value) -> Value:
    groups = g.dice.choice(_divisors(x.shape[3], 4))
    y = g.op(
        "TRANSPOSE", g.reshape(x, (*x.shape[:3], groups, x.shape[3] // groups)), [0, 1, 2, 4, 3]
    )
    return g.reshape(y, x.shape)


def _blocks(kind: str, g: RandomGraph, x: Value) -> Value:
    return g.op(kind, x, block_size=g.dice.choice((2, 2, 2, 3, 4)))


MOVES = (
    Move("RESHAPE", _reshape, WITH_INT32, weight=4),
    Move("SHAPE", _computed_reshape, weight=0.5),
    Move("SQUEEZE", _squeeze, WITH_INT32, range(2, 6), weight=0.7),
    Move("EXPAND_DIMS", lambda g, x: g.op("EXPAND_DIMS", x, g.axis(x)), WITH_INT32, (1, 2, 3), 2),
    Move("TRANSPOSE", _transpose, WITH_INT32, weight=3),
    Move("TRANSPOSE", _between_transposes, ranks=(4,)),
    Move("TRANSPOSE", _channel_shuffle, ranks=(4,), weight=0.7),
    Move("SLICE", _slice, weight=2, streams=True),
    Move("STRIDED_SLICE", _strided_slice, weight=2.5),
    Move("SPLIT", _split, weight=2, streams=True),
    Move("SPLIT_V", _split_unevenly),
    Move("UNPACK", _unpack, ranks=range(2, 6)),
    Move("CONCATENATION", _concatenate, weight=4, streams=True),
    Move("PACK", _pack, ranks=range(1, 5)),
    Move("PAD", partial(_pad, "PAD"), weight=1.5, streams=True),
    Move("PADV2", partial(_pad, "PADV2"), weight=0.7, streams=True),
    Move("MIRROR_PAD", partial(_pad, "MIRROR_PAD"), WITH_INT32),
    Move("TILE", _tile),
    Move("REVERSE_V2", lambda g, x: g.op("REVERSE_V2", x, [g.axis(x)])),
    Move("GATHER", _gather, weight=1.5),
    Move("GATHER", _look_up, WITH_INT32, range(1, 5), weight=1.5, u85=True),
    Move("DEPTH_TO_SPACE", partial(_blocks, "DEPTH_TO_SPACE"), BYTE_TYPES, (4,), weight=2),
    Move("SPACE_TO_DEPTH", partial(_blocks, "SPACE_TO_DEPTH"), BYTE_TYPES, (4,), weight=3),
)
