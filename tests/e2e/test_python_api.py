"""The package's `compile`, `estimate` and `Interpreter`."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

import carina
from carina.testing.builder import Builder


def classifier():
    b = Builder()
    x = b.input((1, 16, 16, 3), "float32", name="image")
    y = b.conv(b.op("QUANTIZE", x, dtype="int8"), 16, 3, name="features")
    y = b.op("SOFTMAX", b.fully_connected(b.op("MEAN", y, [1, 2]), 5), beta=1.0, name="classes")
    inputs, outputs = [schema.TensorMapT(b"x", x.index)], [schema.TensorMapT(b"y", y.index)]
    b.model.signatureDefs = [schema.SignatureDefT(inputs, outputs, b"serving_default")]
    return b.build(y)


def test_compile_estimate_and_verify(model_file, tmp_path):
    source = model_file(classifier())
    settings = {"architecture.cpu_operators": ["SOFTMAX"], "architecture.exact": True}
    result = carina.compile(
        source,
        tmp_path,
        board="himax-we2",
        sram_budget="64KiB",
        settings=settings,
        quantised_io=True,
        reports=[tmp_path / "report.html"],
    )
    assert result.path == tmp_path / f"{source.stem}_carina.tflite"
    assert result.path.read_bytes() == result.content
    assert [(each.type, each.name) for each in result.cpu_operators] == [("SOFTMAX", "classes")]
    assert 16 * 16 * 3 <= result.sram_bytes <= 64 * 1024
    assert (tmp_path / "report.html").is_file()
    estimate = carina.estimate(result.path, board="himax-we2")
    assert estimate.cycles == result.cycles
    assert estimate.seconds == pytest.approx(result.cycles / 400e6, rel=1e-3)
    assert carina.verify(source, result.path).exact


def test_paths_as_people_give_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {"exporters.html.output": Path("café: 1.html")}
    result = carina.compile(bytearray(classifier()), "new/", reports="-r.json", settings=settings)
    assert result.path == Path("new/model_carina.tflite")
    assert {path.name for path in tmp_path.iterdir()} == {"new", "-r.json", "café: 1.html"}


def test_errors_are_typed():
    with pytest.raises(carina.BudgetError, match=r"^the model does not fit"):
        carina.compile(classifier(), sram_budget=256)
    with pytest.raises(carina.ProgramError, match="himax-we2"):
        carina.compile(classifier(), board="himax-we3")


def accuracy_script(interpreter, images):
    interpreter.allocate_tensors()
    (source,), (sink,) = interpreter.get_input_details(), interpreter.get_output_details()
    scale, zero_point = sink["quantization"]
    scores = []
    for image in images:
        interpreter.set_tensor(
            source["index"], image.astype(source["dtype"]).reshape(source["shape"])
        )
        interpreter.invoke()
        scores.append((interpreter.get_tensor(sink["index"]).astype(int) - zero_point) * scale)
    interpreter.tensor(source["index"])()[0] = images[0]
    interpreter.invoke()
    scores.append(interpreter.get_tensor(sink["index"]))
    scores.append(interpreter.get_signature_runner()(x=images[1:2])["y"])
    return source["name"], sink["name"], interpreter.get_signature_list(), np.array(scores).tolist()


def test_interpreter_runs_a_script_written_for_litert():
    images = np.random.default_rng(0).normal(size=(3, 16, 16, 3)).astype(np.float32)
    reference = litert.Interpreter(
        model_content=classifier(), experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF
    )
    ours = carina.Interpreter(model_content=carina.compile(classifier()).content, num_threads=2)
    assert accuracy_script(ours, images) == accuracy_script(reference, images)
    index = ours.get_input_details()[0]["index"]
    with pytest.raises(ValueError, match="float64"):
        ours.set_tensor(index, np.zeros((1, 16, 16, 3)))
    with pytest.raises(ValueError, match="cannot be resized"):
        ours.resize_tensor_input(index, [4, 16, 16, 3])


def test_interpreter_keeps_and_resets_state():
    b = Builder()
    model = b.build(b.lstm(b.input((1, 2, 6)), 8))
    interpreter = carina.Interpreter(model_content=carina.compile(model).content)

    def step():
        interpreter.tensor(interpreter.get_input_details()[0]["index"])()[...] = 40
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).tolist()

    first = step()
    assert step() != first
    interpreter.reset_all_variables()
    assert step() == first


def test_interpreter_refuses_an_operator_that_it_cannot_run():
    b = Builder()
    y = b.tensor((4,))
    b.connect("Decoder", [b.op("TANH", b.input((4,)))], [y])
    with pytest.raises(carina.LiteRtError, match="Decoder"):
        carina.Interpreter(model_content=carina.compile(b.build(y)).content).invoke()


def aborting():
    """SQUARED_DIFFERENCE aborts on a multiplier above 1."""
    b = Builder()
    x, y = (b.input((1, 48)) for _ in range(2))
    return b.build(b.op("SQUARED_DIFFERENCE", b.op("TANH", x), y, quantisation=(1e-11, 0)))


def test_an_abort_in_litert_is_an_error(error_of, model_file, tmp_path):
    source = model_file(aborting())
    compiled = carina.compile(source, tmp_path).path
    assert "kernels aborted" in error_of("verify", source, compiled)
    with pytest.raises(carina.LiteRtError, match="kernels aborted"):
        carina.verify(source, compiled)
    with pytest.raises(carina.LiteRtError, match="kernels aborted"):
        carina.Interpreter(compiled).invoke()


def scores_of(interpreter):
    interpreter.tensor(interpreter.get_input_details()[0]["index"])()[...] = 0.5
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).tolist()


def test_an_abort_spares_other_threads_and_interpreters(model_file, tmp_path):
    good, bad = model_file(classifier()), model_file(aborting())
    compiled = {source: carina.compile(source, tmp_path).path for source in (good, bad)}
    interpreter = carina.Interpreter(compiled[good])
    before = scores_of(interpreter)
    with ThreadPoolExecutor(2) as pool:
        runs = [
            pool.submit(carina.verify, x, compiled[x], inferences=50) for x in (good, bad, good)
        ]
        assert runs[0].result().exact and runs[2].result().exact
        assert isinstance(runs[1].exception(), carina.LiteRtError)
        assert pool.submit(scores_of, interpreter).result() == before
    assert scores_of(interpreter) == before


def test_an_interpreter_works_on_both_sides_of_a_fork():
    interpreter = carina.Interpreter(model_content=carina.compile(classifier()).content)
    before = scores_of(interpreter)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(any(scores_of(interpreter) != before for _ in range(50)))
    )
    child.start()
    assert all(scores_of(interpreter) == before for _ in range(50))
    child.join()
    assert child.exitcode == 0 and scores_of(interpreter) == before


def test_a_busy_kernel_ends_with_its_caller(tmp_path):
    """The kernel's process holds a FIFO open and then waits; the FIFO ends when it does."""
    os.mkfifo(fifo := tmp_path / "fifo")
    kernel = f"import time; held = open({str(fifo)!r}, 'w'); time.sleep(60); print(1, file=held)"
    script = (
        "from carina import isolation\n"
        f"with isolation.isolated(): isolation.make(exec, {kernel + '; held.close()'!r}, {{}})"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as caller, fifo.open() as held:
        caller.kill()
        assert held.read() == ""
