"""`carina verify`: it passes what is right, and catches and explains what is wrong."""

import json
import zlib

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from bench.local_vela import run_vela
from carina import tflite
from carina.__main__ import main
from carina.errors import CarinaError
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
    assert done.stdout.splitlines() == [
        "output 0 'last': all 1536 values equal",
        "inner tensors: the file stores 6 of 7, and those are equal",
        "bit-exact over 3 inferences",
    ]


@pytest.mark.parametrize("pipeline", ["speed", "size"])
@pytest.mark.parametrize("layer", ["first", "second", "third", "fourth", "last"])
def test_first_wrong_layer_is_named(compile_and_verify, model_file, layer, pipeline):
    wrong = compile_and_verify(with_another_bias(network(), layer), "--pipeline", pipeline)
    result = verify(model_file(network()), wrong.path, inferences=2)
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
    result = verify(source, run_vela(source, tmp_path), inferences=7)
    assert result.exact and result.inner_tensors[0] >= 5
    assert "the evidence is thin inside NPU operators" in str(result)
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


@pytest.mark.parametrize(("field", "value"), [("scale", 0.5), ("zeroPoint", 3)])
@pytest.mark.parametrize("side", ["input", "output"])
@pytest.mark.parametrize("flags", [[], ["--quantised-io"]])
def test_an_edge_with_another_scale_fails(compile_and_verify, side, field, value, flags):
    b = Builder()
    x = b.op("QUANTIZE", b.input((1, 8), "float32"), dtype="int8") if flags else b.input((1, 8))
    y = b.op("TANH", x)
    made = compile_and_verify(
        b.build(b.op("DEQUANTIZE", y, dtype="float32") if flags else y), *flags
    )
    model = tflite.load(made.path)
    (index,) = getattr(model.subgraphs[0], f"{side}s")
    setattr(model.subgraphs[0].tensors[index].quantization, field, [value])
    made.path.write_bytes(tflite.serialise(model))
    result = verify(made.source, made.path, inferences=1)
    assert not result.ok and not result.exact
    assert result.problems[0].startswith(f"{side} 0 ")
    assert f" {value} " in result.problems[0].partition("but")[2]


def test_a_race_fails_though_the_values_are_right(compile_and_verify):
    b = Builder()
    made = compile_and_verify(b.build(b.conv(b.conv(b.input((1, 16, 16, 16)), 32, 3), 16, 3)))
    content, dma_wait, idle = made.path.read_bytes(), b"\x11\0\0\0", b"\x13\0\0\0"
    place = content.index(dma_wait, content.index(b"COP1") + 32)
    made.path.write_bytes(content[:place] + idle + content[place + 4 :])
    result = verify(made.source, made.path, inferences=1)
    assert all(each.ok for each in result.comparisons)
    assert not result.ok and "[missing-dma-wait]" in result.failures[0]


@pytest.mark.parametrize(
    ("source", "compiled", "cause"),
    [
        ("cases/two_convs", "two_convs_no_dma_wait", "missing-dma-wait"),
        ("cases/two_convs", "two_convs_other_scales", "has scale 0.05"),
        ("models/mlperf_kws_ds_cnn", "kws_other_filter", "operator 8 of the source"),
    ],
)
def test_wrong_files_of_the_first_release_fail(shared, source, compiled, cause):
    result = verify(shared / f"{source}.tflite", shared / f"cases/{compiled}.tflite", inferences=1)
    assert not result.ok and cause in str(result)


def with_free_axes(shape):
    """A FULLY_CONNECTED between reshapes, with 1 for each unknown length."""
    b = Builder()
    x = b.conv(b.input([abs(length) for length in shape]), 8, 3)
    rows = b.op("RESHAPE", x, [-1, 8])
    y = b.op("RESHAPE", b.fully_connected(rows, 8), b.op("SHAPE", x, dtype="int32", out_type=2))
    b.graph.tensors[b.graph.inputs[0]].shapeSignature = shape
    for tensor, free in ((x, [*shape[:3], 8]), (rows, [-1, 8]), (y, [-1, -1, -1, 8])):
        b.graph.tensors[tensor.index].shapeSignature = free
        b.graph.tensors[tensor.index].shape = [abs(length) for length in free]
    b.graph.tensors[rows.index + 3].shapeSignature = [-1, 8]
    b.graph.tensors[rows.index + 3].shape = [1, 8]
    return b.build(y)


