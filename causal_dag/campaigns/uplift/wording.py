"""An uplift analysis as a headline and tables."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from causal_dag.campaigns.uplift.analysis import Analysis
from causal_dag.campaigns.uplift.assessment import Assessment
from causal_dag.campaigns.uplift.features import Roles
from causal_dag.campaigns.uplift.sample import Measure
from causal_dag.campaigns.uplift.segments import SEGMENTS
from causal_dag.campaigns.uplift.targeting import Targeting
from causal_dag.core.words import Cell, by_name, listing, number
from causal_dag.reporting.render.report import Table

READING = (
    "Customers run from the highest score on the left to the lowest. Where a curve and its band lie above "
    "the dashed line, choosing by score beats choosing at random. Where it falls, the treatment does harm."
)
_ENDS = ("95% low", "95% high")


def headline(analysis: Analysis, treatment: str, outcome: str) -> str:
    average = _with_interval(analysis.assessment.average)
    return f"On average, {treatment} changes {outcome} by {average}. {_verdict(analysis)}"


def headline_of_arms(arms: Mapping[str, Analysis], roles: Roles) -> str:
    averages = listing(f"{_with_interval(each.assessment.average)} for {arm}" for arm, each in arms.items())
    verdicts = by_name({arm: [_verdict(each)] for arm, each in arms.items()})
    return " ".join([f"On average, {roles.treatment} changes {roles.outcome} by {averages}.", *verdicts])


def _verdict(analysis: Analysis) -> str:
    found = analysis.assessment
    sentences = []
    if found.effects_differ:
        effects = found.deciles["effect"]
        shares = found.deciles["share"]
        sentences.append("The effect differs between customers.")
        if len(shares) > 1 and not math.isnan(effects[0] - effects[-1]):
            sentences[-1] = (
                f"The effect differs between customers: it is {number(effects[0], 3)} in the top "
                f"{shares[0]:.0%} by score, and {number(effects[-1], 3)} in the bottom {1 - shares[-2]:.0%}."
            )
    elif analysis.scorer is None:
        verdict = "worse" if found.slope.interval[1] < 0 else "no better"
        sentences.append(f"These scores rank customers {verdict} than chance.")
    else:
        sentences.append(
            "There is no evidence that the effect differs between customers: do not target by these scores."
        )
    return " ".join([*sentences, *([_advice(found.targeting)] if found.targeting else [])])


def ab_table(rows: Sequence[Mapping[str, Any]], roles: Roles) -> Table:
    cells: list[Sequence[Cell]] = [
        ("Control", r["control_rows"], r["control_mean"], *[None] * 5) for r in rows[:1]
    ]
    for row in rows:
        figures = (row[key] for key in ("arm", "rows", "mean", "effect", "std_error", "low", "high"))
        cells.append((*figures, None if math.isnan(row["relative"]) else f"{row['relative']:+.1%}"))
    return Table(
        f"A/B test of {roles.outcome}", ("Arm", "Rows", "Mean", "Effect", "Std. error", *_ENDS, "Lift"), cells
    )


def tables(analysis: Analysis, roles: Roles, prefix: str = "") -> list[Table]:
    found = analysis.assessment
    deciles = found.deciles
    figures = (
        deciles[key].tolist() for key in ("rows", "score", "treated", "untreated", "effect", "low", "high")
    )
    starts = [0, *deciles["share"][:-1]]
    spans = [f"{100 * start:.0f}-{end:.0%}" for start, end in zip(starts, deciles["share"], strict=True)]
    columns = ("Top", "Rows", "Score", "Treated", "Untreated", "Effect", *_ENDS)
    listed = [Table("Deciles", columns, list(zip(spans, *figures, strict=True))), _segments(found)]
    if targeting := found.targeting:
        rules = {f"Chosen: {_whom(targeting)}": targeting.profit, "Everyone": targeting.profit_of_everyone}
        rows = [(rule, p.value, *p.interval, p.value * len(analysis.scores)) for rule, p in rules.items()]
        title = f"Profit at a cost of {targeting.cost:,.10g} and a margin of {targeting.margin:,.10g}"
        listed.append(Table(title, ("Treat", "Per customer", *_ENDS, "In all"), rows))
    listed = [Table(prefix + table.title, table.columns, table.rows) for table in listed]
    return [*listed, Table(prefix.removesuffix(": "), (), _settings(analysis, roles))]


def _segments(found: Assessment) -> Table:
    columns: dict[str, list[Cell]] = {}
    if (segments := found.segments) is not None:
        columns["Predicted"] = [f"{share:.1%}" for share in segments["share"]]
        for heading, key in zip(("Their effect", *_ENDS), ("effect", "low", "high"), strict=True):
            columns[heading] = [None if math.isnan(value) else value for value in segments[key].tolist()]
    if found.bounds is not None:
        columns["True share"] = [f"{low:.1%} to {high:.1%}" for low, high in found.bounds.values()]
    rows = list(zip(map(str.capitalize, SEGMENTS), *columns.values(), strict=True)) if columns else []
    return Table("Segments (no one person's type can be known)", ("", *columns), rows)


def _settings(analysis: Analysis, roles: Roles) -> list[tuple[str, str]]:
    found = analysis.assessment
    scorer = analysis.scorer
    sample = analysis.judged.sample
    areas = {"Qini": found.areas["qini_auc"], "uplift": found.areas["uplift_auc"]}
    shares = listing(f"{name} {number(area)}" for name, area in areas.items() if not math.isnan(area))
    slope = "" if math.isnan(found.slope.value) else _with_interval(found.slope)
    judged = f"{len(analysis.scores):,}"
    if scorer and analysis.is_held_out:
        judged += f" held out, after fitting to {len(scorer.sample.outcome):,}"
    elif scorer:
        judged += f", cross-fitted in {sample.folds.max() + 1} folds"
    rows = [
        ("Areas", shares and f"{shares}, where chance gives 0 and a perfect ranking 1"),
        ("Slope", slope and slope + (" of effect on score" if scorer else " from lowest rank to highest")),
        ("Method", f"{scorer.method}: {scorer.description}" if scorer else "your own scores"),
        ("Features", (listing(roles.features, most=40) or "none") if scorer else ""),
        ("Adjusted for", listing(roles.controls, most=40) or "nothing"),
        ("Weights", "inverse propensity, with outcome models" if analysis.judged.is_weighted else ""),
        ("Rows", judged + ("" if sample.cluster is None else f", from {sample.cluster.max() + 1:,} units")),
    ]
    return [row for row in rows if row[1]]


def _with_interval(measure: Measure) -> str:
    low, high = (number(end, 3) for end in measure.interval)
    return f"{number(measure.value, 3)} (95% interval {low} to {high})"


def _whom(targeting: Targeting) -> str:
    if math.isinf(targeting.threshold):
        return "everyone" if targeting.share else "nobody"
    return f"the top {targeting.share:.0%} (scores from {number(targeting.threshold)})"


def _advice(targeting: Targeting) -> str:
    if not targeting.share:
        return "At this cost, treat nobody."
    profit = f"{_with_interval(targeting.profit)} per customer"
    if targeting.profit.interval[0] > 0:
        return f"Treat {_whom(targeting)}, for a profit of {profit}."
    return f"Treating {_whom(targeting)} looks best, but may not pay: the profit is {profit}."
