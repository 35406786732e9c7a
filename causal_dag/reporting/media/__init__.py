"""A fitted media-mix model, in words and plots."""
