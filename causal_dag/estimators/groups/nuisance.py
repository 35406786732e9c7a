"""TRANSITIONAL."""

from causal_dag.estimators.groups.sample import Groups
from causal_dag.learning.propensity import fit_propensity
from causal_dag.numerics.arrays import Floats


def propensity(groups: Groups) -> Floats:
    return fit_propensity(groups.sample, groups.propensity_model)
