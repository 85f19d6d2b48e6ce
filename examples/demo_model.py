"""Writes a small int8 image classifier with random weights: `demo_model.py OUT.tflite`."""

import sys
from pathlib import Path

from carina.testing.builder import Builder

b = Builder()
x = b.conv(b.input((1, 96, 96, 3), name="image"), 16, 3, 2, activation="RELU6", name="stem")
for number, (depth, stride) in enumerate([(16, 1), (24, 2), (24, 1), (48, 2), (48, 1), (64, 2)]):
    y = b.conv(x, 4 * x.shape[3], activation="RELU6", name=f"block{number}/expand")
    y = b.depthwise(y, 3, stride, activation="RELU6", name=f"block{number}/depthwise")
    y = b.conv(y, depth, name=f"block{number}/project")
    x = b.op("ADD", x, y, name=f"block{number}/add") if y.shape == x.shape else y
logits = b.fully_connected(b.op("MEAN", x, [1, 2], name="pool"), 10, name="logits")
Path(sys.argv[1]).write_bytes(b.build(b.op("SOFTMAX", logits, beta=1.0, name="classes")))
