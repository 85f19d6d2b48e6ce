"""TOSA moves that only move values."""

import math
from functools import partial

import numpy as np

from carina.testing.random_graph import MOST_ELEMENTS, require
from carina.testing.random_tosa import EVERY_TYPE, INTEGERS, MOST_AXES, Move, RandomTosa
from carina.testing.tosa_builder import Value


def _reshape(g: RandomTosa, x: Value) -> Value:
    """Shares the prime factors of the size out among any number of axes."""
    rank, left = g.dice.choice((1, 2, 3, 3, 4, 4, 4, 5, 6)), math.prod(x.shape)
    shape = [1] * rank
    if x.shape and g.chance(0.4):
        shape[-1], left = x.shape[-1], left // x.shape[-1]
    first = 1 if rank > 1 and g.chance(0.6) else 0
    for prime in (2, 3, 5, 7, 11, 13, 17):
        while left % prime == 0:
            shape[g.dice.randrange(first, rank)] *= prime
            left //= prime
    shape[g.dice.randrange(first, rank)] *= left
    return g.reshape(x, shape)


def _transpose(g: RandomTosa, x: Value) -> Value:
    rank = len(x.shape)
    if rank == 4 and g.chance(0.5):
        return g.transpose(x, g.dice.choice(((0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 1, 3))))
    return g.transpose(x, g.dice.sample(range(rank), rank))


def _shuffle(g: RandomTosa, x: Value) -> Value:
    """Splits an axis and swaps the halves, as a shuffle of channels does."""
    axis, groups = g.axis(x), g.dice.randint(2, 4)
    require(x.shape[axis] % groups == 0)
    split = g.reshape(x, (*x.shape[:axis], groups, x.shape[axis] // groups, *x.shape[axis + 1 :]))
    perms = [*range(axis), axis + 1, axis, *range(axis + 2, len(split.shape))]
    return g.reshape(g.transpose(split, perms), x.shape)


def _slice(g: RandomTosa, x: Value) -> Value:
    sizes = [g.dice.randint((n + 2) // 3, n) if g.chance(0.4) else n for n in x.shape]
    starts = [g.dice.randint(0, n - size) for n, size in zip(x.shape, sizes, strict=True)]
    return g.slice(x, starts, sizes)


def _pad(g: RandomTosa, x: Value) -> Value:
    axes = (1, 2) if len(x.shape) == 4 and g.chance(0.6) else (g.axis(x), g.axis(x))
    pads = g.noise((len(x.shape), 2), (0, 3)) * [[axis in axes] for axis in range(len(x.shape))]
    fill = g.zero_of(x) if g.chance(0.7) else g.random_constant([1], x.dtype)
    bounds = min(x.bounds[0], fill.bounds[0]), max(x.bounds[1], fill.bounds[1])
    shape = list(np.add(x.shape, pads.sum(1)))
    return g.op("PAD", x, g.constant(pads.ravel(), "shape"), fill, shape=shape, bounds=bounds)


def _concat(g: RandomTosa, x: Value) -> Value:
    axis, parts = g.dice.choice((len(x.shape) - 1, g.axis(x))), [x]
    for _ in range(g.dice.choice((0, 1, 1, 1, 1, 2, 3))):
        length = x.shape[axis] if g.chance(0.6) else g.dice.randint(1, 9)
        parts.append(g.partner(x, (*x.shape[:axis], length, *x.shape[axis + 1 :])))
    g.dice.shuffle(parts)
    return g.concat(parts, axis)


def _reverse(g: RandomTosa, x: Value) -> Value:
    return g.op("REVERSE", x, axis=g.axis(x))


def _tile(g: RandomTosa, x: Value) -> Value:
    return g.tile(x, [g.dice.randint(2, 3) if g.chance(0.35) else 1 for _ in x.shape])


def _computed_indices(g: RandomTosa, shape: tuple[int, int], rows: int) -> Value:
    require(math.prod(shape) * rows <= MOST_ELEMENTS)
    scores = g.input((*shape, rows))
    return g.op("ARGMAX", scores, shape=shape, dtype="int32", bounds=(0, rows - 1), axis=2)


def _gather(g: RandomTosa, x: Value, computed: bool = False) -> Value:
    (batch, rows, depth), count = x.shape, g.dice.randint(1, 12)
    require(batch * count * depth <= MOST_ELEMENTS)
    if computed:
        indices = _computed_indices(g, (batch, count), rows)
        x = g.random_constant(x.shape, x.dtype) if g.chance(0.3) else x
    else:
        indices = g.random_constant((batch, count), "int32", (0, rows - 1))
    return g.op("GATHER", x, indices, shape=(batch, count, depth))


def _scatter(g: RandomTosa, x: Value) -> Value:
    """No index may come twice, so a computed offset moves all of a constant list."""
    (batch, rows, depth), count = x.shape, g.dice.randint(1, min(x.shape[1], 12))
    slack = g.dice.randint(0, min(rows - count, 5))
    lists = [g.dice.sample(range(rows - slack), count) for _ in range(batch)]
    indices = g.constant(lists, "int32")
    if slack:
        indices = g.binary("ADD", indices, _computed_indices(g, (batch, 1), slack + 1))
    new = g.partner(x, (batch, count, depth))
    bounds = min(x.bounds[0], new.bounds[0]), max(x.bounds[1], new.bounds[1])
    return g.op("SCATTER", x, indices, new, bounds=bounds)


_move = partial(Move, types=EVERY_TYPE, ranks=range(1, MOST_AXES + 1))
MOVES = (
    Move("IDENTITY", lambda g, x: g.op("IDENTITY", x), EVERY_TYPE, weight=0.3),
    Move("RESHAPE", _reshape, EVERY_TYPE, weight=3),
    Move("GATHER", _gather, INTEGERS, [3]),
    Move("GATHER", partial(_gather, computed=True), INTEGERS, [3], weight=3, u85=True),
    Move("SCATTER", _scatter, INTEGERS, [3], weight=3, u85=True),
    _move("TRANSPOSE", _transpose, weight=4),
    _move("TRANSPOSE", _shuffle, ranks=range(1, MOST_AXES)),
    _move("SLICE", _slice, weight=2, streams=True),
    _move("PAD", _pad, weight=2, streams=True),
    _move("CONCAT", _concat, weight=2.5, streams=True),
    _move("REVERSE", _reverse, weight=0.7),
    _move("TILE", _tile, weight=0.7),
)
