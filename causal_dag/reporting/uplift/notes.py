"""The wording of the notes on an uplift analysis."""

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.tables.cells import quoted

Nodes = tuple[str, ...]


def not_features(descendants: Nodes, biasing: Nodes, instruments: Nodes, absent: Nodes) -> str:
    reasons = {
        "settled after the treatment": descendants,
        "would open a biasing path": biasing,
        "no bearing on the outcome but through the treatment": instruments,
        "no column in the table": absent,
    }
    parts = (f"{listing(names)} ({why})" for why, names in reasons.items() if names)
    return f"Left out of the features: {'; '.join(parts)}."


def no_features() -> str:
    return "There are no features, so everyone has one score. Add what is known of customers to the graph."


def not_random(treatment: str) -> str:
    return (
        f"The graph says that {treatment} was random, but the features predict it far beyond chance. The "
        "A/B table is then biased. All else is weighted by propensity; add the missing edges."
    )


def left_out(counts: tuple[tuple[Note, int], ...]) -> str:
    rows = listing(f"{counted(count, 'row')} that {reason}" for reason, count in counts)
    return f"Left out {rows}. Every figure is about the rest, and a score for such a customer is a guess."


def unseen_labels(node: str, labels: tuple[str, ...], rows: int, is_set: bool, reference: str | None) -> str:
    if is_set:
        treatment = "as if it were absent"
    elif reference is None:
        treatment = "like the rare ones"
    else:
        treatment = f"like the commonest, {quoted(reference)}"
    return (
        f"The model never saw {listing(map(quoted, labels), 'or', 5)} in '{node}' ({counted(rows, 'row')}), "
        f"and scores such a label {treatment}."
    )


def own_scores_may_overfit() -> str:
    return "If your scores were fitted to these same rows, the curves flatter them."


def no_margin(outcome: str) -> str:
    return f"With no {flag('margin')}, each unit of {outcome} counts as a profit of 1."


def profits_do_not_add_up() -> str:
    return (
        "Each arm's profit is against the control alone, so they do not add up. Give a customer whom "
        "several would target the one with the highest score."
    )
