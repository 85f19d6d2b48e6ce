"""What a model holds besides its layers survives, and a bad model gets one clear error."""

import inspect
import re
import zipfile

import numpy as np
import pytest

from carina import tflite
from carina.testing.builder import Builder
from carina.tflite import schema


def small() -> Builder:
    """Tensors: 0 the input, 1 weights, 2 bias, 3 the convolution's result, 4 the output."""
    b = Builder()
    b.output(b.op("RELU", b.conv(b.input((1, 6, 6, 3)), 4, 3)))
    return b


def table(name: str, /, **fields):
    made = getattr(schema, f"{name}T")()
    vars(made).update(fields)
    return made


def plain(value):
    """An object of LiteRT's schema as something that compares by value."""
    if isinstance(value, list | np.ndarray):
        return [plain(item) for item in value]
    return {k: plain(v) for k, v in vars(value).items()} if hasattr(value, "__dict__") else value


@pytest.fixture
def compiled(carina, model_file, tmp_path):
    def run(content: bytes) -> tflite.Model:
        carina("compile", model_file(content), "-o", "out.tflite")
        model = tflite.load(tmp_path / "out.tflite")
        assert tflite.NPU_OPERATOR in tflite.operator_types(model)
        return model

    return run


def filled_options(name: str):
    """The table with every field set, each to a value of its own."""
    options = table(name)
    for number, field in enumerate(vars(options), start=3):
        title = field[0].upper() + field[1:]
        writer = inspect.getsource(getattr(schema, f"{name}Add{title}"))
        if hasattr(schema, f"{name}Start{title}Vector"):
            value = [1, 0, 1] if "Reversal" in title else [number, 1, 77]
        elif "UOffset" in writer:
            value = f"text{number}".encode()
        elif "Bool" in writer:
            value = not getattr(options, field)
        elif "subgraph" in field.lower():
            value = 1 + number % 2
        else:
            value = number + (0.5 if "Float" in writer else 1 << 40 if "Int64" in writer else 0)
        setattr(options, field, value)
    return options


@pytest.mark.parametrize("union", ["BuiltinOptions", "BuiltinOptions2"])
def test_every_table_of_options_survives(compiled, union):
    b = small()
    for _ in range(2):
        Builder(parent=b)
    field = union[0].lower() + union[1:]
    members = {n: v for n, v in vars(getattr(schema, union)).items() if n.endswith("Options")}
    for name, number in members.items():
        operator = b.connect(f"probe {name}", [], [])
        setattr(operator, field, filled_options(name))
        setattr(operator, f"{field}Type", number)

    def options_by_code(model):
        return {
            tflite.operator_type(model, op): (
                getattr(op, f"{field}Type"),
                plain(getattr(op, field)),
            )
            for op in model.subgraphs[0].operators
            if tflite.operator_type(model, op).startswith("probe")
        }

    expected = options_by_code(tflite.parse(b.build()))
    assert len(expected) == len(members) > 20
    assert options_by_code(compiled(b.build())) == expected


def test_every_operator_has_its_name(carina, model_file):
    b = small()
    other = Builder(parent=b)
    names = [name for name in vars(schema.BuiltinOperator) if name.isupper() and name != "CUSTOM"]
    for name in names:
        other.connect(name, [], [])
    path = model_file(b.build())
    carina("compile", path, "-o", path.with_suffix(".out"))
    assert tflite.operator_types(tflite.load(path.with_suffix(".out")))[1:] == names


