"""What `clicks` found."""

from collections.abc import Mapping
from dataclasses import dataclass

from causal_dag.campaigns.clicks.metrics import PairedScores
from causal_dag.campaigns.clicks.model import ClickModel
from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import Plottable, Result


@dataclass(frozen=True, repr=False)
class Clicks(HasNotes, Plottable):
    """A click model and its scores. Each is of a prediction made before the row was learnt.

    Attributes
    ----------
    model : ClickModel
        The model after the last row.
    total : PairedScores
        The model against the baseline, on all rows of this log.
    over_time : tuple of PairedScores
        The same, in up to 24 equal periods.
    segments : mapping of str to tuple of PairedScores
        The same, for the labels of each ``by`` column, with the largest first.
    against_total : tuple of (str, str)
        Each column and label whose log loss moves the other way than the total's, by more than chance.
    freshness : tuple of PairedScores
        A frozen copy of the model by its age, with the live model as its baseline.
    frozen_after : int or None
        The rows that the copy had learnt. None where the log is too short for one.
    baseline : str or None
        The column of the baseline's predictions. None stands for the running rate.
    last_prediction : float
        The probability that was predicted for the last row.
    n_weights, nonzero_weights : int
        The slots of the table that are in use, and those whose weight is not zero.
    level : float
        The confidence level of the plot's intervals.
    notes : tuple of str
        What a reader should know.

    Examples
    --------
    >>> import causal_dag as cd
    >>> log = cd.load_model("simulations/ad_log.yaml").sample(2000, seed=1)
    >>> result = cd.clicks(log, "click", features="device", by="device", bits=10)
    >>> [segment.name for segment in result.segments["device"]]
    ['mobile', 'desktop']
    >>> sum(period.n for period in result.over_time)
    2000
    """

    presented_by = "clicks.result"

    model: ClickModel
    total: PairedScores
    over_time: tuple[PairedScores, ...]
    segments: Mapping[str, tuple[PairedScores, ...]]
    against_total: tuple[tuple[str, str], ...]
    freshness: tuple[PairedScores, ...]
    frozen_after: int | None
    baseline: str | None
    last_prediction: float
    n_weights: int
    nonzero_weights: int
    level: float
    coded_notes: tuple[Note, ...]

    @property
    def n(self) -> int:
        """The rows of this log."""
        return self.total.n

    @property
    def log_loss(self) -> float:
        """The model's mean negative log likelihood. Lower is better."""
        return self.total.model.log_loss

    @property
    def normalised_entropy(self) -> float:
        """The log loss over that of the log's own rate. Below 1, the features help."""
        return self.total.model.normalised_entropy

    @property
    def auc(self) -> float:
        """The area under the ROC curve."""
        return self.total.model.auc

    @property
    def calibration(self) -> float:
        """Predicted positives over observed ones."""
        return self.total.model.calibration

    @property
    def relative_change(self) -> float:
        """The change in log loss, as a share of the baseline's. Below 0, the model is better."""
        return self.total.relative_change


@dataclass(frozen=True, repr=False)
class PredictionFile(Result):
    """A saved model's predictions, which the command wrote to a file.

    Attributes
    ----------
    n : int
        The rows.
    mean_prediction : float
    file : str
    """

    presented_by = "clicks.prediction_file"

    n: int
    mean_prediction: float
    file: str
