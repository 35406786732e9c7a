"""The evidence behind a comparison of two groups: balance, overlap, sizes and who was left out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.errors import OptionError
from causal_dag.estimators.estimates import IntervalEstimate, interval_estimate
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.groups.weights import GroupWeights
from causal_dag.estimators.methods import METHODS
from causal_dag.graph.notation import format_terms
from causal_dag.learning.balance import Balance, Covariate, effective_size, measure_balance
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.rounding import snapped
from causal_dag.numerics.variances import standard_errors

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class GroupSize:
    rows: int
    used: int
    dropped: int
    effective: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """How alike a method made the treated and the untreated rows of one table.

    What only a table, a picture or an export needs is worked out when it is asked for.

    Attributes
    ----------
    groups : Groups
        The rows and their controls.
    comparison : GroupWeights
        The weights, the propensity, the dropped rows and any pairs.
    """

    groups: Groups
    comparison: GroupWeights

    @property
    def treated(self) -> Mask:
        return np.asarray(self.groups.treated[0])

    @property
    def target(self) -> Mask:
        """The rows whose effect was asked for."""
        return self.treated | (not self.groups.among_treated)

    @property
    def propensity(self) -> Floats:
        return self.comparison.propensity

    @property
    def models_outcome(self) -> bool:
        """Whether a model of the outcome makes up for the imbalance that is left."""
        plan = self.groups.plan
        method = METHODS[plan.method]
        return method.models_outcome or (method.is_matching and plan.options.corrects_bias)

    @cached_property
    def balance(self) -> Balance:
        covariates = list(_covariates(self.groups))
        weights = self.comparison.weights
        return measure_balance(covariates, self.treated, weights, among_treated=self.groups.among_treated)

    @cached_property
    def significant_gaps(self) -> list[int]:
        """The entries of the balance that still differ by more than chance explains."""
        return self.balance.significant_gaps(self.groups.cluster)

    @cached_property
    def dropped(self) -> Mask:
        return np.asarray(np.any([np.zeros_like(self.treated), *self.comparison.dropped.values()], axis=0))

    @cached_property
    def dropped_against_kept(self) -> Balance | None:
        """Within the target: its dropped rows as the first group, and the rest as the second."""
        rows = self.target
        dropped = self.dropped[rows]
        if not dropped.any() or dropped.all():
            return None
        covariates = [replace(each, values=each.values[rows]) for each in _covariates(self.groups)]
        return measure_balance(covariates, dropped, np.ones(len(dropped)), among_treated=False)

    @cached_property
    def sizes(self) -> tuple[GroupSize, GroupSize]:
        """Of the treated, and of the untreated."""

        def size(rows: Mask) -> GroupSize:
            weights = self.comparison.weights[rows]
            return GroupSize(
                rows=len(weights),
                used=int(np.count_nonzero(weights)),
                dropped=int(np.count_nonzero(self.dropped & rows)),
                effective=float(effective_size(weights)),
            )

        return size(self.treated), size(~self.treated)

    def naive(self) -> IntervalEstimate:
        """The plain difference of means. Units are clusters for its error, and nothing more."""
        plan = self.groups.plan
        outcome = self.groups.outcome[0]
        group = self.treated.astype(np.intp)
        weights = self.groups.weighted(self.groups.observed)[0]
        totals = np.bincount(group, weights, 2)
        means = np.bincount(group, outcome * weights, 2) / totals
        share = weights / totals[group]
        influence = Influence(
            weights=np.where(self.treated, share, -share)[None, None],
            residuals=(outcome - means[group])[None],
            leverage=share[None],
            residual_df=np.array([np.count_nonzero(weights) - 2.0]),
        )
        with np.errstate(all="ignore"):
            std_errors = standard_errors(plan.errors, influence, self.groups.design.axes)
        return interval_estimate(float(means[1] - means[0]), std_errors, plan.options.level)

    def balance_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.balance.columns()).set_index("covariate")

    def weights_frame(self) -> "pd.DataFrame":
        import pandas as pd

        weights = self.comparison.weights
        treated = self.treated
        treated_size, untreated_size = self.sizes
        scale = np.where(
            treated, treated_size.used / weights[treated].sum(), untreated_size.used / weights[~treated].sum()
        )
        reasons = np.full(len(treated), "", object)
        for reason, rows in self.comparison.dropped.items():
            reasons[rows] = str(reason)
        columns = {
            **self._identities(np.arange(len(treated)), "row", "unit"),
            "treated": treated.astype(np.int64),
            "weight": weights * scale,
            "propensity": self.propensity,
            "dropped": reasons,
        }
        return pd.DataFrame(columns).sort_values("row", kind="stable", ignore_index=True)

    def pairs_frame(self) -> "pd.DataFrame":
        import pandas as pd

        matching = self.comparison.matching
        if matching is None:
            raise OptionError(
                f"The method '{self.groups.plan.method}' weights rows and does not pair them.",
                "Take its weights, or use a matching method.",
            )
        pairs = matching.pairs
        if pairs is None:
            raise OptionError("Tied matches make too many pairs to list.", "Take the weights instead.")
        columns = {
            **self._identities(pairs.row, "row", "unit"),
            **self._identities(pairs.match, "match", "match_unit"),
            "treated": self.treated[pairs.row].astype(np.int64),
            "share": pairs.share,
            "distance": pairs.distance,
        }
        nearness = snapped(pairs.distance, float(pairs.distance.max()))
        order = np.lexsort((columns["match"], nearness, columns["row"]))
        return pd.DataFrame({name: values[order] for name, values in columns.items()})

    def _identities(self, positions: Integers, row: str, unit: str) -> dict[str, Any]:
        """What joins these rows to the user's table."""
        data = self.groups.chunk
        design = self.groups.design
        columns: dict[str, Any] = {row: self.groups.table_rows[positions]}
        if data.unit is not None:
            codes = data.unit[design.positions(slice(0, design.rows))][positions]
            columns[unit] = np.array(data.unit_labels, object)[codes]
        return columns


def _covariates(groups: Groups) -> Iterator[Covariate]:
    design = groups.design
    for term in design.controls:
        if labels := groups.labels(term):
            yield Covariate(format_terms([term])[0], design.values(groups.chunk, term)[0], labels)
        else:
            yield from map(Covariate, groups.column_names[term], groups.columns[0, groups.spans[term]])
