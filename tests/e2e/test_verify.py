"""`carina verify`: it passes what is right, and catches and explains what is wrong."""

import json
import signal
import subprocess
import sys
import zlib

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from bench.local_vela import run_vela
from carina import tflite, values
from carina.__main__ import main
from carina.errors import CarinaError
from carina.litert import LiteRtModel
from carina.machine import Machine
from carina.testing.builder import Builder
from carina.verification import verify


def network():
    b = Builder()
    x = b.conv(b.input((1, 32, 16, 3)), 16, 3, name="first")
    y = b.op("TANH", b.depthwise(x, name="second"), name="table")
    y = b.conv(b.op("ADD", x, b.conv(y, 16, name="third"), name="sum"), 8, 3, 2, name="fourth")
    return b.build(b.conv(b.on_cpu(y), 4, name="last"))


def with_another_bias(content, layer):
    model = tflite.parse(content)
    graph = model.subgraphs[0]
    (op,) = (op for op in graph.operators if tflite.name_of(graph.tensors[op.outputs[0]]) == layer)
    bias = graph.tensors[op.inputs[2]]
    model.buffers[bias.buffer].data = (tflite.constant_of(model, bias) + 3000).view(np.uint8)
    return tflite.serialise(model)


def rewrite_metadata(path, name, change):
    model = tflite.load(path)
    (entry,) = (entry for entry in model.metadata if entry.name == name.encode())
    changed = change(model, tflite.metadata_entry(model, name))
    model.buffers[entry.buffer].data = np.frombuffer(changed, np.uint8)
    path.write_bytes(tflite.serialise(model))


def test_command_reports_each_output(carina, compile_and_verify):
    compiled = compile_and_verify(network())
    done = carina("verify", compiled.source, compiled.path, "--inferences", 3)
    assert done.stdout == "output 0 'last': all 1536 values equal\nbit-exact over 3 inferences\n"


@pytest.mark.parametrize("pipeline", ["speed", "size"])
@pytest.mark.parametrize("layer", ["first", "second", "third", "fourth", "last"])
def test_first_wrong_layer_is_named(compile_and_verify, model_file, layer, pipeline):
    wrong = compile_and_verify(with_another_bias(network(), layer), "--pipeline", pipeline)
    result = verify(model_file(network()), wrong.path)
    assert not result
    assert f"{layer!r}" in result.first_difference


def test_mismatch_fails_the_command(carina, compile_and_verify, model_file):
    wrong = compile_and_verify(with_another_bias(network(), "last"))
    done = carina("verify", model_file(network()), wrong.path, check=False)
    assert done.returncode == 1
    assert "MISMATCH" in done.stdout
    carina("verify", model_file(network()), wrong.path, "--tolerance", 255)


def test_velas_file(model_file, tmp_path):
    source = model_file(network())
    assert verify(source, run_vela(source, tmp_path)).exact
    wrong = run_vela(model_file(with_another_bias(network(), "second")), tmp_path)
    assert (
        "'fourth', operator 5 of the source, or one before"
        in verify(source, wrong).first_difference
    )


def test_plan_that_overlaps_a_cpu_operator_is_caught(compile_and_verify):
    compiled = compile_and_verify(network())

    def overlap(model, plan):
        graph, words = model.subgraphs[0], np.frombuffer(plan, np.int32).copy()
        (op,) = (op for op in graph.operators if tflite.operator_type(model, op) == "CUMSUM")
        words[3 + op.outputs[0]] = words[3 + op.inputs[0]]
        return words.tobytes()

    rewrite_metadata(compiled.path, tflite.OFFSETS_ENTRY, overlap)
    with pytest.raises(CarinaError, match="CUMSUM on the CPU, on its input"):
        verify(compiled.source, compiled.path)


def test_real_inputs(carina, compile_and_verify, tmp_path):
    compiled = compile_and_verify(network())
    frames = np.random.default_rng(0).normal(size=(3, 32, 16, 3))
    np.save(tmp_path / "real.npy", frames)
    np.save(tmp_path / "one.npy", (frames[0] * 30).astype(np.int8))
    (frames[:2] * 30).astype(np.int8).tofile(tmp_path / "two.bin")
    for name, count in (("real.npy", 3), ("one.npy", 1), ("two.bin", 2)):
        done = carina("verify", compiled.source, compiled.path, "--input", name)
        assert f"bit-exact over {count} inference" in done.stdout


