"""The program's manners, and the safety of the files that it writes."""

import os
import re
import resource
import signal
import subprocess
import time

import pytest

from carina import tflite
from carina.testing.builder import Builder


def test_every_command_has_help_with_an_example(carina):
    listing = carina("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (.+?)  ", listing, re.M)
    assert {"compile", "inspect", "check", "run", "verify", "conformance"} <= set(names)
    for name in names:
        text = carina(*name.split(), "--help").stdout
        assert re.search(rf"examples?:\s+carina.{name}", text, re.I), name


def test_version(carina):
    assert re.fullmatch(r"carina \d+\.\d+\.\d+\n", carina("--version").stdout)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "no command"),
        (["compil"], "did you mean 'compile'"),
        (["complie"], "did you mean 'compile'"),
        (["compile"], "MODEL is required"),
        (["compile", "a", "--bord=x"], "did you mean '--board'"),
        (["inspect", "a", "b"], "unexpected argument 'b'"),
        (["compile", "a", "--board"], "--board"),
    ],
)
def test_a_wrong_command_line(error_of, words, message):
    assert message in error_of(*words, code=2)


def test_the_summary(carina, small_network, tmp_path):
    done = carina("compile", small_network)
    arena = tflite.planned_arena_bytes(tflite.load(tmp_path / "net_carina.tflite"))
    assert f"({arena} bytes) of arena" in done.stdout
    assert re.search(r"Flash .*Time .*CPU +1 operator\n +DEQUANTIZE '.*': \w", done.stdout, re.S)
    assert done.stderr == ""


def test_quiet_prints_nothing(carina, small_network):
    done = carina("compile", small_network, "--quiet", "--set", "memory.sram_size=1k")
    assert done.stdout + done.stderr == ""


def test_colour_only_on_a_terminal(program, carina):
    assert "\x1b" not in carina("oops", check=False).stderr
    screen, terminal = os.openpty()
    subprocess.run([program, "oops"], stderr=terminal, env={"TERM": "xterm"}, check=False)
    assert b"\x1b[" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_over_the_budget_no_file_is_written(refusal):
    refusal("--sram-budget", "1k", code=3)


def test_every_stage_prints(carina, small_network):
    stages = ["source", "graph", "workload", "schedule", "program", "binary"]
    text = carina("compile", small_network, "-q", *(f"--dump={stage}" for stage in stages)).stdout
    parts = re.split(r"^# (\w+)\n", text, flags=re.M)
    assert parts[1::2] == stages
    assert all(part.count("\n") >= 4 for part in parts[2::2])


def test_a_model_with_nothing_for_the_npu(carina, model_file, tmp_path):
    b = Builder()
    source = model_file(b.build(b.conv(b.input((1, 4, 4, 3), "float32"), 4)))
    done = carina("compile", source, "-o", "out.tflite", "--report=r.json", "--report=r.html")
    assert "warning: nothing in this model runs on the NPU" in done.stderr
    assert (tmp_path / "out.tflite").read_bytes() == source.read_bytes()


@pytest.mark.parametrize("board", ["corstone-300", "imx93"])
def test_a_compiled_model_is_not_compiled_again(error_of, carina, small_network, board):
    carina("compile", small_network, "--board", board, "-o", "once.tflite")
    assert "already compiled" in error_of("compile", "once.tflite")


@pytest.mark.parametrize("command", ["inspect", "check", "run"])
def test_a_file_that_is_not_compiled(error_of, small_network, tmp_path, command):
    (tmp_path / "empty").touch()
    for path, message in [
        (small_network, "no operator compiled"),
        ("empty", "neither a TFLite model nor a payload"),
        ("absent", "No such file"),
        (".", "Is a directory"),
    ]:
        assert message in error_of(command, path)


def test_run_refuses_what_it_cannot_run(error_of, carina, small_network, model_file, tmp_path):
    b = Builder()
    carina("compile", model_file(b.build(b.conv(b.input((1, 4, 4, 3)), 4))), "-o", "npu.tflite")
    carina("compile", small_network, "-o", "mixed.tflite")
    (tmp_path / "in.bin").write_bytes(bytes(47))
    for model, message in [("npu.tflite", "takes 48 bytes"), ("mixed.tflite", "on the CPU")]:
        assert message in error_of("run", model, "--input", "in.bin", "--output", "out.bin")
    assert not (tmp_path / "out.bin").exists()


