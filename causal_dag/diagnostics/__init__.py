"""Checks of a graph against data, and of how fragile an estimate is."""
