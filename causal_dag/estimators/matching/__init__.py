"""Matching on a propensity score, a distance or a forest's proximity."""
