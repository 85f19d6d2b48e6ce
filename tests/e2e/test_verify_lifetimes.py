"""`verify` and TFLite Micro's rule that a tensor dies at the last operator that lists it."""

import numpy as np
import pytest

from carina import lifetimes, litert, runtimes, tflite, values
from carina.testing.builder import Builder
from carina.verification import verify


def without_later_calls(path):
    """Takes out what a compiler added after the last CPU operator to keep tensors alive."""
    model = tflite.load(path)
    operators = model.subgraphs[0].operators
    while tflite.operator_type(model, operators[-1]) == tflite.NPU_OPERATOR:
        operators.pop()
    path.write_bytes(tflite.serialise(model))
    return path


@pytest.fixture
def unprotected(carina, model_file, tmp_path):
    """Returns a source and its compilation, which ends in a CPU operator of that type."""

    def run(model, last, *flags):
        source, path = model_file(model), tmp_path / "compiled.tflite"
        carina("compile", source, f"--set=architecture.cpu_operators=[{last}]", *flags, "-o", path)
        return source, without_later_calls(path)

    return run


def test_state_under_a_working_buffer_fails(unprotected):
    b = Builder()
    model = b.build(b.conv(b.reshape(b.lstm(b.input((1, 4, 8)), 16), (1, 2, 2, 16)), 8, 3))
    result = verify(*unprotected(model, "CONV_2D"), inferences=2)
    assert all(each.ok for each in result.comparisons)
    assert not result.ok and "a working buffer of CONV_2D, operator 1, on the state" in str(result)


def test_state_before_a_kernel_that_borrows_nothing_passes(unprotected):
    b = Builder()
    model = b.build(b.op("TANH", b.lstm(b.input((1, 1, 8)), 64)))
    assert verify(*unprotected(model, "TANH"), inferences=2).ok


def upsampler():
    b = Builder()
    return b.build(b.transpose_conv(b.conv(b.input((1, 16, 16, 32)), 2), 2, kernel=3, stride=2))


def test_a_kept_input_under_a_working_buffer_fails(unprotected):
    files = unprotected(upsampler(), "TRANSPOSE_CONV", "--set", "memory.keep_inputs=true")
    (problem,) = verify(*files, inferences=1).problems
    assert "a working buffer of TRANSPOSE_CONV, operator 1, on input 0" in problem


def test_inputs_need_to_last_only_if_that_is_promised_or_asked_for(compile_and_verify):
    b = Builder()
    made = compile_and_verify(b.build(b.op("TANH", b.input((1, 8, 8, 8)))))
    (problem,) = verify(made.source, made.path, inferences=1, keep_inputs=True).problems
    assert problem == "input 0 't0' is to be kept, but the model overwrites it"
    kept = compile_and_verify(made.source, "--set", "memory.keep_inputs=true")
    assert tflite.carina_metadata(tflite.load(kept.path))["kept_inputs"]


def planned(offsets):
    """A state that only a first operator lists, and then a MEAN, whose sums take 64 bytes."""
    b = Builder()
    x, state = b.input((1, 2, 16)), b.tensor((1, 2, 16), variable=True)
    b.output(b.op("MEAN", b.op("ADD", x, state), [1]))
    plan = [offsets[name] for name in ("input", "state", "sum")] + [-1, offsets["output"]]
    tflite.set_arena_offsets(b.model, [plan])
    return b.model, state.index


@pytest.mark.parametrize(
    ("offsets", "intruder"),
    [
        ({"state": 0, "input": 32, "sum": 64, "output": 96}, "a working buffer of MEAN"),
        ({"state": 96, "input": 0, "sum": 128, "output": 160}, None),
        ({"state": 80, "input": 0, "sum": 128, "output": 160}, "a working buffer of MEAN"),
        ({"state": 96, "input": 0, "sum": 128, "output": -1}, "the tensor"),
    ],
)
def test_buffers_land_where_tflite_micro_puts_them(offsets, intruder):
    """The real allocator is the judge: with the state spoilt, the second result differs."""
    model, state = planned(offsets)
    found = lifetimes.intruders(model, [(0, state)])
    assert found[0, state].startswith(intruder) if intruder else found == {}
    if litert.has_micro():
        micro, (inputs,) = (
            runtimes.Micro(tflite.serialise(model), 2**14),
            values.random_inputs(model, 1),
        )
        assert np.array_equal(micro(inputs), micro(inputs)) == (intruder is None)
