"""Words that a fit's tables and plots share."""

from causal_dag.core.words import listing
from causal_dag.estimators.curves.cautions import MOSTLY_PRIOR
from causal_dag.media.result import Fit
from causal_dag.media.rows import Window
from causal_dag.media.window_returns import Returns

VAGUE = "mostly prior"
CONFLICT = "conflicts with its prior"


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
    return found


def extent(window: Returns | Window) -> str:
    where = "" if window.units is None else f"in {listing(window.units)} "
    return f"{where}from {window.start} to {window.end}"


def money(result: Fit | Returns) -> str:
    """What a return is counted in."""
    outcome = result.graph.outcome or ""
    return result.graph.label(outcome) if result.graph.details(outcome).value is None else "money"
