"""Treated rows against look-alikes: matching and weighting."""
