"""The simulator and the checker against the outside world: hardware's vectors and Vela's output.

`python -m bench.instruments` does the same for the whole corpus.
"""

from pathlib import Path

import numpy as np
import pytest
from stream_patches import PMU_MASK, commands, moved, patched

from bench.local_vela import CORES, compile_with_vela
from bench.vela_arithmetic import VelaReferences
from carina import tflite, values
from carina.testing.accelerators import U55_AND_U65, U85
from carina.testing.builder import Builder
from carina.verification import compare, verify

DMA_WAIT, KERNEL_WAIT = 0x011, 0x012
OFM_BLK_HEIGHT_M1, BLOCKDEP = 0x116, 0x12F
IFM_BASE0, OFM_BASE0, WEIGHT_BASE = 0x4000, 0x4010, 0x4020


def eight_bit_model() -> bytes:
    """Every kind of kernel, a table and both traversals, with inner tensors as outputs."""
    b = Builder(1)
    x = b.input((1, 14, 11, 3))
    first = b.conv(x, 24, kernel=(9, 3), activation="RELU")
    deep = b.conv(b.depthwise(first, kernel=3, dilation=2), 40, kernel=3, stride=2)
    pooled = b.pool("AVERAGE", deep, 3, 1, padding="SAME")
    mixed = b.op("SUB", b.op("MUL", deep, b.pool("MAX", deep, (7, 6), 1)), pooled)
    wide = b.transpose_conv(b.op("HARD_SWISH", b.conv(mixed, 9, kernel=1)), 5, kernel=3, stride=2)
    scores = b.op("SOFTMAX", b.op("MEAN", wide, [1, 2]), beta=1.0)
    return b.build(first, pooled, mixed, wide, scores)


def sixteen_bit_model() -> bytes:
    """Wide accumulators, the built-in curves and the interpolating table."""
    b = Builder(2)
    x = b.input((1, 6, 7, 20), "int16")
    y = b.conv(b.depthwise(x, kernel=3), 18, kernel=3)
    curves = [b.op(kind, y) for kind in ("TANH", "LOGISTIC")]
    return b.build(y, *curves, b.op("ADD", y, curves[0]), b.op("SOFTMAX", y, beta=1.0))


@pytest.mark.parametrize(
    "name",
    [
        *("kws_cnn_small_u55_128", "kws_cnn_small_u55_256", "person_detect_u55_256"),
        *("kws_cnn_small_u85_256", "kws_micronet_m_u85_512", "rnnoise_u85_256", "rnnoise_u85_512"),
        *("yolo_fastest_face_u85_256", "yolo_fastest_face_u85_512"),
    ],
)
def test_hardware_vectors_come_out_byte_for_byte(carina, shared, tmp_path, name):
    folder = shared / "golden" / name
    inputs, expected = (sorted(folder.glob(f"{side}?.bin")) for side in ("input", "expected"))
    outputs = [tmp_path / each.name for each in expected]
    carina("check", folder / "model.tflite")
    carina("run", folder / "model.tflite", "--input", *inputs, "--output", *outputs)
    assert expected
    assert [each.read_bytes() for each in outputs] == [each.read_bytes() for each in expected]


@pytest.mark.parametrize(
    ("make", "target", "core"),
    [(eight_bit_model, each, core) for each in U55_AND_U65 for core in CORES]
    + [(sixteen_bit_model, each, core) for each in ("u55-32", "u65-512") for core in CORES]
    + [(make, each, "c++") for make in (eight_bit_model, sixteen_bit_model) for each in U85],
)
def test_velas_output_passes_and_is_exact(carina, model_file, tmp_path, core, make, target):
    source = model_file(make())
    compiled = compile_with_vela(source, tmp_path, core, target)
    assert tflite.operator_types(tflite.load(compiled)) == [tflite.NPU_OPERATOR]
    carina("check", compiled)
    model = tflite.load(source)
    references = VelaReferences(model, values.random_inputs(model, values.INPUT_KINDS))
    result = compare(references.of(compiled, core), compiled)
    assert result.exact, str(result)


def chain_by_vela(folder: Path, accelerator: str) -> tuple[Path, Path]:
    """A chain of convolutions, and Vela's compilation of it, which stages the weights by DMA."""
    b = Builder(3)
    x = b.input((1, 12, 12, 16))
    for depth in (32, 64, 32, 16):
        x = b.conv(x, depth, kernel=3)
    (source := folder / "chain.tflite").write_bytes(b.build(x))
    return source, compile_with_vela(source, folder, "c++", accelerator)


@pytest.fixture(scope="module")
def chain(tmp_path_factory) -> tuple[Path, Path]:
    return chain_by_vela(tmp_path_factory.mktemp("chain"), "u55-128")


