"""The `conservative` pipeline uses nothing that Vela's streams lack, and the others are tidy."""

from pathlib import Path

import pytest

from bench.stream_features import features_of
from carina.testing.builder import Builder
from carina.testing.generator import generate

#: Vela's streams for ExecuTorch's TOSA files have these.
VOUCHED_FOR = {
    "natural rounding on ADD or SUB",
    "natural rounding on a 32-bit MUL",
    "REDUCE_SUM from 8 bits",
    "REDUCE_SUM to 8 bits",
}
MODELS = Path(__file__).parents[1] / "released/0.1/models"


def stem(b):
    return b.conv(b.input((1, 33, 33, 3)), 16, kernel=3, stride=2, padding="VALID")


def swapped(b):
    return b.conv(b.op("TRANSPOSE", b.conv(b.input((1, 12, 9, 16)), 16), [0, 2, 1, 3]), 8, kernel=3)


def products(b):
    ends = [b.input((1, 12, 16), "int8", (0.05, -128)) for _ in range(2)]
    return b.op("BATCH_MATMUL", *ends, adj_y=True)


def softmax_16(b):
    return b.op("SOFTMAX", b.input((1, 8, 20), "int16"), beta=1.0)


def summed_into_a_table(b):
    return b.op("TANH", b.op("MEAN", b.input((1, 30, 30, 64)), [3], keep_dims=True))


def upscaled(b):
    x = b.conv(b.input((1, 40, 16, 4)), 32, kernel=3)
    return b.conv(b.op("RESIZE_BILINEAR", x, [80, 32]), 2, kernel=3)


def prefetched(b):
    x = b.input((1, 8, 8, 64))
    for _ in range(4):
        x = b.depthwise(b.conv(x, 96))
    return x


@pytest.mark.parametrize(
    ("make", "flags", "feature"),
    [
        (stem, [], "input pixels that overlap"),
        (swapped, [], "input rows that overlap, interleave or transpose"),
        (products, [], "a zero point on a 16-bit output"),
        (softmax_16, [], "a zero point on a 16-bit output"),
        (summed_into_a_table, [], "REDUCE_SUM through a table"),
        (upscaled, ["--set", "scheduler.goal=size"], "upscaling across tiles"),
        (upscaled, ["--set", "scheduler.goal=size"], "a stale base in an unused tile"),
        (prefetched, ["--board", "imx93"], "DMA_WAIT 1"),
        (prefetched, ["--board", "corstone-320"], "DMA_WAIT 2 or 3"),
    ],
)
def test_it_lowers_another_way(on_npu, make, flags, feature):
    b = Builder()
    output = make(b)
    assert feature in features_of(on_npu(b, output, flags=flags).path)
    b.graph.outputs = []
    careful = on_npu(b, output, flags=[*flags, "--pipeline", "conservative"])
    assert features_of(careful.path) <= VOUCHED_FOR


def test_what_has_no_other_way_stays_on_the_cpu(compile_and_verify):
    b = Builder()
    y = b.op("QUANTIZE", b.conv(b.input((1, 4, 4, 8)), 8), dtype="int16", quantisation=(0.01, 5))
    compiled = compile_and_verify(b.build(y), "--pipeline", "conservative")
    assert compiled.cpu_operators == ["QUANTIZE"]
    assert "a zero point on 16-bit values" in compiled.stdout


@pytest.mark.parametrize("first", range(0, 40, 10))
def test_random_graphs(compile_and_verify, first):
    for seed in range(first, first + 10):
        board = ["corstone-300", "imx93"][seed % 2]
        flags = ["--pipeline", "conservative", "--board", board, "--set", "scheduler.goal=size"]
        compiled = compile_and_verify(generate(seed), *flags, exact=False)
        assert features_of(compiled.path) <= VOUCHED_FOR, seed


@pytest.mark.parametrize("board", ["himax-we2", "imx93", "corstone-320"])
def test_the_corpus(carina, shared, tmp_path, board):
    for model in sorted((shared / "models").glob("*.tflite")):
        carina("compile", model, "--pipeline", "conservative", "--board", board, "-o", "out.tflite")
        assert features_of(tmp_path / "out.tflite") <= VOUCHED_FOR, model.name


def test_unused_registers_are_tidy_where_the_file_can_afford_it(on_npu):
    b = Builder()
    x = b.conv(b.input((1, 24, 24, 3)), 32, kernel=3)
    found = features_of(on_npu(b, b.conv(b.conv(x, 128, kernel=3), 5)).path)
    assert not any("stale" in feature for feature in found)
