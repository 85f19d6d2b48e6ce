"""Operators that become several tasks, each against LiteRT's reference kernel."""

import numpy as np
import pytest

from carina import tflite
from carina.testing.builder import Builder
from carina.tflite import schema

TYPES = ["int8", "uint8", "int16"]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "shape", [(3, 1), (1, 12), (1, 1001), (2, 5, 7), (1, 3, 37, 67), (1, 40, 30, 5)]
)
def test_softmax(on_npu, shape, dtype):
    b = Builder()
    scales = [2e-4, 4e-5, 0.01] if dtype == "int16" else [0.04, 0.3, 25]
    inputs = [b.input(shape, dtype, (scale, 0)) for scale in scales]
    on_npu(
        b, *(b.op("SOFTMAX", x, beta=beta) for x, beta in zip(inputs, [1.0, 0.7, 1.0], strict=True))
    )


@pytest.mark.parametrize("scale", [0.004, 0.03, 0.2])
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_softmax_of_two_classes(on_npu, dtype, scale):
    b = Builder()
    on_npu(b, b.op("SOFTMAX", b.input((1, 50, 41, 2), dtype, (scale, 3)), beta=1.0))


@pytest.mark.parametrize("depth", [2, 9])
def test_softmax_to_16_bits(on_npu, depth):
    b = Builder()
    x = b.input((500, depth))
    on_npu(b, b.op("SOFTMAX", x, beta=1.0, dtype="int16", quantisation=(1 / 65536, -32768)))


@pytest.mark.parametrize("scale", [0.01, 0.08, 0.6, 25])
@pytest.mark.parametrize(("dtype", "top"), [("int8", 127), ("uint8", 255)])
def test_log_softmax(on_npu, dtype, top, scale):
    b = Builder()
    inputs = [b.input(shape, dtype, (scale, 5)) for shape in [(300, 3), (50, 40)]]
    on_npu(b, *(b.op("LOG_SOFTMAX", x, quantisation=(1 / 16, top)) for x in inputs))