def test_the_output_may_be_a_folder_a_link_or_a_device(carina, small_network, tmp_path):
    carina("compile", small_network, "-o", "new/a folder/")
    expected = (tmp_path / "new/a folder/net_carina.tflite").read_bytes()
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    carina("compile", small_network, "-o", "link")
    assert (tmp_path / "real").read_bytes() == expected
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    carina("compile", small_network, "-o", "pipe")
    assert os.read(reader, 1 << 16) == expected
    os.close(reader)


@pytest.mark.parametrize("flag", ["-o", "--save-schedule"])
@pytest.mark.parametrize("name", ["m.tflite", "./soft", "hard", "new/../m.tflite", "p.yaml"])
def test_an_input_is_never_overwritten(error_of, small_network, tmp_path, flag, name):
    (tmp_path / "m.tflite").write_bytes(small_network.read_bytes())
    (tmp_path / "p.yaml").write_text("version: 1\n")
    (tmp_path / "soft").symlink_to("m.tflite")
    (tmp_path / "hard").hardlink_to(tmp_path / "m.tflite")
    assert "is an input" in error_of("compile", "m.tflite", "--pipeline", "p.yaml", flag, name)
    assert (tmp_path / "m.tflite").read_bytes() == small_network.read_bytes()
    assert (tmp_path / "p.yaml").read_text() == "version: 1\n"


def test_a_link_to_no_file_yet_stays_a_link(carina, small_network, tmp_path):
    (tmp_path / "link").symlink_to("later.tflite")
    carina("compile", small_network, "-o", "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "later.tflite").read_bytes()[4:8] == b"TFL3"


def test_a_plugin_is_an_input_too(program, carina, small_network, tmp_path):
    library = next((program.parent.parent / "lib/carina").glob("*roofline*")).read_bytes()
    (tmp_path / "mine.so").write_bytes(library)
    flags = ["--set", "plugins=[./mine.so]", "-o", "mine.so"]
    assert "is an input" in carina("compile", small_network, *flags, check=False).stderr
    assert (tmp_path / "mine.so").read_bytes() == library


def test_under_a_memory_cap_only_the_threads_that_fit_start(program, small_network, tmp_path):
    def run(*words):
        return subprocess.run(
            [program, *words],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
            capture_output=True,
            text=True,
            check=False,
        )

    if "Sanitizer" in run("--version").stderr:
        pytest.skip("a sanitizer needs more addresses than the cap allows")
    done = run("compile", small_network, "-o", tmp_path, "--jobs", "64", "--verbose")
    assert done.returncode == 0, done.stderr
    assert "threads are limited to 3" in done.stderr


def test_names_cannot_steer_the_terminal(carina, model_file):
    b = Builder()
    y = b.op("DEQUANTIZE", b.conv(b.input((1, 4, 4, 3)), 4), dtype="float32")
    b.graph.tensors[y.index].name = "red\x1b[31m"
    assert "'red [31m'" in carina("compile", model_file(b.build(y))).stdout
    assert "'red?[31m'" in carina("compile", "red\x1b[31m", check=False).stderr


def test_two_outputs_of_one_name(refusal):
    assert "two outputs" in refusal("--save-schedule", "./refused.tflite")


@pytest.fixture
def old_output(tmp_path):
    """A file that must survive the test, alone in its folder."""
    path = tmp_path / "out" / "old.tflite"
    path.parent.mkdir()
    path.write_text("old")
    yield path
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text() == "old"


def test_one_failed_output_holds_back_all(error_of, small_network, old_output):
    flags = ["-o", old_output, "--save-schedule", old_output / "s.yaml"]
    assert "cannot write" in error_of("compile", small_network, *flags)


def test_a_full_disk(program, small_network, old_output):
    done = subprocess.run(
        [program, "compile", small_network, "-o", old_output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert f"cannot write '{old_output}'" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_while_writing(program, small_network, old_output, tmp_path, number):
    # A pipe that nobody reads holds the program up after it has drafted the model.
    os.mkfifo(tmp_path / "pipe")
    flags = ["-o", old_output, "--save-schedule", tmp_path / "pipe"]
    with subprocess.Popen(
        [program, "compile", small_network, *flags],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while len(list(old_output.parent.iterdir())) == 1 and process.poll() is None:
            time.sleep(0.01)
        while process.poll() is None:
            process.send_signal(number)
            time.sleep(0.05)
    assert process.returncode == -number
