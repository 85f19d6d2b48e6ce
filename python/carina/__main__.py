"""`python -m carina`: the commands that need LiteRT. The `carina` program hands over to it."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from carina.errors import CarinaError
from carina.program import find_program, run_program
from carina.testing.accelerators import ACCELERATORS

if TYPE_CHECKING:
    from carina.testing.conformance import Findings

FAILED = 1
INTERRUPTED = 130


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, found {text!r}")
    return int(text)


def _positive(text: str) -> int:
    if _natural(text) == 0:
        raise argparse.ArgumentTypeError("expected 1 or more")
    return int(text)


def _declare_verify(parser: argparse.ArgumentParser) -> None:
    """Simulate a compiled model and compare it with LiteRT's reference kernels."""
    parser.epilog = "example: carina verify model.tflite model_carina.tflite --input frames.npy"
    add = parser.add_argument
    add("source", type=Path, help="the model as it was before compiling")
    add("compiled", type=Path, help="Carina's or Vela's output")
    add(
        "--input",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="a .npy or .bin file for each input; it may hold several samples",
    )
    add("--inferences", type=_positive, default=2, metavar="N", help="random inputs (default: 2)")
    add("--seed", type=_natural, default=0, metavar="N", help="of the random inputs (default: 0)")
    add(
        "--tolerance",
        type=float,
        default=0,
        metavar="N",
        help="let outputs differ by N, for a compiler that states no bounds (default: 0)",
    )
    add("-q", "--quiet", action="store_true", help="print only a mismatch")


def _verify(options: argparse.Namespace) -> int:
    from carina.verification import verify

    result = verify(
        options.source,
        options.compiled,
        options.input,
        inferences=options.inferences,
        seed=options.seed,
        tolerance=options.tolerance,
    )
    if not (options.quiet and result.ok):
        print(result)
    return 0 if result.ok else FAILED


def _declare_expose(parser: argparse.ArgumentParser) -> None:
    """Write a copy of a model whose inner tensors are outputs too."""
    parser.epilog = "example: python -m carina expose model.tflite -o inner.tflite"
    add = parser.add_argument
    add("source", type=Path, help="a model that is not compiled")
    add("-o", "--output", type=Path, required=True, help="the file to write")
    add("--every", type=_positive, default=1, metavar="N", help="take only every N-th operator")


def _expose(options: argparse.Namespace) -> int:
    from carina.tflite import expose_inner_tensors

    if options.output.exists() and options.output.samefile(options.source):
        raise CarinaError(f"{options.output} is the source: name another output")
    options.output.write_bytes(expose_inner_tensors(options.source.read_bytes(), options.every))
    return 0


def _declare_conformance(parser: argparse.ArgumentParser) -> None:
    """Compile, check, simulate and compare random models, and shrink those that fail."""
    parser.epilog = "example: carina conformance --pipeline my_scheduler.yaml --count 500"
    add = parser.add_argument
    add("--pipeline", action="append", metavar="NAME|FILE", help="(default: the shipped ones)")
    add("--count", type=_positive, default=100, metavar="N", help="of models (default: 100)")
    add("--seed", type=_natural, default=0, metavar="N", help="of the first model (default: 0)")
    add("--accelerator", action="append", choices=ACCELERATORS, help="(default: all)")
    add("--operator", action="append", default=[], metavar="TYPE", help="(default: all)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as for carina compile")
    add(
        "--keep",
        type=Path,
        default=Path("conformance-failures"),
        metavar="DIR",
        help="where failing models are written (default: %(default)s)",
    )
    add("-q", "--quiet", action="store_true", help="print only failures")


def _conformance(options: argparse.Namespace) -> int:
    from carina.testing import conformance

    def progress(findings: "Findings") -> None:
        if sys.stderr.isatty() and not options.quiet:
            print(findings.summary(), end="\r", file=sys.stderr)

    campaign = conformance.Campaign(
        range(options.seed, options.seed + options.count),
        options.pipeline or conformance.SHIPPED_PIPELINES,
        options.accelerator or ACCELERATORS,
        [name.upper() for names in options.operator for name in names.split(",")],
        [word for setting in options.set for word in ("--set", setting)],
    )
    for pipeline in options.pipeline or []:
        run_program("plugins", "--pipeline", pipeline)  # A bad file is one error, not a finding.
    findings = conformance.run_campaign(campaign, progress)
    ok = findings.passed > 0 and not findings.failures
    if not (options.quiet and ok):
        print(conformance.describe(findings, options.keep))
    return 0 if ok else FAILED


def _declare_prefix(parser: argparse.ArgumentParser) -> None:
    """Print the folder of the program and its SDK, for CMake's CMAKE_PREFIX_PATH."""
    parser.epilog = 'example: cmake -B build -DCMAKE_PREFIX_PATH="$(python -m carina prefix)"'


def _prefix(_: argparse.Namespace) -> int:
    print(find_program().parent.parent)
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command and returns its exit code."""
    parser = argparse.ArgumentParser(prog="carina", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, declare, run in (
        ("verify", _declare_verify, _verify),
        ("conformance", _declare_conformance, _conformance),
        ("expose", _declare_expose, _expose),
        ("prefix", _declare_prefix, _prefix),
    ):
        command = commands.add_parser(name, help=declare.__doc__, description=declare.__doc__)
        declare(command)
        command.set_defaults(run=run)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except ModuleNotFoundError as error:
        message = f"simulating needs LiteRT ({error}); install Carina with its extra [simulate]"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except CarinaError as error:
        message = str(error).removeprefix("error: ")
    except KeyboardInterrupt:
        return INTERRUPTED
    print(f"error: {message}", file=sys.stderr)
    return FAILED


if __name__ == "__main__":
    sys.exit(main())
