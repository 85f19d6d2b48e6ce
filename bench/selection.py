"""Chooses models from the corpus by the command line."""

import argparse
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
        help="names or patterns in the corpus, or .tflite files (default: the whole corpus)",
    )


def select_models(options: argparse.Namespace) -> list[Path]:
    """Returns the chosen models' files."""
    corpus = sorted((options.shared / "models").glob("*.tflite"))
    chosen: list[Path] = []
    for name in options.models:
        found = (
            [Path(name)] if Path(name).is_file() else [m for m in corpus if fnmatch(m.stem, name)]
        )
        if not found:
            raise CarinaError(f"no model matches {name!r} in {options.shared / 'models'}")
        chosen += found
    return list(dict.fromkeys(chosen))
