"""Graph and model files, turned into objects."""
