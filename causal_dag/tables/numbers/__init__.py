"""Cells and columns as numbers."""
