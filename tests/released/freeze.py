"""Freezes what a release makes of generated models: `python freeze.py PROGRAM FOLDER`.

Run it once for a release, with that release's program. Nothing in the folder changes afterwards;
tests/e2e/test_released.py holds every later version to it.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from carina import tflite
from carina.testing.builder import Builder
from carina.testing.generator import generate

LARGEST_RANDOM_BYTES = 6000
RANDOM_MODELS = 40
VARIANTS = (
    ["--board", "corstone-300"],
    ["--board", "himax-we2", "--pipeline", "size"],
    ["--board", "imx93"],
    ["--board", "alif-e7-hp", "--pipeline", "conservative"],
    ["--board", "imx93", "--set", "architecture.macs=512", "--pipeline", "size"],
)


def residual(b):
    x = b.conv(b.input((1, 33, 32, 3)), 16, kernel=3, stride=2, padding="VALID", activation="RELU")
    x = b.op("ADD", x, b.conv(b.depthwise(b.conv(x, 48, activation="RELU6")), 16))
    x = b.op("MEAN", b.conv(x, 64), [1, 2])
    return b.op("SOFTMAX", b.fully_connected(x, 10), beta=1.0)


def signal(b):
    x = b.conv(b.input((1, 1, 98, 10)), 24, kernel=(1, 3), activation="RELU")
    return b.conv(b.pool("MAX", x, (1, 2), (1, 2)), 8, kernel=(1, 5))


def attention(b):
    x = b.input((1, 24, 16))
    q, k, v = (b.fully_connected(x, 16, keep_num_dims=True) for _ in range(3))
    scores = b.op("SOFTMAX", b.op("BATCH_MATMUL", q, k, adj_y=True), beta=1.0)
    return b.op("BATCH_MATMUL", scores, v)


def u_net(b):
    skip = b.conv(b.op("TRANSPOSE", b.input((1, 3, 24, 24)), [0, 2, 3, 1]), 8, kernel=3)
    x = b.conv(b.pool("AVERAGE", skip), 16, kernel=3)
    x = b.concatenate([skip, b.op("RESIZE_BILINEAR", x, [24, 24], half_pixel_centers=True)])
    return b.op("TRANSPOSE", b.transpose_conv(x, 4), [0, 3, 1, 2])


def recurrent(b):
    return b.svdf(b.reshape(b.lstm(b.input((1, 3, 8)), 8), (1, 24)), 6, memory=4)


def float_edges(b):
    x = b.op("QUANTIZE", b.input((1, 12, 12, 4), "float32"), dtype="int8")
    x = b.conv(b.on_cpu(b.op("HARD_SWISH", b.conv(x, 8, kernel=3))), 4)
    return b.op("DEQUANTIZE", b.op("L2_NORMALIZATION", x), dtype="float32")


def models():
    """Yields a name, the model, and the variants to compile it in."""
    for make in (residual, signal, attention, u_net, recurrent, float_edges):
        b = Builder()
        stateful = make is recurrent  # The i.MX 93's runtime cannot keep state on the NPU.
        variants = [flags for flags in VARIANTS if not (stateful and "imx93" in flags)]
        yield make.__name__, b.build(make(b)), variants
    seen, count = set(), 0
    for seed in range(10_000):
        content = generate(seed)
        model = tflite.parse(content)
        types = set(tflite.operator_types(model))
        stateful = any(tensor.isVariable for tensor in model.subgraphs[0].tensors)
        if len(content) <= LARGEST_RANDOM_BYTES and types - seen and not stateful:
            seen, count = seen | types, count + 1
            yield f"random_{seed}", content, [VARIANTS[count % len(VARIANTS)]]
        if count == RANDOM_MODELS:
            return


def keys_of(value, path=""):
    """Yields the path of every field of a JSON value, such as `layers[].name`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from keys_of(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_of(inner, f"{path}[]")


def interface_of(run, models_folder):
    """Returns the names that users' programs rely on, by where they stand."""
    names = {}
    for command in re.findall(r"^  (\w+(?: \w+)?)  ", run("--help"), re.MULTILINE):
        names[command] = re.findall(r"(?<![\w-])--?[a-z][\w-]*", run(*command.split(), "--help"))
    source, edges = (models_folder / f"{name}.tflite" for name in ("residual", "float_edges"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compiled, report = folder / "out.tflite", folder / "report.json"
        run("compile", edges, "-o", compiled, "--report", report)
        names["report"] = keys_of(json.loads(report.read_text()))
        names["estimate --json"] = keys_of(json.loads(run("estimate", compiled, "--json")))
        for command in ("explore", "compare"):
            names[f"{command} --json"] = keys_of(json.loads(run(command, source, "--json")))
        test = "--set=exporters.cpp.self_test=true"
        run("compile", source, "-o", compiled, "--emit-cpp", folder, test)
        for header in folder.glob("*.h*"):
            code = re.sub(r'//.*|"[^"]*"', "", header.read_text())
            declared = r"\b([a-zA-Z_]\w+)(?: = |\[\w*\]| \{|;|\()|#define (\w+)"
            names[header.name] = ["".join(each) for each in re.findall(declared, code)]
    options = run("plugins", "--markdown")
    names["options"] = re.findall(r"^\| `([\w.]+)`", options, re.MULTILINE)
    return {place: sorted(set(found)) for place, found in sorted(names.items())}


def freeze(program, folder):
    def run(*arguments):
        command = [program, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    for part in ("models", "schedules", "compiled"):
        (folder / part).mkdir(parents=True)
    cases = {}
    for name, content, variants in models():
        source = folder / "models" / f"{name}.tflite"
        source.write_bytes(content)
        for number, flags in enumerate(variants):
            case = f"{name}_{number}"
            compiled = folder / "compiled" / f"{case}.tflite"
            schedule = folder / "schedules" / f"{case}.yaml"
            run("compile", source, *flags, "-o", compiled, "--save-schedule", schedule)
            arena = tflite.planned_arena_bytes(tflite.load(compiled))
            cases[case] = {"model": name, "flags": " ".join(flags), "arena_bytes": arena}
    raw = f"--set=exporters.npz.output={folder / 'compiled' / 'residual_0.npz'}"
    run("compile", folder / "models/residual.tflite", *VARIANTS[0], raw, "-o", "/dev/null")
    for name, content in (("cases", cases), ("interface", interface_of(run, folder / "models"))):
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    freeze(sys.argv[1], Path(sys.argv[2]).absolute())
