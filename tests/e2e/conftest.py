"""Fixtures for tests that drive the real program.

def test_convolution(compile_and_verify, accelerator):
    b = Builder()
    model = b.build(b.conv(b.input((1, 8, 8, 3)), 16, kernel=3))
    assert compile_and_verify(model, accelerator=accelerator).cpu_operators == []
"""

import importlib
import itertools
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from carina import tflite
from carina.program import find_program, has_python_module
from carina.testing.accelerators import ACCELERATORS, accelerator_flags
from carina.testing.builder import Builder
from carina.testing.tosa_builder import TosaBuilder
from carina.verification import Verification, verify


@dataclass(frozen=True)
class Compiled:
    source: Path
    path: Path
    stdout: str
    cpu_operators: list[str]
    verification: Verification


@pytest.fixture(scope="session")
def program() -> Path:
    """The built program."""
    return find_program()


@pytest.fixture(scope="session")
def checkout(pytestconfig) -> Path:
    """The top folder of the source."""
    return pytestconfig.rootpath


@pytest.fixture(scope="session")
def shared(checkout) -> Path:
    """The folder of models and measurements beside the checkout."""
    folder = checkout.parent / "shared"
    if not (folder / "models").is_dir():
        pytest.skip(f"needs the model corpus in {folder}")
    return folder


@pytest.fixture(params=ACCELERATORS)
def accelerator(request) -> str:
    """Runs a test once for each accelerator, named like "u55-128"."""
    return request.param


@pytest.fixture
def carina(program, tmp_path):
    """Runs the program in the test's folder. With `check`, it must succeed."""
    environment = os.environ | {"CARINA_PYTHON": sys.executable}

    def run(*arguments, check=True) -> subprocess.CompletedProcess[str]:
        command = [program, *map(str, arguments)]
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=environment,
            timeout=600,
            check=False,
        )
        assert done.returncode >= 0, f"killed by signal {-done.returncode}: {done.stderr}"
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def error_of(carina):
    """Runs the program, which must fail with one error and no results, and returns the message."""

    def run(*arguments, code=1) -> str:
        done = carina(*arguments, check=False)
        assert (done.returncode, done.stdout) == (code, ""), done.stderr
        assert len(re.findall("^error: ", done.stderr, re.MULTILINE)) == 1, done.stderr
        return done.stderr

    return run


@pytest.fixture
def model_file(tmp_path):
    """Writes a model's bytes to a new file and returns its path; a path is returned as it is."""
    numbers = itertools.count()

    def write(model: bytes | Path) -> Path:
        if isinstance(model, Path):
            return model
        path = tmp_path / f"model{next(numbers)}.tflite"
        path.write_bytes(model)
        return path

    return write


@pytest.fixture
def compile_and_verify(carina, model_file, tmp_path):
    """Compiles a model (bytes or a path) with some flags, and verifies it on each kind of input.

    `inner` makes the inner tensors outputs too. `exact=False` accepts stated approximations.
    """
    numbers = itertools.count()

    def run(model, *flags, accelerator=None, inner=False, exact=True, inferences=7) -> Compiled:
        source = model_file(model)
        if inner:
            source = model_file(tflite.expose_inner_tensors(source.read_bytes()))
        path = tmp_path / f"compiled{next(numbers)}.tflite"
        target = accelerator_flags(accelerator) if accelerator else []
        done = carina("compile", source, *target, *flags, "-o", path)
        types = tflite.operator_types(tflite.load(path))
        result = verify(source, path, inferences=inferences)
        assert result.exact if exact else result.ok, str(result)
        on_cpu = [kind for kind in types if kind != tflite.NPU_OPERATOR]
        return Compiled(source, path, done.stdout, on_cpu, result)

    return run


@pytest.fixture
def on_npu(compile_and_verify):
    """The same for a builder and its outputs, all of whose operators must go to the NPU."""

    def run(builder, *outputs, flags=(), **more):
        compiled = compile_and_verify(builder.build(*outputs), *flags, **more)
        assert compiled.cpu_operators == [], compiled.stdout
        return compiled

    return run


@pytest.fixture(scope="session")
def small_network(tmp_path_factory) -> Path:
    """Convolutions whose inner maps are larger than their input, then one CPU operator."""
    b = Builder()
    x = b.conv(b.input((1, 32, 32, 3)), 32, kernel=3, activation="RELU")
    x = b.op("ADD", x, b.conv(b.depthwise(x), 32))
    x = b.conv(x, 4, kernel=3, stride=2)
    path = tmp_path_factory.mktemp("small") / "net.tflite"
    path.write_bytes(b.build(b.op("DEQUANTIZE", x, dtype="float32")))
    return path


@pytest.fixture(scope="session")
def tosa_network(tmp_path_factory) -> Path:
    """Convolutions in TOSA with PyTorch's layout at both ends, and large inner maps."""
    b = TosaBuilder()
    x = b.transpose(b.input((1, 3, 32, 32), zero_point=-128), (0, 2, 3, 1))
    x = b.narrow(b.conv("CONV2D", x, 32, (3, 3), pad=[1] * 4), zero_point=-128)
    x = b.narrow(b.conv("DEPTHWISE_CONV2D", x, 1, (3, 3), pad=[1] * 4))
    x = b.clamp(b.narrow(b.conv("CONV2D", x, 4, (2, 2), stride=(2, 2))), -100, 127)
    path = tmp_path_factory.mktemp("tosa") / "net.tosa"
    path.write_bytes(b.build(b.transpose(x, (0, 3, 1, 2))))
    return path


@pytest.fixture
def compile_tosa(carina, tmp_path):
    """Compiles the bytes of a TOSA graph, which must come out exact, and returns the .npz."""
    numbers = itertools.count()

    def run(content: bytes, *flags) -> Path:
        source = tmp_path / f"graph{next(numbers)}.tosa"
        source.write_bytes(content)
        carina("compile", source, *flags, "-o", compiled := source.with_suffix(".npz"))
        result = verify(source, compiled, inferences=7)
        assert result.exact, str(result)
        return compiled

    return run


@pytest.fixture
def refusal(error_of, small_network, tmp_path):
    """Compiles `small_network` with flags that must fail cleanly, and returns the message."""

    def run(*flags, code=1) -> str:
        message = error_of("compile", small_network, *flags, "-o", "refused.tflite", code=code)
        assert message.startswith("error: ")
        assert message.count("error: ") == 1
        assert not (tmp_path / "refused.tflite").exists()
        return message

    return run


def _succeed(*command) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def tree(program, tmp_path_factory) -> Path:
    """An installation, moved afterwards to a path with a space."""
    folder = tmp_path_factory.mktemp("installed")
    _succeed("cmake", "--install", program.parents[1], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved tree")


@pytest.fixture
def build_plugin(tree, tmp_path):
    """Builds a copy of a plugin's folder against the installed SDK, and returns its pipeline."""

    def build(folder: Path) -> Path:
        source = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("build"))
        _succeed("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={tree}")
        _succeed("cmake", "--build", source / "build")
        return source / "pipeline.yaml"

    return build


@pytest.fixture(scope="session")
def sdk():
    """The module `carina.sdk`, which a program with sanitizers does not have."""
    if not has_python_module():
        pytest.skip("needs a program that was built with its Python module")
    return importlib.import_module("carina.sdk")
