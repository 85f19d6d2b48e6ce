"""`python -m carina`: the commands that are in Python. The `carina` program hands over to it."""

import argparse
import signal
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from carina.command_line import (
    FAILED,
    Parser,
    exit_code_of,
    natural,
    positive,
    set_flags,
    write_whole,
)
from carina.errors import CarinaError
from carina.program import find_program
from carina.testing.accelerators import ACCELERATORS, U85

_MODELS = (".tflite", ".tosa", ".npz")


def _declare_verify(parser: argparse.ArgumentParser) -> None:
    """Simulate a compiled model and compare it with its TFLite or TOSA source."""
    parser.epilog = "example: carina verify model.tflite model_carina.tflite --input frames.npy"
    add = parser.add_argument
    add("source", type=Path, help="the model as it was before compiling")
    add("compiled", type=Path, help="Carina's or Vela's output")
    add(
        "--input",
        type=Path,
        action="append",
        default=[],
        metavar="FILE...",
        help="a .npy or .bin file for each input; it may hold several samples",
    )
    add(
        "--inferences",
        type=positive,
        metavar="N",
        help="random inputs (default: hundreds for a small model, a few for a large one)",
    )
    add("--seed", type=natural, default=0, metavar="N", help="of the random inputs (default: 0)")
    add(
        "--tolerance",
        type=float,
        default=0,
        metavar="N",
        help="let outputs differ by N, for a compiler that states no bounds (default: 0)",
    )
    add(
        "--keep-inputs",
        action="store_true",
        help="the inputs must be intact afterwards, though the file does not say so",
    )
    add("-q", "--quiet", action="store_true", help="print only a mismatch")


def _one_file_an_input(words: Sequence[str]) -> Iterator[str]:
    """Repeats --input before each file of its list, which ends at a flag or a model.

    argparse would take models that follow the list for more of it.
    """
    listing = False
    for before, word in zip(["", *words], words, strict=False):
        if before == "--input":
            listing = True
        elif listing := listing and not (word.startswith("-") or word.lower().endswith(_MODELS)):
            yield "--input"
        yield word


def _verify(options: argparse.Namespace) -> int:
    from carina.verification import verify

    result = verify(
        options.source,
        options.compiled,
        options.input,
        inferences=options.inferences,
        seed=options.seed,
        tolerance=options.tolerance,
        keep_inputs=options.keep_inputs,
    )
    for warning in () if options.quiet else result.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if not (options.quiet and result.ok):
        print(replace(result, warnings=[]))
    return 0 if result.ok else FAILED


def _declare_expose(parser: argparse.ArgumentParser) -> None:
    """Write a copy of a model whose inner tensors are outputs too."""
    parser.epilog = "example: carina expose model.tflite -o inner.tflite"
    add = parser.add_argument
    add("source", type=Path, help="a model that is not compiled")
    add("-o", "--output", type=Path, required=True, help="the file to write")
    add("--every", type=positive, default=1, metavar="N", help="take only every N-th operator")
    add("-q", "--quiet", action="store_true", help="as for every command; it prints nothing anyway")


def _expose(options: argparse.Namespace) -> int:
    from carina import tflite, tosa
    from carina.verification import parse_source

    source, output = options.source, options.output
    content = source.read_bytes()
    parse_source(content, str(source))
    if output.is_dir() or (output.exists() and output.samefile(source)):
        raise CarinaError(f"{output} is a folder or the source: name another output")
    exposed = (tosa if tosa.is_tosa(content) else tflite).expose_inner_tensors(
        content, options.every
    )
    write_whole(output, exposed)
    return 0


def _declare_calibrate(parser: argparse.ArgumentParser) -> None:
    """Fit a board to measured cycles, or write probes that measure and test one."""
    parser.epilog = (
        "example: carina calibrate --board himax-we2 --probes probes; and with what they print: "
        "carina calibrate probes --board himax-we2 --measured board.csv -o mine.yaml"
    )
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="COMPILED", help="the measured files, or folders")
    add("--board", required=True, metavar="NAME|FILE", help="the board to start from")
    mode = parser.add_mutually_exclusive_group(required=True).add_argument
    mode("--measured", type=Path, metavar="FILE", help="a CSV file of network and cycles")
    mode("--probes", type=Path, metavar="FOLDER", help="write probe networks and their firmware")
    add(
        "--fit",
        action="append",
        metavar="KEY",
        help="a key such as memory.axi1.clock_scale, or a part of some, such as axi1; `model` is "
        "the performance model's parameters (default: memory)",
    )
    add("--model", metavar="NAME", help="the performance model (default: the pipeline's judge)")
    add("--pipeline", default="speed", metavar="NAME|FILE", help="one that loads a model's plugin")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as for carina compile")
    add("--folds", type=positive, default=4, metavar="N", help="of the held-out rows (default: 4)")
    add("-o", "--output", type=Path, metavar="FILE", help="write the fitted board")
    add("-q", "--quiet", action="store_true", help="print no results")


