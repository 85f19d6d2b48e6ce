"""What `verify` says besides its verdict: how far the evidence goes, and known causes."""

from collections.abc import Iterator, Sequence

from carina import litert, tflite
from carina.layers import Fault, Layer
from carina.machine import Machine
from carina.recording import LEAST_LIVELY_SHARE
from carina.tflite import Model

_MOST_NAMES = 3


def on_method(machine: Machine, approximate: bool, without_micro: bool) -> Iterator[str]:
    """Says where the comparison was not the plain one."""
    if machine.missing:
        yield (
            f"LiteRT lacks {', '.join(sorted(machine.missing))}. The model is checked up to each "
            "such operator; after it, both models carry on from the same noise."
        )
    if approximate:
        yield (
            "each approximate operator is held to its bound at its own output; the outputs are "
            "compared with what the reference kernels make of that result."
        )
    if without_micro:
        yield (
            "the package tflite-micro is not installed, so an int16 SOFTMAX is only held to a "
            "bound around LiteRT's kernel, whose tables differ slightly."
        )
    if tflite.NPU_OPERATOR not in tflite.operator_types(machine.model):
        yield "the compiled model has no NPU operator, so nothing was simulated."


def on_thin_evidence(thin_layers: Sequence[Layer], unnamed_jobs: bool) -> Iterator[str]:
    """Says where a wrong layer could have gone unseen."""
    if thin_layers:
        names = ", ".join(f"{each.type} {each.name!r}" for each in thin_layers[:_MOST_NAMES])
        more = len(thin_layers) - _MOST_NAMES
        yield (
            f"the evidence is thin for {names}{f' and {more} more' if more > 0 else ''}: over "
            f"{1 - LEAST_LIVELY_SHARE:.0%} of the values are saturated or constant on all these "
            "inputs. Other inputs, given with --input, may show more."
        )
    if unnamed_jobs:
        yield (
            "the evidence is thin inside NPU operators: the file does not say which layer each job "
            "belongs to, so a wrong layer fails only if that shows in the operator's results. "
            "`carina expose` makes inner tensors outputs."
        )


def on_older_arithmetic(source: Model, fault: Fault) -> Iterator[str]:
    """Names the cause if a mismatch can have begun where other compilers round differently."""
    graph = source.subgraphs[0]
    for layer in fault.origins:
        operator = graph.operators[layer.position]
        if litert.wants_micro(source, graph, operator):
            cause = "worked out the tables of an int16 SOFTMAX in double, not in float32"
        elif layer.type in ("MUL", "ABS", "DIV") and all(
            tflite.quantisation_of(graph.tensors[index]) for index in layer.outputs
        ):
            cause = f"combined the scales of {layer.type} in float32, not in double"
        else:
            continue
        yield (
            f"the difference may begin at {layer.type} {layer.name!r}. Carina 0.1 {cause} as "
            "TFLite Micro does, and Vela may too, so rare values are one step off there. If the "
            "file is from either, compile it again, or allow for that with --tolerance."
        )
        return
