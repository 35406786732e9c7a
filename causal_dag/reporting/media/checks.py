"""What each check of a fit measured, in a line."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from causal_dag.core.words import counted, percentage
from causal_dag.media.checks import Check
from causal_dag.reporting.render.report import Table


def checks_table(checks: Mapping[str, Check]) -> Table:
    rows = []
    for name, check in checks.items():
        title, words = _WORDS[name]
        rows.append((title, "passed" if check.passed else "see the note", words(**check.figures)))
    return Table("Checks", (), rows)


def _convergence(r_hat: float, effective_draws: float) -> str:
    return (
        f"R-hat is at most {r_hat:.2f}, with about {round(effective_draws, -1):,.0f} effective draws or more"
    )


def _baseline(share: float, **_: Any) -> str:
    return f"without the channels, {share:z.0%} of the outcome would be left"


def _persistence(lag: int, autocorrelation: float, **_: Any) -> str:
    return f"the largest autocorrelation that is left is {autocorrelation:z.2f}, at lag {lag}"


def _outliers(rows: Sequence[object]) -> str:
    return f"{counted(len(rows), 'row') if rows else 'no row'} far from the fit"


def _misfit(r_squared: float, **_: Any) -> str:
    return f"the fit explains {r_squared:z.0%} of the outcome's variation over time"


def _holdout(
    error: float, naive_error: float, coverage: float, level: float, folds: int, horizon: int
) -> str:
    return (
        f"off by {error:.1%} in the last {counted(folds * horizon, 'period')}, and the seasonal naive "
        f"forecast by {naive_error:.1%}; the {percentage(level)} intervals hold {coverage:.0%} of those rows"
    )


_WORDS: dict[str, tuple[str, Callable[..., str]]] = {
    "convergence": ("Convergence", _convergence),
    "baseline": ("Baseline", _baseline),
    "persistence": ("Persistence", _persistence),
    "outliers": ("Outliers", _outliers),
    "misfit": ("Fit", _misfit),
    "holdout": ("Hold-out", _holdout),
}
