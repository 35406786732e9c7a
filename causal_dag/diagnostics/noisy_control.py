"""What the estimate would be if a control only stood in, with noise, for the real confounder.

Noise that is independent of everything adds to the control's own sum of squares and to nothing else, so
taking it out again gives the errors-in-variables estimate (Fuller 1987):

    slopes = (X'X - (1 - reliability) S)⁻¹ X'y,

where S is diagonal, and holds the control's own sums of squares. X'X has shape (regressors, regressors).
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from causal_dag.core.notes import Note
from causal_dag.diagnostics.findings import Finding, NotApplicable, Status
from causal_dag.diagnostics.working_model import WorkingModel
from causal_dag.numerics.arrays import Floats

_NAME = "noisy_control"
_STEPS = 200  # Points on the curve, between which it is taken as straight.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NoisyControl(Finding):
    """Reliability is the share of the control's variance that is signal."""

    name: str = _NAME
    status: Status = "informative"
    control: str
    given_reliability: float | None
    gram: Floats  # Of the control's terms, the treatment's and the outcome, given the other controls.
    squares: Floats  # Of the control's terms, given nothing.

    @property
    def lowest_reliability(self) -> float:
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
        reliabilities = np.linspace(1, self.lowest_reliability, _STEPS, endpoint=False)
        return reliabilities, self.estimates(reliabilities)

    def reliability_at_zero(self) -> float:
        """The highest reliability at which the estimate is zero; NaN if there is none."""
        reliabilities, values = self.curve()
        crossed = np.flatnonzero(values * values[0] < 0)
        if not crossed.size:
            return math.nan
        around = slice(crossed[0] - 1, crossed[0] + 1)
        return float(np.interp(0, -np.sign(values[0]) * values[around], reliabilities[around]))


def check_noisy_control(model: WorkingModel, control: str | None, reliability: float | None) -> Finding:
    """A control that the other columns fix has no room for noise."""
    if control is not None:
        gram, squares = model.partial_gram(control)
        finding = NoisyControl(control=control, given_reliability=reliability, gram=gram, squares=squares)
        if len(squares) and squares.all() and finding.lowest_reliability < 1 - 1e-9:
            return finding
    return NotApplicable(name=_NAME, reason=Note("diagnostics.no_numeric_control"))
