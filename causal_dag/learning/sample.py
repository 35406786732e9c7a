"""Treated and untreated rows with their controls, as plain arrays: what the working models start from.

Arrays have a leading replication axis, and rows last. For one table, call `Sample.of_table`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from causal_dag.errors import DataError
from causal_dag.learning.basis import with_intercept
from causal_dag.learning.cross_fitting import content_order, deal_folds
from causal_dag.numerics.arrays import Floats, Integers, Mask, is_binary, sum_by

MOST_INDICATORS = 100  # A judgement: a dense fit to more columns is slow, and most of them are rare.


@dataclass(frozen=True)
class Control:
    """A variable that is adjusted for: numbers, a set of segments, or a category.

    A category has ``codes`` and a count of ``labels``. Its columns are indicators of all labels but one. With
    more than `MOST_INDICATORS` labels it needs no columns.
    """

    name: str
    columns: Floats  # Shape (replications, columns, rows).
    codes: Integers | None = None  # Shape (replications, rows).
    labels: int = 0
    is_set: bool = False

    @property
    def has_many_labels(self) -> bool:
        return self.labels > MOST_INDICATORS


@dataclass(frozen=True)
class Sample:
    """The rows of a comparison.

    Attributes
    ----------
    columns
        Shape (replications, columns, rows): those of all `controls`, and any terms made from them.
    cluster
        Shape (rows,): each row's unit, as codes from 0. None for independent rows.
    among_treated, trim
        Whose effect is wanted: that of the treated or of all, less those whose propensity is so near 0 or 1.
    is_ordered
        Whether the rows stand in an order that the user cannot change, such as that of sorted identifiers.
        Folds then go by position. This is the safer way where the columns come from a long computation.
    """

    columns: Floats
    controls: Sequence[Control]
    treated: Mask
    outcome: Floats
    cluster: Integers | None = None
    treatment_name: str = "treatment"
    among_treated: bool = False
    trim: float | None = None
    is_ordered: bool = False

    @classmethod
    def of_table(
        cls,
        controls: Sequence[Control] | Floats,
        treated: Mask,
        outcome: Floats,
        *,
        cluster: Integers | None = None,
        treatment_name: str = "treatment",
        among_treated: bool = False,
        trim: float | None = None,
        is_ordered: bool = False,
    ) -> "Sample":
        """A batch of one, from arrays that have no replication axis, the controls' included.

        ``controls`` may also be plain numbers of shape (columns, rows).
        """
        if isinstance(controls, np.ndarray):
            controls = [Control(f"column {n}", column[None]) for n, column in enumerate(controls, 1)]
        batched = []
        for control in controls:
            columns = control.columns[: 0 if control.has_many_labels else None][None]
            codes = None if control.codes is None else control.codes[None]
            batched.append(Control(control.name, columns, codes, control.labels, control.is_set))
        none = np.empty((1, 0, len(treated)))
        return cls(
            columns=np.concatenate([none, *(control.columns for control in batched)], axis=1),
            controls=batched,
            treated=treated[None],
            outcome=outcome[None],
            cluster=cluster,
            treatment_name=treatment_name,
            among_treated=among_treated,
            trim=trim,
            is_ordered=is_ordered,
        )

    @property
    def basis(self) -> Floats:
        """An intercept, and the standardised columns. It is as large as they are, and so is not kept."""
        return with_intercept(self.columns)

    @property
    def target(self) -> Mask:
        """The rows whose effect is wanted."""
        return self.treated if self.among_treated else np.ones_like(self.treated)

    @cached_property
    def high_cardinality(self) -> dict[str, Integers]:
        """The codes of each category that has too many labels for indicator columns, by name."""
        found = {c.name: c.codes for c in self.controls if c.has_many_labels and c.codes is not None}
        return dict(sorted(found.items()))

    @cached_property
    def design_effect(self) -> Floats:
        return design_effect(self.treated, self.cluster)

    def deal(self, count: int, seed: int, replication: int = 0) -> tuple[Integers, Integers]:
        """A shuffle of the rows, and their folds, which share out the groups and a 0/1 outcome evenly.

        That keeps a rare outcome in every training set. It also ties each set's mean to the whole sample's,
        so a row's own outcome has a weight of about 1/n in its prediction, as if by one intercept.
        """
        treated = self.treated[replication]
        outcome = self.outcome[replication]
        if self.is_ordered:
            order = np.random.default_rng(seed).permutation(len(treated))
        else:
            labels = [codes[replication] for codes in self.high_cardinality.values()]
            labels += [] if self.cluster is None else [self.cluster]
            order = content_order([*self.columns[replication], *labels, treated, outcome], seed)
        strata = (2 * treated + outcome).astype(np.int8) if is_binary(outcome) else treated
        return order, deal_folds(order, count, strata, self.cluster, seed)

    def require_both_groups(self) -> None:
        """In a batch of one. In a larger batch, a replication that lacks a group fails alone."""
        count = int(self.treated[0].sum())
        rows = self.treated.shape[1]
        if len(self.treated) == 1 and min(count, rows - count) < 2:
            raise DataError(
                f"'{self.treatment_name}' has {count:,} treated and {rows - count:,} untreated rows, "
                "and a comparison needs at least two of each."
            )


def design_effect(treated: Mask, cluster: Integers | None) -> Floats:
    """How many rows tell as much about treatment as one independent row: more if units keep theirs."""
    if cluster is None:
        return np.ones(len(treated))
    centred = treated - treated.mean(axis=1, keepdims=True)
    totals = sum_by(centred, cluster, int(cluster.max()) + 1)
    return np.asarray(np.fmax(np.vecdot(totals, totals) / np.vecdot(centred, centred), 1))
