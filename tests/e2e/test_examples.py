"""The SDK as a stranger uses it: an installed tree, moved, and the examples built against it."""

import runpy
import subprocess
import sys

from carina import tflite
from carina.verification import verify


def test_the_custom_scheduler_fits_a_budget(
    checkout, carina, tree, build_plugin, small_network, tmp_path, monkeypatch
):
    pipeline = build_plugin(checkout / "examples/custom_scheduler")
    budget, output = 28 * 1024, tmp_path / "out.tflite"  # Less than one inner map.
    flags = ["--pipeline", pipeline, "--sram-budget", str(budget), "-o", output]
    subprocess.run([tree / "bin/carina", "compile", small_network, *flags], check=True)
    assert tflite.planned_arena_bytes(tflite.load(output)) <= budget
    assert verify(small_network, output, inferences=7).exact
    demo = tmp_path / "demo.tflite"  # As in docs/plugins.md.
    monkeypatch.setattr(sys, "argv", ["demo_model.py", str(demo)])
    runpy.run_path(checkout / "examples/demo_model.py")
    carina("compile", demo, "--pipeline", pipeline, "--sram-budget", "64KiB")
    carina("conformance", "--pipeline", pipeline, "--count", "8")


def test_the_custom_model_guides_the_search(checkout, tree, build_plugin, small_network, tmp_path):
    pipeline = build_plugin(checkout / "examples/custom_perf_model")
    guided, plain = tmp_path / "guided.tflite", tmp_path / "plain.tflite"
    for flags in (["--pipeline", pipeline, "-o", guided], ["-o", plain]):
        subprocess.run([tree / "bin/carina", "compile", small_network, *flags], check=True)
    assert guided.read_bytes() != plain.read_bytes()
    assert verify(small_network, guided, inferences=7).exact
