"""`carina estimate`, and the performance models as the real compiler uses them."""

import csv
import json
import re

import pytest

from carina.testing.builder import Builder

MODELS = ("timeline", "analytic", "roofline")


def two_convolutions() -> bytes:
    b = Builder()
    x = b.conv(b.input((1, 24, 24, 16)), 40, kernel=3)
    y = b.conv(x, 32, kernel=3)
    b.graph.tensors[x.index].name, b.graph.tensors[y.index].name = "first", "second"
    return b.build(y)


def moved(estimate, memory, purpose, direction="read_bytes"):
    rows = estimate["traffic"]
    return sum(r[direction] for r in rows if (r["memory"], r["purpose"]) == (memory, purpose))


@pytest.fixture
def estimate(carina):
    return lambda *arguments: json.loads(carina("estimate", *arguments, "--json").stdout)


@pytest.fixture
def compiled(carina, model_file):
    carina("compile", model_file(two_convolutions()), "--board", "himax-we2", "-o", "c.tflite")
    return "c.tflite"


@pytest.mark.parametrize(
    ("suffix", "count", "mean", "worst"), [("", 38, 0.03, 0.08), ("_u85", 37, 0.05, 0.13)]
)
def test_timeline_meets_the_published_figures(estimate, shared, suffix, count, mean, worst):
    folder = shared / "measured"
    with (folder / f"cycles{suffix}.tsv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["platform"] == "fvp"]
    errors = []
    for row in rows:
        result = estimate(
            *(folder / row["file"], "--config", folder / f"measured{suffix}.ini"),
            *("--system-config", row["system_config"], "--memory-mode", row["memory_mode"]),
        )
        assert result["accelerator"] == row["accelerator"]
        errors.append(abs(result["cycles"] / int(row["cycles"]) - 1))
        if row["system_config"] == "FVP_U55":
            arena = [t for t in result["traffic"] if t["memory"] == "arena"]
            beats = sum(t["read_bytes"] + t["written_bytes"] for t in arena) / 8
            assert beats == pytest.approx(int(row["axi0_beats"]), rel=0.01), row["file"]
    assert len(errors) >= count
    assert sum(errors) / len(errors) < mean
    assert max(errors) < worst


def test_a_bare_payload_is_timed_job_by_job_on_a_board_that_is_named(carina, estimate, shared):
    payload = shared / "measured/ra8p1_resnet8.bin"
    assert "timed on corstone-300" in carina("estimate", payload).stderr
    result = estimate(payload, "--board", "renesas-ra8p1")
    assert (result["accelerator"], result["cpu_operators"]) == ("ethos-u55-256", None)
    assert {layer["jobs"] for layer in result["layers"]} == {1}


@pytest.mark.parametrize("model", MODELS)
def test_layers_have_their_source_names_and_account_for_every_cycle(estimate, compiled, model):
    result = estimate(compiled, "--model", model)
    assert (result["model"], result["board"]) == (model, "himax-we2")
    assert [layer["name"] for layer in result["layers"]] == ["first", "second"]
    assert sum(layer["cycles"] for layer in result["layers"]) == pytest.approx(
        result["cycles"], abs=2
    )
    assert sum(result["cycles_by_cause"].values()) == pytest.approx(result["cycles"], abs=5)
    assert result["operations"] == 24 * 24 * 9 * (16 * 40 + 40 * 32)


def test_layers_are_in_running_order_whenever_their_weights_arrive(
    carina, estimate, shared, tmp_path
):
    model = shared / "models/mlperf_kws_ds_cnn.tflite"
    carina("compile", model, "--board", "himax-we2", "-o", "c.tflite", "--report", "r.json")
    report = json.loads((tmp_path / "r.json").read_text())["layers"]
    assert [layer["name"] for layer in estimate("c.tflite")["layers"]] == [
        layer["name"] for layer in report if layer["runs_on"] == "npu"
    ]


def test_roofline_is_the_macs_at_the_peak_rate_and_a_lower_bound(estimate, compiled):
    assert estimate(compiled, "--model", "roofline")["cycles"] < estimate(compiled)["cycles"]
    fast = ("--set", "memory.axi0.clock_scale=2", "--set", "memory.axi1.clock_scale=2")
    result = estimate(compiled, "--model", "roofline", *fast)
    assert result["cycles_by_cause"]["mac"] == pytest.approx(result["operations"] / 64, abs=1)


def test_the_total_is_the_one_that_compile_reports(carina, estimate, model_file, tmp_path):
    flags = ("--set", "memory.mode=sram-only", "--report", "r.json")
    carina("compile", model_file(two_convolutions()), *flags, "-o", "c.tflite")
    result = estimate("c.tflite")
    assert result["memory_mode"] == "sram-only"
    assert (
        result["cycles"] == json.loads((tmp_path / "r.json").read_text())["performance"]["cycles"]
    )


def test_a_board_and_its_vela_configuration_agree(estimate, compiled, shared):
    sections = ("--system-config", "Ethos_U55_Himax_WE2", "--memory-mode", "Shared_Sram")
    by_ini = estimate(compiled, "--config", shared / "boards.ini", *sections)
    assert by_ini["cycles"] == estimate(compiled, "--board", "himax-we2")["cycles"]
    assert by_ini["cycles"] > estimate(compiled, "--board", "corstone-300")["cycles"]


def test_a_fitted_constant_is_an_option(estimate, compiled):
    slower = estimate(compiled, "--set", "performance.judge.stage_conflict=0.5")
    assert slower["cycles"] > estimate(compiled)["cycles"] * 1.02


def test_cpu_operators_are_said_not_to_be_timed(carina, model_file):
    b = Builder()
    source = model_file(b.build(b.on_cpu(b.conv(b.input((1, 8, 8, 8)), 8))))
    carina("compile", source, "-o", "c.tflite")
    assert "CPU operators are not timed. This file has 3." in carina("estimate", "c.tflite").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--model", "timelime"), "timeline"),
        (("--board", "imx93", "--system-config", "X"), "two memory systems"),
        (("--config", "none.ini", "--system-config", "A", "--memory-mode", "B"), "none.ini"),
    ],
)
def test_mistakes_are_named(error_of, compiled, flags, message):
    assert message in error_of("estimate", compiled, *flags)


