"""Fits and variances over a whole batch of replications."""
