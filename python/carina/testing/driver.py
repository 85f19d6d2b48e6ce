"""Arm's core driver for a PC, with the simulator as the NPU.

Like the real one, it knows nothing but a payload and up to eight addresses with their sizes.
"""

import ctypes
from collections.abc import Callable, Sequence

import numpy as np

from carina import raw, tflite
from carina.errors import CarinaError
from carina.simulator import Simulator
from carina.tflite import Array

BASE_ADDRESSES = 8
#: The least that the driver asks of any address.
ALIGNMENT = 16
_CONSTANTS, _SCRATCH, _CACHE = range(3)


def bytes_at(address: int, size: int) -> Array:
    """Returns a view of the process's own memory."""
    if size == 0:
        return np.zeros(0, np.uint8)
    return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(address))


def _model_of(payload: bytes, constants: bytes, cache_bytes: int, sizes: dict[int, int]) -> bytes:
    arrays = {
        f"{role}_{key}": np.zeros(0, int)
        for role in ("input", "output")
        for key in ("shape", "elem_size", "region", "offset")
    }
    arrays |= {
        "cmd_data": np.frombuffer(payload, np.uint8),
        "weight_data": np.frombuffer(constants, np.uint8),
        "scratch_shape": np.array([sizes[_SCRATCH]]),
        "scratch_fast_shape": np.array([cache_bytes]),
        "scratch_fast_region": np.array(_CACHE),
        "region_number": np.array(list(sizes)[1:]),
        "region_size": np.array(list(sizes.values())[1:]),
    }
    return tflite.serialise(raw.from_arrays(arrays))


class Driver:
    """Runs payloads on this process's memory."""

    def __init__(self) -> None:
        #: The hook `ethosu_address_remap`, which is given an address and its index, or -1.
        self.remap: Callable[[int, int], int] = lambda address, _: address
        #: The addresses of the last run after that hook, by index.
        self.addresses: dict[int, int] = {}
        self._simulators: dict[object, Simulator] = {}

    def invoke(self, payload: tuple[int, int], bases: Sequence[tuple[int, int]]) -> None:
        """Each pair is an address and a size. The fast memory is the driver's own."""
        given = dict(enumerate([payload, *bases[:BASE_ADDRESSES]], -1))
        self.addresses = {
            index: self.remap(address, index) for index, (address, _) in given.items()
        }
        for index, address in self.addresses.items():
            if address % ALIGNMENT != 0:
                raise CarinaError(f"base address {index} is no multiple of {ALIGNMENT}")
        views = {index: bytes_at(self.addresses[index], size) for index, (_, size) in given.items()}
        written = {_SCRATCH: views[_SCRATCH]}
        for index in views.keys() & set(raw.FURTHER_REGIONS):
            if not any(np.shares_memory(views[index], other) for other in written.values()):
                written[index] = views[index]
        sizes = {index: view.size for index, view in written.items()}
        parts = views[-1].tobytes(), views[_CONSTANTS].tobytes(), views[_CACHE].size
        if (key := (parts, *sizes.items())) not in self._simulators:
            self._simulators[key] = Simulator(_model_of(*parts, sizes))
        starts = raw.region_offsets(sizes)
        arena = np.zeros(sum(sizes.values()) + ALIGNMENT * len(sizes), np.uint8)
        copies = {index: arena[starts[index] :][:size] for index, size in sizes.items()}
        for index, copy in copies.items():
            copy[:] = written[index]
        self._simulators[key].run(0, arena)
        for index, copy in copies.items():
            if not np.array_equal(copy, written[index]):  # Else it may be read-only.
                written[index][:] = copy
