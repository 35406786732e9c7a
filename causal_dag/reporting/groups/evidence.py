"""The evidence for a comparison of two groups, as tables and sentences."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.words import counted, listing, number
from causal_dag.learning.balance import MOST_LABELS, TOLERABLE_DIFFERENCE, Balance
from causal_dag.reporting.render.report import Figure, Table

if TYPE_CHECKING:
    from causal_dag.estimators.groups.evidence import Evidence

_MOST_ROWS = 25
_MOST_NAMED = 4
_FEW_EFFECTIVE_ROWS = 30
_MODEL_THE_OUTCOME = ("auto", "aipw", "standardization")


def evidence_tables(evidence: "Evidence") -> list[Table]:
    sizes = [
        (label, size.rows, size.used, size.dropped, f"{size.effective:,.1f}")
        for label, size in zip(("Treated", "Untreated"), evidence.sizes.values(), strict=True)
    ]
    return [
        balance_table(evidence.balance),
        Table("", ("", "Rows", "Used", "Dropped", "Effective size"), sizes),
    ]


def balance_table(balance: Balance) -> Table:
    shown = balance.least_alike(_MOST_ROWS)
    figures = np.concatenate([balance.differences, balance.variance_ratios, balance.ks])
    rows = [
        (balance.names[i], *("" if np.isnan(value) else f"{value:z.3f}" for value in figures[:, i]))
        for i in shown
    ]
    part = f", for the {len(shown)} least alike of {len(balance.names):,}" * (len(shown) < len(balance.names))
    return Table(
        f"Balance before and after{part} (SMD: standardised difference, treated less untreated)",
        ("", "SMD before", "after", "Variance ratio before", "after", "KS before", "after"),
        rows,
    )


def imbalance_warning(evidence: "Evidence") -> str:
    """A sentence for the headline, or nothing."""
    balance = evidence.balance
    if not (uneven := evidence.plain_gaps):
        return ""
    names = listing([balance.names[i] for i in uneven], most=2)
    cost = "leans on a model of the outcome" if _models_the_outcome(evidence) else "may be biased"
    return f" The groups still differ in {names}, so it {cost}."


def evidence_notes(evidence: "Evidence") -> Iterator[str]:
    yield from _imbalance_notes(evidence)
    yield from _dropping_notes(evidence)
    if evidence.groups.wide:
        from causal_dag.estimators.groups import high_cardinality as wide

        yield from wide.notes(evidence.groups, ~evidence.dropped)
    for label, size in zip(("treated", "untreated"), evidence.sizes.values(), strict=True):
        if size.effective < min(_FEW_EFFECTIVE_ROWS, size.rows / 4):
            yield (
                f"A few {label} rows carry most of the weight: the {size.rows:,} count for only "
                f"{size.effective:.1f}, so the interval itself is uncertain."
            )
    for term in evidence.groups.design.controls:
        labels = len(evidence.groups.chunk.levels.get(term.name, ()))
        if labels > MOST_LABELS and evidence.groups.plan.graph.details(term.name).type != "set":
            yield f"'{term.name}' has {labels:,} labels, and the balance shows only the least alike."


def _imbalance_notes(evidence: "Evidence") -> Iterator[str]:
    balance = evidence.balance
    if uneven := balance.uneven_means():
        named = listing(
            [f"{balance.names[i]} ({balance.differences[1, i]:.2f})" for i in uneven], most=_MOST_NAMED
        )
        if _models_the_outcome(evidence):
            advice = "The model of the outcome makes up for that, as far as it is right."
        elif evidence.is_matching:
            advice = "Add --bias-correction, or narrow the matches with --exact or --caliper."
        else:
            advice = "Add powers or products with --terms, or use --method aipw."
        if not evidence.plain_gaps:
            advice = f"In groups of this size, chance can leave such gaps. {advice}"
        yield (
            f"Imbalance remains: the standardised difference is beyond {TOLERABLE_DIFFERENCE} for {named}. "
            + advice
        )
    if uneven := balance.uneven_spreads():
        ratios = balance.variance_ratios[1]
        named = listing([f"{balance.names[i]} ({ratios[i]:.2f})" for i in uneven], most=_MOST_NAMED)
        yield (
            f"The groups still differ in spread: the ratio of variances is far from 1 for {named}. That "
            "matters where the outcome depends on a covariate along a curve."
        )


def _dropping_notes(evidence: "Evidence") -> Iterator[str]:
    if not evidence.reasons:
        return
    causes = []
    for reason, rows in evidence.reasons.items():
        counts = {"treated": (rows & evidence.treated).sum(), "untreated": (rows & ~evidence.treated).sum()}
        who = listing(counted(int(count), f"{group} row") for group, count in counts.items() if count)
        causes.append(f"{who} that {reason}")
    note = f"Dropped {'; and '.join(causes)}."
    if (lost := evidence.dropped_against_kept) is not None:
        share = (evidence.dropped & evidence.target).sum() / evidence.target.sum()
        named = [
            f"{lost.names[i]} (mean {' against '.join(number(mean, 3) for mean in lost.means[0, :, i])})"
            for i in lost.uneven_means()[:_MOST_NAMED]
        ]
        note += (
            f" The estimate leaves out {f'{share:.1%}' if share >= 0.001 else 'under 0.1%'} of the "
            f"{_member(evidence)}s, whose effect may differ. "
            + (
                f"They differ from the rest most in {listing(named)}."
                if named
                else "They look like the rest." * (not evidence.groups.wide)  # Its balance sees no trait.
            )
        )
    yield note.rstrip()


def _member(evidence: "Evidence") -> str:
    return "treated row" if evidence.among_treated else "row"


def _models_the_outcome(evidence: "Evidence") -> bool:
    plan = evidence.groups.plan
    return plan.method in _MODEL_THE_OUTCOME or plan.options.bias_correction


def evidence_fields(evidence: "Evidence") -> dict[str, Any]:
    return evidence.fields()


def evidence_plot(evidence: "Evidence") -> Any:
    return evidence.plot()


def evidence_figures(evidence: "Evidence") -> list[Figure]:
    def svg(panel: str) -> str:
        from causal_dag.reporting.render.plots import plot_svg

        return plot_svg(evidence.plot([panel]))

    titles = {"balance": "Balance", "overlap": "Overlap"} if evidence.balance.names else {}
    return [Figure(title, partial(svg, panel)) for panel, title in titles.items()]
