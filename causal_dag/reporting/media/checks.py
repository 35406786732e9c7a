"""What each check of a fit measured, in a line."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from causal_dag.core.words import counted, percentage
from causal_dag.graph.graph import Graph
from causal_dag.media.checks import Check
from causal_dag.reporting.media.notes import BENCHMARKS
from causal_dag.reporting.media.phrases import labelled_facts
from causal_dag.reporting.render.report import Table


def checks_table(checks: Mapping[str, Check], graph: Graph) -> Table:
    rows = []
    for name, check in checks.items():
        title, words = _WORDS[name]
        figures = labelled_facts(check.figures, graph)
        rows.append((title, "passed" if check.passed else "see the note", words(**figures)))
    return Table("Checks", (), rows)


def _convergence(r_hat: float, effective_draws: float) -> str:
    # Each is rounded towards failing, so that no failed row shows a figure that would pass.
    worst = np.ceil(round(r_hat * 100, 9)) / 100
    return f"R-hat is at most {worst:.2f}, with at least {np.floor(effective_draws):,.0f} effective draws"


def _chance(p_value: float) -> str:
    return "p < 0.01" if p_value < 0.01 else f"p = {p_value:.2f}"


def _prior(shifts: Mapping[str, float]) -> str:
    channel = max(shifts, key=lambda name: abs(shifts[name]))
    return (
        f"the data move the return of {channel} furthest from its prior, by {abs(shifts[channel]):.1f} times "
        "the expected distance"
    )


def _experiments(channel: str, p_value: float) -> str:
    return f"the experiment that agrees least is on {channel} ({_chance(p_value)})"


def _baseline(share: float, **_: Any) -> str:
    return f"without the channels, {share:z.0%} of the outcome would be left"


def _persistence(lag: int, autocorrelation: float, **_: Any) -> str:
    return f"the largest autocorrelation of the residuals is {autocorrelation:z.2f}, at lag {lag}"


def _outliers(rows: Sequence[object]) -> str:
    return f"{counted(len(rows), 'row') if rows else 'no row'} far from the fit"


def _misfit(against: str | None, share: float, p_value: float, **_: Any) -> str:
    return (
        f"a further curve in {against or 'the fitted outcome'} would explain {share:.1%} of the residuals "
        f"({_chance(p_value)})"
    )


def _holdout(
    error: float, naive_error: float, coverage: float, level: float, folds: int, horizon: int, benchmark: str
) -> str:
    return (
        f"off by {error:.1%} in the last {counted(folds * horizon, 'period')}, and {BENCHMARKS[benchmark]} "
        f"by {naive_error:.1%}; the {percentage(level)} intervals hold {coverage:.0%} of those rows"
    )


_WORDS: dict[str, tuple[str, Callable[..., str]]] = {
    "convergence": ("Convergence", _convergence),
    "baseline": ("Baseline", _baseline),
    "prior": ("Priors", _prior),
    "experiments": ("Experiments", _experiments),
    "persistence": ("Persistence", _persistence),
    "outliers": ("Outliers", _outliers),
    "misfit": ("Fit", _misfit),
    "holdout": ("Hold-out", _holdout),
}
