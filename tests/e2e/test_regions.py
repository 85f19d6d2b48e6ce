"""Separate inputs, outputs and state, resident constants and banks; and boards from data sheets."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest

from carina import raw, tflite
from carina.testing.builder import Builder
from carina.testing.generator import generate
from carina.verification import verify

CHIPS = [
    ["--board", "himax-we2"],
    ["--board", "imx93", "--set", "runtime=tflite-micro"],
    ["--board", "alif-e8"],
]
BANKS = [
    "--set",
    "memory.banks={tcm: {size: 10 KiB, read_latency: 2}, far: {size: 12 KiB, bandwidth: 400 MB/s}}",
]


def weighty() -> bytes:
    """Most of its time waits for weights, of which the last layer has two thirds."""
    b = Builder()
    x = b.conv(b.conv(b.input((1, 8, 8, 16)), 48, kernel=3, stride=2), 64, kernel=3, stride=2)
    return b.build(b.fully_connected(b.reshape(b.op("TANH", x), (1, 256)), 320))


def two_ended() -> bytes:
    b = Builder()
    x = b.conv(b.op("ADD", b.input((1, 21, 21, 3)), b.input((1, 21, 21, 3))), 24, kernel=3)
    return b.build(b.conv(x, 7), b.conv(b.depthwise(x), 5))


@pytest.fixture
def reported(compile_and_verify, tmp_path):
    def run(model, *flags) -> dict:
        compile_and_verify(model, *flags, "--report", "report.json", "--report", "report.html")
        return json.loads((tmp_path / "report.json").read_text())

    return run


def regions(report: dict) -> dict[str, int]:
    return {region["name"]: region["bytes"] for region in report["memory"]["regions"]}


@pytest.mark.parametrize("board", CHIPS)
def test_separate_inputs_are_kept_and_leave_the_arena(reported, board):
    before = reported(two_ended(), *board, "--pipeline", "size")
    after = reported(two_ended(), *board, "--pipeline", "size", "--separate-io")
    assert regions(after) == {"inputs": 2 * 1328, "outputs": 3088 + 2208}
    assert after["memory"]["arena_bytes"] < before["memory"]["arena_bytes"] - 2208


def test_inputs_are_overwritten_only_on_request(compile_and_verify, reported):
    b = Builder()
    model = b.build(b.pool("MAX", b.conv(b.conv(b.input((1, 32, 32, 16)), 4), 16), 32))
    flags = ["--pipeline", "greedy", "--separate-io"]
    asked = [*flags, "--set", "memory.keep_inputs=false"]
    assert (
        reported(model, *asked)["memory"]["arena_bytes"]
        < reported(model, *flags)["memory"]["arena_bytes"] / 2
    )
    for given, kept in ((flags, True), (asked, False)):
        compiled = compile_and_verify(model, *given)
        assert verify(compiled.source, compiled.path, inferences=2, keep_inputs=True).ok == kept


def test_what_the_cpu_uses_stays_in_the_arena(carina, small_network):
    done = carina("compile", small_network, "--separate-io")
    assert re.search("the output .* stays in the arena.*--quantised-io", done.stderr)
    assert "Inputs: 3 KiB" in done.stdout


def test_the_drop_in_writes_velas_regions(carina, model_file, tmp_path):
    source = model_file(two_ended())
    carina("vela", source, "--separate-io-regions", "--output-format", "raw")
    path = tmp_path / f"output/{source.stem}_vela.npz"
    with np.load(path) as arrays:
        assert [
            list(arrays[f"{role}_{key}"])
            for role in ("input", "output")
            for key in ("region", "offset")
        ] == [[3, 3], [0, 1328], [4, 4], [0, 3088]]
        header = np.frombuffer(arrays["cmd_data"].tobytes()[:64], "<u4")
    assert (header[:1].tobytes(), header[12]) == (b"COP2", 2)
    assert verify(source, path, inferences=3, keep_inputs=True).exact


@pytest.mark.parametrize("board", CHIPS)
def test_resident_constants_fill_their_room_and_save_time(reported, carina, board):
    plain = reported(weighty(), *board)
    size, cycles = plain["flash"]["constant_bytes"], [plain["performance"]["cycles"]]
    for room in (size // 4, size // 2, 3 * size // 4):
        report = reported(weighty(), *board, "--resident", room)
        assert 0.85 * room < report["memory"]["resident_bytes"] <= room
        cycles.append(report["performance"]["cycles"])
    cycles.append(reported(weighty(), *board, "--resident", "auto")["performance"]["cycles"])
    assert all(after < 1.01 * before for before, after in pairwise(cycles))
    assert cycles[-1] < 0.6 * cycles[0]
    assert json.loads(carina("estimate", "compiled4.tflite", "--json").stdout)[
        "cycles"
    ] == pytest.approx(cycles[-1], abs=1)
    in_sram = reported(weighty(), *board, "--set", "memory.mode=sram-only")
    assert cycles[-1] < 1.05 * in_sram["performance"]["cycles"] or "imx93" in board


def test_auto_takes_only_what_the_board_has_left(reported):
    memory = reported(weighty(), "--resident", "auto", "--set", "memory.sram_size=96KiB")["memory"]
    assert 80 * 1024 < memory["resident_bytes"] + memory["runtime_arena_bytes"] <= 96 * 1024


def test_a_schedule_with_resident_constants_replays(carina, error_of, model_file, tmp_path):
    flags = [model_file(weighty()), "--board", "himax-we2", "--resident", "60KiB"]
    carina("compile", *flags, "--save-schedule", "s.yaml", "-o", "a.tflite")
    carina("compile", *flags, "--schedule", "s.yaml", "-o", "b.tflite")
    assert (tmp_path / "a.tflite").read_bytes() == (tmp_path / "b.tflite").read_bytes()
    assert "--resident" in error_of("compile", *flags[:3], "--schedule", "s.yaml")
    assert "resident bytes" in error_of(
        "compile", *flags[:4], "1KiB", "--schedule", "s.yaml", code=3
    )


@pytest.mark.parametrize("sram", ["1 MiB", "100 KiB"])
def test_the_advice_comes_true(reported, tmp_path, sram):
    flags = ["--board", "himax-we2", "--set", f"memory.sram_size={sram}"]
    before = reported(weighty(), *flags)
    (advice,) = before["advice"]
    assert advice in (tmp_path / "report.html").read_text()
    size, factor = re.search(r"--resident (\w+) makes it about ([\d.]+) times", advice).groups()
    after = reported(weighty(), *flags, "--resident", size)
    assert before["performance"]["cycles"] / after["performance"]["cycles"] == pytest.approx(
        float(factor), rel=0.2
    )
    assert after["advice"] == after["notes"] == []


def test_explore_shows_what_resident_constants_buy(carina, model_file):
    report = json.loads(
        carina(
            "explore", model_file(weighty()), "--board", "himax-we2", "--budgets", 2, "--json"
        ).stdout
    )
    assert all("--resident" in point["command"] for point in report["resident_points"])
    assert report["resident_points"][-1]["cycles"] < report["points"][-1]["cycles"] / 10


@pytest.mark.parametrize("board", [CHIPS[0], CHIPS[2]])
def test_a_model_that_fits_no_one_bank_fits_in_all(reported, error_of, model_file, board):
    b = Builder()
    parts = [b.conv(b.input((1, 24, 24, 16)), 16, kernel=3) for _ in range(3)]
    model = b.build(b.op("ADD", b.op("ADD", *parts[:2]), parts[2]))
    assert "does not fit" in error_of(
        "compile", model_file(model), *board, "--sram-budget", "14KiB", code=3
    )
    report = reported(model, *board, "--sram-budget", "14KiB", *BANKS)
    assert report["memory"]["sram_bytes"] <= 14 * 1024
    assert 0 < regions(report)["tcm"] <= 10 * 1024
    assert 0 < regions(report)["far"] <= 12 * 1024
    slower = reported(
        model,
        *board,
        "--sram-budget",
        "14KiB",
        *BANKS,
        "--set",
        "memory.banks.far.bandwidth=50MB/s",
    )
    assert slower["performance"]["cycles"] > 1.2 * report["performance"]["cycles"]
    small = ["--set", "memory.banks={a: {size: 8k}, b: {size: 8k}, c: {size: 8k}, d: {size: 8k}}"]
    assert "within one bank" in error_of(
        "compile", model_file(model), *board, "--sram-budget", "8k", *small, code=3
    )


@pytest.mark.parametrize("seed", range(24))
def test_random_graphs_in_every_kind_of_region(carina, model_file, tmp_path, seed):
    source = model_file(generate(seed))
    flags = [
        *CHIPS[seed % 3],
        "--set",
        "runtime=tflite-micro",
        "--pipeline",
        ["speed", "size"][seed % 2],
    ]
    flags += [
        "--separate-io",
        "--resident",
        64 << seed % 8,
        "--set",
        f"memory.keep_inputs={seed % 4 > 0}",
    ]
    flags += [
        "--set",
        "memory.separate_state=true",
        "--set",
        "memory.banks.tcm={size: 1 KiB, read_latency: 1}",
    ]
    carina("compile", source, *flags, "-o", "out.tflite")
    result = verify(source, tmp_path / "out.tflite", inferences=3)
    assert result.ok, str(result)


@pytest.mark.parametrize("board", CHIPS)
def test_raw_output_has_every_region(compile_tosa, tosa_network, board):
    path = compile_tosa(
        tosa_network.read_bytes(),
        *board,
        "--separate-io",
        "--resident",
        "1200",
        "--sram-budget",
        "4KiB",
        *BANKS,
    )
    with np.load(path) as arrays:
        assert {3, 4} < {*arrays["region_number"]}
    assert tflite.operator_types(raw.load_compiled(path)) == [tflite.NPU_OPERATOR]


def test_a_board_from_a_data_sheet(reported, small_network):
    port = "memory.axi1={bandwidth: 100 MB/s, read_latency: 90 ns, write_latency: 0.2 us}"
    flash = reported(small_network, "--set", port, "--set", "clock=200 MHz")["target"]["ports"][1]
    assert (flash["bytes_per_cycle"], flash["read_latency"], flash["write_latency"]) == (
        0.5,
        18,
        40,
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "memory.axi1={bandwidth: 1 GB/s, clock_scale: 1}"], "not both"),
        (["--set", "memory.axi1.bandwidth=400 Mb/s"], "Mbit/s"),
        (["--set", "memory.axi1.bandwidth=400"], "with its unit"),
        (["--resident", "lots"], "a size"),
        (["--resident", "auto", "--set", "memory.sram_size=none"], "sram_size"),
        (["--board", "imx93", "--separate-io"], "runtime=driver"),
        (["--set", "memory.banks.tcm.read_latency=1"], "size"),
        (
            ["--separate-io", "--resident", "1k", *BANKS, "--set", "memory.separate_state=true"],
            "base addresses",
        ),
    ],
)
def test_mistakes(refusal, flags, cause):
    assert cause in refusal(*flags)


def test_an_encoder_that_knows_no_regions_is_not_given_any(build_plugin, checkout, refusal):
    pipeline = build_plugin(checkout / "examples/custom_encoder")
    assert "does not understand regions" in refusal("--pipeline", pipeline, "--separate-io")
