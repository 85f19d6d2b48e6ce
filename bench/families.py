"""Generated networks of the families that users bring, with odd sizes and channel counts."""

from collections.abc import Callable

import numpy as np

from carina.testing.builder import Builder
from carina.testing.graph_builder import Value


class _Maker(Builder):
    def pick(self, *choices: int) -> int:
        return int(self.rng.choice(choices))

    def between(self, least: int, most: int) -> int:
        """Returns a size; each doubling is as likely as the next."""
        return round(float(np.exp(self.rng.uniform(np.log(least), np.log(most)))))

    def dense(self, x: Value, depth: int, activation: str = "NONE") -> Value:
        return self.fully_connected(x, depth, activation=activation, keep_num_dims=True)

    def classify(self, x: Value) -> Value:
        pooled = self.op("MEAN", x, list(range(1, len(x.shape) - 1)))
        return self.op("SOFTMAX", self.dense(pooled, self.between(2, 40)), beta=1.0)

    def separable(self, x: Value, depth: int, stride: int) -> Value:
        return self.conv(self.depthwise(x, self.pick(3, 3, 5), stride, activation="RELU6"), depth)


def _signal(b: _Maker) -> list[Value]:
    x = b.input((1, 1, b.between(40, 3000), b.pick(1, 1, 3, 6, 13, 40)))
    for _ in range(b.between(2, 6)):
        kernel, stride = (1, min(b.pick(3, 5, 7, 9, 15, 31), x.shape[2])), (1, b.pick(1, 1, 2))
        padding = "SAME" if b.pick(0, 1) else "VALID"
        x = b.conv(x, b.between(6, 96), kernel, stride, padding=padding, activation="RELU")
        if x.shape[2] > 8 and b.pick(0, 1):
            x = b.pool("MAX", x, (1, 2), (1, 2))
    return [b.classify(x)]


def _recurrent(b: _Maker) -> list[Value]:
    steps, units, width = b.between(4, 24), b.between(8, 96), b.between(4, 48)
    rows = b.ops("UNPACK", b.input((1, steps, width)), count=steps, num=steps, axis=1)
    hidden = b.input((1, units), quantisation=(1 / 128, 0))
    cell = b.input((1, units))
    ahead = b.weights_and_bias(rows[0], (4 * units, width), 0, False, "auto")
    back = b.weights_and_bias(hidden, (4 * units, units), 0, False, None)
    for row in rows:
        sums = b.op(
            "ADD", b.op("FULLY_CONNECTED", row, *ahead), b.op("FULLY_CONNECTED", hidden, *back)
        )
        new, keep, value, show = b.split(sums, 4)
        kept = b.op("MUL", b.op("LOGISTIC", keep), cell)
        cell = b.op("ADD", kept, b.op("MUL", b.op("LOGISTIC", new), b.op("TANH", value)))
        hidden = b.op(
            "MUL", b.op("LOGISTIC", show), b.op("TANH", cell), quantisation=hidden.quantisation
        )
    return [b.dense(hidden, b.between(2, 20))]


def _attention(b: _Maker) -> list[Value]:
    tokens, heads, depth = b.between(6, 100), b.pick(1, 2, 3, 4, 8), b.between(4, 32)
    x = b.dense(b.input((1, tokens, b.between(4, 64))), heads * depth)

    def by_head(order: list[int]) -> Value:
        return b.op(
            "TRANSPOSE", b.reshape(b.dense(x, heads * depth), (1, tokens, heads, depth)), order
        )

    scores = b.op("BATCH_MATMUL", by_head([0, 2, 1, 3]), by_head([0, 2, 3, 1]))
    mixed = b.op("BATCH_MATMUL", b.op("SOFTMAX", scores, beta=1.0), by_head([0, 2, 1, 3]))
    joined = b.reshape(b.op("TRANSPOSE", mixed, [0, 2, 1, 3]), x.shape)
    x = b.op("ADD", x, b.dense(joined, heads * depth))
    return [
        b.classify(b.op("ADD", x, b.dense(b.dense(x, b.between(16, 128), "RELU"), heads * depth)))
    ]


def _unet(b: _Maker) -> list[Value]:
    levels, depth = b.pick(1, 2, 3), b.between(4, 20)
    x = b.input((1, b.between(2, 12) << levels, b.between(2, 12) << levels, b.pick(1, 3)))
    skips = []
    for level in range(levels):
        skips.append(b.conv(x, depth << level, 3, activation="RELU"))
        x = b.pool("MAX", skips[-1])
    x = b.conv(x, depth << levels, 3, activation="RELU")
    for skip in reversed(skips):
        if b.pick(0, 1):
            x = b.transpose_conv(x, skip.shape[3], 2)
        else:
            x = b.op("RESIZE_NEAREST_NEIGHBOR", x, skip.shape[1:3])
        x = b.conv(b.concatenate([skip, x]), skip.shape[3], 3, activation="RELU")
    return [b.conv(x, b.between(1, 8))]


def _detector(b: _Maker) -> list[Value]:
    x = b.input((1, b.between(48, 200), b.between(48, 200), b.pick(1, 3)))
    depth, padding = b.between(6, 24), "SAME" if b.pick(0, 1) else "VALID"
    x = b.conv(x, depth, b.pick(3, 3, 5), 2, padding=padding, activation="RELU6")
    heads = []
    for stage in range(b.pick(2, 3, 4)):
        depth = round(depth * b.pick(12, 15, 20) / 10)
        x = b.separable(b.conv(x, x.shape[3] * b.pick(1, 2, 4), activation="RELU6"), depth, 2)
        if b.pick(0, 1):
            x = b.op("ADD", x, b.separable(b.conv(x, depth * 3, activation="RELU6"), depth, 1))
        heads += [b.conv(x, b.between(5, 30), b.pick(1, 3))] if stage > 0 else []
    return heads


FAMILIES: dict[str, Callable[[_Maker], list[Value]]] = {
    "signal": _signal,
    "recurrent": _recurrent,
    "attention": _attention,
    "unet": _unet,
    "detector": _detector,
}


def generate(seed: int) -> tuple[str, bytes]:
    """Returns the name and the file of a network. The families take turns."""
    family, b = list(FAMILIES)[seed % len(FAMILIES)], _Maker(seed)
    return f"{family}_{seed}", b.build(*FAMILIES[family](b))
