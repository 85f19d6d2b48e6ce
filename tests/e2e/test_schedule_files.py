"""--save-schedule and --schedule."""

import re

import pytest

from carina.testing.builder import Builder


@pytest.fixture
def saved(carina, small_network, tmp_path) -> str:
    carina("compile", small_network, "--save-schedule", "saved.yaml")
    return (tmp_path / "saved.yaml").read_text()


def assert_replays(carina, folder, model, *flags):
    carina("compile", model, *flags, "--save-schedule", "a.yaml", "-o", "a.tflite")
    replay = ["--schedule", "a.yaml", "--save-schedule", "b.yaml"]
    carina("compile", model, *flags, *replay, "-o", "b.tflite")
    assert (folder / "a.tflite").read_bytes() == (folder / "b.tflite").read_bytes()
    assert (folder / "a.yaml").read_text() == (folder / "b.yaml").read_text()


@pytest.mark.parametrize("board", ["himax-we2", "imx93"])
@pytest.mark.parametrize("pipeline", ["speed", "size", "conservative", "greedy"])
def test_a_replay_gives_the_same_bytes(carina, small_network, tmp_path, board, pipeline):
    assert_replays(carina, tmp_path, small_network, "--board", board, "--pipeline", pipeline)


def test_any_tensor_name_survives(carina, model_file, tmp_path):
    b = Builder()
    x = b.input((1, 8, 8, 16))
    for name in [
        "a: b",
        "# c",
        "null",
        "~",
        "[x,",
        "'\"",
        "two\nlines",
        "é",
        "n" * 3000,
        "- ",
        "?",
    ]:
        x = b.conv(x, 16, name=name)
    assert_replays(carina, tmp_path, model_file(b.build(x)))


def test_a_few_lines_are_a_schedule(compile_and_verify, tmp_path):
    b = Builder()
    model = b.build(b.conv(b.conv(b.input((1, 32, 32, 4)), 64), 4))
    (tmp_path / "s.yaml").write_text(
        'version: 1\ngroups:\n  - ["0.0", "1.0"]\n'
        'tasks:\n  "0.0": {stripe_rows: 4}\n  "1.0": {stripe_rows: 4, staged: true}\n'
    )
    compiled = compile_and_verify(model, "--schedule=s.yaml", "--sram-budget=20k", "--dump=program")
    assert compiled.stdout.count("convolution 1.0") == 8
    assert "transfer 1.0" in compiled.stdout


def test_another_model_is_refused(error_of, model_file, saved):
    b = Builder()
    other = model_file(b.build(b.conv(b.input((1, 8, 8, 3)), 8)))
    assert "saved.yaml:4:14: this schedule is for another model (net)" in error_of(
        "compile", other, "--schedule", "saved.yaml"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tasks: {}", "1:1: the key 'version' is missing"),
        ("version: 9", "1:10: 'version' must be 1"),
        ("version: 1\ntasks: {77: {}}", "2:9: this model has no task '77'"),
        ("version: 1\nbuffers: {zzzzzz: {}}", "2:11: this model has no buffer 'zzzzzz'"),
        ("version: 1\ntasks: {FIRST: {stripe_row: 1}}", "did you mean 'stripe_rows'"),
        ("version: 1\ntasks: {FIRST: {stripe_rows: -1}}", "must be from 0"),
        ("version: 1\ntasks: {FIRST: {block: {height: 999}}}", "the schedule breaks a rule"),
        ("version: 1\ngroups: [[FIRST]]", "the schedule breaks a rule"),
    ],
)
def test_a_mistake(refusal, tmp_path, saved, text, message):
    first = re.search(r'groups:\n[^"]*("[^"]+")', saved)[1]
    (tmp_path / "s.yaml").write_text(text.replace("FIRST", first))
    error = refusal("--schedule", "s.yaml")
    assert error.startswith("error: s.yaml:")
    assert message in error
