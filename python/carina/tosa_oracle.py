"""Installs and runs Arm's TOSA reference model.

Its package pins an older NumPy and FlatBuffers than LiteRT may want, so it gets an environment of
its own. It runs in a child process, because it aborts on some invalid graphs.
"""

import importlib.util
import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from carina.child import Child, ChildEndedError
from carina.errors import CarinaError, TosaError
from carina.layers import Array
from carina.tosa import Tensor

RELEASE = "2026.5.0"
#: The types of the tensors that the model takes and returns.
EDGE_TYPES = ("bool", "int8", "int16", "int32")

_of_thread = threading.local()


def home() -> Path:
    """Returns the folder of the model's environment: inside ours, or else in the user's cache."""
    if sys.prefix != sys.base_prefix:
        return Path(sys.prefix, "tosa")
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(cache, "carina", "tosa")


def _installed() -> bool:
    return any(home().glob(f"lib/*/site-packages/tosa_tools-{RELEASE}.dist-info"))


def install() -> Path:
    """Makes the model's environment, unless it is there, and returns its folder."""
    if not _installed():
        print(f"Installing tosa-tools {RELEASE} in {home()}", file=sys.stderr)
        pip = [str(home() / "bin/python"), "-I", "-m", "pip", "--disable-pip-version-check"]
        for command in (
            [sys.executable, "-m", "venv", str(home())],
            [*pip, "install", "--quiet", f"tosa-tools=={RELEASE}"],
        ):
            if subprocess.run(command, check=False).returncode != 0:
                raise CarinaError(f"tosa-tools {RELEASE} could not be installed in {home()}")
    return home()


def find_python() -> Path:
    """Returns $CARINA_TOSA_PYTHON, else what `install` made, else this Python if it will do."""
    if named := os.environ.get("CARINA_TOSA_PYTHON"):
        if not Path(named).is_file():
            raise CarinaError(f"CARINA_TOSA_PYTHON is {named}, which is not a file")
        return Path(named).absolute()
    if _installed():
        return home() / "bin/python"
    if importlib.util.find_spec("tosa_reference_model"):  # ExecuTorch's users have it.
        return Path(sys.executable)
    raise CarinaError(
        "a TOSA graph is compared with Arm's reference model, which is not installed; run "
        f"`{sys.executable} -m carina install-tosa` once"
    )


def _start() -> Child:
    # On an invalid graph the model attaches a debugger to itself if PATH has one, which is slow.
    environment = os.environ | {"PATH": os.devnull, "OPENBLAS_NUM_THREADS": "1"}
    environment.pop("PYTHONPATH", None)
    script = Path(__file__).with_name("tosa_server.py")
    return Child([find_python(), "-P", script], environment=environment)


def _cause(printed: str) -> str:
    """The model prints where in its own source a check failed, and on the next line why."""
    found = re.search(r"^.* AT /\S+ .*\n(.+)", printed, re.MULTILINE)
    return found[1].strip() if found else "it gives no cause"


def run(content: bytes, inputs: Sequence[Array], outputs: Sequence[Tensor]) -> list[Array]:
    """Runs a .tosa file once. `outputs` are its outputs, each of one of the `EDGE_TYPES`."""
    child: Child | None = getattr(_of_thread, "child", None)
    if child is None or not child.usable:
        child = _of_thread.child = _start()
    given = [(each.tobytes(), each.dtype.name, each.shape) for each in inputs]
    try:
        status, result = pickle.loads(child.ask(pickle.dumps((content, given))))
    except ChildEndedError as ended:
        cause = ended.errors.strip().rpartition("\n")[2] or f"status {ended.exit_code}"
        raise TosaError(f"the process of the TOSA reference model ended: {cause}") from None
    if status == "TOSA_UNPREDICTABLE":
        raise TosaError(f"TOSA leaves the graph's result undefined: {_cause(result)}")
    if status != "TOSA_VALID":
        raise TosaError(f"the TOSA reference model refuses the graph: {_cause(result)}")
    pairs = zip(result, outputs, strict=True)
    return [np.frombuffer(data, each.dtype).reshape(each.shape) for data, each in pairs]