@pytest.mark.parametrize(
    ("shape", "flags"), [([-1, 6, 5, 3], []), ([-1, -1, -1, 3], ["--input-shape", "1x6x5x3"])]
)
def test_free_axes_are_as_long_as_in_the_compiled_model(compile_and_verify, shape, flags):
    result = compile_and_verify(with_free_axes(shape), *flags).verification
    assert result.comparisons[0].values == result.inferences * 6 * 5 * 8


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("attention_free_batch", []),
        ("upsampling_free_batch", []),
        ("unet_free_size", ["--input-shape", "1x16x24x3"]),
    ],
)
def test_keras_models_with_free_axes(compile_and_verify, shared, name, flags):
    compile_and_verify(shared / f"cases/keras_{name}.tflite", *flags)


def test_inputs_that_a_kernel_refuses_are_left_out(carina, model_file, tmp_path):
    b = Builder()
    y = b.op("TANH", b.input((1, 2), "int8", (1 / 32, 0)))
    source = model_file(b.build(b.op("DIV", b.op("ABS", y), y, quantisation=(1 / 64, 0))))
    carina("compile", source, "-o", "out.tflite", "--set", "architecture.cpu_operators=[DIV]")
    result = verify(source, tmp_path / "out.tflite", inferences=14)
    assert result.exact and 7 <= result.inferences < 14
    assert "random inputs were left out" in str(result)


