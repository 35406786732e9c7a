"""The columns of `auto`'s two working models: the controls, with the curves and jumps that the data show."""

from copy import copy

import numpy as np

from causal_dag.display.words import listing
from causal_dag.estimators.audience.groups import Groups
from causal_dag.estimators.bends import choose_bends
from causal_dag.estimators.misfits import fit_with_repairs
from causal_dag.estimators.terms import term_features
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.effects import Intercept
from causal_dag.numerics.least_squares import LinearFit, least_squares
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.numerics.weighted_glm import standardised


def shaped_basis(groups: Groups) -> tuple[Floats, str]:
    """The `standardised` columns, and a clause that names the shapes among them."""
    design, chunk = groups.design, groups.chunk
    pooled = copy(design)
    pooled.effects = Intercept(design.rows)
    pooled.require_enough_rows()
    terms = term_features(design, chunk)
    # Differences between users are judged by the number of users, and those within them by that of rows.
    users = [] if groups.cluster is None else [(pooled, int(groups.cluster[-1]) - design.width)]
    bends, words = choose_bends(design, chunk, terms, users)

    def regress(jumps: list[Feature]) -> tuple[Matrix, LinearFit]:
        matrix = design.matrix(chunk, [*terms, *bends, *jumps])
        return matrix, least_squares(matrix, np.ones((1, 1)))

    jumps = fit_with_repairs(design, chunk, regress, only_jumps=True)[2] if design.curved_controls else []
    if named := sorted({each.words for each in jumps}):
        words += f"; allows for {listing(named)}"
    if not (extra := [*terms, *bends, *(each.feature for each in jumps)]):
        return standardised(groups.columns), words
    return standardised(design.stack(chunk, [*design.features(chunk, groups.controls), *extra]).raw()), words
