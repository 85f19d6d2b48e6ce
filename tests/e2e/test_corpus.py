"""A sample of the corpus, and of the benchmark. `python -m bench.corpus` tries all of it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bench import corpus, tables
from bench.figures import Row


@pytest.mark.parametrize(
    ("model", "accelerator"),
    [
        ("ambiq_speech_lstm_int16", "u55-32"),
        ("audio_preprocessor", "u55-64"),
        ("cnn_attention_har", "u55-128"),
        ("float_mnist_lstm", "u55-128"),
        ("keyword_scrambled_svdf", "u55-256"),
        ("mlperf_resnet8", "u65-256"),
        ("mnist_lstm", "u65-512"),
        ("mobilenet_v1_025_uint8", "u55-32"),
        ("mww_v2_okay_nabu", "u55-64"),
        ("person_detect", "u55-256"),
        ("rnnoise_gru", "u65-256"),
        ("yolo_fastest_face", "u65-512"),
    ],
)
def test_corpus_sample(shared, model, accelerator):
    assert (
        corpus.main(["--shared", str(shared), "--models", model, "--accelerators", accelerator])
        == 0
    )


def test_benchmark_measures_every_figure(checkout, shared, tmp_path):
    command = [sys.executable, "-m", "bench", "--models", "mlperf_resnet8", "--repeats", "1"]
    command += ["--figures", "sram", "cycles", "tight", "cpu", "size", "time"]
    command += ["--boards", "himax-we2", "--cache", tmp_path, "--json", tmp_path / "out.json"]
    command += ["--vela", Path(sys.executable).with_name("vela")]
    subprocess.run(command, check=True, cwd=checkout, env=os.environ | {"PYTHONPATH": "python"})
    figures = json.loads((tmp_path / "out.json").read_text())["figures"]
    assert [figure["summary"]["models"] for figure in figures.values()] == [1] * 6
    (row,) = figures["cycles"]["rows"]
    assert row["details"]["MAC bound"] == round(12_501_632 / 64)
    assert min(row["carina"], row["vela"]) > row["details"]["MAC bound"]


def test_summary_is_the_geometric_mean_of_the_valid_rows():
    rows = [Row("a", "b", 1, 8), Row("worst", "b", 4, 2), Row("c", "b", error="over budget")]
    summary = tables.summarise(rows, totalled=False)
    assert summary.ratio == pytest.approx(0.5)
    assert (summary.worst_model, summary.worst_ratio, summary.failed) == ("worst", 2, 1)
    assert tables.summarise(rows, totalled=True).ratio == 5 / 10
