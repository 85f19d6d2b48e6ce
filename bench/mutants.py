"""Ways to make a model slightly wrong: in the source before compiling, or in the compiled file."""

import random
import struct
from collections.abc import Callable

import numpy as np

from carina import tflite
from carina.tflite import Model, Tensor

#: Changes a model in place and says how; None if the model has nothing of the kind.
Mutation = Callable[[Model, random.Random], str | None]

_WITH_WEIGHTS = {
    "CONV_2D",
    "DEPTHWISE_CONV_2D",
    "FULLY_CONNECTED",
    "TRANSPOSE_CONV",
    "SVDF",
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
}
_STREAM_START = 32
_HAS_PAYLOAD = 0x4000
#: Sets which events the performance counters count, and so nothing that a result depends on.
_IDLE_COMMAND = struct.pack("<I", 0x013)


def _weights(model: Model) -> list[Tensor]:
    graph = model.subgraphs[0]
    layers = [op for op in graph.operators if tflite.operator_type(model, op) in _WITH_WEIGHTS]
    tensors = [graph.tensors[index] for op in layers for index in op.inputs if index >= 0]
    return [
        tensor
        for tensor in tensors
        if tflite.is_constant(model, tensor)
        and tflite.quantisation_of(tensor)
        and len(tensor.shape) > 1
        and tflite.has_values(tensor)
    ]


def _one_weight(model: Model, dice: random.Random) -> str | None:
    """By one step, or to any value."""
    if not (tensors := _weights(model)):
        return None
    tensor = dice.choice(tensors)
    weights = tflite.constant_of(model, tensor).flatten()
    place, limits = dice.randrange(weights.size), np.iinfo(weights.dtype)
    old = int(weights[place])
    near = old + 1 if old < limits.max else old - 1
    weights[place] = dice.choice((near, dice.randint(limits.min + 1, limits.max)))
    model.buffers[tensor.buffer].data = weights.view(np.uint8)
    return f"weight {place} of {tflite.name_of(tensor)!r} from {old} to {weights[place]}"


def _one_scale(model: Model, dice: random.Random) -> str | None:
    """Of one channel of some weights, or of an inner tensor, by a half down to a thousandth."""
    graph = model.subgraphs[0]
    made = [i for op in graph.operators for i in op.outputs if i not in graph.outputs]
    inner = [graph.tensors[i] for i in made if tflite.quantisation_of(graph.tensors[i])]
    if not (tensors := _weights(model) + inner):
        return None
    tensor, factor = dice.choice(tensors), 1 + dice.choice((-1, 1)) * 2 ** -dice.uniform(1, 10)
    scales = tensor.quantization.scale = np.array(tensor.quantization.scale, np.float32)
    scales[channel := dice.randrange(len(scales))] *= factor
    return f"scale {channel} of {tflite.name_of(tensor)!r} times {factor:.4f}"


def _operand(model: Model, dice: random.Random, position: int) -> tuple[int, bytearray]:
    """Returns the buffer and the bytes of an input of one of the NPU's operators."""
    graph = model.subgraphs[0]
    operator = graph.operators[dice.choice(tflite.npu_operators(model, graph))]
    buffer = graph.tensors[operator.inputs[position]].buffer
    return buffer, bytearray(model.buffers[buffer].data.tobytes())


def _constant_bit(model: Model, dice: random.Random) -> str | None:
    """In the packed weights, the biases and multipliers of channels, or the tables."""
    buffer, content = _operand(model, dice, 1)
    if not any(content):
        return None
    place, bit = dice.randrange(len(content)), dice.randrange(8)
    content[place] ^= 1 << bit
    model.buffers[buffer].data = np.frombuffer(content, np.uint8)
    return f"bit {bit} of byte {place} of the constants"


def _commands(payload: bytearray) -> list[tuple[int, int, int]]:
    """Returns the place, opcode and size of each command before STOP."""
    found, place = [], _STREAM_START
    while opcode := struct.unpack_from("<H", payload, place)[0]:
        found.append((place, opcode, 8 if opcode & _HAS_PAYLOAD else 4))
        place += found[-1][2]
    return found


def _command_bit(model: Model, dice: random.Random) -> str | None:
    """In a command's operands: addresses, sizes, zero points, clamps, multipliers, modes."""
    buffer, payload = _operand(model, dice, 0)
    place, opcode, size = dice.choice(_commands(payload))
    bit = dice.randrange(16, 8 * size)
    payload[place + bit // 8] ^= 1 << bit % 8
    model.buffers[buffer].data = np.frombuffer(payload, np.uint8)
    return f"bit {bit} of command {opcode:#x} at {place - _STREAM_START:#x}"


def _dropped_command(model: Model, dice: random.Random) -> str | None:
    """A register then keeps its old value, or a job, a transfer or a wait is gone."""
    buffer, payload = _operand(model, dice, 0)
    place, opcode, size = dice.choice(_commands(payload))
    payload[place : place + size] = _IDLE_COMMAND * (size // 4)
    model.buffers[buffer].data = np.frombuffer(payload, np.uint8)
    return f"command {opcode:#x} at {place - _STREAM_START:#x} dropped"


OF_SOURCE: dict[str, Mutation] = {"a weight": _one_weight, "a scale": _one_scale}
OF_COMPILED: dict[str, Mutation] = {
    "a bit of the constants": _constant_bit,
    "a bit of a command": _command_bit,
    "a command dropped": _dropped_command,
}
