"""The shipped schedulers, through the real program."""

import itertools
import json
import re

import pytest

from carina import tflite
from carina.testing.builder import Builder


def bottlenecks():
    """Inverted residual blocks, whose inner maps are six times as deep as their ends."""
    b = Builder()
    x = b.conv(b.input((1, 48, 48, 3)), 8, kernel=3)
    for stride, depth in ((1, 8), (2, 24), (1, 24), (2, 48), (1, 48)):
        wide = b.conv(x, 6 * x.shape[-1], activation="RELU6")
        y = b.conv(b.depthwise(wide, stride=stride, activation="RELU6"), depth)
        x = b.op("ADD", x, y) if stride == 1 else y
    return b.build(b.conv(x, 200))


def decoder():
    """A skip connection around a stride and an upsampling, joined by a concatenation."""
    b = Builder()
    skip = b.conv(b.input((1, 40, 24, 3)), 24, kernel=3)
    low = b.conv(b.conv(skip, 32, kernel=3, stride=2), 24, quantisation=skip.quantisation)
    high = b.op("RESIZE_NEAREST_NEIGHBOR", low, [40, 24], quantisation=skip.quantisation)
    joined = b.op("CONCATENATION", skip, high, axis=3, quantisation=skip.quantisation)
    return b.build(b.conv(joined, 2, kernel=3))


def badly_ordered():
    """Four wide branches, all opened before the first is closed."""
    b = Builder()
    x = b.input((1, 1, 1, 16))
    first, *others = [b.conv(wide, 16) for wide in [b.conv(x, 2048) for _ in range(4)]]
    for other in others:
        first = b.op("ADD", first, other)
    return b.build(first)


def recurrent():
    """One matrix, used twelve times."""
    b = Builder()
    x = b.input((1, 96))
    weights, bias = b.weights_and_bias(x, (96, 96), 0, per_channel=False, bias="auto")
    for _ in range(12):
        x = b.op("FULLY_CONNECTED", x, weights, bias, quantisation=x.quantisation)
    return b.build(x)


@pytest.fixture
def measure(carina, model_file, tmp_path):
    """Compiles a model and returns its report."""

    def run(model, *flags):
        carina("compile", model_file(model), *flags, "-o", "out.tflite", "--report", "out.json")
        return json.loads((tmp_path / "out.json").read_text())

    return run


def sram(report):
    return report["memory"]["sram_bytes"]


def cycles(report):
    return report["performance"]["cycles"]


@pytest.mark.parametrize("network", [bottlenecks, decoder])
@pytest.mark.parametrize("pipeline", ["size", "conservative", "greedy"])
def test_schedules_are_exact(compile_and_verify, accelerator, network, pipeline):
    flags = ["--sram-budget", "64KiB"] if pipeline == "conservative" else []
    compile_and_verify(network(), "--pipeline", pipeline, *flags, accelerator=accelerator)


def test_streaming_needs_a_fraction_of_one_inner_map(measure):
    report = measure(bottlenecks(), "--pipeline", "size")
    assert sram(report) < 48 * 48 * 48 / 3
    assert report["memory"]["gap_bytes"] < 0.05 * sram(report)
    assert sram(measure(decoder(), "--pipeline", "size")) < 40 * 24 * 24 / 2


@pytest.mark.parametrize(
    ("option", "network"),
    [
        ("tight_rings", bottlenecks),
        ("dense_rings", decoder),
        ("choose_layouts", bottlenecks),
        ("overwrite_rows", bottlenecks),
        ("stream_forks", decoder),
        ("reorder", badly_ordered),
    ],
)
def test_each_option_saves_sram(measure, compile_and_verify, option, network):
    size = ("--pipeline", "size", "--set", "scheduler.max_strips=1")  # Strips would stand in.
    model, without = network(), (*size, "--set", f"scheduler.{option}=false")
    assert sram(measure(model, *without)) > 1.03 * sram(measure(model, *size))
    compile_and_verify(model, *without)


@pytest.mark.parametrize(
    ("option", "network", "board"),
    [
        ("search_stripes", bottlenecks, "alif-e7-hp"),
        ("resident_weights", bottlenecks, "himax-we2"),
        ("resident_weights", recurrent, "himax-we2"),
        ("prefetch_far", bottlenecks, "himax-we2"),
    ],
)
def test_each_option_saves_cycles(measure, compile_and_verify, option, network, board):
    model, flags = network(), ("--board", board, "--sram-budget", "96KiB")
    without = (*flags, "--set", f"scheduler.{option}=false")
    assert cycles(measure(model, *without)) > 1.03 * cycles(measure(model, *flags))
    compile_and_verify(model, *without)


def test_shared_weights_are_stored_once(measure):
    assert measure(recurrent())["flash"]["constant_bytes"] < 2 * 96 * 96


