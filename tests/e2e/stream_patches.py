"""Finds and changes commands in the bytes of a compiled model that has one call."""

import struct
from collections.abc import Iterator

STREAM_START = 32
#: A command on which no result depends.
PMU_MASK = 0x013


def commands(content: bytes, opcode: int) -> Iterator[tuple[int, int]]:
    """Yields the place in the file and the parameter of each command with that opcode."""
    place = content.index(b"COP1") + STREAM_START
    while (command := struct.unpack_from("<HH", content, place))[0] != 0:
        if command[0] == opcode:
            yield place, command[1]
        place += 8 if command[0] & 0x4000 else 4


def patched(content: bytes, place: int, layout: str, *values: int) -> bytes:
    result = bytearray(content)
    struct.pack_into(layout, result, place, *values)
    return bytes(result)


def moved(content: bytes, place: int, distance: int) -> bytes:
    (address,) = struct.unpack_from("<I", content, place + 4)
    return patched(content, place + 4, "<I", address + distance)