def test_only_the_guides_name_changes_the_blocks(carina, estimate, model_file, tmp_path):
    source, blocks, cycles = model_file(two_convolutions()), {}, {}
    for guide in ("analytic", "roofline"):
        (tmp_path / "p.yaml").write_text(f"extends: speed\nperformance: {{guide: {guide}}}\n")
        carina(
            "compile", source, "--pipeline", "p.yaml", "--save-schedule", "s.yaml", "-o", "c.tflite"
        )
        blocks[guide] = re.findall(r"block: .*", (tmp_path / "s.yaml").read_text())
        cycles[guide] = estimate("c.tflite")["cycles"]
    assert blocks["analytic"] != blocks["roofline"]
    assert cycles["analytic"] < cycles["roofline"]


def test_timeline_cannot_guide(error_of, model_file):
    flags = ("--set", "performance.guide=timeline")
    assert "cannot guide" in error_of("compile", model_file(two_convolutions()), *flags)


@pytest.fixture
def with_schedule(carina, estimate, model_file, tmp_path):
    """Compiles for a slow DRAM by a hand-written schedule, and gives each model's last layer."""

    def run(model, tasks="{}", buffers="{}"):
        source, board = (
            model_file(model),
            ("--board", "imx93", "--set", "memory.axi1.clock_scale=0.05"),
        )
        carina("compile", source, *board, "--pipeline", "greedy", "--save-schedule", "s.yaml")
        groups = (tmp_path / "s.yaml").read_text().partition("\ntasks:")[0]
        (tmp_path / "s.yaml").write_text(f"{groups}\ntasks: {tasks}\nbuffers: {buffers}\n")
        carina("compile", source, *board, "--schedule", "s.yaml", "-o", "c.tflite")
        return {
            name: estimate("c.tflite", *board, "--model", name)["layers"][-1] for name in MODELS
        }

    return run


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param((1, 16, 16, 32), (1, 16, 16, 32), id="alike"),
        pytest.param((1, 1, 1, 32), (1, 16, 16, 32), id="swapped"),
        pytest.param((8, 64, 16), (8, 64, 16), id="rank 3"),
        pytest.param((256, 32), (256, 32), id="rank 2"),
        pytest.param((32,), (256, 32), id="rank 1, swapped"),
    ],
)
def test_each_operand_is_priced_in_the_memory_where_it_lies(with_schedule, first, second):
    b = Builder()
    x = b.op("ADD", b.input(first), b.input(first), name="x")
    y = b.op("MUL", b.input(second), b.input(second), name="y")
    model = b.build(b.op("SUB", x, y))
    in_dram = with_schedule(model)
    x_cached = with_schedule(model, buffers="{x: {memory: cache}}")
    y_cached = with_schedule(model, buffers="{y: {memory: cache}}")
    for name in MODELS:
        from_x, from_y = (
            moved(layer[name], "cache", "feature-map") for layer in (x_cached, y_cached)
        )
        assert moved(in_dram[name], "cache", "feature-map") == 0
        assert from_y == 8192
        assert from_x == 8192 if first == second else 32 <= from_x < 2048
        assert moved(in_dram[name], "arena", "feature-map") == from_x + from_y
        assert y_cached[name]["cycles"] < in_dram[name]["cycles"]
        assert y_cached[name]["cycles"] <= x_cached[name]["cycles"]


