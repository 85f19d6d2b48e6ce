"""Every command and the Python API on TOSA, and on raw output, Vela's too."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import carina as api
from bench.local_vela import run_vela
from carina import tflite, tosa, tosa_oracle
from carina.testing.builder import Builder
from carina.testing.tosa_builder import TosaBuilder

U55 = "--accelerator-config", "ethos-u55-128"


@pytest.fixture
def sample(tosa_network):
    """An input of the network, and what the reference model makes of it."""
    graph = tosa.parse(tosa_network.read_bytes())
    x = np.random.default_rng(0).integers(-128, 128, (1, 3, 32, 32), np.int8)
    (y,) = tosa_oracle.run(tosa_network.read_bytes(), [x], [graph.tensors[graph.outputs[0]]])
    return x, y


@pytest.fixture(params=["carina", "vela"])
def compiled(request, carina, tosa_network, tmp_path) -> Path:
    if request.param == "vela":
        run_vela(tosa_network, tmp_path, *U55, "--output-format", "raw")
        return tmp_path / "net_vela.npz"
    carina("compile", tosa_network, "-o", f"{tmp_path}/")
    return tmp_path / "net_carina.npz"


def test_raw_output_is_inspected_checked_timed_and_verified(carina, tosa_network, compiled):
    assert "CONV" in carina("inspect", compiled).stdout.upper()
    carina("check", compiled)
    timed = json.loads(carina("estimate", compiled, "--board", "corstone-300", "--json").stdout)
    assert timed["cycles"] > 32 * 32 * 27 * 32 / 128
    assert api.estimate(compiled.read_bytes(), board="corstone-300").cycles == round(
        timed["cycles"]
    )
    assert "bit-exact over" in carina("verify", tosa_network, compiled).stdout


def test_raw_output_is_run(carina, tosa_network, compiled, sample, tmp_path):
    x, y = sample
    x.tofile(tmp_path / "in.bin")
    carina("run", compiled, "--input", "in.bin", "--output", "out.bin")
    assert (tmp_path / "out.bin").read_bytes() == y.tobytes()
    done = carina("verify", "--input", "in.bin", tosa_network, compiled)
    assert done.stdout.endswith("bit-exact over 1 inference\n")
    interpreter = api.Interpreter(compiled)
    (given,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    interpreter.set_tensor(given["index"], x.reshape(given["shape"]))
    interpreter.invoke()
    assert interpreter.get_tensor(result["index"]).tobytes() == y.tobytes()


def test_the_vela_command_writes_what_executorch_reads(carina, tosa_network, tmp_path):
    carina("vela", tosa_network, *U55, "--output-format=raw", "--verbose-all")
    run_vela(tosa_network, tmp_path, *U55, "--output-format=raw")
    ours, theirs = np.load(tmp_path / "output/net_vela.npz"), np.load(tmp_path / "net_vela.npz")
    for key in (key for key in theirs if not key.endswith("quantization")):
        assert (ours[key].dtype.kind, ours[key].ndim) == (theirs[key].dtype.kind, theirs[key].ndim)
    for key in ("shape", "elem_size", "region"):
        for side in ("input", "output"):
            assert np.array_equal(ours[f"{side}_{key}"], theirs[f"{side}_{key}"])
    assert api.verify(tosa_network, tmp_path / "output/net_vela.npz").exact


def test_a_graph_can_be_compiled_for_tflite_micro(carina, tosa_network, tmp_path):
    carina("compile", tosa_network, "-o", "net.tflite", "--emit-cpp", "firmware")
    assert tflite.operator_types(tflite.load(tmp_path / "net.tflite")) == [tflite.NPU_OPERATOR]
    assert api.verify(tosa_network, tmp_path / "net.tflite").exact


def test_reports_schedules_and_studies(carina, tosa_network, tmp_path):
    files = "--report", "r.json", "--report", "r.html", "--save-schedule", "s.yaml"
    carina("compile", tosa_network, "--pipeline", "size", *files, "-o", "a.npz")
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["memory"]["sram_bytes"] == np.load(tmp_path / "a.npz")["scratch_shape"][0]
    assert "DEPTHWISE_CONV2D" in (tmp_path / "r.html").read_text()
    carina("compile", tosa_network, "--pipeline", "size", "--schedule", "s.yaml", "-o", "b.npz")
    a, b = (np.load(tmp_path / name)["cmd_data"] for name in ("a.npz", "b.npz"))
    assert a == b
    points = json.loads(carina("explore", tosa_network, "--json").stdout)["points"]
    assert points[0]["sram_bytes"] == report["memory"]["sram_bytes"] < points[-1]["sram_bytes"]
    variants = "--variant", "size", "--variant", "raw:a.npz", "--model", "timeline"
    rows = csv.DictReader(carina("compare", tosa_network, *variants, "--csv").stdout.splitlines())
    assert [int(row["cycles"]) for row in rows] == [report["performance"]["cycles"]] * 2


def test_the_api_compiles_files_and_bytes(tosa_network, tmp_path):
    result = api.compile(tosa_network, f"{tmp_path}/", sram_budget="40KiB")
    assert (result.path.name, result.cpu_operators) == ("net_carina.npz", [])
    assert result.sram_bytes <= 40 * 1024
    assert api.verify(tosa_network, result.path).exact
    assert api.compile(tosa_network.read_bytes()).content.startswith(b"PK")
    with pytest.raises(api.BudgetError):
        api.compile(tosa_network, sram_budget=1000)


def test_the_report_counts_the_products_of_each_layer():
    b = TosaBuilder()
    x = b.narrow(b.conv("CONV2D", b.input((1, 8, 8, 4)), 8, (3, 3)))
    x = b.narrow(b.conv("DEPTHWISE_CONV2D", x, 1, (3, 3)))
    x = b.narrow(b.conv("TRANSPOSE_CONV2D", x, 2, (2, 2), stride=(2, 2)))
    x, other = b.reshape(x, (1, 8, 16)), b.input((1, 16, 5))
    operands, reach = (x, other, b.zero_of(x), b.zero_of(other)), 16 * x.reach * other.reach
    y = b.op("MATMUL", *operands, shape=(1, 8, 5), dtype="int32", bounds=(-reach, reach))
    layers = api.compile(b.build(b.narrow(y))).report["layers"]
    assert {layer["type"]: layer["macs"] for layer in layers if layer["macs"]} == {
        "CONV2D": 6 * 6 * 8 * 9 * 4,
        "DEPTHWISE_CONV2D": 4 * 4 * 8 * 9,
        "TRANSPOSE_CONV2D": 4 * 4 * 8 * 4 * 2,
        "MATMUL": 8 * 16 * 5,
    }


def test_inner_tensors_can_be_made_outputs(carina, compile_tosa, tosa_network, tmp_path):
    carina("expose", tosa_network, "-o", "inner.tosa")
    content = (tmp_path / "inner.tosa").read_bytes()
    assert len(np.load(compile_tosa(content))["output_offset"]) == 6


@pytest.mark.parametrize("flags", [[], ["--quantised-io"]])
def test_a_tflite_source_is_verified_against_raw_output(carina, model_file, flags):
    b = Builder()
    x = b.input((1, 8, 8, 3), "float32" if flags else "uint8")
    y = b.op("QUANTIZE", x, dtype="int8") if flags else x
    source = model_file(b.build(b.conv(y, 8, kernel=3)))
    carina("compile", source, *flags, "-o", "out.npz")
    assert "bit-exact" in carina("verify", source, "out.npz").stdout


def two_layers(seed):
    b = TosaBuilder()
    x = b.narrow(b.conv("CONV2D", b.input((1, 8, 8, 4)), 8, (3, 3)))
    b.rng = np.random.default_rng(seed)
    y = b.narrow(b.conv("DEPTHWISE_CONV2D", x, 1, (3, 3)))
    return b.build(b.rescale(b.conv("CONV2D", y, 8), 0.002))


def test_verify_finds_and_places_a_wrong_layer(carina, compile_tosa, tmp_path):
    (tmp_path / "other.tosa").write_bytes(two_layers(2))
    done = carina("verify", "other.tosa", compile_tosa(two_layers(1)), check=False)
    assert done.returncode == 1
    assert "MISMATCH" in done.stdout
    second = tosa.parse(two_layers(2)).operators[3]
    assert f"RESCALE {second.outputs[0]!r}, operator {second.number} of the source" in done.stdout


def test_verify_runs_the_checker(carina, tosa_network, tmp_path):
    carina("compile", tosa_network, "-o", "good.npz")
    arrays = dict(np.load(tmp_path / "good.npz"))
    arrays["weight_data"] = np.frombuffer(arrays["weight_data"].tobytes()[:-64], np.uint8)
    np.savez(tmp_path / "bad.npz", **arrays)
    assert carina("check", "bad.npz", check=False).returncode == 1
    assert carina("verify", tosa_network, "bad.npz", check=False).returncode == 1


@pytest.mark.parametrize("command", ["inspect", "check", "estimate", "verify"])
def test_damaged_raw_output_gets_an_error(carina, error_of, tosa_network, tmp_path, command):
    carina("compile", tosa_network, "-o", "good.npz")
    arrays = dict(np.load(tmp_path / "good.npz"))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "good.npz").read_bytes()[:2000])
    np.savez(tmp_path / "lacking.npz", **{k: v for k, v in arrays.items() if k != "cmd_data"})
    np.savez(tmp_path / "outside.npz", **arrays | {"output_offset": arrays["scratch_shape"]})
    source = [tosa_network] if command == "verify" else []
    assert "cut.npz" in error_of(command, *source, "cut.npz")
    assert "cmd_data" in error_of(command, *source, "lacking.npz")
    assert "scratch" in error_of(command, *source, "outside.npz")
    # Vela writes this for an output in a region of its own, if it has given it no place.
    nowhere = {"output_region": np.array([4]), "output_offset": np.array([2**64 - 1], np.uint64)}
    np.savez(tmp_path / "nowhere.npz", **arrays | nowhere)
    assert "offset" in error_of(command, *source, "nowhere.npz")


def test_verify_refuses_a_mixed_up_pair(carina, error_of, compile_tosa, tosa_network):
    other = compile_tosa(two_layers(1))
    assert "compiled from this source?" in error_of("verify", tosa_network, other)
    assert "already compiled" in error_of("verify", other, tosa_network)


def test_an_undefined_result_is_no_verdict(carina, error_of, tmp_path):
    b = TosaBuilder()
    x = b.input((4,), "int32")
    (tmp_path / "sum.tosa").write_bytes(b.build(b.binary("ADD", x, x)))
    np.save(tmp_path / "large.npy", np.full(4, 2**30, np.int32))
    carina("compile", "sum.tosa", "-o", "sum.npz")
    message = error_of("verify", "sum.tosa", "sum.npz", "--input", "large.npy")
    assert re.search("undefined: .*overflow", message)


def test_a_missing_reference_names_the_command(monkeypatch, tmp_path):
    monkeypatch.setattr(tosa_oracle, "home", lambda: tmp_path)
    monkeypatch.delenv("CARINA_TOSA_PYTHON", raising=False)
    with pytest.raises(api.CarinaError, match="-m carina install-tosa"):
        tosa_oracle.find_python()


def test_conformance_takes_tosa(carina, error_of):
    assert carina("conformance", "--tosa", "--count", "3").stdout.startswith("3 passed")
    assert "no CONV_2D" in error_of("conformance", "--tosa", "--operator", "CONV_2D")


def test_the_benchmark_measures_every_figure(checkout, shared, tmp_path):
    command = [sys.executable, "-m", "bench", "--tosa", "--models", "resnet8", "--repeats", "1"]
    command += ["--cache", tmp_path, "--json", tmp_path / "out.json"]
    command += ["--vela", Path(sys.executable).with_name("vela")]
    subprocess.run(command, check=True, cwd=checkout, env=os.environ | {"PYTHONPATH": "python"})
    figures = json.loads((tmp_path / "out.json").read_text())["figures"]
    assert [figure["summary"]["models"] for figure in figures.values()] == [1, 2, 1, 1, 1]
    assert figures["sram"]["rows"][0]["vela"] >= 2 * 32 * 32 * 16
