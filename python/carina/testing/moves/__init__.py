"""Every move of the random-graph generator."""

from carina.testing.moves import elementwise, movement, reductions, windows

MOVES = (*windows.MOVES, *elementwise.MOVES, *movement.MOVES, *reductions.MOVES)
