"""Runs the Vela of this Python environment, whose output tests the instruments."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

#: Vela has two compilers, which emit different streams.
CORES = ("c++", "python")


def run_vela(model: Path, folder: Path, *flags: str) -> Path:
    """Returns the path of the model that Vela writes into `folder`. Vela must succeed."""
    command = [sys.executable, "-m", "ethosu.vela", str(model), *flags, "--output-dir", str(folder)]
    subprocess.run(command, capture_output=True, check=True)
    return folder / f"{model.stem}_vela.tflite"


def compile_with_vela(
    model: Path, folder: Path, core: str, accelerator: str, flags: Sequence[str] = ()
) -> Path | None:
    """Returns the file that Vela wrote into `folder`, or None if it refuses the model."""
    flags = [*flags, "--accelerator-config", f"ethos-{accelerator}"]
    flags += ["--debug-force-legacy-core"] if core == "python" else []
    try:
        compiled = run_vela(model, folder, *flags)
    except subprocess.CalledProcessError:
        return None
    return compiled if compiled.exists() else None
