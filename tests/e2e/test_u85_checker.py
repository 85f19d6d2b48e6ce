"""Each of the U85's own rules is broken by one change to a stream that Vela wrote."""

import pytest
from stream_patches import PMU_MASK, commands, patched

from bench.local_vela import compile_with_vela
from carina.testing.builder import Builder

CONV, ELEMENTWISE, DMA_WAIT, KERNEL_WAIT, BRANCH = 0x002, 0x006, 0x011, 0x012, 0x4100
IFM_PAD_RIGHT, IFM_PRECISION, IFM_UPSCALE, IFM_REGION = 0x102, 0x105, 0x107, 0x10F
OFM_PRECISION, OFM_BLK_HEIGHT_M1, OFM_BLK_DEPTH_M1, OFM_ZERO_POINT = 0x114, 0x116, 0x117, 0x118
ACC_FORMAT, WEIGHT_FORMAT, SCALE_LENGTH = 0x124, 0x12E, 0x4023
CHAINED, KEEPS = 0x8000, 0x40


def residual(b):
    x = b.conv(b.input((1, 8, 8, 16)), 32, kernel=3)
    return b.conv(b.op("ADD", b.conv(x, 32), x), 16)


def long_stride(b):
    return b.conv(b.input((1, 17, 17, 8)), 16, kernel=3, stride=5)


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    def compiled(make):
        b, folder = Builder(), tmp_path_factory.mktemp("vela")
        (source := folder / "model.tflite").write_bytes(b.build(make(b)))
        return compile_with_vela(source, folder, "c++", "u85-256").read_bytes()

    return {make: compiled(make) for make in (residual, long_stride)}


def first(content, opcode, bits=0):
    """Returns the place and parameter of the first such command with all those bits."""
    return next(each for each in commands(content, opcode) if each[1] & bits == bits)


def flipped(opcode, bits, having=0):
    def change(content):
        place, parameter = first(content, opcode, having)
        return patched(content, place + 2, "<H", parameter ^ bits)

    return change


def in_the_chain(opcode, command):
    """Replaces the first such command that follows the kernel which starts the chain."""

    def change(content):
        start = first(content, OFM_PRECISION, CHAINED)[0]
        kernel = next(place for place, _ in commands(content, CONV) if place > start)
        place = next(place for place, _ in commands(content, opcode) if place > kernel)
        return patched(content, place, "<I", command)

    return change


def early_branch(content):
    place = [place for place, _ in commands(content, SCALE_LENGTH)][-1]
    return patched(content, place, "<II", BRANCH, 0)


@pytest.mark.parametrize(
    ("rule", "model", "change"),
    [
        ("chain", residual, flipped(OFM_PRECISION, CHAINED, CHAINED)),
        ("chain", residual, in_the_chain(ELEMENTWISE, KERNEL_WAIT)),
        ("lost-register", residual, in_the_chain(IFM_REGION, PMU_MASK)),
        ("kept-accumulators", long_stride, flipped(ACC_FORMAT, KEEPS, KEEPS)),
        ("branch", residual, early_branch),
        ("block", residual, flipped(OFM_BLK_DEPTH_M1, 1)),
        ("block", residual, flipped(OFM_BLK_HEIGHT_M1, 0x70)),
        ("field-range", residual, flipped(IFM_PAD_RIGHT, 0xC0)),
        ("zero-point", residual, flipped(OFM_ZERO_POINT, 0x1000)),
        ("types", residual, flipped(IFM_PRECISION, 0x8)),
        ("weight-stream", residual, flipped(WEIGHT_FORMAT, 1)),
        ("bad-command", residual, flipped(IFM_UPSCALE, 3)),
        ("reserved-bits", residual, flipped(WEIGHT_FORMAT, 2)),
    ],
)
def test_a_rule_is_broken(carina, model_file, streams, rule, model, change):
    assert f"[{rule}]" not in carina("check", model_file(streams[model])).stdout
    assert f"[{rule}]" in carina("check", model_file(change(streams[model])), check=False).stdout
