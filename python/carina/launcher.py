"""The commands `carina` and `carina-vela` that pip installs: they become the real program.

Start-up counts as compile time, so this imports nothing that Python has not loaded already.
"""

import _signal  # type: ignore[import-not-found]
import os
import sys

import carina


def main() -> None:
    """Replaces this process. The program tells `carina-vela` by the name it is run under."""
    os.environ.setdefault("CARINA_PYTHON", sys.executable)
    # Python ignores this signal, and the program would inherit that and complain of `| head`.
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    for folder in carina.__path__:  # An editable installation has two.
        if os.access(program := f"{folder}/bin/carina", os.X_OK):
            os.execv(program, sys.argv)
    sys.exit(f"error: {carina.__path__[0]} has no bin/carina; does PYTHONPATH name a checkout?")
