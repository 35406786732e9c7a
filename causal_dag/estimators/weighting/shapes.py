"""The columns of `auto`'s two working models: the controls, with the curves and jumps that the data show."""

from copy import copy
from dataclasses import replace

import numpy as np

from causal_dag.core.words import listing
from causal_dag.estimators.design import Design
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.series.basis_expansion import choose_bends
from causal_dag.estimators.series.residual_checks import fit_with_repairs
from causal_dag.estimators.terms import term_features
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.fixed_effects import Intercept
from causal_dag.numerics.least_squares import LinearFit, least_squares
from causal_dag.numerics.matrix import Feature, Matrix


def pooled(design: Design) -> Design:
    """The same rows, with one intercept for all users."""
    view = copy(design)
    view.effects = Intercept(design.rows)
    return view


def shape_columns(groups: Groups, surprise: Floats, residuals: Floats) -> tuple[Floats | None, str]:
    """Any columns to add to the straight ones, and a clause that names them.

    They are picked to explain what straight models leave of the treatment and of the outcome. The 0s and 1s
    themselves would call for curves that only retrace the logistic function.
    """
    design = groups.design
    left = {design.treatment[0].name: surprise, design.outcome.name: residuals}
    chunk = replace(groups.chunk, columns={**groups.chunk.columns, **left})
    terms = term_features(design, chunk)
    # Differences between users are judged by the number of users, and those within them by that of rows.
    users = [] if groups.cluster is None else [(pooled(design), int(groups.cluster[-1]) - design.width)]
    bends, words = choose_bends(design, chunk, terms, users)

    def regress(jumps: list[Feature]) -> tuple[Matrix, LinearFit]:
        matrix = design.matrix(chunk, [*terms, *bends, *jumps])
        return matrix, least_squares(matrix, np.ones((1, 1)))

    jumps = fit_with_repairs(design, chunk, regress, only_jumps=True)[2] if design.curved_controls else []
    if named := sorted({each.words for each in jumps}):
        words += f"; allows for {listing(named)}"
    extra = [*bends, *(each.feature for each in jumps)]
    return design.stack(chunk, extra).raw() if extra else None, words
