"""`carina compare` and `carina explore`."""

import csv
import io
import itertools
import json
import os
import shlex
import subprocess

import pytest

from carina.testing.builder import Builder

HOSTILE = '=1+1,"<img src=x>'


def bottleneck(size: int) -> bytes:
    b = Builder()
    x = b.depthwise(b.conv(b.input((1, size, size, 8)), 64, kernel=3))
    y = b.conv(x, 8)
    b.graph.tensors[y.index].name = HOSTILE
    return b.build(y)


@pytest.fixture(autouse=True)
def _networks(tmp_path):
    (tmp_path / "nets").mkdir()
    for name, size in (("a", 24), ("b", 48)):
        (tmp_path / f"nets/{name}.tflite").write_bytes(bottleneck(size))


@pytest.fixture
def compare(carina):
    return lambda *flags, check=True: json.loads(
        carina("compare", *flags, "--json", check=check).stdout
    )


def cycles_of(carina, path, *flags):
    return json.loads(carina("estimate", path, *flags, "--json").stdout)["cycles"]


def test_every_kind_of_variant_gives_what_compile_and_estimate_give(carina, compare):
    wide = "architecture.macs=256"
    carina("compile", "nets/a.tflite", "-o", "speed.tflite")
    carina("compile", "nets/a.tflite", "--set", wide, "-o", "wide.tflite")
    carina(
        "compile",
        "nets/a.tflite",
        "--pipeline",
        "greedy",
        "--save-schedule",
        "s.yaml",
        "-o",
        "a_greedy.tflite",
    )
    files = {
        "speed": "speed.tflite",
        wide: "wide.tflite",
        "saved": "a_greedy.tflite",
        "file": "a_greedy.tflite",
    }
    variants = ("speed", wide, "saved:schedule=s.yaml", "file:{network}_greedy.tflite")
    totals = compare("nets/a.tflite", *(f"--variant={variant}" for variant in variants))["totals"]
    models = ("timeline", "analytic", "roofline")
    assert [(r["variant"], r["model"]) for r in totals] == list(itertools.product(files, models))
    for row in totals:
        model = ("--model", row["model"])
        assert row["cycles"] == cycles_of(carina, files[row["variant"]], *model)
        ratio = row["cycles"] / cycles_of(carina, "speed.tflite", *model)
        assert row["ratio_to_first_variant"] == pytest.approx(ratio, abs=1e-3)


def test_two_compiled_forms_of_a_network_are_a_against_b(carina, compare):
    for pipeline in ("speed", "size"):
        flags = ("--board", "himax-we2", "--pipeline", pipeline)
        carina("compile", "nets/a.tflite", *flags, "-o", f"{pipeline}.tflite")
    [row] = compare("speed.tflite", "size.tflite", "--model", "timeline")["ratios"]
    ratio = cycles_of(carina, "size.tflite") / cycles_of(carina, "speed.tflite")
    assert (row["variant"], row["against"]) == ("size", "speed")
    assert row["worst"] == pytest.approx(ratio, abs=1e-3)
    carina("compile", "nets/b.tflite", "-o", "other.tflite")
    assert compare("speed.tflite", "other.tflite")["ratios"] == []


def test_an_experiment_is_the_same_as_its_flags(compare, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/e.yaml").write_text(
        "version: 1\nnetworks: [../nets]\nboard: himax-we2\nset: {architecture.macs: 32}\n"
        "variants: [speed, {name: lean, pipeline: size, set: {memory.mode: sram-only}}]\n"
        "models: [analytic, timeline]\n"
    )
    by_flags = compare(
        *("nets", "--board", "himax-we2", "--set", "architecture.macs=32", "--variant", "speed"),
        *(
            "--variant",
            "lean:size,memory.mode=sram-only",
            "--model",
            "analytic",
            "--model",
            "timeline",
        ),
    )
    assert {row["accelerator"] for row in by_flags["totals"]} == {"ethos-u55-32"}
    assert compare("study/e.yaml", "--jobs", "1") == by_flags


@pytest.mark.parametrize(
    "flags",
    [
        ("--guide", "analytic", "--guide", "roofline"),
        ("--variant", "speed", "--variant", "performance.guide=roofline"),
    ],
)
def test_the_cost_of_a_guide_under_each_judge(compare, flags):
    result = compare("nets", *flags)
    assert [row["model"] for row in result["guides"]] == ["timeline", "analytic", "roofline"]
    for row in result["guides"]:
        a0, a1, b0, b1 = (r["cycles"] for r in result["totals"] if r["model"] == row["model"])
        assert (row["guide"], row["rather_than"]) == ("roofline", "analytic")
        assert row["geometric_mean"] == pytest.approx((a1 / a0 * b1 / b0) ** 0.5, abs=1e-3)
    assert result["guides"][0]["geometric_mean"] > 1


