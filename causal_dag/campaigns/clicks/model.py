"""A click model: its settings, its table of weights and how far into the log it has come."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from causal_dag.campaigns.clicks.hashing import FeatureHasher
from causal_dag.campaigns.clicks.model_file import write_model
from causal_dag.campaigns.clicks.options import Settings
from causal_dag.campaigns.clicks.progress import Progress
from causal_dag.core.output import PathLike
from causal_dag.learning import ftrl
from causal_dag.tables.cells import Array
from causal_dag.tables.logs import open_log

_SAMPLING_SEED = ftrl.name_seed("negatives")


@dataclass(frozen=True, eq=False, repr=False)
class ClickModel:
    """A logistic regression on hashed labels, learnt by `clicks`.

    Attributes
    ----------
    settings : Settings
        The label, the features and the rates, under the names of the keywords of `clicks`.
    table : numpy.ndarray
        The learner's state, of shape (2**bits, 2).
    progress : Progress
        The ``rows`` and ``positives`` seen so far, and where the last log ended.

    Examples
    --------
    >>> import tempfile
    >>> import causal_dag as cd
    >>> log = cd.load_model("simulations/ad_log.yaml").sample(2000, seed=1)
    >>> model = cd.clicks(log, "click", features="device", bits=10).model
    >>> model.predict(log[["device"]]).shape
    (2000,)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/clicks.npz")
    """

    settings: Settings
    table: Array
    progress: Progress

    @classmethod
    def blank(cls, settings: Settings) -> "ClickModel":
        """A model that has learnt nothing."""
        settings.require_memory()
        return cls(settings, ftrl.new_table(settings.bits), Progress())

    def __repr__(self) -> str:
        return f"<ClickModel of '{self.settings.label}', learnt from {self.progress.rows:,} rows>"

    def copy(self) -> "ClickModel":
        """The same model, with a table of its own."""
        return replace(self, table=self.table.copy())

    @property
    def rates(self) -> ftrl.Rates:
        """The learning rates and the penalties."""
        settings = self.settings
        return ftrl.Rates(alpha=settings.alpha, beta=settings.beta, l1=settings.l1, l2=settings.l2)

    @property
    def sampling_offset(self) -> float:
        """Keeping a share w of the negatives divides the odds by w, and this undoes it (He et al. 2014)."""
        return math.log(self.settings.keep_negatives)

    def count_weights(self) -> tuple[int, int]:
        """The number of slots in use, and of those whose weight is not zero."""
        z = self.table[ftrl.used_slots(self.table), 0]
        return len(z), int(np.count_nonzero(np.abs(z) > self.settings.l1))

    def learn(self, keys: Array, labels: Array, rows_before: int) -> Array:
        """Every row's log odds, from before it was learnt. Changes the table."""
        taught = np.ones(len(keys), bool)
        if self.settings.keep_negatives < 1:
            # A row's place in the model's life decides, so it does not matter where one log ends.
            draws = ftrl.number_keys(np.arange(rows_before, rows_before + len(keys)), _SAMPLING_SEED)
            taught = (labels == 1) | (draws < self.settings.keep_negatives * 2**32)
        return ftrl.learn(self.table, keys, labels, taught, self.rates) + self.sampling_offset

    def predictions(self, log: object, encoding: str | None = None) -> Iterator[Array]:
        """As `predict`, a batch at a time, in memory that does not grow with the log."""
        with open_log(log, self.settings.inputs, encoding) as opened:
            hasher = FeatureHasher(self.settings, opened)
            for keys in opened.ahead(map(hasher.keys, opened.batches(hasher.positions))):
                untaught = np.zeros(len(keys), bool)
                logits = ftrl.learn(self.table, keys, np.zeros(len(keys)), untaught, self.rates)
                yield 1 / (1 + np.exp(-(logits + self.sampling_offset)))

    def predict(self, log: object, *, encoding: str | None = None) -> Array:
        """Predict each row's probability of a positive, and learn nothing.

        Parameters
        ----------
        log : DataFrame or path
            Rows with the model's features. They need no label.
        encoding : str, optional
            The file's text encoding.

        Returns
        -------
        numpy.ndarray
            Of shape (rows,).
        """
        return np.concatenate(list(self.predictions(log, encoding)))

    def save(self, path: PathLike) -> None:
        """Write the model, whole or not at all, for `load_click_model` to open.

        Parameters
        ----------
        path : str or path
            The file, which is a NumPy archive whatever its name.
        """
        write_model(self.settings, self.table, self.progress, path)
