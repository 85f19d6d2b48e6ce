"""The manual against the product: its links lead somewhere, and its samples run."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from carina.testing.builder import Builder


def samples(page: Path, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere(checkout):
    links = [
        (page, *link)
        for page in (checkout / "README.md", *checkout.glob("docs/*.md"))
        for link in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert len(links) > 20
    for page, name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), f"{page.name} links to {name}"
        assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


def test_the_python_samples_run(checkout, small_network, tmp_path, monkeypatch):
    shutil.copy(small_network, tmp_path / "model.tflite")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(samples(checkout / "docs/python.md", "python")), names)
    assert names["result"].inferences == 4


def test_the_python_plugin_samples_run(sdk, carina, checkout, small_network, tmp_path, monkeypatch):
    shutil.copy(small_network, tmp_path / "model.tflite")
    monkeypatch.chdir(tmp_path)
    page, names = checkout / "docs/python-plugins.md", {}
    exec("\n".join(samples(page, "python")), names)
    pairs = type("Pairs", (sdk.Scheduler,), {"schedule": staticmethod(names["in_pairs"])})
    assert names["carina"].compile("model.tflite", scheduler=pairs()).cycles > 0
    exec(samples(checkout / "README.md", "python")[-1], {})
    (tmp_path / "staged.py").write_text(samples(page, "python")[0].rpartition("print")[0])
    (tmp_path / "staged.yaml").write_text(samples(page, "yaml")[0])
    assert "staged.yaml" in carina("compare", "model.tflite", "--variant", "staged.yaml").stdout


def test_the_yaml_samples_compile(carina, checkout, model_file, tmp_path):
    b = Builder()
    model = model_file(b.build(b.conv(b.depthwise(b.conv(b.input((1, 32, 32, 8)), 16, 3)), 8)))
    pipeline, board, _, schedule = samples(checkout / "docs/pipelines.md", "yaml")
    for flag, text, outcome in (
        ("--pipeline", pipeline, "report.html"),
        ("--board", board, "ethos-u55-64"),
        ("--schedule", schedule, "rows 4..8"),
    ):
        (tmp_path / "sample.yaml").write_text(text)
        assert outcome in carina("compile", model, flag, "sample.yaml", "--dump=program").stdout


def test_the_guides_lowering_compiles(checkout):
    (sample,) = samples(checkout / "docs/adding-an-operator.md", "cpp")
    folders = ("core/include", "plugins", "plugins/ethos_u/include")
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", "-xc++", "-"]
    command += [f"-I{checkout / folder}" for folder in folders]
    done = subprocess.run(command, input=sample, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
