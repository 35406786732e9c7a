"""The words of a search's notes, and of its verdicts on a declared graph's edges."""

from collections.abc import Sequence

from causal_dag.core.words import listing


def label_count(count: int) -> str:
    return f"{count:,} labels"


def edge_not_allowed() -> str:
    return "The search was not allowed this edge."


def edge_absent(is_indirect: bool) -> str:
    through = " It is declared through unmeasured nodes." if is_indirect else ""
    return f"Absent, or too weak for these rows.{through}"


def lag_not_reached() -> str:
    return "The search did not reach this lag."


def linked_by_latent() -> str:
    return "The graph links them through what is not measured."


def independence_test(given: Sequence[str], p_value: float, holds: bool) -> str:
    claim = f"independent given {listing(given) or 'nothing'}"
    if holds:
        return f"They test as {claim}, as declared (p = {p_value:.2g})."
    return f"The graph makes them {claim} (p = {p_value:.2g})."


def directed(by: str) -> str:
    return f"Directed by {by}."


def reversed_by_knowledge() -> str:
    return "The knowledge given directs it the other way."


def reversed_by_data() -> str:
    return "The data direct it the other way."


def no_collider(other: str) -> str:
    return f"The data show no collider with {other}, so one of the two points away."


def beside_latent() -> str:
    return "Found, but beside a hidden cause the search's directions do not hold."


def undirected() -> str:
    return "Found, but the data cannot tell its direction."
