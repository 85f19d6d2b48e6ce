"""Loops, branches and further signatures: compiled, planned in one arena, counted and verified."""

import json

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from carina import tflite, values
from carina.testing.builder import Builder
from carina.testing.micro import MicroModel
from carina.testing.micro_trial import HeaderArena
from carina.verification import verify

SHAPE = (1, 12, 12, 8)
CHIPS = [
    ["--board", "corstone-300"],
    ["--board", "imx93", "--set", "runtime=tflite-micro"],
    ["--board", "alif-e8"],
]


def like(b: Builder, x):
    return b.input(x.shape, x.dtype, x.quantisation)


def layers(b: Builder, x):
    """Keeps the shape and the scale, and needs much more memory in between."""
    return b.conv(b.conv(x, 48, 3, activation="RELU"), x.shape[-1], 3, quantisation=x.quantisation)


def loop(b: Builder, x, turns, body_of=layers):
    """`turns` is a constant, or an input from which only the lowest values count."""
    test, body = Builder(parent=b), Builder(1, parent=b)
    count, limit, _ = test.input((1,), "int32"), test.input((1,), "int32"), like(test, x)
    test.output(test.op("LESS", count, limit, dtype="bool"))
    count, limit = body.input((1,), "int32"), body.input((1,), "int32")
    inner = like(body, x)
    body.output(body.op("ADD", count, [1]), limit, body_of(body, inner))
    results = [
        b.tensor((1,), "int32"),
        b.tensor((1,), "int32"),
        b.tensor(x.shape, x.dtype, x.quantisation),
    ]
    b.connect(
        "WHILE",
        [b.constant([0]), turns, x],
        results,
        cond_subgraph_index=test.subgraph_index,
        body_subgraph_index=body.subgraph_index,
    )
    return results[2]


def some_turns(b: Builder):
    return b.op("ARG_MAX", b.input((1, 4)), 1, dtype="int32", output_type=schema.TensorType.INT32)


def branch(b: Builder, x, sides=None):
    if sides is None:
        sides = Builder(2, parent=b), Builder(3, parent=b)
        sides[0].output(layers(sides[0], like(sides[0], x)))
        sides[1].output(sides[1].depthwise(like(sides[1], x), quantisation=x.quantisation))
    first = b.op("SLICE", b.reshape(x, (x.sample.size,)), [0], [1])
    condition = b.op("LESS", first, b.constant([0], "int8", x.quantisation), dtype="bool")
    y = b.tensor(x.shape, x.dtype, x.quantisation)
    b.connect(
        "IF",
        [condition, x],
        [y],
        then_subgraph_index=sides[0].subgraph_index,
        else_subgraph_index=sides[1].subgraph_index,
    )
    return y, sides


def around(middle) -> bytes:
    """A tensor lives across the calling operator."""
    b = Builder()
    x = b.conv(b.input(SHAPE), 8, 3)
    return b.build(b.op("ADD", x, middle(b, x)))


def only_in_the_body() -> bytes:
    b = Builder()
    return b.build(
        loop(
            b,
            b.input(SHAPE),
            b.constant([3]),
            lambda body, x: layers(body, body.op("PAD", x, [[0, 0]] * 4)),
        )
    )


def two_signatures() -> bytes:
    b = Builder()
    y = b.svdf(b.input((1, 16)), 8, 4)
    other = Builder(1, parent=b)
    other.output(layers(other, other.input(SHAPE)))
    b.model.signatureDefs = []
    for number in range(2):
        signature = schema.SignatureDefT()
        signature.signatureKey, signature.subgraphIndex = f"s{number}", number
        b.model.signatureDefs.append(signature)
    return b.build(y)


MODELS = {
    "loop": lambda: around(lambda b, x: loop(b, x, some_turns(b))),
    "branch": lambda: around(lambda b, x: branch(b, x)[0]),
    "shared": lambda: around(lambda b, x: branch(b, *branch(b, x))[0]),
    "nested": lambda: around(
        lambda b, x: loop(b, x, some_turns(b), lambda body, y: branch(body, y)[0])
    ),
    "signatures": two_signatures,
}


def kinds(path) -> list[str]:
    model = tflite.load(path)
    return [tflite.operator_type(model, op) for graph in model.subgraphs for op in graph.operators]


@pytest.mark.parametrize(
    "flags", [*CHIPS, ["--pipeline", "size"], ["--separate-io", "--resident", "auto"]]
)
@pytest.mark.parametrize("name", MODELS)
def test_bodies_run_on_the_npu_in_tflite_micro(compile_and_verify, tmp_path, name, flags):
    content = MODELS[name]()
    compiled = compile_and_verify(
        content, *flags, "--emit-cpp", "c", "--report", "r.html", inferences=14
    )
    assert not {"CONV_2D", "DEPTHWISE_CONV_2D"} & {*kinds(compiled.path)}
    inputs = values.random_inputs(tflite.parse(content), 14)
    with (
        MicroModel(content) as source,
        MicroModel(compiled.path, HeaderArena.read(tmp_path / "c").total_bytes) as model,
    ):
        np.testing.assert_equal([model(each) for each in inputs], [source(each) for each in inputs])


