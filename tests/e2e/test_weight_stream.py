"""The weight compressor against Vela's codec: the same weights and order, in no more bytes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pytest
from ethosu import mlw_codec

from bench.weights import DEPTH_FIRST, DEPTHWISE, PART_KERNEL_FIRST, Order, pack, vela_stream


def decode(stream: bytes) -> list[int]:
    return mlw_codec.decode(bytearray(stream))


def bell(rng: np.random.Generator, count: int, spread: float | np.ndarray) -> np.ndarray:
    return np.clip(np.rint(rng.normal(0, spread, count)), -127, 127)


def in_stretches(rng: np.random.Generator, count: int, choices: list[float]) -> np.ndarray:
    length = int(rng.choice([8, 40, 200, 3000]))
    return np.repeat(rng.choice(choices, count // length + 1), length)[:count]


DISTRIBUTIONS: dict[str, Callable[[np.random.Generator, int], np.ndarray]] = {
    "wide": lambda rng, n: bell(rng, n, 40),
    "narrow": lambda rng, n: bell(rng, n, 3),
    "long-tailed": lambda rng, n: np.clip(np.rint(rng.standard_t(2, n) * 2), -255, 255),
    "uniform": lambda rng, n: rng.integers(-255, 256, n),
    "one-sided": lambda rng, n: rng.integers(20, 140, n),
    "half-pruned": lambda rng, n: bell(rng, n, 40) * (rng.random(n) < 0.5),
    "pruned": lambda rng, n: bell(rng, n, 40) * (rng.random(n) < 0.1),
    "nearly-empty": lambda rng, n: bell(rng, n, 40) * (rng.random(n) < 0.002),
    "clustered": lambda rng, n: rng.choice(rng.integers(-255, 256, 16), n),
    "many-clusters": lambda rng, n: rng.choice(rng.integers(-255, 256, 40), n),
    "pruned-clusters": lambda rng, n: rng.choice(bell(rng, 8, 60), n) * (rng.random(n) < 0.3),
    "ternary": lambda rng, n: rng.choice([-127, 0, 127], n),
    "constant": lambda rng, n: np.full(n, rng.choice([-255, 1, 255])),
    "zero": lambda _, n: np.zeros(n),
    "changing": lambda rng, n: bell(rng, n, in_stretches(rng, n, [0, 0.5, 4, 90])),
    "changing-sparsity": lambda rng, n: (
        bell(rng, n, 30) * (rng.random(n) < in_stretches(rng, n, [0, 0.05, 0.3, 0.9]))
    ),
}


def generate(rng: np.random.Generator, name: str, shape: tuple[int, ...]) -> np.ndarray:
    return DISTRIBUTIONS[name](rng, int(np.prod(shape))).reshape(shape)


def random_case(rng: np.random.Generator) -> tuple[tuple[int, ...], Order]:
    micro_depth, cores = [(8, 1), (4, 1), (8, 2)][rng.integers(3)]
    outputs = int(rng.integers(2, 45))
    order = Order(
        traversal=int(rng.integers(3)),
        block_depth=micro_depth * int(rng.integers(1, 5)),
        input_bits=int(rng.choice([8, 16])),
        dilation_y=int(rng.integers(1, 3)),
        dilation_x=int(rng.integers(1, 3)),
        micro_depth=micro_depth,
        cores=cores,
        first_channel=int(rng.integers(outputs - 1)) * int(rng.integers(2)),
    )
    inputs = 1 if order.traversal == DEPTHWISE else int(rng.choice([1, 3, 8, 17, 24, 32, 70]))
    return (outputs, *rng.choice([1, 1, 2, 3, 5, 9], 2), inputs), order


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_streams_decode_to_what_velas_do(name: str) -> None:
    rng = np.random.default_rng(list(name.encode()))
    for _ in range(12):
        shape, order = random_case(rng)
        weights = generate(rng, name, shape)
        count = 0
        for core in range(order.cores):
            packed = pack(weights, replace(order, core=core))
            expected = decode(vela_stream(weights, replace(order, core=core)))
            assert len(packed.stream) % 16 == 0
            assert decode(packed.stream) == expected, (shape, order, core)
            count += len(expected)
        assert packed.padded_count == count


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_a_stream_of_several_sections_is_right_and_small(name: str) -> None:
    weights = generate(np.random.default_rng(1), name, (72, 1, 1, 1024))
    ours, velas = pack(weights, Order()).stream, vela_stream(weights, Order())
    assert decode(ours) == decode(velas)
    assert len(ours) <= len(velas) * 1.02 + 16


@pytest.mark.parametrize("name", ["wide", "narrow", "half-pruned", "clustered", "ternary"])
@pytest.mark.parametrize(
    ("shape", "traversal"),
    [
        ((96, 3, 3, 64), DEPTH_FIRST),
        ((256, 1, 1, 144), DEPTH_FIRST),
        ((512, 3, 3, 3), PART_KERNEL_FIRST),
        ((256, 10, 4, 1), PART_KERNEL_FIRST),
        ((960, 3, 3, 1), DEPTHWISE),
    ],
)
def test_the_size_is_predicted(name: str, shape: tuple[int, ...], traversal: int) -> None:
    packed = pack(generate(np.random.default_rng(2), name, shape), Order(traversal))
    assert packed.predicted_bytes == pytest.approx(len(packed.stream), rel=0.04)


def test_a_core_without_a_channel_has_no_stream() -> None:
    assert pack(np.ones((1, 3, 3, 8)), Order(cores=2, core=1)).stream == b""
