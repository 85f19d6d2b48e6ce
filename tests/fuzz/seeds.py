"""Writes a fuzzer's first inputs: `seeds.py TARGET FOLDER` fills FOLDER/corpus."""

import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ethosu import mlw_codec

from carina import tflite
from carina.errors import CarinaError
from carina.program import run_program
from carina.testing.accelerators import ACCELERATORS, accelerator_flags
from carina.testing.builder import Builder
from carina.testing.generator import OPERATORS, generate
from carina.testing.tosa_generator import TOSA_OPERATORS, generate_tosa

ROOT = Path(__file__).resolve().parents[2]
LARGEST_MODEL = 8192
STREAM_START = 32


def models(_: Path, seeds_each: int = 3) -> Iterator[bytes]:
    """Yields small generated models: some for each operator, and some that mix them."""
    for seed in range(seeds_each):
        for number, operator in enumerate(OPERATORS):
            for chosen in ([operator], []):
                try:
                    content = generate(seed * len(OPERATORS) + number, chosen)
                except CarinaError:
                    continue
                if len(content) <= LARGEST_MODEL:
                    yield content


def sources(folder: Path) -> Iterator[bytes]:
    """Yields those, and small TOSA graphs of each operator."""
    yield from models(folder)
    for seed, operator in enumerate(TOSA_OPERATORS * 3):
        if len(content := generate_tosa(seed, [operator])) <= LARGEST_MODEL:
            yield content


def streams(folder: Path) -> Iterator[bytes]:
    """Yields compiled models, their payloads, and their commands behind an accelerator's number."""
    with tempfile.TemporaryDirectory() as scratch:
        source, compiled = Path(scratch, "source.tflite"), Path(scratch, "compiled.tflite")
        for number, content in enumerate(models(folder, 1)):
            choice = number % len(ACCELERATORS)
            source.write_bytes(content)
            run_program("compile", source, *accelerator_flags(ACCELERATORS[choice]), "-o", compiled)
            model = tflite.load(compiled)
            graph = model.subgraphs[0]
            for operator in graph.operators:
                if tflite.operator_type(model, operator) == tflite.NPU_OPERATOR:
                    payload = tflite.constant_of(model, graph.tensors[operator.inputs[0]]).tobytes()
                    yield compiled.read_bytes()
                    yield payload
                    yield struct.pack("<I", choice) + payload[STREAM_START:]
                    break


def weights(_: Path) -> Iterator[bytes]:
    """Yields streams from Vela's compressor, each behind its count."""
    rng = np.random.default_rng(0)
    for count in (1, 40, 300, 2000):
        for spread in (0.5, 3, 30, 200):
            for density in (1, 0.4, 0.02):
                values = rng.normal(0, spread, count) * (rng.random(count) < density)
                stream = mlw_codec.encode(values.round().clip(-255, 255).astype(int).tolist())
                yield struct.pack("<H", count) + bytes(stream)
                yield bytes(stream) + rng.bytes(16)


def write_subject(folder: Path) -> Path:
    """Writes the model that schedules and pipelines are tried on: it has a fork and a table."""
    b = Builder()
    x = b.conv(b.input((1, 12, 4, 3)), 8, kernel=3)
    y = b.conv(b.depthwise(b.op("TANH", b.conv(x, 32, kernel=1)), kernel=3), 8, kernel=1)
    (path := folder / "model.tflite").write_bytes(b.build(b.pool("MAX", b.op("ADD", x, y))))
    return path


def schedules(folder: Path) -> Iterator[bytes]:
    """Yields what each shipped pipeline decides, and schedules with strips."""
    model, saved = write_subject(folder), folder / "saved.yaml"
    for pipeline in sorted((ROOT / "configs/pipelines").glob("*.yaml")):
        flags = ["--pipeline", pipeline.stem, "--save-schedule", saved]
        run_program("compile", model, *flags, "-o", folder / "compiled.tflite")
        yield saved.read_bytes()
    saved.write_text("version: 1\nstrips: [{count: 2, bands: 3, tasks: ['1.0', '3.0', '4.0']}]\n")
    run_program(
        "compile", model, "--schedule", saved, "--save-schedule", folder / "cut.yaml", "-o", folder
    )
    yield from (saved.read_bytes(), (folder / "cut.yaml").read_bytes())


def pipelines(folder: Path) -> Iterator[bytes]:
    """Yields every YAML file that comes with Carina."""
    write_subject(folder)
    for part in ("configs", "examples"):
        yield from (path.read_bytes() for path in sorted((ROOT / part).rglob("*.yaml")))


TARGETS = {
    "stream": streams,
    "weights": weights,
    "model": sources,
    "schedule": schedules,
    "pipeline": pipelines,
}


def main(target: str, folder: Path) -> None:
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target](folder)):
        (corpus / f"seed{number}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
