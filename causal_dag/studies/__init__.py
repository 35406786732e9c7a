"""Estimators scored against a model's truth as the data grow."""
