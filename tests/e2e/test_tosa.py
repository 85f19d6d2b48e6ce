"""TOSA graphs compile exactly: ExecuTorch's exports, random graphs, Arm's cases, and fusions."""

import re
from pathlib import Path

import numpy as np
import pytest

from bench import tosa_cases
from carina import raw, tosa, values
from carina.machine import Machine
from carina.testing.accelerators import U85, accelerator_flags
from carina.testing.conformance import Campaign, describe, run_campaign
from carina.testing.tosa_builder import BILINEAR, TosaBuilder
from carina.testing.tosa_generator import TOSA_OPERATORS, generate_tosa
from carina.verification import parse_source

CORPUS = Path(__file__).resolve().parents[3] / "shared/tosa"
EXPORTS = sorted(CORPUS.glob("*/*.tosa"))
BATCH = 40


@pytest.mark.parametrize("source", EXPORTS or [None], ids=lambda path: path and path.stem)
def test_an_export_is_exact_and_legal(carina, shared, tmp_path, source):
    """The expected values come with the corpus, so this does not rest on `verify`."""
    known = np.load(source.with_suffix(".npz"))
    inputs, outputs = (
        [known[f"{side}_{n}"] for n in range(sum(key.startswith(side) for key in known))]
        for side in ("input", "output")
    )
    for accelerator in U85 if source.stem.endswith("_u85") else ("u55-128", "u65-256", "u85-256"):
        for goal in ("speed", "size"):
            path = tmp_path / f"{accelerator}-{goal}.npz"
            carina(
                "compile", source, *accelerator_flags(accelerator), "--pipeline", goal, "-o", path
            )
            machine = Machine(raw.load_compiled(path), path)
            assert machine.simulator(0).check(0) == [], path.name
            for actual, expected in zip(machine(inputs), outputs, strict=True):
                assert actual.shape[6 - expected.ndim :] == expected.shape
                assert actual.tobytes() == expected.tobytes(), path.name


@pytest.mark.parametrize("first", range(0, 120, BATCH))
def test_random_graphs(first, tmp_path):
    results = run_campaign(Campaign(range(first, first + BATCH), tosa=True))
    assert not results.failures, describe(results, tmp_path)
    assert results.skipped == []
    assert results.passed >= 0.9 * BATCH


def test_equal_seeds_give_equal_graphs():
    assert generate_tosa(7) == generate_tosa(7) != generate_tosa(8)


def test_every_operator_can_be_generated():
    for kind in TOSA_OPERATORS:
        assert kind in [each.kind for each in tosa.parse(generate_tosa(0, [kind])).operators]


def test_graphs_are_valid_on_every_kind_of_input_and_seldom_saturated():
    varied = []
    for seed in range(1000, 1025):
        model, make_reference = parse_source(generate_tosa(seed))
        noise, *_ = make_reference(model, values.random_inputs(model, 7)).expectations()
        varied += [len(np.unique(each)) > 8 for each in noise.outputs if each.size > 100]
    assert np.mean(varied) > 0.7


def test_a_sample_of_arms_conformance_cases(tmp_path):
    cases = tosa_cases.generate(tmp_path, TOSA_OPERATORS, most=2, seed=0, side=8)
    verdicts = {case.name: verdict for case, _, verdict in tosa_cases.verdicts(cases)}
    assert {name: text for name, text in verdicts.items() if text.startswith("FAILED")} == {}
    assert list(verdicts.values()).count("exact") >= 0.85 * 2 * len(TOSA_OPERATORS)


def convolution(b, x):
    y = b.clamp(b.narrow(b.conv("CONV2D", x, 8, (3, 3), pad=[1] * 4), x.dtype), -100, 100)
    return b.table(y, b.noise([256], (-128, 127))) if x.dtype == "int8" else y


def transposed_convolution(b, x):
    return b.narrow(b.conv("TRANSPOSE_CONV2D", x, 2, (2, 2), stride=(2, 2)))


def addition(b, x):
    y = b.input(x.shape, zero_point=-7)
    total = b.binary("ADD", b.rescale(x, 2**19, "int32"), b.rescale(y, 0.37 * 2**19, "int32"))
    return b.clamp(b.narrow(total, zero_point=5), 5, 127)


