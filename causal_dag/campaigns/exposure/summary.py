"""An exposure result as people read it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from causal_dag.campaigns.exposure.breakdowns import Slice
from causal_dag.core.words import Cell, number
from causal_dag.reporting.render.page_layout import plot_figure, titled_tables
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.campaigns.exposure.result import Exposure

_FIGURES = ("Estimate", "Std. error", "95% low", "95% high")
_WIDEST_GAPS = 4
_READING = (
    "A cross is the raw gap, and a dot the lift once like is compared with like. The placebo window had no "
    "ad, so its line should cross 0."
)
_ASSUMPTIONS = (
    "Seeing the ad is as good as chance. Among people with the same history and passes, nothing else sets "
    "apart those who could see it. The placebo can expose a lasting difference, but not a new one.",
    "The groups are tracked alike. A visit is as likely to be logged for an exposed person as for their "
    "look-alikes, and the lift is that of the people in the tables.",
    "Nothing spills over. If the exposed bring their friends, or the unexposed saw the ad after all, the "
    "lift is understated.",
    "The effect falls within the window. Visits after the campaign's end are not counted.",
)


def method_label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def describe(result: "Exposure") -> Report:
    groups = _group_rows("Campaign", result.groups)
    if result.placebo:
        groups += _group_rows("Placebo", result.placebo.groups)
    gaps = result.balance
    shown = (gaps.index < _WIDEST_GAPS) | (gaps.index == gaps["after"].abs().idxmax())
    balance = [tuple(row) for row in gaps[shown].itertuples(index=False)]
    tables = [
        Table("", ("", *_FIGURES, "Share", "Uncorrected"), _estimate_rows(result)),
        Table("", ("Window", "Group", "Visited", "Did not", "Rate"), groups),
        _slices(
            "By number of exposures. Each row is the lift for its own people, who differ from row to row:",
            "Exposures",
            result.by_exposures,
        ),
        _slices(
            "By time since first exposure, in the daily chance of a visit:", "Days", result.by_time_since
        ),
        Table(
            "The widest gaps between the groups, in standard deviations. Regression corrects what is left:",
            ("Feature", "Raw", "Matched"),
            balance,
        ),
        Table("", (), _settings(result)),
    ]
    return Report(_headline(result), tables, result.notes, [plot_figure("Lift", result.plot, _READING)])


def page(result: "Exposure") -> Report:
    plain = describe(result)
    tables = titled_tables(plain, "In figures", "The four groups", "How it was estimated")
    return replace(plain, tables=tables, assumptions=_ASSUMPTIONS, seed=result.seed)


def _headline(result: "Exposure") -> str:
    low, high = map(number, result.interval)
    whom = f"{result.exposed:,} exposed people" + (" with look-alikes" if result.left_out else "")
    headline = (
        f"The lift in the chance of a store visit is {number(result.value)} (95% interval {low} to {high}) "
        f"among {whom}."
    )
    if result.interval[0] <= 0 <= result.interval[1]:
        headline += " These data cannot tell it from no lift."
    if result.placebo and not result.placebo.passed:
        headline += (
            " Treat it with care: the placebo window, which had no ad, shows "
            f"{number(result.placebo.value)}, so the groups may differ in ways that the tables do not show."
        )
    return headline


def _figures(estimate: Any) -> tuple[Cell, ...]:
    return estimate.value, estimate.std_error, *estimate.interval


def _estimate_rows(result: "Exposure") -> list[tuple[Cell, ...]]:
    rows = [("Ensemble", *_figures(result), None, None)]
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


def _slices(title: str, heading: str, slices: Sequence[Slice]) -> Table:
    rows = [(each.label, each.people, *_figures(each), each.naive) for each in slices]
    return Table(title, (heading, "People", *_FIGURES, "Raw gap"), rows)


def _settings(result: "Exposure") -> list[tuple[str, str]]:
    found = result.campaign
    placebo = result.placebo
    apart = found.disagreement
    (low, high) = map(round, result.extra_visitors_interval)
    relative = f", or {result.relative_lift:.1%} more than without the ad" if result.baseline > 0 else ""
    spans = [
        f"{method_label(name).lower()} {number(min(member.folds))} to {number(max(member.folds))}"
        for name, member in result.estimates.items()
        if member.folds
    ]
    verdict = (
        placebo and f"{placebo.start} to {placebo.end}: {'no' if placebo.passed else 'a false'} lift shows"
    )
    return [
        ("Estimand", "change in the chance of a visit between a person's first pass and the campaign's end"),
        ("Extra visitors", f"{round(result.extra_visitors):,} (95% interval {low:,} to {high:,}){relative}"),
        ("Campaign", str(found.window)),
        ("Placebo", verdict or "not run"),
        ("Disagreement", f"the three estimates span {number(apart.spread)} (p = {apart.p_value:.2f})"),
        ("Folds", f"{'; '.join(spans)}. This is sensitivity to the choice of controls, not an interval"),
    ]
