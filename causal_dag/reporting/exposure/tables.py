"""The tables of an out-of-home campaign's result."""

from collections.abc import Mapping, Sequence

from causal_dag.campaigns.exposure.breakdowns import Stratum
from causal_dag.campaigns.exposure.result import Exposure
from causal_dag.core.words import Cell, percentage
from causal_dag.reporting.digits import Rounded, rounded
from causal_dag.reporting.phrases import FIGURES_TITLE, METHOD_TITLE, estimate_cells, estimate_columns
from causal_dag.reporting.render.report import Table

_WIDEST_GAPS = 4
_CAPTION = (
    "The ensemble is the finding: a weighted mean of three estimates, each with its share of the weight. "
    "Uncorrected is an estimate before regression removes what still differs between the groups."
)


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
        Table("", ("", *figures, "Share", "Uncorrected"), _estimate_rows(result), _CAPTION, FIGURES_TITLE),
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


def _estimate_rows(result: Exposure) -> list[tuple[Cell, ...]]:
    rows: list[tuple[Cell, ...]] = [("Ensemble", *estimate_cells(result.campaign.lift), None, None)]
    for name, member in result.estimates.items():
        uncorrected = rounded(member).like(member.uncorrected)
        rows.append((f"  {method_label(name)}", *estimate_cells(member), f"{member.share:.0%}", uncorrected))
    rows.append(("Naive (raw gap)", *estimate_cells(result.campaign.naive), None, None))
    if placebo := result.placebo:
        rows.append(("Placebo", *estimate_cells(placebo), None, None))
        raw = Rounded(placebo.naive, placebo.naive_interval)
        rows.append(("Placebo, raw gap", raw.value, None, raw.low, raw.high, None, None))
    return rows


def _group_rows(window: str, counts: Mapping[str, int]) -> list[tuple[Cell, ...]]:
    rows: list[tuple[Cell, ...]] = []
    for label, key in (("Exposed", "exposed"), ("Nearby, unexposed", "unexposed")):
        visited = counts[f"{key}_visited"]
        did_not = counts[f"{key}_not_visited"]
        rows.append((window, label, visited, did_not, f"{visited / (visited + did_not):.3f}"))
    return rows


def _stratum_rows(strata: Sequence[Stratum]) -> list[tuple[Cell, ...]]:
    return [
        (stratum_label(each), each.people, *estimate_cells(each), rounded(each).like(each.naive))
        for each in strata
    ]


def _balance_rows(result: Exposure) -> list[tuple[Cell, ...]]:
    """The widest gaps before matching, and the widest after it."""
    balance = result.balance
    widest_after = balance["after"].abs().round(9).idxmax()  # Two halves of one category tie.
    shown = (balance.index < _WIDEST_GAPS) | (balance.index == widest_after)
    return [(name, f"{raw:z.2f}", f"{matched:z.2f}") for name, raw, matched in balance[shown].to_numpy()]


def _settings(result: Exposure) -> list[tuple[str, str]]:
    extra = Rounded(result.extra_visitors, result.extra_visitors_interval)
    visitors = f"{extra.value} ({percentage(result.level)} interval {extra.span})"
    like_the_lift = rounded(result).like
    if result.baseline > 0:
        visitors += f", or {result.relative_lift:.0%} more than without the ad"
    verdict = "not run"
    if placebo := result.placebo:
        verdict = f"{placebo.start} to {placebo.end}: {'no' if placebo.passed else 'a false'} lift shows"
    apart = result.campaign.disagreement
    spans = [
        f"{method_label(name).lower()} gives {like_the_lift(min(member.folds))} to "
        f"{like_the_lift(max(member.folds))}"
        for name, member in result.estimates.items()
        if member.folds
    ]
    return [
        ("Estimand", "change in the chance of a visit between a person's first pass and the campaign's end"),
        ("Extra visitors", visitors),
        ("Campaign", str(result.campaign.window)),
        ("Placebo", verdict),
        (
            "Disagreement",
            f"the three estimates differ by {like_the_lift(apart.spread)} (p = {apart.p_value:.2f})",
        ),
        ("Folds", f"with other draws of the unexposed, {' and '.join(spans)}. These are not intervals"),
    ]
