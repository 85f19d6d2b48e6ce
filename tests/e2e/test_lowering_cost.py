"""What should be free is free: these count the tasks of the Workload, and check the results too."""

import numpy as np
import pytest

from carina.testing.builder import Builder

SHAPE = (1, 16, 16, 32)


@pytest.fixture
def tasks(on_npu):
    """The lines of the tasks that a model becomes, each from its kind on."""

    def run(builder, *outputs):
        lines = on_npu(builder, *outputs, flags=["--dump", "workload"]).stdout.splitlines()
        return [line.split(maxsplit=2)[2] for line in lines if line.startswith("task ")]

    return run


def kinds(lines):
    return [line.split()[0] for line in lines]


def test_slices_concatenations_and_reshapes_are_views(tasks):
    b = Builder()
    left, right = b.split(b.conv(b.input(SHAPE), 64), 2)
    inner = b.op("SLICE", left, [0, 3, 3, 0], [1, 12, 12, 32])
    parts = [b.conv(x, 16, 3, 2, quantisation=(0.05, 0)) for x in (inner, right)]
    joined = b.concatenate([b.reshape(part, (1, -1, 4)) for part in parts], 1)
    assert kinds(tasks(b, b.reshape(joined, (1, -1)))) == ["convolution"] * 3


@pytest.mark.parametrize("layer", ["conv", "MAX", "AVERAGE"])
def test_a_pad_becomes_the_kernels_padding(tasks, layer):
    b = Builder()
    x = b.op("PAD", b.input(SHAPE, "int8", (0.03, -128)), [[0, 0], [1, 2], [2, 1], [0, 0]])
    y = b.conv(x, 32, 3, padding="VALID") if layer == "conv" else b.pool(layer, x, 3, 1)
    [task] = tasks(b, y)
    assert "pad 1,2" in task


def test_a_deepened_residual_is_never_written(tasks):
    b = Builder()
    x = b.input(SHAPE)
    deeper = b.op("PAD", x, [[0, 0], [0, 0], [0, 0], [0, 16]])
    assert kinds(tasks(b, b.op("SUB", deeper, b.conv(x, 48)))) == ["convolution", *["subtract"] * 2]


def test_a_chain_of_functions_joins_its_producer(tasks):
    b = Builder()
    x = b.conv(b.input(SHAPE), 32, 3)
    swish = b.op("MUL", x, b.op("LOGISTIC", x))
    real = b.op("SIN", b.op("DEQUANTIZE", b.reshape(swish, (256, 32)), dtype="float32"))
    y = b.op("QUANTIZE", b.op("DIV", real, b.constant(0.7, "float32")), dtype="uint8")
    assert kinds(tasks(b, y)) == ["convolution"]


def test_a_function_is_not_fused_into_a_result_that_others_read(tasks):
    b = Builder()
    x = b.conv(b.input(SHAPE), 32, 3)
    assert len(tasks(b, b.op("TANH", x), b.pool("MAX", x))) == 3


def test_a_function_of_a_concatenation_joins_all_its_producers(tasks):
    b = Builder()
    x = b.input(SHAPE)
    joined = b.concatenate([b.conv(x, 16, 3), b.conv(x, 32, 3)])
    assert kinds(tasks(b, b.op("LOGISTIC", joined))) == ["convolution"] * 2


def test_uint8_at_the_edges_is_free(tasks):
    b = Builder()
    x = b.op("QUANTIZE", b.input(SHAPE, "uint8", (0.02, 130)), dtype="int8", quantisation=(0.02, 2))
    y = b.conv(x, 32, 3, activation="RELU", quantisation=(0.03, -100))
    assert len(tasks(b, b.op("QUANTIZE", y, dtype="uint8", quantisation=(0.03, 28)))) == 1


def test_shallow_elementwise_work_fills_the_lanes_and_keeps_its_rows(tasks):
    b = Builder()
    [task] = tasks(b, b.op("SUB", b.input((1, 64, 64, 3)), b.random_constant((3,))))
    assert task.endswith("1x64x4x48)")


@pytest.mark.parametrize("alphas", [(-0.9, 0.9), (0, 2), (-2, 2)])
def test_prelu_takes_three_tasks(tasks, alphas):
    b = Builder()
    alpha = b.constant(np.linspace(*alphas, 32) * 60, "int8", (1 / 60, 0))
    assert len(tasks(b, b.op("PRELU", b.input(SHAPE), alpha, quantisation=(0.025, -9)))) == 3


def test_a_dilated_line_is_a_few_tasks(tasks):
    b = Builder()
    assert len(tasks(b, b.conv(b.input((1, 1, 1000, 32)), 32, (1, 3), dilation=(1, 64)))) <= 2


def test_a_line_is_striped_under_a_tight_budget(on_npu):
    b = Builder()
    x = b.input((1, 1, 200, 4))
    for _ in range(2):
        x = b.depthwise(b.conv(x, 64), (1, 5))
    on_npu(b, b.conv(x, 4), flags=["--sram-budget", 200 * 64 // 2])
