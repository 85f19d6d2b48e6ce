"""What stays on the CPU, and what the user is told."""

import re
from pathlib import Path

import numpy as np
import pytest

from carina import tflite
from carina.testing.builder import Builder

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "operators.md"


def test_the_manual_is_what_the_constraints_say(carina):
    assert carina("operators").stdout == MANUAL.read_text(), "carina operators > docs/operators.md"


def _gather_at_run_time(b, x):
    y = b.tensor((1, 8, 8, 1), "int8", x.quantisation)
    b.connect(
        "GATHER",
        [x, b.op("ARG_MIN", b.input((1, 16)), 1, dtype="int32", output_type=2)],
        [y],
        axis=3,
    )
    return y


def _huge_kernel(b, _):
    return b.depthwise(b.input((1, 70, 70, 1)), 70, padding="VALID")


def _float_product(b, x):
    return b.op("MUL", b.op("DEQUANTIZE", x, dtype="float32"), b.input(x.shape, "float32"))


@pytest.mark.parametrize(
    ("make", "kind", "found"),
    [
        (_gather_at_run_time, "GATHER", "input 1 is computed at run time"),
        (_huge_kernel, "DEPTHWISE_CONV_2D", "70x70"),
        (_float_product, "MUL", "float32"),
        (lambda b, x: b.op("REDUCE_PROD", x, [1]), "REDUCE_PROD", "there is none"),
    ],
)
def test_a_fall_back_quotes_the_manual(compile_and_verify, make, kind, found):
    b = Builder()
    compiled = compile_and_verify(b.build(make(b, b.conv(b.input((1, 8, 8, 4)), 16))))
    assert kind in compiled.cpu_operators
    lines = [line.strip() for line in compiled.stdout.splitlines()]
    at = next(i for i, line in enumerate(lines) if line.startswith(f"{kind} '"))
    constraint, value = lines[at].split("Constraint: ")[1].split(". Found: ")
    assert found in value
    assert f"| {constraint} | " in MANUAL.read_text()
    assert lines[at + 1].startswith("Remedy: ")


@pytest.mark.parametrize("name", ["TANH", "squashed"])
def test_the_option_keeps_an_operator_on_the_cpu(compile_and_verify, name):
    b = Builder()
    x = b.op("TANH", b.conv(b.input((1, 8, 8, 4)), 16), name="squashed")
    model = b.build(b.op("LOGISTIC", x))
    compiled = compile_and_verify(model, "--set", f"architecture.cpu_operators=[{name}]")
    assert compiled.cpu_operators == ["TANH"]


def test_the_summary_shortens_a_fused_name(compile_and_verify):
    b = Builder()
    model = b.build(b.op("TANH", b.conv(b.input((1, 8, 8, 4)), 16), name="first" + ";more" * 40))
    compiled = compile_and_verify(model, "--set", "architecture.cpu_operators=[first]")
    assert re.search(r"TANH 'first~\w{6}': ", compiled.stdout)


def test_a_split_into_two_types_stays_on_the_cpu(carina, model_file):
    b = Builder()
    x = b.conv(b.input((1, 2, 4, 4)), 4)
    parts = [b.tensor((1, 4, 4), dtype, x.quantisation) for dtype in ("int8", "int64")]
    b.connect("UNPACK", [x], parts, num=2, axis=1)
    assert "output 1 is int64" in carina("compile", model_file(b.build(*parts))).stdout


def test_a_misspelt_name_is_refused(refusal):
    assert "no operator named 'conv_2d'" in refusal("--set", "architecture.cpu_operators=[conv_2d]")


def test_parallel_branches_share_their_calls_of_the_npu(compile_and_verify):
    b = Builder()
    x = b.input((1, 8, 8, 4))
    compiled = compile_and_verify(b.build(*(b.conv(b.on_cpu(b.conv(x, 8)), 8) for _ in range(3))))
    assert tflite.operator_types(tflite.load(compiled.path)).count(tflite.NPU_OPERATOR) == 2


def test_a_misspelt_type_gets_a_warning(carina, small_network):
    done = carina("compile", small_network, "--set", "architecture.cpu_operators=[CONV2D]")
    assert "cpu_operators: the model has no operator 'CONV2D'" in done.stderr
    assert "CONV_2D" in done.stderr


