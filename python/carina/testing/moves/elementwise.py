"""Moves that work value by value: arithmetic, activations and changes of type."""

from functools import partial
from typing import Any

import numpy as np

from carina.testing.graph_builder import QUANTISED_TYPES, Value
from carina.testing.random_graph import BYTE_TYPES, WITH_INT32, Move, RandomGraph, require

_SIGNED = ("int8", "int16")
_COMPARISONS = ("EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL")


def _broadcast_shape(g: RandomGraph, x: Value) -> tuple[int, ...]:
    match g.dice.randrange(10):
        case 0:
            return () if g.chance(0.5) else (1,)
        case 1:
            return x.shape[-1:]
        case 2:
            return tuple(1 if g.chance(0.5) else length for length in x.shape)
        case 3:  # Each operand is broadcast along some axis.
            return tuple(g.dice.choice((1, 3 if length == 1 else length)) for length in x.shape)
    return x.shape


def _binary(kind: str, g: RandomGraph, x: Value) -> Value:
    extremum = kind in ("MAXIMUM", "MINIMUM")
    y = g.partner(x, _broadcast_shape(g, x), alike=extremum and g.chance(0.7))
    options: dict[str, Any] = {}
    if kind in ("ADD", "SUB", "MUL") and x.dtype != "int32":
        options["fused_activation_function"] = g.activation()
    if kind in ("ADD", "SUB"):
        options["pot_scale_int16"] = False
    result = g.op(kind, *g.dice.sample([x, y], 2), **options)
    # The reference kernels' last multiplier must be below 1, even with their 15 bits of headroom.
    require(kind not in ("ADD", "SUB") or 2 * max(x.scale, y.scale) < result.scale * 2**15)
    return result


def _add_n(g: RandomGraph, x: Value) -> Value:
    """LiteRT sums only float and int32."""
    return g.op("ADD_N", x, *(g.partner(x) for _ in range(g.dice.randint(1, 3))))


def _divide_by_constant(g: RandomGraph, x: Value) -> Value:
    divisor = g.constant([g.dice.randint(3, 127)], x.dtype, (g.dice.uniform(0.01, 0.1), 0))
    # With a coarser result, the reference kernel shifts zero by 32 bits or more: undefined.
    scale = x.scale / float(divisor.sample[0]) / g.dice.uniform(1.01, 1.3)
    return g.op("DIV", x, divisor, quantisation=x.quantisation and (scale, x.quantisation[1]))


def _unary(kind: str, g: RandomGraph, x: Value) -> Value:
    options: dict[str, Any] = {}
    if kind == "LEAKY_RELU":
        options["alpha"] = g.dice.choice((0.01, 0.1, 0.2, 0.5, 1.5, -0.3))
    if kind == "GELU":
        options["approximate"] = g.chance(0.5)
    if kind == "EXP":
        require(x.sample.max() < 20)
    if kind.startswith("RELU") and g.chance(0.5):
        options["quantisation"] = x.quantisation
    return g.op(kind, x, **options)


def _of_positive(kind: str, g: RandomGraph, x: Value) -> Value:
    """These kernels refuse negative values, so a RELU comes first."""
    lowest = 0 if x.dtype == "int16" else -128
    scale = (float(np.abs(x.sample).max()) or 1) / (np.iinfo(x.dtype).max - lowest)
    return g.op(kind, g.op("RELU", x, quantisation=(scale, lowest)))


def _swish(g: RandomGraph, x: Value) -> Value:
    return g.op("MUL", *g.dice.sample([x, g.op("LOGISTIC", x)], 2))


def _prelu(g: RandomGraph, x: Value) -> Value:
    shape = g.dice.choice((x.shape[-1:], (1,) * (len(x.shape) - 2) + x.shape[-1:], (1,)))
    reach = g.dice.choice((0.3, 0.9, 2))
    dtype = "int8" if x.dtype == "int16" else x.dtype
    return g.op("PRELU", x, g.random_constant(shape, dtype, g.fresh_quantisation(dtype, reach)))


def _requantise(g: RandomGraph, x: Value) -> Value:
    targets = {"int8": QUANTISED_TYPES, "uint8": BYTE_TYPES, "int16": _SIGNED}[x.dtype]
    return g.op("QUANTIZE", x, dtype=x.dtype if g.chance(0.4) else g.dice.choice(targets))


def _through_int32(g: RandomGraph, x: Value) -> Value:
    """Plain integer arithmetic between two casts, as an audio front end has it."""
    y = _binary(g.dice.choice(("ADD", "SUB", "MUL")), g, g.op("CAST", x, dtype="int32"))
    return g.op("CAST", y, dtype=x.dtype) if g.chance(0.5) else y


def _widen(g: RandomGraph, x: Value) -> Value:
    wide = x.scale / g.dice.uniform(0.3, 200), g.dice.choice((0, 0, -77))
    y = g.op("QUANTIZE", x, dtype="int32", quantisation=wide)
    return g.op("QUANTIZE", y, dtype=g.dice.choice(_SIGNED))


