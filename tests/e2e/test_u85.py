"""What only the Ethos-U85 does. Each test looks for the ability in the stream, and verifies it.

What it shares with the other chips is tested on it through the `accelerator` fixture.
"""

import json
import re

import numpy as np
import pytest

from bench.stream_features import features_of
from carina.testing.accelerators import U85, memory_modes
from carina.testing.builder import Builder
from carina.testing.conformance import Campaign, describe, run_campaign
from carina.testing.tosa_builder import TosaBuilder, limits

ALIF = ["--board", "alif-e8"]


@pytest.fixture
def listing(carina, on_npu):
    """Compiles and verifies a model that must be wholly on the NPU, and lists its operations."""

    def run(builder, *outputs, flags=ALIF) -> str:
        builder.graph.outputs = []
        return carina("inspect", on_npu(builder, *outputs, flags=flags).path).stdout

    return run


def operations(listed: str) -> list[str]:
    return re.findall(
        r"^0x\w+ +((?:CONV|MATMUL|DEPTHWISE|POOL|ELEMENTWISE|RESIZE)[^,\n]*)", listed, re.M
    )


def residual_block(b: Builder, rows: int = 8):
    x = b.conv(b.input((1, rows, 12, 3)), 32, kernel=3)
    return b.conv(b.op("ADD", b.conv(b.depthwise(x), 32), x), 2)


def test_a_residual_joins_its_convolution_in_a_chain(listing):
    b = Builder()
    y = residual_block(b)
    assert "chain" in listing(b, y)
    assert "chain" not in listing(b, y, flags=[*ALIF, "--set", "architecture.chains=false"])


def test_chains_survive_stripes(listing):
    b = Builder()
    listed = listing(b, residual_block(b, 96), flags=[*ALIF, "--sram-budget", "24KiB"])
    additions = [each for each in re.split(r"^0x", listed, flags=re.M) if "ELEMENTWISE ADD" in each]
    assert len(additions) > 3
    assert all("chain" in each for each in additions)


def test_a_chain_gives_way_where_it_would_need_more_sram(carina, model_file, tmp_path):
    b = Builder()
    x, state = b.input((1, 288)), b.input((1, 96))
    gates = [b.split(b.fully_connected(each, 288), 3) for each in (x, state)]
    update, reset = (b.op("LOGISTIC", b.op("ADD", gates[0][i], gates[1][i])) for i in (0, 1))
    fresh = b.op("TANH", b.op("ADD", gates[0][2], b.op("MUL", reset, gates[1][2])))
    source = model_file(b.build(b.op("ADD", b.op("MUL", update, state), fresh)))

    def sram(*flags):
        carina("compile", source, *ALIF, "--pipeline", "size", "--report", "r.json", *flags)
        return json.loads((tmp_path / "r.json").read_text())["memory"]["sram_bytes"]

    assert sram() <= sram("--set", "architecture.chains=false")


def test_a_chain_that_ends_in_working_values_still_verifies(listing):
    b = Builder()
    x, y = (b.input((1, 6, 20, 17), "int16") for _ in range(2))
    assert "chain" in listing(b, b.split(b.op("NEG", b.op("ADD", x, y)), 2, axis=2)[0])


def test_two_computed_matrices_are_multiplied_in_one_job(listing):
    b = Builder()
    y = b.op("BATCH_MATMUL", b.input((1, 12, 40)), b.input((1, 20, 40)), adj_y=True)
    assert len(operations(listing(b, y))) == 1


@pytest.mark.parametrize("order", [(0, 2, 3, 1), (0, 3, 1, 2), (0, 1, 3, 2)])
@pytest.mark.parametrize("shape", [(1, 3, 40, 224), (1, 17, 9, 33)])
def test_a_transpose_is_one_turning_write(listing, shape, order):
    b = Builder()
    listed = listing(b, b.op("TRANSPOSE", b.input(shape), order))
    assert len(operations(listed)) == 1
    assert "stored as HCW" in listed


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_a_reversal_is_one_write(listing, axis):
    b = Builder()
    listed = listing(b, b.op("REVERSE_V2", b.input((1, 9, 7, 20)), [axis]))
    assert len(operations(listed)) == 1
    assert "reversed" in listed


@pytest.mark.parametrize(
    ("kind", "size"), [("RESIZE_NEAREST_NEIGHBOR", (25, 13)), ("RESIZE_BILINEAR", (40, 36))]
)
def test_a_resize_is_the_chips_own(listing, kind, size):
    b = Builder()
    listed = listing(b, b.op(kind, b.input((1, 10, 9, 16)), size, half_pixel_centers=True))
    assert {each.split()[0] for each in operations(listed)} == {"RESIZE"}


