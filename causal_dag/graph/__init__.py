"""Causal graphs and what follows from them alone. Needs no NumPy."""
