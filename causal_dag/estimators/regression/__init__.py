"""Least squares, penalised splines and generalised linear models."""