def test_custom_operators_keep_their_options_and_constants(compiled):
    b = Builder()
    x, ramp = b.conv(b.input((1, 4, 4, 3)), 4), b.constant(np.arange(6.0), "float32")
    y = b.tensor(x.shape, name="décodé")
    b.connect("Decoder", [x, None, ramp], [y]).customOptions = list(b"\x00settings\xff")
    model = compiled(b.build(b.conv(y, 2)))
    graph = model.subgraphs[0]
    assert tflite.operator_types(model) == ["ethos-u", "Decoder", "ethos-u"]
    custom = graph.operators[1]
    assert bytes(custom.customOptions) == b"\x00settings\xff"
    assert custom.inputs[1] == -1
    assert tflite.constant_of(model, graph.tensors[custom.inputs[2]]).tolist() == list(range(6))
    assert tflite.name_of(graph.tensors[custom.outputs[0]]) == "décodé"


def test_signatures_metadata_and_the_order_of_the_edges_survive(compiled):
    b = Builder()
    x, unused, y = (b.input((1, 8), name=name) for name in ("x", "unused", "y"))
    results = [b.op("ADD", x, y, name="sum"), x, b.op("TANH", y, name="curve")]
    signature = table("SignatureDef", signatureKey=b"serve")
    signature.inputs, signature.outputs = (
        [table("TensorMap", name=f"the {v.name}".encode(), tensorIndex=v.index) for v in values]
        for values in ([y, unused, x], results)
    )
    b.model.signatureDefs, b.model.description = [signature], b"a model"
    b.model.metadata = [table("Metadata", name=b"licence", buffer=len(b.model.buffers))]
    b.model.buffers.append(table("Buffer", data=list(b"free")))
    model = compiled(b.build(*results))
    graph, (kept,) = model.subgraphs[0], model.signatureDefs
    names = [tflite.name_of(tensor) for tensor in graph.tensors]
    assert [names[i] for i in graph.inputs] == ["x", "unused", "y"]
    assert [names[i] for i in graph.outputs] == ["sum", "x", "curve"]
    assert (kept.signatureKey, model.description) == (b"serve", b"a model")
    pairs = [
        (entry.name.decode(), names[entry.tensorIndex]) for entry in kept.inputs + kept.outputs
    ]
    assert len(pairs) == 6
    assert all(label.split()[1] == name for label, name in pairs)
    assert tflite.metadata_entry(model, "licence") == b"free"


def test_a_loop_between_two_npu_parts(compile_and_verify):
    b = Builder()
    condition, body = Builder(parent=b), Builder(parent=b)
    x = b.op("DEQUANTIZE", b.conv(b.input((1, 4, 4, 3)), 4), dtype="float32")
    count, _ = condition.input((), "int32"), condition.input(x.shape, "float32")
    condition.output(condition.op("LESS", count, 3, dtype="bool"))
    count, value = body.input((), "int32"), body.input(x.shape, "float32")
    body.output(body.op("ADD", count, 1), body.op("SIN", value))
    results = [b.tensor((), "int32"), b.tensor(x.shape, "float32")]
    b.connect("WHILE", [b.constant(0), x], results, cond_subgraph_index=1, body_subgraph_index=2)
    y = b.conv(b.op("QUANTIZE", results[1], dtype="int8", quantisation=(1 / 128, 0)), 2)
    expected = ["DEQUANTIZE", "WHILE", "QUANTIZE", "LESS", "ADD", "SIN"]
    assert compile_and_verify(b.build(y)).cpu_operators == expected


def test_a_resource_variable_and_its_initialiser(compile_and_verify):
    b = Builder()
    start = Builder(parent=b)

    def handle(graph):
        value = graph.tensor((), "int32")
        graph.graph.tensors[value.index].type = schema.TensorType.RESOURCE
        graph.connect("VAR_HANDLE", [], [value], shared_name="total")
        return value

    x = b.input((1, 8), "int8", (0.1, 0))
    start.connect("ASSIGN_VARIABLE", [handle(start), start.random_constant((1, 8))], [])
    b.connect("CALL_ONCE", [], [], init_subgraph_index=1)
    variable, before = handle(b), b.tensor((1, 8), "int8", (0.1, 0))
    b.connect("READ_VARIABLE", [variable], [before])
    after = b.op("ADD", x, before, quantisation=(0.1, 0))
    b.connect("ASSIGN_VARIABLE", [variable, after], [])
    compiled = compile_and_verify(b.build(b.op("TANH", after)), "--set", "passes=[]", inferences=4)
    assert compiled.cpu_operators[:4] == [
        "CALL_ONCE",
        "VAR_HANDLE",
        "READ_VARIABLE",
        "ASSIGN_VARIABLE",
    ]


