"""The search gives no reason to try another flag, and networks that can lose to Vela do not."""

import json

import pytest

from bench import families
from carina.testing.accelerators import accelerator_flags
from carina.testing.builder import Builder

BOARDS = ("corstone-300", "himax-we2", "alif-e7-hp", "imx93", "alif-e8")
SLACK = 1.01


@pytest.fixture
def figures(carina, model_file, tmp_path):
    """Returns the cycles and the SRAM; None if the budget is too small."""

    def run(model, *flags):
        files = ["-o", "out.tflite", "--report", "r.json"]
        done = carina("compile", model_file(model), *flags, *files, check=False)
        assert done.returncode in (0, 3), done.stderr
        if done.returncode == 3:
            return None
        run.report = json.loads((tmp_path / "r.json").read_text())
        return run.report["performance"]["cycles"], run.report["memory"]["sram_bytes"]

    return run


@pytest.mark.parametrize("seed", range(200, 225))
def test_no_other_flag_is_quicker(figures, seed):
    model, board = families.generate(seed)[1], ["--board", BOARDS[seed // 5 % 5]]
    cycles, size = figures(model, *board)
    assert cycles <= SLACK * figures(model, *board, "--pipeline", "greedy")[0]
    assert figures(model, *board, "--sram-budget", size)[0] <= SLACK * cycles
    if within_less := figures(model, *board, "--sram-budget", size * 7 // 10):
        assert cycles <= SLACK * within_less[0]


def dense_sequence():
    b = Builder()
    return b.build(b.fully_connected(b.input((1, 50, 128)), 128, keep_num_dims=True))


def test_the_size_goal_names_a_much_quicker_neighbour(carina, figures, model_file):
    slow, small = figures(dense_sequence(), "--pipeline", "size")
    said = carina("compile", model_file(dense_sequence()), "--pipeline", "size").stderr
    flags = said[said.index("--") :].split()
    quick, larger = figures(dense_sequence(), *flags[: flags.index("--sram-budget") + 2])
    assert quick < slow / 2 and larger > small


def test_the_slowdown_can_be_bounded(figures):
    quickest, most = figures(dense_sequence())
    bound = ["--pipeline", "size", "--set", "scheduler.max_slowdown=2"]
    cycles, size = figures(dense_sequence(), *bound)
    assert cycles <= 2 * SLACK * quickest < figures(dense_sequence(), "--pipeline", "size")[0]
    assert size < most


@pytest.mark.parametrize("seed", range(650, 660))
def test_a_bound_on_the_slowdown_costs_only_what_it_must(figures, seed):
    model, size = families.generate(seed)[1], ["--pipeline", "size"]
    bounded = figures(model, *size, "--set", "scheduler.max_slowdown=1.2")
    assert bounded[0] <= 1.2 * SLACK * figures(model)[0]
    loose = figures(model, *size, "--set", "scheduler.max_slowdown=1000")
    assert loose[1] <= SLACK * figures(model, *size)[1]


def test_the_size_goal_counts_the_arena_beside_a_cache(figures):
    def size(seed, *flags):
        figures(families.generate(seed)[1], "--board", "corstone-320", "--pipeline", "size", *flags)
        memory = figures.report["memory"]
        return max(memory["arena_bytes"], memory["cache_bytes"])

    assert size(670) == 4048  # Its input, aligned.
    assert size(657) < 20_000
    assert size(670, "--set", "scheduler.max_slowdown=10") == 4048


def test_a_float_input_and_its_copy_overlap(compile_and_verify, figures):
    b = Builder()
    x = b.op("QUANTIZE", b.input((1, 40, 40, 3), "float32"), dtype="int8")
    model = b.build(b.conv(x, 4, kernel=3, stride=2))
    assert figures(model, "--pipeline", "size")[1] < 1.05 * 40 * 40 * 3 * 4
    compile_and_verify(model, "--pipeline", "size")


def test_a_global_mean_takes_rows_as_they_come(compile_and_verify, figures):
    b = Builder()
    model = b.build(b.op("MEAN", b.conv(b.input((1, 32, 32, 4)), 128, kernel=3), [1, 2]))
    assert figures(model, "--pipeline", "size")[1] < 32 * 32 * 128 / 3
    compile_and_verify(model, "--pipeline", "size")


@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_attention_holds_one_head_at_a_time(compile_and_verify, figures, accelerator, dtype):
    b, heads, tokens = Builder(), 8, 61
    query, key, value = (b.input((1, heads, tokens, 4), dtype) for _ in range(3))
    weights = b.op("SOFTMAX", b.op("BATCH_MATMUL", query, key, adj_y=True), beta=1.0)
    model = b.build(b.op("BATCH_MATMUL", weights, value))
    flags = ["--pipeline", "size", *accelerator_flags(accelerator), "--set=memory.mode=shared-sram"]
    assert compile_and_verify(model, *flags, inferences=2).cpu_operators == []
    if dtype == "int8":
        assert figures(model, *flags)[1] < heads * tokens * tokens


def test_the_size_goal_keeps_no_second_copy_of_a_signal(figures):
    b = Builder()
    model = b.build(b.conv(b.input((1, 1, 2178, 40)), 11, (1, 31)))
    assert figures(model, "--pipeline", "size", "--board", "imx93")[1] < 2178 * 40


def test_a_model_without_the_npu_is_planned_on_request(figures):
    b = Builder()
    x = b.input((1, 1000), "float32")
    for _ in range(6):
        x = b.op("TANH", x)
    assert 0 < figures(b.build(x), "--set", "memory.always_plan=true")[1] <= 2 * 4000


@pytest.mark.parametrize(
    ("case", "flags", "vela_cycles", "vela_bytes"),
    [
        ("valid_strided_stem", ["--board", "imx93"], 36_834 * 1.1, None),
        ("long_kernel_input_in_dram", ["--board", "imx93"], 88_081, None),
        ("conv1d_wide_weights", ["--board", "himax-we2", "--sram-budget", "4704"], 354_475, None),
        ("matmul_many_batches", [], 17_583, None),
        ("matmul_96x16", ["--pipeline", "size"], None, 18_816),
        ("keras_lstm_unrolled", ["--pipeline", "size"], None, 288),
    ],
)
def test_reported_losses(figures, shared, case, flags, vela_cycles, vela_bytes):
    cycles, size = figures(shared / f"cases/{case}.tflite", *flags, "--set", "runtime=tflite-micro")
    assert cycles <= vela_cycles if vela_cycles else size <= vela_bytes
