"""A model's bytes as a function of arrays, in LiteRT or in TFLite Micro.

Only this module calls their kernels. It is all that an `isolation` process needs to import.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import numpy.typing as npt
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from carina.errors import LiteRtError

Arrays = Sequence[npt.NDArray[Any]]


@contextmanager
def explained(runtime: str) -> Iterator[None]:
    """Turns what a malformed or unsupported model causes into a `LiteRtError`."""
    try:
        yield
    except (IndexError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise LiteRtError(f"{runtime} cannot run the model: {cause}") from error


class LiteRt:
    """LiteRT's reference kernels, without delegates. State carries over between calls."""

    def __init__(self, content: bytes, inputs: list[int], results: list[int]) -> None:
        """`results` are any tensors of the main subgraph."""
        self._inputs, self._results = inputs, results
        with explained("LiteRT"):
            self._interpreter = Interpreter(
                model_content=content,
                experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
                # Otherwise a kernel may work in place on a reshaped tensor that is still needed.
                experimental_preserve_all_tensors=True,
            )
            self._interpreter.allocate_tensors()

    def __call__(self, inputs: Arrays) -> list[npt.NDArray[Any]]:
        """Runs one inference."""
        with explained("LiteRT"):
            for index, values in zip(self._inputs, inputs, strict=True):
                self._interpreter.set_tensor(index, values)
            self._interpreter.invoke()
            return [self._read(index) for index in self._results]

    def _read(self, index: int) -> npt.NDArray[Any]:
        try:
            return np.asarray(self._interpreter.get_tensor(index))
        except ValueError:
            # LiteRT refuses to read an empty tensor.
            found = next(x for x in self._interpreter.get_tensor_details() if x["index"] == index)
            if found["shape"].all():
                raise
            return np.zeros(found["shape"], found["dtype"])


class Micro:
    """TFLite Micro's reference kernels."""

    def __init__(self, content: bytes, arena_bytes: int, outputs: int = 1) -> None:
        from tflite_micro import runtime

        self._outputs = range(outputs)
        with explained("TFLite Micro"):
            self._interpreter = runtime.Interpreter.from_bytes(content, arena_size=arena_bytes)

    def __call__(self, inputs: Arrays) -> list[npt.NDArray[Any]]:
        """Runs one inference."""
        with explained("TFLite Micro"):
            for position, values in enumerate(inputs):
                self._interpreter.set_input(np.ascontiguousarray(values), position)
            self._interpreter.invoke()
            return [np.array(self._interpreter.get_output(i)) for i in self._outputs]
