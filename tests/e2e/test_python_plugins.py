"""Schedulers and performance models in Python, as files of a pipeline and as objects."""

import json
import runpy
import subprocess
import sys
import textwrap

import pytest

import carina as api
from carina.verification import verify

pytestmark = pytest.mark.usefixtures("sdk")


@pytest.fixture
def plugin(tmp_path):
    """Writes a file with one class `Mine`, and gives the flags that use it at `key`."""

    def write(body: str, key="scheduler", folder=".") -> list[str]:
        base = "Scheduler" if key == "scheduler" else "PerformanceModel"
        text = f"from carina import sdk\nclass Mine(sdk.{base}):\n"
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "mine.py").write_text(text + textwrap.indent(body, "    "))
        choice = "scheduler: Mine" if key == "scheduler" else f"performance: {{{key}: Mine}}"
        (tmp_path / folder / "mine.yaml").write_text(f"version: 1\nplugins: [mine.py]\n{choice}\n")
        return ["--pipeline", f"{folder}/mine.yaml"]

    return write


def test_annealing_fits_a_budget_and_conforms(carina, checkout, small_network, tmp_path):
    flags = ["--pipeline", checkout / "examples/python_scheduler/pipeline.yaml"]
    assert len((checkout / "examples/python_scheduler/annealing.py").read_text().splitlines()) < 60

    def figures(*more):
        carina("compile", small_network, *flags, *more, "-o", "out.tflite", "--report", "r.json")
        report = json.loads((tmp_path / "r.json").read_text())
        return report["memory"]["sram_bytes"], report["performance"]["cycles"]

    start = figures("--sram-budget", "28KiB", "--set", "scheduler.steps=0")
    size, cycles = figures("--sram-budget", "28KiB")
    assert size <= 28 * 1024 and cycles < 0.9 * start[1]
    assert verify(small_network, tmp_path / "out.tflite", inferences=3).exact
    carina("conformance", *flags, "--count", "6", "--set", "scheduler.steps=40")


def test_the_learned_model_guides_and_learns(carina, checkout, small_network, tmp_path):
    folder = checkout / "examples/python_perf_model"
    carina("compile", small_network, "--pipeline", folder / "pipeline.yaml", "-o", "out.tflite")
    assert (tmp_path / "out.tflite").read_bytes() != api.compile(small_network).content
    assert verify(small_network, tmp_path / "out.tflite", inferences=3).exact
    example = runpy.run_path(folder / "learned.py")
    models = sorted(checkout.glob("tests/released/0.1/models/random_*.tflite"))
    model = example["Learned"]()
    vars(model).update(example["train"]([small_network, *models[:12]]))
    compiled = api.compile(small_network, pipeline="greedy")
    assert api.estimate(compiled.content, model=model).cycles == pytest.approx(
        compiled.cycles, rel=0.5
    )


def test_every_command_loads_it(carina, plugin, small_network):
    flags = plugin(
        'each = sdk.option(7, "Cycles a job.", minimum=1)\n'
        "def cost(self, job):\n    return self.each\n"
        "def transfer_cost(self, transfer):\n    return sdk.Cost(0)\n",
        "judge",
    )
    carina("compile", small_network, *flags, "-o", "out.tflite")
    assert "Cycles a job." in carina("plugins", *flags).stdout
    timed = json.loads(
        carina("estimate", "out.tflite", *flags, "--set=performance.judge.each=9", "--json").stdout
    )
    assert timed["cycles"] == 9 * timed["jobs"]
    assert carina("explore", small_network, *flags).stdout
    refused = carina(
        "estimate", "out.tflite", *flags, "--set=performance.judge.each=0", check=False
    )
    assert refused.returncode == 1 and "each" in refused.stderr


def test_compare_finds_a_variants_model(carina, plugin, small_network):
    plugin("def cost(self, job):\n    return 5\n", "guide")
    variants = ["--variant", "speed", "--variant", "mine.yaml", "--json"]
    for judges in ([], ["--model", "Mine"]):
        totals = json.loads(carina("compare", small_network, *variants, *judges).stdout)["totals"]
        assert len([row for row in totals if row["model"] == "Mine" and row["cycles"] > 0]) == 2


def test_two_files_may_use_one_name(carina, plugin, small_network):
    for folder, staged in (("a", True), ("b", False)):
        plugin(
            "def schedule(self, problem):\n"
            "    schedule = problem.baseline()\n"
            "    for task, choice in zip(problem.workload().tasks, schedule.tasks):\n"
            f"        choice.staged = {staged} and task.on_npu()\n"
            "    return schedule\n",
            folder=folder,
        )
    flags = ["--variant", "a/mine.yaml", "--variant", "b/mine.yaml", "--model", "timeline"]
    first, second = json.loads(carina("compare", small_network, *flags, "--json").stdout)["totals"]
    assert first["cycles"] != second["cycles"]


SCHEDULE = "def schedule(self, problem):\n    s = problem.baseline()\n    "


