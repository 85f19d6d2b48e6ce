"""Plugins that go wrong get an error that names them: never a crash or a wrong file."""

import shutil
import subprocess

import pytest

from carina.verification import verify

PLUGIN_FAULT = 4


@pytest.fixture
def faulty(program):
    """Returns the flag that loads one of the plugins of tests/core/host."""
    folder = program.parents[1] / "tests" / "faulty"
    return lambda name="components": f"--set=plugins=[{folder}/libfaulty_{name}.so]"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "is missing"),
        ("foreign", "is not a Carina plugin"),
        ("stale", "was built for plugin ABI 0"),
        ("other_library", "was built with another library"),
        ("incomplete", "has an incomplete descriptor"),
        ("throwing", "failed while registering its components: no licence file"),
    ],
)
def test_a_plugin_that_cannot_load(refusal, faulty, name, message):
    assert f"libfaulty_{name}.so' {message}" in refusal(faulty(name), code=PLUGIN_FAULT)


def test_a_file_that_is_no_library(refusal, tmp_path):
    (tmp_path / "text.so").write_text("words " * 100)
    (tmp_path / "p.yaml").write_text("plugins: [text.so]\n")
    error = refusal("--pipeline", "p.yaml", code=PLUGIN_FAULT)
    assert "p.yaml:1:11: " in error
    assert "cannot be loaded as a shared library" in error


