"""A child process that answers requests through its standard input and output.

A message is its length in 8 bytes, then that many bytes. The child is started afresh, never forked,
so the caller may have threads. It ends when its standard input closes.
"""

import os
import subprocess
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

from carina.program import StrPath

_LENGTH_BYTES = 8


def send(stream: IO[bytes], message: bytes) -> None:
    """Writes one message."""
    stream.write(len(message).to_bytes(_LENGTH_BYTES, "little"))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """Reads one message. Raises `EOFError` if the other side has ended."""
    head = stream.read(_LENGTH_BYTES)
    size = int.from_bytes(head, "little")
    if len(head) < _LENGTH_BYTES or len(message := stream.read(size)) < size:
        raise EOFError
    return message


class ChildEndedError(Exception):
    """The child ended instead of answering."""

    def __init__(self, exit_code: int, errors: str) -> None:
        super().__init__(exit_code, errors)
        #: Negative for a signal.
        self.exit_code = exit_code
        #: What it wrote to standard error.
        self.errors = errors


def _end(process: "subprocess.Popen[bytes]", errors: IO[bytes], parent: int) -> None:
    if os.getpid() == parent:
        process.kill()
        process.wait()
    for stream in (process.stdin, process.stdout, errors):
        with suppress(BrokenPipeError):
            if stream:
                stream.close()


class Child:
    """A running child. It is ended when this object is dropped."""

    def __init__(
        self,
        command: Sequence[StrPath],
        *,
        environment: Mapping[str, str] | None = None,
        files: Sequence[int] = (),
    ) -> None:
        """`files` are descriptors that the child inherits."""
        self._errors, self._parent = tempfile.TemporaryFile(), os.getpid()  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=environment,
            pass_fds=files,
        )
        self._end = weakref.finalize(self, _end, self._process, self._errors, self._parent)

    @property
    def usable(self) -> bool:
        """Whether it still runs, and is ours: after a fork, it belongs to the parent."""
        return os.getpid() == self._parent and self._process.poll() is None

    def ask(self, request: bytes) -> bytes:
        """Returns the reply to a request."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            send(requests, request)
            return receive(replies)
        except (BrokenPipeError, EOFError):
            exit_code = self._process.wait()
            self._errors.seek(0)
            raise ChildEndedError(exit_code, self._errors.read().decode(errors="replace")) from None
        except BaseException:
            self._end()  # After Ctrl-C, the next request must not get this one's reply.
            raise
