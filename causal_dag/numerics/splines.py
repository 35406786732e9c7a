"""TRANSITIONAL: `Spline` is now in learning/basis.py."""

from causal_dag.learning.basis import Spline

__all__ = ["Spline"]
