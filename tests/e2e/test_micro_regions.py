"""Regions and shared arenas in the real TFLite Micro, through the functions of --emit-cpp."""

import ctypes
import subprocess

import numpy as np
import pytest

from carina import tflite, values
from carina.litert import LiteRtModel
from carina.testing.builder import Builder
from carina.testing.driver import bytes_at
from carina.testing.micro import Firmware, MicroModel, junk_arena
from carina.testing.micro_library import aligned_bytes
from carina.testing.micro_trial import HeaderArena


def library(folder, exports: str) -> ctypes.CDLL:
    """Builds the sources with some C functions over them, each of which returns a size_t."""
    header = next(folder.glob("*_carina.hpp")).name
    (folder / "exports.cpp").write_text(f'#include "{header}"\nextern "C" {{{exports}}}')
    flags = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o", folder / "a.so"]
    subprocess.run(["g++", *flags, *folder.glob("*.cpp")], check=True)
    return ctypes.CDLL(str(folder / "a.so"))


def call(code: ctypes.CDLL, name: str, *arguments: int) -> int:
    return ctypes.CFUNCTYPE(ctypes.c_size_t, *[ctypes.c_size_t] * len(arguments))((name, code))(
        *arguments
    )


def file_of(code: ctypes.CDLL, name: str):
    return bytes_at(call(code, name, 0), call(code, name, 1))


def model_export(name: str) -> str:
    both = f"size ? {name}_carina::model_bytes : size_t({name}_carina::model)"
    return f"size_t {name}(size_t size) {{ return {both}; }}"


def two_calls() -> bytes:
    b = Builder()
    return b.build(b.conv(b.on_cpu(b.conv(b.input((1, 12, 12, 3)), 16, 3)), 8, 3))


def recurrent(seed: int) -> bytes:
    b = Builder(seed)
    return b.build(b.op("MEAN", b.svdf(b.input((4, 12)), 40, 5), [0]))


@pytest.mark.parametrize("board", ["corstone-300", "corstone-320"])
def test_a_file_with_regions_runs_as_it_is(compile_and_verify, tmp_path, board):
    flags = [
        "--separate-io",
        "--resident",
        "1KiB",
        "--set",
        "memory.banks.tcm={size: 3 KiB, read_latency: 1}",
    ]
    compiled = compile_and_verify(two_calls(), "--board", board, *flags, "--emit-cpp", "c")
    source = tflite.load(compiled.source)
    with MicroModel(compiled.path, HeaderArena.read(tmp_path / "c").total_bytes) as model:
        for inputs in values.random_inputs(source, 3):
            assert np.array_equal(model(inputs), LiteRtModel(source)(inputs))


def test_the_drivers_hook_moves_constants_commands_inputs_and_outputs(carina, tmp_path):
    (tmp_path / "net.tflite").write_bytes(two_calls())
    carina("compile", "net.tflite", "--separate-io", "--resident", "auto", "--emit-cpp", "c")
    code = library(
        tmp_path / "c",
        model_export("net")
        + """
        using namespace net_carina;
        const size_t sizes[] = {arena_bytes, resident_bytes, inputs_bytes, outputs_bytes};
        size_t size(size_t i) { return sizes[i]; }
        size_t copy(void* sram) { return copy_resident(sram), 0; }
        size_t hook(size_t address, size_t index, void* resident, void* from, void* to) {
            return remap(address, int(index) - 1, {resident, from, to});
        }""",
    )
    arena, sram, frame, results = (aligned_bytes(call(code, "size", i), 32) for i in range(4))
    firmware = Firmware(file_of(code, "net"), arena)
    firmware.run("AllocateTensors")
    call(code, "copy", sram.ctypes.data)
    given = [each.ctypes.data for each in (sram, frame, results)]
    firmware.driver.remap = lambda address, index: call(code, "hook", address, index + 1, *given)
    source = tflite.parse(two_calls())
    for (picture,) in values.random_inputs(source, 3):
        frame[: picture.size] = picture.view(np.uint8).flat
        firmware.run("Invoke")
        (expected,) = LiteRtModel(source)([picture])
        assert results[: expected.size].tobytes() == expected.tobytes()
        assert frame[: picture.size].tobytes() == picture.tobytes()
    assert all(0 <= firmware.driver.addresses[index] - given[0] < sram.size for index in (-1, 7))


@pytest.mark.parametrize("on_cpu", ["[]", "[MEAN]"])
def test_models_share_an_allocator_and_keep_their_state(carina, tmp_path, on_cpu):
    b = Builder()
    contents = {
        "a": recurrent(0),
        "b": b.build(b.op("MEAN", b.conv(b.input((1, 9, 9, 3)), 64), [1])),
        "c": recurrent(1),
    }
    for name, content in contents.items():
        (tmp_path / f"{name}.tflite").write_bytes(content)
    carina(
        "compile",
        *(f"{name}.tflite" for name in contents),
        "--emit-cpp",
        "s",
        "--set",
        f"architecture.cpu_operators={on_cpu}",
    )
    code = library(
        tmp_path / "s",
        "".join(map(model_export, contents))
        + """
        size_t size() { return models_carina::arena_bytes; }
        size_t reset(void* arena) { return models_carina::reset_state(arena), 0; }""",
    )
    arena, allocator, interpreters = junk_arena(call(code, "size")), 0, {}
    for name in contents:
        interpreters[name] = Firmware(file_of(code, name), arena, allocator)
        allocator = interpreters[name].allocator
        interpreters[name].run("AllocateTensors")
    call(code, "reset", arena.ctypes.data)
    sources = {name: tflite.parse(content) for name, content in contents.items()}
    references = {name: LiteRtModel(source) for name, source in sources.items()}
    for turn in range(6):
        for name, source in sources.items():
            (inputs,) = values.random_inputs(source, 1, turn)
            assert np.array_equal(interpreters[name].infer(inputs), references[name](inputs))


def test_the_self_test_of_a_model_with_cpu_operators_is_what_the_runtime_gives(carina, tmp_path):
    b = Builder()
    x = b.conv(
        b.on_cpu(b.conv(b.op("QUANTIZE", b.input((1, 6, 6, 3), "float32"), dtype="int8"), 8)), 4
    )
    (tmp_path / "net.tflite").write_bytes(b.build(b.op("DEQUANTIZE", x, dtype="float32")))
    carina("compile", "net.tflite", "--emit-cpp", "c", "--set", "exporters.cpp.self_test=true")
    code = library(
        tmp_path / "c",
        """}
        #include "net_carina_self_test.hpp"
        using namespace net_carina;
        extern "C" {
        size_t sample(size_t i) { return size_t((i ? test_outputs : test_inputs)[0]); }""",
    )
    given, expected = (
        bytes_at(call(code, "sample", i), size).view(np.float32)
        for i, size in enumerate((432, 576))
    )
    with MicroModel(tmp_path / "net_carina.tflite") as model:
        (found,) = model([given.reshape(1, 6, 6, 3)])
    assert np.array_equal(found.flatten(), expected)
    assert len(np.unique(expected)) > 30