def _calibrate(options: argparse.Namespace) -> int:
    if options.probes:
        from carina.probes import write_probes

        count = len(write_probes(options.probes, options.board, options.set))
        said = (
            f"Wrote {count} probes to {options.probes}. Add {options.probes / 'firmware'} to your "
            "project, call carina_run_probes, and save what it prints for --measured."
        )
    else:
        from carina import calibration, calibration_text

        settings = options.set + [f"performance.judge.use={options.model}"] * bool(options.model)
        setup = calibration.Setup(options.board, options.pipeline, settings)
        files, output = options.files or [options.measured.parent], options.output
        inputs = (options.measured, Path(options.board), Path(options.pipeline), *files)
        if output and output.exists() and any(x.exists() and x.samefile(output) for x in inputs):
            raise CarinaError(f"{output} is an input: name another output")
        rows = setup.read_rows(files, options.measured)
        fit = calibration.calibrate(setup, rows, options.fit or ["memory"], options.folds)
        said = calibration_text.summary(fit)
        if output:
            write_whole(output, calibration_text.board_text(setup, fit, output).encode())
            said += f"\nWrote {output}"
    if not options.quiet:
        print(said)
    return 0


def _as_program(words: Sequence[str]) -> int:
    """Runs a command line of the program's that needs a plugin in Python."""
    from carina import in_process

    for number in (signal.SIGINT, signal.SIGPIPE):  # They end the program, and so must end this.
        signal.signal(number, signal.SIG_DFL)
    return in_process.run_as_program(words)


def _declare_conformance(parser: argparse.ArgumentParser) -> None:
    """Compile, check, simulate and compare random models, and shrink those that fail."""
    parser.epilog = "example: carina conformance --pipeline my_scheduler.yaml --count 500"
    add = parser.add_argument
    add("--pipeline", action="append", metavar="NAME|FILE", help="(default: the shipped ones)")
    add("--count", type=positive, default=100, metavar="N", help="of models (default: 100)")
    add("--seed", type=natural, default=0, metavar="N", help="of the first model (default: 0)")
    add(
        "--accelerator",
        action="append",
        type=lambda name: name.lower().removeprefix("ethos-"),
        choices=ACCELERATORS,
        help="(default: all; the U85's only if the pipeline takes them)",
    )
    add("--operator", action="append", default=[], metavar="TYPE,...", help="(default: all)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as for carina compile")
    add("--tosa", action="store_true", help="generate TOSA graphs, and compile them to raw output")
    add("--micro", action="store_true", help="also run them in TFLite Micro, from its Python wheel")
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

    def progress(results: conformance.Results) -> None:
        if sys.stderr.isatty() and not options.quiet:
            print(results.summary(), end="\r", file=sys.stderr)

    campaign = conformance.Campaign(
        range(options.seed, options.seed + options.count),
        options.pipeline or conformance.SHIPPED_PIPELINES,
        options.accelerator or ACCELERATORS,
        [name.upper() for names in options.operator for name in names.split(",")],
        set_flags(options.set),
        options.micro,
        options.tosa,
    )
    # A pipeline that was written before the U85 may refuse it.
    campaign = campaign.check(optional=() if options.accelerator else U85)
    results = conformance.run_campaign(campaign, progress)
    ok = results.passed > 0 and not results.failures
    if not (options.quiet and ok):
        print(conformance.describe(results, options.keep))
    return 0 if ok else FAILED


def _declare_infer(parser: argparse.ArgumentParser) -> None:
    """Run one inference of a compiled model, for the self-test that the program writes."""
    parser.add_argument("folder", type=Path, help="has model and input_N, and gets output_N")


def _infer(options: argparse.Namespace) -> int:
    import numpy as np

    from carina.interpreter import Interpreter

    interpreter = Interpreter(options.folder / "model")
    for number, each in enumerate(interpreter.get_input_details()):
        values = np.fromfile(options.folder / f"input_{number}", each["dtype"])
        interpreter.set_tensor(each["index"], values.reshape(each["shape"]))
    interpreter.invoke()
    for number, each in enumerate(interpreter.get_output_details()):
        interpreter.get_tensor(each["index"]).tofile(options.folder / f"output_{number}")
    return 0


def _declare_prefix(parser: argparse.ArgumentParser) -> None:
    """Print the folder of the program and its SDK, for CMake's CMAKE_PREFIX_PATH."""
    parser.epilog = 'example: cmake -B build -DCMAKE_PREFIX_PATH="$(python -m carina prefix)"'


def _prefix(_: argparse.Namespace) -> int:
    print(find_program().parent.parent)
    return 0


def _declare_install_tosa(parser: argparse.ArgumentParser) -> None:
    """Install Arm's TOSA reference model, which verify needs for TOSA, in its own environment."""
    parser.epilog = "example: python -m carina install-tosa"


def _install_tosa(_: argparse.Namespace) -> int:
    from carina import tosa_oracle

    tosa_oracle.install()
    return 0


def main(words: Sequence[str]) -> int:
    """Runs a command and returns its exit code."""
    if words and words[0] == "as-program":
        return exit_code_of(partial(_as_program, words[1:]))
    parser = Parser(prog="python -m carina", description="The commands that are written in Python.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for caller, name, declare, run in (
        ("carina", "verify", _declare_verify, _verify),
        ("carina", "conformance", _declare_conformance, _conformance),
        ("carina", "expose", _declare_expose, _expose),
        ("carina", "calibrate", _declare_calibrate, _calibrate),
        (parser.prog, "infer", _declare_infer, _infer),
        (parser.prog, "prefix", _declare_prefix, _prefix),
        (parser.prog, "install-tosa", _declare_install_tosa, _install_tosa),
    ):
        about = declare.__doc__
        command = commands.add_parser(name, prog=f"{caller} {name}", help=about, description=about)
        declare(command)
        command.set_defaults(run=run, parser=command)
    options, unknown = parser.parse_known_args(list(_one_file_an_input(words)))
    if unknown:
        options.parser.error(f"unexpected argument {unknown[0]!r}")
    return exit_code_of(partial(options.run, options))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
