"""What a release made, and what users wrote for it, keeps working. See tests/released/freeze.py."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import yaml

from carina import tflite
from carina.testing.builder import Builder
from carina.verification import verify

FROZEN = Path(__file__).parents[1] / "released/0.1"
CASES = json.loads((FROZEN / "cases.json").read_text())
RESIDUAL = FROZEN / "models/residual.tflite"


def files(folder):
    return pytest.mark.parametrize(
        "path", sorted((FROZEN / folder).iterdir()), ids=lambda path: path.stem
    )


@pytest.mark.parametrize("name", CASES)
def test_a_saved_schedule_replays_whole(carina, tmp_path, name):
    case, output = CASES[name], tmp_path / "out.tflite"
    source, schedule = FROZEN / f"models/{case['model']}.tflite", FROZEN / f"schedules/{name}.yaml"
    flags = [*case["flags"].split(), "--schedule", schedule, "--save-schedule", "again.yaml"]
    done = carina("compile", source, *flags, "-o", output)
    assert "was saved for other tasks" not in done.stderr
    assert tflite.planned_arena_bytes(tflite.load(output)) == case["arena_bytes"]
    again = (tmp_path / "again.yaml").read_text()
    assert "\nedition: 1\n" in again
    assert again.partition("groups:")[2] == schedule.read_text().partition("groups:")[2]
    assert verify(source, output, inferences=7).ok


@pytest.mark.parametrize("name", [name for name in CASES if not name.startswith("random")])
def test_a_compiled_model_opens(carina, name):
    compiled = FROZEN / f"compiled/{name}.tflite"
    carina("check", compiled)
    assert "Call 0" in carina("inspect", compiled).stdout
    layers = json.loads(carina("estimate", compiled, "--json").stdout)["layers"]
    assert not any(layer["name"].startswith("job ") for layer in layers)
    assert verify(FROZEN / f"models/{CASES[name]['model']}.tflite", compiled, inferences=7).ok


def test_raw_output_keeps_its_keys_and_types(carina, tmp_path):
    carina("compile", RESIDUAL, "--set", "exporters.npz.output=raw.npz")
    old, new = np.load(FROZEN / "compiled/residual_0.npz"), np.load(tmp_path / "raw.npz")
    for key in old:
        assert (new[key].dtype.kind, new[key].shape) == (old[key].dtype.kind, old[key].shape)


@files("pipelines")
def test_a_pipeline_compiles(compile_and_verify, path):
    compile_and_verify(RESIDUAL, "--pipeline", path)


@files("boards")
def test_a_board_compiles(compile_and_verify, path):
    assert compile_and_verify(RESIDUAL, "--board", path).cpu_operators == []


@files("plugins")
def test_a_plugin_builds_and_runs(compile_and_verify, build_plugin, path):
    pipeline = build_plugin(path)
    for model in ("residual", "attention", "u_net"):
        compile_and_verify(FROZEN / f"models/{model}.tflite", "--pipeline", pipeline)


def test_no_flag_key_field_or_emitted_name_is_gone(carina):
    interface_of = runpy.run_path(FROZEN.parent / "freeze.py")["interface_of"]
    now = interface_of(lambda *arguments: carina(*arguments).stdout, FROZEN / "models")
    then = json.loads((FROZEN / "interface.json").read_text())
    assert {place: set(names) - set(now[place]) for place, names in then.items()} == {
        place: set() for place in then
    }


def test_a_later_edition_is_refused(refusal, tmp_path):
    (tmp_path / "s.yaml").write_text("version: 1\nedition: 99\n")
    assert "a later Carina has saved it" in refusal("--schedule", "s.yaml")


def test_a_schedule_outlives_a_change_of_its_tasks(carina, compile_and_verify, tmp_path):
    carina("compile", RESIDUAL, "--pipeline", "size", "--save-schedule", "s.yaml")
    flags = ["--schedule", "s.yaml", "--set", "architecture.cpu_operators=[SOFTMAX]"]
    done = carina("compile", RESIDUAL, *flags, "--save-schedule", "again.yaml")
    assert "was saved for other tasks" in done.stderr
    assert "dropped: " in done.stderr
    assert "task '8.3'" in done.stderr
    before, after = (
        [
            group
            for group in yaml.safe_load((tmp_path / name).read_text())["groups"]
            if not any(task.startswith("8.") for task in group)
        ]
        for name in ("s.yaml", "again.yaml")
    )
    assert before == after
    assert max(map(len, before)) > 2  # The cascades are kept.
    assert compile_and_verify(RESIDUAL, *flags).cpu_operators == ["SOFTMAX"]


def test_a_released_schedule_outlives_a_corrected_result(carina, model_file, tmp_path):
    b = Builder()
    parts = [b.input((1, 4, 4, 8), "int16", (scale, 0)) for scale in (0.001, 0.002)]
    model = model_file(b.build(b.op("CONCATENATION", *parts, axis=3)))
    (tmp_path / "s.yaml").write_text('version: 1\nfingerprint: crc-0\ntasks: {"0.7": {}}\n')
    message = carina("compile", model, "--schedule", "s.yaml").stderr
    assert "no longer rescaled" in message
    assert "dropped: task '0.7'" in message
