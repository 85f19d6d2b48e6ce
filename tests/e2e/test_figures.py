"""No model's SRAM, cycles, file size or CPU operators get worse than tests/figures.tsv records.

After a change that is meant to move them, `CARINA_RECORD=1 scripts/test -k figures -n 0` writes the
file anew; its diff then shows what was gained and lost.
"""

import json
import os
from pathlib import Path

import pytest

RECORD = Path(__file__).parents[1] / "figures.tsv"
COLUMNS = ("model", "board", "pipeline", "sram_bytes", "cycles", "file_bytes", "cpu_operators")
SETTINGS = (("corstone-300", "size"), ("himax-we2", "speed"), ("imx93", "speed"))
ON_U85 = (("alif-e8", "size"), ("corstone-320", "speed"))
TOLERANCE = 1.01


def recorded():
    rows = (line.split("\t") for line in RECORD.read_text().splitlines()[1:])
    return {tuple(row[:3]): [int(value) for value in row[3:]] for row in rows}


def measure(carina, folder, model, board, pipeline):
    flags = "--board", board, "--set", "runtime=tflite-micro", "--pipeline", pipeline
    carina("compile", model, *flags, "--report", "r.json")
    report = json.loads((folder / "r.json").read_text())
    sizes = report["memory"]["sram_bytes"], report["flash"]["file_bytes"]
    return [sizes[0], report["performance"]["cycles"], sizes[1], len(report["cpu_operators"])]


@pytest.mark.parametrize(("board", "pipeline"), SETTINGS + ON_U85)
@pytest.mark.parametrize("models", ["generated", "corpus", "tosa"])
def test_no_figure_gets_worse(carina, request, tmp_path, models, board, pipeline):
    if models == "generated":
        files = RECORD.parent.glob("released/0.1/models/*.tflite")
    elif models == "corpus":
        files = request.getfixturevalue("shared").glob("models/*.tflite")
    else:
        exports = request.getfixturevalue("shared").glob("tosa/networks/*.tosa")
        on_u85 = (board, pipeline) in ON_U85
        files = (each for each in exports if on_u85 or not each.stem.endswith("_u85"))
    now = {
        (model.name.removesuffix(".tflite"), board, pipeline): measure(
            carina, tmp_path, model, board, pipeline
        )
        for model in sorted(files)
    }
    if os.environ.get("CARINA_RECORD"):
        rows = [COLUMNS, *((*key, *values) for key, values in sorted((recorded() | now).items()))]
        RECORD.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    before = recorded()
    worse = [
        f"{key[0]}: {column} rose from {old} to {new}"
        for key in now.keys() & before.keys()
        for column, old, new in zip(COLUMNS[3:], before[key], now[key], strict=True)
        if new > old * TOLERANCE
    ]
    assert len(now.keys() & before.keys()) > (20 if models == "tosa" else 40)
    assert sorted(worse) == []
