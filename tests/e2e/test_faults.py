"""Kinds of fault that Ethos-U compilers have had, each as the small model that shows it."""

import numpy as np
import pytest

from carina import tflite
from carina.testing.builder import Builder
from carina.verification import verify

STRIPED, PLAIN = [], []


def striped(model):
    """A fault that shows under the size goal or a tight budget."""
    STRIPED.append(model)
    return model


def plain(model):
    PLAIN.append(model)
    return model


def widened(b, shape=(1, 32, 32, 16)):
    """A map much larger than the model's input, so that stripes pay."""
    return b.conv(b.input((*shape[:3], 2)), shape[3], 3)


@striped
def ring_before_a_strided_1x1(b):
    return [b.conv(b.conv(b.input((1, 32, 32, 16)), 48, 3), 16, 1, stride=2)]


@striped
def ring_before_a_bilinear_resize(b):
    return [b.conv(b.op("RESIZE_BILINEAR", widened(b, (1, 17, 16, 16)), [34, 32]), 2, 3)]


@striped
def dilation_in_the_last_stripe(b):
    return [b.conv(b.conv(widened(b, (1, 33, 33, 16)), 16, 3, dilation=2), 2)]


@striped
def transposed_convolution_between_convolutions(b):
    return [b.conv(b.transpose_conv(widened(b, (1, 17, 16, 16)), 16, 3, 2), 2, 3)]


@striped
def reshape_between_operators(b):
    return [b.conv(b.reshape(widened(b), (1, 64, 16, 16)), 2, 3)]


@striped
def softmax_after_a_convolution(b):
    return [b.op("SOFTMAX", widened(b), beta=1.0)]


@striped
def staged_weights_in_several_stripes(b):
    return [b.conv(b.conv(widened(b, (1, 48, 8, 64)), 64, 3), 2, 3)]


@striped
def constant_minus_a_map(b):
    x = widened(b)
    return [b.conv(b.op("SUB", b.random_constant(x.shape), x), 2, 3)]


@plain
def staged_weights_among_tables(b):
    x = b.input((1, 8, 8, 32))
    for table in ("TANH", "HARD_SWISH", None, "LOGISTIC", "TANH"):
        x = b.conv(x, 48, 3)
        x = b.op(table, x) if table else x
    return [x]


@plain
def second_operand_computed_last(b):
    x = b.input((1, 16, 16, 16))
    return [b.op("MUL", b.conv(x, 16), b.conv(x, 16, 3))]


@plain
def convolution_after_a_reversal(b):
    return [b.conv(b.op("REVERSE_V2", widened(b), [axis]), 8, 3) for axis in (1, 2)]


@plain
def convolution_after_a_transpose(b):
    return [b.conv(b.op("TRANSPOSE", widened(b, (1, 24, 32, 16)), [0, 2, 1, 3]), 8, 3)]


@plain
def three_softmaxes_of_which_two_alike(b):
    return [b.op("SOFTMAX", b.input((4, 10)), beta=beta) for beta in (1.0, 0.5, 1.0)]


@plain
def table_beside_accumulators(b):
    return [b.op("HARD_SWISH", b.conv(b.input((1, 24, 24, 16)), 32, 3))]


@plain
def weights_staged_in_slices(b):
    return [b.conv(b.input((1, 8, 8, 64)), 192, 3)]


@plain
def one_output_channel_on_two_cores(b):
    return [b.conv(b.input((1, 8, 8, 16)), 1, 3)]


@plain
def half_of_a_split_added_to_another_tensor(b):
    first, second = b.split(b.input((1, 8, 8, 16)), 2)
    return [b.op("ADD", first, b.input(first.shape)), b.op("SUB", b.input((1, 8, 1, 8)), second)]


@plain
def slice_to_depth_one_then_a_broadcast(b):
    x = b.input((1, 8, 8, 16))
    return [b.op("MUL", b.op("SLICE", x, [0, 0, 0, 5], [1, 8, 8, 1]), b.input(x.shape))]


