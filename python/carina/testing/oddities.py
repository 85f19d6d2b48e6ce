"""Alters a model's quantisation and options into forms that no converter writes.

The reference kernels ignore some of these fields and read others in their own way. With
`architecture.exact=true`, whatever they make of a model is what the NPU must make of it.
"""

import random
from typing import Any

import numpy as np

from carina import tflite
from carina.testing.overflow import may_overflow
from carina.tflite import Model, Tensor

_SWITCHES = ("potScaleInt16", "asymmetricQuantizeInputs", "alignCorners", "halfPixelCenters")
_CLAMPS = 4  # The fused activations NONE, RELU, RELU_N1_TO_1 and RELU6 are numbered from 0.


def _alter_zero_points(tensor: Tensor, dice: random.Random) -> None:
    limits = np.iinfo(tflite.dtype_of(tensor))
    points = np.array(tensor.quantization.zeroPoint, np.int64)
    steps = [dice.choice((-7, -1, 1, 5)) for _ in range(len(points) if dice.random() < 0.5 else 1)]
    tensor.quantization.zeroPoint = np.clip(points + steps, limits.min, limits.max)


def _alter_scales(tensor: Tensor, dice: random.Random) -> None:
    scales = np.array(tensor.quantization.scale, np.float32)
    if len(scales) > 1 and dice.random() < 0.3:
        scales[dice.randrange(len(scales))] = 0  # A pruned channel.
    else:
        scales *= dice.choice((0.5, 2, 0.999, 1.0005, dice.uniform(0.7, 1.4)))
    tensor.quantization.scale = scales


def _alter_options(options: Any, dice: random.Random) -> None:
    for switch in _SWITCHES:
        if hasattr(options, switch) and dice.random() < 0.5:
            setattr(options, switch, not getattr(options, switch))
    if getattr(options, "fusedActivationFunction", _CLAMPS) < _CLAMPS:
        options.fusedActivationFunction = dice.randrange(_CLAMPS)
    for number in ("alpha", "beta"):
        if hasattr(options, number):
            setattr(options, number, dice.choice((0, 1, -0.5, 0.01, 3.7)))


def _alter_once(model: Model, dice: random.Random) -> None:
    graph = model.subgraphs[0]
    operator = dice.choice(graph.operators)
    operands = [graph.tensors[index] for index in operator.inputs + operator.outputs if index >= 0]
    quantised = [tensor for tensor in operands if tflite.quantisation_of(tensor)]
    if not quantised or dice.random() < 0.2:
        _alter_options(operator.builtinOptions, dice)
    else:
        dice.choice((_alter_zero_points, _alter_scales))(dice.choice(quantised), dice)


def with_oddities(content: bytes, seed: int) -> bytes:
    """Returns the model with a few fields altered; unchanged if the reference could then wrap."""
    model, dice = tflite.parse(content), random.Random(seed)
    for _ in range(dice.randint(1, 3)):
        _alter_once(model, dice)
    return content if may_overflow(model) else tflite.serialise(model)