def test_scales_that_wrap_in_the_reference_stay_on_the_cpu(compile_and_verify):
    b = Builder()
    x, y = (b.input((1, 48), quantisation=(250.0, 0)) for _ in range(2))
    product = b.op("MUL", x, y, quantisation=(0.01, 0))
    logits = b.input((3, 40), "int16", (32.0, 0))
    shares = b.op("SOFTMAX", logits, beta=1.0, quantisation=(2.0**-15, 0))
    finer = b.op("QUANTIZE", logits, dtype="int16", quantisation=(2.0**-15, 0))
    model = b.build(product, shares, finer, b.op("ADD", x, y))
    assert compile_and_verify(model).cpu_operators == ["MUL", "SOFTMAX", "QUANTIZE"]


WRAPPING = {
    "BATCH_MATMUL": lambda b, x, **more: b.op("BATCH_MATMUL", x, x, adj_y=True, **more),
    "LEAKY_RELU": lambda b, x, **more: b.op("LEAKY_RELU", x, alpha=0.3, **more),
    "PRELU": lambda b, x, **more: b.op("PRELU", x, b.random_constant((8,)), **more),
    "RELU": lambda b, x, **more: b.op("RELU", x, **more),
}


@pytest.mark.parametrize("kind", WRAPPING)
def test_only_a_gain_that_can_wrap_leaves_the_npu(compile_and_verify, kind):
    b = Builder()
    x = b.input((1, 6, 6, 8))
    results = [WRAPPING[kind](b, x, quantisation=(scale, 0)) for scale in (5e-10, 1e-5)]
    compiled = compile_and_verify(b.build(*results))
    assert compiled.cpu_operators == [kind]
    assert "overflow 32 bits" in compiled.stdout


def test_a_squared_difference_whose_gain_can_wrap_leaves_the_npu(carina, model_file):
    """LiteRT aborts on any gain over 1 here, so there is nothing to compare with."""
    b = Builder()
    x, y = (b.input((1, 48)) for _ in range(2))
    model = b.build(b.op("SQUARED_DIFFERENCE", x, y, quantisation=(1e-11, 0)))
    assert "overflow 32 bits" in carina("compile", model_file(model)).stdout


@pytest.mark.parametrize("result", ["state", "output"])
def test_an_svdf_whose_gain_can_wrap_leaves_the_npu(compile_and_verify, result):
    b = Builder()
    y = b.svdf(b.input((1, 19)), 12, 4)
    svdf = b.graph.operators[0]
    scaled = b.graph.tensors[svdf.inputs[4] if result == "state" else svdf.outputs[0]]
    scaled.quantization.scale[0] /= 1e6
    compiled = compile_and_verify(b.build(y))
    assert compiled.cpu_operators == ["SVDF"]
    assert "overflow 32 bits" in compiled.stdout


@pytest.mark.parametrize(("dtype", "rows"), [("int8", 1 << 15), ("int16", 1 << 8)])
@pytest.mark.parametrize(("extra", "on_cpu"), [(0, []), (1, ["MEAN"])])
def test_a_mean_whose_sum_can_wrap_leaves_the_npu(compile_and_verify, dtype, rows, extra, on_cpu):
    b = Builder()
    model = b.build(b.op("MEAN", b.input((1, rows + extra, 256, 1), dtype), [1, 2]))
    assert compile_and_verify(model, inferences=1).cpu_operators == on_cpu


def test_a_layer_is_judged_by_its_own_weights(on_npu):
    """At this gain, full weights would wrap. These are one 1 for each channel."""
    b = Builder()
    weights = b.constant(np.eye(64).reshape(64, 1, 1, 64), "int8", (1.0, 0))
    x = b.input((1, 4, 4, 64), "int8", (1.0, 0))
    bias = b.constant(np.zeros(64), "int32", (1.0, 0))
    on_npu(b, b.op("CONV_2D", x, weights, bias, stride_h=1, stride_w=1, quantisation=(1e-6, 0)))


def test_a_sum_deeper_than_the_register_stays_on_the_cpu(compile_and_verify):
    b = Builder()
    model = b.build(b.fully_connected(b.svdf(b.input((1, 70001)), 2, 4, 1), 3))
    compiled = compile_and_verify(model)
    assert compiled.cpu_operators == ["SVDF"]
    assert "70001 channels" in compiled.stdout
