"""Finds and runs the `carina` program."""

import os
import subprocess
from pathlib import Path

import carina
from carina.errors import BudgetError, CarinaError, ProgramError

StrPath = str | os.PathLike[str]

_OVER_BUDGET = 3
_CHECKOUT = Path(__file__).resolve().parents[2]


def find_program() -> Path:
    """Returns $CARINA_PROGRAM, else the program in this package, else the checkout's build."""
    if named := os.environ.get("CARINA_PROGRAM"):
        if not Path(named).is_file():
            raise CarinaError(f"CARINA_PROGRAM is {named}, which is not a file")
        return Path(named).absolute()
    for tree in (*map(Path, carina.__path__), _CHECKOUT / "build"):
        if (program := tree / "bin" / "carina").is_file():
            return program
    raise CarinaError("cannot find the carina program: build it, or set CARINA_PROGRAM to its path")


def run_program(*arguments: StrPath) -> str:
    """Runs the program and returns its standard output."""
    done = subprocess.run(
        [find_program(), *arguments], capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode < 0:
        message = f"carina {arguments[0]} was killed by signal {-done.returncode}\n{done.stderr}"
        raise ProgramError(message.strip(), done.returncode)
    if done.returncode != 0:
        message = done.stderr.strip().removeprefix("error: ") or done.stdout.strip()
        kind = BudgetError if done.returncode == _OVER_BUDGET else ProgramError
        raise kind(message, done.returncode)
    return done.stdout
