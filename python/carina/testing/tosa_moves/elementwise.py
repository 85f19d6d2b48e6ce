"""TOSA moves of elementwise operators and reductions, alone and in ExecuTorch's patterns."""

from dataclasses import replace
from functools import partial

import numpy as np

from carina.testing.random_graph import require
from carina.testing.random_tosa import EVERY_TYPE, INTEGERS, NARROW, Move, RandomTosa
from carina.testing.tosa_builder import BITS, Value, limits

#: ExecuTorch widens the operand of larger scale of a sum by exactly this.
_HEADROOM = {"int8": 2**19, "int16": 2**11}
_COMPARISONS = ("EQUAL", "GREATER", "GREATER_EQUAL")
_WITH_AXES = range(1, 7)


def _pair(g: RandomTosa, x: Value) -> list[Value]:
    """Returns a tensor and a partner, in any order."""
    return g.dice.sample([x, g.partner(x, g.broadcast_shape(x))], 2)


def _widened(kind: str, g: RandomTosa, a: Value, b: Value) -> Value:
    """Widens two operands as ExecuTorch does, and combines them."""
    factors = [1.0, 1.0]
    if kind != "MUL" and g.chance(0.9):
        headroom = _HEADROOM.get(a.dtype, 1) / (2 ** g.dice.uniform(-1, 8) if g.wild() else 1)
        factors = [headroom, headroom * g.dice.choice((1, 0.5, *g.rng.uniform(0.02, 1, 4)))]
        g.dice.shuffle(factors)
    elif g.wild():
        factors = list(g.rng.uniform(0.3, 3, 2))
    a, b = g.widen(a, factors[0]), g.widen(b, factors[1])
    shape = np.broadcast_shapes(a.shape, b.shape)
    if shape not in (a.shape, b.shape) and g.chance(0.5):
        a = g.tile(a, [whole // part for whole, part in zip(shape, a.shape, strict=True)])
    elif a.shape and g.chance(0.05):
        a = g.reshape(g.reshape(a, [int(np.prod(a.shape))]), a.shape)
    return g.binary(kind, a, b)


def _arithmetic(kind: str, g: RandomTosa, x: Value) -> Value:
    y = _widened(kind, g, *_pair(g, x))
    return y if y.dtype == "bool" else g.finish(y, x.dtype)


def _bare(kind: str, g: RandomTosa, x: Value) -> Value:
    """An operator with no RESCALE around it."""
    a, b = _pair(g, x)
    if kind != "MUL" or x.dtype != "int32":
        return replace(g.binary(kind, a, b), zero_point=0)
    if g.chance(0.1):  # Without a shift, the low 32 bits of the product are the result.
        shape, shift = np.broadcast_shapes(a.shape, b.shape), g.constant([0], "int8")
        return g.op(kind, a, b, shift, shape=shape, bounds=limits("int32"))
    least = max((a.reach * b.reach).bit_length() - 30, 0)
    return g.binary(kind, a, b, least + g.dice.choice((0, 0, 1, g.dice.randint(0, 12))))


def _shift(kind: str, g: RandomTosa, x: Value) -> Value:
    most, shape = BITS[x.dtype] - 1, g.broadcast_shape(x)
    if x.dtype != "int32" and g.chance(0.3):
        amounts = g.clamp(g.partner(x, shape), 0, most)
    else:
        amounts = g.random_constant(shape, x.dtype, (0, g.dice.choice((3, most // 2, most))))
    bounds = min(x.bounds[0], 0), max(x.bounds[1], 0)
    if kind.startswith("LOGICAL"):
        bounds = limits(x.dtype)
    shape = list(np.broadcast_shapes(x.shape, amounts.shape))
    return g.op(kind, x, amounts, shape=shape, bounds=bounds, round=g.chance(0.5))


def _divide(g: RandomTosa, x: Value) -> Value:
    shape, most = g.broadcast_shape(x), 2 ** g.dice.randint(2, 20)
    divisors = g.constant(g.noise(shape, (2, most)) * g.rng.choice((-1, 1), shape), "int32")
    shape, reach = list(np.broadcast_shapes(x.shape, shape)), x.reach // 2
    return g.op("INTDIV", x, divisors, shape=shape, bounds=(-reach, reach))


def _table(g: RandomTosa, x: Value) -> Value:
    places, most = np.linspace(-1, 1, 256 if x.dtype == "int8" else 513), limits(x.dtype)[1]
    curve = np.tanh(places * g.dice.uniform(0.5, 6) + g.dice.uniform(-1, 1))
    if g.chance(0.3):
        curve = g.rng.uniform(-1, 1, places.size) / (1 if x.dtype == "int8" else 2)
    y = g.table(x, (curve * most).round())
    if x.dtype == "int8":
        return replace(y, zero_point=g.zero_point("int8"))
    return g.finish(y, "int16") if g.wild() else g.rescale(g.keep(y), 2**-7, "int16")


def _unary(kind: str, g: RandomTosa, x: Value) -> Value:
    if x.dtype != "int32" and kind in ("ABS", "CLZ"):
        return g.finish(_unary(kind, g, g.widen(x)), x.dtype)
    low, high = x.bounds
    bounds = {"ABS": (0, x.reach), "CLZ": (0, 32), "BITWISE_NOT": (~high, ~low)}
    return g.op(kind, x, bounds=bounds.get(kind, (0, 1)))


def _negate(g: RandomTosa, x: Value) -> Value:
    result = replace(x, zero_point=g.zero_point(x.dtype))
    bounds = (-x.bounds[1], -x.bounds[0]) if x.dtype == "int32" else limits(x.dtype)
    y = g.op("NEGATE", x, g.zero_of(x), g.zero_of(result), bounds=bounds)
    return replace(y, zero_point=result.zero_point)


def _cast(g: RandomTosa, x: Value) -> Value:
    dtype = g.dice.choice([each for each in EVERY_TYPE if each != x.dtype])
    least, most = limits(dtype)
    fits = dtype != "bool" and least <= x.bounds[0] and x.bounds[1] <= most
    return g.op("CAST", x, dtype=dtype, bounds=x.bounds if fits else None)


def _requantise(g: RandomTosa, x: Value) -> Value:
    return g.finish(x, g.dice.choice(NARROW), per_channel=g.chance(0.2))


def _widen(g: RandomTosa, x: Value) -> Value:
    return g.widen(x, g.dice.choice((1, _HEADROOM[x.dtype], 2 ** g.dice.uniform(-3, 14))))


def _unsigned(g: RandomTosa, x: Value) -> Value:
    """A RESCALE of which one side is unsigned."""
    dtype, from_unsigned = g.dice.choice((x.dtype, *NARROW)), g.chance(0.5)
    side = x.dtype if from_unsigned else dtype
    zero_point = g.dice.choice((0, 2 ** (BITS[side] - 1)))
    if side == "int8" and g.chance(0.5):
        zero_point = g.dice.randrange(256)
    factor = g.dice.choice((1, g.dice.uniform(0.4, 1.3))) * 2.0 ** (BITS[dtype] - BITS[x.dtype])
    rescale = partial(g.rescale, factor=factor, dtype=dtype, rounding=g.rounding())
    if from_unsigned:
        x = replace(x, zero_point=zero_point, unsigned=True)
        return rescale(x, zero_point=g.zero_point(dtype))
    y = rescale(x, zero_point=zero_point, unsigned=True)
    return g.rescale(y, 1, dtype, g.zero_point(dtype)) if g.chance(0.3) else y


def _select(g: RandomTosa, x: Value) -> Value:
    a, b = _pair(g, x)
    if x.dtype == "bool" or g.chance(0.4):
        choice = g.partner(x, [1 if g.chance(0.2) else n for n in x.shape], "bool")
    else:
        kind = g.dice.choice(_COMPARISONS[1:])
        choice = g.binary(kind, a, b) if x.dtype == "int32" else _widened(kind, g, a, b)
    bounds = min(a.bounds[0], b.bounds[0]), max(a.bounds[1], b.bounds[1])
    shape = np.broadcast_shapes(a.shape, b.shape)
    return g.op("SELECT", choice, a, b, shape=shape, dtype=x.dtype, bounds=bounds)


def _reduce(kind: str, g: RandomTosa, x: Value) -> Value:
    return g.reduce(kind, x, g.axis(x))


def _sum(g: RandomTosa, x: Value, *axes: int) -> Value:
    y = g.widen(x, g.dice.uniform(0.5, 40) if g.wild() else 1)
    for axis in axes or g.dice.sample(range(len(x.shape)), min(g.dice.randint(1, 2), len(x.shape))):
        y = g.keep(g.reduce("REDUCE_SUM", y, axis))
    return g.finish(y, x.dtype)


def _argmax(g: RandomTosa, x: Value) -> Value:
    axis = g.dice.choice((len(x.shape) - 1, g.axis(x)))
    shape, bounds = x.shape[:axis] + x.shape[axis + 1 :], (0, x.shape[axis] - 1)
    return g.op("ARGMAX", x, shape=shape, dtype="int32", bounds=bounds, axis=axis)


def _step(kind: str, g: RandomTosa, a: Value, b: Value) -> Value:
    """One step of a longer pattern, which goes back to the type that it came from."""
    y = g.finish(_widened(kind, g, a, b), a.dtype)
    require(y.dtype == a.dtype)
    return g.keep(y)


def _softmax(g: RandomTosa, x: Value) -> Value:
    axis = g.dice.choice((len(x.shape) - 1, g.axis(x)))
    powers = _table(g, _step("SUB", g, x, g.reduce("REDUCE_MAX", x, axis)))
    require(powers.dtype == x.dtype)
    total = _sum(g, powers, axis)
    require(total.dtype == x.dtype)
    return _step("MUL", g, powers, _table(g, total))


def _norm(g: RandomTosa, x: Value) -> Value:
    """The start of a LayerNorm: the mean and the subtraction come twice, exactly alike."""
    axis, state = len(x.shape) - 1, (g.dice.getstate(), g.rng.bit_generator.state)
    centred = []
    for _ in range(2):
        g.dice.setstate(state[0])
        g.rng.bit_generator.state = state[1]
        centred.append(_step("SUB", g, x, _sum(g, x, axis)))
    spread = _sum(g, _step("MUL", g, centred[0], centred[0]), axis)
    require(spread.dtype == x.dtype)
    return _step("MUL", g, centred[1], _table(g, spread))


def _prelu(g: RandomTosa, x: Value) -> Value:
    least, most = limits(x.dtype)
    shape = [1] * (len(x.shape) - 1) + [g.dice.choice((1, x.shape[-1]))]
    below = _step("MUL", g, g.clamp(x, least, x.zero_point), g.random_constant(shape, x.dtype))
    return _step("ADD", g, g.clamp(x, x.zero_point, most), below)


def _folded(g: RandomTosa, x: Value) -> Value:
    """An operand that is computed from constants alone."""
    a, b = (g.random_constant(shape, x.dtype) for shape in [g.broadcast_shape(x)] * 2)
    operand = _step(g.dice.choice(("ADD", "MUL")), g, a, b)
    return _step("ADD", g, x, _table(g, operand) if g.chance(0.5) else operand)


MOVES = (
    *(Move(k, partial(_arithmetic, k), weight=3, streams=True) for k in ("ADD", "SUB", "MUL")),
    *(Move(k, partial(_arithmetic, k), weight=0.7, streams=True) for k in ("MAXIMUM", "MINIMUM")),
    *(Move(k, partial(_arithmetic, k), weight=0.3) for k in _COMPARISONS),
    *(
        Move(k, partial(_bare, k), ["int32"], weight=3)
        for k in ("ADD", "SUB", "MAXIMUM", "MINIMUM")
    ),
    *(Move(k, partial(_bare, k), ["int32"]) for k in _COMPARISONS),
    *(
        Move(f"LOGICAL_{k}", partial(_bare, f"LOGICAL_{k}"), ["bool"], weight=3)
        for k in ("AND", "OR", "XOR")
    ),
    *(
        Move(k, partial(_shift, k), INTEGERS, weight=0.6)
        for k in ("ARITHMETIC_RIGHT_SHIFT", "LOGICAL_LEFT_SHIFT")
    ),
    *(Move(k, partial(_unary, k), INTEGERS, weight=0.4) for k in ("ABS", "CLZ", "BITWISE_NOT")),
    *(
        Move(k, partial(_reduce, k), INTEGERS, _WITH_AXES, 0.7)
        for k in ("REDUCE_MAX", "REDUCE_MIN")
    ),
    *(Move(k, partial(_reduce, k), ["bool"], _WITH_AXES, 3) for k in ("REDUCE_ALL", "REDUCE_ANY")),
    *(
        Move(f"BITWISE_{k}", partial(_bare, f"BITWISE_{k}"), INTEGERS, weight=0.4, u85=True)
        for k in ("AND", "OR", "XOR")
    ),
    Move("LOGICAL_RIGHT_SHIFT", partial(_shift, "LOGICAL_RIGHT_SHIFT"), INTEGERS, u85=True),
    Move("INTDIV", _divide, ["int32"], weight=3, u85=True),
    Move("LOGICAL_NOT", partial(_unary, "LOGICAL_NOT"), ["bool"], weight=3),
    Move("MUL", partial(_bare, "MUL"), weight=0.5),
    Move("MUL", partial(_bare, "MUL"), ["int32"], weight=4),
    Move("MUL", _softmax, ranks=_WITH_AXES, weight=0.7),
    Move("MUL", _norm, ranks=_WITH_AXES, weight=0.5),
    Move("ADD", _prelu, ranks=_WITH_AXES, weight=0.7, streams=True),
    Move("ADD", _folded, weight=0.7, streams=True),
    Move("TABLE", _table, weight=3, streams=True),
    Move("CLAMP", RandomTosa.activate, streams=True),
    Move("NEGATE", _negate, INTEGERS, weight=0.6, streams=True),
    Move("CAST", _cast, EVERY_TYPE),
    Move("RESCALE", _requantise, weight=1.5, streams=True),
    Move("RESCALE", _requantise, ["int32"], weight=10, streams=True),
    Move("RESCALE", _widen, weight=1.5),
    Move("RESCALE", _unsigned, streams=True),
    Move("SELECT", _select, EVERY_TYPE, weight=0.7),
    Move("REDUCE_SUM", _sum, ranks=_WITH_AXES, weight=2),
    Move("REDUCE_SUM", partial(_reduce, "REDUCE_SUM"), ["int32"], _WITH_AXES, 2),
    Move("ARGMAX", _argmax, ranks=_WITH_AXES, weight=0.6),
)