def _through_float(g: RandomGraph, x: Value) -> Value:
    y = g.op("DEQUANTIZE", x, dtype="float32")
    for _ in range(g.dice.randint(0, 3)):
        kind = g.dice.choice(("NEG", "SIN", "COS", "SQUARE", "SQRT", "ELU", "FLOOR", "MUL", "DIV"))
        if kind in ("MUL", "DIV"):
            y = g.op(kind, y, g.constant(g.dice.uniform(0.3, 3), "float32"))
        else:
            y = g.op(kind, g.op("ABS", y) if kind == "SQRT" else y)
    return g.op("QUANTIZE", y, dtype=x.dtype if g.chance(0.8) else g.dice.choice(QUANTISED_TYPES))


def _squeeze_excite(g: RandomGraph, x: Value) -> Value:
    gate = g.conv(g.op("MEAN", x, [1, 2], keep_dims=True), x.shape[3])
    return g.op("MUL", x, g.op("LOGISTIC", gate))


def _truths(kind: str, g: RandomGraph, x: Value) -> Value:
    """The kernels abort on a scale of 1 or more."""
    y = g.partner(x, _broadcast_shape(g, x), alike=g.chance(0.4))
    require(x.dtype == "int32" or max(x.scale, y.scale) < 1)
    return g.op(kind, *g.dice.sample([x, y], 2), dtype="bool")


def _logic(kind: str, g: RandomGraph, x: Value) -> Value:
    count = 1 if kind == "LOGICAL_NOT" else 2
    return g.op(kind, *(_truths(g.dice.choice(_COMPARISONS), g, x) for _ in range(count)))


def _mask(g: RandomGraph, x: Value) -> Value:
    truths = _truths("LESS", g, x) if g.chance(0.5) else g.op("CAST", x, dtype="bool")
    return g.op("CAST", truths, dtype="int32")


def _select(kind: str, g: RandomGraph, x: Value) -> Value:
    truths = _truths(g.dice.choice(_COMPARISONS), g, x)
    y = g.partner(x, _broadcast_shape(g, x) if kind == "SELECT_V2" else x.shape, alike=True)
    require(kind == "SELECT_V2" or truths.shape == x.shape)
    return g.op(kind, truths, *g.dice.sample([x, y], 2), dtype=x.dtype, quantisation=x.quantisation)


def _divide_words(g: RandomGraph, x: Value) -> Value:
    shape = _broadcast_shape(g, x)
    divisors = g.rng.integers(2, 2 ** g.dice.randint(2, 12), shape) * g.rng.choice((-1, 1), shape)
    return g.op("DIV", x, g.constant(divisors, "int32"))


_move = partial(Move, streams=True)
_on_u85 = partial(Move, types=(*BYTE_TYPES, "int32"), ranks=range(1, 5), weight=0.5, u85=True)
MOVES = (
    _move("ADD", partial(_binary, "ADD"), WITH_INT32, weight=6),
    _move("SUB", partial(_binary, "SUB"), WITH_INT32, weight=2.5),
    _move("MUL", partial(_binary, "MUL"), WITH_INT32, weight=3),
    _move("MAXIMUM", partial(_binary, "MAXIMUM")),
    _move("MINIMUM", partial(_binary, "MINIMUM")),
    _move("SQUARED_DIFFERENCE", partial(_binary, "SQUARED_DIFFERENCE"), ("int8",)),
    _move("ADD_N", _add_n, ("int32",)),
    _move("DIV", _divide_by_constant, weight=0.5),
    *(
        _move(kind, partial(_unary, kind), types, weight=0.6)
        for kind, types in {
            "ABS": _SIGNED,
            "ELU": ("int8",),
            "EXP": _SIGNED,
            "GELU": QUANTISED_TYPES,
            "HARD_SWISH": BYTE_TYPES,
            "LEAKY_RELU": QUANTISED_TYPES,
            "LOGISTIC": QUANTISED_TYPES,
            "NEG": ("int8", "int16", "int32"),
            "RELU": QUANTISED_TYPES,
            "RELU6": QUANTISED_TYPES,
            "RELU_0_TO_1": BYTE_TYPES,
            "RELU_N1_TO_1": BYTE_TYPES,
            "TANH": QUANTISED_TYPES,
        }.items()
    ),
    *(
        _move(kind, partial(_of_positive, kind), _SIGNED, weight=0.4)
        for kind in ("LOG", "RSQRT", "SQRT")
    ),
    _move("LOGISTIC", _swish, weight=0.7),
    _move("PRELU", _prelu, weight=1.5),
    _move("QUANTIZE", _requantise, weight=2),
    _move("QUANTIZE", _widen, ("int16",), weight=2),
    _move("CAST", _through_int32, BYTE_TYPES, weight=0.7),
    _move("DEQUANTIZE", _through_float),
    _move("MEAN", _squeeze_excite, ranks=(4,), weight=0.7),
    *(_on_u85(kind, partial(_truths, kind)) for kind in _COMPARISONS),
    *(_on_u85(f"LOGICAL_{k}", partial(_logic, f"LOGICAL_{k}")) for k in ("AND", "OR", "NOT")),
    *(_on_u85(kind, partial(_select, kind), streams=True) for kind in ("SELECT", "SELECT_V2")),
    *(_on_u85(k, partial(_binary, k), types=["int32"], weight=3) for k in ("MAXIMUM", "MINIMUM")),
    _on_u85("CAST", _mask),
    _on_u85("DIV", _divide_words, types=["int32"], weight=3),
    Move("CUMSUM", lambda g, x: g.on_cpu(x), weight=2.5),
)
