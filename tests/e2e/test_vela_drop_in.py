"""`carina vela` beside the real Vela: the same flags give the same files, in the same formats."""

import csv
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bench.local_vela import run_vela
from carina import tflite
from carina.testing.builder import Builder
from carina.verification import verify

U65 = ["--accelerator-config", "ethos-u65-256"]


def network(name: str = "result", on_cpu: bool = False) -> bytes:
    b = Builder()
    x = b.conv(b.input((1, 32, 32, 3)), 32, kernel=3)
    x = b.conv(b.depthwise(x, kernel=3), 24, name=name)
    return b.build(b.on_cpu(x) if on_cpu else x)


@pytest.fixture
def model(tmp_path) -> Path:
    (tmp_path / "net.tflite").write_bytes(network())
    return tmp_path / "net.tflite"


def velas_folder(model: Path, *flags: str) -> Path:
    return run_vela(model, model.parent / "theirs", *flags).parent


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def summary(folder: Path) -> dict[str, str]:
    (path,) = folder.glob("*_summary_*.csv")
    (row,) = rows(path)
    return row


def kind_of(field: str) -> type:
    for kind in (int, float):
        try:
            kind(field)
        except ValueError:
            continue
        return kind
    return str


def payload(path: Path) -> bytes:
    compiled = tflite.load(path)
    graph = compiled.subgraphs[0]
    return tflite.constant_of(compiled, graph.tensors[graph.operators[0].inputs[0]]).tobytes()


@pytest.mark.parametrize(
    "flags",
    [
        [],
        U65,
        ["--memory-mode", "Sram_Only", "--optimise", "Size", "--arena-cache-size", "100000"],
        [
            "--accelerator-config=ethos-u65-512",
            "--config=Arm/vela.ini",
            "--system-config=Ethos_U65_Mid_End",
            "--memory-mode=Dedicated_Sram",
        ],
    ],
)
def test_the_files_are_as_velas(carina, model, flags):
    theirs = velas_folder(model, "--verbose-performance", *flags)
    carina("vela", "--verbose-performance", *flags, model)
    ours = model.parent / "output"
    assert sorted(p.name for p in ours.iterdir()) == sorted(p.name for p in theirs.iterdir())
    for path in theirs.glob("*.csv"):
        header = path.read_bytes().splitlines(keepends=True)[0]
        assert (ours / path.name).read_bytes().startswith(header)

    found, expected = summary(ours), summary(theirs)
    assert list(map(kind_of, found.values())) == list(map(kind_of, expected.values()))
    settings = list(expected)[: list(expected).index("inferences_per_second")]
    for column in [*settings, "batch_size", "nn_macs", "total_original_weights"]:
        assert found[column] == expected[column], column
    for column in (name for name in expected if name.endswith("_memory_used")):
        assert (float(found[column]) > 0) == (float(expected[column]) > 0), column
    seconds = float(found["inference_time"])
    assert seconds == pytest.approx(int(found["cycles_total"]) / float(found["core_clock"]), 1e-3)
    assert seconds * float(found["inferences_per_second"]) == pytest.approx(1)

    layers, their_layers = (rows(folder / "net_per-layer.csv") for folder in (ours, theirs))
    for column in ("Original Operator", "Target", "MAC Count", "Name"):
        assert [row[column] for row in layers] == [row[column] for row in their_layers]
    assert sum(float(row["Network% (cycles)"]) for row in layers) == pytest.approx(100)
    assert verify(model, ours / "net_vela.tflite", inferences=7).exact


def test_the_sram_in_the_summary_is_the_files_arena(carina, model):
    done = carina("vela", model)
    arena = tflite.planned_arena_bytes(tflite.load(model.parent / "output/net_vela.tflite"))
    assert float(summary(model.parent / "output")["sram_memory_used"]) * 1024 == arena
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("Total SRAM used"))
    assert line.split()[-2:] == [f"{arena / 1024:.2f}", "KiB"]


@pytest.mark.parametrize("flags", [[], U65])
def test_the_raw_archive_is_as_velas(carina, model, flags):
    theirs = np.load(velas_folder(model, "--output-format", "raw", *flags) / "net_vela.npz")
    carina("vela", model, "--output-format", "raw", *flags)
    assert not (model.parent / "output/net_vela.tflite").exists()
    ours = np.load(model.parent / "output/net_vela.npz", allow_pickle=False)
    assert list(ours) == [key for key in theirs if not key.endswith("_quantization")]
    for key in ours:
        assert (ours[key].dtype.kind, ours[key].shape) == (
            theirs[key].dtype.kind,
            theirs[key].shape,
        )
        if key.endswith(("put_shape", "_elem_size", "_region")):
            assert ours[key].tolist() == theirs[key].tolist(), key

    carina("vela", model, *flags)
    path = model.parent / "output/net_vela.tflite"
    compiled = tflite.load(path)
    graph, (offsets,) = compiled.subgraphs[0], tflite.arena_offsets(compiled)
    constants, scratch = (graph.tensors[index] for index in graph.operators[0].inputs[1:3])
    assert ours["cmd_data"].tobytes() == payload(path)
    assert ours["weight_data"].tobytes() == tflite.constant_of(compiled, constants).tobytes()
    assert ours["scratch_size"] == tflite.size_bytes(scratch)
    assert ours["input_offset"].tolist() == [offsets[graph.inputs[0]]]
    assert ours["output_offset"].tolist() == [offsets[graph.outputs[0]]]


def test_raw_output_refuses_cpu_operators(carina, model):
    model.write_bytes(network(on_cpu=True))
    done = carina("vela", model, "--output-format", "raw", check=False)
    assert done.returncode != 0
    assert "wholly on the NPU" in done.stderr
    assert not list(model.parent.glob("output/*"))


