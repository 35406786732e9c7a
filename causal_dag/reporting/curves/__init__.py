"""Fitted carry-over and saturation curves, in words and plots."""
