"""The standard error of a difference in differences with many units on each side, clustered by unit.

Each unit's influence is its own before-and-after difference, less its group's, over the group's size. The
variance is the sum of their squares, times n / (n - 1) in each group, as in Welch's test. This is the remedy
of Bertrand, Duflo and Mullainathan (2004) for serial correlation. Influences have shape (units, 1 + history):
on the estimate, and then on the gap in each period of the history.
"""

import math

import numpy as np

from causal_dag.campaigns.lift.fitting import PanelFit
from causal_dag.campaigns.lift.methods.cohort_fit import detrended
from causal_dag.campaigns.lift.methods.did import gaps_to


def clustered_error(fit: PanelFit) -> tuple[float, float]:
    """The standard error, and the design effect by which the history belies it.

    The design effect is the variance of the history's gaps over what independent units would give. Treated
    units that move together, as neighbours do, make it large.
    """
    panel = fit.panel
    align = fit.specification.align
    control = panel.donors.mean(0, keepdims=True)
    treated_influence = []
    donor_influence = np.zeros((len(panel.donors), 1 + panel.history))
    for cohort in fit.cohorts:
        start = cohort.start
        gaps = gaps_to(np.vstack([cohort.members, panel.donors]), control, start, align)
        if fit.specification.trend:
            gaps = detrended(gaps, start)
        differences = np.column_stack([gaps[:, start:].mean(1), gaps[:, : panel.history]])
        count = len(cohort.members)
        differences[:count] -= np.concatenate([[fit.value], fit.errors[0]])
        treated_influence.append(cohort.share / count * differences[:count])
        size = cohort.members[:, :start].mean() / control[0, :start].mean() if align == "ratio" else 1.0
        donor_influence += cohort.share * size / len(panel.donors) * differences[count:]
    groups = (np.vstack(treated_influence), donor_influence)
    variances = np.sum([np.square(rows).sum(0) * len(rows) / (len(rows) - 1) for rows in groups], axis=0)
    if_independent = max(float(variances[1:].mean()), fit.tolerance**2)
    return math.sqrt(variances[0]), float(fit.errors[0].var()) / if_independent
