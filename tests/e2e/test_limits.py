"""What a build asks of `carina compile`: limits for a CI job, and a depfile."""

import json

import pytest


@pytest.fixture
def report(carina, small_network, tmp_path):
    def run(*flags) -> dict:
        carina("compile", small_network, *flags, "--report", "r.json")
        return json.loads((tmp_path / "r.json").read_text())

    return run


def test_each_limit_passes_at_the_figure_and_fails_below_it(report, refusal):
    smallest = report("--pipeline", "size")
    nanoseconds = smallest["performance"]["seconds"] * 1e9
    for flag, enough, too_little in (
        ("--max-time", f"{nanoseconds + 1}ns", f"{nanoseconds - 1}ns"),
        ("--max-flash", size := smallest["flash"]["file_bytes"], size - 1),
        ("--max-cpu-operators", 1, 0),
        ("--max-arena", size := smallest["memory"]["runtime_arena_bytes"], size - 1024),
    ):
        report("--pipeline", "size", flag, enough)
        key = flag.removeprefix("--max-").replace("-", "_")
        assert f"limits.{key}" in refusal("--pipeline", "size", flag, too_little, code=3)
    assert "with its unit" in refusal("--max-time", "20")


def test_a_limit_on_the_arena_is_met_where_it_can_be(report):
    least, most = (
        report("--pipeline", goal)["memory"]["runtime_arena_bytes"] for goal in ("size", "speed")
    )
    assert least < most - 2048
    for limit in (least, (least + most) // 2):
        assert report("--max-arena", limit)["memory"]["runtime_arena_bytes"] <= limit


def test_the_depfile_lists_what_was_read(carina, small_network, program, tmp_path):
    (tmp_path / "my #1 $board.yaml").write_text("extends: himax-we2")
    carina(
        "compile",
        small_network,
        "--board",
        "./my #1 $board.yaml",
        "-o",
        "a b.tflite",
        "--depfile",
        "a.d",
    )
    rule = (tmp_path / "a.d").read_text()
    assert rule.startswith(f"a\\ b.tflite: {program.resolve()}")
    assert all(
        name in rule
        for name in (str(small_network), "my\\ \\#1\\ $$board.yaml", "himax-we2.yaml", "cascade")
    )
