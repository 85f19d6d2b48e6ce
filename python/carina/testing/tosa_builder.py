"""Builds TOSA graphs that are valid for every input.

    b = TosaBuilder()
    x = b.input((1, 8, 8, 3), zero_point=-128)
    content = b.build(b.narrow(b.conv("CONV2D", x, 16, kernel=(3, 3))))

TOSA leaves an overflow undefined, so each tensor carries bounds that hold whatever the input is,
and an operator that could break a rule raises `UnsuitableError`. Those bounds are too loose to
choose a multiplier by, so that is done by a sample, which the reference model computes on demand.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt

from carina import tosa, tosa_oracle, values
from carina.testing.random_graph import require
from carina.tflite import Array

Shape = Sequence[int]
Bounds = tuple[int, int]
"""The least and the greatest value."""

BITS = {"int4": 4, "int8": 8, "int16": 16, "int32": 32, "int48": 48}
SINGLE_ROUND, DOUBLE_ROUND = 1, 3
NEAREST, BILINEAR = 1, 2
_PROPAGATE_NAN = 1
_LEAST_SHIFT, _MOST_SHIFT = 2, 62


def limits(dtype: str) -> Bounds:
    """Returns the bounds of a type."""
    return (0, 1) if dtype == "bool" else (-(2 ** (BITS[dtype] - 1)), 2 ** (BITS[dtype] - 1) - 1)


def accumulator_of(dtype: str) -> str:
    """Returns the type in which a convolution sums."""
    return "int48" if dtype == "int16" else "int32"


@dataclass(frozen=True)
class Value:
    """A tensor of the graph."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    bounds: Bounds
    #: What stands for a real zero. TOSA does not store it: each reader is told.
    zero_point: int = 0
    #: Whether a RESCALE is to read it as unsigned, with a zero point that is unsigned too.
    unsigned: bool = False

    @property
    def reach(self) -> int:
        """How far from its zero point a value can be."""
        low, high = (0, 2 ** BITS[self.dtype] - 1) if self.unsigned else self.bounds
        return max(abs(low - self.zero_point), abs(high - self.zero_point))


def _multiplier(factor: float, bits: int, least_shift: int) -> tuple[int, int]:
    """Returns the multiplier and shift of a factor, or of a smaller one if the shift forces it."""
    shift = min(max(bits - 1 - math.frexp(factor)[1], least_shift), _MOST_SHIFT)
    return min(round(factor * 2**shift), 2 ** (bits - 1) - 1), shift


