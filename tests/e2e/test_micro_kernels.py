"""The table of TFLite Micro's kernels, held to the real ones; and the warnings that come of it."""

import copy
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest
from single_operators import KINDS, single_operators

from carina import tflite
from carina.testing.builder import Builder
from carina.testing.micro import MicroError, MicroModel, least_arena_bytes
from carina.testing.micro_trial import HeaderArena

# These kernels take int64 for int32 or the reverse, and so run without being right.
MISREAD = {(kind, "float32 with int64 indices") for kind in ("SPLIT", "SPLIT_V", "TRANSPOSE")}
MISREAD |= {(kind, "int16 with an int32 bias") for kind in ("DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")}


def runs(content: bytes) -> bool:
    graph = tflite.parse(content).subgraphs[0]
    tensors = [graph.tensors[index] for index in graph.inputs]
    try:
        with MicroModel(content, 1 << 15) as model:
            model([np.ones(tensor.shape, tflite.dtype_of(tensor)) for tensor in tensors])
    except MicroError:
        return False
    return True


def repeated(content: bytes, times: int) -> bytes:
    """Returns a model of one operator with that operator several times, each with its results."""
    model = tflite.parse(content)
    graph = model.subgraphs[0]
    for _ in range(times - 1):
        operator = copy.copy(graph.operators[0])
        results = [graph.tensors[index] for index in operator.outputs]
        operator.outputs = [len(graph.tensors) + i for i in range(len(results))]
        graph.tensors += results
        graph.outputs += operator.outputs
        graph.operators.append(operator)
    return tflite.serialise(model)


def assert_memory_is_known(carina, source: Path, flags: Sequence[str]) -> None:
    """Among 128 operators, 16 bytes too few for each are more than the arena has to spare."""
    source.write_bytes(repeated(source.read_bytes(), 128))
    folder = source.with_suffix("")
    carina("compile", source, *flags, "--emit-cpp", folder)
    arena = HeaderArena.read(folder)
    with MicroModel(source, arena.total_bytes - arena.cmsis_bytes) as model:
        assert arena.is_near(model.used_bytes) or arena.is_near(least_arena_bytes(source))
    (header,) = folder.glob("*.hpp")
    (method,) = re.findall(r"resolver\.Add(\w+)\(\)", header.read_text())
    kind = tflite.operator_types(tflite.load(source))[0]
    assert method.upper() == kind.replace("_", "")


@pytest.mark.parametrize("kind", KINDS)
def test_the_table_agrees_with_the_kernel(carina, model_file, kind):
    flags = "--set", f"architecture.cpu_operators=[{kind},RESHAPE]", "--set", "passes=[]"
    compared, runnable = 0, []
    for types, content in single_operators(kind):
        source = model_file(content)
        done = carina("compile", source, *flags, check=False)
        if done.returncode == 0:  # Some of the types make no valid model.
            warned = f"TFLite Micro has no {kind} kernel" in done.stderr
            assert warned == ((kind, types) in MISREAD or not runs(content)), (types, done.stderr)
            compared += 1
            runnable += [] if warned else [source]
    assert compared >= 3
    if runnable:
        assert_memory_is_known(carina, runnable[0], flags)


def test_the_warning_names_the_types_and_the_operators(carina, model_file):
    b = Builder()
    x = b.op("CAST", b.conv(b.input((1, 4, 4, 4)), 4), dtype="int32")
    x = b.op("FLOOR_DIV", b.op("FLOOR_DIV", x, [3], name="row"), [5])
    model = model_file(b.build(x))
    assert re.findall("^warning: (.*);", carina("compile", model).stderr, re.MULTILINE) == [
        "TFLite Micro has no FLOOR_DIV kernel for int32, only for float32, and 'row' and 1 more "
        "run on the CPU"
    ]
    assert carina("compile", model, "--board", "imx93").stderr == ""


def test_operators_of_other_subgraphs_are_judged_too(carina, model_file):
    b = Builder()
    y = b.conv(b.input((1, 4, 4, 4)), 4)
    first = Builder(parent=b)
    first.op("SIGN", first.constant([1], "float32"))
    b.connect("CALL_ONCE", [], [], init_subgraph_index=first.subgraph_index)
    assert "has no SIGN kernel" in carina("compile", model_file(b.build(y))).stderr


def test_an_lstm_with_peepholes_has_no_kernel(carina, model_file):
    b = Builder()
    y = b.lstm(b.input((1, 2, 4), "float32"), 4)
    assert runs(plain := b.build(y))
    assert "has no" not in carina("compile", model_file(plain)).stderr
    b.graph.operators[0].inputs[9:12] = [b.constant(np.ones(4), "float32").index] * 3
    assert not runs(peepholes := b.build())
    assert "kernel with peepholes" in carina("compile", model_file(peepholes)).stderr
