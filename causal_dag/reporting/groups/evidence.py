"""The evidence for a comparison of two groups, as tables, figures and JSON fields."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.words import listing
from causal_dag.estimators.groups.evidence import Evidence
from causal_dag.estimators.groups.weights import Matching
from causal_dag.learning.balance import Balance
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_MOST_ROWS = 25
_WEIGHT_KEYS = ("covariate_weights", "covariate_weights_for_untreated")


def evidence_tables(evidence: Evidence) -> list[Table]:
    sizes = [
        (label, size.rows, size.used, size.dropped, f"{size.effective:,.1f}")
        for label, size in zip(("Treated", "Untreated"), evidence.sizes, strict=True)
    ]
    return [
        balance_table(evidence.balance),
        Table("", ("", "Rows", "Used", "Dropped", "Effective size"), sizes, page_title="Group sizes"),
    ]


def balance_table(balance: Balance) -> Table:
    shown = balance.least_alike(_MOST_ROWS)
    figures = np.concatenate([balance.differences, balance.variance_ratios, balance.ks])
    rows = [
        (balance.names[i], *("" if np.isnan(value) else f"{value:z.3f}" for value in figures[:, i]))
        for i in shown
    ]
    title = "Balance before and after"
    if len(shown) < len(balance.names):
        title += f", for the {len(shown)} least alike of {len(balance.names):,}"
    return Table(
        f"{title} (SMD: standardised difference, treated less untreated)",
        ("", "SMD before", "after", "Variance ratio before", "after", "KS before", "after"),
        rows,
    )


def imbalance_warning(evidence: Evidence) -> str:
    """A sentence for the headline, or nothing."""
    if not evidence.significant_gaps:
        return ""
    names = listing([evidence.balance.names[i] for i in evidence.significant_gaps], most=2)
    cost = "leans on a model of the outcome" if evidence.models_outcome else "may be biased"
    return f" The groups still differ in {names}, so it {cost}."


def evidence_fields(evidence: Evidence) -> dict[str, Any]:
    columns = evidence.balance.columns()
    matching = evidence.comparison.matching
    gaps = np.abs(evidence.balance.differences[1])
    lost = evidence.dropped_against_kept
    treated, untreated = evidence.sizes
    dropped = [
        {
            "reason": str(reason),
            "treated": (rows & evidence.treated).sum(),
            "control": (rows & ~evidence.treated).sum(),
        }
        for reason, rows in evidence.comparison.dropped.items()
    ]
    return {
        "n_treated": treated.used,
        "n_controls": untreated.used,
        "n_links": None if matching is None else matching.pair_count,
        "n_dropped": int(evidence.dropped.sum()),
        "effective_sample_size": {"treated": treated.effective, "control": untreated.effective},
        "group_rows": {"treated": treated.rows, "control": untreated.rows},
        "dropped": dropped,
        "dropped_smd": dict(zip(lost.names, lost.differences[0], strict=True)) if lost else {},
        "balanced": not evidence.balance.uneven_means(),
        "max_abs_smd": gaps.max(initial=0),
        "mean_abs_smd": gaps.sum() / max(len(gaps), 1),
        "balance": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        **({} if matching is None else _matching_fields(matching)),
    }


def _matching_fields(matching: Matching) -> dict[str, Any]:
    fields = dict(zip(_WEIGHT_KEYS, matching.covariate_weights, strict=False))
    if matching.propensity_coefficients is not None:
        fields["propensity_coefficients"] = matching.propensity_coefficients
    return fields


def evidence_plot(evidence: Evidence, panels: Sequence[str] = ("balance", "overlap")) -> "Plot":
    from causal_dag.reporting.groups.plots import draw_evidence

    return draw_evidence(evidence, panels)


def evidence_figures(evidence: Evidence) -> list[Figure]:
    panels = ("balance", "overlap") if evidence.balance.names else ()
    return [plot_figure(panel.capitalize(), partial(evidence_plot, evidence, [panel])) for panel in panels]
