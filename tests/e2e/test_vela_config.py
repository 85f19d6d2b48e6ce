"""Vendors' .ini files, seen through `carina boards import`."""

import json
from pathlib import Path

import ethosu.vela
import pytest

from carina.testing.builder import Builder

VENDOR = """; A vendor's file
[architecture]
macs=64

[System_Config.Ethos_U55_Vendor_With_A_Name_Of_More_Than_Fifty_Letters]
inherit=System_Config.Base
core_clock=400e6
OffChipFlash_clock_scale=0.015625

[System_Config.Base]
core_clock=100e6
axi0_port=Sram
axi1_port=OffChipFlash
Sram_clock_scale=0.5
Sram_ports_used=2
Sram_burst_length=32
Sram_read_latency=16
Sram_write_latency=17
Sram_max_reads=8
Dram_clock_scale=0.75
OffChipFlash_read_latency=64

[System_Config.Ethos_U85_Other]
axi0_port=Unheard_Of

[Memory_Mode.Shared]
const_mem_area=Axi1
arena_mem_area=Axi0
cache_mem_area=Axi0
arena_cache_size=1048576
"""
SYSTEM = "Ethos_U55_Vendor_With_A_Name_Of_More_Than_Fifty_Letters"
BOARD = f"""version: 1
description: {SYSTEM} with Shared
architecture: {{use: ethos-u55, macs: 64}}
clock: 400 MHz
memory:
  mode: shared-sram
  sram_size: 1048576
  axi0:
    kind: sram
    clock_scale: 1
    burst_bytes: 32
    read_latency: 16
    write_latency: 17
    max_reads: 8
    max_writes: 0
  axi1:
    kind: off-chip-flash
    clock_scale: 0.015625
    burst_bytes: 0
    read_latency: 64
    write_latency: 0
    max_reads: 0
    max_writes: 0
"""


@pytest.fixture
def import_board(carina, tmp_path):
    def run(content: str | bytes, *flags: str, system: str = SYSTEM, check: bool = True):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / "my board.ini").write_bytes(data)
        chosen = ["--system-config", system, "--accelerator-config", "ethos-u55-64"]
        return carina("boards", "import", "my board.ini", *chosen, *flags, check=check)

    return run


@pytest.mark.parametrize(
    "content",
    [
        VENDOR,
        "\ufeff" + VENDOR.replace("\n", "\r\n"),
        VENDOR.replace("\n", "\r"),
        VENDOR.replace("\n", " \t\n\n  ").replace("=", " = "),
        VENDOR.replace("\n", " ; why\n") + "#" + "x" * 5000,
        VENDOR.lower(),
        VENDOR.rstrip(),
        VENDOR.replace("1048576", "1024 KiB"),
        b"; \xa9 Latin-1\n" + VENDOR.encode(),
    ],
    ids=[
        "clean",
        "windows",
        "cr",
        "blanks",
        "comments",
        "lower-case",
        "no-newline",
        "unit",
        "latin-1",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(import_board, content):
    done = import_board(content)
    assert (done.stdout.lower(), done.stderr) == (BOARD.lower(), "")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("400e6", "400 MHz", "my board.ini:7: core_clock is '400 MHz'"),
        ("400e6", "nan", "my board.ini:7: core_clock"),
        ("=0.5", "=0,5", "my board.ini:14: Sram_clock_scale is '0,5'"),
        ("=0.5", "=0", "my board.ini:14"),
        ("core_clock", "; core_clock", "has no core_clock"),
        ("=OffChipFlash", "=Flash", "expected one of: Sram, Dram, OnChipFlash, OffChipFlash"),
        ("=System_Config.Base", "=Base", "no section [Base] to inherit from"),
        ("core_clock=100e6", f"inherit=System_Config.{SYSTEM}", "inherits in a loop"),
        ("macs=64", "macs", "my board.ini:3: expected '[section]' or 'key=value'"),
        ("macs=64", "macs=64\nMacs=32", "keep one of them"),
        ("[architecture]", "", "stands before any [section]"),
        ("arena_mem_area=Axi0", "arena_mem_area=Axi1", "the arena must be on a port"),
        ("cache_mem_area=Axi0", "cache_mem_area=Axi1", "the cache must be on a port"),
        ("cache_mem_area=Axi0", "", "has no cache_mem_area"),
        ("=1048576", "=1048.576", "my board.ini:30: 'arena_cache_size' must be a whole"),
        ("=1048576", "=1\n[Memory_Mode.Shared]\narena_cache_size=2", "keep one of them"),
        ("Fifty", "Sixty", "has no section"),
    ],
)
def test_a_mistake_is_named(import_board, old, new, message):
    done = import_board(VENDOR.replace(old, new), check=False)
    assert done.returncode == 1
    assert message in done.stderr


def test_utf_16_and_huge_files_are_refused(import_board):
    assert "UTF-8" in import_board(VENDOR.encode("utf-16"), check=False).stderr
    assert "limit" in import_board(VENDOR + "\n" * (1 << 20), check=False).stderr


def test_a_misspelt_key_gets_a_warning(import_board):
    done = import_board(VENDOR.replace("Sram_burst_length", "Sram_burst_lenght"))
    assert "my board.ini:16: the unknown key Sram_burst_lenght" in done.stderr


def test_a_users_section_replaces_the_built_in_one(import_board):
    content = VENDOR.replace("Memory_Mode.Shared", "Memory_Mode.Sram_Only")
    assert "mode: shared-sram" in import_board(content, "--memory-mode", "Sram_Only").stdout
    assert "mode: sram-only" in import_board(VENDOR, "--memory-mode", "Sram_Only").stdout


def test_the_built_in_sections_have_velas_figures(carina):
    real = Path(ethosu.vela.__file__).parents[1] / "config_files/Arm/vela.ini"

    def sections(file: Path | str, prefix: str) -> list[str]:
        words = carina("vela", "--list-configs", file).stdout.split()
        return [w.removeprefix(prefix) for w in words if w.startswith(prefix) and "U85" not in w]

    systems, modes = sections(real, "System_Config."), sections(real, "Memory_Mode.")
    assert systems == sections("Arm/vela.ini", "System_Config.")
    assert modes == sections("Arm/vela.ini", "Memory_Mode.")
    assert len(systems) == len(modes) == 6
    for system, mode in zip(systems, [*modes[:2], modes[1], *modes[3:]], strict=True):
        flags = ["--system-config", system, "--memory-mode", mode]
        built_in = carina("boards", "import", "Arm/vela.ini", *flags).stdout
        assert built_in == carina("boards", "import", real, *flags).stdout


def test_an_imported_board_compiles(import_board, carina, compile_and_verify, tmp_path):
    import_board(VENDOR, "-o", "mine.yaml")
    b = Builder()
    model = b.build(b.conv(b.input((1, 8, 8, 3)), 8))
    compile_and_verify(model, "--board", "mine.yaml", "--report", "report.json")
    target = json.loads((tmp_path / "report.json").read_text())["target"]
    assert (target["accelerator"], target["clock_hz"]) == ("ethos-u55-64", 400e6)
    assert target["ports"][1]["bytes_per_cycle"] == 0.125
