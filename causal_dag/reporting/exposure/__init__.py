"""The lift from an out-of-home ad, in words and plots."""
