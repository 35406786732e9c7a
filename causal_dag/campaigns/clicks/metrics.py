"""The scores of two predictors on the same rows.

With l_i and m_i the model's and the baseline's log loss in row i, and d_i = l_i - m_i::

    relative change = sum(d) / sum(m)
    standard error  = sqrt(sum((d - mean(d))^2)) / sum(m)

The error takes the rows as independent and the baseline's loss as fixed. Normalised entropy and calibration
are those of He et al. (2014), "Practical lessons from predicting clicks on ads at Facebook".
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.options.level import DEFAULT_LEVEL
from causal_dag.numerics.intervals import NORMAL, critical_value

# Both are conventions: the usual size of a test, and the usual least count for a normal approximation.
# test_segments_of_pure_noise_are_seldom_flagged, in tests/clicks/test_click_scores.py, checks them.
_FAMILYWISE_ERROR = 0.05
_FEWEST_POSITIVES = 5


@dataclass(frozen=True)
class Metrics:
    """One predictor's scores. All but the log loss are NaN where the rows lack positives or negatives.

    Attributes
    ----------
    log_loss : float
        The mean negative log likelihood. Lower is better.
    normalised_entropy : float
        The log loss over that of the rows' own rate.
    auc : float
        The area under the ROC curve, from a histogram of the log odds.
    calibration : float
        Predicted positives over observed ones. It needs no negatives.
    """

    log_loss: float
    normalised_entropy: float
    auc: float
    calibration: float


@dataclass(frozen=True)
class PairedScores:
    """A model and its baseline, on one group of rows.

    Attributes
    ----------
    group : str or Note
        The segment, period or age. `name` gives it as text.
    n, positives : int
        The rows, and those of them whose label is 1.
    model, baseline : Metrics
    std_error : float
        That of `relative_change`, from the paired losses.
    """

    group: str | Note
    n: int
    positives: int
    model: Metrics
    baseline: Metrics
    std_error: float

    @property
    def name(self) -> str:
        """The group, as a table names it."""
        return str(self.group)

    @property
    def changes(self) -> dict[str, float]:
        """Each metric's change, as a share of the baseline's."""
        theirs = vars(self.baseline)
        return {key: ratio(value, theirs[key]) - 1 for key, value in vars(self.model).items()}

    @property
    def relative_change(self) -> float:
        """The change in log loss. Below 0, the model beats the baseline."""
        return self.changes["log_loss"]

    def margin(self, level: float = DEFAULT_LEVEL) -> float:
        """Half the width of the interval round `relative_change`, at a confidence level."""
        return critical_value(level) * self.std_error


def ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan


def segments_against_total(
    total: PairedScores, segments: Mapping[str, Sequence[PairedScores]]
) -> tuple[tuple[str, str], ...]:
    """Each column and label whose loss moves against the total's, by one-sided Bonferroni tests."""
    tested = [(column, segment) for column, own in segments.items() for segment in own]
    critical = NORMAL.inv_cdf(1 - _FAMILYWISE_ERROR / max(len(tested), 1))
    direction = np.sign(total.relative_change)
    return tuple(
        (column, segment.name)
        for column, segment in tested
        if -direction * segment.relative_change > critical * _floored_std_error(segment, total)
        and _has_enough_positives(segment, total)
    )


def _floored_std_error(segment: PairedScores, total: PairedScores) -> float:
    """A segment that happens to have few positives looks too certain, so the total's noise is a floor."""
    pooled = total.std_error * total.baseline.log_loss * math.sqrt(total.n / segment.n)
    return max(segment.std_error, pooled / (segment.baseline.log_loss or math.inf))


def _has_enough_positives(segment: PairedScores, total: PairedScores) -> bool:
    """A few rows with no positive all move the same way, and their standard error shows no doubt."""
    expected = segment.n * total.positives / total.n
    return max(expected, segment.positives) >= _FEWEST_POSITIVES
