"""TFLite Micro's C++ classes, reached with ctypes in the library of its Python wheel.

The wheel's own `Interpreter` has no `ethos-u` kernel, and its allocator takes more of the arena
than firmware's does. But the library exports the classes that firmware uses. The names and
layouts here are those of the pinned x86-64 wheel.
"""

import ctypes
import importlib.util
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from carina.errors import CarinaError
from carina.testing.driver import ALIGNMENT, bytes_at
from carina.tflite import Array

#: More than the size of a resolver or an interpreter, which are constructed in place.
_OBJECT_BYTES = 1 << 16
#: A custom operator that no model of ours has. Its place in the resolver goes to `ethos-u`.
_SPARE_OPERATOR = b"BasicClassifier"

_Init = CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_size_t)
_Step = CFUNCTYPE(c_int, c_void_p, c_void_p)


class _Registration(ctypes.Structure):
    _fields_ = (
        ("init", _Init),
        ("free", c_void_p),
        ("prepare", _Step),
        ("invoke", _Step),
        ("reset", c_void_p),
        ("builtin_code", c_int),
        ("custom_name", c_char_p),
    )


def library_path() -> Path:
    """Returns the wheel's shared library."""
    package = importlib.util.find_spec("tflite_micro")
    if package is None or package.origin is None:
        raise CarinaError("running a model in TFLite Micro needs the Python package tflite-micro")
    return Path(package.origin).parent / "python" / "tflite_micro" / "_runtime.so"


def aligned_bytes(size: int, alignment: int = ALIGNMENT) -> Array:
    """Returns zeros at an address that is a multiple of `alignment`."""
    spacious = np.zeros(size + alignment, np.uint8)
    return spacious[-spacious.ctypes.data % alignment :][:size]


class Library:
    """A resolver with every kernel, and one interpreter. A status of 0 is success."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(str(library_path()))
        self._kept: list[object] = []  # What the C++ objects point to.
        self._resolver, self._interpreter = self._new_object(), self._new_object()
        self._allocator = 0
        self._call("_ZN6tflite17PythonOpsResolverC1Ev", None, self._resolver)

    def _new_object(self) -> int:
        self._kept.append(memory := aligned_bytes(_OBJECT_BYTES))
        return int(memory.ctypes.data)

    def _call(self, symbol: str, result: Any, *arguments: int | bytes) -> Any:
        """Every argument is an integer or a pointer, which are passed alike."""
        return CFUNCTYPE(result, *[c_void_p] * len(arguments))((symbol, self._library))(*arguments)

    def _micro(self, symbol: str, result: Any, *arguments: int | bytes) -> Any:
        return self._call(f"_ZN6tflite5micro{symbol}", result, *arguments)

    def add_kernel(
        self,
        name: str,
        init: Callable[[int], int],
        prepare: Callable[[int, int], int],
        invoke: Callable[[int, int], int],
    ) -> None:
        """Adds one custom operator. `init` is given the context, the others also the node."""
        find = "_ZNK6tflite5micro22MicroMutableOpResolverILj200EE6FindOpEPKc"
        slot = self._call(find, POINTER(_Registration), self._resolver, _SPARE_OPERATOR)
        registration = _Registration(
            init=_Init(lambda context, *_: init(context)),
            prepare=_Step(prepare),
            invoke=_Step(invoke),
            builtin_code=slot.contents.builtin_code,
            custom_name=name.encode(),
        )
        self._kept.append(registration)
        slot[0] = registration

    def create(
        self, model: Array, arena: Array, resource_variables: int, allocator: int = 0
    ) -> int:
        """Constructs the interpreter and its table of resource variables.

        Returns the allocator, which is made of the arena unless another model's is given.
        """
        self._kept += [model, arena]
        create, greedy = "14MicroAllocator6CreateEPhmNS0_17MemoryPlannerTypeE", 0
        self._allocator = allocator or self._micro(
            create, c_void_p, arena.ctypes.data, arena.size, greedy
        )
        variables = 0
        if resource_variables:
            create = "22MicroResourceVariables6CreateEPNS0_14MicroAllocatorEi"
            variables = self._micro(create, c_void_p, self._allocator, resource_variables)
        root = model.ctypes.data + int.from_bytes(model[:4].tobytes(), "little")
        construct = (
            "16MicroInterpreterC1EPKNS_5ModelERKNS0_15MicroOpResolverEPNS0_14MicroAllocatorE"
            "PNS0_22MicroResourceVariablesEPNS0_22MicroProfilerInterfaceE"
        )
        parts = root, self._resolver, self._allocator, variables
        self._micro(construct, None, self._interpreter, *parts, 0)
        return self._allocator

    def run(self, method: str) -> int:
        """Calls the interpreter's AllocateTensors, Invoke or Reset."""
        symbol = f"16MicroInterpreter{len(method)}{method}Ev"
        return int(self._micro(symbol, c_int, self._interpreter))

    def used_bytes(self) -> int:
        """Returns what `MicroInterpreter::arena_used_bytes` does."""
        symbol = "_ZNK6tflite5micro14MicroAllocator10used_bytesEv"
        return int(self._call(symbol, c_size_t, self._allocator))

    def edge_address(self, side: str, position: int) -> int:
        """Returns where the values of an "input" or "output" of the model lie."""
        symbol = f"16MicroInterpreter{len(side)}{side}Em"
        tensor = self._micro(symbol, POINTER(c_size_t), self._interpreter, position)
        return int(tensor[3])  # After its quantisation and parameters.

    # What a kernel may ask of its context.

    def tensor_address(self, context: int, index: int) -> int:
        """Returns where the values of a tensor of the running subgraph lie."""
        symbol = "25MicroContextGetEvalTensorEPKNS0_13TfLiteContextEi"
        return int(self._micro(symbol, POINTER(c_size_t), context, index)[0])

    def allocate_persistent(self, context: int, size: int) -> int:
        """Returns the address of bytes that are the kernel's for good; 0 if there is no room."""
        symbol = "36MicroContextAllocatePersistentBufferEPNS0_13TfLiteContextEm"
        return int(self._micro(symbol, c_size_t, context, size))

    def request_working_buffer(self, context: int, size: int) -> int:
        """Asks for bytes that are the kernel's while it runs, and returns their index."""
        index = c_int(-1)
        symbol = "39MicroContextRequestScratchBufferInArenaEPNS0_13TfLiteContextEmPi"
        self._micro(symbol, c_int, context, size, ctypes.addressof(index))
        return index.value

    def working_buffer(self, context: int, index: int) -> int:
        """Returns the address of a working buffer."""
        symbol = "28MicroContextGetScratchBufferEPNS0_13TfLiteContextEi"
        return int(self._micro(symbol, c_size_t, context, index))

    @staticmethod
    def kernel_data(node: int) -> int:
        """Returns what `init` returned for a node."""
        return int(bytes_at(node, 32).view(np.uint64)[3])  # After its three lists of tensors.
