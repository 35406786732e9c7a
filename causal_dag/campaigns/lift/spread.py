"""The error of a difference in differences with many units on each side, clustered by unit."""

import math

import numpy as np

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.did import gaps_to
from causal_dag.campaigns.lift.fits import detrended


def between_units(run: Run) -> tuple[float, float]:
    """The standard error, from how units differ within each group, and how far the history belies it.

    The second is the variance of the history's gaps over what independent units would give. Treated units
    that move together, as neighbours do, make it large.
    """
    panel = run.panel
    align = run.recipe.align
    control = panel.donors.mean(0, keepdims=True)
    # Each unit's part in the estimate, and in each period of the history.
    own = []
    theirs = np.zeros((len(panel.donors), 1 + panel.history))
    for cohort in run.cohorts:
        start = cohort.start
        gaps = gaps_to(np.vstack([cohort.members, panel.donors]), control, start, align)
        gaps = detrended(gaps, start) if run.recipe.trend else gaps
        parts = np.column_stack([gaps[:, start:].mean(1), gaps[:, : panel.history]])
        count = len(cohort.members)
        parts[:count] -= np.concatenate([[run.value], run.errors[0]])
        own.append(cohort.share / count * parts[:count])
        size = cohort.members[:, :start].mean() / control[0, :start].mean() if align == "ratio" else 1.0
        theirs += cohort.share * size / len(theirs) * parts[count:]
    groups = (np.vstack(own), theirs)
    variances = np.sum([np.square(rows).sum(0) * len(rows) / (len(rows) - 1) for rows in groups], axis=0)
    independent = max(float(variances[1:].mean()), run.rounding**2)
    return math.sqrt(variances[0]), float(run.errors[0].var()) / independent
