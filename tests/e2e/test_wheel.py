"""Builds the wheel, installs it in a clean environment, and uses it from outside the checkout."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from subprocess import PIPE

import pytest

from carina.testing.builder import Builder

CLEAN = {k: v for k, v in os.environ.items() if not k.startswith(("CARINA_", "PYTHON"))}


def run(*command, cwd, check=True, **environment):
    done = subprocess.run(
        command, cwd=cwd, env=CLEAN | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def build_wheel(checkout, program, folder):
    """Builds as the program was built, and as deep in the checkout, so the compiler cache hits."""
    cache = program.parents[1] / "CMakeCache.txt"
    if not cache.is_file():
        pytest.skip("needs a program that was built in this checkout")
    names = "CARINA_WERROR|CMAKE_CXX_COMPILER|CMAKE_CXX_COMPILER_LAUNCHER"
    found = re.findall(rf"^({names}):\w+=(.*)$", cache.read_text(), re.MULTILINE)
    settings = [f"--config-settings=cmake.define.{name}={value}" for name, value in found]
    settings.append("--config-settings=build-dir=build-wheel")
    pip = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "-w", folder]
    run(*pip, *settings, ".", cwd=checkout, CCACHE_BASEDIR=str(checkout))
    (wheel,) = folder.glob("carina-*-cp311-abi3-*.whl")
    return wheel


def test_wheel(checkout, program, tmp_path):
    wheel = build_wheel(checkout, program, tmp_path)
    home = tmp_path / "clean environment"
    python, carina = home / "bin/python", home / "bin/carina"
    run(sys.executable, "-m", "venv", home, cwd=tmp_path)
    run(python, "-m", "pip", "install", "--no-index", "--no-deps", wheel, cwd=tmp_path)
    (packages,) = home.glob("lib/*/site-packages")
    for dependency in Path(sysconfig.get_path("purelib")).glob("nanobind_backend*"):
        (packages / dependency.name).symlink_to(dependency)
    run(python, "-m", "pip", "check", cwd=tmp_path)
    b = Builder()
    (tmp_path / "m.tflite").write_bytes(b.build(b.conv(b.input((1, 8, 8, 3)), 8, 3)))

    run(carina, "compile", "m.tflite", "--board", "himax-we2", "--report", "r.html", cwd=tmp_path)
    run(home / "bin/carina-vela", "m.tflite", cwd=tmp_path)
    assert (tmp_path / "output/m_vela.tflite").is_file()
    script = "import carina; print(carina.estimate(carina.compile('m.tflite').content).cycles)"
    assert int(run(python, "-c", script, cwd=tmp_path).stdout) > 0

    with subprocess.Popen([carina, "operators"], stdout=PIPE, stderr=PIPE, env=CLEAN) as unread:
        unread.stdout.close()
        assert (unread.stderr.read(), unread.wait()) == (b"", -signal.SIGPIPE)

    prefix = Path(run(python, "-m", "carina", "prefix", cwd=tmp_path).stdout.strip())
    assert (prefix / "include/carina/scheduler.hpp").is_file()
    assert (prefix / "lib/cmake/Carina/CarinaConfig.cmake").is_file()
    assert (prefix / "py.typed").is_file()
    binaries = [prefix / "bin/carina", *prefix.glob("lib/*/*.so")]
    needed = re.findall(r"(\S+)\.so\S* => (.*)", run("ldd", *binaries, cwd=tmp_path).stdout)
    from_the_system = {name for name, path in needed if not path.startswith(str(prefix))}
    assert from_the_system <= {"libc", "libm", "libgcc_s", "libstdc++", "libz"}

    assert (prefix / "_native.pyi").is_file()
    annealing = ["--pipeline", checkout / "examples/python_scheduler/pipeline.yaml"]
    run(carina, "compile", "m.tflite", *annealing, "-o", "annealed.tflite", cwd=tmp_path)

    verify = [carina, "verify", "m.tflite", "m_carina.tflite"]
    assert "needs LiteRT" in run(*verify, cwd=tmp_path, check=False).stderr
    script = "import carina; carina.Interpreter"
    assert "needs LiteRT" in run(python, "-c", script, cwd=tmp_path, check=False).stderr
    (prefix.parent / "extra.pth").write_text(sysconfig.get_path("purelib"))
    assert "bit-exact" in run(*verify, cwd=tmp_path).stdout
    learned = ["--pipeline", checkout / "examples/python_perf_model/pipeline.yaml"]
    run(carina, "compile", "m.tflite", *learned, "-o", "guided.tflite", cwd=tmp_path)
    for compiled in ("annealed.tflite", "guided.tflite"):
        assert "bit-exact" in run(carina, "verify", "m.tflite", compiled, cwd=tmp_path).stdout
    run(carina, "calibrate", "--board", "himax-we2", "--probes", "probes", cwd=tmp_path)
    assert (tmp_path / "probes/firmware/probes.c").is_file()
