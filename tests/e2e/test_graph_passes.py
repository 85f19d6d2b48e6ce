"""Each pass takes the operators it should, and the result is right on the NPU and on the CPU."""

import re

import numpy as np
import pytest

from carina import tflite
from carina.testing.builder import Builder

TO_FIRST, TO_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


@pytest.fixture
def rewritten(carina, compile_and_verify):
    """The operators after the passes. They are verified on the NPU, and again off it."""

    def run(model: bytes) -> list[str]:
        compiled = compile_and_verify(model, "--dump", "graph")
        types = re.findall(r"^\d+: (\w+)", compiled.stdout, re.MULTILINE)
        # One kind stays on the NPU, or the source would be written back as it is.
        others = ",".join(sorted(set(types) - {"ABS"}))
        compile_and_verify(model, "--set", f"architecture.cpu_operators=[{others}]")
        return [kind for kind in types if kind != "ABS"]

    return run


def start(b: Builder, shape):
    return b.op("ABS", b.input(shape))


def test_shape_arithmetic_is_folded(rewritten):
    b = Builder()
    x = start(b, (1, 6, 4, 5))
    shape = b.op("SHAPE", x, dtype="int32", out_type=tflite.schema.TensorType.INT32)
    batch, height = (
        b.op("STRIDED_SLICE", shape, [i], [i + 1], [1], shrink_axis_mask=1) for i in (0, 1)
    )
    sizes = b.op("PACK", batch, b.op("MUL", height, 2), 10, values_count=3)
    filled = b.op(
        "FILL", sizes, b.constant(9, "int8", (0.1, 0)), dtype="int8", quantisation=(0.1, 0)
    )
    assert rewritten(b.build(b.op("ADD", b.op("RESHAPE", x, sizes), filled))) == ["RESHAPE", "ADD"]


def test_constants_are_rearranged_and_requantised(rewritten):
    b = Builder()
    token = b.op("TRANSPOSE", b.random_constant((7, 3, 2)), [2, 0, 1])
    token = b.op("STRIDED_SLICE", token, [1, 6, 0], [2, 0, 3], [1, -2, 1])
    assert rewritten(b.build(b.concatenate([start(b, (1, 5, 3)), token], 1))) == ["CONCATENATION"]


def test_unused_operators_go(rewritten):
    b = Builder()
    x = start(b, (1, 4, 4, 3))
    b.op("TANH", b.conv(x, 4))
    assert rewritten(b.build(x)) == []


def test_a_dynamic_batch_settles_every_shape(carina, compile_and_verify):
    b = Builder()
    x = b.input((1, 6, 8))
    rows = b.op("RESHAPE", x, [-1, 8])
    y = b.op("RESHAPE", b.op("SOFTMAX", rows, beta=1.0), [-1, 6, 8])
    for tensor in b.graph.tensors:
        if tensor.buffer == 0:
            tensor.shapeSignature, tensor.shape = [-1, *tensor.shape[1:]], [1, *tensor.shape[1:]]
    compiled = compile_and_verify(b.build(y))
    assert compiled.cpu_operators == []
    assert "dynamic batch" in carina("compile", compiled.source).stderr


def test_transposes_cancel_across_a_region(rewritten):
    b = Builder()
    x = start(b, (1, 6, 5, 8))
    first, second = (b.op("TRANSPOSE", b.conv(x, 8), TO_FIRST) for _ in range(2))
    y = b.op("MUL", b.op("ADD", first, second), b.random_constant((8, 1, 1)))
    y = b.op("PAD", b.op("LOGISTIC", y), [[0, 0], [0, 0], [1, 2], [0, 1]])
    left, right = b.split(y, 2, axis=1)
    y = b.op("SLICE", b.concatenate([right, left], 2), [0, 1, 2, 0], [1, 3, -1, 4])
    assert "TRANSPOSE" not in rewritten(b.build(b.conv(b.op("TRANSPOSE", y, TO_LAST), 4)))


def test_a_transpose_sinks_through_reductions(rewritten):
    b = Builder()
    y = b.op("TRANSPOSE", start(b, (1, 3, 4, 20)), TO_FIRST)
    y = b.op("MEAN", b.op("MEAN", y, [3]), [2])
    assert rewritten(b.build(y)) == ["MEAN", "MEAN"]


def test_a_transpose_stays_where_sinking_gains_nothing(rewritten):
    b = Builder()
    y = b.op("TRANSPOSE", start(b, (1, 3, 6, 6)), TO_LAST)
    y = b.conv(b.op("PAD", y, [[0, 0], [1, 1], [1, 1], [0, 0]]), 4, 3, padding="VALID")
    assert rewritten(b.build(y)) == ["TRANSPOSE", "PAD", "CONV_2D"]


