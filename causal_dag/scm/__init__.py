"""Structural causal models: expressions, carry-over and saturation curves, and interventions."""
