"""The commands `carina` and `carina-vela` that pip installs: they become the real program.

Start-up counts as compile time, so this imports nothing that Python has not loaded already.
"""

import _signal  # type: ignore[import-not-found]
import os
import sys


def main() -> None:
    """Replaces this process. The program tells `carina-vela` by the name it is run under."""
    os.environ.setdefault("CARINA_PYTHON", sys.executable)
    # Python ignores this signal, and the program would inherit that and complain of `| head`.
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    os.execv(__file__.removesuffix("launcher.py") + "bin/carina", sys.argv)
