"""The reference that `verify` compares with: its arithmetic, and its random inputs."""

import numpy as np
import pytest

from bench.local_vela import CORES, compile_with_vela
from bench.vela_arithmetic import VelaReferences
from carina import litert, runtimes, tflite, values
from carina.litert import LiteRtModel
from carina.machine import Machine
from carina.reference import SOFTMAX_BOUND, Reference
from carina.testing.builder import Builder
from carina.verification import compare, default_inferences, verify

needs_micro = pytest.mark.skipif(not litert.has_micro(), reason="needs tflite-micro")


def test_quantise_sends_ties_away_from_zero():
    real = np.array([-1000, -1.25, -0.25, 0.25, 0.75, 1000], np.float32)
    assert values.quantise(real, 0.5, 1, np.int8).tolist() == [-128, -2, 0, 2, 3, 127]


@pytest.mark.parametrize("weight_zero_point", [0, 6])
def test_reference_rounds_fully_connected_twice(weight_zero_point):
    """A scale of 0.2 is 0.8 / 4: 7 becomes 5.6, then 6, then 1.5, then 2. Rounded once, it is 1."""
    b = Builder()
    x = b.input((2, 1), "int8", (0.2, 0))
    weights = b.constant([[weight_zero_point + 1]], "int8", (1.0, weight_zero_point))
    b.output(b.op("FULLY_CONNECTED", x, weights, None, quantisation=(1.0, 0)))
    assert LiteRtModel(b.model)([np.array([[7], [6]], np.int8)])[0].tolist() == [[2], [1]]


def test_reference_does_not_work_in_place_on_a_tensor_that_is_needed():
    b = Builder()
    x = b.fully_connected(b.input((12, 1), "int16"), 16)
    b.output(b.concatenate([b.op("MUL", x, x), x]))
    (inputs,) = values.random_inputs(b.model, 1)
    np.testing.assert_equal(LiteRtModel(b.model)(inputs), Machine(b.model)(inputs))


def test_reference_multiplies_uint8_scales_in_float32():
    """The product is just under 1/2, and rounds to it in float32: then 1 * 1 is a tie."""
    b = Builder()
    x = b.input((1, 1, 1, 1), "uint8", (1 + 2.0**-13, 0))
    weights = b.constant([[[[1]]]], "uint8", (0.5 - 2.0**-14, 0))
    bias = b.constant([0], "int32", (0.5, 0))
    b.output(b.op("CONV_2D", x, weights, bias, stride_h=1, stride_w=1, quantisation=(1.0, 0)))
    assert LiteRtModel(b.model)([np.ones(x.shape, np.uint8)])[0].item() == 1


def softmax(b):
    return b.op("SOFTMAX", b.input((512, 10), "int16", (b.rng.uniform(1e-4, 1e-3), 0)), beta=1.0)


def absolute(b):
    return b.op("ABS", b.input((64, 256), "int16"), quantisation=(b.rng.uniform(1e-4, 2e-4), 0))


def product(b):
    x = b.input((64, 256), "int16", (b.rng.uniform(1e-4, 2e-4), 0))
    return b.op("MUL", x, b.input(x.shape, "int16"))


def fully_connected(dtype, per_channel):
    return lambda b: b.fully_connected(b.input((64, 32), dtype), 64, per_channel=per_channel)


@needs_micro
@pytest.mark.parametrize(
    ("make", "litert_agrees"),
    [
        (absolute, True),
        (product, True),
        (softmax, False),
        *((fully_connected(t, each), False) for t in ("int8", "int16") for each in (True, False)),
    ],
)
def test_reference_is_tflite_micros_arithmetic(make, litert_agrees):
    """Where LiteRT's own kernel agrees, restating it is needless; elsewhere it is needed."""
    agreed = []
    for seed in range(8):
        b = Builder(seed)
        content = b.build(make(b))
        (inputs,) = values.random_inputs(b.model, 1, seed)
        micro = runtimes.Micro(content, 2**20)(inputs)
        np.testing.assert_equal(Reference(b.model, [inputs]).expectations()[0].outputs, micro)
        agreed.append(np.array_equal(LiteRtModel(b.model, pinned=False)(inputs), micro))
    assert all(agreed) == litert_agrees


@needs_micro
def test_division_combines_its_scales_in_double(compile_and_verify):
    """With these scales, float32 gives another quotient."""
    b = Builder()
    x = b.input((1, 256), "int8", (0.01, 0))
    y = b.op("DIV", x, b.constant([16], "int8", (0.03, 0)), quantisation=(0.03, 0))
    made, every_value = compile_and_verify(b.build(y)), np.arange(-128, 128, dtype=np.int8)[None]
    assert made.cpu_operators == []
    micro = runtimes.Micro(made.source.read_bytes(), 2**16)([every_value])
    np.testing.assert_equal(Machine(tflite.load(made.path))([every_value]), micro)
    assert verify(made.source, made.path, every_value).exact


@pytest.mark.parametrize("make", [absolute, product, pytest.param(softmax, marks=needs_micro)])
@pytest.mark.parametrize("core", CORES)
def test_velas_rounding_fails_with_its_cause(model_file, tmp_path, make, core):
    b = Builder(1)
    source = model_file(b.build(b.op("TANH", y := make(b)), y))
    compiled = compile_with_vela(source, tmp_path, core, "u55-128")
    kind = tflite.operator_types(b.model)[0]
    result = verify(source, compiled, inferences=7)
    if (kind, core) == ("ABS", "c++"):
        assert result.exact
    else:
        assert not result.ok and result.comparisons[1].largest_difference == 1
        assert f"may begin at {kind} {y.name!r}. Carina 0.1" in str(result)
    references = VelaReferences(b.model, values.random_inputs(b.model, 7))
    assert compare(references.of(compiled, core), compiled).exact


@pytest.mark.parametrize("on_cpu", [False, True])
def test_without_tflite_micro_a_softmax_is_held_to_a_bound(compile_and_verify, monkeypatch, on_cpu):
    monkeypatch.setattr(litert, "has_micro", lambda: False)
    b = Builder(1)
    flags = ["--set", "architecture.cpu_operators=[SOFTMAX]"] if on_cpu else []
    made = compile_and_verify(b.build(b.fully_connected(softmax(b), 4)), *flags, exact=False)
    output, *bounded = made.verification.comparisons
    assert output.differing == 0
    assert [(each.bound, each.differing > 0) for each in bounded] == [(SOFTMAX_BOUND, True)][
        on_cpu:
    ]
    assert ("tflite-micro is not installed" in str(made.verification)) != on_cpu


def test_random_inputs_are_of_several_kinds():
    b = Builder()
    b.input((1, 64, 64, 3), "int8", (0.1, -20))
    drawn = [x.astype(int) for (x,) in values.random_inputs(b.model, values.INPUT_KINDS)]
    loud, calm, smooth, sparse, faint, constant, extreme = drawn
    assert len(np.unique(loud)) == 256
    assert faint.std() < calm.std() < loud.std() / 2
    assert np.abs(np.diff(smooth, axis=1)).mean() < smooth.std() / 5
    assert 0.6 < (sparse == -20).mean() < 1
    assert (constant == constant[0, 0, 0]).all()
    assert set(extreme.flat) == {-128, 127}


def test_a_smaller_model_gets_more_inferences():
    def count(side):
        b = Builder()
        b.output(b.conv(b.input((1, side, side, 32)), 32, 3))
        return default_inferences(b.model)

    assert count(2) > count(32) > count(160) == values.INPUT_KINDS
