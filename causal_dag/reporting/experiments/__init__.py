"""The words and tables of experiments in a fit."""
