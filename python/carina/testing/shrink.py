"""Shrinks a failing model, by taking away operators and outputs for as long as it fails alike."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from carina import tflite, tosa
from carina.testing.trial import Outcome, Settings, run_trial

#: Returns the file of some operators and outputs. Tensors are numbers in TFLite and names in TOSA.
_Write = Callable[[list[Any], list[Any]], bytes]


def _open(content: bytes) -> tuple[list[Any], list[Any], _Write]:
    """Returns a model's operators and outputs, and a function that writes a part of it."""
    if tosa.is_tosa(content):
        graph = tosa.parse(content)
        return graph.operators, graph.outputs, lambda *x: tosa.serialise(tosa.extract(graph, *x))
    model = tflite.parse(content)
    main = model.subgraphs[0]
    return (
        main.operators,
        main.outputs,
        lambda *x: tflite.serialise(tflite.extract(model, main, *x)),
    )


def _keeping(write: _Write, operators: Sequence[Any], outputs: Sequence[Any]) -> bytes:
    """Returns a model of those operators that the outputs need; no bytes if there are none."""
    written = {index for operator in operators for index in operator.outputs}
    outputs = [index for index in dict.fromkeys(outputs) if index in written]
    needed, live = set(outputs), []
    for operator in reversed(operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            live.append(operator)
    return write(live[::-1], outputs) if live else b""


def _smaller(content: bytes) -> Iterator[bytes]:
    """Yields smaller models, the boldest first."""
    operators, outputs, write = _open(content)
    if len(operators) > 1:
        for operator in operators:
            yield _keeping(write, [operator], operator.outputs)
        for dropped in reversed(operators):
            others = [operator for operator in operators if operator is not dropped]
            read = {index for operator in others for index in operator.inputs}
            yield _keeping(write, others, outputs + [i for i in dropped.inputs if i not in read])
    for output in outputs:
        yield _keeping(write, operators, [index for index in outputs if index != output])


def shrink(failure: Outcome, settings: Settings) -> Outcome:
    """Returns a failure of the same kind, on a model from which nothing more can be taken."""
    tried = {b"", failure.model}
    while True:
        for model in _smaller(failure.model):
            if model not in tried:
                tried.add(model)
                outcome = run_trial(partial(bytes, model), settings)
                if outcome.kind == failure.kind:
                    failure = outcome
                    break
        else:
            return failure
