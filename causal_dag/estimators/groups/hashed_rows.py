"""One replication's rows as FTRL takes them, and its out-of-fold scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.estimators.groups.nuisance import fold_count, working_columns
from causal_dag.estimators.groups.sample import Groups
from causal_dag.learning import ftrl
from causal_dag.learning.learners import assign_folds, content_order
from causal_dag.numerics.arrays import Floats, Integers, Mask

# Most labels are seen a few times only, so they must learn quickly, and none is held at zero.
_RATES = ftrl.Rates(alpha=0.3, beta=1.0, l1=0.0, l2=1.0)
_MOST_BINS = 32
_ROWS_IN_A_BIN = 200
_MOST_KNOTS = 5
_MOST_HINGES = 30
_ROWS_FOR_A_HINGE = 500
_SAMPLE = 100_000  # Rows enough to place bins and knots.


@dataclass(frozen=True)
class Rows:
    """In a shuffle that depends on the rows' values alone, since an online learner heeds their order."""

    order: Integers
    folds: Integers
    columns: Floats
    codes: list[Integers]  # Of the wide categories.
    treated: Mask
    outcome: Floats

    @classmethod
    def of(cls, groups: Groups, replication: int) -> "Rows":
        columns = working_columns(groups)[replication]
        seed = groups.plan.options.seed
        codes = [groups.wide[term][replication] for term in sorted(groups.wide)]
        treated = groups.treated[replication]
        outcome = groups.outcome[replication]
        cells = len(treated) * (len(columns) + min(_MOST_KNOTS * len(columns), _MOST_HINGES) + 8)
        require_memory(40 * cells, "Fitting FTRL to these controls", "Use fewer rows or controls.")
        order = content_order(np.vstack([columns, *codes, treated, outcome]), seed)
        folds = assign_folds(order, fold_count(groups, "ftrl"), groups.cluster, seed)
        codes = [labels[order] for labels in codes]
        return cls(order, folds[order], columns[:, order], codes, treated[order], outcome[order])

    def restore(self, values: Floats) -> Floats:
        """Back in the order of the groups."""
        restored = np.empty_like(values)
        restored[..., self.order] = values
        return restored

    @cached_property
    def curves(self) -> Floats:
        """The columns, and hinges in the continuous ones: FTRL's steps are too noisy for a smooth curve."""
        curved = [column for column in self.columns if len(np.unique(column[:_SAMPLE])) > 2 * _MOST_KNOTS]
        hinges = min(_MOST_HINGES, len(self.order) // _ROWS_FOR_A_HINGE)
        count = min(_MOST_KNOTS, hinges // max(len(curved), 1))
        places = (np.arange(count) + 0.5) / max(count, 1)
        knots = [(column, knot) for column in curved for knot in _quantiles(column, places)]
        return np.vstack([self.columns, *(np.maximum(column - knot, 0) for column, knot in knots)])

    def cross_fit(self, target: Floats) -> Floats:
        """Shape (2, rows): the parts of the log odds that come from the binned columns, and from the labels.

        ``target`` lies between 0 and 1, or nearly.
        """
        rows = len(target)
        places = np.linspace(0, 1, min(_MOST_BINS, max(rows // _ROWS_IN_A_BIN, 2)) + 1)
        binned = [np.searchsorted(_quantiles(column, places)[:-1], column) for column in self.columns]
        fields = [*binned, *self.codes]
        # Labels are numbered already, so each gets a slot of its own, with no hashing.
        starts = np.cumsum([0, *(field.max() + 1 for field in fields)])
        keys = np.zeros((rows, len(fields) + 1), np.uint32)  # The last is the intercept.
        for position, field in enumerate(fields):
            keys[:, position] = 1 + starts[position] + field
        parts = np.empty((2, rows))
        for fold in np.flatnonzero(np.bincount(self.folds)):
            table = ftrl.new_table(int(starts[-1]).bit_length())
            held = self.folds == fold
            ftrl.learn(table, keys, target, ~held, _RATES)
            ftrl.weights_of(table, _RATES, weights := np.empty(len(table)))
            for part, span in zip(parts, (slice(len(binned)), slice(len(binned), -1)), strict=True):
                own = weights[keys[held, span]].sum(axis=1)
                part[held] = own - own.mean()  # Each fold's intercept takes a different share.
        return parts


def _quantiles(column: Floats, places: Floats) -> Floats:
    return np.asarray(np.unique(np.quantile(column[:_SAMPLE], places, method="lower")))