def test_judges_that_rank_the_variants_differently_are_found_out(carina, compare):
    # The roofline sees the wider array, and not the latency that starves it.
    starved = "starved:architecture.macs=256,memory.axi0.read_latency=2000"
    result = compare("nets/a.tflite", "--variant", "speed", "--variant", starved)
    assert [(row["model"], row["agrees"], row["order"]) for row in result["rankings"]] == [
        ("timeline", None, "speed < starved"),
        ("analytic", True, "speed < starved"),
        ("roofline", False, "starved < speed"),
    ]
    assert result["guides"] == []


def test_the_layers_of_most_disagreement_come_first(carina, compare):
    carina("compile", "nets/a.tflite", "-o", "c.tflite")
    ours, theirs = (
        json.loads(carina("estimate", "c.tflite", "--model", model, "--json").stdout)["layers"]
        for model in ("timeline", "roofline")
    )
    gaps = {a["name"]: abs(a["cycles"] - b["cycles"]) for a, b in zip(ours, theirs, strict=True)}
    rows = compare("c.tflite", "--model", "timeline", "--model", "roofline", "--layers", "2")
    assert [r["layer"] for r in rows["disagreements"]] == sorted(gaps, key=gaps.get, reverse=True)[
        :2
    ]


def test_a_failing_case_does_not_lose_the_rest(carina, tmp_path):
    (tmp_path / "nets/broken.tflite").write_bytes(b"not a model")
    variants = ("--variant", "speed", "--variant", "tiny:memory.sram_budget=64")
    done = carina("compare", "nets", *variants, "--model", "timeline", "--csv", check=False)
    rows = {(r["network"], r["variant"]): r for r in csv.DictReader(io.StringIO(done.stdout))}
    assert done.returncode == 1
    assert [case for case, row in rows.items() if row["cycles"]] == [("a", "speed"), ("b", "speed")]
    assert "budget" in rows["a", "tiny"]["failure"]
    assert "broken.tflite" in rows["broken", "speed"]["failure"]


def test_progress_is_shown_only_on_a_terminal(carina, program, tmp_path):
    arguments = ["compare", "nets", "--pipeline", "greedy"]
    assert carina(*arguments).stderr == ""
    screen, terminal = os.openpty()
    subprocess.run([program, *arguments], cwd=tmp_path, stderr=terminal, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"[1/2]" in shown.read(4096)


@pytest.mark.parametrize(
    "text",
    [
        "network,cycles\na,250000\nb,1250000\n",
        "\ufeffBoard run\r\n\r\nCycles;Note;Model\r\n"
        "250 000;x;A.tflite\r\n1.250.000,0;;nets/b.tflite\r\n;;\r\n",
        'network,variant,NPU cycles\n"a", speed,"250,000"\nb,speed,1.25E+06,\nother,speed,5',
        "network\tcycles\ra\t240000\ra\t260000\rb\t1,250,000\r",
    ],
)
def test_measurements_give_each_models_error(compare, tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    result = compare("nets", "--measured", "m.csv")
    assert len(result["errors"]) == 3
    for row in result["errors"]:
        a, b = (r["cycles"] for r in result["totals"] if r["model"] == row["model"])
        errors = abs(a / 250000 - 1), abs(b / 1250000 - 1)
        assert (row["mean_error"], row["worst_error"]) == pytest.approx(
            (sum(errors) / 2, max(errors)), abs=1e-4
        )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"network;cycles\na;250.000\n", "m.csv:2: in '250.000', the '.' could mark"),
        (b"network,cycles\na,1,250,000\n", "m.csv:2: this row has 4 values"),
        (b"network,cycles\n\na,fast\n", "m.csv:3: cycles must be a number"),
        (b"network,cycles\na,0\n", "m.csv:2: cycles must be a number"),
        (b'network,cycles\na,5\n"b,7\na,9\n', "m.csv:3: a quote opens"),
        pytest.param(b" " * 10**6 + b'"" ' * 10**6, "no row has the headings", id="blanks"),
        (b"network,ms\na,3\n", "no row has the headings"),
        (b"network,cycles\nc,3\n", "no row is for a case"),
        ("network,cycles\na,3\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_doubtful_measurements_are_refused(error_of, tmp_path, content, message):
    (tmp_path / "m.csv").write_bytes(content)
    assert message in error_of("compare", "nets", "--measured", "m.csv")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "no network"),
        (("nets", "--model", "rooflin"), "roofline"),
        (("nets", "--variant", "size", "--variant", "size"), "two variants are named 'size'"),
        (("nets", "--variant", "one.tflite"), "{network}"),
        (("nets", "-o", "out.xlsx"), ".html"),
    ],
)
def test_mistakes_are_named_before_any_work(carina, flags, message):
    done = carina("compare", *flags, "--verbose", check=False)
    assert done.returncode == 1
    assert message in done.stderr
    assert "[1/" not in done.stderr


