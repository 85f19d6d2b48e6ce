"""What today's converters write for transformers and 16x8 models, on each of the three chips."""

import json
import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from carina import tflite
from carina.testing.accelerators import accelerator_flags
from carina.testing.builder import Builder
from carina.testing.generator import generate

pytestmark = pytest.mark.parametrize("accelerator", ["u55-64", "u65-512", "u85-256"])
MANY = 28  # Inferences: a rare rounding must have a chance to show.


@pytest.mark.parametrize("gain", [1 / 300, 1 / 20, 1, 40, 3000])
@pytest.mark.parametrize("depth", [1, 7, 300])
def test_products_of_int16(on_npu, accelerator, depth, gain):
    b = Builder(depth)
    x, y = b.input((2, 5, depth), "int16"), b.input((2, depth, 9), "int16")
    on_npu(
        b,
        b.op("BATCH_MATMUL", x, y, quantisation=(5e-4 * gain, 0)),
        accelerator=accelerator,
        inferences=MANY,
    )


def island(kind: str, scale: float) -> tuple[Builder, object]:
    b = Builder()
    x = b.op("DEQUANTIZE", b.input((1, 16, 16, 16), "int16", (scale, 0)), dtype="float32")
    return b, b.op(
        "QUANTIZE", b.op(kind, x), dtype="int16", quantisation=(scale, 0) if kind == "ELU" else None
    )


@pytest.mark.parametrize(
    ("kind", "scale", "most"),
    [
        ("HARD_SWISH", 1e-4, 1),
        ("HARD_SWISH", 2e-3, 1),
        ("SQUARE", 1e-4, 1),
        ("SIN", 1e-4, 2),
        ("ELU", 2e-4, 2),
    ],
)
def test_a_float_island_keeps_its_stated_bound(on_npu, accelerator, kind, scale, most):
    compiled = on_npu(*island(kind, scale), accelerator=accelerator, exact=False, inferences=MANY)
    assert all(int(bound) <= most for bound in re.findall(r"within (\d+) of", compiled.stdout))


@pytest.mark.parametrize(
    ("kind", "flags"), [("SIN", ["--set", "architecture.exact=true"]), ("FLOOR", [])]
)
def test_an_island_stays_on_the_cpu_if_it_must(compile_and_verify, accelerator, kind, flags):
    b, y = island(kind, 1e-4)
    assert compile_and_verify(b.build(y), *flags, accelerator=accelerator).cpu_operators == [
        "DEQUANTIZE",
        kind,
        "QUANTIZE",
    ]


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_floats_that_are_only_moved(on_npu, accelerator, dtype):
    b = Builder()
    x = b.input((1, 6, 8), dtype)
    parts = b.split(b.op("TRANSPOSE", b.op("DEQUANTIZE", x, dtype="float32"), [0, 2, 1]), 2)
    on_npu(b, *(b.requantise(part, x) for part in parts), accelerator=accelerator)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
@pytest.mark.parametrize("other", ["lowest", "scalar", "tensor"])
@pytest.mark.parametrize("heads", [1, 3])
def test_select_with_a_constant_mask(on_npu, accelerator, dtype, other, heads):
    b = Builder()
    x = b.input((1, 3, 9, 9), dtype)
    mask = b.constant(np.broadcast_to(np.tri(9), (1, heads, 9, 9)), "bool")
    fill = np.iinfo(dtype).min if other == "lowest" else 7
    y = b.input((9,), dtype) if other == "tensor" else b.constant(fill, dtype, x.quantisation)
    on_npu(
        b,
        *(b.op("SELECT_V2", mask, *pair, quantisation=x.quantisation) for pair in ((x, y), (y, x))),
        accelerator=accelerator,
    )


@pytest.mark.parametrize("shape", [(1, 16, 16, 1), (1, 30, 30, 2), (1, 9, 9, 24), (3, 2048)])
def test_l2_normalisation(on_npu, accelerator, shape):
    b = Builder()
    on_npu(b, b.op("L2_NORMALIZATION", b.input(shape)), accelerator=accelerator, inferences=MANY)


@pytest.mark.parametrize("option", ["", "align_corners", "half_pixel_centers"])
@pytest.mark.parametrize("size", [(24, 20), (5, 37), (1, 7), (100, 3)])
def test_bilinear_by_any_factor(on_npu, accelerator, size, option):
    b = Builder()
    options = {option: True} if option else {}
    on_npu(
        b,
        b.op("RESIZE_BILINEAR", b.input((1, 16, 11, 5)), size, **options),
        accelerator=accelerator,
        inferences=MANY,
    )


@pytest.mark.parametrize("zero_point", [0, -20])
def test_svdf_with_8_bit_state(on_npu, accelerator, zero_point):
    b = Builder()
    x = b.input((2, 12))
    features, _ = b.weights_and_bias(x, (8, 12), 0, False, None)
    state = b.tensor((2, 8 * 5), "int8", (0.05, zero_point), variable=True)
    times = b.constant(b.random_weights((8, 5)), "int8", (0.01, 0))
    y = b.tensor((2, 4), "int8", (0.1, 3))
    b.connect(
        "SVDF",
        [x, features, times, b.constant([5, -70, 900, 0], "int32", (5e-4, 0)), state],
        [y],
        rank=2,
        fused_activation_function="RELU",
    )
    on_npu(b, y, accelerator=accelerator, inferences=MANY)