def test_buffers_after_the_flatbuffer_are_read(carina, model_file, tmp_path):
    b = small()
    carina("compile", model_file(b.build()), "-o", "inline.tflite")
    weights = b.model.buffers[1]
    data, place = weights.data.tobytes(), 8192
    weights.data, weights.offset, weights.size = None, place, len(data)
    carina("compile", model_file(b.build().ljust(place, b"\0") + data), "-o", "outside.tflite")
    assert (tmp_path / "outside.tflite").read_bytes() == (tmp_path / "inline.tflite").read_bytes()


def test_appended_label_files_get_a_warning(carina, model_file):
    path = model_file(small().build())
    assert carina("compile", path).stderr == ""
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    assert "ZIP archive" in carina("compile", path).stderr


def test_weights_in_another_file_are_refused(refused):
    b = small()
    b.graph.tensors[1].externalBuffer = 1
    refused(b.build(), "another file")


def test_nothing_dead_or_doubled_is_written(compiled):
    b = small()
    b.constant(np.ones(5000))
    for _ in range(3):
        b.connect("Reader", [b.constant(np.arange(1000))], [])
    content = b.build()
    model = compiled(content)
    sizes = [len(buffer.data) for buffer in model.buffers if buffer.data is not None]
    assert sizes.count(4000) == 1
    assert max(sizes) == 4000
    assert len(model.operatorCodes) == 2


NAN, INFINITY = float("nan"), float("inf")

# Each row spoils one field of `small()`: where it is, its new value, and words of the message.
SPOILT = [
    ("model.version", 2, "version 2"),
    ("model.subgraphs", [], "no subgraph"),
    ("graph.inputs", [99], "tensor 99"),
    ("graph.outputs", [-1], "tensor -1"),
    ("graph.tensors.1.buffer", 99, "buffer 99"),
    ("graph.tensors.1.buffer", 0, "no data"),
    ("graph.tensors.1.buffer", 2, "16 bytes"),
    ("graph.tensors.0.type", 99, "type, 99"),
    ("graph.tensors.0.shape", [1, 0, 6, 3], "dimension of 0"),
    ("graph.tensors.0.shape", [1, -6, 6, 3], "dimension of -6"),
    ("graph.tensors.0.shape", [1, 2**30, 2**30, 3], "2 GiB"),
    ("graph.tensors.0.shape", [1] * 9, "9 axes"),
    ("graph.tensors.0.shape", [6, 6, 3], "4 axes"),
    ("graph.tensors.0.shape", [1, 6, 6, 4], "multiple of 3"),
    ("graph.tensors.3.shape", [1, 5, 6, 4], r"\[1, 6, 6, 4\]"),
    ("graph.tensors.3.quantization.scale", [0.0], "scale is 0"),
    ("graph.tensors.3.quantization.scale", [-1.0], "scale is -1"),
    ("graph.tensors.0.quantization.scale", [NAN], "scale is nan"),
    ("graph.tensors.4.quantization.scale", [INFINITY], "scale is inf"),
    ("graph.tensors.3.quantization.zeroPoint", [300], "zero point is 300"),
    ("graph.tensors.1.quantization.zeroPoint", [0, 0], "2 zero points"),
    ("graph.tensors.1.quantization.quantizedDimension", 7, "axis 7"),
    ("model.buffers.1.offset", 1 << 40, "past the end"),
    ("graph.operators.0.opcodeIndex", 9, "operator code 9"),
    ("graph.operators.0.inputs", [0], "input 1 is missing"),
    ("graph.operators.0.inputs", [0, 1, 7], "tensor 7"),
    ("graph.operators.0.inputs", [4, 1, 2], "cycle"),
    ("graph.operators.1.inputs", [4], "cycle"),
    ("graph.operators.1.outputs", [3], "as operator 0"),
    ("graph.operators.1.outputs", [1], "writes the constant"),
    ("graph.operators.1.outputs", [], "nothing writes the output"),
    ("graph.operators.0.builtinOptions.strideW", 0, "stride is 0"),
    ("graph.operators.0.builtinOptions.padding", 5, "padding is 5"),
    ("graph.operators.0.builtinOptions.fusedActivationFunction", 9, "activation, 9"),
]


