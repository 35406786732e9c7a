"""Words that a fit's tables and plots share."""

from collections.abc import Iterable, Mapping
from typing import Any

from causal_dag.core.notes import Note
from causal_dag.core.words import listing, percentage
from causal_dag.estimators.curves.cautions import MOSTLY_PRIOR
from causal_dag.graph.graph import Graph
from causal_dag.media.result import Fit
from causal_dag.media.returns import PosteriorEstimate
from causal_dag.media.rows import Window
from causal_dag.media.window_returns import Returns
from causal_dag.reporting.digits import Rounded, rounded, significant
from causal_dag.reporting.phrases import period_name

VAGUE = "mostly prior"
CONFLICT = "conflicts with its prior"
DOUBT = "conflicts with its experiment"
# The facts that name channels: one, several, or the keys of a mapping.
_CHANNEL_FACTS = {
    *("against", "channel"),
    *("channels", "driven", "drivers", "irreconcilable"),
    *("directions", "shares", "shifts"),
}


def caveats(result: Fit | Returns) -> dict[str, str]:
    """A few words for each channel whose figures are not the table's own."""
    found = {}
    for name, each in result.return_draws.items():
        if not each.is_identified:
            found[name] = "not identified"
        elif each.from_data < MOSTLY_PRIOR:
            found[name] = VAGUE
    for note in result.coded_notes:
        if note.code == "media.prior_conflict":
            found |= dict.fromkeys(note.facts["directions"], CONFLICT)
        elif note.code == "experiments.conflict":
            found |= dict.fromkeys([*note.facts["directions"], *note.facts["irreconcilable"]], DOUBT)
    return found


def labelled_facts(facts: Mapping[str, Any], graph: Graph) -> dict[str, Any]:
    """The facts of a note or a check, with each channel called as the tables call it."""
    labels = {channel: graph.label(channel) for channel in graph.channels}

    def relabelled(fact: Any) -> Any:
        if fact is None:
            return None
        if isinstance(fact, str):
            return labels.get(fact, fact)
        if isinstance(fact, Mapping):
            return {relabelled(name): value for name, value in fact.items()}
        return [relabelled(name) for name in fact]

    return {key: relabelled(fact) if key in _CHANNEL_FACTS else fact for key, fact in facts.items()}


def with_labels(notes: Iterable[Note], graph: Graph) -> list[str]:
    """The notes in words, with the channels' labels."""
    sentences = []
    for note in notes:
        is_on_media = note.code.startswith(("media.", "experiments."))
        sentences.append(str(note.with_facts(labelled_facts(note.facts, graph)) if is_on_media else note))
    return sentences


def extent(window: Returns | Window) -> str:
    where = "" if window.units is None else f"in {listing(window.units)} "
    return f"{where}from {window.start} to {window.end}"


def money(result: Fit | Returns) -> str:
    """What a return is counted in."""
    outcome = result.graph.outcome or ""
    return result.graph.label(outcome) if result.graph.details(outcome).value is None else "money"


def if_money(result: Fit | Returns) -> str:
    """The proviso on any comparison with spend. An outcome with no value may not be money."""
    has_value = result.graph.details(result.graph.outcome or "").value is not None
    return "" if has_value else f", if {money(result)} is counted in money"


def amount(value: float) -> str:
    """Three significant digits, as in 1,250,000."""
    return significant(value, 3)


def in_money(value: float, fit: Fit) -> str:
    """``312,000 in sales`` or, where the graph gives the outcome a value, ``312,000 worth of orders``."""
    return f"{amount(value)} {_in_outcome(fit)}"


def _in_outcome(fit: Fit) -> str:
    return f"{'in' if if_money(fit) else 'worth of'} {fit.graph.label(fit.graph.outcome or '')}"


def with_range(estimate: PosteriorEstimate, level: float, fit: Fit) -> str:
    """``310,000 in sales (95% interval 80,000 to 560,000)``. A loss has its signs turned."""
    low, high = sorted(end if estimate.value >= 0 else -end for end in estimate.interval)
    shown = Rounded(abs(estimate.value), (low, high))
    return f"{shown.value} {_in_outcome(fit)} ({percentage(level)} interval {shown.span})"


def value_and_span(estimate: PosteriorEstimate) -> tuple[str, str]:
    shown = rounded(estimate)
    return shown.value, shown.span


def chance(share: float) -> str:
    """No sample of draws shows a certainty."""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def change(new: float, old: float) -> str:
    if old <= 0:
        return "new" if new > 0 else "0%"
    return f"{new / old - 1:+.0%}" if abs(new / old - 1) >= 0.005 else "0%"


def period_noun(fit: Fit) -> str:
    return period_name(fit.model.table.dataset.spacing)
