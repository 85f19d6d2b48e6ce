"""Shrinks a failing model, by taking away operators and outputs for as long as it fails alike."""

from collections.abc import Iterator
from functools import partial

from carina import tflite
from carina.testing.trial import Outcome, Settings, run_trial


def _keeping(model: tflite.Model, operators: list[tflite.Operator], outputs: list[int]) -> bytes:
    """Returns a model of those operators that the outputs need; no bytes if there are none."""
    written = {index for operator in operators for index in operator.outputs}
    outputs = [index for index in dict.fromkeys(outputs) if index in written]
    needed, live = set(outputs), []
    for operator in reversed(operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            live.append(operator)
    part = tflite.extract(model, model.subgraphs[0], live[::-1], outputs)
    return tflite.serialise(part) if live else b""


def _smaller(content: bytes) -> Iterator[bytes]:
    """Yields smaller models, the boldest first."""
    model = tflite.parse(content)
    operators, outputs = model.subgraphs[0].operators, model.subgraphs[0].outputs
    if len(operators) > 1:
        for operator in operators:
            yield _keeping(model, [operator], operator.outputs)
        for dropped in reversed(operators):
            others = [operator for operator in operators if operator is not dropped]
            read = {index for operator in others for index in operator.inputs}
            yield _keeping(model, others, outputs + [i for i in dropped.inputs if i not in read])
    for output in outputs:
        yield _keeping(model, operators, [index for index in outputs if index != output])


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
