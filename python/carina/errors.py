"""The exceptions that the package raises."""

import sys


class CarinaError(Exception):
    """A fault that the user can mend. The message names the cause."""


class ProgramError(CarinaError):
    """The `carina` program failed; the message is its error."""

    def __init__(self, message: str, exit_code: int) -> None:
        super().__init__(message, exit_code)
        self.exit_code = exit_code

    def __str__(self) -> str:
        return str(self.args[0])


class BudgetError(ProgramError):
    """The model does not fit the SRAM budget."""


class LiteRtError(CarinaError):
    """LiteRT cannot run a model or one of its operators."""


class TosaError(CarinaError):
    """The TOSA reference model refuses a graph, or finds its result undefined on some inputs."""


def explain_missing(error: ModuleNotFoundError) -> str:
    """Says how to get a module that only simulating needs."""
    return (
        f"simulating needs LiteRT, which {sys.executable} lacks ({error}); install Carina with its "
        "extra [simulate], or set CARINA_PYTHON to an interpreter that has it"
    )
