"""What the estimate would be if a control only stood in, with noise, for the real confounder.

Noise that is independent of everything adds to the control's own sum of squares and to nothing else, so
taking it out again gives the errors-in-variables estimate (Fuller 1987).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from causal_dag.core.words import number
from causal_dag.diagnostics.findings import Finding, percent
from causal_dag.diagnostics.working_model import WorkingModel
from causal_dag.numerics.arrays import Floats
from causal_dag.reporting.render.report import Table

_SHOWN = (1.0, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5)
_STEPS = 200


@dataclass(frozen=True, eq=False)
class NoisyControl:
    """Reliability is the share of the control's variance that is signal."""

    name: str
    gram: Floats  # Of the control's terms, the treatment's and the outcome, given the other controls.
    squares: Floats  # Of the control's terms, given nothing.

    @property
    def lowest(self) -> float:
        """Any less, and the signal would have to explain more than all of another column."""
        count = len(self.squares)
        cross = self.gram[:count, count:]
        own = self.gram[:count, :count] - cross @ np.linalg.solve(self.gram[count:, count:], cross.T)
        return 1 - float(np.linalg.eigvalsh(own / np.sqrt(np.outer(self.squares, self.squares)))[0])

    def estimates(self, reliabilities: ArrayLike) -> Floats:
        count = len(self.squares)
        regressors = len(self.gram) - 1
        noise = np.diag(np.pad(self.squares, (0, regressors - count)))
        signal = self.gram[:-1, :-1] - np.multiply.outer(1 - np.asarray(reliabilities), noise)
        values: Floats = np.linalg.solve(signal, self.gram[:-1, -1])[:, count:].sum(axis=1)
        return values

    def curve(self) -> tuple[Floats, Floats]:
        """Reliabilities from one down to just above the lowest, and their estimates."""
        reliabilities = np.linspace(1, self.lowest, _STEPS, endpoint=False)
        return reliabilities, self.estimates(reliabilities)

    def zero(self) -> float:
        """The highest reliability at which the estimate is zero; NaN if there is none."""
        reliabilities, values = self.curve()
        for at in np.flatnonzero(values * values[0] < 0)[:1]:
            return float(
                np.interp(0, np.sign(values[at]) * values[at - 1 : at + 1], reliabilities[at - 1 : at + 1])
            )
        return math.nan


def noisy_control(model: WorkingModel, name: str) -> NoisyControl | None:
    """None where the other columns fix this control, which leaves no room for noise."""
    gram, squares = model.around(name)
    if not (len(squares) and squares.all()):
        return None
    found = NoisyControl(name, gram, squares)
    return found if found.lowest < 1 - 1e-9 else None


def describe_noisy_control(found: NoisyControl, reliability: float | None) -> Finding:
    name = found.name
    lowest = found.lowest
    zero = found.zero()
    shown = {each for each in (*_SHOWN, reliability) if each is not None and each > lowest}
    example = reliability if reliability in shown else 0.9 if lowest < 0.85 else (1 + lowest) / 2
    assert example is not None
    listed = sorted(shown | {example}, reverse=True)
    rows = list(zip(listed, found.estimates(listed).tolist(), strict=True))
    verdict = (
        f"If {name} were a noisy stand-in with {percent(example)} of its variance signal, the linear "
        f"regression's {number(rows[0][1])} would be {number(dict(rows)[example])}. "
        + (
            f"At {percent(zero)} it would be zero."
            if math.isfinite(zero)
            else "No reliability makes it zero."
        )
        + f" The data rule out less than {percent(lowest)}"
        + (
            "."
            if reliability is None or reliability in shown
            else f", and so the {percent(reliability)} given."
        )
    )
    caveat = (
        "This assumes independent noise, leaves out sampling error, and does not say that there is noise."
    )
    details = {
        "control": name,
        "lowest_reliability": lowest,
        "reliability_at_zero": zero,
        "estimates": [{"reliability": each, "value": value} for each, value in rows],
    }
    table = Table(f"If {name} is noisy", ("Reliability", "Estimate"), [(percent(r), v) for r, v in rows])
    return Finding("noisy_control", "informative", verdict, caveat, details, table)
