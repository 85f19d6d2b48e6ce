"""Measures what firmware gains from resident constants, and what the C sources cost it."""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import carina
from bench.selection import declare_corpus, select_models
from bench.tables import markdown
from carina.command_line import Parser, exit_code_of
from carina.errors import CarinaError
from carina.testing.firmware import DRIVER_HEADER, CFirmware
from carina.testing.micro_library import aligned_bytes

_CPU = ["-mcpu=cortex-m55", "-mthumb", "-mfloat-abi=hard", "-Os", "-std=c99", "-fstack-usage"]


def _resident(model: Path, board: str) -> tuple[str, float | None, float | None] | None:
    """Returns the cycles with `auto` over those of sram-only, and the gain of half the room."""
    plain = carina.compile(model, board=board)
    if plain.cycles == 0:
        return None
    flash = plain.report["flash"]
    in_sram = carina.compile(model, board=board, settings={"memory.mode": "sram-only"})
    fits = not any("the board" in note for note in in_sram.report["notes"])
    whole = carina.compile(model, board=board, resident="auto")
    half = carina.compile(model, board=board, resident=flash["constant_bytes"] // 2)
    possible = plain.cycles - in_sram.cycles
    gain = min((plain.cycles - half.cycles) / possible, 1) if possible > 0 else None
    return model.stem, whole.cycles / in_sram.cycles if fits else None, gain


def _footprint(model: Path, board: str) -> tuple[str, int, int] | None:
    """Returns the flash and the RAM, with the stack, beyond the model and its memories.

    The sources must also pass their self-test. They have every feature, and convert every edge.
    """
    with tempfile.TemporaryDirectory(prefix="carina-c-") as name:
        folder = Path(name)
        settings: dict[str, str | bool] = {"exporters.c.name": "net", "exporters.c.self_test": True}
        try:
            carina.compile(
                model,
                board=board,
                emit_c=folder,
                resident="auto",
                separate_io=True,
                settings=settings,
            )
        except CarinaError as error:
            if "no CPU" in str(error):
                return None
            raise
        header = (folder / "net_carina.h").read_text()
        blocks = [aligned_bytes(int(size), 32) for size in re.findall(r"PUTS_BYTES (\d+)", header)]
        firmware = CFirmware(folder)
        firmware.call("net_carina_init")
        if firmware.call("net_carina_self_test", *(each.ctypes.data for each in blocks)) != 0:
            raise CarinaError(f"{model.stem} fails its self-test: {firmware.failure}")
        (folder / "ethosu_driver.h").write_text(DRIVER_HEADER)
        command = ["arm-none-eabi-gcc", *_CPU, "-fkeep-inline-functions", "-c", "net_carina.c"]
        subprocess.run(command, cwd=folder, check=True)
        symbols = subprocess.check_output(
            ["arm-none-eabi-nm", "-S", folder / "net_carina.o"], text=True
        )
        own = re.findall(
            r"^\w+ (\w+) (\w) (?!\w*_(?:commands|constants|arena|cache|resident)$)",
            symbols,
            re.MULTILINE,
        )
        flash = sum(int(size, 16) for size, kind in own if kind in "tTrRdD")
        static = sum(int(size, 16) for size, kind in own if kind in "bBdD")
        frames = re.findall(
            r":(?:\w*invoke|run\S*|flush\S*)\t(\d+)", (folder / "net_carina.su").read_text()
        )
        return model.stem, flash, static + sum(map(int, frames))


def _run(options: argparse.Namespace) -> None:
    models = select_models(options)
    with ThreadPoolExecutor(2) as pool:
        rows = [row for row in pool.map(lambda x: _resident(x, options.board), models) if row]
        sizes = [row for row in pool.map(lambda x: _footprint(x, options.board), models) if row]
    cells = [[name, *("" if x is None else f"{x:.3f}" for x in rest)] for name, *rest in rows]
    print(markdown(["Model", "auto / sram-only", "Gain of half the size"], cells))
    fitting = [(ratio, name) for name, ratio, _ in rows if ratio]
    print(f"\nOf {len(fitting)} that fit, the worst is {max(fitting)[0]:.3f} ({max(fitting)[1]}).")
    gains = [gain for _, _, gain in rows if gain is not None]
    print(f"Half the size gives {statistics.mean(gains):.2f} of the gain.")
    for what, column in (("flash", 1), ("RAM", 2)):
        worst = max(sizes, key=lambda row: row[column])
        print(f"The C sources of {len(sizes)} models need at most {worst[column]} bytes of {what}.")


def main() -> int:
    """Prints a table by model, and the summary."""
    parser = Parser(prog="python -m bench.firmware", description=__doc__)
    declare_corpus(parser)
    parser.add_argument("--board", default="himax-we2", help="(default: %(default)s)")
    _run(parser.parse_args())
    return 0


if __name__ == "__main__":
    sys.exit(exit_code_of(main))
