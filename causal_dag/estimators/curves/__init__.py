"""Regression on fitted carry-over and saturation curves."""
