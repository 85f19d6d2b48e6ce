"""Builds a TFLite model from any operators, working out shapes and scales on the way.

Every tensor carries a sample of real values. A new operator is run once in float on its operands'
samples. That gives the result's shape, and a range to quantise it to, as a converter's calibration
would: so outputs are not saturated, however deep the model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
from ai_edge_litert import schema_py_generated as schema

from carina import litert, tflite, values
from carina.tflite import Array

Shape = Sequence[int]
Quantisation = tuple[float, int]
"""A scale and a zero point."""

QUANTISED_TYPES = ("int8", "uint8", "int16")

# The reference kernels of these copy stored values, so the result keeps the operand's scale.
_SAME_SCALE = {
    "AVERAGE_POOL_2D", "BATCH_TO_SPACE_ND", "CONCATENATION", "DEPTH_TO_SPACE", "EXPAND_DIMS",
    "GATHER", "GATHER_ND", "MAXIMUM", "MAX_POOL_2D", "MINIMUM", "MIRROR_PAD", "PACK", "PAD",
    "PADV2", "REDUCE_MAX", "REDUCE_MIN", "RESHAPE", "RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR",
    "REVERSE_V2", "SLICE", "SPACE_TO_BATCH_ND", "SPACE_TO_DEPTH", "SPLIT", "SPLIT_V", "SQUEEZE",
    "STRIDED_SLICE", "TILE", "TRANSPOSE", "UNPACK", "ADD_N",
}  # fmt: skip
_UNIT_RANGE = {"int8": (1 / 256, -128), "uint8": (1 / 256, 0), "int16": (1 / 32768, 0)}
_FIXED_SCALE = {
    "LOGISTIC": _UNIT_RANGE,
    "SOFTMAX": _UNIT_RANGE,
    "TANH": {"int8": (1 / 128, 0), "uint8": (1 / 128, 128), "int16": (1 / 32768, 0)},
    "LOG_SOFTMAX": {"int8": (1 / 16, 127), "uint8": (1 / 16, 255)},
    "L2_NORMALIZATION": {"int8": (1 / 128, 0), "uint8": (1 / 128, 128)},
}
# An operator's options table is named after it, but for these.
_OPTION_TABLES = {
    **dict.fromkeys(("AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D"), "Pool2D"),
    **dict.fromkeys(("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"), "Reducer"),
    **dict.fromkeys(("REDUCE_ALL", "REDUCE_ANY"), "Reducer"),
    "L2_NORMALIZATION": "L2Norm",
}
_TABLES = {name.lower(): name for name in vars(schema.BuiltinOptions) if name.endswith("Options")}
_ENUMERATIONS = {
    "padding": schema.Padding,
    "fused_activation_function": schema.ActivationFunctionType,
    "mode": schema.MirrorPadMode,
}


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of the model being built."""

    index: int
    name: str
    dtype: str
    quantisation: Quantisation | None
    #: Typical values: real numbers if the tensor is quantised.
    sample: Array
    constant: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """The tensor's shape."""
        return tuple(self.sample.shape)

    @property
    def scale(self) -> float:
        """The real value of one step; 1 if the tensor is not quantised."""
        return self.quantisation[0] if self.quantisation else 1.0


Operand = Value | int | Sequence[int] | Sequence[Sequence[int]] | None
"""Whole numbers stand for an int32 constant, and None for an operand that is left out."""


def fit_quantisation(sample: Array, dtype: str) -> Quantisation:
    """Returns the quantisation that spans a sample and zero."""
    low, high = min(float(sample.min()), 0.0), max(float(sample.max()), 0.0)
    limits = np.iinfo(dtype)
    if dtype == "int16":
        return (max(-low, high) or 1.0) / limits.max, 0
    scale = (high - low or 1.0) / 255
    return scale, round(limits.min - low / scale)


