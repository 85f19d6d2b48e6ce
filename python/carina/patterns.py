"""Kinds of random input. One kind alone leaves much of a network untried.

Loud noise saturates the later layers of a trained network, faint noise never reaches a clamp, and a
pooled noise is all but constant. Each function returns levels, of which 0 to 1 is the range of the
input's type; `rest` is the level of a real zero.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from carina.tflite import Array

Shape = Sequence[int]


def _smooth(rng: Generator, shape: Shape, rest: float) -> Array:
    """Slopes between a few random points on each axis, like a blurred picture."""
    levels = np.asarray(rng.uniform(-0.2, 1.2, [min(n, int(rng.integers(2, 7))) for n in shape]))
    for axis, length in enumerate(shape):
        places = np.linspace(0, levels.shape[axis] - 1, length)
        below, above = (levels.take(f(places).astype(int), axis) for f in (np.floor, np.ceil))
        levels = below + (above - below) * (places % 1).reshape(-1, *[1] * len(shape[axis + 1 :]))
    return levels


def _sparse(rng: Generator, shape: Shape, rest: float) -> Array:
    """Zeros, with a few values of any size."""
    return np.where(rng.random(shape) < rng.uniform(0.02, 0.3), rng.random(shape), rest)


def _faint(rng: Generator, shape: Shape, rest: float) -> Array:
    """Noise of one to a few dozen steps of 8 bits, about a level near zero."""
    return np.asarray(rng.normal(rest + rng.normal(0, 0.05), 2 ** rng.uniform(-8, -4), shape))


def _constant(rng: Generator, shape: Shape, rest: float) -> Array:
    """One level for each index of the last axis, like a picture of one colour."""
    return np.broadcast_to(rng.random(shape[-1:]), shape)


def _extreme(rng: Generator, shape: Shape, rest: float) -> Array:
    """Only the two ends of the range."""
    return np.asarray(rng.random(shape) < rng.uniform(0.1, 0.9), float)


PATTERNS: tuple[Callable[[Generator, Shape, float], Array], ...] = (
    _smooth,
    _sparse,
    _faint,
    _constant,
    _extreme,
)
