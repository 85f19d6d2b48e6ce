"""The key `runtime`: what a board's own runtime changes in a compiled model."""

import json
import re
import subprocess

import numpy as np
import pytest

from carina import tflite, values
from carina.testing.builder import Builder
from carina.testing.micro import MicroModel

LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
CURRENT = ("--set", "runtime=tflite-micro")


def stateful(kind: str = LSTM) -> bytes:
    b = Builder(1)
    if kind == LSTM:
        return b.build(b.fully_connected(b.lstm(b.input((1, 4, 8)), 16), 4))
    return b.build(b.fully_connected(b.svdf(b.input((1, 8)), 16, 4), 4))


@pytest.mark.parametrize(
    ("board", "runtime"),
    [
        ("corstone-300", "tflite-micro"),
        ("himax-we2", "tflite-micro-2209"),
        ("imx93", "litert-delegate"),
    ],
)
def test_a_board_names_its_runtime(carina, small_network, tmp_path, board, runtime):
    done = carina("compile", small_network, "--board", board, "--report", "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["target"]["runtime"] == runtime
    assert ("with TFLite Micro's own needs" in done.stdout) == (board != "imx93")
    assert done.stderr == ""


def test_an_unknown_runtime_is_refused(refusal):
    assert "tflite-micro" in refusal("--set", "runtime=tflite-mikro")


@pytest.mark.parametrize("kind", [LSTM, "SVDF"])
def test_no_tensor_is_both_read_and_written_by_a_call(compile_and_verify, kind):
    """LiteRT takes that for a cycle, and then delegates nothing."""
    compiled = compile_and_verify(stateful(kind), "--board", "imx93", *CURRENT, exact=False)
    graph = tflite.load(compiled.path).subgraphs[0]
    (call,) = graph.operators
    assert any(graph.tensors[index].isVariable for index in call.inputs)
    assert not set(call.inputs) & set(call.outputs)


@pytest.mark.parametrize("kind", [LSTM, "SVDF"])
def test_state_stays_on_the_cpu_under_the_delegate(compile_and_verify, kind):
    compiled = compile_and_verify(stateful(kind), "--board", "imx93", inferences=3)
    assert compiled.cpu_operators == [kind]
    assert "litert-delegate overwrites" in compiled.stdout
    assert "--set runtime=tflite-micro" in compiled.stdout


def test_the_delegate_is_kept_from_claiming_the_lstm(compile_and_verify):
    """It declines an operand of five axes. Both runtimes' kernels take the state so."""
    compiled = compile_and_verify(stateful(), "--board", "imx93")
    graph = tflite.load(compiled.path).subgraphs[0]
    assert graph.tensors[graph.operators[0].inputs[19]].shape == [1, 16, 1, 1, 1]
    with MicroModel(compiled.source) as source, MicroModel(compiled.path) as model:
        for inputs in values.random_inputs(tflite.load(compiled.source), 2):
            assert np.array_equal(model(inputs)[0], source(inputs)[0])


def test_a_schedule_with_state_on_the_npu_opens_and_says_what_changed(carina, model_file, tmp_path):
    compile_it = "compile", model_file(stateful()), "--board", "imx93"
    carina(*compile_it, *CURRENT, "--save-schedule", "saved.yaml")
    saved = tmp_path / "saved.yaml"  # As the first release wrote it.
    saved.write_text(re.sub(r"^(edition|source): .*\n", "", saved.read_text(), flags=re.MULTILINE))
    done = carina(*compile_it, "--schedule", saved)
    assert "its state would go wrong under the runtime litert-delegate" in done.stderr
    assert carina(*compile_it, *CURRENT, "--schedule", saved).stderr == ""


RESET_PROGRAM = """
#include "net_carina.hpp"
#include <stdio.h>
int main() {
    static uint8_t arena[net_carina::arena_bytes];
    memset(arena, 0x5a, sizeof arena);
    net_carina::reset_state(arena);
    return fwrite(arena, sizeof arena, 1, stdout) != 1;
}
"""


@pytest.mark.parametrize("kind", [LSTM, "SVDF"])
def test_the_old_release_needs_only_the_generated_reset(carina, tmp_path, kind):
    """That release leaves the state's planned bytes as they are, as `carina run --arena` does."""
    source, compiled = tmp_path / "net.tflite", tmp_path / "net_carina.tflite"
    source.write_bytes(stateful(kind))
    assert (
        "reset_state(arena)"
        in carina("compile", source, "--board", "himax-we2", "--emit-cpp", ".").stderr
    )
    (tmp_path / "main.cpp").write_text(RESET_PROGRAM)
    subprocess.run(["g++", "-Wall", "-Werror", "main.cpp", "-o", "reset"], cwd=tmp_path, check=True)
    arena = np.frombuffer(subprocess.check_output([tmp_path / "reset"]), np.uint8).copy()

    model = tflite.load(compiled)
    graph, (offsets,) = model.subgraphs[0], tflite.arena_offsets(model)
    with MicroModel(compiled) as current:
        for inputs in values.random_inputs(model, 2):
            arena[offsets[graph.inputs[0]] :][: inputs[0].size] = inputs[0].ravel().view(np.uint8)
            arena.tofile(tmp_path / "arena.bin")
            carina("run", compiled, "--operator", "0", "--arena", "arena.bin")
            arena = np.fromfile(tmp_path / "arena.bin", np.uint8)
            (expected,) = current(inputs)
            assert (
                arena[offsets[graph.outputs[0]] :][: expected.size].tobytes() == expected.tobytes()
            )


def test_the_old_release_has_room_for_its_copy_of_the_state(carina, model_file, tmp_path):
    b = Builder()
    model = model_file(b.build(b.svdf(b.input((1, 8)), 256, 16)))

    def arena(*flags: str) -> int:
        carina("compile", model, "--board", "himax-we2", *flags, "--report", "r.json")
        return json.loads((tmp_path / "r.json").read_text())["memory"]["runtime_arena_bytes"]

    assert arena() - arena(*CURRENT) == pytest.approx(256 * 16 * 2, abs=256)


def test_state_that_the_application_reads_stays_on_the_old_release_s_cpu(carina, model_file):
    model = tflite.parse(stateful())
    graph = model.subgraphs[0]
    graph.outputs.append(graph.operators[0].inputs[18])
    compile_it = "compile", model_file(tflite.serialise(model)), "--board", "himax-we2"
    assert "a copy of their own" in carina(*compile_it).stdout
    assert "CPU    no operators" in carina(*compile_it, *CURRENT).stdout


def test_the_old_release_cannot_place_other_subgraphs(carina, model_file):
    b = Builder()
    x = b.conv(b.input((1, 4, 4, 4)), 4)
    branch = Builder(parent=b)
    branch.output(branch.op("TANH", branch.input(x.shape, "int8", x.quantisation)))
    y = b.tensor(x.shape)
    b.connect("IF", [b.input((1,), "bool"), x], [y], then_subgraph_index=1, else_subgraph_index=1)
    compile_it = "compile", model_file(b.build(y)), "--board", "himax-we2"
    assert "so results will be wrong" in carina(*compile_it).stderr
    assert carina(*compile_it, *CURRENT).stderr == ""


def test_vela_s_files_name_a_runtime_by_their_board(carina, model_file, tmp_path):
    (tmp_path / "mine.ini").write_text(
        "[System_Config.My_IMX93]\ncore_clock=1e9\naxi0_port=Sram\naxi1_port=Dram\n"
        "[Memory_Mode.Shared]\nconst_mem_area=Axi1\narena_mem_area=Axi0\ncache_mem_area=Axi0\n"
    )
    model = model_file(stateful())
    flags = ["--accelerator-config", "ethos-u65-256", "--config", "mine.ini"]
    flags += ["--system-config", "My_IMX93", "--memory-mode", "Shared"]

    def operators(*more: str) -> list[str]:
        carina("vela", model, *flags, *more)
        return tflite.operator_types(tflite.load(tmp_path / f"output/{model.stem}_vela.tflite"))

    assert operators() == [LSTM, "ethos-u"]
    assert operators(*CURRENT) == ["ethos-u"]
    assert "runtime: litert-delegate" in carina("boards", "import", "mine.ini").stdout
