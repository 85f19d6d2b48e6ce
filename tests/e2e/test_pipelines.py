"""Boards, pipelines and --set: how they overlay, and what a mistake in one says."""

import configparser
import json
import re

import pytest


@pytest.fixture
def summary(carina, small_network):
    return lambda *flags: carina("compile", small_network, *flags, "-o", "out.tflite").stdout


def test_the_pipeline_overrides_the_board_and_set_overrides_both(summary, tmp_path):
    (tmp_path / "p.yaml").write_text("architecture: {macs: 32}\nclock: 100 MHz\n")
    assert "ethos-u55-64, shared-sram" in summary("--board", "himax-we2")
    flags = ["--board", "himax-we2", "--pipeline", "p.yaml"]
    assert re.search("ethos-u55-32.*at 100 MHz", summary(*flags), re.S)
    assert "ethos-u55-256" in summary("--set", "architecture.macs=256", *flags)


def test_extends_is_relative_to_the_file(summary, tmp_path):
    folder = tmp_path / "my boards"
    folder.mkdir()
    (folder / "base.yaml").write_text("extends: IMX93\nclock: 0.8GHz\n")
    (folder / "mine.yaml").write_text("extends: base.yaml\narchitecture: {macs: 512}\n")
    text = summary("--board", folder / "mine.yaml")
    assert "for mine (ethos-u65-512, dedicated-sram)" in text
    assert "at 800 MHz" in text


@pytest.mark.parametrize("step", [1, -1])
def test_another_component_starts_from_its_own_defaults(summary, step):
    settings = ["--set=architecture.macs=512", "--set=architecture.use=ethos-u65"][::step]
    assert "ethos-u65-512" in summary(*settings)
    assert "ethos-u65-256" in summary("--set", "architecture=ethos-u65")


@pytest.mark.parametrize(
    "size",
    [
        "393216",
        "384k",
        "384K",
        "384KiB",
        "384 KiB",
        "384kb",
        "0.375 MiB",
        "393216 B",
        "384\u00a0KiB",
    ],
)
def test_sizes_as_people_write_them(summary, size):
    assert "within a budget of 384 KiB" in summary("--sram-budget", size)


@pytest.mark.parametrize(
    "size", ["-1", "lots", "384 KHz", "1,024k", "nan", "1e30", "0x100", "", "393.216"]
)
def test_what_is_no_size_is_refused(refusal, size):
    assert "--sram-budget" in refusal("--sram-budget", size)


def test_one_word_stands_for_a_list_of_one(summary):
    assert re.search(r"CPU +2 operators\n +ADD", summary("--set", "architecture.cpu_operators=ADD"))


def test_the_board_bounds_only_a_dedicated_sram(carina, small_network, summary):
    assert "within a budget of 384 KiB" in summary("--board", "imx93")
    done = carina("compile", small_network, "--set", "memory.sram_size=1k")
    assert "budget" not in done.stdout
    assert "the board corstone-300 has 1 KiB" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(summary, tmp_path, encoding):
    text = "---\r\n\r\nmemory:  # größe\r\n  mode: SRAM-Only \r\n  sram_budget: 1 mib\r\n\r\n"
    (tmp_path / "p.yaml").write_bytes(text.encode(encoding))
    assert re.search("sram-only.*budget of 1 MiB", summary("--pipeline", "p.yaml"), re.S)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))