@pytest.mark.parametrize(
    "line",
    [
        "{source} {compiled} --input a.raw b.raw",
        "--input a.raw b.raw {source} {compiled}",
        "{source} --input a.raw b.raw {compiled}",
        "--input a.raw {source} --seed 1 {compiled} --input=b.raw",
    ],
)
def test_options_stand_anywhere(carina, compile_and_verify, tmp_path, line):
    b = Builder()
    made = compile_and_verify(b.build(b.op("ADD", b.input((4, 8)), b.input((8,)))))
    (tmp_path / "a.raw").write_bytes(bytes(range(3 * 32)))
    (tmp_path / "b.raw").write_bytes(bytes(range(3 * 8)))
    words = line.format(source=made.source.name, compiled=made.path.name).split()
    assert "bit-exact over 3 inferences" in carina("verify", *words).stdout


def test_bad_arguments_get_one_error(compile_and_verify, model_file, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    compiled, b = compile_and_verify(network()), Builder()
    source, target = compiled.source, compiled.path
    np.save(tmp_path / "nchw.npy", np.zeros((1, 3, 32, 16), np.int8))
    np.save(tmp_path / "pixels.npy", np.full((1, 32, 16, 3), 200, np.uint8))
    np.save(tmp_path / "nan.npy", np.full((1, 32, 16, 3), np.nan))
    (tmp_path / "short.bin").write_bytes(bytes(100))
    (tmp_path / "text.npy").write_text("1, 2, 3")
    for arguments, cause in (
        ([source, target, "--input", "nchw.npy"], "has shape [1, 3, 32, 16]"),
        ([source, target, "--input", "pixels.npy"], "uint8 values that do not fit"),
        ([source, target, "--input", "short.bin"], "has 100 bytes"),
        ([source, target, "--input", "text.npy"], "not a NumPy array"),
        ([source, target, "--input", "short.bin", "short.bin"], "2 inputs given"),
        ([source, target, "--input", "nan.npy"], "NaN"),
        ([source, target, "--tolerance", "nan"], "0 or more"),
        ([source, target, "--tolerance", "-1"], "0 or more"),
        ([source, "absent.tflite"], "No such file"),
        ([source, "short.bin"], "not a TFLite model"),
        ([model_file(network()[:900]), target], "truncated or corrupt"),
        ([target, source], "already compiled"),
        ([model_file(b.build(b.op("TANH", b.input((5,))))), target], "from this source?"),
    ):
        assert main(["verify", *map(str, arguments)]) == 1
        (line,) = capfd.readouterr().err.splitlines()
        assert line.startswith("error: ") and cause in line


def test_a_wrong_command_line_is_worded_as_the_programs(error_of):
    message = error_of("verify", "a.tflite", "b.tflite", "--inputs", code=2)
    assert message == "error: unexpected argument '--inputs'\nSee `carina verify --help`.\n"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: model.subgraphs[0].tensors[0].shape.append(1 << 30), "limit for simulating"),
        (lambda model: model.subgraphs[0].tensors[0].shape.append(-1), "negative dimension"),
        (lambda model: model.metadata.append(schema.MetadataT(b"x", 999)), "out of range"),
        (lambda model: setattr(model.subgraphs[0].operators[0], "inputs", [0]), "LiteRT cannot"),
    ],
)
def test_an_inconsistent_source_is_refused(model_file, spoil, cause):
    model = tflite.parse(network())
    spoil(model)
    with pytest.raises(CarinaError, match=cause):
        verify(model_file(tflite.serialise(model)), model_file(network()))


def test_quantised_io(compile_and_verify):
    b = Builder()
    x = b.op("QUANTIZE", b.input((1, 8, 8, 3), "float32"), dtype="int8")
    model = b.build(b.op("DEQUANTIZE", b.conv(x, 4, 3), dtype="float32"))
    compiled = compile_and_verify(model, "--quantised-io")
    assert compiled.cpu_operators == []
    assert verify(compiled.source, compiled.path, x.sample * 1.01).exact


def test_operator_that_litert_lacks(compile_and_verify, model_file):
    b = Builder()
    y = b.tensor((1, 4, 4, 8), name="decoded")
    b.connect("Decoder", [b.conv(b.input((1, 8, 8, 3)), 8, name="before")], [y])
    model = b.build(b.conv(y, 4, name="after"))
    compiled = compile_and_verify(model)
    assert "LiteRT lacks Decoder" in str(compiled.verification)
    for layer in ("before", "after"):
        result = verify(model_file(with_another_bias(model, layer)), compiled.path)
        assert f"{layer!r}" in result.first_difference


def test_approximation_is_held_to_its_bound(compile_and_verify, model_file):
    b = Builder()
    model = b.build(b.fully_connected(b.lstm(b.input((1, 8, 16)), 32), 8, name="after"))
    compiled = compile_and_verify(model, exact=False)
    assert not verify(model_file(with_another_bias(model, "after")), compiled.path)

    def impossible_bound(model, packed):
        entry = json.loads(zlib.decompress(packed))
        entry["approximations"] = [{"tensor": "after", "type": "FULLY_CONNECTED", "bound": -1}]
        return zlib.compress(json.dumps(entry).encode())

    rewrite_metadata(compiled.path, "carina", impossible_bound)
    assert not verify(compiled.source, compiled.path)


