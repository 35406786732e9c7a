"""The presenter of the lift from an out-of-home ad."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from causal_dag.campaigns.exposure.breakdowns import Stratum
from causal_dag.campaigns.exposure.result import Exposure
from causal_dag.reporting.digits import rounded
from causal_dag.reporting.exposure.tables import exposure_tables, stratum_label
from causal_dag.reporting.phrases import with_interval
from causal_dag.reporting.render.json_values import ESTIMATE_KEYS, attributes
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Report

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_CAPTION = (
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


def report(result: Exposure) -> Report:
    figures = [plot_figure("Lift", result.plot, _CAPTION)]
    tables = exposure_tables(result)
    return Report(
        _headline(result), tables, result.notes, figures, assumptions=_ASSUMPTIONS, seed=result.seed
    )


def plot(result: Exposure) -> "Plot":
    from causal_dag.reporting.exposure.plots import draw_exposure

    return draw_exposure(result)


def fields(result: Exposure) -> dict[str, Any]:
    campaign = result.campaign
    placebo = result.placebo
    start, end = campaign.window.dates
    return {
        **attributes(result, *ESTIMATE_KEYS, "notes", "exposed", "left_out", "baseline", "relative_lift"),
        **attributes(result, "extra_visitors", "extra_visitors_interval", "groups", "seed"),
        "naive_interval": campaign.naive.interval,
        "start": start,
        "end": end,
        "estimates": {name: asdict(member) for name, member in campaign.members.items()},
        "disagreement": asdict(campaign.disagreement),
        "folds": campaign.folds,
        "placebo": placebo and asdict(placebo) | {"passed": placebo.passed},
        "by_exposures": list(map(_stratum_fields, result.by_exposures)),
        "by_time_since": list(map(_stratum_fields, result.by_time_since)),
        "balance": result.balance.to_dict("records"),
    }


def _stratum_fields(stratum: Stratum) -> dict[str, Any]:
    figures = asdict(stratum)
    del figures["span"]
    return {"label": stratum_label(stratum), **figures}


def _headline(result: Exposure) -> str:
    whom = f"{result.exposed:,} exposed people" + (" with look-alikes" if result.left_out else "")
    lift = with_interval(result, result.level)
    headline = f"The lift in the chance of a store visit is {lift} among {whom}."
    if result.interval[0] <= 0 <= result.interval[1]:
        headline += " These data cannot tell it from no lift."
    if result.placebo and not result.placebo.passed:
        headline += (
            " Treat it with care: the placebo window, which had no ad, shows "
            f"{rounded(result.placebo).value}, so the groups may differ in ways that the tables do not show."
        )
    return headline
