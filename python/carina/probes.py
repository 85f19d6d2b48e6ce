"""Writes small networks, with firmware that times them on a board and checks their results.

Every network is there as the `conservative` pipeline compiles it, and again for each technique
that it can show, with that one turned on. If only the second fails, the technique is at fault.
"""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

from carina.command_line import set_flags
from carina.program import run_program
from carina.testing.builder import Builder
from carina.testing.graph_builder import Value
from carina.testing.tosa_builder import TosaBuilder
from carina.testing.tosa_builder import Value as TosaValue

_SMALLEST = ("scheduler.goal=size", "scheduler.max_strips=1")
_UNPROVEN = ("proven_only=false",)


def _arithmetic(b: Builder) -> Value:
    return b.conv(b.input((1, 24, 24, 32)), 32, kernel=3)


def _weights(b: Builder) -> Value:
    return b.fully_connected(b.input((1, 256)), 128)


def _few_weights(b: Builder) -> Value:
    return b.fully_connected(b.input((1, 16)), 16)


def _maps(b: Builder) -> Value:
    return b.op("ADD", b.input((1, 24, 24, 32)), b.input((1, 24, 24, 32)))


def _small_jobs(b: Builder) -> Value:
    x = b.input((1, 4, 4, 16))
    for _ in range(12):
        x = b.op("ADD", b.pool("MAX", x, 2, 1, padding="SAME"), x)
    return x


def _chain(b: Builder) -> Value:
    x = b.depthwise(b.conv(b.input((1, 48, 24, 8)), 40, kernel=3))
    return b.conv(b.depthwise(b.conv(x, 24)), 8)


def _prefetch(b: Builder) -> Value:
    x = b.input((1, 8, 8, 64))
    for _ in range(4):
        x = b.depthwise(b.conv(x, 96))
    return x


def _stem(b: Builder) -> Value:
    return b.conv(b.input((1, 33, 33, 3)), 16, kernel=3, stride=2, padding="VALID")


def _swap(b: Builder) -> Value:
    x = b.op("TRANSPOSE", b.conv(b.input((1, 12, 9, 16)), 16), [0, 2, 1, 3])
    return b.conv(x, 8, kernel=3)


def _products(b: Builder) -> Value:
    left, right = (b.input((1, 12, 16), "int8", (0.05, -128)) for _ in range(2))
    return b.op("BATCH_MATMUL", left, right, adj_y=True)


def _sum(b: Builder) -> Value:
    return b.op("TANH", b.op("MEAN", b.input((1, 20, 20, 64)), [3], keep_dims=True))


def _upscale(b: Builder) -> Value:
    x = b.conv(b.input((1, 40, 16, 4)), 32, kernel=3)
    return b.conv(b.op("RESIZE_BILINEAR", x, [80, 32]), 2, kernel=3)


def _phases(b: Builder) -> Value:
    x = b.conv(b.input((1, 24, 24, 8)), 16, kernel=3)
    return b.conv(b.transpose_conv(x, 16, kernel=3, stride=2), 8)


def _scatter(b: TosaBuilder) -> TosaValue:
    rows = b.slice(b.input((1, 9, 40)), (0, 0, 8), (1, 9, 16))
    made = b.op("SCATTER", rows, b.constant([[7, 2]], "int32"), b.input((1, 2, 16)))
    return b.concat([made, b.input((1, 9, 16))], 2)


@dataclass(frozen=True)
class Network:
    """What builds one, the settings of all its probes, and those that turn on each technique."""

    build: Callable[[Any], Any]
    settings: Sequence[str] = ()
    techniques: dict[str, Sequence[str]] = field(default_factory=dict)
    #: If it is a TOSA graph: the operator in it that only some chips have.
    tosa_operator: str = ""


_OVERLAP = ("encoder.block_dependency=address",)
NETWORKS = (
    Network(_arithmetic),
    Network(_weights),
    Network(_few_weights),
    Network(_maps),
    Network(_small_jobs),
    Network(
        _chain,
        _SMALLEST,
        {
            "tight_rings": ["scheduler.tight_rings=true"],
            "dense_rings": ["scheduler.dense_rings=true"],
            "overwritten_rows": ["scheduler.overwrite_rows=true"],
            "overlapped_jobs": _OVERLAP,
        },
    ),
    Network(_prefetch, (), {"overlapped_jobs": _OVERLAP, "queued_transfers": _OVERLAP + _UNPROVEN}),
    Network(_stem, (), {"overlapping_pixels": _UNPROVEN}),
    Network(_swap, (), {"transposed_input": _UNPROVEN}),
    Network(_products, (), {"wide_zero_point": _UNPROVEN}),
    Network(_sum, (), {"through_a_table": _UNPROVEN}),
    Network(_upscale, _SMALLEST, {"across_tiles": _UNPROVEN}),
    Network(_phases, (), {"queued_transfers": _UNPROVEN}),
    Network(_scatter, (), {"strided_transfer": _UNPROVEN}, "SCATTER"),
)


@dataclass(frozen=True)
class _Probe:
    source: Path
    technique: str
    settings: Sequence[str]


def _probes_that_differ(network: Network, folder: Path, flags: Sequence[str]) -> Iterator[_Probe]:
    """A technique that changes no command on this board must not be said to pass there."""
    builder, suffix = (TosaBuilder(), "tosa") if network.tosa_operator else (Builder(), "tflite")
    seen = set()
    content = builder.build(network.build(builder))
    for technique, more in {"": (), **network.techniques}.items():
        source = folder / f"{f'{network.build.__name__}_{technique}'.strip('_')}.{suffix}"
        source.write_bytes(content)
        probe = _Probe(source, technique, (*network.settings, *more))
        trial = folder / "trial.tflite"
        run_program("compile", source, *flags, *set_flags(probe.settings), "-o", trial)
        if (commands := run_program("inspect", "--commands", trial)) not in seen:
            seen.add(commands)
            yield probe


def write_probes(folder: Path, board: str, settings: Sequence[str] = ()) -> list[str]:
    """Writes the compiled probes to `folder`, and their C to `folder`/firmware; gives the names."""
    flags = ["--quiet", "--pipeline=conservative", f"--board={board}", "--set=runtime=driver"]
    flags += set_flags([*settings, "output_format=tflite"])
    with tempfile.TemporaryDirectory(prefix="carina-") as temporary:
        sources, made = Path(temporary), Path(temporary, "made")
        manual = run_program("operators", f"--board={board}")
        networks = (
            x for x in NETWORKS if not x.tosa_operator or f"TOSA: {x.tosa_operator}" in manual
        )
        probes = [each for net in networks for each in _probes_that_differ(net, sources, flags)]
        flags += set_flags(f"{x.source.stem}:{each}" for x in probes for each in x.settings)
        flags += set_flags(["exporters.c.self_test=true", "exporters.c.name=probes"])
        firmware = made / "firmware"
        models = [probe.source for probe in probes]
        run_program("compile", *models, *flags, "-o", made, "--emit-c", firmware)
        rows = (f'PROBE({each.source.stem}_carina, "{each.technique}")\n' for each in probes)
        (firmware / "probes.inc").write_text("".join(rows))
        for name in ("probes.c", "probes.h"):
            (firmware / name).write_bytes((resources.files("carina") / name).read_bytes())
        shutil.copytree(made, folder, dirs_exist_ok=True)
    return [model.stem for model in models]
