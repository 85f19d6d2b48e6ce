"""The benchmark boards, as each compiler is told of them."""

import configparser
from dataclasses import dataclass, replace
from pathlib import Path

from carina.program import run_program

_ARMS_INI = "Arm/vela.ini"


@dataclass(frozen=True)
class Board:
    """A board's name in Carina, and its sections in an .ini file."""

    name: str
    accelerator: str
    system_config: str
    memory_mode: str = "Shared_Sram"
    #: With dedicated SRAM, the size of the cache, which is the budget of both compilers.
    cache_bytes: int | None = None
    #: Whether it is one of ExecuTorch's defaults, with Arm's own .ini file and raw output.
    executorch: bool = False
    #: Whether it is one of `carina boards`. Any other is imported from its .ini file.
    shipped: bool = True
    #: The imported description.
    file: str = ""
    #: Whether inputs and outputs lie outside the scratch, in raw output.
    separate_io: bool = False

    @property
    def suffix(self) -> str:
        """Of a compiled file."""
        return ".npz" if self.executorch or self.separate_io else ".tflite"

    @property
    def macs(self) -> int:
        """Multiply-accumulates a cycle."""
        return int(self.accelerator.rpartition("-")[2])

    @property
    def is_u85(self) -> bool:
        """Whether its NPU is an Ethos-U85."""
        return "u85" in self.accelerator

    def _sections(self) -> list[str]:
        return [
            *("--accelerator-config", self.accelerator),
            *("--system-config", self.system_config),
            *("--memory-mode", self.memory_mode),
        ]

    def ini(self, shared: Path) -> Path:
        """Returns the file with its sections, as both compilers are told of it."""
        if self.executorch:
            return Path(_ARMS_INI)
        return shared.absolute() / ("boards_u85.ini" if self.is_u85 else "boards.ini")

    def written_to(self, folder: Path, shared: Path) -> "Board":
        """Returns the board with its `file`, if Carina does not know it by name."""
        if self.shipped and not self.executorch:
            return self
        file = folder / f"{self.name}.yaml"
        run_program("boards", "import", self.ini(shared), *self._sections(), "-o", file)
        return replace(self, file=str(file))

    def carina_flags(self) -> list[str]:
        """Returns Carina's flags. Like Vela, it compiles for TFLite Micro on every board."""
        flags = ["--board", self.file or self.name, "--set", "runtime=tflite-micro"]
        return [*flags, "--separate-io"] if self.separate_io else flags

    def vela_flags(self, optimise: str) -> list[str]:
        """Returns Vela's flags, but for the --config of a file in the shared folder."""
        own = ["--config", _ARMS_INI, "--output-format", "raw"] if self.executorch else []
        if self.separate_io:
            own = ["--separate-io-regions", "--cop-format", "COP2", "--output-format", "raw"]
        return [*self._sections(), "--optimise", optimise, *own]

    def flash_bytes_per_cycle(self, shared: Path) -> float:
        """Returns the peak bandwidth of the memory that holds the constants."""
        parser = configparser.ConfigParser()
        parser.read(self.ini(shared))
        keys = dict(parser[f"System_Config.{self.system_config}"])
        while parent := keys.pop("inherit", None):
            keys = dict(parser[parent]) | keys
        memory, port_bytes = keys["axi1_port"].lower(), 8 if "u55" in self.accelerator else 16
        ports = int(keys.get(f"{memory}_ports_used", 1)) if self.is_u85 else 1
        return float(keys[f"{memory}_clock_scale"]) * port_bytes * ports


_CACHE = ("Dedicated_Sram_384KB", 384 * 1024)
CORSTONE = Board("corstone-300", "ethos-u55-128", "Ethos_U55_Corstone300")
BOARDS = (
    CORSTONE,
    Board("himax-we2", "ethos-u55-64", "Ethos_U55_Himax_WE2"),
    Board("alif-e7-hp", "ethos-u55-256", "Ethos_U55_Alif_HP"),
    Board("imx93", "ethos-u65-256", "Ethos_U65_IMX93", *_CACHE),
)
U85_BOARDS = (
    Board("alif-e8", "ethos-u85-256", "Ethos_U85_Alif_E8"),
    Board("corstone-320", "ethos-u85-256", "Ethos_U85_Corstone320", *_CACHE),
    Board("u85-1024", "ethos-u85-1024", "Ethos_U85_Corstone320_1024", *_CACHE, shipped=False),
)
EXECUTORCH_BOARDS = (
    Board("u55-128", "ethos-u55-128", "Ethos_U55_High_End_Embedded", executorch=True),
    Board("u65-256", "ethos-u65-256", "Ethos_U65_High_End", *_CACHE, executorch=True),
)
EXECUTORCH_U85_BOARDS = (
    Board("u85-256", "ethos-u85-256", "Ethos_U85_SYS_DRAM_Mid", "Sram_Only", executorch=True),
)


def boards_of(*, tosa: bool, u85: bool) -> tuple[Board, ...]:
    """Returns the boards of one set of figures."""
    if tosa:
        return EXECUTORCH_U85_BOARDS if u85 else EXECUTORCH_BOARDS
    return U85_BOARDS if u85 else BOARDS
