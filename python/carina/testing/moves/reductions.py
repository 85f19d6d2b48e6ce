"""Moves that combine whole axes: reductions, matrix products and recurrent layers."""

from functools import partial

from ai_edge_litert import schema_py_generated as schema

from carina.testing.graph_builder import Value
from carina.testing.random_graph import (
    BYTE_TYPES,
    DEPTHS,
    MOST_MACS,
    WITH_INT32,
    Move,
    RandomGraph,
    require,
)


def _reduce(kind: str, g: RandomGraph, x: Value) -> Value:
    rank = len(x.shape)
    axes = g.dice.sample(range(rank), g.dice.randint(1, min(rank, 3)))
    if rank == 4 and g.chance(0.4):
        axes = [1, 2]
    axes = [axis - rank * g.chance(0.2) for axis in axes]
    return g.op(kind, x, axes, keep_dims=len(axes) == rank or g.chance(0.6))


def _arg_max(g: RandomGraph, x: Value) -> Value:
    dtype = g.dice.choice(("int32", "int64"))
    axis = -1 if g.chance(0.8) else g.axis(x)
    code = getattr(schema.TensorType, dtype.upper())
    return g.op("ARG_MAX", x, axis, dtype=dtype, output_type=code)


def _softmax(kind: str, g: RandomGraph, x: Value) -> Value:
    beta = g.dice.choice((1.0, 1.0, 1.0, 0.5, 2.0))
    require(beta * x.scale > 2.0**-20 and x.shape[-1] < 500)  # Else the reference kernel aborts.
    return g.op(kind, x, beta=beta) if kind == "SOFTMAX" else g.op(kind, x)


def _fully_connected(g: RandomGraph, x: Value) -> Value:
    depth = g.dice.choice((*DEPTHS, 100, 130, 257))
    if g.chance(0.3):
        x = g.reshape(x, (x.shape[0], x.sample.size // x.shape[0]))
    require(x.sample.size * depth <= MOST_MACS)
    return g.fully_connected(
        x,
        depth,
        activation=g.activation(),
        per_channel=g.chance(0.3),
        bias=g.dice.choice(("auto", "auto", "int32", None)),
        keep_num_dims=g.chance(0.5),
    )


def _with_computed_weights(g: RandomGraph, x: Value) -> Value:
    weights = g.input(
        (g.dice.choice(DEPTHS), x.shape[-1]), "int8", (0.01, g.dice.choice((0, 0, 6, -40)))
    )
    require(x.sample.size * weights.shape[0] <= MOST_MACS // 10)
    return g.op("FULLY_CONNECTED", x, weights, None)


def _batch_matmul(g: RandomGraph, x: Value) -> Value:
    left, right = g.chance(0.25), g.chance(0.4)
    inner, outer = x.shape[-2 if left else -1], g.dice.choice(DEPTHS[:11])
    require(x.sample.size * outer <= MOST_MACS // 10 and x.sample.size // inner <= 300)
    batches = x.shape[:-2] if g.chance(0.7) else ()
    y = g.partner(x, (*batches, *((outer, inner) if right else (inner, outer))))
    return g.op("BATCH_MATMUL", x, y, adj_x=left, adj_y=right)


def _lstm(g: RandomGraph, x: Value) -> Value:
    require(max(x.shape[:2]) <= 8 and x.shape[2] <= 64 and 0.002 < x.scale < 0.2)
    units = g.dice.choice(DEPTHS[:12])
    return g.lstm(x, units, time_major=g.chance(0.3), cell_clip=g.dice.choice((0, 10, 1)))


def _svdf(g: RandomGraph, x: Value) -> Value:
    require(x.shape[0] <= 4)
    return g.svdf(x, g.dice.choice(DEPTHS[:11]), g.dice.randint(1, 9), g.dice.choice((1, 1, 2)))


MOVES = (
    Move("MEAN", partial(_reduce, "MEAN"), weight=2.5),
    Move("SUM", partial(_reduce, "SUM"), WITH_INT32),
    *(Move(kind, partial(_reduce, kind)) for kind in ("REDUCE_MAX", "REDUCE_MIN")),
    Move("ARG_MAX", _arg_max, BYTE_TYPES, range(2, 5)),
    Move("SOFTMAX", partial(_softmax, "SOFTMAX"), ranks=range(1, 5), weight=2, streams=True),
    Move("LOG_SOFTMAX", partial(_softmax, "LOG_SOFTMAX"), BYTE_TYPES, (2, 3, 4), weight=0.5),
    Move("FULLY_CONNECTED", _fully_connected, weight=4),
    Move("FULLY_CONNECTED", _with_computed_weights, ("int8",), (2, 3)),
    Move("BATCH_MATMUL", _batch_matmul, ("int8", "int16"), (2, 3, 4), weight=2),
    Move("UNIDIRECTIONAL_SEQUENCE_LSTM", _lstm, ("int8",), (3,), weight=6),
    Move("SVDF", _svdf, ("int8",), (2,), weight=4),
)