def test_a_library_that_is_cut_short(refusal, program, tmp_path):
    whole = (program.parents[1] / "lib/carina/libperf_roofline.so").read_bytes()
    (tmp_path / "half.so").write_bytes(whole[: len(whole) // 4])
    assert "cut short" in refusal("--set=plugins=[half.so]", code=PLUGIN_FAULT)


@pytest.mark.parametrize(
    ("setting", "culprit", "message"),
    [
        ("scheduler=throws", "scheduler 'throws'", "failed while scheduling: slipped"),
        ("scheduler=throws-number", "scheduler 'throws-number'", "failed while scheduling"),
        ("scheduler=throws-early", "scheduler 'throws-early'", "failed while starting: slipped"),
        ("performance.guide=throws", "performance model 'throws'", "failed while pricing a job"),
        ("performance.guide=senseless", "performance model 'senseless'", "broke a rule: cycles"),
        ("performance.judge=senseless", "performance model 'senseless'", "broke a rule: it timed"),
        ("passes=[breaks]", "pass 'breaks'", "broke a rule"),
        ("exporters.throws.output=x", "exporter 'throws'", "failed while exporting: slipped"),
    ],
)
def test_a_component_that_fails(refusal, faulty, setting, culprit, message):
    error = refusal(faulty(), "--set", setting, code=PLUGIN_FAULT)
    assert error.startswith(f"error: the {culprit} of the plugin faulty {message}")


@pytest.mark.parametrize(
    ("fault", "code", "error"),
    [
        ("throws", PLUGIN_FAULT, "{} failed while packing constants: slipped"),
        ("refuses", 1, "too heavy (from {}, while packing constants)"),
        ("no-blocks", PLUGIN_FAULT, "{} broke a rule: every job must have a legal block"),
    ],
)
def test_the_scheduler_is_not_blamed_for_the_architecture(
    refusal, program, faulty, fault, code, error
):
    culprit = "the architecture 'shaky' of the plugin faulty_chip"
    settings = [
        f"--set=architecture={{use: shaky, fault: {fault}}}",
        f"--set=plugins=[{program.parents[1]}/lib/carina/libethos_u55.so]",
        "--set=encoder=ethos-u55",
    ]
    printed = refusal(faulty("chip"), *settings, code=code)
    assert printed == f"error: {error.format(culprit)}\n"


def test_the_scheduler_is_not_blamed_for_the_decoder(refusal, faulty):
    error = refusal(faulty("chip"), code=PLUGIN_FAULT)
    assert error.startswith("error: the decoder 'ethos-u55' of the plugin faulty_chip failed while")


BROKEN_RULES = """
    empty task-missing task-twice task-unknown task-negative reversed group-empty group-with-cpu
    choices-too-many buffers-too-many stripe-negative slice-negative block-zero
    block-huge block-order load-role load-mode load-slice load-late load-step load-task
    memory-constants memory-cache memory-unknown layout-bricks layout-unknown
"""


@pytest.mark.parametrize("fault", BROKEN_RULES.split())
def test_a_scheduler_that_breaks_a_rule(refusal, faulty, fault):
    setting = f"--set=scheduler={{use: nonsense, fault: {fault}}}"
    error = refusal(faulty(), setting, code=PLUGIN_FAULT)
    assert error.startswith("error: the scheduler 'nonsense' of the plugin faulty broke a rule: ")


@pytest.mark.parametrize(
    "fault", ["slice-odd", "load-kept", "offsets-collide", "offsets-negative", "offsets-huge"]
)
def test_choices_that_the_host_mends(compile_and_verify, small_network, faulty, fault):
    setting = f"--set=scheduler={{use: nonsense, fault: {fault}}}"
    compile_and_verify(small_network, faulty(), setting, "--sram-budget=1M", inferences=1)


def test_random_schedules_are_refused_or_right(carina, small_network, faulty, tmp_path):
    right = 0
    for seed in range(30):
        setting = f"--set=scheduler={{use: scramble, seed: {seed}}}"
        done = carina("compile", small_network, faulty(), setting, "-o", "s.tflite", check=False)
        if done.returncode == 0:
            assert verify(small_network, tmp_path / "s.tflite", inferences=1).exact, seed
            right += 1
        else:
            assert "the scheduler 'scramble' of the plugin faulty broke a rule" in done.stderr
    assert right >= 10


def test_the_search_knows_of_time_only_what_its_models_say(carina, small_network, faulty, tmp_path):
    def files(*flags):
        found = set()
        for clock_scale, latency in ((1, 8), (0.01, 900)):
            flash = f"--set=memory.axi1={{clock_scale: {clock_scale}, read_latency: {latency}}}"
            carina("compile", small_network, "--sram-budget=28KiB", flash, *flags, "-o", "t.tflite")
            found.add((tmp_path / "t.tflite").read_bytes())
        return found

    assert len(files()) == 2
    assert len(files(faulty(), "--set=performance={guide: blind, judge: blind}")) == 1


def test_conformance_says_what_a_plugin_got_wrong(carina, faulty):
    flags = ["conformance", "--count=2", "--operator=CONV_2D", "--pipeline=greedy", faulty()]
    carina(*flags, "--set=scheduler=nonsense")
    for setting, message in [("scheduler=throws", "slipped"), ("passes=[shifts]", "wrong values")]:
        done = carina(*flags, "--set", setting, check=False)
        assert done.returncode == 1
        assert message in done.stdout


def test_conformance_refuses_a_pipeline_that_cannot_be_read(error_of):
    assert "cannot read 'absent.yaml'" in error_of("conformance", "--pipeline=absent.yaml")


def test_conformance_does_not_blame_a_plugin_for_a_mistake_in_its_flags(error_of, tmp_path):
    assert "unknown key 'colour'" in error_of("conformance", "--set", "colour=red")
    (tmp_path / "u55.yaml").write_text("architecture: ethos-u55")
    message = error_of("conformance", "--pipeline=u55.yaml", "--accelerator=ethos-u65-512")
    assert "on the u65-512: " in message


def test_plugins_lists_added_components_with_their_options(carina, faulty):
    listing = carina("plugins", faulty()).stdout
    assert "scheduler scramble: Makes random choices.\n      seed = 0: " in listing
    assert "scheduler greedy" in listing


def test_only_what_is_named_is_loaded(carina, small_network):
    log = carina("compile", small_network, "--pipeline", "greedy", "--verbose").stderr
    assert "loaded ethos_u55" in log
    assert not any(f"loaded {name}" in log for name in ("ethos_u65", "reports", "perf_roofline"))


@pytest.mark.parametrize(
    ("removed", "message"),
    [("*", "no plugins are installed"), ("*.so", "It provides the architecture 'ethos-u55'")],
)
def test_without_plugins_nothing_compiles(program, small_network, tmp_path, removed, message):
    for folder in ("bin", "lib/carina", "share/carina/configs"):
        shutil.copytree(program.parents[1] / folder, tmp_path / folder)
    for path in (tmp_path / "lib/carina").glob(removed):
        path.unlink()
    command = [tmp_path / "bin/carina", "compile", small_network]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False)
    assert done.returncode == PLUGIN_FAULT
    assert message in done.stderr
