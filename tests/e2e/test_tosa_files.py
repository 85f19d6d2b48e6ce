"""Reading TOSA: the schema, odd graphs, damaged files, limits and refusals."""

import itertools
import random
import re
from dataclasses import replace

import numpy as np
import pytest

from carina import tosa, tosa_oracle
from carina.errors import CarinaError
from carina.testing.tosa_builder import TosaBuilder
from carina.testing.tosa_generator import generate_tosa


def schema_of(path):
    """Returns each declaration's kind and its members or fields, split into words."""
    text = re.sub(r"//.*|\(.*?\)", "", path.read_text())
    return {
        name: (kind, [re.findall(r"[-\w]+|\[", x) for x in re.split("[,;]", body) if x.strip()])
        for kind, name, body in re.findall(r"(enum|union|table) (\w+)[^{]*\{(.*?)\}", text, re.S)
    }


@pytest.fixture(scope="module")
def arms_schema():
    (path,) = tosa_oracle.find_python().parents[1].glob("lib/*/site-packages/bin/tosa.fbs")
    return schema_of(path)


def test_the_programs_schema_agrees_with_arms(checkout, arms_schema):
    ours, seen = schema_of(checkout / "plugins/format_tosa/tosa.fbs"), set()
    spelling = {"int": "int32", "uint": "uint32"}

    def compare(mine, theirs):
        if mine not in ours:  # All of Arm's enumerations are of 32 bits.
            enumeration = arms_schema.get(theirs, [""])[0] == "enum"
            assert spelling.get(mine, mine) == ("uint32" if enumeration else theirs)
            return
        seen.add(mine)
        (kind, members), (their_kind, their_members) = ours[mine], arms_schema[theirs]
        assert (kind, len(members) <= len(their_members)) == (their_kind, True), mine
        if kind == "union":
            for *_, table, number in members:
                compare(table, their_members[int(number) - 1][0])
            return
        for member, other in zip(members, their_members, strict=False):
            if kind == "enum":
                assert member[0] == other[0]
            else:
                at = 1 + (member[1] == "[")
                assert (member[1:at], member[at + 1 :]) == (other[1:at], other[at + 1 :]), member
                compare(member[at], other[at])

    compare("Model", "TosaGraph")
    compare("Head", "TosaGraph")
    assert seen == ours.keys()


def test_the_packages_names_agree_with_arms_schema(arms_schema):
    operators = [member[0] for member in arms_schema["Op"][1]]
    assert list(tosa.OPERATORS) == operators[: len(tosa.OPERATORS)]
    for kind, fields in tosa.ATTRIBUTES.items():
        table = arms_schema["Attribute"][1][operators.index(kind) - 1][0]
        assert list(fields) == [field[0] for field in arms_schema[table][1]]


def layer():
    b = TosaBuilder()
    return tosa.parse(b.build(b.narrow(b.conv("CONV2D", b.input((1, 6, 6, 3)), 4, (3, 3)))))


def with_tensor(graph, name, **changes):
    graph.tensors[name] = replace(graph.tensors[name], **changes)
    return graph


@pytest.fixture
def refused(error_of, tmp_path):
    """Returns the error for a graph or a file's bytes, which must leave no output."""

    def run(graph) -> str:
        content = graph if isinstance(graph, bytes) else tosa.serialise(graph)
        (tmp_path / "bad.tosa").write_bytes(content)
        message = error_of("compile", "bad.tosa", "-o", "out.npz")
        assert not (tmp_path / "out.npz").exists()
        return message

    return run


def test_a_graph_is_known_by_its_content(carina, tmp_path):
    (tmp_path / "graph.tflite").write_bytes(tosa.serialise(layer()))
    carina("compile", "graph.tflite", "-o", "out.npz")
    carina("verify", "graph.tflite", "out.npz", "--inferences", "2")


def test_version_1_1_is_read(compile_tosa):
    compile_tosa(tosa.serialise(replace(layer(), version=(1, 1, 0, True))))


def test_version_0_80_is_refused_by_name(refused, error_of):
    assert re.search(
        r"0\.80.*export it again", refused(replace(layer(), version=(0, 80, 0, False)))
    )
    assert re.search(r"0\.80.*export it again", error_of("verify", "bad.tosa", "out.npz"))


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_a_float_graph_is_refused(refused, dtype):
    tensors = dict.fromkeys("xy", tosa.Tensor((4,), dtype))
    graph = tosa.Graph(tensors, [tosa.Operator("TANH", ["x"], ["y"])], ["x"], ["y"])
    assert re.search("'x'.*floats.*quantise", refused(graph))


def test_data_may_be_longer_than_its_shape_but_not_shorter(compile_tosa, refused):
    graph = layer()
    _, weights, *_, zero_point = graph.operators[0].inputs
    compile_tosa(tosa.serialise(with_tensor(graph, zero_point, data=bytes(4))))
    assert re.search(
        f"'{weights}'.* 107 bytes.* 108", refused(with_tensor(graph, weights, data=bytes(107)))
    )


def test_operators_may_come_in_any_order(carina, tmp_path):
    """Arm's reference model crashes on such a file, so the ordered one stands for it."""
    graph = layer()
    (tmp_path / "ordered.tosa").write_bytes(tosa.serialise(graph))
    graph.operators.reverse()
    (tmp_path / "reversed.tosa").write_bytes(tosa.serialise(graph))
    carina("compile", "reversed.tosa")
    carina("verify", "ordered.tosa", "reversed_carina.npz", "--inferences", "2")


