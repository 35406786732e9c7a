"""The former home of `critical_value`."""

# TRANSITIONAL: only reporting/studies/plots.py imports this module.
from causal_dag.simulation.intervals import critical_value as critical_value