@pytest.fixture(scope="module")
def chain_on_u85(tmp_path_factory) -> tuple[Path, Path]:
    return chain_by_vela(tmp_path_factory.mktemp("chain"), "u85-256")


MUTATIONS = {
    "outside-region": (OFM_BASE0, lambda content, at: moved(content, at, 1 << 20)),
    "alignment": (WEIGHT_BASE, lambda content, at: moved(content, at, 4)),
    "weight-stream": (WEIGHT_BASE, lambda content, at: moved(content, at, -16)),
    "missing-dma-wait": (DMA_WAIT, lambda content, at: patched(content, at, "<I", PMU_MASK)),
    "missing-kernel-wait": (KERNEL_WAIT, lambda content, at: patched(content, at, "<I", PMU_MASK)),
    "shram-layout": (OFM_BLK_HEIGHT_M1, lambda content, at: patched(content, at + 2, "<H", 31)),
}


@pytest.mark.parametrize("chip", ["chain", "chain_on_u85"])
@pytest.mark.parametrize("rule", MUTATIONS)
def test_a_mutation_is_caught_wherever_it_is_made(carina, model_file, request, chip, rule):
    content, (opcode, mutate) = request.getfixturevalue(chip)[1].read_bytes(), MUTATIONS[rule]
    rule = "block" if (chip, rule) == ("chain_on_u85", "shram-layout") else rule
    places = [place for place, _ in commands(content, opcode)]
    assert places
    for place in places:
        done = carina("check", model_file(mutate(content, place)), check=False)
        assert done.returncode == 1
        assert f"[{rule}]" in done.stdout


@pytest.mark.parametrize("accelerator", ["u55-128", "u85-256"])
def test_a_raised_block_dependency_is_caught(carina, model_file, tmp_path, accelerator):
    b = Builder()
    source = model_file(b.build(b.conv(b.conv(b.input((1, 4, 4, 8)), 8, kernel=3), 8, kernel=3)))
    content = compile_with_vela(source, tmp_path, "c++", accelerator).read_bytes()
    place, value = list(commands(content, BLOCKDEP))[-1]
    assert value == 0
    done = carina("check", model_file(patched(content, place + 2, "<H", 1)), check=False)
    assert done.returncode == 1
    assert "at most 0 is safe [block-dependency]" in done.stdout


def test_a_legal_but_wrong_address_shows_in_the_values(model_file, chain):
    source, compiled = chain
    assert verify(source, compiled, inferences=7).exact
    place, _ = next(commands(compiled.read_bytes(), IFM_BASE0))
    assert not verify(source, model_file(moved(compiled.read_bytes(), place, 16)), inferences=7).ok


def _plan(model, tensor, offset):
    entry = next(each for each in model.metadata if each.name == tflite.OFFSETS_ENTRY.encode())
    words = np.frombuffer(bytes(model.buffers[entry.buffer].data), np.int32).copy()
    words[3 + tensor] = offset
    model.buffers[entry.buffer].data = words.view(np.uint8)


BREACHES = {
    "01 04 01": lambda model, op, tensors: setattr(op, "customOptions", [2, 4, 1]),
    "must be uint8": lambda model, op, tensors: setattr(tensors[op.inputs[2]], "type", 9),
    "lacks a tensor": lambda model, op, tensors: setattr(op, "inputs", op.inputs[:3]),
    "multiple of 16": lambda model, op, tensors: _plan(model, op.inputs[4], 8),
    "no offset": lambda model, op, tensors: _plan(model, op.outputs[0], -1),
    "covers only": lambda model, op, tensors: _plan(model, op.outputs[0], 1 << 20),
}


@pytest.mark.parametrize("message", BREACHES)
def test_a_file_that_the_runtime_would_refuse_is_refused(
    error_of, carina, model_file, chain, message
):
    model = tflite.load(chain[1])
    carina("check", model_file(tflite.serialise(model)))
    BREACHES[message](model, model.subgraphs[0].operators[0], model.subgraphs[0].tensors)
    assert message in error_of("check", model_file(tflite.serialise(model)))


def test_both_payloads_hold_the_same_operations(carina, chain, tmp_path):
    source, first = chain
    second = compile_with_vela(source, tmp_path, "c++", "u55-128", flags=["--cop-format", "COP2"])
    listings = [carina("inspect", path).stdout.partition("commands\n") for path in (first, second)]
    assert "COP2" in listings[1][0]
    assert "CONV 3x3" in listings[0][2]
    assert listings[0][2] == listings[1][2]
    assert verify(source, second, inferences=7).exact
