"""Counts the risky features of command streams: `python -m bench.stream_features FILE...`.

A feature is a use of an Ethos-U that follows from Arm's sources but that few streams
have. Run on Vela's files, this shows which of them a board is known to have met; the tests hold
the `conservative` pipeline to none. The registers are read here, without Carina's decoder.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from carina import tflite

Registers = dict[int, int]
"""By opcode; a two-word command's has `_LONG` added."""

_LONG = 0x4000
_CONV, _DEPTHWISE, _POOL, _ELEMENTWISE, _RESIZE = 2, 3, 5, 6, 7
_DMA_START, _DMA_WAIT = 0x10, 0x11
_U85_ID = 0x20007000
_REDUCE_SUM = 2
_MUL, _ADD, _SUB = 0, 1, 2
_UNARY = (5, 6, 7)
_NATURAL = 2
_IFM, _OFM, _IFM2 = "IFM", "OFM", "IFM2"


@dataclass(frozen=True)
class _Map:
    """One feature map of an operation."""

    name: str
    height: int
    width: int
    depth: int
    element_bytes: int
    bricks: bool
    zero_point: int
    bases: list[int]
    #: Of the first tile.
    tile_height: int
    tile_width: int
    stride_y: int
    stride_x: int
    stride_c: int

    def has_tile(self, tile: int) -> bool:
        """Whether any element lies in it."""
        across, down = self.tile_width < self.width, self.tile_height < self.height
        return (across or tile % 2 == 0) and (down or tile < 2)


def _map(registers: Registers, name: str, height: int, width: int, depth: int) -> _Map:
    short, long = {_IFM: (0x109, 0x00), _OFM: (0x118, 0x10), _IFM2: (0x189, 0x80)}[name]
    precision = registers[short - 4]
    size = precision >> (1 if name == _OFM else 2) & 3
    tile = short + (2 if name == _OFM else 1)
    longs = [registers.get(_LONG + long + i, 0) for i in range(7)]
    return _Map(
        *(name, height, width, depth, 1 << size, bool(precision & 0x40), registers[short]),
        *(longs[:4], registers[tile + 1] + 1, registers[tile] + 1, longs[5], longs[4], longs[6]),
    )


