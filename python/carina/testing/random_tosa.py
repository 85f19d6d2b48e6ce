"""A TOSA graph being grown at random, and the moves that grow it."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from carina import tosa
from carina.testing.random_graph import MOST_ELEMENTS, UnsuitableError, require
from carina.testing.tosa_builder import (
    DOUBLE_ROUND,
    SINGLE_ROUND,
    Bounds,
    Shape,
    TosaBuilder,
    Value,
    limits,
)

NARROW = ("int8", "int16")
INTEGERS = (*NARROW, "int32")
EVERY_TYPE = (*INTEGERS, "bool")
MOST_AXES = 6
_LONGEST = 65536


class RandomTosa(TosaBuilder):
    """A builder that also rolls dice, and can take a move back."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.dice = random.Random(seed)
        #: The tensors that later moves may read.
        self.maps: list[Value] = []
        #: Those that may only be outputs.
        self.final: list[Value] = []
        #: The chance of a choice that ExecuTorch would not make.
        self.wildness = self.dice.choice((0, 0, 0.1, 0.1, 0.35))
        #: Graphs that are converted from TFLite round twice.
        self._rounding = self.dice.choice((SINGLE_ROUND,) * 4 + (DOUBLE_ROUND,))

    def chance(self, probability: float) -> bool:
        """Returns true that often."""
        return self.dice.random() < probability

    def wild(self) -> bool:
        """Returns whether to make an odd choice."""
        return self.chance(self.wildness)

    def axis(self, x: Value) -> int:
        """Returns any axis."""
        require(x.shape)
        return self.dice.randrange(len(x.shape))

    def zero_point(self, dtype: str) -> int:
        """Returns a zero point that the type may have."""
        some = self.dice.randint(-128, 127) if self.chance(0.3) else self.dice.randint(-20, 20)
        return self.dice.choice((-128, 0, some, some, some)) if dtype == "int8" else 0

    def rounding(self) -> int:
        """Returns the rounding of a RESCALE."""
        return self.dice.choice((SINGLE_ROUND, DOUBLE_ROUND)) if self.wild() else self._rounding

    def keep(self, x: Value) -> Value:
        """Sometimes offers a tensor inside a pattern to later moves, which forbids fusing it."""
        if x.dtype != "int48" and self.chance(self.wildness / 2):
            self.maps.append(x)
        return x

    def finish(self, x: Value, dtype: str, per_channel: bool = False) -> Value:
        """Ends a pattern: a RESCALE that about fills a type, and perhaps a CLAMP."""
        dtype = self.dice.choice(INTEGERS) if self.wild() else dtype
        zero_point = self.zero_point(dtype)
        filled = self.dice.choice(NARROW) if dtype == "int32" else dtype
        factor = self.fitting_factor(x, filled, zero_point) * self.dice.uniform(0.7, 1.5)
        if self.wild():
            factor *= 2 ** self.dice.uniform(-5, 5)
        elif self.chance(0.15):
            factor = 2.0 ** math.floor(math.log2(factor))  # Such factors make exact ties.
        factors: float | list[float] = factor
        if x.shape and (per_channel or self.wild()):
            factors = list(factor * self.rng.uniform(0.5, 1.3, x.shape[-1]))
        y = self.rescale(
            self.keep(x),
            factors,
            dtype,
            zero_point,
            rounding=self.rounding(),
            scale32=not self.wild(),
        )
        return self.activate(self.keep(y)) if dtype != "int32" and self.chance(0.25) else y

    def activate(self, x: Value) -> Value:
        """Adds a CLAMP: a ReLU, or one that cuts off both ends of the sample."""
        most = limits(x.dtype)[1]
        if self.chance(0.5) and x.zero_point < most // 2:
            return self.clamp(x, x.zero_point, most)
        shares = self.dice.uniform(0, 0.3), self.dice.uniform(0.7, 1)
        low, high = map(int, np.quantile(self.sample(x), shares))
        return self.clamp(x, low, high)

    def widen(self, x: Value, factor: float = 1) -> Value:
        """Adds a RESCALE to int32."""
        return self.keep(self.rescale(x, factor, "int32", rounding=self.rounding()))

    def random_constant(self, shape: Shape, dtype: str, bounds: Bounds | None = None) -> Value:
        """Adds a constant of noise. One of int32 has any number of bits."""
        if bounds is None and dtype == "int32":
            reach = 2 ** self.dice.randint(1, 30)
            bounds = -reach, reach
        noise = self.noise(shape, bounds or limits(dtype))
        return self.constant(noise, dtype, self.zero_point(dtype))

    def partner(self, x: Value, shape: Shape | None = None, dtype: str | None = None) -> Value:
        """Returns a second operand: an earlier tensor (a residual), a constant or a new input."""
        shape, dtype = x.shape if shape is None else tuple(shape), dtype or x.dtype
        require(math.prod(shape) <= MOST_ELEMENTS)
        earlier = [y for y in self.maps if (y.shape, y.dtype) == (shape, dtype)]
        others = [y for y in earlier if y is not x]
        if (others and self.chance(0.8)) or (earlier and self.chance(0.1)):
            return self.dice.choice(others or earlier)
        if self.chance(0.55):
            return self.random_constant(shape, dtype)
        if dtype == "int32" and self.chance(0.7):
            return self.widen(self.input(shape, "int16"), 2 ** self.dice.uniform(-4, 12))
        return self.input(shape, dtype, self.zero_point(dtype))

    def broadcast_shape(self, x: Value) -> list[int]:
        """Returns the shape of a second operand. Either of the two may have to be broadcast."""
        match self.dice.randrange(10):
            case 0:
                return [1] * len(x.shape)
            case 1:
                return [1] * (len(x.shape) - 1) + list(x.shape[-1:])
            case 2 | 3:
                return [1 if self.chance(0.4) else length for length in x.shape]
            case 4:
                others = (self.dice.randint(1, 4) if n == 1 else 1 for n in x.shape)
                return [y if self.chance(0.6) else n for n, y in zip(x.shape, others, strict=True)]
        return list(x.shape)

    def _is_within_limits(self, operator: tosa.Operator) -> bool:
        """Whether no axis passes what `carina operators` states for batches, sums and scatters."""
        shape = self.graph.tensors[operator.inputs[0]].shape
        if "CONV" in operator.kind or operator.kind in ("MAX_POOL2D", "AVG_POOL2D", "RESIZE"):
            return shape[0] < _LONGEST and ("CONV" not in operator.kind or shape[-1] < _LONGEST)
        limited = operator.kind.startswith("REDUCE") and operator.kind != "REDUCE_SUM"
        return not (limited or operator.kind == "SCATTER") or max(shape) < _LONGEST

    def attempt(self, move: "Move", x: Value) -> bool:
        """Applies a move, and returns whether it suited."""
        lists: list[list[Any]] = [self.graph.operators, self.graph.inputs, self.maps]
        lengths = [len(each) for each in lists]
        try:
            require(x.dtype in move.types and len(x.shape) in move.ranks)
            y = move.apply(self, x)
            require(all(map(self._is_within_limits, self.graph.operators[lengths[0] :])))
            made = (op.outputs[0] for op in self.graph.operators[lengths[0] :])
            require(all(math.prod(self.graph.tensors[n].shape) <= MOST_ELEMENTS for n in made))
        except UnsuitableError:
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]
            return False
        # Arm's model lets later operators see an unsigned result's value, where TOSA has its bits.
        (self.final if y.unsigned else self.maps).append(y)
        return True


@dataclass(frozen=True)
class Move:
    """One way to add an operator, or a pattern of several, after a tensor."""

    operator: str
    apply: Callable[[RandomTosa, Value], Value]
    types: Sequence[str] = NARROW
    ranks: Sequence[int] = range(MOST_AXES + 1)
    #: How often it is tried, against the others.
    weight: float = 1
    #: Whether it can run stripe by stripe, and so belongs in the chains that test cascades.
    streams: bool = False
    #: Whether only an Ethos-U85 can run it.
    u85: bool = False
