"""Every move of the generator of random TOSA graphs."""

from carina.testing.tosa_moves import elementwise, movement, windows

MOVES = (*windows.MOVES, *elementwise.MOVES, *movement.MOVES)
