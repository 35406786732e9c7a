"""One arm's analysis, in its three forms: cross-fitted, on a held-out table, or of the user's own scores."""

from dataclasses import dataclass, replace
from functools import partial

from causal_dag.campaigns.uplift.encoding import Encoding
from causal_dag.campaigns.uplift.evaluation import Evaluation
from causal_dag.campaigns.uplift.metalearners import Metalearners
from causal_dag.campaigns.uplift.options import UpliftOptions
from causal_dag.campaigns.uplift.preparation import Prepared
from causal_dag.campaigns.uplift.sample import PotentialOutcomes, take_rows
from causal_dag.campaigns.uplift.scoring import Scorer
from causal_dag.learning.learners import fit_learner
from causal_dag.numerics.arrays import Floats

# With so many rows for each column, a line absorbs at most 2% of the noise, and needs no cross-fitting.
_ROWS_FOR_A_COLUMN = 50


@dataclass(frozen=True)
class Analysis:
    judged: Prepared  # The rows that were scored.
    evaluation: Evaluation
    scorer: Scorer | None
    encoding: Encoding
    is_held_out: bool = False


def cross_fitted(prepared: Prepared, options: UpliftOptions) -> Analysis:
    scorer = Scorer(prepared.sample, options)
    evaluation = replace(_evaluation(prepared, scorer.cross_fitted(), options), is_cross_fitted=True)
    # A learner that misses a confounder's curve must not be the judge of its own scores.
    if not prepared.is_weighted or scorer.models.outcome_kind == "flexible":
        evaluation = replace(evaluation, fit_outcomes=scorer.models.outcomes)
    return Analysis(prepared, evaluation, scorer, prepared.encoding)


def held_out(training: Prepared, judged: Prepared, options: UpliftOptions) -> Analysis:
    scorer = Scorer(training.sample, options)
    encoding = training.encoding
    evaluation = _evaluation(judged, scorer.predict(encoding.columns(judged.data))[judged.rows], options)
    notes = *training.notes, *training.data.notes, *judged.notes, *encoding.unseen(judged.data)
    return Analysis(replace(judged, notes=notes), evaluation, scorer, encoding, is_held_out=True)


def own_scores(prepared: Prepared, column: str, options: UpliftOptions) -> Analysis:
    scores = prepared.data.columns[column][0][prepared.rows]
    evaluation = replace(_evaluation(prepared, scores, options), scores_are_effects=False)
    return Analysis(prepared, evaluation, None, prepared.encoding)


def _evaluation(prepared: Prepared, scores: Floats, options: UpliftOptions) -> Evaluation:
    return Evaluation(
        sample=prepared.sample,
        scores=scores,
        fit_outcomes=partial(_independent_outcomes, prepared),
        prices=options.prices,
        level=options.level,
        is_weighted=prepared.is_weighted,
    )


def _independent_outcomes(prepared: Prepared) -> PotentialOutcomes:
    """In an experiment, outcome models only reduce noise, and a line for each group does most of that."""
    sample = prepared.sample
    arms = ~sample.treated, sample.treated
    smaller_arm = min(arm.sum() for arm in arms)
    if prepared.is_weighted or smaller_arm < _ROWS_FOR_A_COLUMN * sample.covariates.shape[1]:
        return Metalearners(sample).outcomes()
    lines = [
        fit_learner("least_squares", take_rows(sample.covariates, arm), sample.outcome[arm], is_binary=False)
        for arm in arms
    ]
    return PotentialOutcomes(*(line(sample.covariates) for line in lines))
