"""Steps that several controls mark out together, as where a campaign is aimed by a score or a rule.

No curve in one control, or product of two, follows such a step. `learning.steps` finds it, but is slow, so a
scan along the fitted lines of treatment and outcome first picks the replications that may have one. Curves
hide much of a step from that scan, so a fainter sign is enough where the straight fit shows a clear one.
"""

import numpy as np

from causal_dag.estimators.groups.sample import Groups
from causal_dag.learning.basis import standardise
from causal_dag.learning.cross_fitting import content_order
from causal_dag.learning.steps import Steps, find_steps
from causal_dag.numerics.arrays import Floats
from causal_dag.numerics.least_squares import LinearFit
from causal_dag.numerics.rounding import snapped
from causal_dag.numerics.scans import step_statistics

_FEWEST_ROWS = 100  # A judgement: fewer cannot place a plane.
# Judgements too, in units of log(rows). A false alarm costs only the search's time.
_CLEAR = 2.0
_FAINT = 1.3
_MOST_ROWS_SEARCHED = 20_000  # For speed alone.


def joint_steps(groups: Groups, straight: LinearFit, curved: LinearFit) -> Floats | None:
    """Indicators of shape (replications, columns, rows), given the fits without and with curves.

    A replication that has fewer than another is padded with zeros.
    """
    design = groups.design
    if len(design.curved_controls) < 2 or design.rows < _FEWEST_ROWS:
        return None
    controls = standardise(
        design.stack(groups.chunk, design.features(groups.chunk, design.curved_controls)).raw()
    )
    mean = groups.outcome.mean(axis=1, keepdims=True, where=groups.observed)
    targets = np.stack([np.where(groups.observed, groups.outcome, mean), groups.treated], axis=1)
    gram = np.nan_to_num(controls @ controls.mT)
    lines = targets @ controls.mT @ np.linalg.pinv(gram, hermitian=True) @ controls
    residuals = [straight.influence.residuals, curved.influence.residuals, curved.influence.weights[:, 0]]
    statistics = step_statistics(snapped(standardise(lines), 1.0), np.stack(residuals, axis=1))
    statistics /= np.log(design.rows)
    bar = np.where(statistics[:, 0] > _CLEAR, _FAINT, _CLEAR)
    suspect = np.flatnonzero(statistics[:, 1:].max(axis=1) > bar)
    found = [_indicators(controls[each], *targets[each]) for each in suspect]
    if not (width := max(map(len, found), default=0)):
        return None
    columns = np.zeros((len(controls), width, design.rows))
    for each, own in zip(suspect, found, strict=True):
        columns[each, : len(own)] = own
    return columns


def _indicators(controls: Floats, outcome: Floats, treated: Floats) -> Floats:
    """A step counts in the treatment as in the outcome (double selection)."""
    rows = content_order([*controls, outcome, treated])[:_MOST_ROWS_SEARCHED]
    features = controls.take(rows, axis=1).T
    of_outcome = Steps()
    if _effective_rows(outcome[rows]) >= _FEWEST_ROWS:
        of_outcome = find_steps(features, outcome[rows], treated[rows], hint=treated[rows])
    of_treatment = find_steps(features, treated[rows], hint=outcome[rows])
    regions = [region for steps in filter(_is_joint, (of_outcome, of_treatment)) for region in steps.regions]
    return Steps(tuple(regions)).block(controls.T).columns.T


def _effective_rows(values: Floats) -> float:
    """The rows over their kurtosis. That is a rare outcome's events, of which a plane can fence in a few."""
    squares = (values - values.mean()) ** 2
    return float(squares.sum() ** 2 / (squares @ squares or 1.0))


def _is_joint(steps: Steps) -> bool:
    """Steps in one control at a time are left to the curves and jumps."""
    return any(len({column for cut in region for column, _ in cut.score}) > 1 for region in steps.regions)