def test_real_inputs(carina, compile_and_verify, tmp_path):
    compiled = compile_and_verify(network())
    frames = np.random.default_rng(0).normal(size=(3, 32, 16, 3))
    np.save(tmp_path / "real.npy", frames)
    np.save(tmp_path / "one.npy", (frames[0] * 30).astype(np.int8))
    (frames[:2] * 30).astype(np.int8).tofile(tmp_path / "two.bin")
    (tmp_path / "array.bin").write_bytes((tmp_path / "one.npy").read_bytes())
    for name, count in (("real.npy", 3), ("one.npy", 1), ("two.bin", 2), ("array.bin", 1)):
        done = carina("verify", compiled.source, compiled.path, "--input", name)
        assert f"bit-exact over {count} inference" in done.stdout


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_clipping_real_numbers_is_warned_of(compile_and_verify, tmp_path, capsys, dtype):
    b, unit = Builder(), (1 / 255, -128)
    x = b.input((1, 4), dtype, unit if dtype == "int8" else None)
    made = compile_and_verify(b.build(b.op("QUANTIZE", x, dtype="int8", quantisation=unit)))
    assert verify(made.source, made.path, np.array([0, 0.2, 0.5, 1])).warnings == []
    np.save(path := tmp_path / "pixels.npy", np.array([0.0, 1, 128, 255]))
    assert main(["verify", str(made.source), str(made.path), "--input", str(path)]) == 0
    assert capsys.readouterr().err == (
        f"warning: 2 of the 4 real numbers in {path} are clipped: they span 0 to 255, and the "
        "model's input 0 to 1\n"
    )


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
    np.savez(tmp_path / "archive.npz", np.zeros(0))
    archive = (tmp_path / "archive.npz").read_bytes()
    (tmp_path / "archive.bin").write_bytes(archive.ljust(32 * 16 * 3, b"\0"))  # An input's size.
    for arguments, cause in (
        ([source, target, "--input", "nchw.npy"], "has shape [1, 3, 32, 16]"),
        ([source, target, "--input", "pixels.npy"], "uint8 values that do not fit"),
        ([source, target, "--input", "short.bin"], "has 100 bytes"),
        ([source, target, "--input", "text.npy"], "not a NumPy array"),
        ([source, target, "--input", "archive.npz"], "is an archive"),
        ([source, target, "--input", "archive.bin"], "is an archive"),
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
        result = verify(model_file(with_another_bias(model, layer)), compiled.path, inferences=2)
        assert f"{layer!r}" in result.first_difference


def test_approximation_is_held_to_its_bound(compile_and_verify, model_file):
    b = Builder()
    model = b.build(b.fully_connected(b.lstm(b.input((1, 8, 16)), 32), 8, name="after"))
    compiled = compile_and_verify(model, exact=False)
    assert not verify(model_file(with_another_bias(model, "after")), compiled.path, inferences=7)

    def impossible_bound(model, packed):
        entry = json.loads(zlib.decompress(packed))
        entry["approximations"] = [{"tensor": "after", "type": "FULLY_CONNECTED", "bound": -1}]
        return zlib.compress(json.dumps(entry).encode())

    rewrite_metadata(compiled.path, "carina", impossible_bound)
    assert not verify(compiled.source, compiled.path, inferences=7)


def test_a_claimed_bound_excuses_nothing(compile_and_verify, model_file):
    wrong = compile_and_verify(with_another_bias(network(), "last"))

    def wide_bound(model, packed):
        entry = json.loads(zlib.decompress(packed))
        entry["approximations"] = [{"tensor": "last", "type": "CONV_2D", "bound": 255}]
        return zlib.compress(json.dumps(entry).encode())

    rewrite_metadata(wrong.path, "carina", wide_bound)
    result = verify(model_file(network()), wrong.path, inferences=2)
    assert not result.ok and [each.bound for each in result.comparisons] == [0, 0]


@pytest.mark.parametrize(
    "change",
    [
        {"events": []},
        {"events": [[0, 1], [0, 1]]},
        {"events": [[99, 1]]},
        {"events": [[0, 2**31]]},
        {"events": [[0]]},
        {"events": 3},
        {"layers": [["nowhere", "ADD"]] * 9},
        {"approximations": [{"tensor": "last"}]},
    ],
)
def test_no_annotation_makes_a_wrong_output_pass(compile_and_verify, model_file, change):
    wrong = compile_and_verify(with_another_bias(network(), "last"), inferences=1)

    def tampered(model, packed):
        return zlib.compress(json.dumps(json.loads(zlib.decompress(packed)) | change).encode())

    rewrite_metadata(wrong.path, "carina", tampered)
    assert main(["verify", str(model_file(network())), str(wrong.path), "--inferences=1"]) == 1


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
    compiled = compile_and_verify(loop(and_branch=True), "--set", "passes=[]", inferences=4)
    assert {"WHILE", "IF"} <= set(compiled.cpu_operators)


def test_npu_operator_in_a_loop(model_file, tmp_path):
    source = model_file(loop(and_branch=False))
    compiled = run_vela(source, tmp_path, "--debug-force-legacy-core")
    assert tflite.operator_types(tflite.load(compiled)).count(tflite.NPU_OPERATOR) > 2
    assert verify(source, compiled, inferences=7).exact


def test_expose_makes_inner_tensors_outputs(carina, model_file, tmp_path):
    output = tmp_path / "new folder/inner.tflite"
    carina("expose", model_file(network()), "-o", output)
    assert list(output.parent.iterdir()) == [output]
    graph = tflite.load(output).subgraphs[0]
    names = [tflite.name_of(graph.tensors[index]) for index in graph.outputs]
    assert names[:5] == ["last", "first", "second", "table", "third"]


def test_expose_refuses_a_compiled_model_and_spares_its_source(compile_and_verify, capsys):
    made = compile_and_verify(network())
    (link := made.source.with_name("link")).symlink_to(made.source)
    for model, output, cause in (
        (made.path, made.source, "already compiled"),
        (made.source, made.source, "name another output"),
        (made.source, link, "name another output"),
        (link, made.source, "name another output"),
    ):
        assert main(["expose", str(model), "-o", str(output)]) == 1
        assert cause in capsys.readouterr().err
    assert made.source.read_bytes() == network()
