"""Makes ExecuTorch's Ethos-U backend compile with Carina. Vela need not be installed.

    with carina.executorch.installed():
        edge = to_edge_transform_and_lower(program, partitioner=[EthosUPartitioner(spec)])

The backend has no setting for its compiler. It calls `vela.main` with Vela's flags, ignores the
result, and loads `out_vela.npz` from the output folder. So this module replaces three of its
attributes, which are no public interface; it has been tried with ExecuTorch 1.6.0.
"""

import importlib
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from carina.errors import BudgetError, CarinaError
from carina.program import OVER_BUDGET, failure_of, find_program

__all__ = ["install", "installed"]

_RELEASE_TRIED = "1.6.0"
_OUTPUT_FLAG = "--output-dir="

#: The `max_scratch_size` of the part that is being compiled.
_most_scratch: ContextVar[int | None] = ContextVar("most_scratch", default=None)


def _run(flags: Sequence[str]) -> subprocess.CompletedProcess[str]:
    command = [str(find_program()), "vela", *flags]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise failure_of("vela", done.returncode, done.stderr)
    return done


def _scratch_bytes(result: Path) -> int:
    with np.load(result) as arrays:
        return int(arrays["scratch_shape"][0])


def _compile(flags: Sequence[str], result: Path) -> subprocess.CompletedProcess[str]:
    if (most := _most_scratch.get()) is None:
        return _run(flags)
    board = _run([*flags, "--verbose-config", "--quiet"]).stdout
    if _scratch_bytes(result) > most:
        # With dedicated SRAM that flag would size the firmware's cache, which nothing checks.
        dedicated = "mode: dedicated-sram" in board
        flags = [*flags, "--optimise=Size" if dedicated else f"--arena-cache-size={most}"]
    done = _run(flags)
    if (needed := _scratch_bytes(result)) > most:
        message = f"the part needs {needed} bytes of scratch, and max_scratch_size is {most}"
        raise BudgetError(message, OVER_BUDGET)
    return done


def _main(words: Sequence[str]) -> int:
    """Stands for `vela.main`. Parts may share a folder, so a failure leaves no result there."""
    flags = [word for word in words if word]
    folder = [word for word in flags if word.startswith(_OUTPUT_FLAG)][-1]
    result = Path(folder.removeprefix(_OUTPUT_FLAG), "out_vela.npz")
    result.unlink(missing_ok=True)
    try:
        done = _compile(flags, result)
    except BaseException:
        result.unlink(missing_ok=True)
        raise
    print(done.stderr, end="", file=sys.stderr)
    print(done.stdout, end="")
    return 0


def _noting_the_limit(vela_compile: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(vela_compile)
    def compile_part(*arguments: Any, **options: Any) -> Any:
        before = _most_scratch.set(options.get("max_scratch_size"))
        try:
            return vela_compile(*arguments, **options)
        finally:
            _most_scratch.reset(before)

    return compile_part


def _module_with(name: str, attribute: str) -> ModuleType:
    try:
        module = importlib.import_module(f"executorch.backends.arm.{name}")
    except ImportError as error:
        raise CarinaError(f"ExecuTorch's Arm backend cannot be imported: {error}") from error
    if not hasattr(module, attribute):
        raise CarinaError(
            f"{module.__name__} has no {attribute}, so this ExecuTorch calls its compiler in "
            f"another way; Carina works with ExecuTorch {_RELEASE_TRIED}"
        )
    return module


def _replace(module: ModuleType, name: str, value: object, undo: ExitStack) -> None:
    if hasattr(module, name):
        undo.callback(setattr, module, name, getattr(module, name))
    else:
        undo.callback(delattr, module, name)
    setattr(module, name, value)


def _swap() -> ExitStack:
    """Returns what puts everything back."""
    arm_vela, undo = _module_with("arm_vela", "has_vela"), ExitStack()
    backend = _module_with("ethosu.backend", "vela_compile")
    find_program()
    _replace(arm_vela, "vela", SimpleNamespace(main=_main), undo)
    _replace(arm_vela, "has_vela", True, undo)
    _replace(backend, "vela_compile", _noting_the_limit(backend.vela_compile), undo)
    return undo


def install() -> None:
    """From now on, this process's ExecuTorch compiles with Carina."""
    _swap()


@contextmanager
def installed() -> Iterator[None]:
    """Within this, ExecuTorch compiles with Carina. Afterwards it is as it was."""
    with _swap():
        yield
