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
    """The model does not fit the SRAM budget, or is past another of the limits."""

    def __init__(self, message: str, exit_code: int, needed_bytes: int | None = None) -> None:
        super().__init__(message, exit_code)
        #: The least budget that would do. None if the SRAM is not the cause.
        self.needed_bytes = needed_bytes


class NoNpuWarning(UserWarning):
    """Nothing in the model runs on the NPU, so its 0 cycles say nothing of its time."""


class LiteRtError(CarinaError):
    """LiteRT cannot run a model or one of its operators."""


class TosaError(CarinaError):
    """The TOSA reference model refuses a graph, or finds its result undefined on some inputs."""


def explain_missing(error: ModuleNotFoundError) -> str:
    """Says how to get a module that only some commands need."""
    if error.name == "carina._native":
        return str(error)
    if error.name == "scipy":
        return f"{sys.executable} lacks SciPy; install Carina with its extra [simulate]"
    return (
        f"simulating needs LiteRT, which {sys.executable} lacks ({error}); install Carina with its "
        "extra [simulate], or set CARINA_PYTHON to an interpreter that has it"
    )
