"""The C sources of --emit-c: run here with the simulator as the NPU, and built for a Cortex-M55."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from carina import tflite, values
from carina.litert import LiteRtModel
from carina.testing.builder import Builder
from carina.testing.driver import bytes_at
from carina.testing.firmware import DRIVER_HEADER, DRIVER_SOURCE, STRICT_C, CFirmware
from carina.testing.micro_library import aligned_bytes

SELF_TEST = ["--set", "exporters.c.self_test=true"]
ODD_NAME = '*/ "<script>\\ ??/ =1+1 é\n#error'
EVERY_REGION = [
    "--separate-io",
    "--resident",
    "3KiB",
    "--sram-budget",
    "6KiB",
    "--set",
    "memory.banks.tcm.size=8KiB",
]

# One inference from floats to floats, as an application would write it.
APPLICATION = """
#include "{header}"
void {name}_infer(const float* from, float* to, void* inputs, void* outputs);
void {name}_infer(const float* from, float* to, void* inputs, void* outputs) {{
    (void)inputs, (void)outputs;
    {name}_quantise_input_0(from, {name}_input_0({inputs}));
    if ({name}_invoke({both}) == CARINA_OK) {{
        {name}_dequantise_output_0({name}_output_0({outputs}), to);
    }}
}}
"""


def with_float_edges(body, shape, seed=0) -> bytes:
    b = Builder(seed)
    x = body(b, b.op("QUANTIZE", b.input(shape, "float32", name=ODD_NAME), dtype="int8"))
    return b.build(b.op("DEQUANTIZE", x, dtype="float32"))


def detector() -> bytes:
    return with_float_edges(
        lambda b, x: b.conv(b.op("TANH", b.conv(x, 32, 3)), 16, 3, 2), (1, 16, 16, 3)
    )


def wake_word(seed=0) -> bytes:
    return with_float_edges(lambda b, x: b.svdf(b.svdf(x, 8, 5), 4, 3), (1, 12), seed)


class Application:
    def __init__(self, folder: Path, names: list[str], separate: bool) -> None:
        (header,) = folder.glob("*_carina.h")
        inputs, outputs, both = (
            ("inputs", "outputs", "inputs, outputs") if separate else ("", "", "")
        )
        text = (
            APPLICATION.format(
                header=header.name, name=f"{name}_carina", inputs=inputs, outputs=outputs, both=both
            )
            for name in names
        )
        (folder / "application.c").write_text("".join(text))
        self.firmware, self.text = CFirmware(folder), header.read_text()
        for array, size in re.findall(r"_BYTES (\d+)\nextern uint8_t (\w+)", self.text):
            bytes_at(self.firmware.address_of(size), int(array))[:] = 0xA5

    def block(self, name: str, side: str):
        size = re.search(rf"{name.upper()}_CARINA_{side}_BYTES (\d+)", self.text)
        return aligned_bytes(int(size[1]) if size else 32, 32)

    def infer(self, name: str, given, like):
        result = np.full_like(like, np.nan)
        self.blocks = self.block(name, "INPUTS"), self.block(name, "OUTPUTS")  # New each time.
        self.firmware.call(
            f"{name}_carina_infer", *(x.ctypes.data for x in (given, result, *self.blocks))
        )
        assert self.firmware.failure is None
        return result


@pytest.fixture
def emit(carina, tmp_path):
    def run(models: dict[str, bytes], *flags) -> Application:
        for name, content in models.items():
            (tmp_path / f"{name}.tflite").write_bytes(content)
        carina(
            "compile", *(f"{name}.tflite" for name in models), "--emit-c", "c", *SELF_TEST, *flags
        )
        return Application(tmp_path / "c", list(models), "--separate-io" in flags)

    return run


@pytest.mark.parametrize("flags", [[], EVERY_REGION, ["--resident", "auto"]])
@pytest.mark.parametrize("board", ["himax-we2", "imx93", "alif-e8"])
@pytest.mark.parametrize("make", [detector, wake_word])
def test_the_sources_give_the_reference_outputs(emit, make, board, flags):
    model = tflite.parse(make())
    application = emit({"net": make()}, "--board", board, *flags)
    blocks = application.block("net", "INPUTS"), application.block("net", "OUTPUTS")
    addresses = [block.ctypes.data for block in blocks]
    assert application.firmware.call("net_carina_invoke", *addresses) == -3
    application.firmware.call("net_carina_init")
    for _ in range(2):
        reference = LiteRtModel(model)
        for (given,) in values.random_inputs(model, 4):
            beyond = given * np.float32(1.3)
            (expected,) = reference([beyond])
            assert np.array_equal(application.infer("net", beyond, expected), expected)
        application.firmware.call("net_carina_reset")
    assert application.firmware.call("net_carina_self_test", *addresses) == 0


def test_the_self_test_can_fail_and_addresses_are_checked(emit):
    application = emit({"net": detector()}, "--separate-io", "--resident", "auto")
    firmware = application.firmware
    inputs, outputs = application.block("net", "INPUTS"), application.block("net", "OUTPUTS")
    firmware.call("net_carina_init")
    assert firmware.call("net_carina_invoke", inputs.ctypes.data + 16, outputs.ctypes.data) == -2
    bytes_at(firmware.address_of("net_carina_resident"), 4)[1] ^= 0x40  # A bias.
    assert firmware.call("net_carina_self_test", inputs.ctypes.data, outputs.ctypes.data) > 0


def test_all_that_changes_is_flushed_before_and_after_a_run(emit):
    application = emit({"net": detector()}, *EVERY_REGION)
    firmware = application.firmware
    firmware.call("net_carina_init")
    copied = {each.start for each in firmware.events}
    firmware.events.clear()
    application.infer(
        "net", np.zeros((1, 16, 16, 3), np.float32), np.zeros((1, 8, 8, 16), np.float32)
    )
    run = firmware.events.index(None)
    assert firmware.events[:run] == firmware.events[run + 1 :]
    read_only = {firmware.driver.addresses[index] for index in (-1, 0)}
    assert {each.start for each in firmware.events[:run]} | copied | read_only == {
        *firmware.driver.addresses.values()
    }
    assert firmware.address_of("net_carina_resident") in copied


@pytest.mark.parametrize("flags", [[], ["--separate-io", "--resident", "4KiB"]])
def test_models_share_an_arena_and_keep_their_state(emit, flags):
    contents = {"wake": wake_word(), "detect": detector(), "other": wake_word(1)}
    application = emit(contents, *flags)
    models = {name: tflite.parse(content) for name, content in contents.items()}
    references = {name: LiteRtModel(model) for name, model in models.items()}
    for name in models:
        application.firmware.call(f"{name}_carina_init")
    for turn in range(5):
        for name, model in models.items():
            ((given,),) = values.random_inputs(model, 1, turn)
            (expected,) = references[name]([given])
            assert np.array_equal(application.infer(name, given, expected), expected)
    resident = re.search(r"MODELS_CARINA_RESIDENT_BYTES (\d+)", application.text)
    assert not flags or 2048 < int(resident[1]) <= 4096


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("b:architecture.macs=256", "the accelerator"),
        ("b:memory.mode=sram-only", "the memory mode"),
        ("b:memory={resident: 1MiB, resident_commands: always}", "the commands"),
        ("c:memory.mode=sram-only", "no model is named 'c'"),
    ],
)
def test_models_that_need_different_drivers_are_refused(error_of, tmp_path, setting, cause):
    for name in "ab":
        (tmp_path / f"{name}.tflite").write_bytes(detector())
    assert cause in error_of("compile", "a.tflite", "b.tflite", "--emit-c", "c", "--set", setting)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_tosa_graph_passes_its_self_test(carina, tosa_network, tmp_path):
    carina("compile", tosa_network, "--emit-c", "c", *SELF_TEST, "--board", "corstone-320")
    firmware = CFirmware(tmp_path / "c")
    firmware.call("net_carina_init")
    assert firmware.call("net_carina_self_test") == 0


def test_every_operator_in_the_way_is_named(error_of, model_file, tmp_path):
    b = Builder()
    message = error_of(
        "compile", model_file(b.build(b.conv(b.on_cpu(b.input((1, 4, 4, 8))), 8))), "--emit-c", "c"
    )
    assert all(kind in message for kind in ("DEQUANTIZE", "CUMSUM", "Remedy"))
    assert not (tmp_path / "c").exists()


def test_the_sources_build_for_the_board(emit, tmp_path):
    emit({"net": detector()}, *EVERY_REGION)
    command = [
        "arm-none-eabi-gcc",
        "-mcpu=cortex-m55",
        "-Os",
        *STRICT_C,
        "-c",
        "net_carina.c",
        "net_carina_self_test.c",
        "application.c",
    ]
    subprocess.run(command, cwd=tmp_path / "c", check=True)
    listing = subprocess.check_output(
        ["arm-none-eabi-nm", "-u", tmp_path / "c/net_carina.o"], text=True
    )
    assert {*listing.split()} <= {
        "U",
        "memcpy",
        "memset",
        "ethosu_invoke_v3",
        "ethosu_reserve_driver",
        "ethosu_release_driver",
    }
    subprocess.run(
        ["g++", "-Wall", "-Werror", "-fsyntax-only", "-xc++", tmp_path / "c/net_carina.h"],
        check=True,
    )


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_example_rebuilds_when_a_file_that_was_read_changes(
    checkout, tree, tmp_path, generator
):
    folder = tmp_path / "my project"
    (driver := folder / "driver").mkdir(parents=True)
    (driver / "ethosu_driver.h").write_text(DRIVER_HEADER)
    (driver / "driver.c").write_text(
        DRIVER_SOURCE + "typedef char on_port_0[-NPU_QCONFIG / 2 + 1];"
    )
    (driver / "CMakeLists.txt").write_text(
        "add_library(ethosu_core_driver driver.c)\n"
        "target_include_directories(ethosu_core_driver PUBLIC .)"
    )
    (folder / "a model.tflite").write_bytes(detector())
    (folder / "board.yaml").write_text("extends: ./base.yaml")
    (folder / "base.yaml").write_text("extends: corstone-300")
    example, build = checkout / "examples/firmware", folder / "build"
    settings = {
        "CMAKE_PREFIX_PATH": tree,
        "MODEL": folder / "a model.tflite",
        "BOARD": folder / "board.yaml",
        "DRIVER": driver,
    }
    flags = [
        "-G",
        generator,
        "--toolchain",
        example / "cortex-m55.cmake",
        *(f"-D{key}={value}" for key, value in settings.items()),
    ]
    subprocess.run(["cmake", "-S", example, "-B", build, *flags], check=True, capture_output=True)

    def compiles() -> bool:
        done = subprocess.run(
            ["cmake", "--build", build], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return "ethos-u55" in done.stdout

    assert [compiles(), compiles()] == [True, False]
    assert (build / "firmware.elf").read_bytes()[:5] == b"\x7fELF\x01"
    (folder / "base.yaml").write_text("extends: himax-we2")
    assert [compiles(), compiles()] == [True, False]
