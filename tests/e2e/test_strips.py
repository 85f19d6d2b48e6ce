"""Strips of columns: that they save SRAM, change no result, and can be saved and edited."""

import json
from pathlib import Path

import pytest

from carina.testing.accelerators import accelerator_flags
from carina.testing.builder import Builder

SIZE = ("--pipeline", "size")
WHOLE = ("--set", "scheduler.max_strips=1")


def bottlenecks():
    """Its wide rings make the peak, as MobileNetV2's do."""
    b = Builder()
    x = b.conv(b.input((1, 64, 67, 3)), 8, 3)
    for stride in (2, 1, 2):
        y = b.conv(b.depthwise(b.conv(x, 96), 3, stride), 8)
        x = b.op("ADD", x, y) if stride == 1 else y
    return b.build(x)


@pytest.fixture
def sram(compile_and_verify, tmp_path):
    def run(model, *flags):
        compile_and_verify(model, *flags, "--report", "r.json", inferences=3)
        return json.loads((tmp_path / "r.json").read_text())["memory"]["sram_bytes"]

    return run


@pytest.mark.parametrize("accelerator", ["u55-32", "u55-128", "u65-512", "u85-256"])
def test_strips_lower_the_peak_and_meet_a_budget(sram, accelerator):
    target = [*accelerator_flags(accelerator), "--set", "memory.mode=shared-sram"]
    whole, cut = (sram(bottlenecks(), *target, *SIZE, *more) for more in (WHOLE, ()))
    assert cut < 0.65 * whole
    assert sram(bottlenecks(), *target, "--sram-budget", cut) <= cut


def test_bands_free_the_input_as_they_go(sram, tmp_path):
    def saved(bands):
        tasks = [f"{index}.0" for index in range(7)]
        groups = [[f"{task}/{strip}" for task in tasks] for strip in range(4 * bands)]
        stripes = {task: {"stripe_rows": 1} for group in groups for task in group}
        strips = [{"count": 4, "bands": bands, "tasks": tasks}]
        text = json.dumps({"version": 1, "strips": strips, "groups": groups, "tasks": stripes})
        (tmp_path / "s.yaml").write_text(text)
        return "--schedule", "s.yaml"

    b = Builder()
    x = b.input((1, 64, 32, 32))
    for _ in range(7):
        x = b.depthwise(x)
    model, size = b.build(x), 64 * 32 * 32
    assert sram(model, *saved(1)) > 2 * size
    assert sram(model, *saved(4)) < 1.6 * size


def test_a_schedule_with_strips_replays(carina, model_file, tmp_path):
    model = model_file(bottlenecks())
    carina("compile", model, *SIZE, "--save-schedule", "a.yaml", "-o", "a.tflite")
    assert "strips:" in (tmp_path / "a.yaml").read_text()
    done = carina("compile", model, *SIZE, "--schedule", "a.yaml", "-o", "b.tflite")
    assert (tmp_path / "a.tflite").read_bytes() == (tmp_path / "b.tflite").read_bytes()
    assert "saved for other tasks" not in done.stderr


@pytest.mark.parametrize(
    ("strips", "cause"),
    [
        ('{count: 1, tasks: ["0.0"]}', "count"),
        ('{count: 2, bands: 17, tasks: ["0.0"]}', "bands"),
        ("{count: 2, tasks: []}", "at least one task"),
        ('{count: 2, tasks: ["9.9"]}', "task 9.9 of the strips does not exist"),
        ('{count: 2, tasks: ["0.0", "0.0"]}', "named twice"),
        ('{count: 2, tasks: ["0.0", "2.0"]}', "leave out a task"),
        ('{count: 2, tasks: ["3.0"]}', "cannot make a part"),
    ],
)
def test_wrong_strips_are_refused(error_of, model_file, tmp_path, strips, cause):
    b = Builder()
    x = b.input((1, 8, 8, 32))
    model = b.build(b.on_cpu(b.depthwise(b.depthwise(b.depthwise(x)))))
    (tmp_path / "s.yaml").write_text(f"version: 1\nstrips:\n  - {strips}\n")
    assert cause in error_of("compile", model_file(model), "--schedule", "s.yaml")


@pytest.mark.usefixtures("sdk")
def test_random_strips_conform(carina, tmp_path):
    plugin = json.dumps(str(Path(__file__).with_name("random_strips.py")))
    (tmp_path / "p.yaml").write_text(f"version: 1\nplugins: [{plugin}]\nscheduler: RandomStrips\n")
    carina("conformance", "--pipeline", "p.yaml", "--count", "30")


@pytest.mark.parametrize(
    "flags",
    [
        ("--resident", "2KiB"),
        ("--separate-io",),
        ("--separate-io", "--set", "memory.keep_inputs=false"),
        ("--set", "memory.keep_inputs=true"),
        ("--set", "memory.banks={tcm: {size: 8 KiB, read_latency: 2}}"),
        ("--pipeline", "conservative", "--set", "scheduler.goal=size"),
    ],
)
def test_strips_work_in_every_memory(compile_and_verify, flags):
    goal = () if "conservative" in flags else SIZE
    done = compile_and_verify(bottlenecks(), *goal, *flags, "--dump", "schedule", inferences=3)
    assert "strips:" in done.stdout
