"""How far the fitted model's data are like the table, and where they are not."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.simulation.samples import simulate_sample
from causal_dag.simulation.streams import Streams
from causal_dag.studies.rehearsal.equation_text import rounded
from causal_dag.studies.rehearsal.fitted_model import FittedModel
from causal_dag.studies.rehearsal.latent_index import is_flighted
from causal_dag.studies.rehearsal.regressors import SIGNIFICANCE, columns_of

# Judgements, checked together by benchmarks/rehearse_accuracy.py.
_TABLES = 64
_MOST_CELLS = 2_000_000
# The table stands out if it is this many SDs from the model's own tables, and by enough to matter.
_FAR = 3.5
_CORRELATION_GAP = 0.15
_SKEW_GAP = 1.0
_TAIL_GAP = 1.0
_MOST_CURVATURE_TESTS = 20


@dataclass(frozen=True)
class Moments:
    """Each pair holds the table's figure and the model's. Spread and persistence are within units."""

    node: str
    mean: tuple[float, float]
    sd: tuple[float, float]
    autocorrelation: tuple[float, float] | None


class PredictiveChecks:
    def __init__(self, fitted: FittedModel) -> None:
        self._fitted = fitted
        self._fit = fitted.fit
        self._observed = fitted.fit.observed
        observed = self._observed
        data = observed.dataset
        self._nodes = list(self._fit.equations)
        count = int(np.clip(_MOST_CELLS // (data.rows * len(observed.nodes)), 4, _TABLES))
        sample = simulate_sample(
            fitted.model, Streams("likeness", range(count), count), observed.size, self._nodes
        )
        # Shape (nodes, tables, units, periods).
        drawn = np.array([sample.columns[node] for node in self._nodes])
        self._drawn_means = drawn.mean(axis=(1, 2, 3))
        self._drawn = (drawn - drawn.mean(axis=3, keepdims=True)).reshape(len(drawn), count, -1)
        self._real = observed.within(np.array([observed.column(node) for node in self._nodes]))

    @cached_property
    def moments(self) -> tuple[Moments, ...]:
        observed = self._observed
        return tuple(
            Moments(
                node,
                (float(observed.column(node).mean()), float(mean)),
                (float(real.std()), float(drawn.std())),
                (
                    observed.autocorrelation(real),
                    float((drawn[:, 1:] * drawn[:, :-1]).mean() / (drawn.var() or 1)),
                )
                if observed.is_series
                else None,
            )
            for node, real, drawn, mean in zip(
                self._nodes, self._real, self._drawn, self._drawn_means, strict=True
            )
        )

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        with np.errstate(all="ignore"):
            return (*self._calendar(), *self._correlations(), *self._shapes(), *self._curves(), *self._time())

    def _calendar(self) -> Iterator[Note]:
        graph = self._observed.graph
        question = self._fitted.candidates.question
        regressors = self._fit.regressors
        seasonal = tuple(node for node in regressors if any(each.node is None for each in regressors[node]))
        if seasonal:
            confounds = question.outcome in seasonal and any(n in seasonal for n in question.treatment_names)
            yield Note("rehearsals.undeclared_season", nodes=seasonal, confounds=confounds)
        if any(graph.details(node).calendar == "trend" for node in graph.calendar_nodes):
            yield Note("rehearsals.trend_goes_on")

    def _correlations(self) -> Iterator[Note]:
        real = _standard(self._real)
        drawn = _standard(self._drawn)
        gaps = []
        for one, other in combinations(range(len(self._nodes)), 2):
            own = float((real[one] * real[other]).mean())
            theirs = (drawn[one] * drawn[other]).mean(axis=-1)
            if _stands_out(own, theirs, _CORRELATION_GAP):
                gaps.append((self._nodes[one], self._nodes[other], own, float(np.nanmean(theirs))))
        if gaps:
            # Rounding must not decide the order of equal gaps.
            gaps.sort(key=lambda gap: (-round(abs(gap[2] - gap[3]), 9), gap[:2]))
            yield Note("rehearsals.lost_correlations", gaps=tuple(gaps))

    def _shapes(self) -> Iterator[Note]:
        real = _standard(self._real)
        drawn = _standard(self._drawn)
        non_normal = tuple(
            node
            for k, node in enumerate(self._nodes)
            if not is_binary(self._observed.column(node))
            and any(
                _stands_out((real[k] ** power).mean(), (drawn[k] ** power).mean(axis=-1), gap)
                for power, gap in ((3, _SKEW_GAP), (4, _TAIL_GAP))
            )
        )
        if non_normal:
            yield Note("rehearsals.lost_tails", nodes=non_normal)
        outcome = self._fitted.candidates.question.outcome
        values = self._observed.column(outcome)
        if is_flighted(values) and not is_binary(values):
            yield Note("rehearsals.lost_zeros", outcome=outcome)

    def _curves(self) -> Iterator[Note]:
        question = self._fitted.candidates.question
        ends = (*question.treatment_names, question.outcome)
        if edges := tuple((parent, node) for node in ends for parent in self._curved_parents(node)):
            yield Note("rehearsals.lost_curvature", edges=edges)

    def _curved_parents(self, node: str) -> Iterator[str]:
        observed = self._observed
        values = observed.on_scale(node)
        regressors = self._fit.regressors[node]
        known = columns_of(regressors)
        curves = observed.central[node].curves if node in observed.central else {}
        straight = self._fit.equations.keys() - {name for name in curves if curves[name].family}
        powers = {
            str(each.node): [observed.within(each.values) ** power for power in (2, 3)]
            for each in regressors
            if each.node in straight and not each.lag and values.min() != 0
        }
        # Each full test is a fit, so try them on the residuals first.
        if len(powers) > _MOST_CURVATURE_TESTS:
            residuals = observed.regress(values, known).residuals
            ranked = sorted(powers, key=lambda parent: observed.p_value(residuals, [], powers[parent]))
            powers = {parent: powers[parent] for parent in ranked[:_MOST_CURVATURE_TESTS]}
        # One curved cause makes those that go with it look curved too, so take the clearest first.
        while powers:
            p_values = {parent: observed.p_value(values, known, more) for parent, more in powers.items()}
            # Copies of one column tie but for rounding, which must not choose between them.
            clearest = min(p_values, key=lambda parent: rounded(p_values[parent], 6))
            if p_values[clearest] >= SIGNIFICANCE:
                return
            yield clearest
            known += powers.pop(clearest)

    def _time(self) -> Iterator[Note]:
        observed = self._observed
        outcome = self._fitted.candidates.question.outcome
        drawn_afresh = list(observed.dataset.levels)
        if is_binary(observed.column(outcome)):
            drawn_afresh.append(outcome)
        least = _FAR / observed.rows**0.5
        persistent = tuple(
            node for node in drawn_afresh if observed.autocorrelation(observed.column(node)) > least
        )
        if persistent:
            yield Note("rehearsals.lost_persistence", nodes=persistent)
        if observed.lengths.max() > 1.2 * observed.lengths.min():
            yield Note("rehearsals.lost_lengths", size=observed.size)


def _standard(values: Floats) -> Floats:
    scaled: Floats = values / values.std(axis=-1, keepdims=True)
    return scaled


def _stands_out(real: float, drawn: Floats, least: float) -> bool:
    drawn = drawn[np.isfinite(drawn)]
    return len(drawn) > 1 and bool(abs(real - drawn.mean()) > max(least, _FAR * drawn.std()))
