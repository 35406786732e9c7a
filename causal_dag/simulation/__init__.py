"""Structural causal models: data with a known truth."""
