"""Simulated data, in words."""
