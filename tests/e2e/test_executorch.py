"""`carina.executorch`, under a stand-in for ExecuTorch's backend and, on request, the real one.

To run the real one, set CARINA_EXECUTORCH_PYTHON to an interpreter that has ExecuTorch 1.6.0 and
tosa-tools, and not Vela.
"""

import os
import struct
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

import carina.executorch
from carina import BudgetError, CarinaError, ProgramError, verify

ARM = "executorch.backends.arm"
TARGETS = {
    "ethos-u55-128": ("Ethos_U55_High_End_Embedded", "Shared_Sram"),
    "ethos-u65-256": ("Ethos_U65_High_End", "Dedicated_Sram_384KB"),
    "ethos-u85-256": ("Ethos_U85_SYS_DRAM_Mid", "Sram_Only"),
}


@pytest.fixture
def arm_vela(monkeypatch):
    """The backend's two modules, as they are when Vela is not installed."""
    arm_vela, backend = ModuleType(f"{ARM}.arm_vela"), ModuleType(f"{ARM}.ethosu.backend")

    def vela_compile(content, flags, intermediate_path, max_scratch_size=None):
        if not arm_vela.has_vela:
            raise RuntimeError("no Vela")
        (source := intermediate_path / "out.tosa").write_bytes(content)
        arm_vela.vela.main([*flags, f"--output-dir={intermediate_path}/output", str(source)])
        return dict(np.load(intermediate_path / "output/out_vela.npz", allow_pickle=False))

    arm_vela.has_vela, backend.vela_compile = False, vela_compile
    for module in (arm_vela, backend):
        monkeypatch.setitem(sys.modules, module.__name__, module)
    return arm_vela


@pytest.fixture
def lower(arm_vela, tosa_network, tmp_path):
    """Compiles one part with ExecuTorch's default flags, always in the same folder."""

    def run(target="ethos-u55-128", content=None, **options):
        system, mode = TARGETS[target]
        flags = ["", f"--accelerator-config={target}", "--config=Arm/vela.ini"]
        flags += ["--output-format=raw", f"--system-config={system}", f"--memory-mode={mode}"]
        vela_compile = sys.modules[f"{ARM}.ethosu.backend"].vela_compile
        content = content or tosa_network.read_bytes()
        return vela_compile(content, flags, intermediate_path=tmp_path, **options)

    return run


@pytest.mark.parametrize("target", TARGETS)
def test_a_part_is_compiled_and_the_backend_put_back(arm_vela, lower, tmp_path, target):
    backend = sys.modules[f"{ARM}.ethosu.backend"]
    before = dict(vars(arm_vela)), dict(vars(backend))
    with carina.executorch.installed():
        assert lower(target)["scratch_shape"].dtype == np.int64
    assert verify(tmp_path / "out.tosa", tmp_path / "output/out_vela.npz").exact
    assert (vars(arm_vela), vars(backend)) == before


def test_install_lasts_and_replaces_vela(arm_vela, lower):
    arm_vela.vela, arm_vela.has_vela = None, True
    carina.executorch.install()
    with carina.executorch.installed():
        pass
    assert lower()["cmd_data"].tobytes().startswith(b"COP1")


def test_max_scratch_size_is_the_budget(lower, tmp_path):
    with carina.executorch.installed():
        free = lower()["scratch_shape"][0]
        assert lower(max_scratch_size=free // 2)["scratch_shape"][0] <= free // 2
        assert verify(tmp_path / "out.tosa", tmp_path / "output/out_vela.npz").exact
        assert lower()["scratch_shape"][0] == free
        with pytest.raises(BudgetError, match=r"needs \d+ bytes .* max_scratch_size is 1000"):
            lower(max_scratch_size=1000)
    assert not (tmp_path / "output/out_vela.npz").exists()


def test_max_scratch_size_does_not_size_a_dedicated_cache(lower):
    with carina.executorch.installed():
        free = lower("ethos-u65-256")
        limited = lower("ethos-u65-256", max_scratch_size=free["scratch_shape"][0])
    assert limited["scratch_fast_shape"][0] == free["scratch_fast_shape"][0]
    assert free["scratch_fast_shape"][0] > free["scratch_shape"][0]


def test_a_failure_raises_and_leaves_no_earlier_part(arm_vela, lower, tmp_path):
    with pytest.raises(ProgramError, match="truncated"), carina.executorch.installed():
        lower()
        lower(content=(tmp_path / "out.tosa").read_bytes()[:200])
    assert not (tmp_path / "output/out_vela.npz").exists()
    assert not arm_vela.has_vela


def test_another_backend_gets_an_error(arm_vela, monkeypatch):
    del sys.modules[f"{ARM}.ethosu.backend"].vela_compile
    with pytest.raises(CarinaError, match=r"no vela_compile.*1\.6\.0"):
        carina.executorch.install()
    assert not arm_vela.has_vela
    monkeypatch.setitem(sys.modules, arm_vela.__name__, None)
    with pytest.raises(CarinaError, match="cannot be imported"):
        carina.executorch.install()


def arrays_in(pte: bytes) -> dict:
    """Reads the delegate's blocks as ExecuTorch's runtime does, into the keys of raw output."""
    blocks, place = {}, pte.index(b"vela_bin_stream\0")
    while "vela_end_stream" not in blocks:
        name, size = struct.unpack_from("<16sI", pte, place)
        blocks[name.rstrip(b"\0").decode()] = pte[place + 32 :][:size]
        place += 32 + (size + 15) // 16 * 16
    arrays = {key: np.frombuffer(blocks[key], np.uint8) for key in ("cmd_data", "weight_data")}
    arrays["scratch_shape"] = np.frombuffer(blocks["scratch_size"], "<u4").astype(np.int64)
    # The runtime's third base address is the firmware's buffer, whose size is not in the file.
    arrays |= {"scratch_fast_region": np.int64(2), "scratch_fast_shape": np.array([384 * 1024])}
    for side in ("input", "output"):
        rows = np.frombuffer(blocks[f"{side}s"], "<i4")[1:].reshape(-1, 9).astype(np.int64)
        columns = {"shape": rows[:, :6], "elem_size": rows[:, 6], "offset": rows[:, 7]}
        arrays |= {
            f"{side}_{key}": each for key, each in (columns | {"region": rows[:, 8]}).items()
        }
    return arrays


@pytest.mark.parametrize(
    ("target", "most"),
    [("ethos-u55-128", 30_000), ("ethos-u65-256", None), ("ethos-u85-256", 30_000)],
)
def test_the_example_under_the_real_executorch(checkout, tmp_path, target, most):
    if not (python := os.environ.get("CARINA_EXECUTORCH_PYTHON")):
        pytest.skip("needs CARINA_EXECUTORCH_PYTHON, an interpreter with ExecuTorch")
    command = [Path(python), checkout / "examples/executorch/export.py", tmp_path / "model.pte"]
    command += ["--target", target, "--keep", tmp_path / "parts"]
    command += ["--max-scratch-size", str(most)] if most else []
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(checkout / "python")})
    arrays = arrays_in((tmp_path / "model.pte").read_bytes())
    assert not most or arrays["scratch_shape"][0] <= most
    np.savez(tmp_path / "from_pte.npz", **arrays)
    result = verify(tmp_path / "parts/out.tosa", tmp_path / "from_pte.npz")
    assert result.exact, str(result)
