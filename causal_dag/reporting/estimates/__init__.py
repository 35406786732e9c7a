"""Estimated effects, in words and plots."""
