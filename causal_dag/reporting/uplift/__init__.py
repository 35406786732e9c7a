"""Whom to target, in words and plots."""