def test_resource_variable_carries_over(compile_and_verify):
    b = Builder()
    x = b.conv(b.input((1, 4, 4, 8)), 8)
    start = Builder(parent=b)
    handles = [each.tensor((), "resource") for each in (start, b)]
    for each, handle in zip((start, b), handles, strict=True):
        each.connect("VAR_HANDLE", [], [handle], shared_name="state")
    first = start.random_constant(x.shape, "int8", x.quantisation)
    start.connect("ASSIGN_VARIABLE", [handles[0], first], [])
    b.connect("CALL_ONCE", [], [], init_subgraph_index=1)
    state = b.tensor(x.shape, "int8", x.quantisation)
    b.connect("READ_VARIABLE", [handles[1]], [state])
    y = b.op("SUB", x, state, quantisation=x.quantisation)
    b.connect("ASSIGN_VARIABLE", [handles[1], y], [])
    assert "SUB" not in compile_and_verify(b.build(y), inferences=3).cpu_operators


def loop(and_branch):
    b = Builder()
    x = b.conv(b.input((1, 4, 4, 8)), 8)
    condition, body, then, otherwise = (Builder(seed, parent=b) for seed in range(4))

    def map_input(part):
        return part.input(x.shape, "int8", x.quantisation)

    count, _ = condition.input((1,), "int32"), map_input(condition)
    condition.output(condition.op("LESS", count, [3], dtype="bool"))
    body.output(body.op("ADD", body.input((1,), "int32"), [1]))
    for part in (body, then, otherwise):
        part.output(part.conv(map_input(part), 8, 3, quantisation=x.quantisation))
    looped = [b.tensor((1,), "int32"), b.tensor(x.shape, "int8", x.quantisation)]
    b.connect("WHILE", [b.constant([0]), x], looped, cond_subgraph_index=1, body_subgraph_index=2)
    if not and_branch:
        del b.model.subgraphs[3:]
        return b.build(b.op("ADD", x, looped[1]))
    y = b.tensor(x.shape, "int8", x.quantisation)
    b.connect(
        "IF", [b.input((1,), "bool"), looped[1]], [y], then_subgraph_index=3, else_subgraph_index=4
    )
    return b.build(b.op("ADD", x, y))


def test_control_flow(compile_and_verify):
    compiled = compile_and_verify(loop(and_branch=True), inferences=4)
    assert {"WHILE", "IF"} <= set(compiled.cpu_operators)


def test_npu_operator_in_a_loop(model_file, tmp_path):
    source = model_file(loop(and_branch=False))
    compiled = run_vela(source, tmp_path, "--debug-force-legacy-core")
    assert tflite.operator_types(tflite.load(compiled)).count(tflite.NPU_OPERATOR) > 2
    assert verify(source, compiled).exact


def test_expose_makes_inner_tensors_outputs(model_file, tmp_path):
    output = tmp_path / "new folder/inner.tflite"
    assert main(["expose", str(model_file(network())), "-o", str(output)]) == 0
    assert list(output.parent.iterdir()) == [output]
    graph = tflite.load(output).subgraphs[0]
    names = [tflite.name_of(graph.tensors[index]) for index in graph.outputs]
    assert names[:5] == ["last", "first", "second", "table", "third"]


def test_expose_refuses_a_compiled_model_and_spares_its_source(compile_and_verify, capsys):
    made = compile_and_verify(network())
    for model, cause in ((made.path, "already compiled"), (made.source, "name another output")):
        assert main(["expose", str(model), "-o", str(made.source)]) == 1
        assert cause in capsys.readouterr().err
    assert made.source.read_bytes() == network()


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


def test_an_abort_in_litert_is_an_error(carina, error_of, model_file, tmp_path):
    b = Builder()
    x, y = (b.input((1, 48)) for _ in range(2))
    source = model_file(b.build(b.op("SQUARED_DIFFERENCE", x, y, quantisation=(1e-11, 0))))
    carina("compile", source, "-o", tmp_path / "compiled.tflite")
    assert "kernels aborted" in error_of("verify", source, tmp_path / "compiled.tflite")


def test_terminating_the_command_ends_its_child():
    script = (
        "import os, time\n"
        "from carina.command_line import outliving_litert\n"
        "outliving_litert(lambda: (time.sleep(1), os.kill(os.getppid(), 15), time.sleep(5),"
        " print('outlived')))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (-signal.SIGTERM, b"")
