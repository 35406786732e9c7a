"""Whether a treatment has any variation of its own, beyond what the rounding of the table's figures leaves.

Rounding to a step leaves a variance of step² / 12. Where x = Σ b c but for the rounding of x and of each
control c, the residual of x thus has the variance (step(x)² + Σ b² step(c)²) / 12.
"""

import numpy as np

from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import replications_of
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.least_squares import LinearFit
from causal_dag.tables.dataset import Dataset

# Shares of the treatment's variance that the controls leave. Both are judgements: under the first, the
# normal equations keep too few digits, and under the second it is worth looking for rounded data.
_NOTHING_LEFT = 1e-9
_PERHAPS_ONLY_ROUNDING = 1e-3
_STEPS = 10.0 ** np.arange(6, -7, -1)
_FEWEST_STEPS = 5  # In a standard deviation. A coarser control, such as an indicator, is exact.
_LIKE_ROUNDING = (0.5, 2.0)  # A residual's variance, over that of rounding.
_BEYOND_HALF_A_STEP = 1.3  # The fit's own error adds to that of rounding.


def fixed_treatment(design: Design, chunk: Dataset, fitted: LinearFit) -> Mask:
    """For each replication and treatment term: whether nothing of it is left, or only rounding."""
    count = len(design.treatment)
    share = fitted.own_share[:, -count:]
    fixed: Mask = ~(share > _NOTHING_LEFT)
    for replication, position in np.argwhere(~fixed & (share < _PERHAPS_ONLY_ROUNDING)):
        left = share[replication, position] * fitted.squares[replication, position - count] / design.rows
        one = replications_of(chunk, slice(replication, replication + 1))
        # Try the finest step that could leave this much.
        step = 10 ** np.ceil(np.log10(np.sqrt(8 * left)))
        is_own = _is_multiple(design.values(one, design.treatment[position]), step)
        fixed[replication, position] = is_own or _is_rounding_of_others(design, one, position)
    return fixed


def may_be_fixed(design: Design, fitted: LinearFit) -> bool:
    """Whether so little is left of any treatment term that it could be rounding."""
    return not (fitted.own_share[:, -len(design.treatment) :] >= _PERHAPS_ONLY_ROUNDING).all()


def twin_of(design: Design, position: int) -> Term | None:
    """The one control or earlier treatment that moves in step with this treatment, if there is one."""
    values = design.values(design.dataset, design.treatment[position])[0]
    for term in (*design.controls, *design.treatment[:position]):
        if design.is_one_number(term.name):
            other = design.values(design.dataset, term)[0]
            if 1 - np.corrcoef(values, other)[0, 1] ** 2 < _PERHAPS_ONLY_ROUNDING:
                return term
    return None


def _is_rounding_of_others(design: Design, one: Dataset, position: int) -> bool:
    """A control's whole numbers may be exact, so the residual must have rounding's size and its bound."""
    terms = (*design.controls, *design.treatment[: position + 1])
    steps = [_step(design.values(one, term)) if design.is_one_number(term.name) else 0 for term in terms]
    if not any(steps[:-1]):
        return False
    matrix = design.stack(one, design.features(one, terms))
    columns = matrix.whole()[0]
    slopes = np.linalg.lstsq(columns[:-1].T, columns[-1])[0]
    residuals = columns[-1] - slopes @ columns[:-1]
    sizes = np.abs(np.append(slopes, 1)) * np.repeat(steps, [len(each.names) for each in matrix.features])
    ratio = residuals.var() / (sizes @ sizes / 12)
    is_bounded = np.abs(residuals).max() < _BEYOND_HALF_A_STEP * sizes.sum() / 2
    return bool(_LIKE_ROUNDING[0] < ratio < _LIKE_ROUNDING[1] and is_bounded)


def _step(values: Floats) -> float:
    """The power of ten that they seem rounded to, or 0."""
    step = next((step for step in _STEPS if _is_multiple(values, step)), 0.0)
    return float(step) if values.std() >= _FEWEST_STEPS * step else 0.0


def _is_multiple(values: Floats, step: float) -> bool:
    steps = values / step
    return bool(np.abs(steps - np.round(steps)).max() < 1e-6 and np.round(steps).any())
