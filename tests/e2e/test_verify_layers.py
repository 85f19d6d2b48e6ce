"""`verify` inside a model: it finds a wrong layer that no output shows, and blames no right one."""

import numpy as np
import pytest

from bench import mutants
from bench.mutation import run_campaign
from carina import tflite
from carina.layers import Histories, Inspection, Layer, Source, Stored
from carina.testing.builder import Builder
from carina.verification import verify

LAYERS = ["first", "second", "third", "fourth"]
#: Or the ADD that saturates would be fused into the layer before it, which would then store 127s.
APART = ("--set", "architecture.cpu_operators=[ADD]")


def saturating(wrong=None, *, named=True):
    """Its output is 127 whatever the layers compute. In layer `wrong`, one weight is negated."""
    b = Builder()
    x = b.conv(b.input((1, 32, 16, 3)), 16, 3, name="first")
    y = b.op("TANH", b.depthwise(x, name="second"))
    y = b.concatenate([x, b.conv(y, 16, name="third")])
    y = b.op("LOGISTIC", b.conv(y, 8, 3, 2, name="fourth"))
    b.output(b.op("ADD", y, b.constant([127], "int8", (1, 0)), quantisation=(0.01, 0), name="full"))
    for operator in b.graph.operators:
        if tflite.name_of(b.graph.tensors[operator.outputs[0]]) == wrong:
            buffer = b.model.buffers[b.graph.tensors[operator.inputs[1]].buffer]
            weights = buffer.data.view(np.int8).copy()
            weights[np.abs(weights).argmax()] *= -1
            buffer.data = weights.view(np.uint8)
    for tensor in () if named else b.graph.tensors:
        tensor.name = None
    return b.build()


@pytest.mark.parametrize("inferences", [1, 7])
@pytest.mark.parametrize("pipeline", ["speed", "size"])
@pytest.mark.parametrize("layer", LAYERS)
def test_a_wrong_layer_behind_a_saturated_output(
    compile_and_verify, model_file, layer, pipeline, inferences
):
    wrong = compile_and_verify(saturating(layer), *APART, "--pipeline", pipeline, inferences=1)
    result = verify(model_file(saturating()), wrong.path, inferences=inferences)
    assert [each.differing for each in result.comparisons] == [0]
    assert not result.ok and not result.exact
    hedged = inferences == 1 and "or one before it" in result.first_difference
    assert hedged or f" {layer!r}, operator" in result.first_difference


def test_a_model_without_names_is_looked_into_too(compile_and_verify, model_file):
    wrong = compile_and_verify(saturating("third", named=False), *APART)
    result = verify(model_file(saturating(named=False)), wrong.path, inferences=7)
    assert "operator 3 of the source" in result.first_difference


def test_a_tolerance_turns_a_wrong_layer_into_a_note(compile_and_verify, model_file):
    wrong = compile_and_verify(saturating("second"), *APART)
    result = verify(model_file(saturating()), wrong.path, inferences=7, tolerance=1)
    assert result.ok and "begins at DEPTHWISE_CONV_2D 'second'" in str(result)


def test_a_saturated_layer_is_called_thin_evidence(compile_and_verify):
    (note,) = compile_and_verify(saturating()).verification.notes
    assert note.startswith("the evidence is thin for ADD 'full': over 90%")


def test_values_that_a_fused_table_spoils_and_nothing_reads(compile_and_verify):
    """The convolution stores TANH of all its results, of which the source has only a slice."""
    b = Builder()
    part = b.op("SLICE", b.conv(b.input((1, 16, 8, 8)), 16, 3), [0, 2, 0, 0], [1, 9, 8, 16])
    result = compile_and_verify(b.build(b.conv(b.op("TANH", part), 8, 3))).verification
    assert result.inner_tensors == (1, 3)


