"""The accelerators and their memory modes, as flags of `carina compile`."""

U55_AND_U65 = ("u55-32", "u55-64", "u55-128", "u55-256", "u65-256", "u65-512")
U85 = ("u85-128", "u85-256", "u85-512", "u85-1024", "u85-2048")
ACCELERATORS = U55_AND_U65 + U85

_BOARDS = {"u55": "corstone-300", "u65": "imx93", "u85": "corstone-320"}


def accelerator_flags(accelerator: str) -> list[str]:
    """Returns the flags for an accelerator, on the benchmark board of its family.

    All run TFLite Micro here: under the imx93's own runtime, state would stay on the CPU.
    """
    family, macs = accelerator.split("-")
    runtime = ["--set", "runtime=tflite-micro"] if family == "u65" else []
    return ["--board", _BOARDS[family], *runtime, "--set", f"architecture.macs={macs}"]


def memory_modes(accelerator: str) -> tuple[str, ...]:
    """Returns the values that `memory.mode` may have on an accelerator."""
    shared = ("shared-sram", "sram-only")
    return shared if accelerator.startswith("u55") else ("dedicated-sram", *shared)