REDUCTIONS = [
    ((1, 7, 7, 40), [1, 2]),
    ((2, 5, 3, 17), [1, 2]),
    ((1, 30, 70), [-1]),
    ((5, 9), [0]),
    ((3, 4, 5, 6), [0, 2]),
    ((3, 4, 5, 6), [1, 3, 1]),
    ((2, 3, 4, 5, 6), [0, 1, 2, 3, 4]),
    ((4, 1, 6), [1]),
]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("kind", ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN"])
def test_reductions(on_npu, kind, dtype):
    b = Builder()
    results = [
        b.op(kind, b.input(shape, dtype), axes, keep_dims=bool(index % 2))
        for index, (shape, axes) in enumerate(REDUCTIONS)
    ]
    on_npu(b, *results)


@pytest.mark.parametrize(("shape", "axes"), [((1, 300, 301, 3), [1, 2]), ((2, 70001), [1])])
def test_mean_of_more_than_one_window(on_npu, shape, axes):
    b = Builder()
    on_npu(b, b.op("MEAN", b.input(shape), axes))


def test_sum_of_words(on_npu):
    b = Builder()
    places = b.op(
        "ARG_MAX", b.input((6, 7, 5, 9)), -1, dtype="int32", output_type=schema.TensorType.INT32
    )
    on_npu(b, *(b.op("SUM", places, axes) for axes in ([2], [1], [0, 2])))


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("kind", ["ARG_MAX", "ARG_MIN"])
def test_place_of_the_extreme(on_npu, kind, dtype):
    b = Builder()
    cases = [((1, 40, 33, 21), 3), ((3, 256), 1), ((2, 1001), 1), ((1, 600, 17), 1), ((9, 4), 0)]
    results = [
        b.op(
            kind,
            b.input(shape, dtype),
            axis,
            dtype=result,
            output_type=getattr(schema.TensorType, result.upper()),
        )
        for shape, axis in cases
        for result in ("int32", "int64")
    ]
    on_npu(b, *results)


@pytest.mark.parametrize("other", [(2, 9, 20), (2, 9, 1), (20,)])
@pytest.mark.parametrize("quantisation", [(0.03, -9), (0.0171, 100), (0.11, -128)])
def test_squared_difference(on_npu, other, quantisation):
    b = Builder()
    x, y = b.input((2, 9, 20), "int8", (0.03, 7)), b.input(other, "int8", quantisation)
    on_npu(b, b.op("SQUARED_DIFFERENCE", x, y), b.op("SQUARED_DIFFERENCE", y, x))


def test_squared_difference_on_16_bits_follows_real_arithmetic(carina, model_file, tmp_path):
    """LiteRT has no kernel for it."""
    b = Builder()
    inputs = [b.input((50, 9), "int16", (scale, 0)) for scale in (1e-4, 7e-5)]
    y = b.op("SQUARED_DIFFERENCE", *inputs)
    carina("compile", model_file(b.build(y)), "-o", "square.tflite")
    for x in inputs:
        np.round(x.sample / x.scale).astype(np.int16).tofile(tmp_path / x.name)
    carina("run", "square.tflite", "--input", "t0", "--input", "t1", "--output", "y")
    found = np.fromfile(tmp_path / "y", np.int16)
    assert np.abs(found - y.sample.ravel() / y.scale).max() < 4


CENTRES = [{}, {"half_pixel_centers": True}, {"align_corners": True}]


@pytest.mark.parametrize("centres", CENTRES, ids=str)
@pytest.mark.parametrize("dtype", TYPES)
def test_nearest_resize(on_npu, dtype, centres):
    b = Builder()
    x, point = b.input((1, 5, 6, 7), dtype), b.input((2, 1, 1, 3), dtype)
    sizes = [(5, 6), (10, 12), (20, 24), (15, 18), (10, 30), (9, 11), (17, 21), (7, 4), (1, 1)]
    results = [b.op("RESIZE_NEAREST_NEIGHBOR", x, size, **centres) for size in sizes]
    on_npu(b, *results, b.op("RESIZE_NEAREST_NEIGHBOR", point, (4, 5), **centres))


@pytest.mark.parametrize("centres", CENTRES, ids=str)
@pytest.mark.parametrize("dtype", TYPES)
def test_bilinear_resize(on_npu, dtype, centres):
    b = Builder()
    corner = int("align_corners" in centres)
    factors = [(1, 1), (2, 2), (4, 4), (8, 8), (2, 4), (1, 2), (0.5, 0.5), (4 / 3, 2 / 3)]
    if dtype != "int16" and "half_pixel_centers" not in centres:
        factors.append((16, 16))
    x = b.input((2, 6 + corner, 6 + corner, 5), dtype)
    sizes = [[round(6 * factor) + corner for factor in pair] for pair in factors]
    results = [b.op("RESIZE_BILINEAR", x, size, **centres) for size in sizes]
    row = b.input((1, 1, 6 + corner, 3), dtype)
    results += [b.op("RESIZE_BILINEAR", row, (rows, 24 + corner), **centres) for rows in (1, 4)]
    on_npu(b, *results)


def test_bilinear_resize_of_one_uint8_row_states_its_bound(on_npu):
    b = Builder()
    on_npu(b, b.op("RESIZE_BILINEAR", b.input((1, 1, 6, 3), "uint8"), (3, 24)), exact=False)


def test_bilinear_resize_by_three_names_its_factor(compile_and_verify):
    b = Builder()
    y = b.op("RESIZE_BILINEAR", b.conv(b.input((1, 4, 4, 3), "int16"), 8), (12, 12))
    compiled = compile_and_verify(b.build(y))
    assert compiled.cpu_operators == ["RESIZE_BILINEAR"]
    assert "3/1" in compiled.stdout


@pytest.mark.parametrize("constant", [None, 0, 1])
@pytest.mark.parametrize("adj_x", [False, True])
@pytest.mark.parametrize("adj_y", [False, True])
def test_batch_matmul(on_npu, adj_y, adj_x, constant):
    b = Builder()
    results = []
    for left, right in [((2, 3), (2, 3)), ((2, 1), (3,)), ((3,), ())]:
        shapes = [(*left, *[(13, 9), (9, 13)][adj_x]), (*right, *[(9, 21), (21, 9)][adj_y])]
        operands = [
            (b.random_constant if index == constant else b.input)(shape, "int8", (0.02, zero))
            for index, (shape, zero) in enumerate(zip(shapes, [-128, 70], strict=True))
        ]
        results.append(b.op("BATCH_MATMUL", *operands, adj_x=adj_x, adj_y=adj_y))
    on_npu(b, *results)


@pytest.mark.parametrize("biased", [False, True])
def test_fully_connected_with_variable_weights(on_npu, accelerator, biased):
    b = Builder()
    x, weights = b.input((1, 33, 36)), b.input((50, 36), "int8", (0.01, 6))
    bias = b.constant(np.arange(50) * 999 - 9999, "int32", (x.scale * weights.scale, 0))
    operands = x, weights, bias if biased else None
    y = b.op("FULLY_CONNECTED", *operands, fused_activation_function="RELU")
    on_npu(b, y, accelerator=accelerator)


@pytest.mark.parametrize(
    ("shape", "time_major", "cell_clip"),
    [((1, 1, 30), False, 0), ((3, 9, 11), False, 1.5), ((40, 2, 50), True, 0)],
)
@pytest.mark.parametrize("pipeline", ["speed", "size"])
def test_lstm_is_within_its_bound(on_npu, pipeline, shape, time_major, cell_clip):
    b = Builder()
    y = b.lstm(b.input(shape), 20, time_major=time_major, cell_clip=cell_clip)
    on_npu(b, y, flags=["--pipeline", pipeline], exact=False, inferences=5)


def test_lstm_on_16_bits_follows_real_arithmetic(carina, model_file, tmp_path):
    """LiteRT has no kernel for it."""
    b = Builder()
    x = b.input((1, 12, 10), "int16")
    y = b.lstm(x, 7)
    operator = b.graph.operators[0]
    for index in (operator.inputs[18], operator.intermediates[4], y.index):
        quantisation = b.graph.tensors[index].quantization
        quantisation.scale, quantisation.zeroPoint = [2.0**-15], [0]
    carina("compile", model_file(b.build(y)), "-o", "lstm.tflite")
    np.round(x.sample / x.scale).astype(np.int16).tofile(tmp_path / "x.bin")
    carina("run", "lstm.tflite", "--input", "x.bin", "--output", "y.bin")

    def real(position):
        tensor = b.graph.tensors[operator.inputs[position]]
        return tflite.constant_of(b.model, tensor) * tensor.quantization.scale[0]

    hidden = cell = np.zeros(7)
    found = np.fromfile(tmp_path / "y.bin", np.int16).reshape(12, 7) / 2**15
    for features, result in zip(x.sample[0], found, strict=True):
        gates = [real(1 + g) @ features + real(5 + g) @ hidden + real(12 + g) for g in range(4)]
        admit, forget, _, show = (1 / (1 + np.exp(-gate)) for gate in gates)
        cell = forget * cell + admit * np.tanh(gates[2])
        hidden = show * np.tanh(cell)
        assert np.abs(result - hidden).max() < 0.002


def test_lstm_without_an_input_gate(on_npu):
    b = Builder()
    y = b.lstm(b.input((2, 6, 9)), 10)
    for position in (1, 5, 12):
        b.graph.operators[0].inputs[position] = -1
    on_npu(b, y, exact=False)


def test_exact_leaves_lstm_on_the_cpu(compile_and_verify):
    b = Builder()
    y = b.lstm(b.op("RELU", b.input((1, 4, 8))), 6)
    compiled = compile_and_verify(b.build(y), "--set", "architecture.exact=true")
    assert compiled.cpu_operators == ["UNIDIRECTIONAL_SEQUENCE_LSTM"]


@pytest.mark.parametrize(("batch", "memory", "rank"), [(1, 8, 1), (3, 5, 2), (1, 1, 1)])
def test_svdf_keeps_its_state(on_npu, batch, memory, rank):
    b = Builder()
    on_npu(b, b.svdf(b.input((batch, 19)), 12, memory, rank), inferences=10)


def test_svdf_wraps_round_as_the_reference_does(on_npu):
    b = Builder()
    y = b.svdf(b.input((2, 19)), 12, 16, 2)
    _, features, times, _, _ = (b.graph.tensors[i] for i in b.graph.operators[0].inputs)
    features.quantization.scale[0] *= 100
    times.quantization.scale[0] /= 300
    b.model.buffers[times.buffer].data = np.frombuffer(b.rng.bytes(24 * 16 * 2), np.uint8)
    on_npu(b, y, inferences=20)
