"""Where a plain regression ends up under every combination of a few controls, in a model.

Each variable is a vector: its weights on the shocks in a linear model, and its simulated rows in any other.
Adjusting for a control projects it out of the rest (the Frisch-Waugh-Lovell theorem), so each further
control doubles one batch of projections. With k groups of controls, arrays have 2**k states, and state s
holds group j wherever bit j of s is set. A simulation's error comes from the method of batch means.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.errors import ModelError
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats
from causal_dag.simulation.exact import LinearModel
from causal_dag.simulation.exact_answers import ROUNDING
from causal_dag.simulation.linear_form import NotLinearError
from causal_dag.simulation.model import Model
from causal_dag.simulation.samples import simulate_sample
from causal_dag.simulation.streams import BLOCK, Streams
from causal_dag.simulation.target import Target
from causal_dag.simulation.truth import true_effects

_COLLINEAR = 1e-9  # For unit vectors: far above rounding error, and far below any real variation.
# The rest are judgements, which keep a page prompt. tests/reports/test_explorer.py checks the accuracy.
_BATCHES = 10
_ROWS_IN_A_BATCH = 20_000
_MOST_LEVELS = 60
_MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class Simulation:
    """Why the limits had to be simulated, from how many rows, and the Monte Carlo error of each bias."""

    reason: str
    rows: int
    std_errors: Floats

    def margins(self, level: float) -> Floats:
        from scipy.special import stdtrit

        return float(stdtrit(_BATCHES - 1, (1 + level) / 2)) * self.std_errors


@dataclass(frozen=True)
class RegressionLimits:
    values: Floats  # By state.
    truth: float
    simulation: Simulation | None = None  # None where the values are exact.


def regression_limits(
    model: Model, question: Question, controls: Sequence[Sequence[Term]], n: int
) -> RegressionLimits:
    """``controls`` are the groups that go in or out together. A simulated series has ``n`` rows."""
    groups = [*controls, (*question.treatment, Term(question.outcome))]
    names = sorted({term.name for terms in groups for term in terms})
    truth = true_effects(model, Target(question, population="selected"), [n])[0]
    try:
        if any(model.graph.details(name).type == "category" for name in names):
            raise NotLinearError("a control is a category")
        weights = LinearModel(model, names).weights([term for terms in groups for term in terms])
    except NotLinearError as reason:
        fits, rows = _simulated(model, groups, names, n)
        std_errors = np.hypot(fits.std(axis=0, ddof=1) / np.sqrt(_BATCHES), truth.monte_carlo_error)
        return RegressionLimits(fits.mean(axis=0), truth.value, Simulation(str(reason), rows, std_errors))
    limits = coefficients(weights.reshape(len(weights), -1), list(map(len, groups)))
    tolerance = ROUNDING * (abs(truth.value) + np.abs(np.nan_to_num(limits)).max())
    limits[np.abs(limits - truth.value) <= tolerance] = truth.value
    return RegressionLimits(limits, truth.value)


def coefficients(vectors: Floats, sizes: Sequence[int]) -> Floats:
    """The treatment's summed coefficients in each state; NaN where the controls leave it no variation.

    ``vectors`` has a row for each variable, in groups of ``sizes``: those of each switch, and last the
    treatment's terms with the outcome.
    """
    if 2 ** (len(sizes) - 1) * sizes[-1] * len(vectors) > _MOST_CELLS:
        raise ModelError("The model has too many lags to fit every set of controls.")
    norms = np.linalg.norm(vectors, axis=1)
    norms[norms == 0] = 1
    # QR's triangle has the same dot products as the vectors, in no more dimensions than there are variables.
    residuals = np.asarray(np.linalg.qr((vectors / norms[:, None]).T, mode="r")).T[None]
    for size in sizes[:-1]:
        _, singular_values, basis = np.linalg.svd(residuals[:, :size], full_matrices=False)
        basis = basis * (singular_values > _COLLINEAR)[..., None]
        rest = residuals[:, size:]
        residuals = np.concatenate([rest, rest - rest @ basis.mT @ basis])
    treatment = residuals[:, :-1]
    outcome = residuals[:, -1:]
    slopes = (outcome @ np.linalg.pinv(treatment))[:, 0] * norms[-1] / norms[-sizes[-1] : -1]
    varies = np.linalg.matrix_rank(treatment, tol=_COLLINEAR) == sizes[-1] - 1
    return np.where(varies, slopes.sum(axis=1), np.nan)


def _simulated(
    model: Model, groups: Sequence[Sequence[Term]], names: list[str], n: int
) -> tuple[Floats, int]:
    """Each batch's coefficients, and the rows behind them all."""
    if absent := [name for name in names if name not in model.schedule.expressions]:
        raise ModelError(f"{absent[0]} has no equation of its own.")
    deepest = max(term.lag for terms in groups for term in terms)
    if deepest and model.graph.selected:
        raise ModelError("Selection leaves gaps in the lags.")
    if not model.graph.indicators.keys().isdisjoint(names):
        raise ModelError("Missing values give each set of controls its own rows.")
    count = BLOCK * max(_ROWS_IN_A_BATCH // (BLOCK * n * model.units), 1)
    fits = []
    for batch in range(_BATCHES):
        streams = Streams("bias", range(batch * count, (batch + 1) * count))
        columns = simulate_sample(model, streams, n + deepest, names).columns
        blocks = []
        for terms in groups:
            lagged = [(name, columns[name][..., deepest - lag :][..., :n]) for name, lag in terms]
            blocks.append(np.vstack([_regressors(model, name, values) for name, values in lagged]))
        rows = np.vstack(blocks)
        fits.append(coefficients(rows - rows.mean(axis=1, keepdims=True), list(map(len, blocks))))
    return np.array(fits), _BATCHES * count * n * model.units


def _regressors(model: Model, name: str, values: Floats) -> Floats:
    """One row for a number, and one for each level but the first of a category."""
    flat = values.reshape(1, -1)
    if name not in model.labels and model.graph.details(name).type != "category":
        return flat
    levels = np.unique(flat)
    if len(levels) > _MOST_LEVELS:
        raise ModelError(f"{name} has too many levels to fit every set of controls.")
    indicators: Floats = (flat == levels[-max(len(levels) - 1, 1) :, None]).astype(float)
    return indicators