@plain
def strided_convolution_of_a_slice(b):
    return [b.conv(b.op("SLICE", widened(b), [0, 3, 3, 0], [1, 20, 21, 16]), 8, 3, 2)]


@plain
def split_of_a_split(b):
    half = b.split(widened(b), 2)[1]
    return [b.conv(part, 4, 3) for axis in (1, 3) for part in b.split(half, 2, axis)]


@plain
def reshaped_tensor_with_a_second_reader(b):
    x = widened(b)
    return [b.op("TANH", b.reshape(x, (1, 16, 64, 16))), b.conv(x, 4, 3)]


@plain
def reshaped_tensor_that_is_an_output(b):
    x = widened(b)
    return [x, b.op("TANH", b.reshape(x, (1, 16, 64, 16)))]


@plain
def rounding_of_an_int16_1x1_convolution(b):
    return [b.conv(b.input((1, 1, 1, 64), "int16"), 512)]


@plain
def rounding_of_per_channel_fully_connected(b):
    return [b.fully_connected(b.input((16, 64)), 200, per_channel=True)]


@plain
def rounding_of_an_int16_softmax(b):
    return [b.op("SOFTMAX", b.input((16, 40), "int16"), beta=1.0)]


@plain
def zero_point_in_the_padding_of_an_average(b):
    x = b.op("PAD", b.input((1, 9, 9, 8), "int8", (0.05, 37)), [[0, 0], [1, 1], [1, 1], [0, 0]])
    return [b.pool("AVERAGE", x, 3, 1)]


@plain
def zero_point_in_the_holes_of_a_kernel(b):
    return [b.depthwise(b.input((1, 12, 12, 8), "uint8"), 3, dilation=3)]


@plain
def rsqrt_of_the_lowest_input(b):
    return [b.op("RSQRT", b.input((1, 64, 64), "int8", (0.02, -128)))]


@plain
def identity_transpose_of_an_odd_size(b):
    return [b.op("TRANSPOSE", b.input((1, 3, 5, 7)), [0, 1, 2, 3])]


@plain
def mean_of_a_matrix(b):
    x = b.input((6, 20))
    return [b.op("MEAN", x, [axis], keep_dims=keep) for axis in (0, 1) for keep in (False, True)]


@plain
def kernel_wholly_in_padding(b):
    x = b.op("PAD", b.input((1, 2, 2, 8)), [[0, 0], [4, 4], [4, 4], [0, 0]])
    return [b.conv(x, 8, 3, padding="VALID"), b.conv(b.input((1, 1, 1, 8)), 8, 2, dilation=2)]


@plain
def uint8_transpose(b):
    return [b.op("TRANSPOSE", b.input((1, 6, 7, 9), "uint8"), [0, 3, 1, 2])]


@plain
def sum_over_two_axes(b):
    return [b.op("SUM", b.input((1, 5, 6, 8)), axes) for axes in ([1, 2], [1, 3])]


@plain
def pad_and_transpose_that_are_outputs(b):
    padded = b.op("PAD", b.input((1, 6, 8, 8)), [[0, 0], [1, 1], [1, 1], [0, 0]])
    turned = b.op("TRANSPOSE", b.conv(padded, 8, 3, padding="VALID"), [0, 2, 1, 3])
    return [padded, turned, b.op("TRANSPOSE", turned, [0, 2, 1, 3])]


@plain
def rounding_of_an_int16_abs(b):
    x = b.input((1, 64, 64, 16), "int16")
    return [b.op("ABS", x, quantisation=(x.scale * ratio, 0)) for ratio in (1.07, 1.3, 2.9)]


@plain
def transpose_with_a_table(b):
    return [b.op("TANH", b.op("TRANSPOSE", b.input((1, 24, 40, 32)), [0, 2, 1, 3]))]


def build(model) -> bytes:
    b = Builder()
    return b.build(*model(b))


def arena_bytes(compiled) -> int:
    return tflite.planned_arena_bytes(tflite.load(compiled.path))


