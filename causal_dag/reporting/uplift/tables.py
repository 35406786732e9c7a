"""The tables of an uplift analysis, and the phrases that its headline shares with them."""

import math
from collections.abc import Sequence
from typing import Any

from causal_dag.campaigns.uplift.evaluation import Evaluation
from causal_dag.campaigns.uplift.result import Uplift
from causal_dag.campaigns.uplift.scoring import Scorer
from causal_dag.campaigns.uplift.segments import SEGMENTS
from causal_dag.campaigns.uplift.targeting import Targeting
from causal_dag.core.words import Cell, listing, number
from causal_dag.reporting.phrases import METHOD_TITLE, interval_columns, with_interval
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
    shares = listing(f"{share:.0%} {name}" for name, share in scorer.weights.items())
    return f"{shares}{learners}, weighted by held-out doubly robust loss"


def ab_table(result: Uplift) -> Table:
    columns = ("Arm", "Rows", "Mean", "Effect", "Std. error", *interval_columns(result.level), "Lift")
    rows: list[Sequence[Cell]] = [
        ("Control", test.control_rows, test.control_mean, *[None] * 5) for test in result.ab_tests[:1]
    ]
    for test in result.ab_tests:
        lift = None if math.isnan(test.relative) else f"{test.relative:+.1%}"
        rows.append((test.arm, test.rows, test.mean, test.effect, test.std_error, test.low, test.high, lift))
    return Table(f"A/B test of {result.roles.outcome}", columns, rows)


def arm_tables(result: Uplift) -> list[Table]:
    """The last, of settings, has no title."""
    evaluation = result.analysis.evaluation
    tables = [_deciles(evaluation), _segments(evaluation)]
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
    keys = ("rows", "score", "treated", "untreated", "effect", "low", "high")
    columns = ("Top", "Rows", "Score", "Treated", "Untreated", "Effect", *interval_columns(evaluation.level))
    return Table("Deciles", columns, list(zip(spans, *(deciles[key].tolist() for key in keys), strict=True)))


def _segments(evaluation: Evaluation) -> Table:
    columns: dict[str, list[Cell]] = {}
    if (segments := evaluation.segments) is not None:
        columns["Predicted"] = [f"{share:.1%}" for share in segments["share"]]
        headings = ("Their effect", *interval_columns(evaluation.level))
        for heading, key in zip(headings, ("effect", "low", "high"), strict=True):
            columns[heading] = [None if math.isnan(value) else value for value in segments[key].tolist()]
    if evaluation.bounds is not None:
        columns["True share"] = [f"{low:.1%} to {high:.1%}" for low, high in evaluation.bounds.values()]
    rows = list(zip(map(str.capitalize, SEGMENTS), *columns.values(), strict=True)) if columns else []
    return Table("Segments (no one person's type can be known)", ("", *columns), rows)


def _profit(targeting: Targeting, customers: int, level: float) -> Table:
    rules = {f"Chosen: {whom(targeting)}": targeting.profit, "Everyone": targeting.profit_of_everyone}
    return Table(
        f"Profit at a cost of {targeting.cost:,.10g} and a margin of {targeting.margin:,.10g}",
        ("Treat", "Per customer", *interval_columns(level), "In all"),
        [(rule, profit.value, *profit.interval, profit.value * customers) for rule, profit in rules.items()],
    )


def _settings(result: Uplift) -> list[tuple[str, str]]:
    scorer = result.analysis.scorer
    rows = []
    areas = {"Qini": result.qini_auc, "uplift": result.uplift_auc}
    if shares := listing(f"{name} {number(area)}" for name, area in areas.items() if not math.isnan(area)):
        rows.append(("Areas", f"{shares}, where chance gives 0 and a perfect ranking 1"))
    if not math.isnan(result.slope.value):
        meaning = "of effect on score" if scorer else "from lowest rank to highest"
        rows.append(("Slope", f"{with_interval(result.slope, result.level)} {meaning}"))
    if scorer:
        rows.append(("Method", f"{scorer.method}: {model_description(scorer)}"))
        rows.append(("Features", listing(result.features, most=40) or "none"))
    else:
        rows.append(("Method", "your own scores"))
    rows.append(("Adjusted for", listing(result.roles.controls, most=40) or "nothing"))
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
