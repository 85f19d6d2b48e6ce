"""`carina calibrate`: the probes, their firmware, and the fit."""

import ctypes
import json
import re
import subprocess

import pytest

import carina as api
from bench.stream_features import features_of
from carina.testing.firmware import COUNTER_HEADER, DRIVER_HEADER, STRICT_C, CFirmware

pytestmark = pytest.mark.usefixtures("sdk")

PERTURBED = {
    "memory.axi0.clock_scale": 0.7,
    "memory.axi1.clock_scale": 0.08,
    "memory.axi0.read_latency": 50,
    "memory.axi1.read_latency": 110,
}
UNPROVEN = {
    "himax-we2": {
        "an NHWC ring",
        "input pixels that overlap",
        "input rows that overlap, interleave or transpose",
        "a zero point on a 16-bit output",
        "REDUCE_SUM through a table",
        "upscaling across tiles",
        "a stale base in an unused tile",
    },
    "imx93": {"DMA_WAIT 1", "input pixels that overlap"},
    "alif-e8": {"DMA_WAIT 2 or 3", "an NHWC ring", "a strided transfer without indices"},
}


@pytest.fixture(scope="module")
def probes(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    subprocess.run([program, "calibrate", "--board=corstone-300", "--probes", folder], check=True)
    return folder


def measure(files, path, settings):
    """Stands in for a board whose true figures are the settings."""
    rows = [
        (x.stem, api.estimate(x, board="corstone-300", settings=settings).cycles) for x in files
    ]
    path.write_text("network,cycles\n" + "".join(f"{name},{cycles}\n" for name, cycles in rows))


def run_firmware(firmware: CFirmware) -> tuple[int, list[list[str]]]:
    pieces = []
    hook = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(lambda text: pieces.append(text.decode()))
    failures = firmware.call("carina_run_probes", ctypes.cast(hook, ctypes.c_void_p).value)
    return failures, [line.split(",") for line in "".join(pieces).splitlines()]


@pytest.mark.parametrize("board", UNPROVEN)
def test_the_probes_show_each_technique_and_pass(carina, tmp_path, board):
    carina("calibrate", "--board", board, "--probes", "probes")
    firmware = CFirmware(tmp_path / "probes/firmware")
    failures, (header, *rows) = run_firmware(firmware)
    assert (failures, header) == (0, ["network", "technique", "cycles", "result"])
    assert {row[3] for row in rows} == {"pass"} and firmware.failure is None
    assert {"tight_rings", "overwritten_rows", "overlapped_jobs"} <= {row[1] for row in rows}
    shown = {True: set(), False: set()}
    for name, technique, *_ in rows:
        shown[bool(technique)] |= features_of(tmp_path / f"probes/{name}.tflite")
    assert UNPROVEN[board] <= shown[True] - shown[False]


def test_a_wrong_npu_fails_its_probe_and_the_csv_is_read(carina, probes, tmp_path):
    firmware = CFirmware(probes / "firmware")
    invoke, runs = firmware.driver.invoke, []

    def npu(*arguments):
        runs.append(None)
        ctypes.c_uint32.in_dll(firmware.library, "counted_cycles").value = 1000 * len(runs)
        if len(runs) != 2:
            invoke(*arguments)

    firmware.driver.invoke = npu
    failures, rows = run_firmware(firmware)
    assert failures == 1
    assert [row[2:] for row in rows[1:4]] == [["1000", "pass"], ["", "fail"], ["3000", "pass"]]
    (tmp_path / "b.csv").write_text("".join(",".join(row) + "\r\n" for row in rows[:5]))
    flags = ["--board=corstone-300", "--measured=b.csv", "--fit=axi1.clock_scale"]
    assert "over 3 rows" in carina("calibrate", probes, *flags).stdout


def test_the_firmware_builds_for_a_cortex_m55(probes, tmp_path):
    (tmp_path / "ethosu_driver.h").write_text(DRIVER_HEADER)
    (tmp_path / "pmu_ethosu.h").write_text(COUNTER_HEADER)
    command = ["arm-none-eabi-gcc", "-mcpu=cortex-m55", "-I.", *STRICT_C, "-c"]
    subprocess.run([*command, probes / "firmware/probes.c"], cwd=tmp_path, check=True)


def test_it_recovers_a_perturbed_board(carina, probes, small_network, tmp_path):
    measure(sorted(probes.glob("*.tflite")), tmp_path / "board.csv", PERTURBED)
    flags = ["--board", "corstone-300", "--measured", "board.csv", "--folds", "2"]
    said = carina("calibrate", probes, *flags, "-o", "boards/mine.yaml").stdout
    means = {k: float(v) for k, v in re.findall(r"(before|held out) +mean ([\d.]+)%", said)}
    assert means["before"] > 15 and means["held out"] < 2
    assert re.search(r"axi1.write_latency .* not determined: no row depends on it", said)
    assert not re.search(r"axi1.clock_scale .* not determined", said)
    for pipeline in ("speed", "size"):
        unseen = api.compile(small_network, pipeline=pipeline).content
        fitted = api.estimate(unseen, board=tmp_path / "boards/mine.yaml").cycles
        assert fitted == pytest.approx(api.estimate(unseen, settings=PERTURBED).cycles, rel=0.02)


def test_it_fits_a_models_parameter(carina, probes, tmp_path):
    (tmp_path / "old.yaml").write_text("version: 1\nextends: corstone-300\n")
    files = sorted(probes.glob("[cs]*.tflite"))
    measure(files, tmp_path / "board.csv", {"performance.judge.completion_cycles": 120})
    flags = ["--board", "old.yaml", "--measured", "board.csv", "--fit", "completion_cycles"]
    carina("calibrate", *files, *flags, "-o", "new/mine.yaml")
    value = re.search(r"completion_cycles: ([\d.]+)", (tmp_path / "new/mine.yaml").read_text())
    assert float(value[1]) == pytest.approx(120, rel=0.03)
    flags = ["--board=new/mine.yaml", "--measured=board.csv", "--model=timeline", "-o", "r.html"]
    totals = json.loads(carina("compare", *files, *flags, "--json").stdout)["totals"]
    assert max(abs(row["error"]) for row in totals) < 0.01
    assert (tmp_path / "r.html").read_text().count("<figure") == 1
    assert "data-equality" in (tmp_path / "r.html").read_text()


def test_one_row_cannot_tell_two_figures_apart(carina, probes, tmp_path):
    measure([probes / "few_weights_carina.tflite"], tmp_path / "b.csv", PERTURBED)
    said = carina("calibrate", probes, "--board=corstone-300", "--measured=b.csv").stdout
    assert said.count("not determined") == 6 and "no row to leave out" in said


def test_mistakes(error_of, probes, small_network, tmp_path):
    (tmp_path / "b.csv").write_text("network,cycles\nnet,5000\nmaps_carina,9000\n")
    flags = ["--board=corstone-300", "--measured=b.csv"]
    assert "is not compiled" in error_of("calibrate", small_network, *flags)
    assert "memory.axi1.clock_scale" in error_of("calibrate", probes, *flags, "--fit=speed")
    assert "is an input" in error_of("calibrate", probes, *flags, "-o", "b.csv")
    assert "has no .tflite" in error_of("calibrate", *flags)
    assert "--measured" in error_of("calibrate", "--board=imx93", code=2)
