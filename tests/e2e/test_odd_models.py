"""Models and boards that are unusual, but that real tools write or that the reference runs."""

import json

import numpy as np
import pytest

from carina import tflite
from carina.testing.builder import Builder
from carina.testing.generator import OPERATORS, generate
from carina.testing.oddities import with_oddities
from carina.testing.trial import Settings, run_trial

EXACT = ("--set", "architecture.exact=true")


def altered(content, position, operand, **fields):
    """Returns the model with fields of one operand's quantisation replaced."""
    model = tflite.parse(content)
    graph = model.subgraphs[0]
    quantisation = graph.tensors[graph.operators[position].inputs[operand]].quantization
    for name, change in fields.items():
        setattr(quantisation, name, change(np.array(getattr(quantisation, name))))
    return tflite.serialise(model)


@pytest.mark.parametrize("layer", ["depthwise", "transpose_conv", "fully_connected"])
def test_a_weight_zero_point_counts_as_in_the_reference(compile_and_verify, layer):
    b = Builder()
    size = {} if layer == "depthwise" else {"depth": 8}
    content = b.build(getattr(b, layer)(b.input((1, 6, 6, 8)), **size))
    odd = altered(content, 0, 1, zeroPoint=lambda points: points + 5)
    assert compile_and_verify(odd, *EXACT).cpu_operators == []


def overflowing_product(b):
    return b.op("MUL", b.input((1, 8), "int32"), b.constant([1 << 30] * 8, "int32"))


def long_shift(b):
    x = b.input((1, 256), "int8", (0.02, -3))
    return b.op("DIV", x, b.constant([100], "int8", (0.06, 0)), quantisation=(0.02, -3))


def logarithm_of_negatives(b):
    real = b.op("LOG", b.op("DEQUANTIZE", b.input((1, 64), "int8", (0.1, 0)), dtype="float32"))
    return b.op("QUANTIZE", real, dtype="int8")


def huge_bias(b):
    x = b.input((1, 64), "int8", (1.0, 0))
    weights = b.constant(b.random_weights((4, 64)), "int8", (1.0, 0))
    bias = b.constant([2**31 - 9] * 4, "int32", (1.0, 0))
    return b.op("FULLY_CONNECTED", x, weights, bias, quantisation=(2.0**25, 0))


@pytest.mark.parametrize(
    "make", [overflowing_product, long_shift, logarithm_of_negatives, huge_bias]
)
def test_exact_leaves_undefined_results_to_the_cpu(carina, compile_and_verify, make):
    b = Builder()
    compiled = compile_and_verify(b.build(make(b)), *EXACT)
    assert "With `exact: true`" in compiled.stdout
    assert "no operators" in carina("compile", compiled.source).stdout


def test_int16_parts_are_joined_unscaled(on_npu):
    b = Builder()
    parts = [b.input((1, 4, 4, 8), "int16", (scale, 0)) for scale in (0.001, 0.003)]
    on_npu(b, b.op("CONCATENATION", *parts, axis=3), flags=EXACT)


@pytest.mark.parametrize("part", range(4))
def test_altered_quantisation_and_options_change_nothing_silently(part):
    passed = 0
    for seed in range(part, 160, 4):
        operators = [OPERATORS[seed % len(OPERATORS)]]
        outcome = run_trial(
            lambda: with_oddities(generate(seed, operators), seed),  # noqa: B023
            Settings(EXACT),
        )
        # A model whose fields contradict one another may be refused.
        assert outcome.stage == "compile" or not outcome.failed, (seed, outcome.message)
        passed += outcome.stage == "passed"
    assert passed > 20


def test_channels_with_scale_zero(compile_and_verify):
    b = Builder()
    content = b.build(b.conv(b.input((1, 6, 6, 8)), 8, kernel=3))
    pruned = {"scale": lambda scales: scales * (np.arange(8) % 3 > 0)}
    odd = altered(altered(content, 0, 1, **pruned), 0, 2, **pruned)
    assert compile_and_verify(odd).cpu_operators == []


@pytest.mark.parametrize("use", ["none", "joined", "through RELU", "output"])
def test_an_empty_part(on_npu, use):
    b = Builder()
    x = b.conv(b.input((1, 4, 4, 8)), 8)
    parts = [b.tensor((1, 4, 4, depth), "int8", x.quantisation) for depth in (3, 0, 5)]
    b.connect(
        "SPLIT_V", [x, b.constant([3, 0, 5], "int32"), b.constant(3, "int32")], parts, num_splits=3
    )
    first, empty, last = parts
    if use == "through RELU":
        empty = b.tensor(empty.shape, "int8", x.quantisation)
        b.connect("RELU", [parts[1]], [empty])
    joined = b.tensor(x.shape, "int8", x.quantisation)
    middle = [] if use in ("none", "output") else [empty]
    b.connect("CONCATENATION", [last, *middle, first], [joined], axis=3)
    on_npu(b, joined, *([empty] if use == "output" else []))


