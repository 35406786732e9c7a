"""The outcome's model: a regression for each group, to which FTRL adds what it can learn of the residuals.

On the outcome itself FTRL would also learn some of the effect, and of the confounding: a treated row has one
treated neighbour fewer than an untreated row of its label, which would set their scores apart.
"""

import numpy as np

from causal_dag.learning.glm import LINEAR, LOGISTIC
from causal_dag.learning.high_cardinality.label_effects import fit_label_effects
from causal_dag.learning.high_cardinality.rows import ShuffledRows, fitted_means, stacked_basis
from causal_dag.learning.sample import Sample
from causal_dag.learning.working_models import WorkingModel
from causal_dag.numerics.arrays import Floats, is_binary

_TARGET_DEVIATION = 0.15  # About one half, this keeps to where the logistic curve is nearly straight.


def ftrl_outcomes(sample: Sample, model: WorkingModel) -> tuple[Floats, Floats]:
    """Each row's expected outcome if untreated, and if treated, of shape (replications, rows)."""
    means = np.array([_means(ShuffledRows.of(sample, model, each)) for each in range(len(sample.treated))])
    return means[:, 0], means[:, 1]


def _means(rows: ShuffledRows) -> Floats:
    outcome = rows.outcome
    treated = rows.treated
    columns = [rows.linear_splines]
    family = LOGISTIC if is_binary(outcome) else LINEAR
    if rows.codes:  # A rare outcome says little about a label, but how often it is treated says much.
        effects = fit_label_effects(stacked_basis(rows.columns), rows.codes, treated, shrunk=True)[1]
        columns += [effects, effects**2]

    def regress(*more: Floats) -> Floats:
        basis = stacked_basis(*columns, *more)
        return np.array([fitted_means(family, basis, outcome, arm) for arm in (~treated, treated)])

    residuals = outcome - np.choose(treated, regress())
    scores = rows.scores(0.5 + _TARGET_DEVIATION * residuals / (residuals.std() or 1))
    return rows.restore(regress(scores))
