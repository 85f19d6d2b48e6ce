"""A model being grown at random, and the moves that grow it."""

import math
import random
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from carina.errors import CarinaError, LiteRtError
from carina.testing.builder import Builder
from carina.testing.graph_builder import QUANTISED_TYPES, Quantisation, Shape, Value
from carina.testing.overflow import may_overflow
from carina.tflite import Array

BYTE_TYPES = ("int8", "uint8")
WITH_INT32 = (*QUANTISED_TYPES, "int32")
DEPTHS = (1, 2, 3, 4, 5, 8, 8, 12, 16, 16, 17, 24, 32, 33, 48)
MOST_ELEMENTS = 80_000
MOST_MACS = 3_000_000
# Below this, the bound of a RELU6 overflows in the reference kernels.
_LEAST_SCALE = 1e-8


class UnsuitableError(Exception):
    """The move does not apply to the tensor that it was given."""


def require(condition: object) -> None:
    """Abandons the move unless the condition holds."""
    if not condition:
        raise UnsuitableError


class RandomGraph(Builder):
    """A builder that also rolls dice, and can take a move back."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.dice = random.Random(seed)
        #: The feature maps that later moves may read.
        self.maps: list[Value] = []
        #: The chance that a scale or a zero point is an extreme one.
        self.wildness = self.dice.choice((0, 0, 0, 0.05, 0.3))

    def chance(self, probability: float) -> bool:
        """Returns true that often."""
        return self.dice.random() < probability

    def axis(self, x: Value) -> int:
        """Returns any axis, sometimes counted from the end."""
        require(x.shape)
        return self.dice.randrange(len(x.shape)) - len(x.shape) * self.chance(0.3)

    def activation(self) -> str:
        """Returns a fused activation."""
        return self.dice.choice(("NONE", "NONE", "NONE", "RELU", "RELU", "RELU6", "RELU_N1_TO_1"))

    def random_weights(self, shape: Shape) -> Array:
        """Returns weights that are dense, sparse, clustered or extreme: each compresses its way."""
        require(math.prod(shape) <= MOST_ELEMENTS)
        weights = super().random_weights(shape)
        match self.dice.randrange(8):
            case 0:
                return weights * (self.rng.random(shape) < 0.3)
            case 1:
                return np.asarray(self.rng.choice(self.rng.integers(-127, 128, 7), shape))
            case 2:
                return np.asarray(self.rng.integers(-127, 128, shape))
        return weights

    def choose_quantisation(self, sample: Array, dtype: str) -> Quantisation:
        """Mostly spans the sample, a little loosely or tightly; sometimes goes to an extreme."""
        scale, zero_point = super().choose_quantisation(sample, dtype)
        if self.chance(self.wildness):
            scale *= 2.0 ** self.dice.uniform(-6, 6)
        elif self.chance(0.1):
            scale = 2.0 ** math.ceil(math.log2(scale))  # Such scales make exact ties.
        else:
            scale *= self.dice.uniform(0.8, 1.25)
        if dtype != "int16" and self.chance(self.wildness):
            limits = np.iinfo(dtype)
            zero_point = self.dice.choice((limits.min, limits.max, 0))
        return max(scale, _LEAST_SCALE), zero_point

    def fresh_quantisation(self, dtype: str, reach: float) -> Quantisation | None:
        """Returns a quantisation for an input or a constant whose values go up to `reach`."""
        if dtype not in QUANTISED_TYPES:
            return None
        low = 0 if self.chance(0.15) else -reach * self.dice.uniform(0.5, 1)
        return self.choose_quantisation(np.array([low, reach]), dtype)

    def partner(self, x: Value, shape: Shape | None = None, *, alike: bool = False) -> Value:
        """Returns a second operand: an earlier map (a residual), a constant or a new input.

        If `alike`, it has the quantisation of `x`.
        """
        shape = x.shape if shape is None else tuple(shape)
        earlier = [y for y in self.maps if (y.shape, y.dtype) == (shape, x.dtype)]
        others = [y for y in earlier if y is not x]
        if (others and self.chance(0.8)) or (earlier and self.chance(0.1)):
            chosen = self.dice.choice(others or earlier)
            return self.requantise(chosen, x) if alike else chosen
        reach = (float(np.abs(x.sample).max()) or 1) * self.dice.uniform(0.3, 2)
        quantisation = x.quantisation if alike else self.fresh_quantisation(x.dtype, reach)
        make = self.random_constant if self.chance(0.6) else self.input
        return make(shape, x.dtype, quantisation)

    def attempt(self, move: "Move", x: Value) -> list[Value]:
        """Applies a move, and returns its results; none if it did not suit."""
        lists = [self.graph.tensors, self.graph.operators, self.graph.inputs]
        lists += [self.model.buffers, self.model.operatorCodes]
        lengths = [len(each) for each in lists]
        try:
            require(x.dtype in move.types and len(x.shape) in move.ranks)
            made = move.apply(self, x)
            results = [made] if isinstance(made, Value) else made
            require(all(0 < y.sample.size <= MOST_ELEMENTS for y in results))
            require(not may_overflow(self.model))
        except (UnsuitableError, LiteRtError):
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]
            return []
        self.maps += results
        return results


Apply = Callable[[RandomGraph, Value], Value | list[Value]]


@dataclass(frozen=True)
class Move:
    """One way to add an operator, or a pattern of several, after a tensor."""

    operator: str
    apply: Apply
    types: Sequence[str] = QUANTISED_TYPES
    ranks: Sequence[int] = range(1, 6)
    #: How often it is tried, against the others.
    weight: float = 1
    #: Whether it can run stripe by stripe, and so belongs in the chains that test cascades.
    streams: bool = False
    #: Whether only an Ethos-U85 can run it.
    u85: bool = False


class _AnyMove(Protocol):
    @property
    def operator(self) -> str: ...
    @property
    def u85(self) -> bool: ...


_M = TypeVar("_M", bound=_AnyMove)


def select(moves: Sequence[_M], operators: Collection[str], *, u85: bool) -> Sequence[_M]:
    """Returns the moves of some operators; of all, if none is named.

    Those that need an Ethos-U85 come with `u85`, or if the named operators have no others.
    """
    known = sorted({move.operator for move in moves})
    if unknown := sorted(set(operators) - set(known)):
        raise CarinaError(f"the generator has no {unknown[0]}; it has {', '.join(known)}")
    chosen = [move for move in moves if not operators or move.operator in operators]
    return [move for move in chosen if u85 or not move.u85] or chosen
