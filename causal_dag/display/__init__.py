"""Renders results as text, JSON and HTML. Knows nothing causal and computes nothing."""
