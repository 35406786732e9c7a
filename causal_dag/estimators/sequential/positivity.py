"""Positivity: at each step, rows that have followed a regime so far must have some chance to go on with it.

Where their history rules that out, no table of any size shows the effect, and a model would make one up.
A logistic regression smooths over a rule such as "always treat below 200" or "never give it twice to the
frail". So the rows are also searched for regions in which it expects many with the value, and none has it.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import DataError
from causal_dag.estimators.sequential.regimes import SMALL_SHIFT, Regime
from causal_dag.estimators.sequential.sample import Sample
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.sequential import Step
from causal_dag.learning.basis import by_association
from causal_dag.learning.glm import LINEAR, LOGISTIC, fit_glm
from causal_dag.learning.overlap import gaps, out_of_range
from causal_dag.learning.sample import design_effect
from causal_dag.numerics.arrays import Floats, Mask

# These are judgements. A few rows with no chance may be an accident of a small table.
_MOST_UNSUPPORTED_SHARE = 0.05
_FEWEST_UNSUPPORTED_ROWS = 20
_SLIM_CHANCE = 0.02
_FEW_FOLLOWERS = 30
_MOST_PAIRED = 6  # The columns that are searched two at a time.
_NO_VARIATION = 1e-10  # The share of an amount's variance that its history leaves.


class Positivity:
    """The chances come from logistic regressions on the lines of each step's predictors."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._propensities: dict[tuple[Step, Term, int], tuple[Floats, Mask]] = {}
        self._varied: set[tuple[Step, Term]] = set()

    def check(self, regimes: Iterable[Regime]) -> list[Note]:
        """Refuse a regime that the table cannot show. The notes are on those that it hardly shows."""
        return list(dict.fromkeys(note for regime in regimes for note in self._of_regime(regime)))

    def _of_regime(self, regime: Regime) -> Iterator[Note]:
        sample = self._sample
        following = np.ones(sample.size)
        for step, setting in zip(sample.steps, regime.settings, strict=True):
            for term, values in setting.items():
                levels = sample.levels(term)
                if levels is None:
                    yield from self._of_amount(step, term, values)
                    continue
                wanted = [1 - values, values] if levels == 2 else [values == k for k in range(levels)]
                # A natural effect's second step learns from the other arm.
                peers = (following > 0) | sample.plan.question.is_natural
                for level, share in enumerate(wanted):
                    yield from self._of_level(step, term, level, following * share, peers)
                if not sample.plan.question.is_natural or step is sample.steps[0]:
                    received = sample.values(term).astype(int)
                    following = following * np.array(wanted)[received, np.arange(sample.size)]
        followers = int(np.count_nonzero(following))
        if regime.label and followers < _FEW_FOLLOWERS:
            yield Note("estimates.few_followers", regime=regime.label, count=followers)

    def _of_level(self, step: Step, term: Term, level: int, wanting: Floats, peers: Mask) -> Iterator[Note]:
        """``peers`` are the rows that can show what the value does for those ``wanting`` it."""
        total = wanting.sum()
        if not total:
            return
        propensity, is_ruled_out = self._propensity(step, term, level)
        is_ruled_out = is_ruled_out | self._past_cut_offs(step, term, level, propensity, peers)
        labels = self._sample.labels.get(term.name)
        value = f"{format_terms([term])[0]} = {labels[level] if labels else level}"
        unsupported = wanting @ is_ruled_out
        if unsupported > max(_MOST_UNSUPPORTED_SHARE * total, _FEWEST_UNSUPPORTED_ROWS):
            raise DataError(
                f"The table cannot show what {value} would do in {unsupported / total:.0%} of the rows that "
                f"need it: none like them in {name_list(format_terms(step.predictors))} ever has it. "
                "Positivity fails.",
                "Ask about a rule that such rows do follow, or leave them out of the table and the question.",
            )
        slim = wanting @ (is_ruled_out | (propensity < _SLIM_CHANCE)) / total
        if slim > _MOST_UNSUPPORTED_SHARE:
            yield Note("estimates.slim_chances", value=value, share=round(slim, 2), chance=_SLIM_CHANCE)

    def _propensity(self, step: Step, term: Term, level: int) -> tuple[Floats, Mask]:
        """Each row's chance of this value, and whether its history rules the value out."""
        key = (step, term, level)
        if key not in self._propensities:
            has_it = self._sample.values(term) == level
            fit = fit_glm(LOGISTIC, self._lines(step), 1.0 * has_it[None])
            self._propensities[key] = fit.mean[0], fit.separated[0] & ~has_it
            if self._sample.levels(term) == 2:
                self._propensities[step, term, 1 - level] = 1 - fit.mean[0], fit.separated[0] & has_it
        return self._propensities[key]

    def _past_cut_offs(self, step: Step, term: Term, level: int, propensity: Floats, peers: Mask) -> Mask:
        """The peers in a stretch of a column that lacks the value, be it only in one half of another."""
        sample = self._sample
        lines = self._lines(step)[0, 1:]
        has_it = (sample.values(term) == level)[None]
        expected = propensity * peers / design_effect(has_it, sample.cluster)[:, None]
        found = out_of_range(lines, has_it, expected, peers[None])[0]
        for column in sample.columns(step.predictors):
            if not column.is_two_valued:
                found |= gaps(column.observed[:1], has_it & peers, expected)[0] & peers
        if len(lines) > 1:
            paired = lines[by_association(lines, 1.0 * has_it[0])[:_MOST_PAIRED]]
            halves = np.concatenate([paired > 0, paired <= 0]) & peers
            found |= out_of_range(paired, has_it, expected * halves, halves).any(axis=0)
        return np.asarray(found)

    def _of_amount(self, step: Step, term: Term, values: Floats) -> Iterator[Note]:
        seen = self._sample.values(term)
        if (step, term) not in self._varied:
            residuals = seen - fit_glm(LINEAR, self._lines(step), seen[None]).mean[0]
            if residuals.var() < _NO_VARIATION * seen.var():
                raise DataError(
                    f"'{term.name}' is fixed exactly by {name_list(format_terms(step.predictors))}, so its "
                    "own effect cannot be told apart.",
                    "It must also vary for reasons of its own.",
                )
            self._varied.add((step, term))
        margin = 2 * SMALL_SHIFT * seen.std()
        outside = np.mean((values < seen.min() - margin) | (values > seen.max() + margin))
        if outside > _MOST_UNSUPPORTED_SHARE:
            yield Note("estimates.beyond_range", name=term.name, low=seen.min(), high=seen.max())

    def _lines(self, step: Step) -> Floats:
        lines = [column.observed[0] for column in self._sample.columns(step.predictors)]
        return np.array([[np.ones(self._sample.size), *lines]])
