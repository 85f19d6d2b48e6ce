"""The SDK as a stranger uses it: an installed tree, moved, and the examples built against it."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from carina import tflite
from carina.verification import verify


def run(*command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tree(program, tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", program.parents[1], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved tree")


def build_example(example: Path, tree: Path, folder: Path) -> Path:
    """Returns the example's pipeline."""
    source = shutil.copytree(example, folder / "copy", ignore=shutil.ignore_patterns("build"))
    run("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={tree}")
    run("cmake", "--build", source / "build")
    return source / "pipeline.yaml"


def test_the_custom_scheduler_fits_a_budget(
    checkout, carina, tree, small_network, tmp_path, monkeypatch
):
    pipeline = build_example(checkout / "examples/custom_scheduler", tree, tmp_path)
    budget, output = 28 * 1024, tmp_path / "out.tflite"  # Less than one inner map.
    flags = ["--pipeline", pipeline, "--sram-budget", str(budget), "-o", output]
    run(tree / "bin/carina", "compile", small_network, *flags)
    assert tflite.planned_arena_bytes(tflite.load(output)) <= budget
    assert verify(small_network, output).exact
    demo = tmp_path / "demo.tflite"  # As in docs/plugins.md.
    monkeypatch.setattr(sys, "argv", ["demo_model.py", str(demo)])
    runpy.run_path(checkout / "examples/demo_model.py")
    carina("compile", demo, "--pipeline", pipeline, "--sram-budget", "64KiB")
    carina("conformance", "--pipeline", pipeline, "--count", "8")


def test_the_custom_model_guides_the_search(checkout, tree, small_network, tmp_path):
    pipeline = build_example(checkout / "examples/custom_perf_model", tree, tmp_path)
    guided, plain = tmp_path / "guided.tflite", tmp_path / "plain.tflite"
    run(tree / "bin/carina", "compile", small_network, "--pipeline", pipeline, "-o", guided)
    run(tree / "bin/carina", "compile", small_network, "-o", plain)
    assert guided.read_bytes() != plain.read_bytes()
    assert verify(small_network, guided).exact