def test_a_damaged_payload_is_not_taken_for_a_source(carina, tmp_path):
    carina("compile", "nets/a.tflite", "-o", "c.tflite")
    compiled = (tmp_path / "c.tflite").read_bytes()
    (tmp_path / "cut.bin").write_bytes(compiled[compiled.index(b"COP1") :][:60])
    assert "payload is cut short" in carina("compare", "cut.bin", check=False).stderr


def test_too_many_cases_are_refused(carina, tmp_path):
    (tmp_path / "e.yaml").write_text("networks:\n" + "- nets\n" * 5001)
    assert "limit of 10000 cases" in carina("compare", "e.yaml", check=False).stderr


@pytest.mark.parametrize("command", ["compare", "explore"])
def test_report_is_another_name_for_output(carina, tmp_path, command):
    carina(command, "nets/a.tflite", "--report", "page.html")
    assert (tmp_path / "page.html").read_text().startswith("<!doctype html>")


def test_names_stay_text_in_every_format(carina, tmp_path):
    outputs = ("-o", "r.html", "-o", "r.csv", "--table", "disagreements", "--layers", "9")
    done = carina(
        "compare", "nets/b.tflite", "--pipeline", "greedy", "--pipeline", "size", *outputs
    )
    assert HOSTILE in done.stdout
    assert "CPU operators are not timed" in done.stdout
    with (tmp_path / "r.csv").open(newline="") as file:
        assert "'" + HOSTILE in [row["layer"] for row in csv.DictReader(file)]
    page = (tmp_path / "r.html").read_text()
    assert "<img" not in page
    assert "&#60;img src=x&#62;" in page


@pytest.mark.parametrize("board", ["himax-we2", "imx93"])
def test_every_point_of_the_frontier_compiles_by_its_command(carina, tmp_path, board):
    (tmp_path / "it's b.tflite").write_bytes(bottleneck(48))
    flags = ("--board", board, "--set", "memory.keep_inputs=true")
    done = carina("explore", "it's b.tflite", *flags, "--json", "-o", "f.html", "-o", "f.csv")
    points = json.loads(done.stdout)["points"]
    assert len(points) >= 3
    for smaller, larger in itertools.pairwise(points):
        assert smaller["sram_bytes"] < larger["sram_bytes"]
        assert smaller["cycles"] > larger["cycles"]
    for point in points:
        carina(*shlex.split(point["command"])[1:], "--report", "r.json")
        report = json.loads((tmp_path / "r.json").read_text())
        assert report["memory"]["sram_bytes"] == point["sram_bytes"]
        assert report["performance"]["cycles"] == point["cycles"]
    with (tmp_path / "f.csv").open(newline="") as file:
        assert [int(row["cycles"]) for row in csv.DictReader(file)] == [p["cycles"] for p in points]
    assert f"{points[0]['cycles']:,}" in (tmp_path / "f.html").read_text()


def test_the_frontier_of_a_cache_starts_at_the_quickest_file_without_one(carina, tmp_path):
    flags = ("nets/b.tflite", "--board", "imx93")
    first = json.loads(carina("explore", *flags, "--budgets", 1, "--json").stdout)["points"][0]
    carina("compile", *flags, "--sram-budget", 0, "--report", "r.json")
    assert first["sram_bytes"] == 0
    assert first["cycles"] <= json.loads((tmp_path / "r.json").read_text())["performance"]["cycles"]


def test_a_budget_caps_the_frontier(carina):
    whole = json.loads(carina("explore", "nets/b.tflite", "--json").stdout)["points"]
    cap = whole[-1]["sram_bytes"] - 1
    capped = json.loads(carina("explore", "nets/b.tflite", "--sram-budget", cap, "--json").stdout)
    assert capped["points"][0]["sram_bytes"] == whole[0]["sram_bytes"]
    assert capped["points"][-1]["sram_bytes"] <= cap
    assert carina("explore", "nets/b.tflite", "--sram-budget", 64, check=False).returncode == 3
