"""Convolutions, pools and fully connected layers, above all beyond the hardware's own limits."""

import numpy as np
import pytest

import carina
from carina.testing.builder import Builder

# Input shape, kernel, stride, dilation, padding.
WINDOWS = [
    ((1, 24, 24, 3), 4, 4, 1, "VALID"),
    ((1, 23, 22, 5), 7, 4, 1, "SAME"),
    ((2, 17, 30, 4), (2, 3), (7, 5), 1, "SAME"),
    ((1, 1, 700, 1), (1, 80), (1, 4), 1, "SAME"),
    ((1, 300, 1, 6), (100, 1), 1, 1, "SAME"),
    ((1, 2, 400, 2), (1, 301), 1, 1, "SAME"),
    ((1, 3, 3, 17), 9, 1, 1, "SAME"),
    ((1, 20, 21, 9), 11, 2, 1, "SAME"),
    ((1, 12, 13, 8), 1, 6, 1, "SAME"),
]
DILATED = [
    ((1, 33, 33, 40), 3, 1, 4, "SAME"),
    ((1, 33, 33, 24), 3, 1, 12, "SAME"),
    ((1, 9, 9, 8), 3, 1, 18, "SAME"),
    ((1, 6, 7, 8), 2, 1, 9, "SAME"),
    ((2, 25, 26, 16), 3, 2, 3, "SAME"),
    ((1, 30, 30, 4), 3, 4, 6, "VALID"),
    ((1, 30, 30, 4), 2, 5, 3, "SAME"),
    ((1, 1, 1000, 16), (1, 3), 1, (1, 128), "SAME"),
    ((1, 515, 1, 16), (2, 1), 1, (64, 1), "VALID"),
]


@pytest.mark.parametrize(("shape", "kernel", "stride", "dilation", "padding"), WINDOWS + DILATED)
def test_convolutions(on_npu, shape, kernel, stride, dilation, padding):
    b = Builder()
    window = {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": padding}
    x, wide = b.input(shape), b.input(shape, "int16")
    on_npu(b, b.conv(x, 17, **window), b.depthwise(x, **window), b.conv(wide, 3, **window))


@pytest.mark.parametrize(("shape", "kernel", "stride", "_", "padding"), WINDOWS)
def test_pools(on_npu, shape, kernel, stride, _, padding):
    b = Builder()
    inputs = [b.input(shape, dtype) for dtype in ("int8", "uint8", "int16")]
    kinds = ("MAX", "AVERAGE")
    on_npu(b, *(b.pool(k, x, kernel, stride, padding=padding) for x in inputs for k in kinds))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_shallow_layers(on_npu, accelerator, dtype):
    b = Builder()
    grey, colour = b.input((1, 49, 10, 1), dtype), b.input((1, 48, 64, 3), dtype)
    outputs = [b.conv(grey, 64, (10, 4), 2), b.depthwise(grey, (10, 8), 2, multiplier=8)]
    outputs += [b.conv(colour, 32, 3, 2), b.conv(colour, 24, 5), b.conv(colour, 2)]
    outputs += [b.conv(colour, 8, 3, dilation=2), b.depthwise(colour), b.depthwise(colour, 5, 2)]
    on_npu(b, *outputs, accelerator=accelerator)


@pytest.mark.parametrize(("depth", "groups", "outputs"), [(12, 3, 6), (64, 2, 48), (40, 20, 60)])
def test_groups_and_multipliers(on_npu, depth, groups, outputs):
    b = Builder()
    x = b.input((1, 9, 10, depth))
    multiplied = [b.depthwise(x, multiplier=count) for count in (2, 9)]
    on_npu(b, b.conv(x, outputs, 3, groups=groups), *multiplied)


@pytest.mark.parametrize("padding", ["SAME", "VALID"])
@pytest.mark.parametrize(
    ("kernel", "stride"), [(3, 1), (2, 2), (3, 2), (1, 3), (8, 4), (4, (5, 3))]
)
def test_transposed_convolution(on_npu, kernel, stride, padding):
    b = Builder()
    inputs = [b.input((1, 5, 6, 7)), b.input((2, 1, 3, 20), "uint8")]
    layers = [(x, depth) for x in inputs for depth in (1, 24)]
    on_npu(b, *(b.transpose_conv(x, depth, kernel, stride, padding=padding) for x, depth in layers))


@pytest.mark.parametrize("bias", ["int32", "int64", None])
def test_16_bit_biases(on_npu, bias):
    b = Builder()
    on_npu(b, b.fully_connected(b.input((30, 50), "int16"), 40, bias=bias, per_channel=True))


def test_axes_longer_than_65536(on_npu):
    b = Builder()
    line, column = b.input((1, 1, 140_001, 1)), b.input((1, 70_001, 2, 1))
    outputs = [b.conv(line, 2, (1, 5), (1, 2)), b.pool("MAX", column, (3, 1), 1, padding="SAME")]
    outputs.append(b.fully_connected(b.input((2, 70_000)), 2))
    outputs.append(b.fully_connected(b.input((1, 2)), 66_000))
    prime = b.input((65_537,))
    on_npu(b, *outputs, b.op("ADD", prime, b.input(prime.shape)), inferences=1)


@pytest.mark.parametrize("kernel", [(15, 17), (7, 73), (31, 33)])
def test_large_averages_round_exactly(on_npu, kernel):
    """Large values show a multiplier's error most, and counts just below a power of two."""
    b = Builder()
    x = b.input((1, kernel[0], kernel[1] + 63, 64), "int16")
    large = b.op("MAXIMUM", x, b.constant(32000, "int16", x.quantisation))
    on_npu(b, b.pool("AVERAGE", large, kernel, 1))


def test_a_bias_may_take_the_sum_past_32_bits():
    b = Builder()
    x = b.input((1, 1, 1, 2), "int8", (1.0, 0))
    weights = b.constant(np.reshape([[127, 127], [-127, -127]], (2, 1, 1, 2)), "int8", (1.0, 0))
    bias = b.constant(np.array([2**31 - 1, -(2**31)]), "int32", (1.0, 0))
    y = b.op("CONV_2D", x, weights, bias, stride_h=1, stride_w=1, quantisation=(2.0**25, 0))
    interpreter = carina.Interpreter(model_content=carina.compile(b.build(y)).content)
    interpreter.allocate_tensors()
    interpreter.set_tensor(
        interpreter.get_input_details()[0]["index"], np.full(x.shape, 100, np.int8)
    )
    interpreter.invoke()
    result = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    assert result.ravel().tolist() == [64, -64]
