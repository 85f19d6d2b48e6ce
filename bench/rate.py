"""How many small candidates a second the Python package compiles on one core."""

import time

import carina
from carina.testing.builder import Builder


def _candidate(seed: int) -> bytes:
    """A classifier of eleven layers, as an architecture search might propose it."""
    b = Builder(seed)
    x = b.conv(b.input((1, 32, 32, 3)), 16, 3, 2)
    for block in range(4):
        x = b.conv(b.depthwise(x, 3, 1 + block % 2), 16 + 8 * ((seed + block) % 5))
    return b.build(b.fully_connected(b.op("MEAN", x, [1, 2]), 10))


def main() -> None:
    """Prints the rate of each pipeline."""
    candidates = [_candidate(seed) for seed in range(100)]
    for pipeline in ("greedy", "speed"):
        start = time.perf_counter()
        for model in candidates:
            carina.compile(model, pipeline=pipeline, jobs=1)
        print(f"{pipeline}: {len(candidates) / (time.perf_counter() - start):.0f} a second")


if __name__ == "__main__":
    main()
