"""`auto` for matched pairs, and other small blocks within which the treatment was shared out.

A model for each group would spend a coefficient on every block, and leave no residual to judge the error by.
So each block gives one difference d of treated less untreated means, and the fit, weighted by size, is::

    d(outcome) = effect + d(controls)'β + (the treated rows' controls - the target's mean)'γ + error

Errors are HC2 over blocks, plus the variance of averaging the last term. For pairs with no other control,
that is the paired t interval.
"""

from dataclasses import replace

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.estimators.design import FEWEST_BLOCKS, LARGEST_BLOCK, Design
from causal_dag.estimators.estimates import Estimates, with_intervals
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.groups.summary import summarise
from causal_dag.estimators.groups.weights import GroupWeights
from causal_dag.estimators.weighting.curves import choose_curves
from causal_dag.graph.notation import Term
from causal_dag.learning.overlap import Overlap, require_overlap
from causal_dag.numerics.arrays import Floats, Integers, Mask, sum_by
from causal_dag.numerics.least_squares import Influence, whiten
from causal_dag.numerics.variances import Axes, StandardErrors, from_variance, standard_errors

# These are judgements. tests/audience/test_blocks.py checks the coverage that they lead to.
_SHARE_ALIKE = 0.8  # Of the blocks. Chance does not give so many the same size and number treated.
_BLOCKS_FOR_A_SLOPE = 2
_BLOCKS_FOR_A_MODIFIER = 15
_ROUNDING = 1e-23  # As a share of a column's sum of squares.


def blocking_control(groups: Groups, number: int) -> Term | None:
    """The category whose labels are small blocks in that replication, unless an option asks for more."""
    options = groups.plan.options
    if groups.cluster is not None or options.errors or options.trim:
        return None
    if options.learner or options.propensity_learner or options.outcome_learner or options.folds:
        return None
    if options.weights_rows or options.separates_controls:
        return None
    for term in groups.design.controls:
        count = len(groups.labels(term))
        if count * LARGEST_BLOCK < groups.design.rows or set(groups.high_cardinality) - {term}:
            continue
        codes = groups.codes(term)[number]
        sizes = np.bincount(codes)
        treated = np.bincount(codes[groups.treated[number]], minlength=len(sizes))
        layouts = (sizes * LARGEST_BLOCK + treated)[(treated > 0) & (treated < sizes)]
        alike = np.bincount(layouts, minlength=1).max()
        width = groups.width - len(groups.column_names.get(term, ()))
        if alike >= max(_SHARE_ALIKE * count, FEWEST_BLOCKS + _BLOCKS_FOR_A_SLOPE * width):
            return term
    return None


def fit_blocks(groups: Groups, block: Term, explain: bool) -> Estimates:
    """For a batch of one."""
    treated = groups.treated[0]
    codes = groups.codes(block)[0]
    overlap = _in_whole_blocks(groups, block)
    kept = overlap.kept[0]
    target = kept & groups.sample.target[0]
    others = Groups(
        Design(groups.plan, groups.chunk, [t for t in groups.design.controls if t != block]), groups.chunk
    )
    columns, curves = _with_curves(others, codes)
    values = np.vstack([columns, groups.outcome])
    sizes = np.bincount(codes, target)
    used = sizes > 0

    def means(among: Mask) -> Floats:
        return sum_by(values * among, codes, len(sizes))[:, used] / np.bincount(codes, among)[used]

    shares = sizes[used] / sizes.sum()
    of_treated = means(kept & treated)
    differences = of_treated - means(kept & ~treated)
    differences[np.vecdot(differences, differences) <= _ROUNDING * np.vecdot(values, values)] = 0
    modifiers = others.width if len(shares) >= _BLOCKS_FOR_A_MODIFIER * others.width else 0
    of_target = means(target)[:modifiers]
    centre = (of_target @ shares)[:, None]
    regressors = np.vstack([np.ones(len(shares)), differences[:-1], of_treated[:modifiers] - centre])
    coefficients, sampling = _weighted_fit(regressors, differences[-1], shares)
    averaging = shares * (coefficients[len(regressors) - modifiers :] @ (of_target - centre))
    errors = from_variance(sampling.std_error**2 + averaging @ averaging, sampling.df)
    (estimates,) = with_intervals(coefficients[None, :1], errors, np.ones(1, bool), groups.plan.options.level)
    if not explain:
        return estimates
    cells = 2 * codes + treated
    weights = kept * sizes[codes] / np.bincount(cells, kept).clip(1)[cells]
    comparison = GroupWeights(weights, _block_means(treated[None] * 1.0, codes)[0], overlap.dropped)
    description = Note("groups.within_blocks", name=block.name, blocks=len(shares), curves=curves)
    summary = summarise(groups, comparison, overlap, description, Note("groups.block_errors"))
    return replace(estimates, fit_summary=summary)


