"""The model builder for tests: layers with random weights, on top of `GraphBuilder`.

b = Builder()
x = b.input((1, 32, 32, 16))
y = b.op("ADD", x, b.conv(x, 16, kernel=3, activation="RELU"))
content = b.build(b.op("SOFTMAX", y, beta=1.0))
"""

import math
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from carina.testing.graph_builder import GraphBuilder, Quantisation, Shape, Value
from carina.tflite import Array

Pair = int | tuple[int, int]
"""One number for both axes, or (height, width)."""


def _pair(setting: Pair) -> tuple[int, int]:
    return (setting, setting) if isinstance(setting, int) else setting


def _window(stride: Pair, padding: str, activation: str) -> dict[str, Any]:
    stride_h, stride_w = _pair(stride)
    return {
        "stride_h": stride_h,
        "stride_w": stride_w,
        "padding": padding,
        "fused_activation_function": activation,
    }


def _dilation(dilation: Pair) -> dict[str, Any]:
    return dict(zip(("dilation_h_factor", "dilation_w_factor"), _pair(dilation), strict=True))


class Builder(GraphBuilder):
    """Adds layers. Further keywords (`quantisation`, `name`, options) are passed on to `op`.

    `per_channel` chooses the weights' quantisation (uint8 is always per tensor). `bias` is the
    bias's type: "auto" is int64 for int16 and else int32; None leaves it out.
    """

    def random_weights(self, shape: Shape) -> Array:
        """Returns bell-shaped weights in -127 to 127."""
        return np.asarray(np.clip(self.rng.normal(0, 40, shape).round(), -127, 127))

    def random_constant(
        self, shape: Shape, dtype: str = "int8", quantisation: Quantisation | None = None
    ) -> Value:
        """Adds a constant of noise, for an elementwise operand."""
        noise = GraphBuilder(int(self.rng.integers(1 << 32))).tensor(shape, dtype, quantisation)
        if noise.quantisation is None:
            return self.constant(noise.sample, dtype)
        stored = np.round(noise.sample / noise.scale) + noise.quantisation[1]
        return self.constant(stored, dtype, noise.quantisation)

    def weights_and_bias(
        self, x: Value, shape: Shape, axis: int, per_channel: bool, bias: str | None
    ) -> tuple[Value, Value | None]:
        """Adds a layer's constants, scaled so that its result is about as large as `x`."""
        depth, stored = shape[axis], self.random_weights(shape)
        scale = 1 / (40 * math.sqrt(math.prod(shape) / depth))
        offsets = self.rng.normal(0, 0.3, depth) * float(np.abs(x.sample).mean())
        if x.quantisation is None:
            real = self.constant(stored * scale, "float32")
            return real, self.constant(offsets, "float32") if bias else None
        scales = None
        if x.dtype == "uint8":
            zero_point = int(self.rng.integers(100, 156))
            weights = self.constant(
                np.clip(stored + zero_point, 0, 255), "uint8", (scale, zero_point)
            )
        elif per_channel:
            scales = (scale * self.rng.uniform(0.5, 1.5, depth)).astype(np.float32)
            weights = self.constant(stored, "int8", scales=scales, axis=axis)
        else:
            weights = self.constant(stored, "int8", (scale, 0))
        if bias is None:
            return weights, None
        if bias == "auto":
            bias = "int64" if x.dtype == "int16" else "int32"
        if scales is None:
            step = x.scale * weights.scale
            return weights, self.constant(np.round(offsets / step), bias, (step, 0))
        steps = scales.astype(np.float64) * x.scale
        return weights, self.constant(np.round(offsets / steps), bias, scales=steps)

    def conv(
        self,
        x: Value,
        depth: int,
        kernel: Pair = 1,
        stride: Pair = 1,
        *,
        dilation: Pair = 1,
        padding: str = "SAME",
        activation: str = "NONE",
        groups: int = 1,
        per_channel: bool = True,
        bias: str = "auto",
        **more: Any,
    ) -> Value:
        """Adds a CONV_2D."""
        shape = (depth, *_pair(kernel), x.shape[3] // groups)
        constants = self.weights_and_bias(x, shape, 0, per_channel, bias)
        options = _window(stride, padding, activation) | _dilation(dilation) | _accumulator(x, bias)
        return self.op("CONV_2D", x, *constants, **options, **more)

    def depthwise(
        self,
        x: Value,
        kernel: Pair = 3,
        stride: Pair = 1,
        *,
        dilation: Pair = 1,
        padding: str = "SAME",
        activation: str = "NONE",
        multiplier: int = 1,
        per_channel: bool = True,
        bias: str = "auto",
        **more: Any,
    ) -> Value:
        """Adds a DEPTHWISE_CONV_2D."""
        shape = (1, *_pair(kernel), x.shape[3] * multiplier)
        constants = self.weights_and_bias(x, shape, 3, per_channel, bias)
        options = _window(stride, padding, activation) | _dilation(dilation)
        return self.op(
            "DEPTHWISE_CONV_2D", x, *constants, depth_multiplier=multiplier, **options, **more
        )

    def transpose_conv(
        self,
        x: Value,
        depth: int,
        kernel: Pair = 3,
        stride: Pair = 2,
        *,
        padding: str = "SAME",
        activation: str = "NONE",
        per_channel: bool = True,
        bias: str | None = "auto",
        **more: Any,
    ) -> Value:
        """Adds a TRANSPOSE_CONV."""
        shape = (depth, *_pair(kernel), x.shape[3])
        weights, offsets = self.weights_and_bias(x, shape, 0, per_channel, bias)
        size = [
            length * step if padding == "SAME" else (length - 1) * step + taps
            for length, step, taps in zip(x.shape[1:3], _pair(stride), _pair(kernel), strict=True)
        ]
        options = _window(stride, padding, activation) | _accumulator(x, bias)
        operands = [weights, x, offsets] if offsets else [weights, x]
        return self.op("TRANSPOSE_CONV", [x.shape[0], *size, depth], *operands, **options, **more)

    def fully_connected(
        self,
        x: Value,
        depth: int,
        *,
        activation: str = "NONE",
        per_channel: bool = False,
        bias: str | None = "auto",
        **more: Any,
    ) -> Value:
        """Adds a FULLY_CONNECTED over the last axis."""
        constants = self.weights_and_bias(x, (depth, x.shape[-1]), 0, per_channel, bias)
        options: dict[str, Any] = {"fused_activation_function": activation}
        options |= _accumulator(x, bias)
        return self.op("FULLY_CONNECTED", x, *constants, **options, **more)

    def pool(
        self,
        kind: str,
        x: Value,
        kernel: Pair = 2,
        stride: Pair = 2,
        *,
        padding: str = "VALID",
        activation: str = "NONE",
        **more: Any,
    ) -> Value:
        """Adds a pooling operator; `kind` is "MAX" or "AVERAGE"."""
        height, width = _pair(kernel)
        options = _window(stride, padding, activation)
        return self.op(
            f"{kind}_POOL_2D", x, filter_height=height, filter_width=width, **options, **more
        )

    def reshape(self, x: Value, shape: Shape) -> Value:
        """Adds a RESHAPE."""
        return self.op("RESHAPE", x, list(shape), new_shape=list(shape))

    def requantise(self, x: Value, like: Value) -> Value:
        """Returns `x` with the type and scale of `like`, through a QUANTIZE if they differ."""
        if (x.dtype, x.quantisation) == (like.dtype, like.quantisation):
            return x
        return self.op("QUANTIZE", x, dtype=like.dtype, quantisation=like.quantisation)

    def concatenate(self, parts: list[Value], axis: int = -1) -> Value:
        """Adds a CONCATENATION, after bringing the parts to the first one's scale."""
        alike = [self.requantise(part, parts[0]) for part in parts]
        return self.op("CONCATENATION", *alike, axis=axis)

    def split(self, x: Value, count: int, axis: int = -1) -> list[Value]:
        """Adds a SPLIT into equal parts."""
        return self.ops("SPLIT", axis, x, count=count, num_splits=count)

    def on_cpu(self, x: Value) -> Value:
        """Adds a running sum in float, which no NPU can take."""
        real = self.op("DEQUANTIZE", x, dtype="float32")
        return self.op("QUANTIZE", self.op("CUMSUM", real, -1), dtype=x.dtype)

    def lstm(
        self, x: Value, units: int, *, time_major: bool = False, cell_clip: float = 0
    ) -> Value:
        """Adds a UNIDIRECTIONAL_SEQUENCE_LSTM and its state. `x` is int8 or float, of rank 3."""
        real = x.quantisation is None
        batch = x.shape[1 if time_major else 0]
        unit_range = None if real else (1 / 128, int(self.rng.integers(-3, 4)))
        hidden = self.tensor((batch, units), x.dtype, unit_range, variable=True)
        cell_type, cell_range = ("float32", None) if real else ("int16", (2.0**-11, 0))
        cell = self.tensor((batch, units), cell_type, cell_range, variable=True)
        gates = [self.weights_and_bias(x, (units, x.shape[2]), 0, False, "auto") for _ in range(4)]
        loops = [self.weights_and_bias(hidden, (units, units), 0, False, None)[0] for _ in range(4)]
        inputs = [x, *(weights for weights, _ in gates), *loops, *[None] * 3]
        inputs += [*(bias for _, bias in gates), None, None, hidden, cell, *[None] * 4]
        y = self.tensor((*x.shape[:2], units), x.dtype, unit_range)
        operator = self.connect(
            "UNIDIRECTIONAL_SEQUENCE_LSTM",
            inputs,
            [y],
            fused_activation_function="TANH",
            time_major=time_major,
            cell_clip=cell_clip,
        )
        if not real:
            inner = [self.tensor((0,), "int16", (2.0**-12, 0)) for _ in range(4)]
            inner.append(self.tensor((0,), "int8", unit_range))
            operator.intermediates = [value.index for value in inner]
        return y

    def svdf(self, x: Value, units: int, memory: int, rank: int = 1) -> Value:
        """Adds an SVDF and its state. `x` is int8, of rank 2."""
        filters = units * rank
        features, _ = self.weights_and_bias(x, (filters, x.shape[1]), 0, False, None)
        reach = 4 * float(np.abs(x.sample).max()) or 1.0
        state = self.tensor(
            (x.shape[0], filters * memory), "int16", (reach / 32767, 0), variable=True
        )
        step = 1 / (400 * math.sqrt(memory * rank))
        times = self.constant(self.random_weights((filters, memory)) * 10, "int16", (step, 0))
        bias = self.constant(
            self.rng.integers(-9999, 9999, units), "int32", (state.scale * step, 0)
        )
        y = self.tensor((x.shape[0], units), "int8", (reach / 512, int(self.rng.integers(-20, 20))))
        self.connect(
            "SVDF",
            [x, features, times, bias, state],
            [y],
            rank=rank,
            fused_activation_function="RELU",
        )
        return y


def _accumulator(x: Value, bias: str | None) -> dict[str, Any]:
    """A converter states it when an int16 layer has an int32 bias."""
    narrow = x.dtype == "int16" and bias == "int32"
    return {"quantized_bias_type": schema.TensorType.INT32} if narrow else {}
