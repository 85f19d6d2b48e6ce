"""Measures Carina beside Vela: `python -m bench --help`."""
