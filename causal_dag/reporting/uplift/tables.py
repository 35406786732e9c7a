"""The tables of an uplift analysis, and the phrases that its headline shares with them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from causal_dag.campaigns.uplift.evaluation import Columns, Evaluation
from causal_dag.campaigns.uplift.result import Uplift
from causal_dag.campaigns.uplift.scoring import Scorer
from causal_dag.campaigns.uplift.segments import SEGMENTS
from causal_dag.campaigns.uplift.targeting import Targeting
from causal_dag.core.words import Cell, listing, number
from causal_dag.reporting.digits import HasInterval, Rounded, rounded, std_error_text
from causal_dag.reporting.phrases import (
    METHOD_TITLE,
    estimate_cells,
    estimate_columns,
    interval_columns,
    with_interval,
)
from causal_dag.reporting.render.report import Table

_METALEARNERS = {
    "s_learner": "one model with treatment interactions",
    "t_learner": "a model for each group",
    "x_learner": "models of each group's imputed effects",
    "dr_learner": "a model of doubly robust effects",
}
_LEARNERS = {
    "linear": "regression",
    "least_squares": "least squares",
    "forest": "a random forest",
    "boosting": "gradient boosting",
}
_TYPES = {
    "persuadable": "only if treated",
    "sure thing": "either way",
    "lost cause": "neither way",
    "sleeping dog": "only if left alone",
}
_DECILES_CAPTION = (
    "Customers are ranked by score and cut into ten groups. Treated and untreated are the mean outcomes in a "
    "group, and the effect is their difference."
)


def whom(targeting: Targeting) -> str:
    if math.isinf(targeting.threshold):
        return "everyone" if targeting.share else "nobody"
    return f"the top {targeting.share:.0%} (scores from {number(targeting.threshold)})"


def model_description(scorer: Scorer) -> str:
    models = scorer.models
    learners = ""
    if models.learner is not None:
        first = _learner_name(models.learner, is_binary=scorer.sample.is_binary)
        second = _learner_name(models.effect_learner, is_binary=False)
        learners = f", by {first}"
        if scorer.has_second_stage and second != first:
            learners += f" and then {second}"
    if scorer.method != "auto":
        return _METALEARNERS[scorer.method] + learners
    if len(scorer.weights) == 1:
        (name,) = scorer.weights
        return f"the model '{name}'{learners}, which best predicts effects on rows it has not seen"
    shares = listing(f"{share:.0%} {name}" for name, share in scorer.weights.items())
    return f"{shares}{learners}, weighted by how well each predicts effects on rows it has not seen"


def ab_table(result: Uplift) -> Table:
    columns = ("Arm", "Rows", "Mean", "Effect", "Std. error", *interval_columns(result.level), "Lift")
    rows: list[Sequence[Cell]] = []
    for test in result.ab_tests:
        effect = Rounded(test.effect, (test.low, test.high))
        if not rows:
            rows.append(("Control", test.control_rows, effect.like(test.control_mean), *[None] * 5))
        lift = None if math.isnan(test.relative) else f"{test.relative:+.1%}"
        figures = (effect.value, std_error_text(test.std_error), effect.low, effect.high)
        rows.append((test.arm, test.rows, effect.like(test.mean), *figures, lift))
    outcome = result.graph.label(result.roles.outcome)
    return Table(f"A/B test of {outcome}: the plain difference between the arms' means", columns, rows)


def average_table(results: Mapping[str, Uplift]) -> Table:
    """The headline's figure for each arm, and why it is not that of the A/B table."""
    first = next(iter(results.values()))
    gain = "to remove bias" if first.analysis.judged.is_weighted else "for precision"
    rows = [(arm, *estimate_cells(each.analysis.evaluation.average)) for arm, each in results.items()]
    title = (
        f"Average effect. It is adjusted for what is known of each customer, {gain}, so it can differ from "
        "the A/B test."
    )
    return Table(title, ("Arm", *estimate_columns(first.level)), rows)


def arm_tables(result: Uplift) -> list[Table]:
    """The last, of settings, has no title."""
    evaluation = result.analysis.evaluation
    tables = [_deciles(evaluation), _segments(evaluation), _types(evaluation)]
    if result.targeting:
        tables.append(_profit(result.targeting, result.n, result.level))
    return [*tables, Table("", (), _settings(result), page_title=METHOD_TITLE)]


def _learner_name(learner: Any, *, is_binary: bool) -> str:
    if not isinstance(learner, str):
        return type(learner).__name__
    return "logistic regression" if is_binary and learner == "linear" else _LEARNERS[learner]


