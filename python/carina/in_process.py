"""Runs the program's commands inside this process, through the module `carina._native`.

The module lies in the tree of the program that it was built with. Importing this finds it there.
"""

import os
import sys
from collections.abc import Sequence

import carina
from carina.errors import BudgetError, ProgramError
from carina.program import OVER_BUDGET, StrPath, find_program, has_python_module, module_folder

if not has_python_module():
    raise ModuleNotFoundError(
        f"this needs the module in {module_folder()}, and the package nanobind-backend in "
        f"{sys.executable}; install Carina with pip, or run scripts/setup and build it again",
        name="carina._native",
    )
carina.__path__.append(str(module_folder()))

from carina import _native  # noqa: E402

_native.start(str(find_program().resolve()), sys.executable)


def run(*arguments: StrPath) -> None:
    """Runs a command quietly, without the GIL. A failure is a `ProgramError`."""
    words = [os.fsencode(word) for word in ("carina", *arguments, "--quiet")]
    code, error, needed_bytes = _native.run(words, prints_error=False)
    message = error.decode(errors="replace") or f"carina {arguments[0]} failed"
    if code == OVER_BUDGET:
        raise BudgetError(message, code, needed_bytes or None)
    if code != 0:
        raise ProgramError(message, code)


def run_as_program(words: Sequence[str]) -> int:
    """Does what the program would with these words, its own name first; returns the exit code."""
    return _native.run([os.fsencode(word) for word in words], prints_error=True)[0]
