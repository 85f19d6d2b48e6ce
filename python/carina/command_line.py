"""The manners of the `carina` program, for the commands that are written in Python."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn

from carina.errors import CarinaError, explain_missing

FAILED = 1
_WRONG_COMMAND_LINE = 2
_INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    """Words a mistake as the program does."""

    def error(self, message: str) -> NoReturn:
        """Ends the process."""
        self.exit(_WRONG_COMMAND_LINE, f"error: {message}\nSee `{self.prog} --help`.\n")


def natural(text: str) -> int:
    """An option's type: 0 or more."""
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, found {text!r}")
    return int(text)


def positive(text: str) -> int:
    """An option's type: 1 or more."""
    if natural(text) == 0:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def set_flags(settings: Iterable[str]) -> list[str]:
    """Returns the flags that pass each KEY=VALUE on to the program."""
    return [word for setting in settings for word in ("--set", setting)]


def write_whole(path: Path, content: bytes) -> None:
    """Writes a file whole or not at all, and makes its folder."""
    if path.exists() and not path.is_file():  # A device or a pipe must not be renamed over.
        path.write_bytes(content)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        whole = Path(folder, path.name)
        whole.write_bytes(content)
        whole.replace(path)


def exit_code_of(command: Callable[[], int]) -> int:
    """Runs a command. A fault that the user can mend is printed as one error."""
    try:
        return command()
    except CarinaError as error:
        message = str(error)
    except ModuleNotFoundError as error:
        message = explain_missing(error)
    except OSError as error:
        cause = error.strerror or str(error)
        message = f"{error.filename}: {cause}" if error.filename else cause
    except MemoryError:
        message = "out of memory"
    except KeyboardInterrupt:
        return _INTERRUPTED
    print(f"error: {message}", file=sys.stderr)
    return FAILED