@pytest.fixture
def free_size(model_file):
    """A model whose batch, height and width are free, as Keras writes it."""
    b = Builder()
    x = b.conv(b.input((1, 1, 1, 3), name="serving_default_image:0"), 8, kernel=3)
    model = tflite.parse(b.build(b.conv(b.pool("MAX", x, padding="SAME"), 4)))
    for tensor in model.subgraphs[0].tensors:
        if not tflite.is_constant(model, tensor):
            tensor.shapeSignature = [-1, -1, -1, tensor.shape[3]]
    return model_file(tflite.serialise(model))


def test_a_free_height_or_width_is_an_error(error_of, free_size):
    message = error_of("compile", free_size)
    assert "is 1x?x?x3, with free axes 1 and 2" in message
    assert "--input-shape 1x96x96x3" in message


@pytest.mark.parametrize("shape", ["2x20x12x3", "image=2,20,12,3"])
def test_input_shape_fixes_them(compile_and_verify, free_size, shape):
    compiled = compile_and_verify(free_size, "--input-shape", shape)
    graph = tflite.load(compiled.path).subgraphs[0]
    assert (compiled.cpu_operators, graph.tensors[graph.outputs[0]].shape) == ([], [2, 10, 6, 4])


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ("1x8x8x4", "axis 3 of input 'serving_default_image:0' is not free"),
        ("8x8", "has 4 axes"),
        ("1x0x8x3", "is no shape"),
        ("1x8x8x", "is no shape"),
        ("photo=1x8x8x3", "the model's inputs are: 'serving_default_image:0'"),
        ("1x99999x99999x3", "larger than the limit"),
    ],
)
def test_a_wrong_input_shape(error_of, free_size, shape, message):
    assert message in error_of("compile", free_size, "--input-shape", shape)


def test_weights_only_quantisation_gets_one_message(carina, model_file):
    b = Builder()
    x = b.input((1, 8, 8, 4), "float32")
    for _ in range(3):
        weights = b.constant(b.random_weights((4, 1, 1, 4)), "int8", (0.01, 0))
        y = b.tensor(x.shape, "float32")
        b.connect("CONV_2D", [x, weights, None], [y], stride_h=1, stride_w=1)
        x = b.op("TANH", y)
    text = carina("compile", model_file(b.build(x))).stdout
    assert text.count("Remedy") == text.count("given no representative dataset") == 1


@pytest.mark.parametrize("port", ["axi1: {kind: off-chip-flash}", "axi0: {kind: sram}"])
def test_a_memory_without_figures_is_not_timed_as_sram(carina, small_network, tmp_path, port):
    def cycles(memory):
        text = f"version: 1\narchitecture: ethos-u55\nmemory: {{{memory}}}\n"
        (tmp_path / "b.yaml").write_text(text)
        done = carina("compile", small_network, "--board", "b.yaml", "--report", "r.json")
        return json.loads((tmp_path / "r.json").read_text())["performance"]["cycles"], done.stderr

    guessed, warning = cycles(port)
    as_sram, silence = cycles("axi1: {kind: sram}")
    assert "timed as a typical off-chip-flash" in warning
    assert (guessed > as_sram, silence) == (True, "")


def test_no_output_replaces_a_file_that_an_exporter_read(error_of, model_file, tmp_path):
    b = Builder()
    model = model_file(b.build(b.conv(b.input((1, 4, 4, 4)), 4)))
    (tmp_path / "in.bin").write_bytes(bytes(64))
    flags = ["--emit-cpp", "out", "--set", "exporters.cpp.self_test_inputs=[in.bin]"]
    assert "never overwritten" in error_of("compile", model, "-o", "in.bin", *flags)
    assert (tmp_path / "in.bin").read_bytes() == bytes(64)


SYSTEM = "[System_Config.S]\ncore_clock=2e8\naxi0_port=Sram\n"
MODE = "[Memory_Mode.M]\nconst_mem_area={0}\narena_mem_area={0}\ncache_mem_area=Axi0\n"


@pytest.mark.parametrize(
    ("text", "mode", "warning"),
    [
        (SYSTEM + MODE.format("Axi0"), "sram-only", ""),
        (
            SYSTEM + "axi1_port=Dram\nDram_clock_scale=0.7\n" + MODE.format("Axi1"),
            "dedicated-sram",
            "cannot write through its second port",
        ),
        (
            SYSTEM + "axi1_port=Dram\n" + MODE.format("Axi1"),
            "dedicated-sram",
            "no Dram_clock_scale",
        ),
    ],
)
def test_vendors_ini_forms(
    carina, compile_and_verify, small_network, tmp_path, text, mode, warning
):
    (tmp_path / "v.ini").write_text(text)
    chip = ["--accelerator-config", "ethos-u55-128"]
    sections = ["--config", "v.ini", "--system-config", "S", "--memory-mode", "M"]
    assert warning in carina("vela", small_network, *chip, *sections).stderr
    carina("boards", "import", "v.ini", *chip, "-o", "v.yaml")
    assert mode in compile_and_verify(small_network, "--board", "v.yaml", "--emit-cpp", ".").stdout
    assert "NPU_REGIONCFG_1 0 " in (tmp_path / "net_carina_driver.h").read_text()
