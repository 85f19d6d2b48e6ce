"""Carina compiles quantised TFLite and TOSA models for Arm's Ethos-U55, U65 and U85.

`compile` and `estimate` need only this package; `verify` and `Interpreter` also need LiteRT.
`carina.sdk` has what a scheduler or a performance model in Python is made of.
"""

_LIGHTEST_FIRST = ("errors", "api", "verification", "interpreter")

TYPE_CHECKING = False  # Importing `typing` would slow every start of the `carina` command.
if TYPE_CHECKING:
    from carina.api import Compilation, CpuOperator, Estimate, compile, estimate
    from carina.errors import (
        BudgetError,
        CarinaError,
        LiteRtError,
        NoNpuWarning,
        ProgramError,
        TosaError,
    )
    from carina.interpreter import Interpreter
    from carina.verification import Comparison, Verification, verify
else:

    def __getattr__(name):
        """Imports a name on first use."""
        from importlib import import_module

        from carina.errors import explain_missing

        if name not in __all__:
            raise AttributeError(f"module 'carina' has no attribute {name!r}")
        try:
            modules = (import_module(f"carina.{each}") for each in _LIGHTEST_FIRST)
            return next(getattr(module, name) for module in modules if hasattr(module, name))
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(explain_missing(error), name=error.name) from error

    def __dir__():
        """Lists the API, which is not imported yet."""
        return __all__


__all__ = [
    "BudgetError",
    "CarinaError",
    "Comparison",
    "Compilation",
    "CpuOperator",
    "Estimate",
    "Interpreter",
    "LiteRtError",
    "NoNpuWarning",
    "ProgramError",
    "TosaError",
    "Verification",
    "compile",
    "estimate",
    "verify",
]