def test_edges_keep_their_number_and_order(compile_tosa):
    """ExecuTorch binds them by position. Vela drops an unused input and some outputs."""
    b = TosaBuilder()
    b.input((3,), "int32")
    x, flags = b.input((1, 4, 5, 2)), b.input((7,), "bool")
    there = b.transpose(x, (0, 3, 1, 2))
    y = b.narrow(b.conv("CONV2D", b.transpose(there, (0, 2, 3, 1)), 3), "int16")
    arrays = np.load(compile_tosa(b.build(y, flags, there, y, b.constant([[1, 2]], "int32"), x)))
    assert arrays["input_elem_size"].tolist() == [4, 1, 1]
    assert arrays["output_elem_size"].tolist() == [2, 1, 1, 2, 4, 1]
    assert arrays["output_shape"][2].tolist() == [1, 1, 1, 2, 4, 5]
    assert {*arrays["input_region"], *arrays["output_region"]} == {1}


def first_operator(graph, **changes):
    graph.operators[0] = replace(graph.operators[0], **changes)
    return graph


def attribute(graph, **changes):
    return first_operator(graph, attributes=graph.operators[0].attributes | changes)


def feeding_itself(graph):
    return first_operator(graph, inputs=[*graph.outputs, *graph.operators[0].inputs[1:]])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda g: replace(g, outputs=[]), "no output"),
        (lambda g: replace(g, outputs=["nowhere"]), "'nowhere'.*does not declare"),
        (feeding_itself, "cycle"),
        (lambda g: first_operator(g, inputs=g.operators[0].inputs[:2]), "CONV2D.*missing"),
        (lambda g: attribute(g, stride=[1]), "CONV2D.*stride has 1 values; expected 2"),
        (lambda g: attribute(g, stride=[0, 1]), "CONV2D.*stride"),
        (lambda g: attribute(g, pad=[1, 1, 1, 1]), "CONV2D.*shape"),
        (
            lambda g: with_tensor(g, g.inputs[0], shape=(1, -1, 6, 3)),
            "dimension of -1.*fixed sizes",
        ),
        (lambda g: with_tensor(g, g.inputs[0], shape=(1,) * 40), "40 axes; the limit is"),
        (lambda g: with_tensor(g, g.inputs[0], shape=(1, 2**16, 2**16, 3)), "limit of 2 GiB"),
        (lambda g: with_tensor(g, g.inputs[0], variable=True), "variable.*neither an input"),
        (lambda g: with_tensor(g, g.outputs[0], dtype="int48"), "INT48; rescale it"),
    ],
)
def test_a_wrong_graph_gets_its_cause(refused, damage, cause):
    assert re.search(cause, refused(damage(layer())))


def test_a_truncated_file_is_refused(refused):
    content = tosa.serialise(layer())
    for size in (8, 20, 100, len(content) // 2, len(content) - 8):
        assert "truncated or corrupt" in refused(content[:size])
        with pytest.raises(CarinaError, match="truncated or corrupt"):
            tosa.parse(content[:size])


def test_damaged_files_compile_or_get_one_error(carina, tmp_path):
    dice, codes = random.Random(0), []
    small = (x for x in map(generate_tosa, itertools.count()) if len(x) < 5000)
    for content in itertools.islice(small, 20):
        for _ in range(8):
            damaged = bytearray(content)
            for _ in range(dice.randint(1, 3)):
                damaged[dice.randrange(8, len(content))] = dice.choice((0, 1, 2, 5, 127, 255))
            (tmp_path / "damaged.tosa").write_bytes(damaged)
            done = carina("compile", "damaged.tosa", "--pipeline", "greedy", check=False)
            assert done.returncode == 0 or (done.returncode, done.stderr[:7]) == (1, "error: ")
            codes.append(done.returncode)
    assert min(codes.count(0), codes.count(1)) > 10


def division(b):
    return b.binary("INTDIV", b.input((4,), "int32"), b.input((4,), "int32"))


def lookup(b):
    return b.op("GATHER", b.input((1, 9, 4)), b.input((1, 3), "int32"), shape=(1, 3, 4))


def wide_product(b):
    x = b.input((1, 4, 4), "int16")
    y = b.op("MATMUL", x, x, b.zero_of(x), b.zero_of(x), dtype="int48", bounds=(-(2**33), 2**33))
    return b.rescale(y, 2**-17, "int16")


def computed_weights(b):
    return b.rescale(
        b.conv("CONV2D", b.input((1, 4, 4, 2)), 3, weights=b.input((3, 1, 1, 2))), 0.01
    )


def bitwise(b):
    return b.binary("BITWISE_XOR", b.input((4,)), b.input((4,)))


@pytest.mark.parametrize("make", [division, lookup, wide_product, computed_weights, bitwise])
def test_a_refusal_names_the_operator_its_place_and_a_remedy(refused, make):
    b = TosaBuilder()
    graph = first_operator(tosa.parse(b.build(make(b))), location="net.py:41")
    culprit, message = graph.operators[0], refused(graph)
    assert culprit.kind in message
    assert re.search(r"operator \d+ of the source \(net.py:41\)", message)
    assert re.search(r"Found: \S.*\n +Remedy: \S", message)
