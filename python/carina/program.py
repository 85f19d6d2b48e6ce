"""Finds and runs the `carina` program."""

import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import carina
from carina.errors import BudgetError, CarinaError, ProgramError

StrPath = str | os.PathLike[str]

OVER_BUDGET = 3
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


def module_folder() -> Path:
    """Returns where the program's tree has the module `carina._native`."""
    return find_program().resolve().parents[1] / "lib" / "python"


def has_python_module() -> bool:
    """False if the program was built without it, or this Python has not what it needs."""
    return module_folder().is_dir() and find_spec("nanobind_backend") is not None


def run_program(*arguments: StrPath) -> str:
    """Runs the program and returns its standard output."""
    done = subprocess.run(
        [find_program(), *arguments], capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode != 0:
        raise failure_of(arguments[0], done.returncode, done.stderr.strip() or done.stdout)
    return done.stdout


def failure_of(command: StrPath, exit_code: int, printed: str) -> ProgramError:
    """Returns the exception for a run of the program that failed."""
    if exit_code < 0:
        message = f"carina {command} was killed by signal {-exit_code}\n{printed}"
        return ProgramError(message.strip(), exit_code)
    kind = BudgetError if exit_code == OVER_BUDGET else ProgramError
    return kind(printed.strip().removeprefix("error: "), exit_code)