def _deciles(evaluation: Evaluation) -> Table:
    deciles = evaluation.deciles
    starts = [0, *deciles["share"][:-1]]
    spans = [f"{100 * start:.0f}-{end:.0%}" for start, end in zip(starts, deciles["share"], strict=True)]
    rows: list[Sequence[Cell]] = []
    for position, (span, effect) in enumerate(zip(spans, group_effects(deciles), strict=True)):
        score = float(deciles["score"][position])
        means = (effect.like(deciles[key][position]) for key in ("treated", "untreated"))
        shown_score = effect.like(score) if evaluation.scores_are_effects else score
        rows.append((span, int(deciles["rows"][position]), shown_score, *means, *effect.cells))
    columns = ("Top", "Rows", "Score", "Treated", "Untreated", "Effect", *interval_columns(evaluation.level))
    return Table("Deciles", columns, rows, _DECILES_CAPTION)


def group_effects(groups: Columns) -> list[Rounded]:
    figures = zip(*(groups[key].tolist() for key in ("effect", "low", "high")), strict=True)
    return [Rounded(effect, (low, high)) for effect, low, high in figures]


def _segments(evaluation: Evaluation) -> Table:
    """Groups of customers. Their sizes are not the shares of the types, so those have their own table."""
    rows: list[Sequence[Cell]] = []
    if (segments := evaluation.segments) is not None:
        for position, effect in enumerate(group_effects(segments)):
            cells = [None] * 3 if math.isnan(segments["effect"][position]) else effect.cells
            rows.append((SEGMENTS[position].capitalize(), f"{segments['share'][position]:.1%}", *cells))
    columns = ("Acts most like", "Customers", "Their effect", *interval_columns(evaluation.level))
    return Table("Segments: customers grouped by their predicted response", columns, rows)


def _types(evaluation: Evaluation) -> Table:
    bounds = evaluation.bounds or {}
    rows = [
        (name.capitalize(), f"{low:.0%} to {high:.0%}", _TYPES[name]) for name, (low, high) in bounds.items()
    ]
    title = "True types. No one person's type can be seen, so their shares are only bounded."
    if evaluation.segments is not None:
        title += " A segment is a mix of types, so its size can lie outside these bounds."
    return Table(title, ("Type", "Share", "Responds"), rows)


def _profit(targeting: Targeting, customers: int, level: float) -> Table:
    rules = {f"Chosen: {whom(targeting)}": targeting.profit, "Everyone": targeting.profit_of_everyone}
    return Table(
        f"Profit at a cost of {targeting.cost:,.10g} and a margin of {targeting.margin:,.10g}",
        ("Treat", "Per customer", *interval_columns(level), "In all"),
        [(rule, *rounded(profit).cells, _in_all(profit, customers)) for rule, profit in rules.items()],
    )


def _in_all(profit: HasInterval, customers: int) -> str:
    low, high = profit.interval
    return Rounded(profit.value * customers, (low * customers, high * customers)).value


def _settings(result: Uplift) -> list[tuple[str, str]]:
    scorer = result.analysis.scorer
    rows = []
    areas = {"Qini": result.qini_auc, "uplift": result.uplift_auc}
    if shares := listing(f"{name} {area:z.2f}" for name, area in areas.items() if not math.isnan(area)):
        rows.append(("Areas", f"{shares}, where chance gives 0 and a perfect ranking 1"))
    if not math.isnan(result.slope.value):
        meaning = "of measured on predicted effect; 1 is ideal" if scorer else "from lowest rank to highest"
        rows.append(("Slope", f"{with_interval(result.slope, result.level)} {meaning}"))
    if scorer:
        rows.append(("Method", f"{scorer.method}: {model_description(scorer)}"))
        rows.append(("Features", listing(result.features, most=40) or "none"))
    else:
        rows.append(("Method", "your own scores"))
    rows.append(("Adjusted for", listing(result.roles.controls, most=40) or "no confounder"))
    if result.analysis.judged.is_weighted:
        rows.append(("Weights", "inverse propensity, with outcome models"))
    return [*rows, ("Rows", _judged_rows(result))]


def _judged_rows(result: Uplift) -> str:
    scorer = result.analysis.scorer
    sample = result.analysis.judged.sample
    text = f"{result.n:,}"
    if scorer and result.analysis.is_held_out:
        text += f" held out, after fitting to {len(scorer.sample.outcome):,}"
    elif scorer:
        text += f", cross-fitted in {sample.fold_count} folds"
    if sample.cluster is not None:
        text += f", from {sample.cluster.max() + 1:,} units"
    return text
