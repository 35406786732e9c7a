"""Standardization, inverse propensity weighting and doubly robust estimators."""
