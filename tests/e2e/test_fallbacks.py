"""What stays on the CPU, and what the user is told."""

from pathlib import Path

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
        (lambda b, x: b.op("L2_NORMALIZATION", x), "L2_NORMALIZATION", "there is none"),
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
    assert f"| {constraint} | {lines[at + 1].removeprefix('Remedy: ')} |" in MANUAL.read_text()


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
    assert "TANH 'first': " in compiled.stdout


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


def test_a_sum_deeper_than_the_register_stays_on_the_cpu(compile_and_verify):
    b = Builder()
    model = b.build(b.fully_connected(b.svdf(b.input((1, 70001)), 2, 4, 1), 3))
    compiled = compile_and_verify(model)
    assert compiled.cpu_operators == ["SVDF"]
    assert "70001 channels" in compiled.stdout
