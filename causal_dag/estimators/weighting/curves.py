"""The columns of `auto`'s two working models: the controls, with the curves and jumps that the data show."""

from copy import copy
from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import Design
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.series.basis_expansion import select_basis
from causal_dag.estimators.series.corrections import Correction, as_clause, fit_with_corrections, jumps
from causal_dag.estimators.terms import term_features
from causal_dag.estimators.weighting.joint_steps import joint_steps
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.fixed_effects import Intercept
from causal_dag.numerics.least_squares import LinearFit, least_squares
from causal_dag.numerics.matrix import Feature


def pooled(design: Design) -> Design:
    """The same rows, with one intercept for all units."""
    view = copy(design)
    view.effects = Intercept(design.rows)
    return view


def choose_curves(
    groups: Groups, of_treatment: Floats, of_outcome: Floats
) -> tuple[Floats | None, tuple[Note, ...]]:
    """Any columns to add to the straight ones, and the clauses that name them.

    They are picked to explain the residuals of straight models, of the treatment and of the outcome. The 0s
    and 1s themselves would call for curves that only retrace the logistic function.
    """
    design = groups.design
    residuals = {design.treatment[0].name: of_treatment, design.outcome.name: of_outcome}
    chunk = replace(groups.chunk, columns={**groups.chunk.columns, **residuals})
    terms = term_features(design, chunk)
    # Differences between units are judged by the number of units, and those within them by that of rows.
    between = [] if groups.cluster is None else [(pooled(design), int(groups.cluster[-1]) - design.width)]
    curves, clause = select_basis(design, chunk, terms, between)

    def regress(extra: list[Feature]) -> LinearFit:
        return least_squares(design.matrix(chunk, [*terms, *curves, *extra]), np.ones((1, 1)))

    found: list[Correction] = []
    steps = None
    if design.curved_controls:
        last, found = fit_with_corrections(
            regress([]),
            lambda last, extra, is_open: regress(extra),
            lambda fitted: jumps(design, chunk, fitted.influence.residuals, fitted.influence.weights[:, 0]),
        )
        is_straight = not (curves or found)
        straight = last if is_straight else least_squares(design.matrix(chunk, terms), np.ones((1, 1)))
        steps = joint_steps(groups, straight, last)
    if steps is not None:
        indicators = Feature(["step"] * steps.shape[1], lambda span: steps[..., span])
        found.append(Correction(Note("estimates.joint_step"), np.asarray(steps.any(axis=(1, 2))), indicators))
    extra = [*curves, *(each.feature for each in found)]
    columns = design.stack(chunk, extra).raw() if extra else None
    return columns, (clause, as_clause(each.note for each in found))
