"""The package's `compile`, `estimate` and `Interpreter`."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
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


def test_a_budget_error_has_the_size_that_is_needed(sdk):
    with pytest.raises(carina.BudgetError) as caught:
        carina.compile(classifier(), sram_budget=256)
    needed = pickle.loads(pickle.dumps(caught.value)).needed_bytes
    assert carina.compile(classifier(), sram_budget=needed).sram_bytes == needed
    with pytest.raises(carina.BudgetError) as caught:
        carina.compile(classifier(), settings={"limits.flash": 16})
    assert caught.value.needed_bytes is None


def test_dir_shows_the_api():
    assert {"compile", "estimate", "verify", "BudgetError"} <= set(dir(carina))


def test_a_model_without_the_npu_is_not_just_quick():
    b = Builder()
    with pytest.warns(carina.NoNpuWarning):
        assert not carina.compile(b.build(b.op("TANH", b.input((4,), "float32")))).uses_npu
    assert carina.compile(classifier()).uses_npu


def test_calls_in_one_process_leave_nothing_behind(sdk, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    environment, output = dict(os.environ), tmp_path / "out.tflite"
    for board in ("himax-we2", "imx93"):  # The second writes what the first has read.
        result = carina.compile(classifier(), output, board=board)
        assert carina.estimate(output).cycles == result.cycles
    (source := tmp_path / "source.tflite").write_bytes(classifier())
    with pytest.raises(carina.ProgramError):
        carina.compile(source, source)
    assert source.read_bytes() == classifier()
    assert capfd.readouterr() == ("", "") and dict(os.environ) == environment


def test_a_program_without_the_module_is_run_as_a_process(monkeypatch):
    expected = carina.compile(classifier())
    monkeypatch.setattr("carina.api.has_python_module", lambda: False)
    assert carina.compile(classifier()).content == expected.content
    assert carina.estimate(expected.content).cycles == expected.cycles


def test_a_forked_worker_can_compile():
    expected = carina.compile(classifier(), pipeline="size").content
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(carina.compile, [classifier()], {"pipeline": "size"})
        assert result.get(60).content == expected


def test_threads_compile_side_by_side():
    boards = ["himax-we2", "imx93", "alif-e8"] * 4
    model = classifier()
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda x: carina.compile(model, board=x, jobs=1).content, boards))
    assert together == [carina.compile(model, board=board).content for board in boards]


def test_compiling_releases_the_gil(sdk, small_network):
    """With this interval, only a release of the GIL lets the counter run before the call ends."""
    carina.compile(small_network)
    native = pytest.importorskip("carina._native")
    words = [b"carina", b"explore", bytes(small_network), b"-q", b"-o", b"/dev/null/x.json"]
    state, seen, interval = ["before"], set(), sys.getswitchinterval()

    def watch():
        while state[0] != "after":
            seen.add(state[0])
            time.sleep(1e-4)

    sys.setswitchinterval(100)
    try:
        (watcher := threading.Thread(target=watch)).start()
        state[0] = "during"
        native.run(words, False)
        state[0] = "after"
        watcher.join()
    finally:
        sys.setswitchinterval(interval)
    assert "during" in seen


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
