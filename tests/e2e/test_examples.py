"""The SDK as a stranger uses it: an installed tree, moved, and the examples built against it."""

import os
import re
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


def test_the_custom_encoder_is_right_and_serial(
    checkout, carina, tree, build_plugin, small_network, tmp_path
):
    pipeline = build_plugin(checkout / "examples/custom_encoder")
    output = tmp_path / "out.tflite"
    flags = ["--pipeline", pipeline, "--sram-budget", "40KiB", "-o", output]
    subprocess.run([tree / "bin/carina", "compile", small_network, *flags], check=True)
    assert verify(small_network, output, inferences=7).exact
    listing = carina("inspect", "--commands", output).stdout
    starts = re.findall(r"\b(CONV|DEPTHWISE|POOL|ELEMENTWISE|DMA_START)\b.*\n(.*)", listing)
    assert len(starts) > 10
    for command, following in starts:
        assert ("DMA_WAIT" if command == "DMA_START" else "KERNEL_WAIT") in following
    carina("conformance", "--pipeline", pipeline, "--count", "24")


def test_each_header_compiles_alone(tree, tmp_path):
    """The exceptions that its comments name must be declared too, so that they can be caught."""
    headers = sorted((tree / "include").rglob("*.hpp"))
    assert len(headers) > 15
    for number, header in enumerate(headers):
        errors = sorted(set(re.findall(r"`(\w+Error)`", header.read_text())))
        lines = [f"#include <{header.relative_to(tree / 'include')}>"]
        lines += [f"static_assert(sizeof(carina::{name}) > 0);" for name in errors]
        (tmp_path / f"header{number}.cpp").write_text("\n".join(lines) + "\n")
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-Wall", "-Werror"]
    command = [*compiler, "-I", tree / "include", *tmp_path.glob("header*.cpp")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
