"""One replication's rows as FTRL takes them, and its out-of-fold scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.learning import ftrl
from causal_dag.learning.basis import hinge, with_intercept
from causal_dag.learning.cross_fitting import Split, cross_fit
from causal_dag.learning.glm import Family, fit_glm
from causal_dag.learning.sample import Sample
from causal_dag.learning.working_models import WorkingModel
from causal_dag.numerics.arrays import Floats, Integers, Mask

# These are judgements, whose bias and coverage benchmarks/clicks_confounding.py measures.
# Most labels are seen a few times only, so they must learn quickly, and none is held at zero.
_RATES = ftrl.Rates(alpha=0.3, beta=1.0, l1=0.0, l2=1.0)
_MOST_BINS = 32
_ROWS_IN_A_BIN = 200
_MOST_KNOTS = 5
_MOST_HINGES = 30
_ROWS_FOR_A_HINGE = 500
_ROWS_FOR_QUANTILES = 100_000


@dataclass(frozen=True)
class ShuffledRows:
    """In a shuffle that depends on the rows' values alone, since an online learner heeds their order."""

    order: Integers
    folds: Integers
    columns: Floats  # Shape (columns, rows).
    codes: list[Integers]  # Of the categories with very many labels.
    treated: Mask
    outcome: Floats

    @classmethod
    def of(cls, sample: Sample, model: WorkingModel, replication: int) -> "ShuffledRows":
        columns = sample.columns[replication]
        width, rows = columns.shape
        cells = rows * (width + min(_MOST_KNOTS * width, _MOST_HINGES) + 8)
        require_memory(40 * cells, "Fitting FTRL to these controls", "Use fewer rows or controls.")
        order, folds = sample.deal(model.folds, model.seed, replication)
        return cls(
            order=order,
            folds=folds[order],
            columns=columns[:, order],
            codes=[codes[replication, order] for codes in sample.high_cardinality.values()],
            treated=sample.treated[replication, order],
            outcome=sample.outcome[replication, order],
        )

    def restore(self, values: Floats) -> Floats:
        """Back in the order of the sample."""
        restored = np.empty_like(values)
        restored[..., self.order] = values
        return restored

    @cached_property
    def linear_splines(self) -> Floats:
        """The columns, and hinges in the continuous ones: FTRL's steps are too noisy for a smooth curve."""
        curved = [
            each for each in self.columns if len(np.unique(each[:_ROWS_FOR_QUANTILES])) > 2 * _MOST_KNOTS
        ]
        hinges = min(_MOST_HINGES, len(self.order) // _ROWS_FOR_A_HINGE)
        count = min(_MOST_KNOTS, hinges // max(len(curved), 1))
        shares = (np.arange(count) + 0.5) / max(count, 1)
        return np.vstack([self.columns, *(hinge(column, _quantiles(column, shares)) for column in curved)])

    def scores(self, target: Floats) -> Floats:
        """Shape (2, rows): the parts of the log odds that come from the binned columns, and from the labels.

        They are cross-fitted. ``target`` lies between 0 and 1, or nearly.
        """
        rows = len(target)
        shares = np.linspace(0, 1, min(_MOST_BINS, max(rows // _ROWS_IN_A_BIN, 2)) + 1)
        binned = [np.searchsorted(_quantiles(column, shares)[:-1], column) for column in self.columns]
        fields = [*binned, *self.codes]
        # Labels are numbered already, so each gets a slot of its own, with no hashing.
        starts = np.cumsum([0, *(field.max() + 1 for field in fields)])
        keys = np.zeros((rows, len(fields) + 1), np.uint32)  # The last is the intercept.
        for position, field in enumerate(fields):
            keys[:, position] = 1 + starts[position] + field

        def predict(split: Split) -> Floats:
            table = ftrl.new_table(int(starts[-1]).bit_length())
            ftrl.learn(table, keys, target, split.train, _RATES)
            weights = np.empty(len(table))
            ftrl.weights_of(table, _RATES, weights)
            own = weights[keys[split.test]]
            parts = np.array([own[:, : len(binned)].sum(axis=1), own[:, len(binned) : -1].sum(axis=1)])
            return np.asarray(parts - parts.mean(axis=1, keepdims=True))  # Each fold's intercept differs.

        return cross_fit(predict, self.folds)


def stacked_basis(*columns: Floats) -> Floats:
    """An intercept, and then all these columns, standardised."""
    return with_intercept(np.vstack(columns))


def fitted_means(family: Family, basis: Floats, target: Floats, among: Mask | float = 1.0) -> Floats:
    return np.asarray(fit_glm(family, basis[None], target[None], weights=among).mean[0])


def _quantiles(column: Floats, shares: Floats) -> Floats:
    return np.asarray(np.unique(np.quantile(column[:_ROWS_FOR_QUANTILES], shares, method="lower")))
