"""One arm's analysis, in its three forms: cross-fitted, on a held-out table, or of the user's own scores."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from causal_dag.campaigns.uplift.assessment import Assessment
from causal_dag.campaigns.uplift.encoding import Encoding
from causal_dag.campaigns.uplift.learning import fit_learner
from causal_dag.campaigns.uplift.metalearners import Fits
from causal_dag.campaigns.uplift.options import UpliftOptions
from causal_dag.campaigns.uplift.preparing import Prepared
from causal_dag.campaigns.uplift.sample import Outcomes, pick
from causal_dag.campaigns.uplift.scoring import Scorer
from causal_dag.campaigns.uplift.segments import SEGMENTS
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.dataset import Dataset


@dataclass(frozen=True)
class Analysis:
    judged: Prepared  # The rows that were scored.
    assessment: Assessment
    scorer: Scorer | None
    encoding: Encoding
    is_held_out: bool = False

    @property
    def scores(self) -> Floats:
        return self.assessment.scores

    @property
    def baseline(self) -> Floats | None:
        return self.assessment.baseline

    def table(
        self, data: Dataset, rows: Integers, scores: Floats, baseline: Floats | None
    ) -> dict[str, object]:
        """Some scored rows of a dataset, with what joins them to the user's table."""
        columns: dict[str, object] = {"row": rows if data.source_rows is None else data.source_rows[rows]}
        if data.unit is not None:
            columns["unit"] = np.array(data.unit_labels, object)[data.unit[rows]]
        columns["score"] = scores
        rule = self.assessment.rule
        targeting = self.assessment.targeting
        if rule is not None and baseline is not None:
            columns["baseline"] = baseline.clip(0, 1) if self.judged.sample.is_binary else baseline
            columns["segment"] = np.array(SEGMENTS, object)[rule(scores, baseline)]
        if targeting is not None:
            columns["target"] = (scores >= targeting.threshold).astype(np.int64)
        return columns


def cross_fitted(prepared: Prepared, options: UpliftOptions) -> Analysis:
    scorer = Scorer(prepared.sample, options)
    # A learner that misses a confounder's curve must not be the judge of its own scores.
    needs_judge = prepared.is_weighted and scorer.fits.main != "flexible"
    outcomes = partial(_outcomes, prepared) if needs_judge else scorer.fits.outcomes
    assessment = Assessment(
        prepared.sample,
        scorer.cross_fitted(),
        outcomes,
        options.prices,
        prepared.is_weighted,
        is_cross_fitted=True,
        are_effects=True,
    )
    return Analysis(prepared, assessment, scorer, prepared.encoding)


def held_out(learnt: Prepared, judged: Prepared, options: UpliftOptions) -> Analysis:
    scorer = Scorer(learnt.sample, options)
    scores = scorer.predict(learnt.encoding.columns(judged.data))[judged.rows]
    notes = *learnt.notes, *learnt.data.notes, *judged.notes, *learnt.encoding.unseen(judged.data)
    assessment = _of_fixed_scores(judged, scores, options, are_effects=True)
    return Analysis(replace(judged, notes=notes), assessment, scorer, learnt.encoding, is_held_out=True)


def own_scores(prepared: Prepared, column: str, options: UpliftOptions) -> Analysis:
    scores = prepared.data.columns[column][0][prepared.rows]
    return Analysis(
        prepared, _of_fixed_scores(prepared, scores, options, are_effects=False), None, prepared.encoding
    )


def _of_fixed_scores(
    prepared: Prepared, scores: Floats, options: UpliftOptions, *, are_effects: bool
) -> Assessment:
    return Assessment(
        prepared.sample,
        scores,
        partial(_outcomes, prepared),
        options.prices,
        prepared.is_weighted,
        is_cross_fitted=False,
        are_effects=are_effects,
    )


def _outcomes(prepared: Prepared) -> Outcomes:
    """In an experiment, outcome models only reduce noise, and a line for each group does most of that."""
    sample = prepared.sample
    if (
        prepared.is_weighted
        or min(sample.treated.sum(), (~sample.treated).sum()) < 50 * sample.covariates.shape[1]
    ):
        return Fits(sample, None, None, "flexible").outcomes()
    models = (
        fit_learner(
            "least_squares", pick(sample.covariates, arm), sample.outcome[arm], is_binary=False, seed=0
        )
        for arm in (~sample.treated, sample.treated)
    )
    return Outcomes(*(model(sample.covariates) for model in models))