@pytest.mark.parametrize("model", PLAIN, ids=lambda model: model.__name__)
@pytest.mark.parametrize("accelerator", ["u55-32", "u55-64", "u65-512"])
def test_fault(compile_and_verify, model, accelerator):
    assert compile_and_verify(build(model), accelerator=accelerator).cpu_operators == []


@pytest.mark.parametrize("model", STRIPED, ids=lambda model: model.__name__)
@pytest.mark.parametrize("accelerator", ["u55-32", "u55-256", "u65-512", "u85-256"])
def test_fault_in_stripes(compile_and_verify, model, accelerator):
    flags = ["--set", "memory.mode=shared-sram"]
    small = compile_and_verify(build(model), *flags, "--pipeline", "size", accelerator=accelerator)
    assert small.cpu_operators == []
    budget = arena_bytes(small) * 5 // 4
    tight = compile_and_verify(
        small.source, *flags, "--sram-budget", budget, accelerator=accelerator
    )
    assert arena_bytes(tight) <= budget


@pytest.mark.parametrize("accelerator", ["u65-256", "u65-512"])
def test_weights_stay_inside_a_small_cache(compile_and_verify, accelerator):
    model = build(staged_weights_in_several_stripes)
    for flags in (["--pipeline", "size"], ["--sram-budget", "20000"]):
        assert compile_and_verify(model, *flags, accelerator=accelerator).cpu_operators == []


def test_concatenation_of_an_npu_branch_and_a_cpu_branch(compile_and_verify, accelerator):
    b = Builder()
    x = b.conv(b.input((1, 8, 8, 8)), 8)
    model = b.build(b.concatenate([b.conv(x, 5, 3), b.on_cpu(x), b.depthwise(x)]))
    compiled = compile_and_verify(model, accelerator=accelerator)
    assert compiled.cpu_operators == ["DEQUANTIZE", "CUMSUM", "QUANTIZE"]


def test_add_with_vanishing_scales(compile_and_verify):
    b = Builder()
    x, y = (b.input((1, 8, 8, 8), "int8", (scale, 3)) for scale in (1e-35, 1.7e-35))
    outputs = [b.op("ADD", x, y, quantisation=(scale, -5)) for scale in (2e-35, 0.1)]
    assert compile_and_verify(b.build(*outputs)).verification.exact


@pytest.mark.parametrize("pipeline", ["size", "speed"])
def test_17_channels_do_not_cost_32(compile_and_verify, pipeline):
    def arena(depth):
        b = Builder()
        x = b.input((1, 128, 128, depth))
        model = b.build(b.depthwise(b.depthwise(b.depthwise(x))))
        budget = 2 * 128 * 128 * (depth + 1)
        return arena_bytes(
            compile_and_verify(model, "--pipeline", pipeline, "--sram-budget", budget)
        )

    assert arena(17) < 1.25 * (arena(16) if pipeline == "size" else 2 * 128 * 128 * 16)


def test_input_larger_than_the_budget_is_refused(error_of, model_file, tmp_path):
    b = Builder()
    source = model_file(b.build(b.pool("MAX", b.input((1, 320, 320, 3)), 4, 4)))
    assert "budget" in error_of(
        "compile", source, "--sram-budget", "100KiB", "-o", "out.tflite", code=3
    )
    assert not (tmp_path / "out.tflite").exists()


def test_float_lstm_stays_on_the_cpu(compile_and_verify):
    b = Builder()
    y = b.op("QUANTIZE", b.lstm(b.input((1, 4, 6), "float32"), 8), dtype="int8")
    compiled = compile_and_verify(b.build(b.fully_connected(y, 5)))
    assert compiled.cpu_operators == ["UNIDIRECTIONAL_SEQUENCE_LSTM", "QUANTIZE"]
    every_sign = np.linspace(-2, 2, 24, dtype=np.float32)
    assert verify(compiled.source, compiled.path, [every_sign]).exact
