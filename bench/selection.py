"""Chooses models from the corpus by the command line."""

import argparse
import csv
from fnmatch import fnmatch
from pathlib import Path

from carina.errors import CarinaError

ROOT = Path(__file__).resolve().parent.parent


def declare_corpus(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `select_models` reads."""
    parser.add_argument(
        "--shared",
        type=Path,
        default=ROOT.parent / "shared",
        metavar="DIR",
        help="the folder with models/ and boards.ini (default: ../shared)",
    )
    parser.add_argument(
        "--models",
        nargs="+",
        default=["*"],
        metavar="NAME",
        help="names or patterns in the corpus, or files (default: the whole corpus)",
    )


def _tosa_networks(folder: Path, chip: str) -> list[Path]:
    """Returns the networks for a chip of which Vela's output can be used."""
    with (folder / "manifest.tsv").open() as manifest:
        rows = csv.DictReader(manifest, delimiter="\t")
        files = [folder / row["file"] for row in rows if row[f"vela_{chip}"] == "ok"]
    return [each for each in files if each.parent.name == "networks"]


def select_models(
    options: argparse.Namespace, *, tosa: bool = False, u85: bool = False
) -> list[Path]:
    """Returns the chosen models' files, from the TFLite corpus or from the TOSA one."""
    folder = options.shared / ("tosa" if tosa else "models")
    chip = "u85" if u85 else "u55"
    corpus = _tosa_networks(folder, chip) if tosa else sorted(folder.glob("*.tflite"))
    chosen: list[Path] = []
    for name in options.models:
        found = (
            [Path(name)] if Path(name).is_file() else [m for m in corpus if fnmatch(m.stem, name)]
        )
        if not found:
            raise CarinaError(f"no model matches {name!r} in {folder}")
        chosen += found
    return list(dict.fromkeys(chosen))
