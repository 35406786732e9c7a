"""TRANSITIONAL."""

from causal_dag.estimators.groups.sample import Groups
from causal_dag.learning.overlap import Overlap, require_overlap
from causal_dag.numerics.arrays import Floats


def find_overlap(groups: Groups, propensity: Floats) -> Overlap:
    return require_overlap(groups.sample, propensity)
