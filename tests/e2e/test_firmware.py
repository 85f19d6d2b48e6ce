"""The C++ sources of --emit-cpp: built for a Cortex-M55, and run here on a stand-in interpreter."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from carina import tflite
from carina.litert import LiteRtModel
from carina.testing.builder import Builder

WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
ODD_NAME = '*/ "<script>\\ ??/ =1+1 é\n#error'

# The stand-in has the members of TFLite Micro's classes that the sources use. Its Invoke saves the
# input and loads the output from files.
APPLICATION = """
#include "net_carina_driver.h"
#include "net_carina_self_test.hpp"
#include <stdio.h>
namespace net = net_carina;

static void save(const char* path, const void* data, size_t size) {
    FILE* file = fopen(path, "wb");
    fwrite(data, 1, size, file);
    fclose(file);
}

struct Tensor { struct { char* raw; } data; };
alignas(net::arena_alignment) static char arena[net::arena_bytes];
struct Interpreter {
    Tensor tensor = {{arena}};
    Tensor* input(size_t) { return &tensor; }
    Tensor* output(size_t) { return &tensor; }
    int Invoke() {
        save("input.bin", arena, net::inputs[0].bytes);
        FILE* file = fopen("output.bin", "rb");
        return file && fread(arena, net::outputs[0].bytes, 1, file) == 1 ? 0 : 1;
    }
};
struct Resolver { int AddEthosU() { return 0; } };

static uint64_t read_cycles() { static uint64_t now; return now += 7; }