def test_every_flag_of_velas_is_known(carina):
    command = [sys.executable, "-m", "ethosu.vela", "--help"]
    usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    flags = {word[1:].rstrip("]") for word in usage.split() if word.startswith("[--")}
    assert len(flags) > 40
    assert flags <= set(carina("vela", "--help").stdout.split())


def test_flags_without_meaning_get_a_note(carina, model):
    done = carina("vela", model, "--tensor-allocator", "Greedy", "--timing", "--verbose-all")
    assert "--tensor-allocator has no effect" in done.stderr
    assert (model.parent / "output/net_per-layer.csv").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--experimental-softmax-int16-neg-exp-range", "20"], "only at 10"),
        (["--accelerator-config", "ethos-u85-64"], "ethos-u85-128"),
        (["--config", "Arm/vela.ini"], "both --system-config and --memory-mode"),
        (["--optimise", "Speed"], "Performance"),
        (["--cpu-tensor-alignment", "24"], "--cpu-tensor-alignment"),
        (["--output", "x"], "--output-dir, --output-format"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(carina, model, flags, message):
    done = carina("vela", model, *flags, check=False)
    assert done.returncode != 0
    assert message in done.stderr
    assert not (model.parent / "output").exists()


def test_the_link_is_the_command_and_flags_may_be_cut_short(program, model):
    command = [program.with_name("carina-vela"), "--accel=ethos-u55-64", model, "--output-d", "a b"]
    subprocess.run(command, cwd=model.parent, check=True, capture_output=True)
    assert summary(model.parent / "a b")["accelerator_configuration"] == "Ethos_U55_64"


def test_payload_alignment_and_block_dependency(carina, model):
    model.write_bytes(network(on_cpu=True))
    flags = ["--cop-format", "COP2", "--cpu-tensor-alignment", "256", "--max-block-dependency", "0"]
    carina("vela", model, *flags)
    path = model.parent / "output/net_vela.tflite"
    stream = payload(path)
    assert stream.startswith(b"COP2")
    assert struct.unpack_from("<Q", stream, 8) == (len(stream) - 16,)
    assert all(at % 256 == 0 for at in tflite.arena_offsets(tflite.load(path))[0] if at >= 0)
    listing = carina("inspect", path, "--commands").stdout.splitlines()
    assert {line.split()[-1] for line in listing if "BLOCKDEP" in line} == {"0"}
    assert verify(model, path, inferences=7).exact


def test_ignored_operators_stay_on_the_cpu(carina, model):
    done = carina("vela", model, "--ignore-ops", "depthwise_conv_2d,CONV2D")
    assert "no operator 'CONV2D'" in done.stderr
    types = tflite.operator_types(tflite.load(model.parent / "output/net_vela.tflite"))
    assert types == ["ethos-u", "DEPTHWISE_CONV_2D", "ethos-u"]


def test_weights_can_be_forced_symmetric(carina, model):
    b = Builder()
    symmetric = b.build(b.conv(b.input((1, 8, 8, 8)), 8, per_channel=False))
    skewed = tflite.parse(symmetric)
    graph = skewed.subgraphs[0]
    graph.tensors[graph.operators[0].inputs[1]].quantization.zeroPoint = [3]
    model.write_bytes(tflite.serialise(skewed))
    carina("vela", model, "--force-symmetric-int-weights")
    model.write_bytes(symmetric)
    assert verify(model, model.parent / "output/net_vela.tflite", inferences=7).exact


def test_a_shared_sram_size_is_only_a_target(carina, model):
    carina("vela", model, "--optimise", "Size", "--output-dir", "least")
    least = summary(model.parent / "least")["sram_memory_used"]
    assert "exceeded" in carina("vela", model, "--arena-cache-size", "1000").stderr
    assert summary(model.parent / "output")["sram_memory_used"] == least

    assert "exceeded" not in carina("vela", model, "--arena-cache-size", "70000").stderr
    assert float(summary(model.parent / "output")["sram_memory_used"]) * 1024 <= 70000


@pytest.mark.parametrize("goal", ["Size", "Performance"])
def test_a_dedicated_cache_is_a_limit(carina, model, goal):
    carina("vela", model, *U65, "--arena-cache-size", "2048", "--optimise", goal)
    assert float(summary(model.parent / "output")["sram_memory_used"]) <= 2


def test_a_name_stays_text_in_the_csv(carina, model):
    model.write_bytes(network('=1+1,"x"'))
    carina("vela", model, "--verbose-performance")
    assert rows(model.parent / "output/net_per-layer.csv")[-1]["Name"] == '\'=1+1,"x"'


def test_a_model_with_nothing_for_the_npu_still_gives_its_files(carina, model):
    b = Builder()
    model.write_bytes(b.build(b.op("CUMSUM", b.input((1, 8), "float32"), -1)))
    carina("vela", model, "--verbose-performance")
    assert (model.parent / "output/net_vela.tflite").read_bytes() == model.read_bytes()
    assert summary(model.parent / "output")["cycles_total"] == "0"
    assert [row["Target"] for row in rows(model.parent / "output/net_per-layer.csv")] == ["CPU"]


def test_queries_need_no_model(carina, tmp_path):
    assert "Arm/vela.ini" in carina("vela", "--list-config-files").stdout
    assert "Memory_Mode.Shared_Sram" in carina("vela", "--list-configs", "Arm/vela.ini").stdout
    carina("vela", "--supported-ops-report")
    assert "CONV_2D" in (tmp_path / "SUPPORTED_OPS.md").read_text()
