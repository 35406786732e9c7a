"""The words for carry-over and saturation that a table shows and its graph leaves out."""

import json
from collections.abc import Iterable

from causal_dag.core.words import listing, number
from causal_dag.estimators.details import MissingCurve
from causal_dag.estimators.result import Estimate

_LAGS = 8  # The shortest window that the advice gives.
_DECLARATIONS = {"adstock": f"adstock: {{max_lag: {_LAGS}}}", "saturation": "saturation: hill"}


def curves_warning(fits: Iterable[Estimate]) -> str:
    """Sentences to end a headline, or none."""
    sentences = (findings_and_lines(fit.fit_summary.missing_curves, fit.question.outcome) for fit in fits)
    return "".join(f" {sentence}" for sentence in dict.fromkeys(sentences) if sentence)


def findings_and_lines(curves: tuple[MissingCurve, ...] | None, outcome: str) -> str:
    if not curves:
        return ""
    findings = "; ".join(map(_finding, curves))
    lines = list(dict.fromkeys(_line(curve, outcome) for curve in curves))
    return f"The graph leaves out what the table shows: {findings}. Add {listing(lines)}."


def _finding(curve: MissingCurve) -> str:
    if curve.kind == "adstock":
        later = number(curve.size, 2)
        return f"carry-over, as {curve.treatment} has a further effect of about {later} in later periods"
    share = round(curve.size, 1)
    adds = f"about {share:.0%} as much as at low levels" if share > 0 else "next to nothing"
    return f"saturation, as more {curve.treatment} at high levels adds {adds}"


def _line(curve: MissingCurve, outcome: str) -> str:
    """One curve can hide the other, so a node gets both. No adstock can follow a later loss."""
    name = curve.treatment
    if curve.kind == "adstock" and (curve.horizon or curve.size < 0):
        return f"the edge '{name}[t-{max(_LAGS, 2 * curve.horizon)}..t] -> {outcome}'"
    key = name if name.isidentifier() else json.dumps(name, ensure_ascii=False)
    return f"'{key}: {{{', '.join(_DECLARATIONS[each] for each in curve.undeclared)}}}' under 'nodes'"
