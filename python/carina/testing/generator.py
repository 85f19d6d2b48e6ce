"""Generates random valid models. Equal seeds give equal models.

A model is either a *chain* (a tall map through operators that can run in stripes, which a tight
budget turns into cascades) or a *tangle* (small odd tensors through any operators).
"""

import math
from collections.abc import Collection, Sequence

from carina.testing.graph_builder import Value
from carina.testing.moves import MOVES
from carina.testing.random_graph import DEPTHS, MOST_ELEMENTS, Move, RandomGraph, select

OPERATORS = sorted({move.operator for move in MOVES})


def select_moves(operators: Collection[str], *, u85: bool = False) -> Sequence[Move]:
    """Returns the moves of some operators; of all, if none is named."""
    return select(MOVES, operators, u85=u85)


def _input_shape(g: RandomGraph, rank: int, tall: bool) -> list[int]:
    depth = g.dice.choice(DEPTHS)
    if tall:
        return [1, g.dice.randint(16, 64), g.dice.randint(4, 24), min(depth, 24)]
    if g.chance(0.1):  # One axis beyond what a register, a block or an accumulator holds.
        shape = [1, *(g.dice.choice((1, 1, 2, 3)) for _ in range(rank - 1))]
        axis = g.dice.randrange(rank)
        shape[axis] = g.dice.choice((300, 1100, 4100, 66_000, 70_001))
        return shape if math.prod(shape) <= MOST_ELEMENTS else [n if n > 3 else 1 for n in shape]
    if rank < 4 and g.chance(0.15):
        depth = g.dice.choice((64, 127, 128, 300))
    shape = [g.dice.choice((1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 17)) for _ in range(rank - 1)]
    if shape:
        shape[0] = 1 if g.chance(0.8) else g.dice.randint(2, 3)
    return [*shape, depth]


def _add_input(g: RandomGraph, first: Move, tall: bool) -> None:
    """Adds an input that suits the first move."""
    odds = {"int8": 12, "uint8": 3, "int16": 4, "int32": 1}
    dtype = g.dice.choices(first.types, [odds[each] for each in first.types])[0]
    rank = g.dice.choices(first.ranks, [(1, 3, 3, 12, 1)[each - 1] for each in first.ranks])[0]
    shape = _input_shape(g, rank, tall)
    reach = 10 ** g.dice.uniform(-3, 3) if g.chance(g.wildness) else g.dice.uniform(1, 8)
    quantisation = g.fresh_quantisation(dtype, reach)
    if quantisation and g.chance(0.06):
        real = g.input(shape, "float32")
        g.maps.append(g.op("QUANTIZE", real, dtype=dtype, quantisation=quantisation))
    else:
        g.maps.append(g.input(shape, dtype, quantisation))


def _choose_outputs(g: RandomGraph) -> list[Value]:
    """Returns what nothing reads (but for some parts of a split), and a few inner tensors."""
    read = {index for operator in g.graph.operators for index in operator.inputs}
    spare = {index for operator in g.graph.operators for index in operator.outputs[1:]}
    inner = g.dice.choice((0, 0, 0.15, 0.5))
    outputs = [
        y
        for y in g.maps[1:]
        if g.chance(inner if y.index in read else 0.7 if y.index in spare else 1)
    ] or g.maps[-1:]
    g.dice.shuffle(outputs)
    return [
        g.op("DEQUANTIZE", y, dtype="float32") if y.quantisation and g.chance(0.04) else y
        for y in outputs
    ]


def generate(
    seed: int, operators: Collection[str] = (), *, first: Collection[str] = (), u85: bool = False
) -> bytes:
    """Returns a random model. `operators` limits it to those, and to what they need around them.

    With `first`, it starts with one of those operators. With `u85`, it may hold what only an
    Ethos-U85 can run.
    """
    g, moves = RandomGraph(seed), select_moves(operators, u85=u85)
    streaming = [move for move in moves if move.streams]
    tall = bool(streaming) and not first and g.chance(0.35)
    if tall:
        moves = streaming

    def draw(among: Sequence[Move]) -> Move:
        return g.dice.choices(among, [move.weight for move in among])[0]

    wanted = g.dice.randint(3, 9) if tall else g.dice.randint(1, 8)
    wanted *= 3 if g.chance(0.08) else 1
    while len(g.maps) < 2:
        g, move = RandomGraph(g.dice.getrandbits(48)), draw(select_moves(first) if first else moves)
        _add_input(g, move, tall)
        g.attempt(move, g.maps[0])
    made, forks = 1, g.dice.choice((0, 0.15, 0.4))
    for _ in range(8 * wanted):
        if made == wanted:
            break
        x = g.dice.choice(g.maps) if g.chance(forks) else g.maps[-1]
        made += bool(g.attempt(draw(moves), x))
    return g.build(*_choose_outputs(g))
