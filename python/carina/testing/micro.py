"""Runs a source or compiled model in the real TFLite Micro, with the simulator as the NPU.

with MicroModel(path, arena_bytes=20_000) as model:
    first, second = model(inputs), model(inputs)   # State carries over.
    print(model.used_bytes)

The allocator and the CPU kernels are those of the `tflite-micro` wheel: a 64-bit build with
reference kernels. They run in a child process, because a failed check in a kernel aborts.
"""

import faulthandler
import math
import multiprocessing
import os
import tempfile
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

import numpy as np

from carina import tflite
from carina.errors import CarinaError
from carina.testing.driver import bytes_at
from carina.testing.micro_library import Library, aligned_bytes, library_path
from carina.testing.micro_npu import NpuKernel
from carina.tflite import Array, Model

#: For a run that does not test the arena's size. Pages that nothing touches cost nothing.
AMPLE_BYTES = 1 << 30
# A small arena starts as junk, so that a read of bytes that nothing wrote is noticed.
_MOST_JUNK_BYTES = 1 << 24


class MicroError(CarinaError):
    """TFLite Micro refuses a model, fails in it or aborts. The message has what it logged."""


def _resource_variables(model: Model) -> int:
    return len(
        {
            (operator.builtinOptions.container, operator.builtinOptions.sharedName)
            for graph in model.subgraphs
            for operator in graph.operators
            if tflite.operator_type(model, operator) == "VAR_HANDLE"
        }
    )


def junk_arena(size: int) -> Array:
    """Returns an aligned arena."""
    arena = aligned_bytes(size)
    junk = np.random.default_rng(0).bytes(min(size, _MOST_JUNK_BYTES))
    arena[: len(junk)] = np.frombuffer(junk, np.uint8)
    return arena


class Firmware:
    """What an application does with TFLite Micro, in this process. `MicroModel` is safer."""

    def __init__(self, file: Array, arena: Array, allocator: int = 0) -> None:
        """The file is used where it lies. Models that share an arena share its allocator."""
        model = tflite.parse(file.tobytes())
        self._graph, self._library = model.subgraphs[0], Library()
        self._npu = NpuKernel(self._library, model)
        self.driver = self._npu.driver
        self.allocator = self._library.create(file, arena, _resource_variables(model), allocator)

    def run(self, method: str) -> int:
        """Calls AllocateTensors, Invoke or Reset, and returns the bytes of arena in use."""
        if self._library.run(method) != 0:
            raise self._npu.failure or MicroError(f"{method} failed")
        return self._library.used_bytes()

    def _values(self, side: str, position: int) -> Array:
        tensor = self._graph.tensors[getattr(self._graph, f"{side}s")[position]]
        if math.prod(tensor.shape) == 0:
            return np.zeros(tensor.shape, tflite.dtype_of(tensor))
        stored = bytes_at(self._library.edge_address(side, position), tflite.size_bytes(tensor))
        return stored.view(tflite.dtype_of(tensor)).reshape(tensor.shape)

    def read(self, side: str) -> list[Array]:
        """Returns each "input" or each "output"."""
        count = len(getattr(self._graph, f"{side}s"))
        return [self._values(side, position).copy() for position in range(count)]

    def infer(self, inputs: Sequence[Array]) -> list[Array]:
        """Writes the inputs, calls Invoke and returns the outputs."""
        for position, values in enumerate(inputs):
            self._values("input", position)[...] = values
        self.run("Invoke")
        return self.read("output")


def _serve(
    pipe: Connection, other_end: Connection, log: Path, content: bytes, arena_bytes: int
) -> None:
    """Answers calls of `Firmware`'s methods until the parent closes the pipe, or ends."""
    other_end.close()
    faulthandler.disable()
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    file = aligned_bytes(len(content))
    file[:] = np.frombuffer(content, np.uint8)
    firmware = Firmware(file, junk_arena(arena_bytes))
    while True:
        try:
            method, argument = pipe.recv()
        except EOFError:
            return
        try:
            pipe.send(getattr(firmware, method)(argument))
        except CarinaError as error:
            pipe.send(error)


class MicroModel:
    """A model after AllocateTensors. Calling it runs one inference.

    A fault in TFLite Micro raises `MicroError`; one in the simulator, another `CarinaError`.
    """

    def __init__(self, model: bytes | Path, arena_bytes: int = AMPLE_BYTES) -> None:
        """The arena has exactly that size, and holds the table of resource variables too."""
        library_path()
        content = model if isinstance(model, bytes) else model.read_bytes()
        tflite.parse(content)
        self._folder = tempfile.TemporaryDirectory(prefix="carina-")
        self._log = Path(self._folder.name, "log.txt")
        self._log.touch()
        context = multiprocessing.get_context("fork")
        self._pipe, theirs = context.Pipe()
        self._child = context.Process(
            target=_serve, args=(theirs, self._pipe, self._log, content, arena_bytes), daemon=True
        )
        self._child.start()
        theirs.close()
        try:
            #: What `MicroInterpreter::arena_used_bytes` gives.
            self.used_bytes: int = self._ask("run", "AllocateTensors")
        except BaseException:
            self.close()
            raise

    def __call__(self, inputs: Sequence[Array]) -> list[Array]:
        """Writes the inputs, calls Invoke and returns the outputs."""
        return list(self._ask("infer", inputs))

    def inputs(self) -> list[Array]:
        """Returns what the input tensors hold now."""
        return list(self._ask("read", "input"))

    def reset(self) -> None:
        """Calls Reset, which returns variables and resource variables to their first values."""
        self._ask("run", "Reset")

    def close(self) -> None:
        """Ends the child process."""
        self._child.kill()
        self._child.join()
        self._pipe.close()
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, method: str, argument: object) -> Any:
        try:
            self._pipe.send((method, argument))
            answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._child.join()
            answer = MicroError(f"it aborted (status {self._child.exitcode})")
        if isinstance(answer, MicroError):
            logged = " ".join(self._log.read_text(errors="replace").split())
            raise MicroError(f"TFLite Micro: {answer}" + (f": {logged}" if logged else ""))
        if isinstance(answer, CarinaError):
            raise answer
        return answer


def least_arena_bytes(model: bytes | Path) -> int:
    """Returns the smallest arena in which AllocateTensors succeeds.

    That is more than `used_bytes` if the plan is smaller than the tables from which it is made.
    """

    def fits(size: int) -> bool:
        try:
            MicroModel(model, size).close()
        except MicroError:
            return False
        return True

    with MicroModel(model) as ample:
        enough = -(-ample.used_bytes // 16) * 16
    too_small = enough - 16
    while not fits(enough):
        too_small, enough = enough, 2 * enough
    while enough - too_small > 16:
        middle = (too_small + enough) // 32 * 16
        too_small, enough = (too_small, middle) if fits(middle) else (middle, enough)
    return enough
