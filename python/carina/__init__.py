"""Carina compiles quantised TFLite models for Arm's Ethos-U55 and Ethos-U65.

`compile` and `estimate` need only this package; `verify` and `Interpreter` also need LiteRT.
"""

TYPE_CHECKING = False  # Importing `typing` would slow every start of the `carina` command.
if TYPE_CHECKING:
    from carina.api import Compilation, CpuOperator, Estimate, compile, estimate
    from carina.errors import BudgetError, CarinaError, LiteRtError, ProgramError
    from carina.interpreter import Interpreter
    from carina.verification import Comparison, Verification, verify
else:

    def __getattr__(name):
        """Imports a name on first use."""
        from importlib import import_module

        if name in __all__:
            for module in ("errors", "api", "verification", "interpreter"):
                if found := getattr(import_module(f"carina.{module}"), name, None):
                    return found
        raise AttributeError(f"module 'carina' has no attribute {name!r}")


__all__ = [
    "BudgetError",
    "CarinaError",
    "Comparison",
    "Compilation",
    "CpuOperator",
    "Estimate",
    "Interpreter",
    "LiteRtError",
    "ProgramError",
    "Verification",
    "compile",
    "estimate",
    "verify",
]
