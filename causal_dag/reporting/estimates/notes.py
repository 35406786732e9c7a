"""The words of the notes that plans and estimates carry."""

from collections.abc import Sequence

from causal_dag.graph.notation import Term, format_terms, name_list


def biased(reasons: Sequence[object]) -> str:
    return " ".join(["This estimate is biased.", *map(str, reasons)])


def lags_refused(terms: Sequence[Term]) -> str:
    return f"Did not add {name_list(format_terms(terms))}, which could bias the estimate."


def absent_controls(names: Sequence[str]) -> str:
    return f"The table has no column for {name_list(names)}, so the best valid set without it is used."