def test_rows_are_gathered_by_computed_indices(listing):
    b = Builder()
    indices = b.op("ARG_MAX", b.input((5, 30)), -1, dtype="int32", output_type=2)
    table = b.random_constant((30, 24), "int8", (0.1, 0))
    listed = listing(b, b.op("GATHER", table, indices, dtype="int8", quantisation=(0.1, 0)))
    assert "ARGMAX" in listed
    assert "gather" in listed.lower()


def test_a_comparison_selects(listing):
    b = Builder()
    x, y = (b.input((1, 6, 5, 8), "int8", (scale, 3)) for scale in (0.1, 0.07))
    truths = b.op("LOGICAL_NOT", b.op("LESS", x, y, dtype="bool"))
    z = b.op("SELECT_V2", truths, x, b.requantise(y, x), dtype="int8", quantisation=x.quantisation)
    assert "ELEMENTWISE CMP_GT" in operations(listing(b, truths, z))


def test_words_are_divided_and_clipped(listing):
    b = Builder()
    x = b.op("CAST", b.input((40,), "int16"), dtype="int32")
    y = b.op("DIV", x, b.constant([-7], "int32"))
    assert "ELEMENTWISE DIV" in operations(
        listing(b, b.op("MINIMUM", y, b.constant([99], "int32")))
    )


@pytest.mark.parametrize(
    ("option", "word", "prune"),
    [("fast_weights", "fast", False), ("sparse_weights", "sparse", True)],
)
def test_a_weight_format_is_used_where_it_saves_time(carina, on_npu, option, word, prune):
    b = Builder()
    shape = (64, 3, 3, 64) if prune else (256, 1, 1, 256)
    weights = b.rng.integers(-127, 128, shape) * (np.resize([1, 0, 0, 1], shape) if prune else 1)
    b.random_weights, side = lambda _: weights, 16 if prune else 1
    y = b.conv(b.input((1, side, side, shape[3])), shape[0], shape[1])
    flags = [*ALIF, "--set", "memory.mode=sram-only"]

    def cycles_and_listing(*more):
        b.graph.outputs = []
        path = on_npu(b, y, flags=[*flags, *more]).path
        timed = json.loads(carina("estimate", path, *flags, "--json").stdout)
        return timed["cycles"], carina("inspect", path).stdout

    used, plain = cycles_and_listing(), cycles_and_listing("--set", f"architecture.{option}=false")
    assert word in used[1]
    assert word not in plain[1]
    assert used[0] < 0.7 * plain[0]


def test_a_logical_shift_by_zero_keeps_a_negative_value(compile_tosa):
    b = TosaBuilder()
    x = b.input((1, 64))
    amounts = b.constant(np.arange(64).reshape(1, 64) % 3, "int8")
    y = b.op("LOGICAL_RIGHT_SHIFT", x, amounts, bounds=limits("int8"))
    assert compile_tosa(b.build(y), *ALIF).exists()


@pytest.mark.parametrize("board", ["corstone-300", "alif-e8"])
def test_an_elementwise_operator_may_have_a_long_first_axis(compile_tosa, board):
    b = TosaBuilder()
    y = b.binary("MUL", b.input((66_000, 1, 1, 1)), b.constant([[[[3]]]], "int8"))
    assert compile_tosa(b.build(y, b.rescale(y, 0.3, "int16")), "--board", board).exists()


def test_a_conservative_scatter_keeps_its_rows_without_strides(compile_tosa):
    b = TosaBuilder()
    rows = b.slice(b.input((1, 9, 40)), (0, 0, 8), (1, 9, 16))
    y = b.op("SCATTER", rows, b.constant([[7, 2]], "int32"), b.input((1, 2, 16)))
    content = b.build(b.concat([y, b.input((1, 9, 16))], 2))
    assert "a strided transfer without indices" in features_of(compile_tosa(content, *ALIF))
    assert not features_of(compile_tosa(content, *ALIF, "--pipeline", "conservative"))


@pytest.mark.parametrize("mode", memory_modes("u85-256"))
def test_the_driver_header_routes_each_region(carina, small_network, tmp_path, mode):
    flags = "--board", "corstone-320", "--set", f"memory.mode={mode}"
    carina("compile", small_network, *flags, "--emit-cpp", "c", "-o", "net.tflite")
    header = next(tmp_path.glob("c/*_driver.h")).read_text()
    outside = {
        name for name, value in re.findall(r"#define NPU_(\w+) +(\d)", header) if value > "1"
    }
    constants = {"QCONFIG", "REGIONCFG_0"}
    expected = {"shared-sram": constants, "dedicated-sram": constants | {"REGIONCFG_1"}}
    assert outside == expected.get(mode, set())


@pytest.mark.parametrize("tosa", [False, True])
def test_random_graphs(tmp_path, tosa):
    results = run_campaign(Campaign(range(500, 560), accelerators=U85, tosa=tosa))
    assert not results.failures, describe(results, tmp_path)
    assert results.passed >= 55