@pytest.mark.parametrize("staged", [False, True])
def test_slices_with_equal_scales_share_them(compile_and_verify, accelerator, tmp_path, staged):
    (tmp_path / "sliced.yaml").write_text(
        f'version: 1\ntasks: {{"0.0": {{slice_depth: 32, staged: {staged}}}}}\n'
    )

    def size(bias):
        b = Builder()
        model = b.build(b.fully_connected(b.input((1, 40)), 16 * 32 + 5, bias=bias))
        flags = "--schedule", "sliced.yaml", "--set", "memory.axi1.read_latency=64"
        compiled = compile_and_verify(model, *flags, accelerator=accelerator)
        return compiled.path.stat().st_size

    assert size(bias="auto") - size(bias=None) > 14 * 32 * 10


def test_a_file_that_lies_in_sram_counts_against_the_board(carina, model_file):
    def warnings(mode):
        flags = ("--set", f"memory.mode={mode}", "--set", "memory.sram_size=8KiB")
        return carina("compile", model_file(recurrent()), *flags, "-o", "out.tflite").stderr

    assert "of SRAM with its file" in warnings("sram-only")
    assert warnings("shared-sram") == ""


@pytest.mark.parametrize("board", ["corstone-300", "himax-we2", "imx93"])
def test_a_larger_budget_is_never_slower(measure, board):
    model = bottlenecks()
    least = sram(measure(model, "--pipeline", "size"))
    budgets = [int(least * 1.17**step) for step in range(14)]
    reports = [measure(model, "--board", board, "--sram-budget", budget) for budget in budgets]
    assert all(sram(report) <= budget for report, budget in zip(reports, budgets, strict=True))
    assert all(cycles(b) <= cycles(a) for a, b in itertools.pairwise(reports))
    assert cycles(reports[-1]) < cycles(reports[0])


@pytest.mark.parametrize("pipeline", ["speed", "size", "greedy"])
def test_a_refusal_names_the_smallest_size_that_fits(carina, model_file, measure, pipeline):
    model, flags = model_file(bottlenecks()), ("--pipeline", pipeline, "--sram-budget")
    message = carina("compile", model, *flags, "1KiB", "-o", "no.tflite", check=False).stderr
    assert "The peak is in these layers" in message
    assert "holds these tensors" in message
    smallest = int(re.search(r"can fit is (\d+) bytes", message).group(1))
    assert sram(measure(model, *flags, smallest)) <= smallest
    assert (
        carina("compile", model, *flags, smallest - 16, "-o", "no.tflite", check=False).returncode
        == 3
    )


@pytest.mark.parametrize("keep", [True, False])
def test_the_input_survives_if_asked(carina, measure, tmp_path, keep):
    report = measure(decoder(), "--pipeline", "size", "--set", f"memory.keep_inputs={keep}")
    frame = report["inputs"][0]
    start, size = frame["arena_offset"], 40 * 24 * 3
    arena = bytes(index % 251 for index in range(report["memory"]["arena_bytes"]))
    (tmp_path / "arena.bin").write_bytes(arena)
    carina("run", "out.tflite", "--operator", 0, "--arena", "arena.bin")
    after = (tmp_path / "arena.bin").read_bytes()
    assert (after[start : start + size] == arena[start : start + size]) == keep


def test_conservative_overlaps_no_operations(carina, measure):
    def dependencies(pipeline):
        measure(bottlenecks(), "--pipeline", pipeline)
        return set(re.findall(r"dependency (\d)", carina("inspect", "out.tflite").stdout))

    assert dependencies("conservative") == {"0"}
    assert "3" in dependencies("speed")


@pytest.mark.parametrize("pipeline", ["speed", "size"])
def test_no_register_is_written_twice_with_one_value(carina, measure, pipeline):
    measure(bottlenecks(), "--pipeline", pipeline)
    lines = carina("inspect", "out.tflite", "--commands").stdout.splitlines()
    writes = [line.split()[1:] for line in lines if re.search(r"\b(IFM2?|OFM|WEIGHT|SCALE)_", line)]
    assert len(writes) > 100
    held = {}
    for words in writes:
        name = next(word for word in words if re.fullmatch(r"[A-Z_0-9]+_[A-Z_0-9]+", word))
        assert held.get(name) != words
        held[name] = words


def test_greedy_double_buffers_weights_within_the_budget(measure, carina):
    b = Builder()
    model = b.build(b.conv(b.conv(b.input((1, 16, 16, 32)), 64, kernel=3), 192, kernel=3))
    roomy = measure(model, "--pipeline", "greedy", "--sram-budget", "96KiB")
    assert 65536 < sram(roomy) <= 96 * 1024
    assert carina("inspect", "out.tflite").stdout.count("DMA region") > 4
    assert cycles(roomy) < cycles(measure(model, "--pipeline", "greedy", "--sram-budget", "64KiB"))


def test_the_thread_count_changes_no_byte(measure, tmp_path):
    b = Builder()
    model = b.build(b.conv(b.conv(b.input((1, 6, 6, 256)), 256, kernel=3), 512))
    files = []
    for jobs in (1, 4):
        measure(model, "--jobs", jobs)
        files.append((tmp_path / "out.tflite").read_bytes())
    assert files[0] == files[1]
    assert tflite.operator_types(tflite.load(tmp_path / "out.tflite")) == [tflite.NPU_OPERATOR]