@pytest.mark.parametrize("layer", ["conv", "depthwise", "fully_connected"])
def test_weights_of_4_bits(on_npu, accelerator, layer):
    b = Builder()
    x = b.input((1, 5, 5, 6))
    y = b.depthwise(x) if layer == "depthwise" else getattr(b, layer)(x, 7)
    tensor = b.graph.tensors[b.graph.operators[0].inputs[1]]
    halves = (tflite.constant_of(b.model, tensor).ravel() >> 4).view(np.uint8) & 15
    b.model.buffers[tensor.buffer].data = halves[::2] | halves[1::2] << 4
    tensor.type = schema.TensorType.INT4
    on_npu(b, y, accelerator=accelerator)


@pytest.mark.parametrize("scale", [4e-9, 1e-7, 1e-11])
@pytest.mark.parametrize(
    "layer", ["conv", "depthwise", "dense", "transposed", "mean", "mean over depth"]
)
def test_a_tiny_scale_wraps_as_in_the_reference(on_npu, accelerator, layer, scale):
    b = Builder()
    x, tiny = (
        b.input((1, 6, 6, 8)),
        {"quantisation": (scale if "mean" not in layer else scale * 30, -128)},
    )
    y = {
        "conv": lambda: b.conv(x, 8, 3, activation="RELU", **tiny),
        "depthwise": lambda: b.depthwise(x, activation="RELU", **tiny),
        "dense": lambda: b.fully_connected(x, 5, **tiny),
        "transposed": lambda: b.transpose_conv(x, 4, **tiny),
        "mean": lambda: b.op("MEAN", x, [1, 2], **tiny),
        "mean over depth": lambda: b.op("MEAN", x, [3], **tiny),
    }[layer]()
    on_npu(b, y, accelerator=accelerator, inferences=MANY)


@pytest.mark.parametrize("kind", ["ADD", "SUB", "MUL", "MAXIMUM"])
def test_any_broadcast(on_npu, accelerator, kind):
    b = Builder()
    on_npu(
        b, b.op(kind, b.input((2, 1, 4, 1, 3)), b.input((1, 3, 1, 5, 1))), accelerator=accelerator
    )


def test_a_transposed_convolution_with_a_computed_shape(on_npu, accelerator):
    b = Builder()
    y = b.transpose_conv(b.input((1, 4, 4, 8)), 8)
    layer = b.graph.operators.pop()
    layer.inputs[0] = b.op("MAXIMUM", b.input((4,), "int32"), y.shape).index
    b.graph.operators.append(layer)
    on_npu(b, y, accelerator=accelerator)


CASES = [
    *(
        f"keras_{name}"
        for name in (
            "attention_int16",
            "causal_mask",
            "embedding",
            "hard_swish_int16",
            "layer_norm_int16",
            "l2_norm",
            "resize",
            "lstm_float_split",
        )
    ),
    "dead_relu_tiny_scale",
    "transpose_conv_runtime_shape",
    "mul_five_axes_broadcast",
    "while_body_dense",
    "two_signatures",
]


@pytest.mark.parametrize("name", CASES)
def test_the_cases(compile_and_verify, shared, accelerator, name):
    has_floats = name in ("keras_hard_swish_int16", "keras_layer_norm_int16")
    compiled = compile_and_verify(
        shared / f"cases/{name}.tflite", accelerator=accelerator, exact=not has_floats
    )
    gathers = name == "keras_embedding" and not accelerator.startswith("u85")
    untaken = ["IF"] if name == "two_signatures" else []
    assert compiled.cpu_operators == (["LESS", "SELECT", "GATHER"] if gathers else untaken)


def test_no_remedy_asks_for_what_the_model_has(carina, model_file, tmp_path, accelerator):
    b = Builder()
    x, ids = b.input((1, 8, 8, 4), "int16"), b.input((3,), "int32")
    b.connect("GATHER", [x, ids], [rows := b.tensor((1, 3, 8, 4), "int16")], axis=1)
    odd = b.build(
        b.op("RESIZE_BILINEAR", x, [11, 13]),
        rows,
        b.op("MAXIMUM", ids, ids),
        b.on_cpu(x),
        b.op("SQRT", x),
    )
    remedies = []
    for content in (odd, *map(generate, range(12))):
        carina(
            "compile", model_file(content), *accelerator_flags(accelerator), "--report", "r.json"
        )
        report, graph = (
            json.loads((tmp_path / "r.json").read_text()),
            tflite.parse(content).subgraphs[0],
        )
        types = {tflite.name_of(each): tflite.dtype_of(each).name for each in graph.tensors}
        for operator in report["cpu_operators"]:
            remedies.append(remedy := operator["remedy"])
            assert "frozen" not in remedy or operator["type"] != "GATHER"
            assert (
                not remedy.startswith("Quantise the model to")
                or types[operator["name"]] == "float32"
            ), operator
            if asked := re.match(r"Make '(.*)' (.*)", remedy):
                assert types[asked[1]] not in re.findall(r"\w+", asked[2])
    assert any(remedy.startswith("Make ") for remedy in remedies)
