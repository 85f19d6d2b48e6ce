"""The program's checker and simulator for one compiled model, through `carina run --session`.

cli/session.cpp describes the requests.
"""

import struct
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from carina.child import Child, ChildEndedError
from carina.program import failure_of, find_program
from carina.tflite import Array

_CHECK, _FOLLOW, _RUN, _CONSTANTS = range(4)
#: One output channel of a job. `sums` are of the powers 0, 1 and 2 of its weights other than 0.
CHANNEL = np.dtype([("job", "<i8"), ("sums", "<i8", 3), ("bias", "<i8"), ("scale", "<f8")])


@dataclass(frozen=True)
class Finding:
    """A broken rule in a command stream."""

    #: The chip's references disagree on the rule, so it is only a warning.
    doubtful: bool
    #: Of the command, in bytes from the start of the stream.
    offset: int
    rule: str
    message: str


@dataclass(frozen=True)
class Stores:
    """What the jobs of one NPU operator store, as one row of bytes."""

    #: The bytes of each job and transfer. Empty if the simulator cannot tell.
    sizes: Array
    #: For each byte, whether a job of another layer reads it.
    handed_on: Array


class Simulator:
    """Runs the NPU operators of a model's first subgraph, which are named by their positions."""

    def __init__(self, model: Path | bytes) -> None:
        self._model = model.absolute() if isinstance(model, Path) else model
        self._child: Child | None = None
        #: The `CHANNEL`s of each operator that is followed with its layers, from its first run.
        self.constants: dict[int, Array] = {}
        self._unread: set[int] = set()

    def check(self, operator: int) -> list[Finding]:
        """Runs the checker."""
        lines = self._ask(_CHECK, operator, b"").decode(errors="replace").splitlines()
        return [
            Finding(severity == "warning", int(offset), rule, message)
            for severity, offset, rule, message in (line.split("\t", 3) for line in lines)
        ]

    def follow(self, operator: int, layers: Sequence[int] | Array) -> Stores:
        """Has `run` return what the jobs store. `layers` numbers the layer of each, if known."""
        reply = self._ask(_FOLLOW, operator, np.asarray(layers, "<i4").tobytes())
        self._unread |= {operator} if len(layers) else set()
        (count,) = struct.unpack_from("<I", reply)
        sizes = np.frombuffer(reply, "<u4", count, 4).astype(np.int64)
        return Stores(sizes, np.frombuffer(reply, np.bool_)[4 + 4 * count :])

    def run(self, operator: int, arena: Array) -> Array:
        """Changes the arena. Returns the bytes that were stored, if the operator is followed."""
        if operator in self._unread:
            self._unread.remove(operator)
            met = self._ask(_CONSTANTS, operator, arena.tobytes())
            self.constants[operator] = np.frombuffer(met, CHANNEL)
        reply = np.frombuffer(self._ask(_RUN, operator, arena.tobytes()), np.uint8)
        arena[:] = reply[: arena.size]
        return reply[arena.size :]

    def _ask(self, request: int, operator: int, given: bytes) -> bytes:
        if self._child is None or not self._child.usable:
            self._child = self._start()
        try:
            return self._child.ask(struct.pack("<ii", request, operator) + given)
        except ChildEndedError as ended:
            raise failure_of("run", ended.exit_code, ended.errors) from None

    def _start(self) -> Child:
        command: list[str | Path] = [find_program(), "run", "--session"]
        if isinstance(self._model, Path):
            return Child([*command, self._model])
        with tempfile.TemporaryFile() as file:
            file.write(self._model)
            file.flush()
            return Child([*command, f"/dev/fd/{file.fileno()}"], files=[file.fileno()])
