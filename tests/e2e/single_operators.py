"""A small model of each operator that TFLite Micro has a kernel for, at any types.

The types need not make sense: the tests ask the real kernels which of them they take.
"""

from collections.abc import Iterator

import numpy as np

from carina.testing.builder import Builder
from carina.testing.graph_builder import _FIXED_SCALE, QUANTISED_TYPES

TYPES = ("int8", "uint8", "int16", "int32", "uint32", "int64", "float32", "bool")
MAP = (1, 4, 4, 4)
STRIDES = {"stride_h": 1, "stride_w": 1, "padding": "SAME"}
WINDOW = STRIDES | {"filter_height": 2, "filter_width": 2}

# An operand is a shape, which takes the type under test; a shape with a type of its own; or a
# list, which is an int32 constant. Each entry has the inputs, the outputs and the options.
UNARY = """ABS CEIL COS ELU EXP FLOOR HARD_SWISH L2_NORMALIZATION LOG LOGICAL_NOT LOGISTIC NEG RELU
    RELU6 ROUND RSQRT SIN SQRT SQUARE TANH ZEROS_LIKE SIGN GELU RELU_N1_TO_1"""
BINARY = """ADD ADD_N DIV FLOOR_DIV FLOOR_MOD LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM MUL PRELU
    SQUARED_DIFFERENCE SUB POW"""
COMPARISONS = "EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL"
REDUCTIONS = "MEAN REDUCE_ALL REDUCE_MAX REDUCE_MIN SUM REDUCE_ANY REDUCE_PROD"
PADDING = [[0, 0], [1, 1], [1, 1], [0, 0]]
PLAIN = {
    **dict.fromkeys(UNARY.split(), ([MAP], [MAP], {})),
    **dict.fromkeys(BINARY.split(), ([MAP, MAP], [MAP], {})),
    **dict.fromkeys(COMPARISONS.split(), ([MAP, MAP], [(MAP, "bool")], {})),
    **dict.fromkeys(REDUCTIONS.split(), ([MAP, [1]], [(1, 4, 4)], {})),
    **dict.fromkeys(
        ("ARG_MAX", "ARG_MIN"), ([MAP, [3]], [((1, 4, 4), "int32")], {"output_type": 2})
    ),
    **dict.fromkeys(("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"), ([MAP], [MAP], WINDOW)),
    **dict.fromkeys(("PAD", "MIRROR_PAD"), ([MAP, PADDING], [(1, 6, 6, 4)], {})),
    "BATCH_MATMUL": ([MAP, MAP], [MAP], {}),
    "BATCH_TO_SPACE_ND": ([(4, 2, 2, 4), [2, 2], [[0, 0], [0, 0]]], [MAP], {}),
    "BROADCAST_ARGS": ([(1,), (1,)], [(1,)], {}),
    "BROADCAST_TO": ([(1, 1, 4, 4), list(MAP)], [MAP], {}),
    "CONCATENATION": ([MAP, MAP], [(2, 4, 4, 4)], {}),
    "CUMSUM": ([MAP, [1]], [MAP], {}),
    "DEPTH_TO_SPACE": ([MAP], [(1, 8, 8, 1)], {"block_size": 2}),
    "DYNAMIC_UPDATE_SLICE": ([MAP, (1, 1, 4, 4), [0, 1, 0, 0]], [MAP], {}),
    "EMBEDDING_LOOKUP": ([[1, 0], (4, 4)], [(2, 4)], {}),
    "EXPAND_DIMS": ([(4, 4, 4), [0]], [MAP], {}),
    "FILL": ([list(MAP), ()], [MAP], {}),
    "GATHER": ([(4, 4), [1, 0]], [(2, 4)], {}),
    "GATHER_ND": ([(4, 4), [[1], [0]]], [(2, 4)], {}),
    "LEAKY_RELU": ([MAP], [MAP], {"alpha": 0.1}),
    "LOG_SOFTMAX": ([(4, 4)], [(4, 4)], {}),
    "PACK": ([(4,), (4,)], [(2, 4)], {"values_count": 2}),
    "PADV2": ([MAP, PADDING, (1,)], [(1, 6, 6, 4)], {}),
    "RESHAPE": ([MAP, [64]], [(64,)], {"new_shape": [64]}),
    "RESIZE_BILINEAR": ([MAP, [8, 8]], [(1, 8, 8, 4)], {}),
    "RESIZE_NEAREST_NEIGHBOR": ([MAP, [8, 8]], [(1, 8, 8, 4)], {}),
    "REVERSE_V2": ([MAP, [1]], [MAP], {}),
    "SELECT_V2": ([(MAP, "bool"), MAP, MAP], [MAP], {}),
    "SHAPE": ([MAP], [((4,), "int32")], {"out_type": 2}),
    "SLICE": ([(4, 4), [1, 1], [2, 2]], [(2, 2)], {}),
    "SOFTMAX": ([MAP], [MAP], {"beta": 1.0}),
    "SPACE_TO_BATCH_ND": ([MAP, [2, 2], [[0, 0], [0, 0]]], [(4, 2, 2, 4)], {}),
    "SPACE_TO_DEPTH": ([MAP], [(1, 2, 2, 16)], {"block_size": 2}),
    "SPLIT": ([[0], (4, 4)], [(2, 4), (2, 4)], {"num_splits": 2}),
    "SPLIT_V": ([(4, 4), [1, 3], [0]], [(1, 4), (3, 4)], {"num_splits": 2}),
    "SQUEEZE": ([MAP], [(4, 4, 4)], {"squeeze_dims": [0]}),
    "STRIDED_SLICE": ([(4, 4), [0, 0], [4, 4], [2, 2]], [(2, 2)], {}),
    "TILE": ([(4, 4), [1, 2]], [(4, 8)], {}),
    "TRANSPOSE": ([MAP, [0, 2, 1, 3]], [MAP], {}),
    "UNPACK": ([(2, 4)], [(4,), (4,)], {"num": 2}),
}
# These are tried with every pair of an input's and an output's type.
CONVERSIONS = ("CAST", "DEQUANTIZE", "QUANTIZE", "SOFTMAX")
LAYERS = {
    "CONV_2D": lambda b, x, **more: b.conv(x, 40, 3, **more),
    "DEPTHWISE_CONV_2D": lambda b, x, **more: b.depthwise(x, **more),
    "FULLY_CONNECTED": lambda b, x, **more: b.fully_connected(x, 40, **more),
    "TRANSPOSE_CONV": lambda b, x, **more: b.transpose_conv(x, 40, **more),
}


