"""Channels that hold one value, or that nothing reads, are not computed."""

import re

import numpy as np
import pytest

from carina.testing.builder import Builder


class Sparse(Builder):
    """The next layer's weights are zero at `zeros`."""

    zeros = None

    def random_weights(self, shape):
        weights = super().random_weights(shape)
        if self.zeros is not None:
            weights[self.zeros] = 0
        self.zeros = None
        return weights


@pytest.fixture
def depths(on_npu):
    """The depth of each task's result."""

    def run(builder, output, **more):
        text = on_npu(builder, output, flags=["--dump", "workload"], **more).stdout
        return [int(depth) for depth in re.findall(r"^task .* -> .*x(\d+)\)$", text, re.MULTILINE)]

    return run


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_constant_channels_join_the_next_bias(depths, accelerator, dtype):
    b = Sparse()
    b.zeros = np.s_[::2]
    x = b.conv(b.input((1, 10, 10, 32), dtype), 64)
    y = b.conv(b.depthwise(x, padding="VALID"), 32, 3, padding="VALID")
    assert depths(b, y, accelerator=accelerator) == [32, 32, 32]


def test_a_constant_under_padding_stays(depths):
    b = Sparse()
    b.zeros = np.s_[:16]
    x = b.conv(b.input((1, 8, 8, 32)), 48, quantisation=(0.01, 0))
    assert depths(b, b.conv(x, 32, 3)) == [48, 32]


def test_unread_channels_go_with_what_only_they_read(depths):
    b = Sparse()
    x = b.conv(b.input((1, 8, 8, 32)), 64, 3)
    b.zeros = np.s_[:32, ..., 48:]
    y = b.pool("MAX", b.conv(x, 64), 2, 2)
    b.zeros = np.s_[..., 32:]
    assert depths(b, b.conv(y, 32)) == [48, 32, 32, 32]


def test_a_channel_that_another_kind_of_reader_needs_stays(depths):
    b = Sparse()
    x = b.conv(b.input((1, 8, 8, 32)), 64)
    b.zeros = np.s_[..., 32:]
    assert depths(b, b.op("ADD", x, b.conv(x, 64)))[0] == 64


@pytest.mark.parametrize("seed", range(24))
def test_ranges_near_a_clamp_are_exact(on_npu, seed):
    """Small weights and a narrow output make channels that are constant, or nearly so."""

    class Faint(Builder):
        def random_weights(self, shape):
            weights, axis = super().random_weights(shape), 3 if shape[0] == 1 else 0
            factors = self.rng.choice([0, 0.01, 0.02, 1], shape[axis])
            return np.round(np.swapaxes(np.swapaxes(weights, axis, -1) * factors, axis, -1))

    b = Faint(seed)
    x = b.input((1, 7, 6, 8), ("int8", "uint8")[seed % 2])
    for _ in range(3):
        activation, padding = (
            b.rng.choice(["NONE", "RELU", "RELU6"]),
            b.rng.choice(["SAME", "VALID"]),
        )
        x = b.conv(x, 40, activation=str(activation))
        x = b.op("TANH", x) if seed % 3 == 0 else x
        x = b.depthwise(x, 2, padding=str(padding), activation="RELU")
    on_npu(b, b.conv(x, 8), accelerator=("u55-64", "u65-512", "u85-128")[seed // 8], inferences=21)
