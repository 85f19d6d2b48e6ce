"""Generates random TOSA graphs that are valid for every input. Equal seeds give equal graphs.

As in `generator`, a graph is a *chain* of tall maps or a *tangle* of small odd ones. A chain often
has PyTorch's layout at its ends, with a transpose to and from the NPU's.
"""

from collections.abc import Collection, Sequence

from carina.testing.random_graph import DEPTHS, select
from carina.testing.random_tosa import Move, RandomTosa
from carina.testing.tosa_builder import Value
from carina.testing.tosa_moves import MOVES

TOSA_OPERATORS = sorted({move.operator for move in MOVES})
ONLY_ON_U85 = set(TOSA_OPERATORS) - {move.operator for move in MOVES if not move.u85}
_ODDS_OF_TYPE = {"int8": 12, "int16": 4, "int32": 1, "bool": 0.5}
_ODDS_OF_RANK = (0.2, 1, 3, 4, 12, 1.5, 1)


def select_tosa_moves(operators: Collection[str], *, u85: bool = False) -> Sequence[Move]:
    """Returns the moves of some operators; of all, if none is named."""
    return select(MOVES, operators, u85=u85)


def _input_shape(g: RandomTosa, rank: int) -> list[int]:
    if rank and g.chance(0.06):  # One axis beyond what a register, a block or a channel holds.
        shape = [g.dice.choice((1, 1, 2)) for _ in range(rank)]
        long = g.dice.choice((130, 300, 1100, 4100, 66_000))
        shape = [1] * rank if long > 4100 else shape
        shape[g.dice.randrange(rank)] = long
        return shape
    lengths = (1, 2, 3, 4, 5) if rank > 4 else (1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 17)
    shape = [g.dice.choice(lengths) for _ in range(rank - 1)]
    if rank > 2:
        shape[0] = 1 if g.chance(0.7) else g.dice.randint(2, 3)
    return [*shape, g.dice.choice(DEPTHS[:10] if rank > 4 else DEPTHS)][:rank]


def _add_input(g: RandomTosa, first: Move, tall: bool) -> Value:
    """Adds an input that suits the first move."""
    dtype = g.dice.choices(first.types, [_ODDS_OF_TYPE[each] for each in first.types])[0]
    rank = g.dice.choices(first.ranks, [_ODDS_OF_RANK[each] for each in first.ranks])[0]
    if not tall:
        return g.input(_input_shape(g, rank), dtype, g.zero_point(dtype))
    rows, columns, depth = g.dice.randint(16, 64), g.dice.randint(4, 24), g.dice.choice(DEPTHS[:12])
    if g.chance(0.5):
        return g.input((1, rows, columns, depth), dtype, g.zero_point(dtype))
    return g.transpose(g.input((1, depth, rows, columns), dtype, g.zero_point(dtype)), (0, 2, 3, 1))


def _choose_outputs(g: RandomTosa, tall: bool) -> list[Value]:
    """Returns what nothing reads and a few inner tensors; now and then an odd list."""
    read = {name for operator in g.graph.operators for name in operator.inputs}
    inner = g.dice.choice((0, 0, 0.15, 0.5))
    outputs = [y for y in g.maps[1:] if g.chance(inner if y.name in read else 0.97)]
    outputs = outputs + g.final or g.maps[-1:]
    if tall and g.chance(0.5):
        outputs = [g.transpose(y, (0, 3, 1, 2)) for y in outputs]
    rare = g.wildness / 4
    if g.chance(rare):
        outputs.append(g.dice.choice(outputs))
    if g.chance(rare):
        outputs.append(g.maps[0])
    if g.chance(rare):
        outputs.append(g.random_constant((2, 3), "int8"))
    if g.chance(rare):
        g.input((1, g.dice.randint(1, 40)))
    g.dice.shuffle(outputs)
    g.dice.shuffle(g.graph.inputs)
    return outputs


def generate_tosa(seed: int, operators: Collection[str] = (), *, u85: bool = False) -> bytes:
    """Returns a random graph. `operators` limits it to those, and to what they need around them.

    With `u85`, it may hold what only an Ethos-U85 can run.
    """
    g, moves = RandomTosa(seed), select_tosa_moves(operators, u85=u85)
    streaming = [move for move in moves if move.streams]
    tall = bool(streaming) and g.chance(0.3)
    if tall:
        moves = streaming

    def draw(x: Value | None = None) -> Move | None:
        among = [m for m in moves if not x or (x.dtype in m.types and len(x.shape) in m.ranks)]
        return g.dice.choices(among, [move.weight for move in among])[0] if among else None

    wanted = g.dice.randint(2, 7) if tall else g.dice.randint(1, 6)
    wanted *= 3 if g.chance(0.05) else 1
    while len(g.maps) + len(g.final) < 2:
        g = RandomTosa(g.dice.getrandbits(48))
        if move := draw():
            g.maps.append(_add_input(g, move, tall))
            g.attempt(move, g.maps[0])
    made, forks = 1, g.dice.choice((0, 0.15, 0.4))
    for _ in range(8 * wanted):
        if made == wanted:
            break
        x = g.dice.choice(g.maps) if g.chance(forks) else g.maps[-1]
        if move := draw(x):
            made += g.attempt(move, x)
    return g.build(*_choose_outputs(g, tall))