def broadcast_difference(b, x):
    """For a U55, ExecuTorch repeats an operand after it has widened it."""
    y = b.tile(b.rescale(b.input((1, 1, 32, 8)), 0.6 * 2**19, "int32"), (1, 32, 1, 1))
    return b.narrow(b.binary("SUB", b.rescale(x, 2**19, "int32"), y))


def product(b, x):
    y = b.rescale(b.input(x.shape, x.dtype), 1, "int32")
    return b.narrow(b.binary("MUL", b.rescale(x, 1, "int32"), y), x.dtype)


def square(b, x):
    wide = b.rescale(x, 1, "int32")
    return b.narrow(b.binary("MUL", wide, wide))


def mean(b, x):
    return b.narrow(b.reduce("REDUCE_SUM", b.reduce("REDUCE_SUM", b.rescale(x, 1, "int32"), 1), 2))


def channel_sum(b, x):
    return b.narrow(b.reduce("REDUCE_SUM", b.rescale(x, 1, "int32"), 3))


def wide_table(b, x):
    return b.rescale(b.table(x, np.tanh(np.linspace(-3, 3, 513)) * 32767), 2**-7, "int16")


def prelu(b, x):
    slope = b.rescale(b.constant([[[[90]]]], "int8"), 1, "int32")
    below = b.narrow(b.binary("MUL", b.rescale(b.clamp(x, -128, 3), 1, "int32"), slope))
    above = b.rescale(b.clamp(x, 3, 127), 2**19, "int32")
    return b.narrow(b.binary("ADD", above, b.rescale(below, 0.2 * 2**19, "int32")))


def transposes_that_cancel(b, x):
    y = b.transpose(
        b.table(b.transpose(x, (0, 3, 1, 2)), b.noise([256], (-128, 127))), (0, 2, 3, 1)
    )
    return b.narrow(b.conv("CONV2D", y, 8))


def trimmed_convolution(b, x):
    y = b.slice(x, (0, 0, 0, 0), (1, 31, 31, 8))
    return b.narrow(b.conv("CONV2D", y, 8, (3, 3), stride=(2, 2)))


def bilinear(b, x):
    lists = (b.constant(each, "shape") for each in ((4, 2, 4, 2), (-1, -1), (1, 1)))
    y = b.op(
        "RESIZE",
        x,
        *lists,
        shape=(1, 64, 64, 8),
        dtype="int32",
        bounds=(-2048, 2048),
        mode=BILINEAR,
    )
    return b.rescale(y, 1 / 16)


@pytest.mark.parametrize(
    ("pattern", "dtype", "most_jobs"),
    [
        (convolution, "int8", 1),
        (convolution, "int16", 1),
        (transposed_convolution, "int8", 4),
        (addition, "int8", 1),
        (broadcast_difference, "int8", 2),
        (product, "int8", 1),
        (product, "int16", 1),
        (square, "int8", 1),
        (mean, "int8", 1),
        (channel_sum, "int8", 1),
        (wide_table, "int16", 1),
        (prelu, "int8", 1),
        (transposes_that_cancel, "int8", 2),
        (trimmed_convolution, "int8", 1),
        (bilinear, "int8", 20),
    ],
)
def test_a_pattern_is_fused(carina, compile_tosa, pattern, dtype, most_jobs):
    b = TosaBuilder()
    x = b.input((1, 32, 32, 8), dtype, 3 if dtype == "int8" else 0)
    compiled = compile_tosa(b.build(pattern(b, x)), "--pipeline", "greedy")
    listing = carina("inspect", compiled).stdout
    assert "int32" not in listing
    assert 1 <= len(re.findall("^ +OFM ", listing, re.MULTILINE)) <= most_jobs, listing


@pytest.mark.parametrize("accelerator", ["u55-128", "u85-256"])
def test_an_int48_resize_may_be_rescaled_to_int32(compile_tosa, accelerator):
    b = TosaBuilder()
    lists = (b.constant(each, "shape") for each in ([4, 2, 4, 2], [-1, -1], [1, 1]))
    wide = {"dtype": "int48", "bounds": (-(2**19), 2**19), "mode": BILINEAR}
    y = b.op("RESIZE", b.input((1, 3, 5, 8), "int16"), *lists, shape=(1, 6, 10, 8), **wide)
    content = b.build(b.rescale(y, 0.06, "int32", scale32=False))
    assert compile_tosa(content, *accelerator_flags(accelerator)).exists()
