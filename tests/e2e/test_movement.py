"""Operators that move elements."""

import itertools

import numpy as np
import pytest

from carina.testing.builder import Builder

TYPES = ["int8", "int16", "int32"]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(2, 3, 40, 24), (1, 37, 50, 3)])
def test_every_transposition(on_npu, shape, dtype):
    b = Builder()
    x = b.input(shape, dtype)
    on_npu(b, *(b.op("TRANSPOSE", x, list(order)) for order in itertools.permutations(range(4))))


def test_transpositions_whose_axes_straddle_each_other(on_npu):
    b = Builder()
    x = b.reshape(b.op("TRANSPOSE", b.input((6, 35)), [1, 0]), (10, 21))
    y = b.op("TRANSPOSE", b.input((2, 3, 2, 3, 2, 5)), [5, 3, 1, 4, 0, 2])
    on_npu(b, b.op("TRANSPOSE", x, [1, 0]), b.concatenate([x, x], 1), y)


@pytest.mark.parametrize("dtype", TYPES)
def test_slices_and_repeats(on_npu, dtype):
    b = Builder()
    x = b.input((2, 9, 12, 40), dtype)
    outputs = [b.op("REVERSE_V2", x, [axis]) for axis in range(4)]
    for steps in ([1, 2, -3, 1], [1, 1, 1, 2], [-1, 1, 1, -7]):
        bounds = [0] * 4
        outputs.append(b.op("STRIDED_SLICE", x, bounds, bounds, steps, begin_mask=15, end_mask=15))
    small = b.input((3, 1, 5), dtype)
    outputs += [b.op("TILE", small, times) for times in ([2, 1, 1], [1, 9, 1], [3, 4, 5])]
    outputs.append(b.op("BROADCAST_TO", b.input((4, 1), dtype), [3, 4, 20]))
    on_npu(b, *outputs)


@pytest.mark.parametrize("dtype", TYPES)
def test_pads(on_npu, dtype):
    b = Builder()
    x = b.input((2, 5, 6, 7), dtype)
    amounts = [[1, 0], [2, 3], [0, 4], [1, 2]]
    value = b.constant(77, dtype, x.quantisation)
    outputs = [b.op("PAD", x, amounts), b.op("PADV2", x, amounts, value)]
    outputs += [b.op("MIRROR_PAD", x, amounts, mode=mode) for mode in ("REFLECT", "SYMMETRIC")]
    on_npu(b, *outputs)


@pytest.mark.parametrize("dtype", TYPES)
def test_gathers(on_npu, dtype):
    b = Builder()
    x = b.input((6, 7, 20), dtype)
    lists = [[4], [5, 3, 1], [2, 2, 2, 2], [0, 1, 5, 2, 2, 4, 3]]
    outputs = [b.op("GATHER", x, each, axis=axis) for axis in range(3) for each in lists]
    on_npu(b, *outputs, b.op("GATHER_ND", x, [[5, 0], [1, 6], [1, 5]]))


def test_space_and_batch(on_npu):
    b = Builder()
    spread = b.op("SPACE_TO_BATCH_ND", b.input((2, 7, 8, 5)), [2, 3], [[1, 0], [2, 2]])
    joined = b.op("BATCH_TO_SPACE_ND", b.input((12, 4, 3, 5)), [3, 2], [[1, 2], [0, 1]])
    on_npu(b, spread, joined)


def test_uint8_concatenation_rescales(on_npu):
    b = Builder()
    parts = [b.input((40, 30), "uint8", each) for each in [(0.02, 3), (0.05, 200), (0.031, 128)]]
    constant = b.constant(np.arange(80).reshape(40, 2), "uint8", (0.1, 9))
    on_npu(b, b.op("CONCATENATION", *parts, constant, axis=1, quantisation=(0.031, 128)))


def test_a_long_border_costs_little_flash(on_npu):
    b = Builder()
    x = b.input((3,))
    compiled = on_npu(b, b.op("PAD", x, [[50_001, 700]]), b.op("TILE", b.input((1,)), [30_001]))
    assert compiled.path.stat().st_size < 5000
