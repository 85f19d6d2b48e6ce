"""Builds small models, by hand or at random, and checks what the compiler makes of them."""
