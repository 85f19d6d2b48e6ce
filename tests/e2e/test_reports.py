"""The JSON report, and the HTML report in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from carina import tflite
from carina.testing.builder import Builder

ODD_NAME = "</li></script><script>document.title='run'</script><img src=x onerror=alert(1)>\"&amp;"

# Appended to the page, this uses it as a person would and leaves what it saw in the document.
PROBE = """<script>{
const seen = {errors, title: document.title, images: document.images.length};
const tables = [...document.querySelectorAll("table")];
const table = tables.find((t) => t.textContent.includes("Stripes"));
const headers = [...table.tHead.rows[0].cells];
const at = (name) => headers.findIndex((header) => header.textContent === name);
const column = (name) =>
  [...table.tBodies[0].rows].filter((r) => !r.hidden).map((r) => r.cells[at(name)].textContent);
seen.names = column("Layer");
headers[at("Cycles")].querySelector("button").click();
seen.sorted = column("Cycles");
const filter = table.closest(".table").querySelector("input");
filter.value = "cumsum";
filter.dispatchEvent(new Event("input"));
seen.filtered = column("Type");

const canvases = [...document.querySelectorAll("canvas")];
seen.coloured = canvases.map((canvas) => {
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((red, i) => i % 4 === 0 && Math.abs(red - data[i + 2]) > 60).length;
});
const {left, top, width, height} = canvases[0].getBoundingClientRect();
const send = (type, x, y = 0.5) => canvases[0].dispatchEvent(
  new PointerEvent(type, {clientX: left + x * width, clientY: top + y * height, pointerId: 1}));
seen.tips = [0.2, 0.4, 0.6, 0.8].map((y) => {
  send("mousemove", 0.5, y);
  return document.querySelector(".tip").textContent;
});
const before = canvases[1].toDataURL();
send("pointerdown", 0.4);
send("pointerup", 0.5);
seen.zoomed = canvases[1].toDataURL() !== before;
send("dblclick", 0.5);
seen.restored = canvases[1].toDataURL() === before;
document.body.dataset.seen = JSON.stringify(seen);
}</script>"""
LISTENER = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"


def network(layers: int) -> bytes:
    b = Builder()
    x = b.conv(b.input((1, 12, 12, 3), quantisation=(0.5, -3), name="picture"), 8, name=ODD_NAME)
    for index in range(layers - 1):
        x = b.conv(x, 8 + index % 3 * 8, kernel=1 + index % 2 * 2, name=f"layer {index}")
    return b.build(b.on_cpu(x))


def use_in_browser(page: Path) -> dict:
    browser = shutil.which("chromium")
    assert browser, "chromium is not on the PATH; scripts/setup test installs it"
    probed = page.with_name("probed.html")
    probed.write_text(page.read_text().replace("<main>", LISTENER + "<main>", 1) + PROBE)
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--window-size=1280,900",
        f"--user-data-dir={page.parent / 'profile'}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    command = [browser, *flags, "--dump-dom", probed.as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    return json.loads(html.unescape(re.search(r'<body data-seen="([^"]*)"', done.stdout)[1]))


def test_a_page_of_700_layers_works_in_a_browser(carina, model_file, tmp_path):
    model = model_file(network(700))
    carina("compile", model, "--report", "page.html", "--report", "report.json")
    page = tmp_path / "page.html"
    layers = json.loads((tmp_path / "report.json").read_text())["layers"]
    assert "http:" not in page.read_text()
    assert "https:" not in page.read_text()

    seen = use_in_browser(page)
    assert (seen["errors"], seen["images"], seen["title"]) == ([], 0, f"{model.stem} · Carina")
    assert seen["names"][1:] == [layer["name"] for layer in layers[1:]]
    assert (seen["names"][0][:20], layers[0]["name"], len(layers)) == (ODD_NAME[:20], ODD_NAME, 703)
    assert "<img src=x" in seen["names"][0]
    cycles = [int(text.replace(",", "")) for text in seen["sorted"][:700]]
    expected = sorted((layer["cycles"] for layer in layers[:700]), reverse=True)
    assert cycles == pytest.approx(expected, abs=1)
    assert seen["filtered"] == ["CUMSUM"]
    assert len(seen["coloured"]) == 2
    assert min(seen["coloured"]) > 5000
    assert any("layer " in tip for tip in seen["tips"])
    assert seen["zoomed"]
    assert seen["restored"]


@pytest.mark.parametrize("board", ["corstone-300", "imx93"])
def test_the_json_report_agrees_with_the_file(carina, model_file, tmp_path, board):
    flags = ["--board", board, "--sram-budget", "64KiB", "-o", "out.tflite"]
    carina("compile", model_file(network(4)), *flags, "--report", "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    memory, performance, layers = report["memory"], report["performance"], report["layers"]
    compiled = tflite.load(tmp_path / "out.tflite")

    assert (report["version"], report["board"], memory["sram_budget_bytes"]) == (1, board, 65536)
    assert report["flash"]["file_bytes"] == (tmp_path / "out.tflite").stat().st_size
    assert report["flash"]["weight_bytes"] == sum(layer["weight_bytes"] for layer in layers) > 0
    assert max(memory["arena_bytes"], memory["cache_bytes"]) == tflite.planned_arena_bytes(compiled)
    assert memory["sram_bytes"] == memory["cache_bytes" if board == "imx93" else "arena_bytes"]
    assert memory["gap_bytes"] == memory["sram_bytes"] - memory["live_bytes"] >= 0
    assert max(layer["sram_bytes"] for layer in layers) <= memory["sram_bytes"]

    assert "modelled" in performance["note"]
    assert sum(layer["cycles"] or 0 for layer in layers) == pytest.approx(
        performance["cycles"], abs=4
    )
    assert performance["seconds"] * report["target"]["clock_hz"] == pytest.approx(
        performance["cycles"], abs=1
    )
    assert (layers[0]["name"], layers[0]["macs"]) == (ODD_NAME, 12 * 12 * 3 * 8)
    assert [layer["runs_on"] for layer in layers] == ["npu"] * 4 + ["cpu"] * 3
    assert [entry["type"] for entry in report["cpu_operators"]] == tflite.operator_types(compiled)[
        1:
    ]
    assert all(entry["reason"] for entry in report["cpu_operators"])
    (picture,) = report["inputs"]
    assert (
        picture["arena_offset"]
        == tflite.arena_offsets(compiled)[0][compiled.subgraphs[0].inputs[0]]
    )
    assert (picture["name"], picture["scales"], picture["zero_points"]) == ("picture", [0.5], [-3])


def test_a_model_with_nothing_for_the_npu_has_reports(carina, model_file, tmp_path):
    b = Builder()
    content = b.build(b.op("CUMSUM", b.input((1, 8), "float32"), -1, name="not UTF-8: ??"))
    model = model_file(content.replace(b"8: ??", b"8: \xff\xfe"))
    carina("compile", model, "--quiet", "--report", "report.json", "--report", "page.html")
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["performance"]["cycles"] == 0
    assert [entry["name"] for entry in report["cpu_operators"]] == ["not UTF-8: \ufffd\ufffd"]
    assert b"CUMSUM" in (tmp_path / "page.html").read_bytes()
