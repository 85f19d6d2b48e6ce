"""`python -m carina`: the commands that need LiteRT. The `carina` program hands over to it."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from carina.errors import CarinaError

FAILED = 1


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


def _expose(options: argparse.Namespace) -> int:
    from carina.tflite import expose_inner_tensors

    if options.output.exists() and options.output.samefile(options.source):
        raise CarinaError(f"{options.output} is the source: name another output")
    options.output.write_bytes(expose_inner_tensors(options.source.read_bytes(), options.every))
    return 0


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, found {text!r}")
    return int(text)


def _natural(text: str) -> int:
    return 0 if text == "0" else _positive(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="carina", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=f"example: {example}"
        )

    verify = command(
        "verify",
        "Simulate a compiled model and compare it with LiteRT's reference kernels.",
        "carina verify model.tflite model_carina.tflite --input frames.npy",
    )
    verify.add_argument("source", type=Path, help="the model as it was before compiling")
    verify.add_argument("compiled", type=Path, help="Carina's or Vela's output")
    verify.add_argument(
        "--input",
        type=Path,
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="a .npy or .bin file for each input; it may hold several samples",
    )
    verify.add_argument(
        "--inferences",
        type=_positive,
        default=2,
        metavar="N",
        help="how many random inputs to run in a row (default: 2)",
    )
    verify.add_argument(
        "--seed", type=_natural, default=0, help="of the random inputs (default: 0)"
    )
    verify.add_argument(
        "--tolerance",
        type=float,
        default=0,
        metavar="N",
        help="let outputs differ by N, for a compiler that states no bounds (default: 0)",
    )
    verify.add_argument("-q", "--quiet", action="store_true", help="print only a mismatch")
    verify.set_defaults(run=_verify)

    expose = command(
        "expose",
        "Write a copy of a model whose inner tensors are outputs too.",
        "python -m carina expose model.tflite -o inner.tflite",
    )
    expose.add_argument("source", type=Path, help="a model that is not compiled")
    expose.add_argument("-o", "--output", type=Path, required=True, help="the file to write")
    expose.add_argument(
        "--every",
        type=_positive,
        default=1,
        metavar="N",
        help="take only every N-th operator, which leaves room for fusion and cascades",
    )
    expose.set_defaults(run=_expose)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command and returns its exit code."""
    options = _parser().parse_args(arguments)
    try:
        return int(options.run(options))
    except ModuleNotFoundError as error:
        message = (
            f"simulating needs LiteRT ({error}): install Carina with its extra, carina[simulate]"
        )
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except CarinaError as error:
        message = str(error).removeprefix("error: ")
    except KeyboardInterrupt:
        return 130
    print(f"error: {message}", file=sys.stderr)
    return FAILED


if __name__ == "__main__":
    sys.exit(main())
