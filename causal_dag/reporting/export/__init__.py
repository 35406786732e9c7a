"""Exports to media-mix tools, in words."""