def test_an_operand_is_priced_in_its_layout(with_schedule):
    b = Builder()
    x = b.conv(b.input((1, 32, 32, 8)), 4, kernel=3)
    b.graph.tensors[x.index].name = "x"
    model = b.build(b.pool("MAX", x))
    dense = with_schedule(model, buffers="{x: {layout: dense}}")
    bricks = with_schedule(model, buffers="{x: {layout: bricks}}")
    for name in ("timeline", "analytic"):
        assert moved(dense[name], "arena", "feature-map") == 32 * 32 * 4
        assert moved(bricks[name], "arena", "feature-map") == 32 * 32 * 16
        assert bricks[name]["cycles"] > dense[name]["cycles"]


def test_weights_are_priced_where_they_lie(with_schedule):
    b = Builder()
    model = b.build(b.conv(b.input((1, 8, 8, 64)), 64, kernel=3))
    choice = '{"0.0": {staged: %s, block: {height: 4, width: 4, depth: 64}}}'
    direct, staged = (with_schedule(model, tasks=choice % flag) for flag in ("false", "true"))
    for name in ("timeline", "analytic"):
        once = moved(staged[name], "cache", "weights", "written_bytes")
        assert moved(staged[name], "constants", "weights") == once
        assert moved(direct[name], "constants", "weights") == pytest.approx(4 * once, rel=0.05)
        assert moved(staged[name], "cache", "weights") == moved(
            direct[name], "constants", "weights"
        )
        assert staged[name]["cycles"] < direct[name]["cycles"]


@pytest.mark.parametrize("setting", ["clock=100MHz", "memory.axi1.clock_scale=1"])
def test_a_changed_board_is_not_silently_taken_for_the_shipped_one(carina, small_network, setting):
    flags = ("--board", "HIMAX-WE2", "--pipeline", "greedy", "-o", "net.tflite")
    carina("compile", small_network, *flags, "--set", "architecture.macs=32")
    assert carina("estimate", "net.tflite").stderr == ""
    carina("compile", small_network, *flags, "--set", setting)
    assert "give the same --board and --set" in carina("estimate", "net.tflite").stderr
    assert carina("estimate", "net.tflite", "--board", "himax-we2", "--set", setting).stderr == ""
