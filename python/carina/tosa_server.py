"""Serves Arm's TOSA reference model to `tosa_oracle`, as a script in that model's environment.

That environment has no Carina and another NumPy, so only Python's own types are exchanged. The
messages are framed as `child` describes.
"""

import os
import pickle
import signal
import sys
import tempfile

import numpy as np
import tosa_reference_model as model


def _run(content: bytes, inputs: list[tuple[bytes, str, tuple[int, ...]]]) -> tuple[str, object]:
    """Returns the status, with the bytes of each output or else what the model printed."""
    arrays = [np.frombuffer(data, dtype).reshape(shape) for data, dtype, shape in inputs]
    with tempfile.TemporaryFile() as printed:
        for descriptor in (1, 2):
            os.dup2(printed.fileno(), descriptor)
        try:
            outputs, status = model.run(content, arrays, is_unbuffered=True)
        except ValueError:
            outputs, status = [], model.GraphStatus.TOSA_ERROR
        if status == model.GraphStatus.TOSA_VALID:
            return status.name, [each.tobytes() for each in outputs]
        printed.seek(0)
        return status.name, printed.read().decode(errors="replace")


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to act on.
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    while size := int.from_bytes(requests.read(8), "little"):
        reply = pickle.dumps(_run(*pickle.loads(requests.read(size))))
        replies.write(len(reply).to_bytes(8, "little") + reply)
        replies.flush()


if __name__ == "__main__":
    _serve()
