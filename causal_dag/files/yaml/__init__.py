"""Graph and model files in YAML."""
