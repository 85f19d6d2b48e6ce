"""Elementwise operators and tables, on every value that their inputs can take."""

import numpy as np
import pytest

from carina.testing.builder import Builder

# Random inputs of this size hold each 8-bit value, and most pairs of them, many times over.
ALL_VALUES = (1, 32, 32, 8)
ALL_PAIRS = (1, 128, 128, 16)


@pytest.mark.parametrize("seed", range(4))
def test_fast_addition_is_exact(on_npu, seed):
    b = Builder(seed)
    dtype, low = ("uint8", 0) if seed == 3 else ("int8", -128)

    def quantisation():
        scale = b.rng.choice([0.02, 0.04, b.rng.uniform(0.01, 0.1), b.rng.uniform(0.01, 0.1)])
        return float(scale), low + int(b.rng.integers(256))

    x, y = (b.input(ALL_PAIRS, dtype, quantisation()) for _ in range(2))
    on_npu(b, *(b.op(kind, x, y, quantisation=quantisation()) for kind in ("ADD", "SUB") * 3))


@pytest.mark.parametrize("kind", ["ADD", "SUB", "MUL", "MAXIMUM"])
@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_broadcasting(on_npu, kind, dtype):
    b = Builder()
    pairs = [((2, 5, 6, 3), (3,)), ((5, 1), (1, 7)), ((), (4, 9)), ((2, 3, 4, 1, 6), (4, 5, 1))]
    outputs = []
    for left, right in pairs:
        x, y = b.input(left, dtype), b.input(right, dtype, (0.01, 0))
        outputs += [b.op(kind, x, y), b.op(kind, b.random_constant(right, dtype), x)]
    on_npu(b, *outputs)


def test_16_bit_addition_with_powers_of_two(on_npu):
    b = Builder()
    x, y = b.input((9, 50), "int16", (2**-12, 0)), b.input((9, 50), "int16", (2**-15, 0))
    options = {"pot_scale_int16": True, "quantisation": x.quantisation}
    on_npu(b, b.op("ADD", x, y, **options), b.op("SUB", y, x, **options))


@pytest.mark.parametrize("scale", [0.004, 0.03, 0.11])
def test_8_bit_functions(on_npu, scale):
    b = Builder()
    x, positive = (
        b.input(ALL_VALUES, "int8", (scale, 9)),
        b.input(ALL_VALUES, "int8", (scale, -128)),
    )
    kinds = ["ABS", "ELU", "EXP", "GELU", "HARD_SWISH", "LOGISTIC", "NEG", "RELU6", "TANH"]
    outputs = [b.op(kind, x) for kind in kinds]
    outputs += [b.op("GELU", x, approximate=True), b.op("LEAKY_RELU", x, alpha=-0.3)]
    outputs += [b.op(kind, positive) for kind in ("LOG", "RSQRT", "SQRT")]
    outputs.append(b.op("RSQRT", positive, quantisation=(0.013 / scale**0.5 / 8, -128)))
    outputs.append(b.op("DIV", x, b.constant([-77], "int8", (0.04, 0))))
    on_npu(b, *outputs)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("activation", ["NONE", "RELU", "RELU6", "RELU_N1_TO_1"])
def test_a_division_combines_its_scales_in_float32(on_npu, dtype, activation):
    """135 steps give 165.499998, and 165.5 or more once the multiplier is rounded to float32."""
    b = Builder()
    zero = int(np.iinfo(dtype).min) + 20
    x = b.input((1, 4096), dtype, (32 * 0.01318304, zero))
    divisor = b.constant([97], dtype, (0.052086495, 0))
    options = {"quantisation": (32 * 0.002128406, zero), "fused_activation_function": activation}
    on_npu(b, b.op("DIV", x, divisor, **options))


def test_a_float_chain_over_more_batches_than_jobs(on_npu):
    b = Builder()
    real = b.op("DEQUANTIZE", b.input((70_000, 1, 1, 2)), dtype="float32")
    on_npu(b, b.op("QUANTIZE", b.op("SIN", real), dtype="int8"), inferences=1)


def test_16_bit_functions(on_npu):
    b = Builder()
    inputs = [b.input(ALL_VALUES, "int16", (scale, 0)) for scale in (2**-12, 2**-11, 1.7e-4)]
    outputs = [b.op(kind, x) for x in inputs for kind in ("LOGISTIC", "TANH")]
    x = inputs[2]
    outputs += [b.op(kind, x) for kind in ("ABS", "EXP", "GELU", "NEG", "RELU")]
    outputs += [b.op("LEAKY_RELU", x, alpha=alpha) for alpha in (0.1, -0.5, 2)]
    outputs.append(b.op("LEAKY_RELU", x, alpha=0.2, quantisation=x.quantisation))
    outputs += [b.op(kind, b.op("RELU", x)) for kind in ("LOG", "RSQRT")]
    on_npu(b, *outputs)


@pytest.mark.parametrize("alphas", [(-0.9, 0.9), (0, 2), (-2, 2)])
@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_prelu(on_npu, alphas, dtype):
    b = Builder()
    x = b.input(ALL_VALUES, dtype)
    alpha = b.constant(np.linspace(*alphas, 8) * 60, "int8", (1 / 60, 0))
    on_npu(b, b.op("PRELU", x, alpha), b.op("PRELU", x, alpha, quantisation=x.quantisation))


def test_changes_of_type(on_npu):
    b = Builder()
    types = ["int8", "uint8", "int16", "int32"]
    outputs = []
    for source in types:
        x = b.input((7, 30), source)
        results = [b.tensor(x.shape, target) for target in types if target != source]
        for y in results:
            b.connect("CAST", [x], [y])
        outputs += results
    for source, target in [("int16", "int32"), ("int32", "int16"), ("int32", "int8")]:
        x = b.input((7, 30), source, (0.01, 0))
        outputs.append(b.tensor(x.shape, target, (0.037, 0 if target == "int32" else 5)))
        b.connect("QUANTIZE", [x], outputs[-1:])
    on_npu(b, *outputs)


def test_quantised_add_n_is_the_rounded_sum(carina, model_file, tmp_path):
    """LiteRT has no kernel for it."""
    b = Builder()
    terms = [b.input((500,), "int8", each) for each in [(0.02, 3), (0.05, -20), (0.011, 0)]]
    total = b.tensor((500,), "int8", (0.0713, -7))
    b.connect("ADD_N", terms, [total])
    carina("compile", model_file(b.build(total)), "-o", "sum.tflite")
    stored = b.rng.integers(-128, 128, (3, 500)).astype(np.int8)
    for i, values in enumerate(stored):
        values.tofile(tmp_path / f"{i}.bin")
    carina("run", "sum.tflite", *(f"--input={i}.bin" for i in range(3)), "--output", "out.bin")
    real = sum(
        x.scale * (v.astype(int) - x.quantisation[1]) for x, v in zip(terms, stored, strict=True)
    )
    expected = np.clip(real / total.scale - 7, -128, 127)
    assert np.abs(np.fromfile(tmp_path / "out.bin", np.int8) - expected).max() <= 0.5001


@pytest.mark.parametrize(("before", "after"), [(2.2e-8, 1.04e-8), (1e-4, 0.1), (3e-3, 40)])
def test_hard_swish_follows_the_reference_past_a_shift_of_16_bits(on_npu, before, after):
    b = Builder()
    on_npu(b, b.op("HARD_SWISH", b.input((1, 512), "int8", (before, -69)), quantisation=(after, 3)))
