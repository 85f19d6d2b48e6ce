"""TFLite's resource variables become state on the NPU, where a reset can restore them."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from carina import tflite, tosa, values
from carina.testing.builder import Builder
from carina.testing.firmware import CFirmware
from carina.testing.micro import MicroModel
from carina.testing.micro_trial import HeaderArena
from carina.testing.tosa_builder import TosaBuilder
from carina.verification import verify

HISTORY = (1, 5, 1, 16)
RAMP = np.arange(-128, 128, 17)


def handle(b: Builder):
    value = b.tensor((), "int32")
    b.graph.tensors[value.index].type = schema.TensorType.RESOURCE
    b.connect("VAR_HANDLE", [], [value], shared_name="history")
    return value


def streaming(first=-3, dtype="int8", tail=lambda b, y: y) -> bytes:
    """A convolution over the last six inputs, as a streaming wake-word model has it."""
    b = Builder()
    start, scale = Builder(parent=b), (0.05, -3 if dtype == "int8" else 0)
    filled = start.constant(np.broadcast_to(first, HISTORY), dtype, scale)
    start.connect("ASSIGN_VARIABLE", [handle(start), filled], [])
    b.connect("CALL_ONCE", [], [], init_subgraph_index=1)
    variable, before = handle(b), b.tensor(HISTORY, dtype, scale)
    b.connect("READ_VARIABLE", [variable], [before])
    window = b.concatenate([before, b.input((1, 1, 1, 16), dtype, scale)], 1)
    b.connect("ASSIGN_VARIABLE", [variable, b.op("SLICE", window, [0, 1, 0, 0], HISTORY)], [])
    # What was read must not change with the assignment.
    oldest = b.conv(before, 4, kernel=(5, 1), padding="VALID")
    return b.build(tail(b, b.conv(window, 8, kernel=(6, 1), padding="VALID")), oldest)


@pytest.mark.parametrize(
    ("first", "dtype"),
    [(-3, "int8"), (90, "int8"), (RAMP, "int8"), (0, "int16"), (RAMP * 250, "int16")],
)
def test_the_model_is_one_call(compile_and_verify, accelerator, first, dtype):
    compiled = compile_and_verify(streaming(first, dtype), accelerator=accelerator, inferences=14)
    assert compiled.cpu_operators == []
    assert len(tflite.load(compiled.path).subgraphs) == 1


@pytest.mark.parametrize(
    "flags",
    [
        ["--board", "alif-e8", "--pipeline", "size"],
        ["--set", "architecture.cpu_operators=[MEAN]"],
        ["--set", "architecture.cpu_operators=[READ_VARIABLE]"],
        ["--set", "architecture.cpu_operators=[READ_VARIABLE,ASSIGN_VARIABLE]"],
    ],
)
@pytest.mark.parametrize("first", [90, RAMP])
def test_tflite_micro_keeps_the_state_and_resets_it(compile_and_verify, tmp_path, flags, first):
    content = streaming(first, tail=lambda b, y: b.op("MEAN", y, [3]))
    compiled = compile_and_verify(content, *flags, "--emit-cpp", tmp_path / "c", inferences=14)
    inputs = values.random_inputs(tflite.parse(content), 14)
    with MicroModel(content) as source:
        expected = [source(each) for each in inputs]
    with MicroModel(compiled.path, HeaderArena.read(tmp_path / "c").total_bytes) as model:
        for _ in range(2):
            np.testing.assert_equal([model(each) for each in inputs], expected)
            model.reset()


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        (streaming, ["--board", "imx93"]),
        (streaming, ["--board", "himax-we2"]),
    ],
)
def test_they_stay_on_the_cpu_where_a_reset_would_not_restore_them(
    compile_and_verify, model, flags
):
    compiled = compile_and_verify(model(), *flags, inferences=14)
    assert {"CALL_ONCE", "READ_VARIABLE", "ASSIGN_VARIABLE"} <= set(compiled.cpu_operators)


def streaming_tosa(first, read="VARIABLE_READ", write="VARIABLE_WRITE") -> bytes:
    """Each inference reads its history twice, before and after it has added to it."""
    b = TosaBuilder()
    x, before, after = (b.input((1, rows, 1, 16)) for rows in (1, 5, 5))
    del b.graph.inputs[1:]
    data = tosa.constant(np.broadcast_to(first, HISTORY), "int8").data
    b.graph.tensors["history"] = tosa.Tensor(HISTORY, "int8", data, variable=True)
    b.graph.operators.append(tosa.Operator(read, ["history"], [before.name]))
    window = b.concat([before, x], 1)
    kept = b.slice(window, (0, 1, 0, 0), HISTORY)
    b.graph.operators.append(tosa.Operator(write, [kept.name], ["history"]))
    b.graph.operators.append(tosa.Operator(read, ["history"], [after.name]))
    b.samples[window.name] = np.zeros(window.shape, np.int8)
    return b.build(before, after, b.transpose(window, (0, 3, 2, 1)))


@pytest.mark.parametrize("board", ["corstone-300", "imx93", "alif-e8"])
@pytest.mark.parametrize("first", [0, RAMP * (RAMP < 0)])
@pytest.mark.parametrize("kinds", [(), ("IDENTITY", "IDENTITY")])
def test_a_tosa_variable_is_state(compile_tosa, board, first, kinds):
    compile_tosa(streaming_tosa(first, *kinds), "--board", board, "--set", "runtime=driver")


def test_executorchs_persistent_region(carina, tmp_path):
    (tmp_path / "out.tosa").write_bytes(streaming_tosa(RAMP))
    carina("vela", "out.tosa", "--output-format=raw", "--separate-persistent-region")
    with np.load(tmp_path / "output/out_vela.npz") as arrays:
        assert [*arrays["variable_region"], *arrays["variable_data_size"]] == [5, 80]
        assert bytes(arrays["variable_data"][0]) == np.tile(RAMP, 5).astype(np.int8).tobytes()
    assert verify(tmp_path / "out.tosa", tmp_path / "output/out_vela.npz").exact


def test_the_c_sources_reset_to_the_first_value(carina, error_of, tmp_path):
    (tmp_path / "net.tosa").write_bytes(streaming_tosa(RAMP))
    carina("compile", "net.tosa", "--emit-c", "c", "--set", "exporters.c.self_test=true")
    firmware = CFirmware(tmp_path / "c")
    firmware.call("net_carina_init")
    assert [firmware.call("net_carina_self_test") for _ in range(2)] == [0, 0]
    assert "first value" in error_of("compile", "net.tosa", "-o", "net.tflite")
