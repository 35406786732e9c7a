"""What the reports of a measured lift and a planned one say in the same way."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from causal_dag.campaigns.lift.fitting import Specification
from causal_dag.campaigns.lift.result import LiftAnalysis
from causal_dag.core.words import counted, listing
from causal_dag.reporting.phrases import METHOD_TITLE
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_MOST_WEIGHTS = 10
_CAPTION = (
    "Before the start, the two upper lines should agree and the gap should lie near 0. After it, the gap is "
    "the lift. Grey lines are untreated units put through the same analysis: they show what chance can do."
)
_TESTS = {
    "permutation": "permutation test: the lift against those of untreated units, analysed alike",
    "conformal": "permutation test over untreated units and earlier dates, allowing for gaps that persist",
    "persistence": "the lift against the earlier gaps from the prediction, allowing for their persistence",
    "units": "the lift against the variation between units",
    "none": "none",
}
_ALIGNMENTS = {"shift": "shifted to the treated units' level", "ratio": "scaled to the treated units' size"}


def plot(result: LiftAnalysis) -> "Plot":
    from causal_dag.reporting.lift.plot import plot_lift

    return plot_lift(result)


def report(
    result: LiftAnalysis, headline: str, tables: Iterable[Table], evidence: Iterable[tuple[str, str]] = ()
) -> Report:
    """The weights follow the ``tables``, and the rows of ``evidence`` follow the settings."""
    settings = Table("", (), [*_settings(result), *evidence], page_title=METHOD_TITLE)
    return Report(
        headline,
        tables=[*tables, _weights_table(result), settings],
        notes=result.notes,
        figures=[plot_figure("The treated units against their prediction", result.plot, _CAPTION)],
        assumptions=list(_assumptions(result)),
    )


def _weights_table(result: LiftAnalysis) -> Table:
    rows = list(result.weights.items()) if result.fit.specification.method.fits_weights else []
    if len(rows) > _MOST_WEIGHTS + 1:
        rest = rows[_MOST_WEIGHTS:]
        rows[_MOST_WEIGHTS:] = [(f"{len(rest):,} more", sum(weight for _, weight in rest))]
    cells = [(name, f"{weight:.3f}") for name, weight in rows]
    return Table("", ("Donor", "Weight"), cells, page_title="The donors' weights")


def _settings(result: LiftAnalysis) -> list[tuple[str, str]]:
    panel = result.fit.panel
    return [
        ("Treated", listing(panel.treated_names, most=6)),
        ("Donors", counted(len(panel.donors), "unit")),
        ("Method", f"{result.method}: {_prediction(result.fit.specification)}"),
        ("Test", _TESTS[result.inference.kind]),
    ]


def shared_fields(result: LiftAnalysis) -> dict[str, Any]:
    panel = result.fit.panel
    specification = result.fit.specification
    return {
        "outcome": panel.outcome,
        "method": result.method,
        "align": specification.align,
        "trend": specification.is_detrended,
        "inference": result.inference.kind,
        "level": result.level,
        "treated": panel.treated_names,
        "donors": sorted(panel.donor_names),
        "weights": result.weights,
        "placebo_dates": [asdict(date) for date in result.placebo_dates],
        **attributes(result, "detectable_lift", "cost", "notes"),
    }


def _prediction(specification: Specification) -> str:
    phrases = [specification.method.summary]
    if specification.align:
        phrases.append(_ALIGNMENTS[specification.align])
    if specification.trend:
        phrases.append("with the history's trend carried on")
    return ", ".join(phrases)


def _assumptions(result: LiftAnalysis) -> Iterator[str]:
    """Each is a claim, then what it means."""
    outcome = result.fit.panel.outcome
    yield (
        f"The treated units would have kept following the donors. Without the campaign, their {outcome} "
        f"would have matched the prediction: {_prediction(result.fit.specification)}. A close fit before the "
        "start supports this, but cannot prove it."
    )
    yield (
        "Nothing else began with the campaign. A price change, an opening or a rival's move that touches "
        "only the treated units, or only some donors, is counted as lift."
    )
    yield (
        f"The campaign does not reach the donors. If it also raises their {outcome} the lift is understated, "
        "and if it draws customers away from them, overstated."
    )
    yield (
        "Nothing moved ahead of the start. If buyers waited for the campaign, or units were picked for a "
        f"dip or a peak in {outcome}, the return to normal is counted as lift."
    )
    if result.inference.kind != "none":
        yield (
            "Chance acts as it did elsewhere in the table. The interval comes from how far untreated units "
            "and earlier periods stray from their predictions, and cannot foresee a shock unlike those."
        )