def _in_whole_blocks(groups: Groups, block: Term) -> Overlap:
    """The rule on overlap, which also leaves out every block that lacks a group."""
    treated = groups.treated[0]
    codes = groups.codes(block)[0]
    overlap = require_overlap(groups.sample, np.full(groups.treated.shape, treated.mean()))
    kept = overlap.kept[0].copy()
    for arm in (treated, ~treated):
        kept &= np.bincount(codes, kept & arm)[codes] > 0
    target = groups.sample.target[0]
    lost = overlap.kept[0] & ~kept & target
    if not lost.any():
        return replace(overlap, kept=kept[None])
    reason = Note("groups.absent_value", names=(block.name,))
    scope = Note(
        "groups.overlap_population",
        kept=int((kept & target).sum()),
        rows=int(target.sum()),
        among_treated=groups.among_treated,
    )
    return replace(
        overlap,
        kept=kept[None],
        dropped={**overlap.dropped, reason: overlap.dropped.get(reason, False) | lost},
        estimand=f"overlap_{groups.plan.estimand}",
        scope=scope,
    )


def _with_curves(others: Groups, codes: Integers) -> tuple[Floats, tuple[Note, ...]]:
    """The other controls' columns, with the curves that show within blocks, and their clauses."""
    columns = others.working_columns[0]
    if not others.design.shaped_controls:
        return columns, ()
    within = np.vstack([columns, others.treated, others.outcome])
    within -= _block_means(within, codes)
    of_treatment = within[-2] - np.linalg.lstsq(within[:-2].T, within[-2])[0] @ within[:-2]
    of_outcome = within[-1] - np.linalg.lstsq(within[:-1].T, within[-1])[0] @ within[:-1]
    extra, curves = choose_curves(others, of_treatment[None], of_outcome[None])
    if extra is None:
        return columns, curves
    if FEWEST_BLOCKS + _BLOCKS_FOR_A_SLOPE * (len(columns) + extra.shape[1]) > codes.max() + 1:
        return columns, ()
    return np.vstack([columns, extra[0]]), curves


def _block_means(values: Floats, codes: Integers) -> Floats:
    """For each row, the mean of its block."""
    sizes = np.bincount(codes).clip(1)
    return np.asarray(sum_by(values, codes, len(sizes)) / sizes)[:, codes]


def _weighted_fit(regressors: Floats, outcome: Floats, weights: Floats) -> tuple[Floats, StandardErrors]:
    """The coefficients, and the HC2 error of the first."""
    (whitener,), own_share = whiten(((regressors * weights) @ regressors.T)[None])
    solver = whitener.T @ whitener @ (regressors * weights)
    coefficients = solver @ outcome
    leverage = (solver * regressors).sum(axis=0)
    influence = Influence(
        weights=solver[None, :1],
        residuals=(outcome - coefficients @ regressors)[None],
        leverage=leverage[None],
        residual_df=np.array([len(outcome) - np.count_nonzero(own_share)], float),
    )
    return coefficients, standard_errors("hc2", influence, Axes())