int main() {
    static_assert(NPU_REGIONCFG_1 == 0 && net::operator_count == 1, "");
    Resolver resolver;
    Interpreter interpreter;
    if (!net::add_operators(resolver) || (uintptr_t)net::model % 16 != 0) return 1;
    save("model.bin", net::model, net::model_bytes);
    save("name.txt", net::outputs[0].name, strlen(net::outputs[0].name));
    save("scale.bin", &net::inputs[0].scale, sizeof(float));
    const net::SelfTestResult result = net::run_self_test(interpreter, read_cycles);
    printf("%d %d %d %d %d", result.passed, result.invoked, (int)result.differing_bytes,
           (int)result.first_byte, (int)result.cycles);
}
"""


def network() -> bytes:
    b = Builder()
    x = b.conv(b.input((1, 16, 16, 3), quantisation=(0.0123, -5)), 16, kernel=3)
    x = b.conv(x, 4, kernel=3, name=ODD_NAME)
    return b.build(x)


@pytest.fixture
def emit(carina, tmp_path):
    def run(*flags: str, model: bytes | None = None, check: bool = True):
        (tmp_path / "net.tflite").write_bytes(model or network())
        return carina("compile", "net.tflite", "--emit-cpp", "sources", *flags, check=check)

    return run


def build(folder: Path, compiler: str, *flags: str) -> None:
    (folder / "main.cpp").write_text(APPLICATION)
    sources = ["main.cpp", *folder.glob("sources/*.cpp")]
    subprocess.run([compiler, *WARNINGS, "-Isources", *flags, *sources], cwd=folder, check=True)


def constant(folder: Path, name: str) -> int:
    header = (folder / "sources/net_carina.hpp").read_text()
    return sum(map(int, re.search(rf" {name} = ([\d +]+);", header)[1].split("+")))


def test_the_sources_build_for_the_board(emit, tmp_path):
    emit("--set", "exporters.cpp.self_test=true")
    section = '-DCARINA_MODEL_ATTRIBUTE=__attribute__((section("nn_model")))'
    cpu = ["-mcpu=cortex-m55", "-mthumb", "-fno-exceptions", "-fno-rtti"]
    build(tmp_path, "arm-none-eabi-g++", *cpu, "-std=c++17", section, "-c")
    listing = ["arm-none-eabi-objdump", "-h", tmp_path / "net_carina.o"]
    sections = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
    (fields,) = (line.split() for line in sections.splitlines() if "nn_model" in line)
    assert int(fields[2], 16) == (tmp_path / "net_carina.tflite").stat().st_size
    assert fields[-1] == "2**5"


def test_the_self_test_passes_only_on_the_reference_output(emit, tmp_path):
    emit("--set", "exporters.cpp.self_test=true")
    build(tmp_path, "g++", "-std=c++11", "-o", "board")

    def run() -> str:
        return subprocess.check_output([tmp_path / "board"], cwd=tmp_path, text=True)

    assert run() == "0 0 0 0 7"
    assert (tmp_path / "model.bin").read_bytes() == (tmp_path / "net_carina.tflite").read_bytes()
    assert (tmp_path / "name.txt").read_bytes() == ODD_NAME.encode()
    assert np.fromfile(tmp_path / "scale.bin", np.float32) == np.float32(0.0123)

    given = np.fromfile(tmp_path / "input.bin", np.int8).reshape(1, 16, 16, 3)
    (expected,) = LiteRtModel(tflite.load(tmp_path / "net.tflite"))([given])
    expected.tofile(tmp_path / "output.bin")
    assert run() == "1 1 0 0 7"
    wrong = expected.flatten()
    wrong[[5, -1]] ^= 1
    wrong.tofile(tmp_path / "output.bin")
    assert run() == "0 1 2 5 7"


def test_the_self_test_takes_a_real_input(emit, tmp_path):
    flags = ["--set", "exporters.cpp.self_test_inputs=[picture.bin]"]
    (tmp_path / "picture.bin").write_bytes(b"\x5a" * 768)
    emit(*flags)
    assert (tmp_path / "sources/net_carina_self_test.cpp").read_text().count("0x5a") >= 768
    (tmp_path / "picture.bin").write_bytes(b"\x5a" * 769)
    assert "exactly 768 bytes" in emit(*flags, check=False).stderr


@pytest.mark.parametrize(
    ("flags", "ports"),
    [
        (["--set", "memory.mode=sram-only"], [0, 0, 0, 0]),
        ([], [1, 1, 0, 0]),
        (["--board", "imx93"], [1, 1, 1, 0]),
    ],
)
def test_sizes_and_ports_follow_the_memory_mode(emit, tmp_path, flags, ports):
    emit(*flags)
    driver = (tmp_path / "sources/net_carina_driver.h").read_text()
    assert [int(selector) // 2 for selector in re.findall(r"#define \w+ +(\d)", driver)] == ports
    compiled = tflite.load(tmp_path / "net_carina.tflite")
    graph = compiled.subgraphs[0]
    fast_scratch = tflite.size_bytes(graph.tensors[graph.operators[0].inputs[3]])
    assert constant(tmp_path, "cache_bytes") == (fast_scratch if ports[2] == 1 else 0)
    assert constant(tmp_path, "planned_arena_bytes") == tflite.planned_arena_bytes(compiled)
    assert 2048 < constant(tmp_path, "arena_margin_bytes") < 4096


@pytest.mark.parametrize(("tensors", "arena"), [(16, 32), (128, 128)])
def test_the_arena_is_as_aligned_as_its_tensors(emit, tmp_path, tensors, arena):
    emit("--set", f"memory.cpu_alignment={tensors}")
    assert constant(tmp_path, "arena_alignment") == arena


def test_each_operator_is_added_once_or_named_as_missing(emit, tmp_path):
    b = Builder()
    x = b.on_cpu(b.conv(b.on_cpu(b.input((1, 4, 4, 8))), 8))
    emit(model=b.build(b.op("SIGN", b.op("DEQUANTIZE", x, dtype="float32"))))
    header = (tmp_path / "sources/net_carina.hpp").read_text()
    calls = re.findall(r"resolver\.(\w+)\(\)", header)
    assert calls == ["AddDequantize", "AddCumSum", "AddQuantize", "AddEthosU"]
    assert 'no kernel for "SIGN"' in header
    assert constant(tmp_path, "operator_count") == 5


def test_operators_in_other_subgraphs_are_added(emit, shared, tmp_path):
    emit("--set", "passes=[]", model=(shared / "models/mww_v2_okay_nabu.tflite").read_bytes())
    header = (tmp_path / "sources/net_carina.hpp").read_text()
    compiled = tflite.load(tmp_path / "net_carina.tflite")
    operators = [operator for graph in compiled.subgraphs for operator in graph.operators]
    types = {tflite.operator_type(compiled, operator) for operator in operators}
    assert len(compiled.subgraphs) > 1
    assert header.count("resolver.Add") == constant(tmp_path, "operator_count") == len(types)


def test_any_file_name_gives_a_valid_namespace(carina, tmp_path):
    (tmp_path / "3 blind-mice (é).tflite").write_bytes(network())
    carina("compile", "3 blind-mice (é).tflite", "--emit-cpp", ".")
    source = tmp_path / "model_3_blind_mice_carina.cpp"
    subprocess.run(["g++", *WARNINGS, "-fsyntax-only", source], check=True)


def test_the_sample_measurement_is_for_the_compiled_file(carina, tmp_path):
    (tmp_path / "my-net.tflite").write_bytes(network())
    carina("compile", "my-net.tflite", "--emit-cpp", ".", "--set", "exporters.cpp.self_test=true")
    header = (tmp_path / "my_net_carina_self_test.hpp").read_text()
    (tmp_path / "board.csv").write_text("\n".join(re.findall(r"^// {5}(.*)", header, re.MULTILINE)))
    done = carina("compare", "my-net_carina.tflite", "--measured", "board.csv")
    assert "+0.0%" in done.stdout or "-0.0%" in done.stdout
