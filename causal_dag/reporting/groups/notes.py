"""The words for the coded notes of overlap, weighting and matching."""

from collections.abc import Sequence

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing


def _member(among_treated: bool) -> str:
    return "treated row" if among_treated else "row"


# Why rows were left out. Each reads on from "the rows that".


def absent_value(names: Sequence[str]) -> str:
    return f"had a value of {listing(names, 'or')} that the other group lacks"


def trimmed(trim: float, among_treated: bool) -> str:
    ends = f"above {1 - trim:g}" if among_treated else f"outside {trim:g} to {1 - trim:g}"
    return f"had a propensity {ends}"


def too_few_counterparts() -> str:
    return "had too few look-alikes in the other group"


# Whose effect it is.


def overlap_population(kept: int, rows: int, among_treated: bool) -> str:
    return (
        f"averaged over the overlap population: the {kept:,} of {counted(rows, _member(among_treated))} "
        "that have look-alikes in the other group"
    )


# Remarks.


def thin_overlap(thin: int, unmatched: int, rows: int, among_treated: bool) -> str:
    none = f", and {unmatched:,} of them next to none" if unmatched else ""
    return (
        f"Overlap is thin: {thin:,} of {counted(rows, _member(among_treated))} have few look-alikes in the "
        f"other group{none}. Their part of the effect rests on a few rows or on extrapolation. "
        f"{flag('trim')} leaves out the rows with extreme propensities."
    )
