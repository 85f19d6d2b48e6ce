"""A learned performance model: a linear function of a few features, for a batch of jobs at once.

`python learned.py MODEL...` fits the weights to the timeline model's cycles for each job of those
networks, and prints them for the pipeline. Cycles from a board could teach it in the same way.
"""

import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import carina
from carina import sdk


class Learned(sdk.PerformanceModel):
    """Weighs a job's arithmetic, its blocks and the bytes that it moves."""

    name = "learned"
    arithmetic = sdk.option(1.0, "For each cycle of the MAC array, in whole blocks.", minimum=0)
    outputs = sdk.option(0.1, "For each output, in whole blocks.", minimum=0)
    blocks = sdk.option(30.0, "For each block.", minimum=0)
    inputs = sdk.option(0.5, "For each cycle in which inputs are read.", minimum=0)
    weights = sdk.option(1.0, "For each cycle in which weights are read.", minimum=0)

    def features(self, jobs: Sequence[sdk.Job]) -> NDArray[np.float64]:
        """Returns a row for each job, with a column for each option."""
        shape = np.array([(j.output.shape.h, j.output.shape.w, j.output.shape.c) for j in jobs])
        block = np.array([(j.block.height, j.block.width, j.block.depth) for j in jobs])
        macs = np.array([j.useful_operations() for j in jobs]) / self.target.chip.macs_per_cycle
        inputs = [self.cycles_to_move(j.input.size_bytes(), j.input.memory) for j in jobs]
        weights = [self.cycles_to_move(j.weight_bytes, j.weight_memory) for j in jobs]
        counts = -(-shape // block)
        outputs = (counts * block).prod(axis=1)
        padded_macs = macs * outputs / shape.prod(axis=1)
        passes = counts[:, 0] * counts[:, 1]  # Each block of pixels reads the weights again.
        columns = padded_macs, outputs, counts.prod(axis=1), counts[:, 2] * inputs, passes * weights
        return np.column_stack(columns)

    def costs(self, jobs: Sequence[sdk.Job]) -> NDArray[np.float64]:
        """Returns the cycles of each job."""
        factors = [self.arithmetic, self.outputs, self.blocks, self.inputs, self.weights]
        return self.features(jobs) @ factors


def train(models: Sequence[str]) -> dict[str, float]:
    """Returns the options that come nearest, in relative error, to the timeline's cycles."""
    rows: list[NDArray[np.float64]] = []

    class Recorder(Learned):
        def time(self, trace: list[sdk.Event]) -> sdk.Timing:
            jobs = [event.what for event in trace if isinstance(event.what, sdk.Job)]
            rows.extend(self.features(jobs))
            return sdk.Timing(0, [sdk.EventTime(0, 0)] * len(trace))

    cycles = []
    for model in models:  # Layer by layer, so that each job stands alone.
        compiled = carina.compile(model, pipeline="greedy").content
        first = len(rows)
        carina.estimate(compiled, model=Recorder())
        for layer in carina.estimate(compiled).report["layers"]:
            jobs = layer["jobs"]
            cycles.append(np.sum(rows[first : first + jobs], axis=0) / layer["cycles"])
            first += jobs
    fitted = np.linalg.lstsq(np.array(cycles), np.ones(len(cycles)))[0].clip(0)
    names = "arithmetic", "outputs", "blocks", "inputs", "weights"
    return {name: round(float(value), 3) for name, value in zip(names, fitted, strict=True)}


if __name__ == "__main__":
    print(train(sys.argv[1:]))
