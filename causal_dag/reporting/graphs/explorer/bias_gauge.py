"""Where a plain regression ends up under every combination of a few controls, in a model.

Each variable is a vector: its weights on the shocks in a linear model, and its simulated rows in any other.
Adjusting for a control projects it out of the rest, so each further control doubles one batch of projections.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from causal_dag.errors import CausalDagError, ModelError
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.numerics.arrays import Floats
from causal_dag.reporting.render.explorer import Explorer, Gauge
from causal_dag.simulation.exact import LinearModel
from causal_dag.simulation.linear_form import NotLinear
from causal_dag.simulation.model import Model
from causal_dag.simulation.samples import simulate_sample
from causal_dag.simulation.streams import BLOCK, Streams
from causal_dag.simulation.truth import true_effects

_LABELS = ("Regression gives", "True effect", "Bias")
_COLLINEAR = 1e-9
_ROUNDING = 1e-7
_BATCHES = 10
_ROWS_IN_A_BATCH = 20_000
_T_QUANTILE = 2.262  # For a 95% margin from ten batches.
_MOST_LEVELS = 60
_MOST_CELLS = 20_000_000


def with_gauge(explorer: Explorer, model: Model, question: Question, n: int) -> Explorer:
    """Add the bias of each state, or a note on why there is none. A simulated series has ``n`` rows."""
    groups = [model.graph.terms(switch.members) for switch in explorer.switches]
    try:
        gauge, note = _measure(model, question, groups, n)
    except CausalDagError as error:
        note = (
            f"The size of the bias is not shown. {error.cause} 'causal-dag study --adjust' finds it for "
            "one set."
        )
        return replace(explorer, notes=[note, *explorer.notes])
    return replace(explorer, gauge=gauge, notes=[note, *explorer.notes])


def _measure(model: Model, question: Question, groups: Sequence[Sequence[Term]], n: int) -> tuple[Gauge, str]:
    groups = [*groups, (*question.treatment, Term(question.outcome))]
    names = sorted({term.name for terms in groups for term in terms})
    truth = true_effects(model, question, "ate", [n])[0]
    try:
        if any(model.graph.details(name).type == "category" for name in names):
            raise NotLinear("a control is a category")
        linear = LinearModel(model, names)
        weights = linear.weights([term for terms in groups for term in terms])
        limits = coefficients(weights.reshape(len(weights), -1), list(map(len, groups)))
    except NotLinear as reason:
        fits, rows = _simulated(model, groups, names, n)
        margins = _T_QUANTILE * np.hypot(
            fits.std(axis=0, ddof=1) / np.sqrt(_BATCHES), truth.monte_carlo_error
        )
        return Gauge(_LABELS, fits.mean(axis=0).tolist(), truth.value, margins.tolist()), (
            f"The figures are simulated, because {reason}: least squares on {rows:,} rows, with ± for "
            "the 95% margin of the simulation. It fits straight lines and one effect for all, so where the "
            "model bends or the effect varies, even a valid set can leave a bias. 'causal-dag study' tries "
            "other methods too."
        )
    rounding = _ROUNDING * (abs(truth.value) + np.abs(np.nan_to_num(limits)).max())
    limits[np.abs(limits - truth.value) <= rounding] = truth.value
    note = "The figures are exact for this model: they are where least squares ends up with unlimited data."
    if model.full_graph != model.graph:
        note += " Its noise persists in a way that the graph leaves out, so a valid set may show a bias."
    return Gauge(_LABELS, limits.tolist(), truth.value), note


def coefficients(vectors: Floats, sizes: Sequence[int]) -> Floats:
    """The treatment's summed coefficients in each state; NaN where the controls leave it no variation.

    ``vectors`` has a row for each variable, in groups of ``sizes``: those of each switch, and last the
    treatment's terms with the outcome.
    """
    if 2 ** (len(sizes) - 1) * sizes[-1] * len(vectors) > _MOST_CELLS:
        raise ModelError("The model has too many lags to fit every set of controls.")
    lengths = np.linalg.norm(vectors, axis=1)
    lengths[lengths == 0] = 1
    # The triangle has the same dot products as the vectors, in no more dimensions than there are variables.
    left = np.asarray(np.linalg.qr((vectors / lengths[:, None]).T, mode="r")).T[None]
    for size in sizes[:-1]:
        _, spread, axes = np.linalg.svd(left[:, :size], full_matrices=False)
        axes = axes * (spread > _COLLINEAR)[..., None]
        left = left[:, size:]
        left = np.concatenate([left, left - left @ axes.mT @ axes])
    treatment = left[:, :-1]
    outcome = left[:, -1:]
    slopes = (outcome @ np.linalg.pinv(treatment))[:, 0] * lengths[-1] / lengths[-sizes[-1] : -1]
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
    count = BLOCK * max(_ROWS_IN_A_BATCH // (BLOCK * n * model.units), 1)
    fits = []
    for batch in range(_BATCHES):
        streams = Streams("bias", range(batch * count, (batch + 1) * count))
        columns = simulate_sample(model, streams, n + deepest, names).columns
        blocks = [
            np.vstack(
                [
                    _regressors(model, name, columns[name][..., deepest - lag :][..., :n])
                    for name, lag in terms
                ]
            )
            for terms in groups
        ]
        rows = np.vstack(blocks)
        fits.append(coefficients(rows - rows.mean(axis=1, keepdims=True), list(map(len, blocks))))
    return np.array(fits), _BATCHES * count * n * model.units


def _regressors(model: Model, name: str, values: Floats) -> Floats:
    """One row for a number, and one for each level but the first of a category."""
    flat = values.reshape(1, -1)
    if name not in model.labels and model.graph.details(name).type != "category":
        return flat
    if len(levels := np.unique(flat)) > _MOST_LEVELS:
        raise ModelError(f"{name} has too many levels to fit every set of controls.")
    indicators: Floats = (flat == levels[-max(len(levels) - 1, 1) :, None]).astype(float)
    return indicators