def test_a_transposed_product_swaps_its_operands(rewritten):
    b = Builder()
    y = b.op("BATCH_MATMUL", start(b, (2, 5, 7)), start(b, (2, 9, 7)), adj_y=True)
    assert rewritten(b.build(b.op("TRANSPOSE", y, [0, 2, 1]))) == ["BATCH_MATMUL"]


def shuffle(b: Builder, x, groups):
    n, height, width, depth = x.shape
    y = b.reshape(b.op("TRANSPOSE", x, TO_FIRST), (n, groups, depth // groups, height, width))
    y = b.reshape(b.op("TRANSPOSE", y, [0, 2, 1, 3, 4]), (n, depth, height, width))
    return b.op("TRANSPOSE", y, TO_LAST)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_a_shuffle_goes_into_the_next_weights(rewritten, dtype):
    b = Builder()
    y = shuffle(b, b.op("RELU", b.input((1, 5, 4, 12), dtype)), 3)
    y = b.conv(b.depthwise(b.pool("MAX", y, 2, 1)), 6, 3)
    expected = ["RELU", "MAX_POOL_2D", "DEPTHWISE_CONV_2D", "CONV_2D"]
    assert rewritten(b.build(y, start(b, (1,)))) == expected


def test_a_shuffle_goes_into_the_filters_before_it(rewritten):
    b = Builder()
    assert rewritten(b.build(shuffle(b, b.conv(start(b, (1, 5, 4, 3)), 12), 2))) == ["CONV_2D"]


def test_a_layer_keeps_its_scales_per_channel(rewritten):
    b = Builder()
    y = b.fully_connected(start(b, (5, 9)), 4, per_channel=True)
    assert rewritten(b.build(b.op("GATHER", y, [2], axis=1))) == ["FULLY_CONNECTED", "GATHER"]


def test_half_of_a_shuffle_is_one_gather(rewritten):
    b = Builder()
    kept, used = b.split(shuffle(b, start(b, (1, 5, 4, 12)), 2), 2)
    assert sorted(rewritten(b.build(kept, b.conv(used, 6)))) == ["CONV_2D", "GATHER"]


def dilated(b: Builder, x, blocks, pads, crops, layer):
    y = layer(b.op("SPACE_TO_BATCH_ND", x, blocks, pads))
    return b.op("BATCH_TO_SPACE_ND", y, blocks, crops)


@pytest.mark.parametrize(
    ("pads", "crops", "expected"),
    [
        ([[2, 3], [3, 5]], [[0, 1], [0, 2]], ["CONV_2D"]),
        ([[4, 1], [0, 2]], [[0, 1], [0, 0]], ["PAD", "CONV_2D"]),
    ],
)
def test_space_to_batch_becomes_dilation(rewritten, pads, crops, expected):
    b = Builder()
    x = start(b, (1, 9, 10, 4))
    y = dilated(b, x, [2, 3], pads, crops, lambda x: b.conv(x, 5, 3, padding="VALID"))
    assert rewritten(b.build(y)) == expected


def test_dilation_in_one_dimension(rewritten):
    b = Builder()

    def layer(x):
        y = b.depthwise(b.op("EXPAND_DIMS", x, 1), (1, 3), padding="VALID", multiplier=2)
        return b.reshape(y, (4, y.shape[2], 6))

    y = dilated(b, start(b, (1, 20, 3)), [4], [[8, 0]], [[0, 0]], layer)
    assert rewritten(b.build(y)) == ["RESHAPE", "PAD", "DEPTHWISE_CONV_2D", "RESHAPE"]


def test_quantised_io_keeps_names_and_reports_scales(carina, compile_and_verify):
    b = Builder()
    x = b.op("QUANTIZE", b.input((1, 4, 4, 3), "float32", name="image"), dtype="int8")
    y = b.op("DEQUANTIZE", b.conv(x, 4), dtype="float32", name="scores")
    same = b.op("DEQUANTIZE", x, dtype="float32", name="echo")
    compiled = compile_and_verify(b.build(y, same), "--quantised-io")
    graph = tflite.load(compiled.path).subgraphs[0]
    edge = [graph.tensors[index] for index in [*graph.inputs, *graph.outputs]]
    assert [tflite.name_of(tensor) for tensor in edge] == ["image", "scores", "echo"]
    assert {tflite.dtype_of(tensor) for tensor in edge} == {np.dtype("int8")}
    assert compiled.cpu_operators == []
    notes = carina("compile", compiled.source, "--quantised-io").stderr
    assert f"'image' is now int8, with scale {np.float32(x.scale)!s}" in notes
