"""The words for carry-over and saturation that a table shows and its graph leaves out."""

import json
from collections.abc import Iterable

from causal_dag.core.words import listing
from causal_dag.estimators.details import MissingCurve
from causal_dag.estimators.result import Estimate

_DECLARATIONS = {"adstock": "adstock: geometric", "saturation": "saturation: hill"}


def curves_warning(fits: Iterable[Estimate]) -> str:
    """Sentences to end a headline, or none."""
    curves = [curve for fit in fits for curve in fit.fit_summary.missing_curves or ()]
    return f" {findings_and_lines(curves)}" if curves else ""


def findings_and_lines(curves: Iterable[MissingCurve]) -> str:
    by_treatment: dict[str, dict[str, MissingCurve]] = {}
    for curve in curves:
        by_treatment.setdefault(curve.treatment, {}).setdefault(curve.kind, curve)
    findings = [_finding(curve) for own in by_treatment.values() for curve in own.values()]
    lines = [
        f"'{_key(name)}: {{{', '.join(_DECLARATIONS[kind] for kind in own)}}}'"
        for name, own in by_treatment.items()
    ]
    return " ".join([*findings, f"Add {listing(lines)} under the graph's 'nodes'."])


def _finding(curve: MissingCurve) -> str:
    if curve.kind == "adstock":
        return (
            f"The table shows carry-over that the graph leaves out: {curve.treatment} has about "
            f"{round(curve.share, 1):.0%} as much effect again in the next period, which is not counted."
        )
    share = round(curve.share, 1)
    adds = f"about {share:.0%} of what it does at low ones" if share > 0 else "next to nothing"
    return (
        "The table shows saturation that the graph leaves out: at high levels, one more unit of "
        f"{curve.treatment} adds {adds}, so one slope misleads."
    )


def _key(name: str) -> str:
    """As YAML takes it."""
    return name if name.isidentifier() else json.dumps(name, ensure_ascii=False)
