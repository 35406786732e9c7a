"""Dates and periods: how they are spelt and spaced, and which column is the time axis."""
