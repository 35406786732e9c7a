"""Nearest-neighbour search, with ties kept."""