class TosaBuilder:
    """A TOSA graph under construction."""

    def __init__(self, seed: int = 0) -> None:
        self.graph = tosa.Graph()
        self.rng = np.random.default_rng(seed)
        #: What the inputs, and the tensors that have been sampled, hold.
        self.samples: dict[str, Array] = {}
        self._count = 0

    def _add(self, stem: str, tensor: tosa.Tensor) -> str:
        self._count += 1
        self.graph.tensors[name := f"{stem}_{self._count}"] = tensor
        return name

    def noise(self, shape: Shape, bounds: Bounds) -> Array:
        """Returns evenly spread integers."""
        return np.asarray(self.rng.integers(*bounds, tuple(shape), endpoint=True))

    def input(self, shape: Shape, dtype: str = "int8", zero_point: int = 0) -> Value:
        """Adds an input. One of int32 may hold only the small numbers that `verify` draws."""
        bounds = (0, values.WIDE_LIMIT) if dtype == "int32" else limits(dtype)
        name = self._add("input", tosa.Tensor(tuple(shape), dtype))
        self.graph.inputs.append(name)
        if dtype in tosa_oracle.EDGE_TYPES:
            self.samples[name] = self.noise(shape, bounds).astype(dtype)
        return Value(name, tuple(shape), dtype, bounds, zero_point)

    def constant(self, content: npt.ArrayLike, dtype: str, zero_point: int = 0) -> Value:
        """Adds a constant, or with the type "shape" a list of lengths."""
        array = np.asarray(content, np.int64)
        name = self._add("const", tosa.constant(array, dtype))
        bounds = (int(array.min()), int(array.max())) if array.size else (0, 0)
        return Value(name, array.shape, dtype, bounds, zero_point)

    def zero_of(self, x: Value) -> Value:
        """Adds the operand that holds a tensor's zero point."""
        return self.constant([x.zero_point], x.dtype)

    def op(
        self,
        kind: str,
        *operands: Value,
        shape: Shape | None = None,
        dtype: str | None = None,
        bounds: Bounds | None = None,
        **attributes: Any,
    ) -> Value:
        """Adds an operator. Unless told otherwise, its result is like its first operand."""
        like = operands[0]
        if dtype not in (None, like.dtype):
            like = Value("", like.shape, dtype, limits(dtype))
        shape = like.shape if shape is None else tuple(map(int, shape))
        bounds, (least, most) = bounds or like.bounds, limits(like.dtype)
        require(least <= bounds[0] and bounds[1] <= most and min(shape, default=1) > 0)
        name = self._add(kind.lower(), tosa.Tensor(shape, like.dtype))
        attributes = {"nan_mode": _PROPAGATE_NAN} | attributes
        inputs = [each.name for each in operands]
        self.graph.operators.append(tosa.Operator(kind, inputs, [name], attributes))
        return replace(like, name=name, shape=shape, bounds=bounds)

    def sample(self, x: Value) -> Array:
        """Returns a tensor's values on random inputs; of an int48, only the high bits are right."""
        if x.dtype == "int48":
            count, step = len(self.graph.operators), 2 ** max(x.reach.bit_length() - 30, 0)
            coarse = self.sample(self.rescale(x, 1 / step, "int32"))
            del self.graph.operators[count:]
            return np.asarray(coarse * step)
        if x.name not in self.samples:
            wanted, needed = {x.name}, []
            for operator in reversed(self.graph.operators):
                if operator.outputs[0] in wanted:
                    wanted.update(set(operator.inputs) - self.samples.keys())
                    needed.append(operator)
            part = tosa.extract(self.graph, needed[::-1], [x.name])
            inputs = [self.samples[name] for name in part.inputs]
            (self.samples[x.name],) = tosa_oracle.run(
                tosa.serialise(part), inputs, [part.tensors[x.name]]
            )
        return self.samples[x.name].astype(np.int64)

    def rescale(
        self,
        x: Value,
        factor: float | Sequence[float],
        dtype: str = "int8",
        zero_point: int = 0,
        *,
        rounding: int = SINGLE_ROUND,
        scale32: bool = True,
        unsigned: bool = False,
    ) -> Value:
        """Adds a RESCALE, with one factor or one for each channel. `unsigned` is of the result."""
        scale32 = scale32 and x.dtype != "int48"
        bits, least_shift = (32, x.reach.bit_length() + 1) if scale32 else (16, _LEAST_SHIFT)
        pairs = [_multiplier(x, bits, max(least_shift, _LEAST_SHIFT)) for x in np.ravel(factor)]
        reach = max((x.reach * multiplier >> shift) + 1 for multiplier, shift in pairs)
        require(reach < 2**31 - 2**16)
        least, most = limits(dtype)
        bounds = max(zero_point - reach, least), min(zero_point + reach, most)
        multipliers, shifts = zip(*pairs, strict=True)
        y = self.op(
            "RESCALE",
            x,
            self.constant(multipliers, f"int{bits}"),
            self.constant(shifts, "int8"),
            self.zero_of(x),
            self.constant([zero_point], dtype),
            dtype=dtype,
            bounds=(least, most) if unsigned else bounds,
            scale32=scale32,
            rounding_mode=rounding if scale32 else SINGLE_ROUND,
            per_channel=np.ndim(factor) > 0,
            input_unsigned=x.unsigned,
            output_unsigned=unsigned,
        )
        return replace(y, zero_point=zero_point, unsigned=unsigned)

    def fitting_factor(self, x: Value, dtype: str, zero_point: int = 0) -> float:
        """Returns the factor that spreads a tensor's sample over the longer side of a type."""
        least, most = limits(dtype)
        reach = int(np.abs(self.sample(x) - x.zero_point).max())
        return max(most - zero_point, zero_point - least) / max(reach, 1)

    def narrow(self, x: Value, dtype: str = "int8", zero_point: int = 0) -> Value:
        """Adds a RESCALE whose result fills its type."""
        return self.rescale(x, self.fitting_factor(x, dtype, zero_point), dtype, zero_point)

    def clamp(self, x: Value, low: int, high: int) -> Value:
        """Adds a CLAMP."""
        ends = [tosa.constant(end, x.dtype).data for end in (low, high)]
        least, most = (min(max(end, low), high) for end in x.bounds)
        return self.op("CLAMP", x, bounds=(least, most), min_val=ends[0], max_val=ends[1])

    def table(self, x: Value, entries: npt.ArrayLike) -> Value:
        """Adds a TABLE: 256 entries from int8 to int8, or 513 from int16 to int32."""
        table = self.constant(entries, x.dtype)
        if x.dtype == "int8":
            return self.op("TABLE", x, table, bounds=table.bounds)
        low, high = table.bounds
        return self.op("TABLE", x, table, dtype="int32", bounds=(low * 128, high * 128))

    def binary(self, kind: str, a: Value, b: Value, shift: int = 0) -> Value:
        """Adds an operator of two operands that broadcast. `shift` is for MUL."""
        shape = np.broadcast_shapes(a.shape, b.shape)
        (low_a, high_a), (low_b, high_b) = a.bounds, b.bounds
        if kind == "MUL":
            products = [x * y for x in a.bounds for y in b.bounds]
            bounds = min(products) >> shift, (max(products) >> shift) + bool(shift)
            by = self.constant([shift], "int8")
            return self.op(kind, a, b, by, shape=shape, dtype="int32", bounds=bounds)
        if kind in ("EQUAL", "GREATER", "GREATER_EQUAL"):
            return self.op(kind, a, b, shape=shape, dtype="bool")
        known = {
            "ADD": (low_a + low_b, high_a + high_b),
            "SUB": (low_a - high_b, high_a - low_b),
            "MAXIMUM": (max(low_a, low_b), max(high_a, high_b)),
            "MINIMUM": (min(low_a, low_b), min(high_a, high_b)),
        }
        return self.op(kind, a, b, shape=shape, bounds=known.get(kind, limits(a.dtype)))

    def reduce(self, kind: str, x: Value, axis: int) -> Value:
        """Adds a reduction, which keeps its axis."""
        terms = x.shape[axis] if kind == "REDUCE_SUM" else 1
        shape = [1 if at == axis else length for at, length in enumerate(x.shape)]
        low, high = x.bounds
        return self.op(kind, x, shape=shape, bounds=(low * terms, high * terms), axis=axis)

    def reshape(self, x: Value, shape: Shape) -> Value:
        """Adds a RESHAPE."""
        return self.op("RESHAPE", x, self.constant(shape, "shape"), shape=shape)

    def transpose(self, x: Value, perms: Sequence[int]) -> Value:
        """Adds a TRANSPOSE."""
        return self.op("TRANSPOSE", x, shape=[x.shape[axis] for axis in perms], perms=list(perms))

    def slice(self, x: Value, starts: Shape, sizes: Shape) -> Value:
        """Adds a SLICE."""
        lists = (self.constant(each, "shape") for each in (starts, sizes))
        return self.op("SLICE", x, *lists, shape=sizes)

    def tile(self, x: Value, multiples: Shape) -> Value:
        """Adds a TILE."""
        shape = [length * times for length, times in zip(x.shape, multiples, strict=True)]
        return self.op("TILE", x, self.constant(multiples, "shape"), shape=shape)

    def concat(self, parts: Sequence[Value], axis: int) -> Value:
        """Adds a CONCAT."""
        shape = list(parts[0].shape)
        shape[axis] = sum(each.shape[axis] for each in parts)
        bounds = min(each.bounds[0] for each in parts), max(each.bounds[1] for each in parts)
        return self.op("CONCAT", *parts, shape=shape, bounds=bounds, axis=axis)

    def conv(
        self,
        kind: str,
        x: Value,
        depth: int,
        kernel: Shape = (1, 1),
        *,
        weights: Value | None = None,
        bias: Value | None = None,
        **window: Shape,
    ) -> Value:
        """Adds one of the four convolutions, without its RESCALE.

        `depth` is the result's, or for DEPTHWISE_CONV2D the multiplier. `window` may have `stride`,
        `dilation`, and `pad` or `out_pad`; the strides must divide exactly.
        """
        ones, wide, channels = [1] * len(kernel), accumulator_of(x.dtype), x.shape[-1]
        window = dict.fromkeys(("pad", "out_pad"), [0, 0] * len(kernel)) | window
        window = {"stride": ones, "dilation": ones} | window
        lengths = []
        for axis, taps in enumerate(kernel):
            length, stride = x.shape[1 + axis], window["stride"][axis]
            if kind == "TRANSPOSE_CONV2D":
                lengths.append(
                    (length - 1) * stride + taps + sum(window["out_pad"][2 * axis :][:2])
                )
            else:
                span = (taps - 1) * window["dilation"][axis] + 1
                lengths.append((length + sum(window["pad"][2 * axis :][:2]) - span) // stride + 1)
        depthwise = kind == "DEPTHWISE_CONV2D"
        shape = (*kernel, channels, depth) if depthwise else (depth, *kernel, channels)
        weights = weights or self.constant(self.noise(shape, (-127, 127)), "int8")
        depth *= channels if depthwise else 1
        bias = bias or self.constant(self.noise([depth], (-5000, 5000)), wide)
        reach = math.prod(shape) // depth * weights.reach * x.reach + bias.reach
        return self.op(
            kind,
            *(x, weights, bias, self.zero_of(x), self.zero_of(weights)),
            shape=(x.shape[0], *lengths, depth),
            dtype=wide,
            bounds=(-reach, reach),
            acc_type=tosa.TYPES.index(wide),
            **window,
        )

    def build(self, *outputs: Value) -> bytes:
        """Returns the file. It has every input and operator, whether or not an output needs it."""
        graph = tosa.extract(self.graph, self.graph.operators, [each.name for each in outputs])
        graph.inputs = list(self.graph.inputs)
        graph.tensors |= {name: self.graph.tensors[name] for name in graph.inputs}
        return tosa.serialise(graph)
