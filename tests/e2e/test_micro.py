"""Compiled models in the real TFLite Micro: its allocator, its CPU kernels and its arena."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from bench import corpus
from carina import litert, tflite, values
from carina.errors import CarinaError
from carina.testing.builder import Builder
from carina.testing.conformance import Campaign, describe, run_campaign
from carina.testing.micro import MicroError, MicroModel, least_arena_bytes
from carina.testing.micro_trial import (
    AS_SIMULATED,
    AS_SOURCE,
    KEEP_INPUTS,
    HeaderArena,
    judge_in_micro,
)

KEEP = ("--set", KEEP_INPUTS)
AS_WRITTEN = ("--set", "passes=[]")  # So a loop stays one.
# An LSTM on the NPU is an approximation, so it need not equal its source.
RIGHT = (AS_SOURCE, AS_SIMULATED)


def on_cpu(*kinds: str) -> tuple[str, str]:
    return "--set", f"architecture.cpu_operators=[{','.join(kinds)}]"


@dataclass(frozen=True)
class Built:
    source: Path
    path: Path
    arena: HeaderArena
    keeps_inputs: bool
    stdout: str

    @property
    def operators(self) -> list[str]:
        return tflite.operator_types(tflite.load(self.path))

    def judge(self) -> str:
        inputs = values.random_inputs(tflite.load(self.source), 3)
        files = self.source, self.path
        return judge_in_micro(*files, self.arena, inputs, keeps_inputs=self.keeps_inputs)

    def without_last_operator(self) -> "Built":
        model = tflite.load(self.path)
        model.subgraphs[0].operators.pop()
        path = self.path.with_name("shortened.tflite")
        path.write_bytes(tflite.serialise(model))
        return replace(self, path=path)


@pytest.fixture
def build(carina, model_file, tmp_path):
    def run(model: bytes, *flags: str) -> Built:
        source = model_file(model)
        folder = tmp_path / source.stem
        done = carina("compile", source, *flags, "--emit-cpp", folder, "-o", folder / "c.tflite")
        arena = HeaderArena.read(folder)
        return Built(source, folder / "c.tflite", arena, KEEP_INPUTS in flags, done.stdout)

    return run


def loop(b: Builder, x, body_of):
    """Adds a WHILE that applies `body_of` three times. It must keep the shape and the scale."""
    condition, body = Builder(parent=b), Builder(parent=b)
    count = condition.input((1,), "int32")
    condition.input(x.shape, x.dtype, x.quantisation)
    condition.output(condition.op("LESS", count, [3], dtype="bool"))
    count, inner = body.input((1,), "int32"), body.input(x.shape, x.dtype, x.quantisation)
    body.output(body.op("ADD", count, [1]), body_of(body, inner))
    results = [b.tensor((1,), "int32"), b.tensor(x.shape, x.dtype, x.quantisation)]
    subgraphs = {
        "cond_subgraph_index": condition.subgraph_index,
        "body_subgraph_index": body.subgraph_index,
    }
    b.connect("WHILE", [b.constant([0]), x], results, **subgraphs)
    return results[1]


def same_layer(b: Builder, x):
    return b.fully_connected(x, x.shape[-1], keep_num_dims=True, quantisation=x.quantisation)


def running_sum(b: Builder, x):
    """Adds `x` to a resource variable, and returns that."""
    handle = b.tensor((), "int32")
    b.graph.tensors[handle.index].type = schema.TensorType.RESOURCE
    b.connect("VAR_HANDLE", [], [handle], shared_name="sum")
    before = b.tensor(x.shape, x.dtype, x.quantisation)
    b.connect("READ_VARIABLE", [handle], [before])
    after = b.op("ADD", x, before, quantisation=x.quantisation)
    b.connect("ASSIGN_VARIABLE", [handle, after], [])
    return after


def recurrent(tail) -> bytes:
    b = Builder()
    return b.build(tail(b, b.lstm(b.input((1, 4, 8)), 32)))


def mean(b: Builder, x):
    return b.op("MEAN", x, [1])


# ---- The harness


@pytest.mark.parametrize("kind", ["variable", "resource"])
def test_state_lasts_until_a_reset(build, kind):
    b = Builder()
    x = b.input((1, 4, 8))
    built = build(b.build(b.lstm(x, 8) if kind == "variable" else running_sum(b, same_layer(b, x))))
    (inputs,) = values.random_inputs(tflite.load(built.source), 1)
    with MicroModel(built.path, built.arena.total_bytes) as model:
        (first,), (second,) = model(inputs), model(inputs)
        model.reset()
        assert np.array_equal(model(inputs)[0], first)
    assert not np.array_equal(first, second)
    assert built.judge() in RIGHT


def test_the_npu_runs_in_any_subgraph(build):
    """A compiled model is made the body of an IF."""
    b = Builder()
    built = build(b.build(same_layer(b, b.input((1, 16)))))
    outer = Builder()
    x, y = outer.input((1, 16)), outer.tensor((1, 16))
    outer.connect(
        "IF", [outer.constant([True], "bool"), x], [y], then_subgraph_index=1, else_subgraph_index=1
    )
    outer.output(y)
    model = tflite.load(built.path)
    offsets = [[-1] * len(outer.graph.tensors), *tflite.arena_offsets(model)]
    outer.graph.operators[0].opcodeIndex = tflite.code_index(model, "IF")
    outer.graph.tensors[-1].buffer = len(model.buffers)
    model.buffers.append(outer.model.buffers[-1])
    model.subgraphs.insert(0, outer.graph)
    tflite.set_arena_offsets(model, offsets)
    (inputs,) = values.random_inputs(b.model, 1)
    with MicroModel(tflite.serialise(model)) as nested:
        assert np.array_equal(nested(inputs)[0], litert.LiteRtModel(b.model)(inputs)[0])


def test_the_arena_has_exactly_the_size_given():
    b = Builder()
    content = b.build(b.conv(b.input((1, 16, 16, 8)), 8))
    with MicroModel(content) as model:
        used = model.used_bytes
    assert used <= least_arena_bytes(content) < used + 16
    with pytest.raises(MicroError):
        MicroModel(content, used - 16)


def test_an_abort_in_a_kernel_is_an_error():
    b = Builder()
    x, y = b.input((4, 2, 2, 1), "float32"), b.tensor((1, 4, 4, 1), "float32")
    b.connect("BATCH_TO_SPACE_ND", [x, b.constant([2, 0]), b.constant([[0, 0], [0, 0]])], [y])
    with MicroModel(b.build(y)) as model, pytest.raises(MicroError, match="aborted"):
        model([np.zeros(x.shape, np.float32)])


# ---- State and kept inputs


@pytest.mark.parametrize(
    ("tail", "flags"),
    [
        (mean, on_cpu("MEAN")),
        (mean, (*on_cpu("MEAN"), "--board", "imx93", "--set", "runtime=tflite-micro")),
        (mean, (*on_cpu("MEAN"), "--set", "encoder.payload=cop2", "--pipeline", "size")),
        (lambda b, x: b.svdf(b.reshape(x, (4, 32)), 16, 2), on_cpu("SVDF")),
        (lambda b, x: loop(b, x, same_layer), on_cpu("FULLY_CONNECTED") + AS_WRITTEN),
    ],
)
def test_state_outlives_later_working_buffers(build, carina, tail, flags):
    built = build(recurrent(tail), *flags)
    assert built.operators.count(tflite.NPU_OPERATOR) == 2
    assert built.judge() in RIGHT
    carina("check", built.path)
    carina("verify", built.source, built.path)
    carina("estimate", built.path)


def test_the_closing_call_is_what_saves_the_state(build):
    b = Builder()
    y = b.op("DEQUANTIZE", b.lstm(b.input((1, 1, 16)), 32), dtype="float32")
    built = build(b.build(mean(b, y)))
    assert built.judge() in RIGHT
    with pytest.raises(CarinaError, match="a working buffer overwrote"):
        built.without_last_operator().judge()


@pytest.mark.parametrize(
    ("tail", "operators"),
    [
        (lambda b, x: b.op("DEQUANTIZE", x, dtype="float32"), ["ethos-u", "DEQUANTIZE"]),
        (lambda b, x: same_layer(b, mean(b, x)), ["ethos-u", "MEAN", "ethos-u"]),
    ],
)
def test_there_is_no_closing_call_where_nothing_is_at_risk(build, tail, operators):
    built = build(recurrent(tail), *on_cpu("MEAN"))
    assert built.operators == operators
    assert built.judge() in RIGHT


def test_a_kept_input_outlives_later_working_buffers(build):
    b = Builder()
    model = b.build(b.transpose_conv(b.conv(b.input((1, 32, 32, 8)), 2, 4, 4), 2))
    built = build(model, *KEEP, *on_cpu("TRANSPOSE_CONV"))
    assert built.judge() == AS_SOURCE
    with pytest.raises(CarinaError, match="a kept input was overwritten"):
        built.without_last_operator().judge()
    assert build(model, *on_cpu("TRANSPOSE_CONV")).operators == ["ethos-u", "TRANSPOSE_CONV"]


def test_a_kept_input_that_only_the_cpu_reads_is_kept(build):
    b = Builder()
    x = b.op("QUANTIZE", b.input((1, 8, 8, 4), "float32"), dtype="int8")
    y = b.conv(b.transpose_conv(x, 16), 4)
    built = build(b.build(y), *KEEP, *on_cpu("TRANSPOSE_CONV"))
    assert built.operators == ["QUANTIZE", "TRANSPOSE_CONV", "ethos-u"]
    assert built.judge() == AS_SOURCE


def test_inputs_cannot_be_kept_without_a_plan(carina, model_file):
    b = Builder()
    model = model_file(b.build(b.op("SIN", b.input((4,), "float32"))))
    assert "keep_inputs has no effect" in carina("compile", model, *KEEP).stderr


# ---- The arena's size


def detection(b: Builder):
    boxes = b.op("DEQUANTIZE", same_layer(b, b.input((1, 300, 4))), dtype="float32")
    scores = b.input((1, 300, 21), "float32")
    anchors = b.constant(b.rng.random((300, 4)), "float32")
    outputs = [b.tensor(shape, "float32") for shape in ((1, 10, 4), (1, 10), (1, 10), (1,))]
    operator = b.connect("TFLite_Detection_PostProcess", [boxes, scores, anchors], outputs)
    options = {"max_detections": 10, "max_classes_per_detection": 1, "num_classes": 20}
    options |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.5}
    options |= dict.fromkeys(("x_scale", "y_scale", "h_scale", "w_scale"), 10.0)
    operator.customOptions = list(flexbuffers.Dumps(options))
    return outputs[0]


def signal(b: Builder, kind: str, shapes, dtype: str, **options):
    y = b.tensor(shapes[1], dtype)
    outputs = [y, b.tensor((), "bool")] if kind in ("SignalFramer", "SignalStacker") else [y]
    operator = b.connect(kind, [b.input(shapes[0], dtype)], outputs)
    operator.customOptions = list(flexbuffers.Dumps(options))
    return y


def long_chain(b: Builder):
    x = b.input((1, 8))
    for _ in range(150):
        x = b.op("TANH", b.op("ADD", x, x))
    return x


def wide(b: Builder, dtype: str = "int8"):
    return b.conv(b.input((1, 16, 16, 8), dtype), 16)


KEPT_LOOP = on_cpu("FULLY_CONNECTED") + AS_WRITTEN
HUNGRY = {
    "TRANSPOSE_CONV": lambda b: b.transpose_conv(wide(b, "int16"), 16),
    "MEAN": lambda b: b.op("MEAN", wide(b), [0]),
    "BATCH_MATMUL": lambda b: b.op("BATCH_MATMUL", x := wide(b, "int16"), x, adj_x=True),
    "CONV_2D": lambda b: b.conv(b.op("MEAN", b.input((1, 2, 2, 4)), [1], keep_dims=True), 2000),
    "FULLY_CONNECTED": lambda b: b.fully_connected(b.input((1, 4)), 2000, per_channel=True),
    "SOFTMAX": lambda b: b.op("SOFTMAX", wide(b, "int16"), beta=1.0),
    "SVDF": lambda b: b.svdf(same_layer(b, b.input((4, 8))), 400, 4, 2),
    "UNIDIRECTIONAL_SEQUENCE_LSTM": lambda b: b.lstm(same_layer(b, b.input((8, 2, 8))), 200),
    "TANH": long_chain,
    "WHILE": lambda b: loop(b, wide(b), lambda body, x: same_layer(body, same_layer(body, x))),
    "ASSIGN_VARIABLE": lambda b: running_sum(b, wide(b, "int16")),
    "DETECTION": detection,
    "RFFT": lambda b: signal(b, "SignalRfft", [(2048,), (2050,)], "float32", T=0, fft_length=2048),
    "IRFFT": lambda b: signal(b, "SignalIrfft", [(4098,), (4096,)], "int16", T=7, fft_length=4096),
    "DELAY": lambda b: signal(b, "SignalDelay", [(4, 160)] * 2, "int16", delay_length=800),
    "FRAMER": lambda b: signal(
        b, "SignalFramer", [(4, 160), (4, 1, 400)], "int16",
        frame_size=400, frame_step=160, prefill=False,
    ),
    "OVERLAP": lambda b: signal(
        b, "SignalOverlapAdd", [(4, 1, 800), (4, 160)], "int16", T=7, frame_step=160
    ),
    "STACKER": lambda b: signal(
        b, "SignalStacker", [(100,), (2100,)], "int16",
        num_channels=100, stacker_left_context=10, stacker_right_context=10, stacker_step=1,
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", HUNGRY)
def test_the_arena_is_enough_and_near_what_is_needed(build, kind):
    b = Builder()
    built = build(b.build(HUNGRY[kind](b)), *on_cpu(kind), *(KEPT_LOOP if kind == "WHILE" else ()))
    least = least_arena_bytes(built.path)
    assert least - built.arena.planned_bytes > 2048, "the kernel should need something"
    assert least <= built.arena.total_bytes - built.arena.cmsis_bytes
    assert built.arena.is_near(least), (built.arena, least)


@pytest.mark.parametrize(
    ("layer", "buffer_bytes"),
    [
        (lambda b, x: b.conv(x, 4, 7), 4 * 7 * 7 * 64),
        (lambda b, x: b.depthwise(x, 5), 4 * 124 * 5 * 5),
        (
            lambda b, x: b.transpose_conv(x, 4, 7, 1),
            4 * 7 * 7 * 64 + 4 * 7 * 7 * 64 - 4 * 4 * 4 * 4,
        ),
    ],
)
def test_the_buffers_of_cmsis_nn_are_allowed_for(build, layer, buffer_bytes):
    """The sizes are those that CMSIS-NN's functions give for a Cortex-M55, less the reference's."""
    b = Builder()
    y = layer(b, b.op("TANH", b.input((1, 4, 4, 64))))
    built = build(b.build(y), *on_cpu("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV"))
    # A 32-bit CPU saves some bytes on its records.
    assert buffer_bytes - 1024 < built.arena.cmsis_bytes <= buffer_bytes


def test_the_summary_and_the_reports_show_the_arena(build, tmp_path):
    b = Builder()
    built = build(b.build(wide(b)), "--report", "r.json", "--report", "r.html")
    total = built.arena.total_bytes
    assert re.search(rf"of arena\n +\S+ KiB \({total} bytes\) of arena with TFLite", built.stdout)
    assert json.loads((tmp_path / "r.json").read_text())["memory"]["runtime_arena_bytes"] == total
    assert "Arena to allocate" in (tmp_path / "r.html").read_text()


def test_a_wrong_arena_is_found(build):
    b = Builder()
    built = build(b.build(wide(b)))
    for change, message in ((-2048, "and \\d+ are needed"), (8192, "and only \\d+ are needed")):
        arena = replace(built.arena, total_bytes=built.arena.total_bytes + change)
        with pytest.raises(CarinaError, match=message):
            replace(built, arena=arena).judge()


def test_a_subgraph_that_calls_itself_ends(build):
    b = Builder()
    y = loop(b, wide(b), same_layer)
    b.graph.operators[-1].builtinOptions.bodySubgraphIndex = 0
    assert build(b.build(y)).arena.total_bytes < 100_000


# ---- Samples of the long campaigns


def test_random_graphs(tmp_path):
    campaign = Campaign(range(1000, 1040), micro=True)
    results = run_campaign(campaign)
    assert not results.failures, describe(results, tmp_path)
    assert len(results.in_micro[AS_SOURCE]) >= 15


@pytest.mark.parametrize("model", ["dtln_lstm", "mww_v2_okay_nabu"])
def test_corpus_sample(shared, model, capsys):
    flags = ["--accelerators", "u55-128", "--pipelines", "speed", "--inner", "0", "--micro"]
    assert corpus.main(["--shared", str(shared), "--models", model, *flags]) == 0
    assert "in TFLite Micro, equal to" in capsys.readouterr().out


@pytest.mark.parametrize(
    "kind",
    [
        *("ADD", "SUB", "MUL", "DIV", "MINIMUM", "MAXIMUM", "ABS", "NEG", "SQUARE", "SQRT"),
        *("RSQRT", "EXP", "LOG", "RELU", "RELU6", "LEAKY_RELU", "HARD_SWISH", "LOGISTIC", "TANH"),
    ],
)
def test_a_float_kernel_writes_over_its_input(build, tmp_path, kind):
    b = Builder()
    x = b.op("DEQUANTIZE", b.op("LOGISTIC", b.input((1, 16, 16, 8))), dtype="float32")
    x = b.op("ADD", x, b.constant(np.linspace(0.5, 2, 8), "float32"))
    binary = kind in ("ADD", "SUB", "MUL", "DIV", "MINIMUM", "MAXIMUM")
    y = b.op(kind, b.constant(np.linspace(0.6, 3, 8), "float32"), x) if binary else b.op(kind, x)
    built = build(b.build(y), "--pipeline", "size", "--report", "r.json")
    floats = 4 * 16 * 16 * 8
    assert json.loads((tmp_path / "r.json").read_text())["memory"]["sram_bytes"] < 1.3 * floats
    assert built.judge() in RIGHT
