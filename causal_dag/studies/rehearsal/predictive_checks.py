"""How far the fitted model's data are like the table, and where they are not."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from causal_dag.core.words import listing
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.simulation.samples import simulate_sample
from causal_dag.simulation.streams import Streams
from causal_dag.studies.rehearsal.building import Fitted
from causal_dag.studies.rehearsal.margins import is_flighted
from causal_dag.studies.rehearsal.regressors import CLEAR, columns_of

_TABLES = 64
_MOST_CELLS = 2_000_000
# The table stands out if it is this many SDs from the model's own tables, and by enough to matter.
_FAR = 3.5
_CORRELATION_GAP = 0.15
_SKEW_GAP = 1.0
_TAIL_GAP = 1.0

_MOST_BENDS = 20
_MOST_LISTED = 4


@dataclass(frozen=True)
class PredictiveCheck:
    """Each pair holds the table's figure and the model's. Spread and persistence are within units."""

    node: str
    mean: tuple[float, float]
    sd: tuple[float, float]
    autocorrelation: tuple[float, float] | None


class Likeness:
    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self._fit = fitted.fit
        self._seen = fitted.fit.seen
        seen = self._seen
        data = self._seen.dataset
        self._nodes = list(self._fit.equations)
        count = int(np.clip(_MOST_CELLS // (data.rows * len(seen.nodes)), 4, _TABLES))
        sample = simulate_sample(
            fitted.model, Streams("likeness", range(count), count), seen.size, self._nodes
        )
        # Shape (nodes, tables, units, periods).
        drawn = np.array([sample.columns[node] for node in self._nodes])
        self._drawn_means = drawn.mean(axis=(1, 2, 3))
        self._drawn = (drawn - drawn.mean(axis=3, keepdims=True)).reshape(len(drawn), count, -1)
        self._real = seen.within(np.array([seen.column(node) for node in self._nodes]))

    @cached_property
    def comparisons(self) -> tuple[PredictiveCheck, ...]:
        seen = self._seen
        return tuple(
            PredictiveCheck(
                node,
                (float(seen.column(node).mean()), float(mean)),
                (float(real.std()), float(drawn.std())),
                (seen.persistence(real), float((drawn[:, 1:] * drawn[:, :-1]).mean() / (drawn.var() or 1)))
                if seen.is_series
                else None,
            )
            for node, real, drawn, mean in zip(
                self._nodes, self._real, self._drawn, self._drawn_means, strict=True
            )
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        with np.errstate(all="ignore"):
            lost = [*self._correlations(), *self._shapes(), *self._curves(), *self._time()]
        return (*self._calendar(), *(f"Not kept: {each}" for each in lost))

    def _calendar(self) -> Iterator[str]:
        fit = self._fit
        graph = self._seen.graph
        question = self._fitted.lineup.question
        seasonal = [node for node, own in fit.regressors.items() if any(each.node is None for each in own)]
        if seasonal:
            confounds = question.outcome in seasonal and not set(question.treatment_names).isdisjoint(
                seasonal
            )
            yield (
                f"The data show a yearly season in {listing(seasonal)}, which the graph lacks. "
                "The model has it."
                + confounds
                * " It confounds the effect: add a node with 'calendar: yearly' that causes them."
            )
        if any(graph.details(node).calendar == "trend" for node in graph.calendar_nodes):
            yield "Beyond the table's length, the trend is taken to go on in a straight line."

    def _correlations(self) -> Iterator[str]:
        real = _standard(self._real)
        drawn = _standard(self._drawn)
        gaps = []
        for one, other in combinations(range(len(self._nodes)), 2):
            own = (real[one] * real[other]).mean()
            theirs = (drawn[one] * drawn[other]).mean(axis=-1)
            if _stands_out(own, theirs, _CORRELATION_GAP):
                pair = f"{self._nodes[one]} with {self._nodes[other]}"
                text = f"{pair} ({own:.2f} in the table, {np.nanmean(theirs):z.2f} in the model)"
                gaps.append((-abs(own - np.nanmean(theirs)), text))
        if gaps:
            pairs = listing([text for _, text in sorted(gaps)], most=_MOST_LISTED)
            yield f"the correlation of {pairs}. The graph may lack an edge: try 'diagnose'."

    def _shapes(self) -> Iterator[str]:
        real = _standard(self._real)
        drawn = _standard(self._drawn)
        odd = [
            node
            for k, node in enumerate(self._nodes)
            if not is_binary(self._seen.column(node))
            and any(
                _stands_out((real[k] ** power).mean(), (drawn[k] ** power).mean(axis=-1), gap)
                for power, gap in ((3, _SKEW_GAP), (4, _TAIL_GAP))
            )
        ]
        if odd:
            yield f"the skew, bursts or outliers of {listing(odd)}. The model's noise is bell-shaped."
        if is_flighted(self._seen.column(outcome := self._fitted.lineup.question.outcome)) and not is_binary(
            self._seen.column(outcome)
        ):
            yield f"the zeros of {outcome}, which can be negative in the model."

    def _curves(self) -> Iterator[str]:
        seen = self._seen
        question = self._fitted.lineup.question
        curved = []
        for node in (*question.treatment_names, question.outcome):
            values = seen.column(node)
            regressors = self._fit.regressors[node]
            known = columns_of(regressors)
            bends = {
                f"{each.node} -> {node}": [seen.within(each.values) ** power for power in (2, 3)]
                for each in regressors
                if each.node in self._fit.equations and not each.lag and values.min() != 0
            }
            if len(bends) > _MOST_BENDS:  # Each full test is a fit, so try them on the residuals first.
                left = seen.regress(values, known).residuals
                rough = {edge: seen.chance(left, [], more) for edge, more in bends.items()}
                bends = {edge: bends[edge] for edge in sorted(rough, key=rough.__getitem__)[:_MOST_BENDS]}
            # One bent cause makes those that go with it look bent too, so take the clearest first.
            while chances := {edge: seen.chance(values, known, more) for edge, more in bends.items()}:
                if chances[clearest := min(chances, key=chances.__getitem__)] >= CLEAR:
                    break
                curved.append(clearest)
                known += bends.pop(clearest)
        if curved:
            yield f"the curvature of {listing(curved)}. On such data, expect more error than is shown here."

    def _time(self) -> Iterator[str]:
        seen = self._seen
        outcome = self._fitted.lineup.question.outcome
        drawn_afresh = [*seen.dataset.levels, *([outcome] if is_binary(seen.column(outcome)) else [])]
        lasting = [
            node for node in drawn_afresh if seen.persistence(seen.column(node)) > _FAR / seen.rows**0.5
        ]
        if lasting:
            yield f"all the persistence of {listing(lasting)}."
        if seen.lengths.max() > 1.2 * seen.lengths.min():
            yield f"the uneven lengths of the units. Each has {seen.size:,} rows in the model."


def _standard(values: Floats) -> Floats:
    scaled: Floats = values / values.std(axis=-1, keepdims=True)
    return scaled


def _stands_out(real: float, drawn: Floats, least: float) -> bool:
    drawn = drawn[np.isfinite(drawn)]
    return len(drawn) > 1 and bool(abs(real - drawn.mean()) > max(least, _FAR * drawn.std()))