@pytest.fixture
def refused(carina, model_file, tmp_path):
    def run(content: bytes, words: str) -> None:
        done = carina("compile", model_file(content), "-o", "out.tflite", check=False)
        assert done.returncode != 0
        assert len(done.stderr.strip().splitlines()) == 1
        assert re.search(words, done.stderr)
        assert not (tmp_path / "out.tflite").exists()

    return run


@pytest.mark.parametrize(("place", "value", "words"), SPOILT)
def test_an_inconsistent_model_is_refused(refused, place, value, words):
    owner = b = small()
    *path, field = place.split(".")
    for step in path:
        owner = owner[int(step)] if step.isdigit() else getattr(owner, step)
    setattr(owner, field, value)
    refused(b.build(), words)


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"", "empty"), (b"\x89HDF\r\n\x1a\n" * 9, "not a TFLite"), (b"\xff\xff\0\0TFL3", "corrupt")],
)
def test_another_kind_of_file_is_refused(refused, content, words):
    refused(content, words)


def test_a_truncated_model_is_refused(refused):
    content = small().build()
    for size in range(8, len(content) - 16, 97):
        refused(content[:size], "truncated")


def test_a_compiled_model_with_an_unknown_activation_is_not_listed(carina, model_file, tmp_path):
    b = Builder()
    source = model_file(b.build(b.op("RELU", b.conv(b.conv(b.input((1, 6, 6, 3)), 4), 4))))
    carina("compile", source, "--set", "architecture.cpu_operators=[t3]", "-o", "c.tflite")
    model = tflite.load(tmp_path / "c.tflite")
    model.subgraphs[0].operators[0].builtinOptions.fusedActivationFunction = 99
    done = carina("inspect", "--model", model_file(tflite.serialise(model)), check=False)
    assert "activation, 99" in done.stderr


def test_a_call_of_a_missing_subgraph_is_refused(refused):
    b = small()
    b.connect("CALL_ONCE", [], [], init_subgraph_index=4)
    refused(b.build(), "subgraph 4")


def test_a_model_past_a_limit_is_refused(refused):
    b = small()
    b.model.subgraphs += [table("SubGraph")] * 4096
    refused(b.build(), "4097 subgraphs; the limit is 4096")


@pytest.mark.parametrize(
    ("shape", "words"),
    [([2**27, 2], "dimension of 134217728; the limit"), ([255, 255, 1100, 3, 2], "last two")],
)
def test_a_huge_dimension_is_refused(refused, shape, words):
    b = Builder()
    b.output(b.op("LOGISTIC", b.input((4, 2))))
    for tensor in b.graph.tensors:
        tensor.shape = shape
    refused(b.build(), words)


def test_no_changed_byte_crashes_the_compiler(carina, model_file):
    content, rng = small().build(), np.random.default_rng(1)
    outcomes = set()
    for _ in range(150):
        spoilt = bytearray(content)
        spoilt[rng.integers(len(content))] = rng.choice([0, 1, 3, 127, 128, 255])
        done = carina("compile", model_file(bytes(spoilt)), "-o", "out.tflite", check=False)
        outcomes.add(done.returncode == 0)
    assert outcomes == {True, False}
