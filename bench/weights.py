"""Packs every convolution's weights in the corpus with Carina's compressor and with Vela's codec.

Both get the same order, with blocks of 32 channels. It needs the tests' build and environment.
"""

import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from ethosu import mlw_codec

from bench import tables
from bench.selection import declare_corpus, select_models
from carina import tflite
from carina.command_line import Parser, exit_code_of
from carina.program import find_program
from carina.tflite import Array

DEPTH_FIRST, PART_KERNEL_FIRST, DEPTHWISE = range(3)


@dataclass(frozen=True)
class Order:
    """What a stream's order depends on, and which channels it holds."""

    traversal: int = DEPTH_FIRST
    block_depth: int = 16
    input_bits: int = 8
    dilation_y: int = 1
    dilation_x: int = 1
    micro_depth: int = 8
    cores: int = 1
    core: int = 0
    first_channel: int = 0


@dataclass(frozen=True)
class Packed:
    """One core's stream. The count and the prediction are for all cores."""

    padded_count: float
    predicted_bytes: float
    seconds: float
    stream: bytes


def pack(weights: Array, order: Order) -> Packed:
    """Runs Carina's compressor on weights of the shape (outputs, height, width, inputs)."""
    program = find_program().parents[1] / "tests/pack_weights"
    request = struct.pack("<13i", *weights.shape, *astuple(order)) + weights.astype("<i2").tobytes()
    answer = subprocess.run([program], input=request, capture_output=True, check=True).stdout
    count, predicted, seconds = struct.unpack_from("<3d", answer)
    return Packed(count, predicted, seconds, answer[24:])


def vela_stream(weights: Array, order: Order) -> bytes:
    """Returns Vela's stream for the same request."""
    stream, _ = mlw_codec.reorder_encode(
        8,
        order.micro_depth,
        np.ascontiguousarray(weights[order.first_channel + order.core :: order.cores], np.int16),
        order.block_depth // order.cores,
        order.traversal == DEPTHWISE,
        order.traversal == PART_KERNEL_FIRST,
        order.input_bits,
        8 // order.dilation_y,
        8 // order.dilation_x,
    )
    return bytes(stream)


def _least_padded(weights: Array) -> int:
    _, height, width, inputs = weights.shape
    taps = height * width
    by_kernel = (taps + -taps % 4) * (inputs + -inputs % 8)
    return PART_KERNEL_FIRST if by_kernel <= taps * (inputs + -inputs % 32) else DEPTH_FIRST


def _layers(path: Path) -> Iterator[tuple[Array, int]]:
    model = tflite.load(path)
    graph = model.subgraphs[0]
    for operator in graph.operators:
        kind = tflite.operator_type(model, operator)
        if kind not in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
            continue
        tensor = graph.tensors[operator.inputs[1]]
        if not tflite.is_constant(model, tensor) or tflite.dtype_of(tensor).itemsize != 1:
            continue
        weights = tflite.constant_of(model, tensor) - np.int16(tensor.quantization.zeroPoint[0])
        if kind == "DEPTHWISE_CONV_2D":
            yield weights.transpose(3, 1, 2, 0), DEPTHWISE
        else:
            weights = weights[:, None, None] if weights.ndim == 2 else weights
            yield weights, _least_padded(weights)


def _measure(path: Path) -> Counter[str]:
    sums = Counter[str]()
    for weights, traversal in _layers(path):
        order = Order(traversal, block_depth=32)
        packed = pack(weights, order)
        sums.update(
            carina=len(packed.stream),
            vela=len(vela_stream(weights, order)),
            predicted=round(packed.predicted_bytes),
            weights=round(packed.padded_count),
            nanoseconds=round(packed.seconds * 1e9),
        )
    return sums


def main() -> int:
    """Prints a Markdown table."""
    parser = Parser(prog="python -m bench.weights", description=__doc__)
    declare_corpus(parser)
    results = {path.stem: _measure(path) for path in select_models(parser.parse_args())}
    results["all"] = sum(results.values(), Counter[str]())
    rows = [
        [
            name,
            f"{sums['carina']:,}",
            f"{sums['carina'] / sums['vela']:.3f}",
            f"{sums['predicted'] / sums['carina']:.3f}",
            f"{sums['nanoseconds'] / sums['weights']:.1f}",
        ]
        for name, sums in results.items()
        if sums
    ]
    print(tables.markdown(["Model", "Bytes", "Of Vela's", "Predicted", "ns a weight"], rows))
    return 0


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
