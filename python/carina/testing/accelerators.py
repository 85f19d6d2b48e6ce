"""The six accelerators and their memory modes, as flags of `carina compile`."""

ACCELERATORS = ("u55-32", "u55-64", "u55-128", "u55-256", "u65-256", "u65-512")


def accelerator_flags(accelerator: str) -> list[str]:
    """Returns the flags for an accelerator, on the benchmark board of its family.

    Both run TFLite Micro here: under the imx93's own runtime, state would stay on the CPU.
    """
    family, macs = accelerator.split("-")
    board = ["corstone-300"] if family == "u55" else ["imx93", "--set", "runtime=tflite-micro"]
    return ["--board", *board, "--set", f"architecture.macs={macs}"]


def memory_modes(accelerator: str) -> tuple[str, ...]:
    """Returns the values that `memory.mode` may have on an accelerator."""
    shared = ("shared-sram", "sram-only")
    return shared if accelerator.startswith("u55") else ("dedicated-sram", *shared)
