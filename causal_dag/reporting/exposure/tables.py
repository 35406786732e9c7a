"""The tables of an out-of-home campaign's result."""

from collections.abc import Mapping, Sequence

from causal_dag.campaigns.exposure.breakdowns import Stratum
from causal_dag.campaigns.exposure.ensemble import Member
from causal_dag.campaigns.exposure.placebo import Placebo
from causal_dag.campaigns.exposure.result import Exposure
from causal_dag.core.words import Cell, number, percentage
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.reporting.phrases import FIGURES_TITLE, METHOD_TITLE, estimate_columns, span
from causal_dag.reporting.render.report import Table

_WIDEST_GAPS = 4


def method_label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def stratum_label(stratum: Stratum) -> str:
    first, last = stratum.span
    if last is None:
        return f"{first} or more"
    return str(first) if first == last else f"{first} to {last}"


def exposure_tables(result: Exposure) -> list[Table]:
    figures = estimate_columns(result.level)
    groups = _group_rows("Campaign", result.groups)
    if result.placebo:
        groups += _group_rows("Placebo", result.placebo.groups)
    return [
        Table("", ("", *figures, "Share", "Uncorrected"), _estimate_rows(result), page_title=FIGURES_TITLE),
        Table("", ("Window", "Group", "Visited", "Did not", "Rate"), groups, page_title="The four groups"),
        Table(
            "By number of exposures. Each row is the lift for its own people, who differ from row to row:",
            ("Exposures", "People", *figures, "Raw gap"),
            _stratum_rows(result.by_exposures),
        ),
        Table(
            "By time since first exposure, in the daily chance of a visit:",
            ("Days", "People", *figures, "Raw gap"),
            _stratum_rows(result.by_time_since),
        ),
        Table(
            "The widest gaps between the groups, in standard deviations. Regression corrects what is left:",
            ("Feature", "Raw", "Matched"),
            _balance_rows(result),
        ),
        Table("", (), _settings(result), page_title=METHOD_TITLE),
    ]


def _figures(estimate: IntervalEstimate | Member | Placebo | Stratum) -> tuple[Cell, ...]:
    return estimate.value, estimate.std_error, *estimate.interval


def _estimate_rows(result: Exposure) -> list[tuple[Cell, ...]]:
    rows = [("Ensemble", *_figures(result.campaign.lift), None, None)]
    for name, member in result.estimates.items():
        rows.append((f"  {method_label(name)}", *_figures(member), f"{member.share:.0%}", member.uncorrected))
    rows.append(("Naive (raw gap)", *_figures(result.campaign.naive), None, None))
    if placebo := result.placebo:
        rows.append(("Placebo", *_figures(placebo), None, None))
        rows.append(("Placebo, raw gap", placebo.naive, None, *placebo.naive_interval, None, None))
    return rows


def _group_rows(window: str, counts: Mapping[str, int]) -> list[tuple[Cell, ...]]:
    rows: list[tuple[Cell, ...]] = []
    for label, key in (("Exposed", "exposed"), ("Nearby, unexposed", "unexposed")):
        visited = counts[f"{key}_visited"]
        did_not = counts[f"{key}_not_visited"]
        rows.append((window, label, visited, did_not, visited / (visited + did_not)))
    return rows


def _stratum_rows(strata: Sequence[Stratum]) -> list[tuple[Cell, ...]]:
    return [(stratum_label(each), each.people, *_figures(each), each.naive) for each in strata]


def _balance_rows(result: Exposure) -> list[tuple[Cell, ...]]:
    """The widest gaps before matching, and the widest after it."""
    balance = result.balance
    widest_after = balance["after"].abs().round(9).idxmax()  # Two halves of one category tie.
    shown = (balance.index < _WIDEST_GAPS) | (balance.index == widest_after)
    return [tuple(row) for row in balance[shown].itertuples(index=False)]


def _settings(result: Exposure) -> list[tuple[str, str]]:
    low, high = result.extra_visitors_interval
    visitors = (
        f"{round(result.extra_visitors):,} "
        f"({percentage(result.level)} interval {round(low):,} to {round(high):,})"
    )
    if result.baseline > 0:
        visitors += f", or {result.relative_lift:.1%} more than without the ad"
    verdict = "not run"
    if placebo := result.placebo:
        verdict = f"{placebo.start} to {placebo.end}: {'no' if placebo.passed else 'a false'} lift shows"
    apart = result.campaign.disagreement
    spans = [
        f"{method_label(name).lower()} {span(min(member.folds), max(member.folds))}"
        for name, member in result.estimates.items()
        if member.folds
    ]
    return [
        ("Estimand", "change in the chance of a visit between a person's first pass and the campaign's end"),
        ("Extra visitors", visitors),
        ("Campaign", str(result.campaign.window)),
        ("Placebo", verdict),
        ("Disagreement", f"the three estimates span {number(apart.spread)} (p = {apart.p_value:.2f})"),
        ("Folds", f"{'; '.join(spans)}. This is sensitivity to the choice of controls, not an interval"),
    ]
