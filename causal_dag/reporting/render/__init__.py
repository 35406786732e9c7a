"""A report as text, JSON or HTML, and the look of plots. Knows nothing causal."""
