"""A stand-in for LiteRT's `Interpreter` that runs a compiled model on the simulator."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from carina import raw, tflite
from carina.errors import LiteRtError
from carina.isolation import isolated
from carina.machine import Machine
from carina.program import StrPath
from carina.tflite import Array

Details = dict[str, Any]


class Interpreter:
    """Runs a compiled model, with the methods that an accuracy script uses of LiteRT's.

    Only inputs and outputs can be set and read, and shapes are fixed, as on the board. Other
    arguments of LiteRT's constructor, such as `num_threads`, are accepted and have no effect.
    """

    def __init__(
        self, model_path: StrPath | None = None, model_content: bytes | None = None, **_: object
    ) -> None:
        if model_path is not None and model_content is None:
            model = raw.load_compiled(model_path)
        elif model_content is not None and model_path is None:
            model = raw.parse_compiled(bytes(model_content))
        else:
            raise ValueError("give either model_path or model_content")
        self._machine, self._graph = Machine(model), model.subgraphs[0]
        self._signatures = {
            signature.signatureKey.decode(): signature
            for signature in model.signatureDefs or []
            if signature.subgraphIndex == 0
        }
        self._values = {
            index: np.zeros(self._graph.tensors[index].shape, self._details(index)["dtype"])
            for index in self._graph.inputs + self._graph.outputs
        }

    def allocate_tensors(self) -> None:
        """Does nothing: the compiler has planned the memory."""

    def get_input_details(self) -> list[Details]:
        """Returns each input's name, index, shape, type and quantisation."""
        return [self._details(index) for index in self._graph.inputs]

    def get_output_details(self) -> list[Details]:
        """Returns each output's name, index, shape, type and quantisation."""
        return [self._details(index) for index in self._graph.outputs]

    def get_tensor_details(self) -> list[Details]:
        """Returns the details of the tensors that can be read: the inputs and the outputs."""
        return [self._details(index) for index in sorted(self._values)]

    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int], strict: bool = False
    ) -> None:
        """Accepts only the shape that the model was compiled for."""
        if tuple(tensor_size) != (shape := self._array(input_index).shape):
            raise ValueError(f"the model is compiled for the shape {shape}, and cannot be resized")

    def set_tensor(self, tensor_index: int, value: npt.ArrayLike) -> None:
        """Copies in an array of exactly the tensor's type and shape."""
        array, given = self._array(tensor_index), np.asarray(value)
        if (given.dtype, given.shape) != (array.dtype, array.shape):
            raise ValueError(
                f"tensor {tensor_index} is {array.dtype} {array.shape}, "
                f"but the value is {given.dtype} {given.shape}"
            )
        array[...] = given

    def get_tensor(self, tensor_index: int) -> Array:
        """Returns a copy of an input or an output."""
        return self._array(tensor_index).copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """Returns a function that gives the tensor itself, to read or write in place."""
        return lambda: self._array(tensor_index)

    def invoke(self) -> None:
        """Runs one inference. State carries over to the next."""
        with isolated():
            outputs = self._machine([self._values[index].copy() for index in self._graph.inputs])
        if self._machine.missing:
            raise LiteRtError(f"LiteRT lacks {', '.join(sorted(self._machine.missing))}")
        self._values |= zip(self._graph.outputs, map(np.array, outputs), strict=True)

    def reset_all_variables(self) -> None:
        """Returns the model's state to its first values."""
        self._machine.reset()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        """Returns the names of each signature's inputs and outputs."""
        return {
            key: {
                "inputs": sorted(_indices(each.inputs)),
                "outputs": sorted(_indices(each.outputs)),
            }
            for key, each in self._signatures.items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        """Returns a function from named inputs to named outputs."""
        keys = [key for key in self._signatures if signature_key in (key, None)]
        if len(keys) != 1:
            raise ValueError(f"name one of the model's signatures: {list(self._signatures)}")
        signature = self._signatures[keys[0]]
        inputs, outputs = (
            {name: self._details(index) for name, index in _indices(side).items()}
            for side in (signature.inputs, signature.outputs)
        )
        return SignatureRunner(self, inputs, outputs)

    def _array(self, index: int) -> Array:
        if index not in self._values:
            raise ValueError(f"tensor {index} is neither an input nor an output")
        return self._values[index]

    def _details(self, index: int) -> Details:
        tensor = self._graph.tensors[index]
        quantisation = tflite.quantisation_of(tensor)
        return {
            "name": tflite.name_of(tensor),
            "index": index,
            "shape": np.array(tensor.shape, np.int32),
            "shape_signature": np.array(tensor.shape, np.int32),
            "dtype": tflite.dtype_of(tensor).type,
            "quantization": quantisation or (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(quantisation[:1] if quantisation else [], np.float32),
                "zero_points": np.array(quantisation[1:] if quantisation else [], np.int32),
                "quantized_dimension": 0,
            },
            "sparsity_parameters": {},
        }


class SignatureRunner:
    """Runs one signature: `runner(image=array)["scores"]`."""

    def __init__(
        self, interpreter: Interpreter, inputs: dict[str, Details], outputs: dict[str, Details]
    ) -> None:
        self._interpreter, self._inputs, self._outputs = interpreter, inputs, outputs

    def get_input_details(self) -> dict[str, Details]:
        """Returns the inputs' details by name."""
        return self._inputs

    def get_output_details(self) -> dict[str, Details]:
        """Returns the outputs' details by name."""
        return self._outputs

    def __call__(self, **inputs: npt.ArrayLike) -> dict[str, Array]:
        """Runs one inference."""
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the inputs are {sorted(self._inputs)}, not {sorted(inputs)}")
        for name, value in inputs.items():
            self._interpreter.set_tensor(self._inputs[name]["index"], value)
        self._interpreter.invoke()
        return {name: self._interpreter.get_tensor(d["index"]) for name, d in self._outputs.items()}


def _indices(entries: Sequence[Any] | None) -> dict[str, int]:
    return {entry.name.decode(): entry.tensorIndex for entry in entries or []}
