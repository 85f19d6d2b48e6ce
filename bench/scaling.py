"""How compile time and memory grow with layers, weights and pixels."""

from collections.abc import Callable
from functools import partial

from bench.boards import CORSTONE
from bench.figures import Row, Setup, time_both
from carina.errors import CarinaError
from carina.testing.builder import Builder


def _residual_network(layers: int, height: int, width: int) -> bytes:
    b = Builder()
    x = b.input((1, height, width, 16))
    for _ in range(layers // 4):
        wide = b.depthwise(b.conv(x, 32, activation="RELU6"), activation="RELU6")
        x = b.op("ADD", x, b.conv(wide, 16))
    return b.build(x)


def _heavy_network(megabytes: int) -> bytes:
    """Ten layers, so that only the weights grow."""
    b, depth = Builder(), round((megabytes * 100_000 / 9) ** 0.5)
    x = b.input((1, 4, 4, depth))
    for _ in range(10):
        x = b.conv(x, depth, 3, activation="RELU")
    return b.build(x)


_EXPERIMENTS: dict[str, Callable[[], bytes]] = {
    "100 layers": partial(_residual_network, 100, 24, 24),
    "1,000 layers": partial(_residual_network, 1000, 24, 24),
    "4 MB of weights": partial(_heavy_network, 4),
    "40 MB of weights": partial(_heavy_network, 40),
    "96 x 96 pixels": partial(_residual_network, 24, 96, 96),
    "288 x 320 pixels": partial(_residual_network, 24, 288, 320),
}


def measure_scaling(setup: Setup) -> list[Row]:
    """Times both compilers on pairs of generated models, the second ten times the first."""
    rows, model = [], setup.carina.folder / "scaling.tflite"
    for name, make in _EXPERIMENTS.items():
        model.write_bytes(make())
        try:
            rows.append(Row(name, CORSTONE.name, *time_both(setup, model, CORSTONE)))
        except CarinaError as error:
            rows.append(Row.failed(name, CORSTONE, error))
    return rows