class GraphBuilder:
    """A model under construction. Equal seeds give equal models."""

    def __init__(self, seed: int = 0, *, parent: "GraphBuilder | None" = None) -> None:
        """With a `parent`, builds a further subgraph of its model, for IF, WHILE or CALL_ONCE."""
        self.rng = np.random.default_rng(seed)
        self.model: tflite.Model = parent.model if parent else schema.ModelT()
        if parent is None:
            self.model.version, self.model.buffers = 3, [schema.BufferT()]
            self.model.subgraphs, self.model.operatorCodes, self.model.metadata = [], [], []
        self.graph: tflite.Subgraph = schema.SubGraphT()
        self.graph.tensors, self.graph.operators = [], []
        self.graph.inputs, self.graph.outputs = [], []
        self.subgraph_index = len(self.model.subgraphs)
        self.model.subgraphs.append(self.graph)

    def tensor(
        self,
        shape: Shape,
        dtype: str = "int8",
        quantisation: Quantisation | None = None,
        *,
        name: str | None = None,
        variable: bool = False,
    ) -> Value:
        """Adds a tensor that nothing writes yet. An 8- or 16-bit one spans about -4 to 4."""
        if quantisation is None and dtype in QUANTISED_TYPES:
            quantisation = fit_quantisation(np.array([-3.9, 4.1]), dtype)
        value = self._add_tensor(np.zeros(shape), dtype, quantisation, name)
        tensor = self.graph.tensors[value.index]
        tensor.isVariable = variable
        noise = values.random_values(tensor, self.rng)
        sample = values.dequantise(noise, *value.quantisation) if value.quantisation else noise
        return Value(value.index, value.name, dtype, value.quantisation, sample)

    def input(
        self,
        shape: Shape,
        dtype: str = "int8",
        quantisation: Quantisation | None = None,
        *,
        name: str | None = None,
    ) -> Value:
        """Adds an input of the model."""
        value = self.tensor(shape, dtype, quantisation, name=name)
        self.graph.inputs.append(value.index)
        return value

    def constant(
        self,
        stored: npt.ArrayLike,
        dtype: str = "int32",
        quantisation: Quantisation | None = None,
        *,
        scales: Array | None = None,
        axis: int = 0,
    ) -> Value:
        """Adds a constant of those stored values. `scales` quantises it per channel of `axis`."""
        array = np.asarray(stored).astype(dtype)
        if scales is not None:
            quantisation = float(scales[0]), 0
        sample = values.dequantise(array, *quantisation) if quantisation else array
        value = self._add_tensor(sample, dtype, quantisation, None)
        tensor, buffer = self.graph.tensors[value.index], schema.BufferT()
        if scales is not None:
            tensor.quantization.scale = scales.astype(np.float32)
            tensor.quantization.zeroPoint = np.zeros(len(scales), np.int64)
            tensor.quantization.quantizedDimension = axis
            along = [-1 if each == axis else 1 for each in range(array.ndim)]
            sample = (array * scales.reshape(along)).astype(np.float32)
        buffer.data = np.frombuffer(array.tobytes(), np.uint8)
        tensor.buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        return Value(value.index, value.name, dtype, value.quantisation, sample, constant=True)

    def op(
        self,
        kind: str,
        *operands: Operand,
        dtype: str | None = None,
        quantisation: Quantisation | None = None,
        name: str | None = None,
        **options: Any,
    ) -> Value:
        """Adds a built-in operator, such as `op("MEAN", x, [1, 2], keep_dims=True)`.

        Options have the schema's names; enumerations are given by name. The result has the type
        of the first operand that is not constant, and a calibrated scale, unless stated.
        """
        return self.ops(
            kind, *operands, count=1, dtype=dtype, quantisation=quantisation, name=name, **options
        )[0]

    def ops(
        self,
        kind: str,
        *operands: Operand,
        count: int,
        dtype: str | None = None,
        quantisation: Quantisation | None = None,
        name: str | None = None,
        **options: Any,
    ) -> list[Value]:
        """Adds an operator with several results."""
        inputs = [self._operand(operand) for operand in operands]
        present = [value for value in inputs if value]
        first = min(present, key=lambda value: (value.constant, value.quantisation is None))
        dtype = dtype or first.dtype
        if kind in ("QUANTIZE", "DEQUANTIZE"):
            samples = [first.sample]
        elif kind == "CAST" and first.quantisation and dtype not in QUANTISED_TYPES:
            stored = values.quantise(first.sample, *first.quantisation, first.dtype)
            samples = [stored.astype(dtype)]  # CAST ignores the scale.
        else:
            samples = _calibrate(kind, inputs, dtype, count, options)
        outputs = []
        for sample in samples:
            finite = np.nan_to_num(sample, posinf=0, neginf=0)
            chosen = quantisation
            if chosen is None and dtype in QUANTISED_TYPES:
                fixed = first.quantisation if kind in _SAME_SCALE else None
                fixed = fixed or _FIXED_SCALE.get(kind, {}).get(dtype)
                chosen = fixed or self.choose_quantisation(finite, dtype)
            if chosen:
                finite = values.dequantise(values.quantise(finite, *chosen, dtype), *chosen)
            outputs.append(self._add_tensor(finite, dtype, chosen, name))
        self.connect(kind, inputs, outputs, **options)
        return outputs

    def choose_quantisation(self, sample: Array, dtype: str) -> Quantisation:
        """Quantises a result whose scale the operator leaves free."""
        return fit_quantisation(sample, dtype)

    def connect(
        self, kind: str, inputs: Sequence[Value | None], outputs: Sequence[Value], **options: Any
    ) -> tflite.Operator:
        """Adds an operator between existing tensors, unchecked. An unknown `kind` is custom."""
        operator = schema.OperatorT()
        operator.opcodeIndex = tflite.code_index(self.model, kind)
        operator.inputs = [value.index if value else -1 for value in inputs]
        operator.outputs = [value.index for value in outputs]
        table = _TABLES.get(f"{_OPTION_TABLES.get(kind, kind).replace('_', '')}options".lower())
        if table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = getattr(schema, f"{table}T")()
        for key, setting in options.items():
            head, *rest = key.split("_")
            field = head + "".join(word.title() for word in rest)
            if not hasattr(operator.builtinOptions, field):
                raise TypeError(f"{kind} has no option {key}")
            named = getattr(_ENUMERATIONS[key], setting) if key in _ENUMERATIONS else setting
            setattr(operator.builtinOptions, field, named)
        self.graph.operators.append(operator)
        return operator

    def output(self, *outputs: Value) -> None:
        """Adds outputs of the subgraph."""
        self.graph.outputs += [value.index for value in outputs]

    def build(self, *outputs: Value) -> bytes:
        """Adds outputs, and returns the .tflite file."""
        self.output(*outputs)
        return tflite.serialise(self.model)

    def _operand(self, operand: Operand) -> Value | None:
        return operand if operand is None or isinstance(operand, Value) else self.constant(operand)

    def _add_tensor(
        self, sample: Array, dtype: str, quantisation: Quantisation | None, name: str | None
    ) -> Value:
        index, tensor = len(self.graph.tensors), schema.TensorT()
        prefix = f"g{self.subgraph_index}_" if self.subgraph_index else ""
        name = f"{prefix}t{index}" if name is None else name
        tensor.name, tensor.shape = name.encode(), list(sample.shape)
        tensor.type = getattr(schema.TensorType, dtype.upper())
        if quantisation:
            quantisation = float(np.float32(quantisation[0])), int(quantisation[1])
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = [quantisation[0]]
            tensor.quantization.zeroPoint = [quantisation[1]]
        self.graph.tensors.append(tensor)
        return Value(index, name, dtype, quantisation, sample)


def _calibrate(
    kind: str, inputs: Sequence[Value | None], dtype: str, count: int, options: dict[str, Any]
) -> list[Array]:
    """Runs an operator on its operands' samples, with float in place of quantised types."""
    probe = GraphBuilder()
    operands = [value and probe.constant(value.sample, value.sample.dtype.name) for value in inputs]
    real = "float32" if dtype in QUANTISED_TYPES else dtype
    results = [probe.tensor((), real) for _ in range(count)]
    options = {key: value for key, value in options.items() if key != "quantized_bias_type"}
    probe.connect(kind, operands, results, **options)
    probe.output(*results)
    return litert.LiteRtModel(probe.model)([])
