"""Runs the Vela of this Python environment, whose output tests the instruments."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

#: Vela has two compilers, which emit different streams.
CORES = ("c++", "python")


def compile_with_vela(
    model: Path, folder: Path, core: str, accelerator: str, flags: Sequence[str] = ()
) -> Path | None:
    """Returns the file that Vela wrote into `folder`, or None if it refuses the model."""
    flags = [*flags, "--accelerator-config", f"ethos-{accelerator}"]
    flags += ["--debug-force-legacy-core"] if core == "python" else []
    vela = Path(sys.executable).with_name("vela")
    done = subprocess.run(
        [vela, model, *flags, "--output-dir", folder], capture_output=True, check=False
    )
    compiled = folder / f"{model.stem}_vela.tflite"
    return compiled if done.returncode == 0 and compiled.exists() else None
