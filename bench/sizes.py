"""Reads sizes from model files, whichever compiler wrote them."""

import math
from dataclasses import dataclass
from pathlib import Path

from carina import raw, tflite

_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")


@dataclass(frozen=True)
class Compiled:
    """A compiled file and its sizes."""

    path: Path
    #: The planned arena, plus every tensor that is left unplanned.
    sram_bytes: int
    file_bytes: int
    #: Of the NPU operators' weights, scales, tables and command streams.
    npu_constant_bytes: int
    npu_operators: int
    #: QUANTIZE and DEQUANTIZE on the CPU.
    conversions: int
    #: The other operators on the CPU.
    cpu_operators: int


def read_compiled(path: Path) -> Compiled:
    """Measures a compiled file."""
    model = raw.load_compiled(path)
    unplanned = constants = 0
    for graph, offsets in zip(model.subgraphs, tflite.arena_offsets(model), strict=True):
        used = {i for user in (graph, *graph.operators) for i in user.inputs + user.outputs} - {-1}
        unplanned += sum(
            tflite.size_bytes(graph.tensors[index])
            for index in used
            if offsets[index] < 0 and not tflite.is_constant(model, graph.tensors[index])
        )
        calls = [
            op for op in graph.operators if tflite.operator_type(model, op) == tflite.NPU_OPERATOR
        ]
        read = {index for call in calls for index in call.inputs[:2]}
        constants += sum(tflite.size_bytes(graph.tensors[index]) for index in read)
    types = tflite.operator_types(model)
    npu, conversions = types.count(tflite.NPU_OPERATOR), sum(map(types.count, _CONVERSIONS))
    sram, others = tflite.planned_arena_bytes(model) + unplanned, len(types) - npu - conversions
    if raw.is_raw(model):  # Its cache and its further regions lie outside the scratch.
        graph = model.subgraphs[0]
        sram = tflite.size_bytes(graph.tensors[graph.operators[0].inputs[2]])
    return Compiled(path, sram, path.stat().st_size, constants, npu, conversions, others)


def input_bytes(path: Path) -> int:
    """Returns the size of a source model's inputs."""
    graph = tflite.load(path).subgraphs[0]
    return sum(tflite.size_bytes(graph.tensors[index]) for index in graph.inputs)


def count_macs(path: Path) -> int:
    """Returns the multiply-accumulates of a source model's layers with weights."""
    model = tflite.load(path)
    graph, total = model.subgraphs[0], 0
    for operator in graph.operators:
        shapes = [graph.tensors[index].shape for index in operator.inputs]
        results = sum(math.prod(graph.tensors[index].shape) for index in operator.outputs)
        match tflite.operator_type(model, operator):
            case "CONV_2D" | "FULLY_CONNECTED":
                total += results * math.prod(shapes[1][1:])
            case "DEPTHWISE_CONV_2D":
                total += results * math.prod(shapes[1][1:3])
            case "TRANSPOSE_CONV":
                total += math.prod(shapes[2]) * math.prod(shapes[1][:3])
            case "BATCH_MATMUL":
                total += results * shapes[0][-2 if operator.builtinOptions.adjX else -1]
    return total