def _plain(
    kind: str, dtype: str, result: str, index_type="int32", scaled=True, computed=False
) -> bytes:
    inputs, outputs, options = PLAIN.get(kind, ([MAP], [MAP], {}))
    b = Builder()

    def operand(make, spec, dtype: str, scale=None):
        if isinstance(spec, list):
            constant = b.constant(spec, index_type)
            return b.reshape(constant, constant.shape) if computed else constant
        if spec and isinstance(spec[0], tuple):
            return make(spec[0], spec[1].replace("int32", index_type))
        return make(spec, dtype, scale or ((2.0**-8, 0) if scaled and "int" in dtype else None))

    operands = [operand(b.input, spec, dtype) for spec in inputs]
    scale = _FIXED_SCALE.get(kind, {}).get(dtype)
    if (kind, dtype, result) == ("SOFTMAX", "int8", "int16"):
        scale = 2.0**-16, -32768
    results = [operand(b.tensor, spec, result, scale) for spec in outputs]
    b.connect(kind, operands, results, **options)
    return b.build(*results)


def _with_int8_weights(kind: str) -> bytes:
    """Returns a float layer whose weights alone are quantised."""
    b = Builder()
    y = LAYERS[kind](b, b.input(MAP, "float32"))
    operands = b.graph.operators[0].inputs
    shape = b.graph.tensors[operands[1]].shape
    operands[1] = b.constant(np.ones(shape), "int8", (0.1, 0)).index
    return b.build(y)


def single_operators(kind: str) -> Iterator[tuple[str, bytes]]:
    """Yields a description of the types, and a model."""
    if kind in PLAIN and kind not in CONVERSIONS:
        for dtype in TYPES:
            yield dtype, _plain(kind, dtype, dtype)
        if kind in BINARY.split():
            yield "int32 without a scale", _plain(kind, "int32", "int32", scaled=False)
        if any(isinstance(spec, list) for spec in PLAIN[kind][0]):
            yield "float32 with int64 indices", _plain(kind, "float32", "float32", "int64")
            yield "float32 with computed indices", _plain(kind, "float32", "float32", computed=True)
    if kind in CONVERSIONS:
        for dtype in TYPES:
            for result in TYPES:
                yield f"{dtype} to {result}", _plain(kind, dtype, result)
    if kind == "PRELU":
        b = Builder()
        y = b.op(kind, b.input(MAP, "int16"), b.random_constant((4,)))
        yield "int16 with int8 slopes", b.build(y)
    if kind in LAYERS:
        for dtype in (*QUANTISED_TYPES, "float32"):
            b = Builder()
            yield dtype, b.build(LAYERS[kind](b, b.input(MAP, dtype)))
        b = Builder()
        y = LAYERS[kind](b, b.input(MAP, "int16"), bias="int32")
        yield "int16 with an int32 bias", b.build(y)
        yield "float32 with int8 weights", _with_int8_weights(kind)


KINDS = sorted({*PLAIN, *CONVERSIONS, *LAYERS})