MISTAKES = {
    "key": ("version: 1\nschedular: greedy\n", r"2:1: unknown key .*did you mean 'scheduler'"),
    "inner key": ("memory:\n  sram_bugdet: 1k\n", r"2:3: .*did you mean 'sram_budget'"),
    "capitals": ("Memory: {}\n", r"1:1: .*did you mean 'memory'"),
    "option": ("architecture: {mac: 128}\n", r"1:16: .*did you mean 'macs'"),
    "component": ("scheduler: {use: gredy}\n", r"1:18: .*did you mean 'greedy'"),
    "exporter": ("exporters:\n  htlm: {}\n", r"2:3: .*did you mean 'html'"),
    "choice": ("memory: {mode: shared_sram}\n", r"1:16: .*did you mean 'shared-sram'"),
    "type": ("memory: {keep_inputs: 7}\n", r"1:23: 'keep_inputs' must be true or false"),
    "range": ("memory:\n  axi1: {clock_scale: 0}\n", r"2:23: 'clock_scale' must be at least"),
    "unit": ("clock: 500\n", r"1:8: 'clock' must be a frequency"),
    "no value": ("memory:\n  sram_budget:\n", r"2:3: 'sram_budget' is empty"),
    "not a map": ("- a\n", r"1:1: .*must be a map"),
    "not a list": ("passes: {a: 1}\n", r"1:9: 'passes' must be a list"),
    "twice": ("clock: 1 MHz\nclock: 2 MHz\n", r"2:1: the key 'clock' is given twice"),
    "syntax": ("memory: {mode: a\n", r"\d+:\d+: not valid YAML"),
    "tabs": ("memory:\n\tmode: sram-only\n", r"2:\d+: .*spaces and not tabs"),
    "no-break space": ("version:\u00a01\nclock: 1 MHz\n", r"\d+:\d+: .*no-break spaces"),
    "bare CR": ("version: 1 # one\rclock: 1 MHz\r", r"\d+:\d+: .*not CR alone"),
    "not text": ("a: \0\1\2", r"\d+:\d+: .*not a text file"),
    "fenced": ("```yaml\nclock: 1 MHz\n```\n", r"1:1: .*Markdown"),
    "comma": (",", r"1:1: "),
    "version": ("version: 2\nnew_key: 1\n", r"1:10: 'version' must be 1"),
    "empty": ("# nothing\n", r"1:1: the file is empty"),
    "two documents": ("clock: 1 MHz\n---\nclock: 2 MHz\n", r"2:1: a second YAML document"),
    "base": ("extends: sped\n", r"1:10: .*did you mean 'speed'"),
    "base file": ("extends: gone.yaml\n", r"1:10: .*does not exist"),
    "loop": ("extends: ./p.yaml\n", r"1:10: 'extends' makes a loop"),
    "nesting": ("a: " + "[" * 100_000, r"1:\d+: nested deeper than the limit"),
    "aliases": (BOMB, r"\d+:\d+: aliases expand to more than the limit"),
    "cyclic alias": ("a: &a [*a]\n", r"1:8: this alias stands inside"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gives_its_place(refusal, tmp_path, mistake):
    text, message = MISTAKES[mistake]
    (tmp_path / "p.yaml").write_text(text)
    assert re.match(r"error: p\.yaml:" + message, refusal("--pipeline", "p.yaml"))


def test_files_past_a_limit(refusal, tmp_path):
    (tmp_path / "large.yaml").write_text("#" * 2**21)
    assert "larger than the limit of 256 KiB" in refusal("--pipeline", "large.yaml")
    assert "larger than the limit" in refusal("--board", "/dev/zero")
    (tmp_path / "brackets.yaml").write_text("[" * 8_000_000)
    assert "longer than the limit" in refusal("--schedule", "brackets.yaml")
    for i in range(20):
        (tmp_path / f"{i}.yaml").write_text(f"extends: {i + 1}.yaml\n")
    assert "limit of 16 files" in refusal("--pipeline", "0.yaml")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--board", "corstone300"], "did you mean 'corstone-300'"),
        (["--set", "memory.mod=sram-only"], "--set memory.mod=sram-only: unknown key 'mod'"),
        (["--set", "exact=true"], "as in architecture.exact"),
        (["--set", "memory.mode"], "expected KEY=VALUE"),
        (["--set", "architecture.macs=512"], "for 'macs' (known: 32, 64, 128, 256)"),
        (["--board", "vendor.ini"], "`carina boards import`"),
        (["--set", "performance.guide=timeline"], "cannot guide"),
        (["--report", "r.pdf"], ".json or .html"),
        (["--dump", "grap"], "did you mean 'graph'"),
        (["--jobs", "0"], "from 1 to"),
    ],
)
def test_a_mistake_in_a_flag(refusal, flags, message):
    assert message in refusal(*flags)


@pytest.mark.parametrize("kind", ["board", "pipeline"])
def test_every_shipped_file_compiles(checkout, summary, kind):
    for path in (checkout / "configs" / f"{kind}s").iterdir():
        assert path.stem in summary(f"--{kind}", path.stem)


def test_boards_lists_them_all(checkout, carina):
    listed = [line.split()[0] for line in carina("boards").stdout.splitlines()[1:]]
    assert listed == sorted(path.stem for path in (checkout / "configs/boards").iterdir())


@pytest.mark.parametrize(
    ("board", "section"),
    [
        ("corstone-300", "Ethos_U55_Corstone300"),
        ("himax-we2", "Ethos_U55_Himax_WE2"),
        ("alif-e7-hp", "Ethos_U55_Alif_HP"),
        ("imx93", "Ethos_U65_IMX93"),
    ],
)
def test_benchmark_boards_have_the_figures_that_vela_is_given(checkout, shared, board, section):
    ini = configparser.ConfigParser()
    ini.read(shared / "boards.ini")
    figures = ini[f"System_Config.{section}"]
    ports = re.split("axi[01]:", (checkout / f"configs/boards/{board}.yaml").read_text())[1:]
    for number, text in enumerate(ports):
        prefix = figures[f"axi{number}_port"].lower() + "_"
        expected = {
            key.removeprefix(prefix).replace("length", "bytes"): value
            for key, value in figures.items()
            if key.startswith(prefix)
        }
        assert dict(re.findall(r"(\w+): ([\d.]+)", text)) == expected


def test_the_schema_has_the_declared_options(carina):
    keys = json.loads(carina("schema").stdout)["properties"]
    assert "sram-only" in keys["memory"]["properties"]["mode"]["enum"]
    forms = [form["properties"] for form in keys["architecture"]["anyOf"] if "properties" in form]
    macs = {form["use"]["const"]: form["macs"]["enum"] for form in forms}
    assert macs == {
        "ethos-u55": [32, 64, 128, 256],
        "ethos-u65": [256, 512],
        "ethos-u85": [128, 256, 512, 1024, 2048],
    }


def test_the_options_page_is_current(checkout, carina):
    page = (checkout / "docs/options.md").read_text()
    assert carina("plugins", "--markdown").stdout == page, "run carina plugins --markdown"