@pytest.mark.parametrize("name", MODELS)
def test_every_figure_counts_them(carina, model_file, tmp_path, name):
    source = model_file(MODELS[name]())
    summary = carina(
        "compile", source, "-o", "a.tflite", "--report", "r.json", "--save-schedule", "s.yaml"
    ).stdout
    report, found = json.loads((tmp_path / "r.json").read_text()), kinds(tmp_path / "a.tflite")
    assert len(report["cpu_operators"]) == len(found) - found.count(tflite.NPU_OPERATOR) - (
        name == "signatures"
    )
    assert report["memory"]["arena_bytes"] == pytest.approx(
        tflite.planned_arena_bytes(tflite.load(tmp_path / "a.tflite")), abs=15
    )
    estimate = json.loads(carina("estimate", "a.tflite", "--json").stdout)["cycles"]
    assert report["performance"]["cycles"] == pytest.approx(estimate, abs=1)
    assert 0.5 * estimate < sum(body["cycles"] for body in report["bodies"]) < estimate
    assert all(f"In '{body['name']}'" in summary for body in report["bodies"])
    carina("compile", source, "-o", "b.tflite", "--schedule", "s.yaml")
    assert (tmp_path / "a.tflite").read_bytes() == (tmp_path / "b.tflite").read_bytes()


def test_a_budget_covers_the_bodies(carina, compile_and_verify, model_file):
    source = model_file(MODELS["nested"]())
    sizes = [
        tflite.planned_arena_bytes(tflite.load(compile_and_verify(source, "--pipeline", goal).path))
        for goal in ("size", "speed")
    ]
    budget = (3 * sizes[0] + sizes[1]) // 4
    assert (
        tflite.planned_arena_bytes(
            tflite.load(compile_and_verify(source, "--sram-budget", budget).path)
        )
        <= budget
        < sizes[1]
    )
    assert carina("compile", source, "--sram-budget", sizes[0] // 2, check=False).returncode == 3


@pytest.mark.parametrize("board", CHIPS)
@pytest.mark.parametrize("turns", [0, 1, 5])
def test_a_counted_loop_is_one_call(compile_and_verify, board, turns):
    compiled = compile_and_verify(around(lambda b, x: loop(b, x, b.constant([turns]))), *board)
    assert kinds(compiled.path) == [tflite.NPU_OPERATOR]
    assert compiled.path.stat().st_size < 1.3 * compiled.source.stat().st_size


def test_a_long_loop_stays_a_loop_and_its_counter_on_the_cpu(carina, model_file, tmp_path):
    carina(
        "compile",
        model_file(around(lambda b, x: loop(b, x, b.constant([10**9])))),
        "-o",
        "a.tflite",
        "--board",
        "alif-e8",
    )
    assert {*kinds(tmp_path / "a.tflite")} == {tflite.NPU_OPERATOR, "WHILE", "LESS", "ADD"}


def test_the_main_graph_may_have_nothing_for_the_npu(compile_and_verify):
    compiled = compile_and_verify(only_in_the_body(), "--set", "passes=[]", "--report", "r.html")
    assert compiled.cpu_operators == ["WHILE", "LESS", "ADD"]
    assert tflite.NPU_OPERATOR in kinds(compiled.path)


def test_an_old_runtime_keeps_them_on_the_cpu_and_says_why(compile_and_verify):
    compiled = compile_and_verify(MODELS["loop"](), "--board", "himax-we2")
    assert kinds(compiled.path).count("CONV_2D") == 2
    assert "--set runtime=tflite-micro" in compiled.stdout


def test_verify_tries_the_second_signature(compile_and_verify, tmp_path):
    compiled = compile_and_verify(two_signatures())
    model = tflite.load(compiled.path)
    graph = model.subgraphs[1]
    constants = model.buffers[graph.tensors[graph.operators[0].inputs[1]].buffer]
    constants.data = np.array(constants.data)
    constants.data[1] ^= 0x40  # A bias.
    (tmp_path / "wrong.tflite").write_bytes(tflite.serialise(model))
    assert "subgraph 1" in " ".join(
        verify(compiled.source, tmp_path / "wrong.tflite", inferences=7).failures
    )


def test_a_model_for_the_cpu_alone_is_planned_on_request(compile_and_verify):
    b = Builder()
    model = b.build(b.conv(b.conv(b.input(SHAPE, "float32"), 16), 4))
    assert tflite.planned_arena_bytes(tflite.load(compile_and_verify(model).path)) == 0
    planned = compile_and_verify(model, "--set", "memory.always_plan=true", "--report", "r.html")
    assert tflite.planned_arena_bytes(tflite.load(planned.path)) == 12 * 12 * (8 + 16) * 4
