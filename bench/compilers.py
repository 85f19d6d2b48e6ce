"""Runs the two compilers. Vela's outputs are cached; times never are."""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench.boards import Board
from bench.selection import ROOT
from bench.sizes import Compiled, read_compiled
from carina.command_line import positive
from carina.errors import CarinaError
from carina.program import StrPath, find_program, run_program

VELA_RELEASE = "5.2.0"


def declare_vela(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of any command that runs the two compilers."""
    add = parser.add_argument
    add("--keep", type=Path, metavar="DIR", help="keep Carina's compiled models there")
    add(
        "--cache",
        type=Path,
        default=ROOT / "bench/cache",
        metavar="DIR",
        help="for Vela and its outputs (default: bench/cache)",
    )
    add("--vela", type=Path, metavar="PROGRAM", help=f"(default: {VELA_RELEASE}, installed there)")
    add("--jobs", type=positive, default=os.cpu_count(), metavar="N", help="untimed runs at once")


@dataclass(frozen=True)
class Usage:
    """What one whole process took: the median of some runs."""

    seconds: float
    cpu_seconds: float
    peak_kib: float


def _run(command: Sequence[StrPath]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise CarinaError(f"{command[0]} failed: {(done.stdout + done.stderr).strip()[-400:]}")
    return done.stdout


def _time(command: Sequence[StrPath], repeats: int) -> Usage:
    """GNU time reads the peak: a child of this process would inherit this one's."""
    runs = []
    with tempfile.NamedTemporaryFile("r") as record:
        for _ in range(repeats):
            start = time.perf_counter()
            _run(["time", "--format", "%U %S %M", "--output", record.name, *command])
            seconds = time.perf_counter() - start
            user, system, peak = map(float, Path(record.name).read_text().split())
            runs.append((seconds, user + system, peak))
    return Usage(*map(statistics.median, zip(*runs, strict=True)))


@dataclass(frozen=True)
class Vela:
    """Vela, by default in an environment of its own inside the cache."""

    cache: Path
    shared: Path
    given: Path | None = None

    @cached_property
    def program(self) -> Path:
        """The program, which is installed on first use."""
        home = self.cache / f"vela-{VELA_RELEASE}"
        if self.given is None and not (home / "bin/vela").exists():
            print(f"installing Vela {VELA_RELEASE} in {home}", file=sys.stderr)
            _run([sys.executable, "-m", "venv", home])
            _run([home / "bin/pip", "install", f"ethos-u-vela=={VELA_RELEASE}"])
        return self.given or home / "bin/vela"

    @cached_property
    def version(self) -> str:
        """What the program says that it is."""
        return _run([self.program, "--version"]).strip()

    def _command(self, model: Path, board: Board, optimise: str, folder: StrPath) -> list[StrPath]:
        config: list[StrPath] = [] if board.executorch else ["--config", board.ini(self.shared)]
        return [self.program, model, *config, *board.vela_flags(optimise), "--output-dir", folder]

    def compile(self, model: Path, board: Board, optimise: str) -> Compiled | None:
        """Returns Vela's output, or None if it refuses the model or writes an invalid file."""
        ini = b"" if board.executorch else board.ini(self.shared).read_bytes()
        flags = board.vela_flags(optimise)
        digest = hashlib.sha256(model.read_bytes() + ini + repr(flags).encode())
        folder = self.cache / f"outputs-{self.version}"
        cached = (
            folder / f"{model.stem}-{board.name}-{optimise}-{digest.hexdigest()[:16]}{board.suffix}"
        )
        refusal = cached.with_suffix(".refused")
        if not cached.exists() and not refusal.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as work:
                command = self._command(model, board, optimise, work)
                done = subprocess.run(command, capture_output=True, check=False)
                if done.returncode == 0:
                    Path(work, f"{model.stem}_vela{board.suffix}").replace(cached)
                elif done.returncode < 0 or b"KeyboardInterrupt" in done.stderr:
                    raise CarinaError(f"Vela was killed while compiling {model}")
                else:
                    refusal.write_bytes(done.stdout + done.stderr)
        try:
            return read_compiled(cached) if cached.exists() else None
        except CarinaError as error:
            print(f"left out: {error}", file=sys.stderr)
            return None

    def time(self, model: Path, board: Board, repeats: int) -> Usage:
        """Times a compilation for performance."""
        with tempfile.TemporaryDirectory() as work:
            return _time(self._command(model, board, "Performance", work), repeats)


@dataclass(frozen=True)
class Carina:
    """Carina, with any further flags, writing into a folder."""

    folder: Path
    flags: Sequence[str] = ()
    #: Replaces the shipped pipeline of either goal.
    pipeline: str | None = None

    def compile(self, model: Path, board: Board, goal: str, budget: int | None = None) -> Compiled:
        """Compiles with the pipeline of that goal."""
        output = self.folder / f"{model.stem}-{board.name}-{goal}-{budget or 'free'}{board.suffix}"
        flags = [*board.carina_flags(), "--pipeline", self.pipeline or goal, *self.flags]
        flags += [] if budget is None else ["--sram-budget", str(budget)]
        run_program("compile", model, *flags, "-o", output)
        return read_compiled(output)

    def time(self, model: Path, board: Board, repeats: int) -> Usage:
        """Times a compilation for speed."""
        flags = [*board.carina_flags(), "--pipeline", self.pipeline or "speed", *self.flags]
        output = self.folder / f"timed{board.suffix}"
        return _time([find_program(), "compile", model, *flags, "-o", output], repeats)


def cycles(compiled: Compiled, board: Board) -> float:
    """Replays a file's command streams on Carina's timing model, whichever compiler wrote it."""
    report = run_program("estimate", compiled.path, "--board", board.file or board.name, "--json")
    return float(json.loads(report)["cycles"])


@contextmanager
def work_folder(options: argparse.Namespace) -> Iterator[Path]:
    """Gives the folder of --keep, or else one that is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="carina-bench-") as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        yield folder
