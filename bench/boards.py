"""The benchmark boards, as each compiler is told of them."""

import configparser
from dataclasses import dataclass, replace
from pathlib import Path

from carina.program import run_program

_ARMS_INI = "Arm/vela.ini"


@dataclass(frozen=True)
class Board:
    """A board's name in Carina, and its sections in boards.ini."""

    name: str
    accelerator: str
    system_config: str
    memory_mode: str = "Shared_Sram"
    #: With dedicated SRAM, the size of the cache, which is the budget of both compilers.
    cache_bytes: int | None = None
    #: Whether it is one of ExecuTorch's defaults, with Arm's own .ini file and raw output.
    executorch: bool = False
    #: Its description for Carina, if it is not one of `carina boards`.
    file: str = ""

    @property
    def suffix(self) -> str:
        """Of a compiled file."""
        return ".npz" if self.executorch else ".tflite"

    @property
    def macs(self) -> int:
        """Multiply-accumulates a cycle."""
        return int(self.accelerator.rpartition("-")[2])

    def _sections(self) -> list[str]:
        return [
            *("--accelerator-config", self.accelerator),
            *("--system-config", self.system_config),
            *("--memory-mode", self.memory_mode),
        ]

    def written_to(self, folder: Path) -> "Board":
        """Returns the board with its `file`, if Carina does not know it by name."""
        if not self.executorch:
            return self
        file = folder / f"{self.name}.yaml"
        run_program("boards", "import", _ARMS_INI, *self._sections(), "-o", file)
        return replace(self, file=str(file))

    def carina_flags(self) -> list[str]:
        """Returns Carina's flags. Like Vela, it compiles for TFLite Micro on every board."""
        return ["--board", self.file or self.name, "--set", "runtime=tflite-micro"]

    def vela_flags(self, optimise: str) -> list[str]:
        """Returns Vela's flags, but for the --config of boards.ini."""
        own = ["--config", _ARMS_INI, "--output-format", "raw"] if self.executorch else []
        return [*self._sections(), "--optimise", optimise, *own]

    def flash_bytes_per_cycle(self, ini: Path) -> float:
        """Returns the peak bandwidth of the memory that holds the constants."""
        parser = configparser.ConfigParser()
        parser.read(ini)
        section = parser[f"System_Config.{self.system_config}"]
        port_bytes = 8 if "u55" in self.accelerator else 16
        return float(section[f"{section['axi1_port']}_clock_scale"]) * port_bytes


CORSTONE = Board("corstone-300", "ethos-u55-128", "Ethos_U55_Corstone300")
BOARDS = (
    CORSTONE,
    Board("himax-we2", "ethos-u55-64", "Ethos_U55_Himax_WE2"),
    Board("alif-e7-hp", "ethos-u55-256", "Ethos_U55_Alif_HP"),
    Board("imx93", "ethos-u65-256", "Ethos_U65_IMX93", "Dedicated_Sram_384KB", 384 * 1024),
)
EXECUTORCH_BOARDS = (
    Board("u55-128", "ethos-u55-128", "Ethos_U55_High_End_Embedded", executorch=True),
    Board(
        "u65-256",
        "ethos-u65-256",
        "Ethos_U65_High_End",
        "Dedicated_Sram_384KB",
        384 * 1024,
        executorch=True,
    ),
)
