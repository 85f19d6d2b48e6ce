"""Random graphs through the whole compiler, and the runner's own duties."""

import os
import shlex
from functools import partial

import numpy as np
import pytest

from carina import litert, tflite, values
from carina.testing import trial
from carina.testing.builder import Builder
from carina.testing.conformance import Campaign, describe, run_campaign
from carina.testing.generator import OPERATORS, generate
from carina.testing.overflow import may_overflow

BATCH = 50


@pytest.mark.parametrize("first", range(0, 300, BATCH))
def test_random_graphs(first, tmp_path):
    results = run_campaign(Campaign(range(first, first + BATCH)))
    assert not results.failures, describe(results, tmp_path)
    assert results.on_npu >= 0.9 * BATCH


def test_equal_seeds_give_equal_models():
    assert generate(7) == generate(7) != generate(8)


@pytest.mark.parametrize("operator", OPERATORS)
def test_every_operator_can_be_generated(operator):
    assert operator in tflite.operator_types(tflite.parse(generate(0, [operator])))


def test_overflow_is_judged_by_the_worst_case():
    b = Builder()
    x = b.op("CAST", b.input((4,), "uint8"), dtype="int32")
    cube = b.op("MUL", b.op("MUL", x, x), x)
    assert not may_overflow(b.model)
    b.op("MUL", cube, x)
    assert may_overflow(b.model)
    assert not may_overflow(tflite.parse(generate(114052)))


def test_outputs_are_seldom_saturated():
    varied = []
    for seed in range(40):
        model = tflite.parse(generate(seed))
        outputs = litert.LiteRtModel(model)(values.random_inputs(model, 1)[0])
        varied += [len(np.unique(output)) > 8 for output in outputs if output.size > 100]
    assert np.mean(varied) > 0.8


def test_the_sample_of_a_cast_is_of_stored_values():
    """The generator keeps int32 arithmetic from overflowing by these samples."""
    b = Builder()
    assert b.op("CAST", b.input((999,), "uint8", (0.001, 0)), dtype="int32").sample.max() == 255


def test_abort_in_the_reference_is_a_skip():
    assert trial.run_trial(partial(os._exit, 134), trial.Settings()).skipped


def stand_in_program(monkeypatch, tmp_path, script):
    path = tmp_path / "faulty"
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    monkeypatch.setenv("CARINA_PROGRAM", str(path))


def test_hangs_are_failures_and_end_the_campaign(monkeypatch, tmp_path):
    stand_in_program(monkeypatch, tmp_path, "exec sleep 60")
    monkeypatch.setattr(trial, "TIMEOUT_SECONDS", 1)
    results = run_campaign(Campaign(range(100), operators=["TANH"]))
    assert list(results.failures) == ["compile: no answer after _ seconds"]
    assert sum(len(failure.seeds) for failure in results.failures.values()) == 3


def test_wrong_values_are_found_and_shrunk(program, monkeypatch, tmp_path):
    """The simulator is made to do nothing, so every NPU operator leaves junk."""
    script = f'[ "$1" = run ] || exec {shlex.quote(str(program))} "$@"'
    stand_in_program(monkeypatch, tmp_path, script)
    results = run_campaign(Campaign(range(3), operators=["DEPTHWISE_CONV_2D"]))
    assert results.passed == 0
    (failure,) = results.failures.values()
    assert failure.seeds == [0, 1, 2]
    assert tflite.operator_types(tflite.parse(failure.example.model)) == ["DEPTHWISE_CONV_2D"]
    assert f"$ carina verify {tmp_path}/seed0.tflite" in describe(results, tmp_path)