def _maps(registers: Registers, opcode: int, mode: int) -> list[_Map]:
    """Returns the input, the second input if it is in memory, and last the output."""
    output = _map(registers, _OFM, registers[0x112] + 1, registers[0x111] + 1, registers[0x113] + 1)
    size = [output.height, output.width]
    if opcode != _ELEMENTWISE:
        steps, scale = registers[0x122], 2 if registers[0x107] else 1
        axes = ((1, 9, 0x121, 0x100, 0x103), (0, 6, 0x120, 0x101, 0x102))
        for axis, (low, high, kernel, before, after) in enumerate(axes):
            stride = 1 + (steps >> low & 1) + 2 * (steps >> high & 1)
            span = (size[axis] - 1) * stride + registers[kernel] + 1
            size[axis] = -((registers[before] + registers[after] - span) // scale)
    maps = [_map(registers, _IFM, size[0], size[1], registers[0x104] + 1)]
    if opcode == _ELEMENTWISE and mode not in _UNARY and not registers[0x180] & 0x80:
        whole = (output.height, output.width, output.depth)
        second = [1 if registers[0x180] >> axis & 1 else n for axis, n in enumerate(whole)]
        maps.append(_map(registers, _IFM2, *second))
    return [*maps, output]


def _features_of_map(m: _Map) -> Iterator[str]:
    pixel_bytes = m.depth * m.element_bytes
    row_bytes = m.width * m.stride_x if m.width > 1 else pixel_bytes
    if m.name != _OFM and not m.bricks:
        if m.width > 1 and m.stride_x < pixel_bytes:
            yield "input pixels that overlap"
        elif m.height > 1 and m.stride_y < row_bytes:
            yield "input rows that overlap, interleave or transpose"
    if m.element_bytes == 2 and m.zero_point != 0:
        yield f"a zero point on a 16-bit {'output' if m.name == _OFM else 'input'}"
    if not m.bricks and m.has_tile(2) and m.bases[2] < m.bases[0]:
        yield "an NHWC ring"
    if any(base != 0 and not m.has_tile(tile) for tile, base in enumerate(m.bases)):
        yield "a stale base in an unused tile"
    if not m.bricks and m.stride_c != m.element_bytes:
        yield "a stale STRIDE_C in NHWC"


def _features_of_operation(registers: Registers, opcode: int, mode: int) -> Iterator[str]:
    maps = _maps(registers, opcode, mode)
    source, result = maps[0], maps[-1]
    for each in maps:
        yield from _features_of_map(each)
    if registers[0x107] and (source.has_tile(1) or source.has_tile(2)):
        yield "upscaling across tiles"
    if (opcode, mode) == (_POOL, _REDUCE_SUM):
        if source.element_bytes == 1:
            yield "REDUCE_SUM from 8 bits"
        if result.element_bytes == 1:
            yield "REDUCE_SUM to 8 bits"
        if registers[0x125] & 0x10:
            yield "REDUCE_SUM through a table"
    if opcode == _ELEMENTWISE and registers[0x114] >> 14 == _NATURAL:
        if mode in (_ADD, _SUB):
            yield "natural rounding on ADD or SUB"
        if mode == _MUL and source.element_bytes == 4:
            yield "natural rounding on a 32-bit MUL"


def _features_on_u85(registers: Registers, opcode: int, parameter: int) -> Iterator[str]:
    if opcode == _DMA_WAIT and parameter > 1:
        yield "DMA_WAIT 2 or 3"
    elif opcode == _DMA_START:
        modes = registers[0x130] | registers[0x131]
        if modes >> 9 & 3 and not modes >> 11 & 1:
            yield "a strided transfer without indices"
    elif _CONV <= opcode <= _RESIZE:
        if registers[0x107]:
            yield "upscaling"
        in_memory, bricks = registers[0x105] >> 14 == 0, registers[0x105] & 0x40
        if in_memory and not bricks and 0 < registers[_LONG + 2] < registers[_LONG]:
            yield "an NHWC ring"


def features_of_payload(payload: bytes) -> Iterator[str]:
    """Yields each feature of each command of a driver payload."""
    words = iter(np.frombuffer(payload, "<u4")[8 if payload[:4] == b"COP1" else 16 :].tolist())
    is_u85 = _U85_ID in np.frombuffer(payload, "<u4")[:16]
    registers: Registers = {}
    for word in words:
        opcode, parameter = word & 0xFFFF, word >> 16
        if opcode & _LONG:
            registers[opcode] = next(words)
        elif opcode >= 0x100:
            registers[opcode] = parameter
        elif is_u85:
            yield from _features_on_u85(registers, opcode, parameter)
        elif opcode in (_CONV, _DEPTHWISE, _POOL, _ELEMENTWISE):
            yield from _features_of_operation(registers, opcode, parameter)
        elif opcode == _DMA_WAIT and parameter > 0:
            yield "DMA_WAIT 1"


def features_of(path: Path) -> set[str]:
    """Returns the features of a compiled .tflite or raw .npz file."""
    if path.suffix == ".npz":
        return set(features_of_payload(np.load(path)["cmd_data"].tobytes()))
    model = tflite.load(path)
    return {
        feature
        for graph in model.subgraphs
        for op in graph.operators
        if tflite.operator_type(model, op) == tflite.NPU_OPERATOR
        for feature in features_of_payload(
            tflite.constant_of(model, graph.tensors[op.inputs[0]]).tobytes()
        )
    }


if __name__ == "__main__":
    found = {Path(name): features_of(Path(name)) for name in sys.argv[1:]}
    for feature, count in Counter(each for some in found.values() for each in some).most_common():
        example = next(path.name for path, some in found.items() if feature in some)
        print(f"{count:5} of {len(found)} files: {feature}, as in {example}")
