"""Instrumental variables and the front door."""