@pytest.mark.parametrize(
    ("key", "body", "message"),
    [
        ("scheduler", SCHEDULE + "return 1 / 0", 'mine.py", line 5, in schedule'),
        ("scheduler", SCHEDULE + "raise SystemExit(0)", "SystemExit"),
        ("scheduler", SCHEDULE + "pass", "must return a Schedule, and it returned a NoneType"),
        ("scheduler", SCHEDULE + "s.groups = s.groups[1:]; return s", "is in no group"),
        ("scheduler", SCHEDULE + "s.groups.append(0)", "AttributeError"),
        ("scheduler", SCHEDULE + "problem.price(99, s, False)", "no task number 99"),
        ("scheduler", SCHEDULE + "problem.users(-1)", "no buffer number -1"),
        ("scheduler", SCHEDULE + "problem.order([0, 0, 77])", "ScheduleError"),
        (
            "scheduler",
            SCHEDULE + "s.groups = [sdk.Group([10**6])]; problem.judge(s)",
            "ScheduleErr",
        ),
        (
            "scheduler",
            SCHEDULE + "s.tasks[0].stripe_rows = -3; problem.price(0, s, True)",
            "Schedu",
        ),
        ("scheduler", SCHEDULE + "s.tasks[99]", "IndexError"),
        ("scheduler", "pass", "must define schedule"),
        ("scheduler", "def schedule(", "SyntaxError"),
        ("scheduler", "import no_such_module", 'mine.py", line 3'),
        ("guide", "def cost(self, job):\n    return job.nothing", 'mine.py", line 4, in cost'),
        ("guide", "def cost(self, job):\n    return -1", "finite and not negative"),
        ("guide", "def cost(self, job):\n    return 'x'", "a Cost or a number"),
        ("guide", "def costs(self, jobs):\n    return [1]", "costs for"),
        ("judge", "def time(self, trace):\n    return sdk.Timing(1, [])", "timed 0 events"),
    ],
)
def test_a_fault_is_exit_code_4(refusal, plugin, key, body, message):
    said = refusal(*plugin(body, key), code=4)
    assert message in said and "plugin_files" not in said


def test_a_missing_or_empty_file(refusal, tmp_path):
    assert "is missing" in refusal("--set", "plugins=[absent.py]", code=4)
    (tmp_path / "empty.py").write_text("")
    assert "no subclass" in refusal("--set", "plugins=[empty.py]", code=4)


def test_objects(sdk, small_network):
    class Keeper(sdk.Scheduler):
        def schedule(self, problem):
            self.problem, schedule = problem, problem.baseline()
            self.first = first = schedule.tasks[0]
            first.staged = True
            self.used = problem.place_transfers(schedule, 1 << 20)
            self.cycles = problem.judge(schedule)
            order = problem.order([group.tasks[0] for group in schedule.groups])
            assert problem.group_bytes(order, range(1), schedule) > 0
            assert problem.price(0, schedule, False).block in problem.blocks(0, schedule)
            assert problem.timeline(schedule)[0].kind == sdk.StepKind.TRANSFER
            return schedule

    class Batches(sdk.PerformanceModel):
        largest = 0

        def costs(self, jobs):
            self.largest = max(self.largest, len(jobs))
            return [job.useful_operations() / self.target.chip.macs_per_cycle for job in jobs]

    scheduler, guide = Keeper(), Batches()
    result = api.compile(small_network, scheduler=scheduler, guide=guide)
    assert result.cycles == round(scheduler.cycles) and guide.largest > 10
    assert scheduler.first.loads[0].mode == sdk.LoadMode.STAGED
    with pytest.raises(sdk.ScheduleError, match="only inside"):
        scheduler.problem.baseline()
    with pytest.raises(TypeError, match="must be an instance of"):
        api.compile(small_network, scheduler=Keeper)


def test_an_objects_exception_is_the_cause(sdk, small_network):
    class Failing(sdk.Scheduler):
        def schedule(self, problem):
            raise self.error

    scheduler = Failing()
    for scheduler.error, code in ((KeyError("k"), 4), (api.CarinaError("mend this"), 1)):
        with pytest.raises(api.ProgramError) as caught:
            api.compile(small_network, scheduler=scheduler)
        assert (caught.value.exit_code, caught.value.__cause__) == (code, scheduler.error)
    scheduler.error = KeyboardInterrupt()
    with pytest.raises(KeyboardInterrupt):
        api.compile(small_network, scheduler=scheduler)


def test_an_edited_file_is_read_again(plugin, small_network, tmp_path):
    compiled = api.compile(small_network).content
    for each in (1, 2):
        plugin(
            f"def time(self, t):\n    return sdk.Timing({each}, [sdk.EventTime(0, 0)] * len(t))",
            "judge",
        )
        assert api.estimate(compiled, pipeline=tmp_path / "mine.yaml").cycles == each


def test_the_stubs_are_current(checkout):
    subprocess.run([sys.executable, checkout / "scripts/stubs", "--check"], check=True)