@pytest.fixture
def judged():
    """Judges what the layer "a" of a chain stores, given as bytes for each of 8 inferences."""
    rng = np.random.default_rng(0)
    own, fused, other = rng.integers(0, 256, (3, 8, 100), np.uint8)

    def history(inferences):
        histories = Histories()
        for values in inferences:
            histories.extend(0, values)
        return histories[0]

    tensors = Histories()
    tensors |= {1: history(own), 2: history(fused)}
    layers = [Layer("CONV", "a", 0, [0], [1]), Layer("TABLE", "b", 1, [1], [2])]
    source = Source(layers, {1: "a", 2: "b"}, tensors)

    def judge(make):
        handed_on, kept = ([history(job) for job in jobs] for jobs in make(own, fused, other))
        return Inspection(source, [Stored("a", handed_on + kept, handed_on)], []).first_fault()

    return judge


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda a, b, x: ([a[:, ::-1]], []), id="in another order"),
        pytest.param(lambda a, b, x: ([b], [x]), id="fused, after partial sums"),
        pytest.param(lambda a, b, x: ([b[:, :30]], []), id="a part"),
        pytest.param(lambda a, b, x: ([b, b], []), id="twice"),
        pytest.param(lambda a, b, x: ([b[:, :50], b[:, 49:99]], []), id="strips of a part"),
        pytest.param(lambda a, b, x: ([a[:, :50], b[:, 50:]], []), id="partly fused"),
        pytest.param(lambda a, b, x: ([x, a], []), id="split by a pass"),
    ],
)
def test_ways_to_store_a_layer_rightly(judged, make):
    assert judged(make) is None


def test_one_wrong_byte_in_one_inference_is_found(judged):
    def make(own, fused, other):
        wrong = fused.copy()
        wrong[5, 70] ^= 1
        return [fused[:, :60], wrong[:, 50:]], [other]

    assert judged(make).layer.name == "a"


def test_mutants_are_caught():
    """A sample of `python -m bench.mutation`, with so few inferences that one may slip."""
    outcomes = [outcome for _, outcome in run_campaign(range(16), rounds=1, inferences=28)]
    assert {each.kind for each in outcomes} == {*mutants.OF_SOURCE, *mutants.OF_COMPILED}
    assert [each for each in outcomes if not each.alters and each.verdict == "values"] == []
    altering = [each for each in outcomes if each.alters]
    assert 40 <= len(altering) < len(outcomes)
    missed = [each for each in altering if each.verdict == "passed"]
    assert len(missed) <= 1, missed


@pytest.mark.parametrize("board", ["corstone-300", "imx93", "alif-e8"])
@pytest.mark.parametrize("part", ["weights", "bias", "scale"])
def test_a_wrong_constant_that_no_input_shows(compile_and_verify, model_file, board, part):
    def model(wrong):
        b = Builder()
        b.output(b.conv(b.input((1, 2, 2, 24)), 20, quantisation=(1000, 0)))
        weights, bias = (b.graph.tensors[i] for i in b.graph.operators[0].inputs[1:])
        if wrong and part == "scale":
            weights.quantization.scale = np.array(weights.quantization.scale, np.float32)
            weights.quantization.scale[7] *= 1.0001
        elif wrong:
            buffer = b.model.buffers[(weights if part == "weights" else bias).buffer]
            buffer.data = np.bitwise_xor(buffer.data, np.arange(buffer.data.size) == 8)
        return b.build()

    wrong = compile_and_verify(model(True), "--board", board)
    result = verify(model_file(model(False)), wrong.path, inferences=7)
    assert [each.differing for each in result.comparisons] == [0]
    assert not result.ok and f"a channel whose {part}" in str(result)


def test_a_kernel_without_its_taps_in_the_padding_is_not_blamed(on_npu):
    b = Builder()
    weights = b.rng.integers(1, 100, (1, 1, 5, 16))
    weights[:, :, (0, 4), 3:] = 0  # Most channels lose nothing with those taps.
    b.random_weights = lambda _: weights
    on_npu(b, b.depthwise(b.input((1, 1, 2, 16)), kernel=(1, 5)))
