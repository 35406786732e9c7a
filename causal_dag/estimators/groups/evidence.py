"""The evidence behind a comparison of two groups: balance, overlap, sizes and who was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.estimates import FitSummary, IntervalEstimate
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.groups.weights import GroupWeights
from causal_dag.graph.notation import format_terms
from causal_dag.learning.balance import Balance, Covariate, effective_size, measure_balance
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.numerics.least_squares import Influence
from causal_dag.numerics.variances import standard_errors
from causal_dag.reporting.groups.evidence import evidence_notes

if TYPE_CHECKING:
    import pandas as pd

    from causal_dag.reporting.render.plots import Plot


@dataclass(frozen=True)
class Size:
    """Of one group."""

    rows: int
    used: int
    dropped: int
    effective: float


@dataclass(frozen=True, eq=False)
class Evidence:
    """For one replication. What only a table, a picture or an export needs is worked out when asked for."""

    groups: Groups
    comparison: GroupWeights

    @property
    def treated(self) -> Mask:
        return np.asarray(self.groups.treated[0])

    @property
    def among_treated(self) -> bool:
        return self.groups.plan.estimand == "att"

    @cached_property
    def balance(self) -> Balance:
        covariates = list(_covariates(self.groups))
        weights = self.comparison.weights
        return measure_balance(covariates, self.treated, weights, among_treated=self.among_treated)

    @cached_property
    def plain_gaps(self) -> list[int]:
        """The entries of the balance that still differ by more than chance explains."""
        return self.balance.beyond_chance(self.groups.cluster)

    @property
    def is_matching(self) -> bool:
        return self.groups.plan.method.endswith("matching")

    @cached_property
    def reasons(self) -> dict[str, Mask]:
        """The dropped rows, each under the first reason that it has."""
        reasons = {}
        seen = np.zeros(len(self.treated), bool)
        for reason, rows in self.comparison.dropped.items():
            if (fresh := rows & ~seen).any():
                reasons[reason] = fresh
                seen = seen | fresh
        return reasons

    @cached_property
    def dropped(self) -> Mask:
        return np.asarray(np.any([np.zeros_like(self.treated), *self.reasons.values()], axis=0))

    @property
    def target(self) -> Mask:
        """The rows whose effect was asked for."""
        return self.treated | (not self.among_treated)

    @cached_property
    def dropped_against_kept(self) -> Balance | None:
        """Within the target: its dropped rows as the first group, and the rest as the second."""
        rows = self.target
        if not (lost := self.dropped[rows]).any() or lost.all():
            return None
        covariates = [Covariate(c.name, c.values[rows], c.labels) for c in _covariates(self.groups)]
        return measure_balance(covariates, lost, np.ones(len(lost)), among_treated=False)

    @cached_property
    def sizes(self) -> dict[str, Size]:
        def size(rows: Mask) -> Size:
            weights = self.comparison.weights[rows]
            dropped = int(np.count_nonzero(self.dropped & rows))
            return Size(len(weights), int(np.count_nonzero(weights)), dropped, effective_size(weights))

        return {"treated": size(self.treated), "control": size(~self.treated)}

    @cached_property
    def propensity(self) -> Floats | None:
        """The method's own, or one fitted for the overlap plot. None if there is no such fit."""
        from causal_dag.estimators.groups.nuisance import propensity

        if self.comparison.propensity is not None:
            return self.comparison.propensity
        try:
            with np.errstate(all="ignore"):
                fitted: Floats = propensity(self.groups)[0]
        except DataError:
            return None
        return None if np.isnan(fitted).any() else fitted

    def naive(self) -> IntervalEstimate:
        """The plain difference of means. Units are clusters for its error, and nothing more."""
        treated = self.treated
        outcome = self.groups.outcome[0]
        own = treated.astype(np.intp)
        counts = np.bincount(own, minlength=2)
        means = np.bincount(own, outcome, 2) / counts
        share = (1 / counts)[own]
        influence = Influence(
            np.where(treated, share, -share)[None, None],
            (outcome - means[own])[None],
            share[None],
            np.array([len(own) - 2.0]),
        )
        with np.errstate(all="ignore"):
            found = standard_errors(self.groups.plan.errors, influence, self.groups.design.axes)
        value = float(means[1] - means[0])
        margin = found.margin().item()
        return IntervalEstimate(value, found.std_error.item(), (value - margin, value + margin))

    def balance_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.balance.columns()).set_index("covariate")

    def weights_frame(self) -> "pd.DataFrame":
        import pandas as pd

        weights = self.comparison.weights
        treated = self.treated
        sizes = self.sizes
        scales = [
            sizes[g].used / weights[rows].sum() for g, rows in (("treated", treated), ("control", ~treated))
        ]
        columns = self._identities(np.arange(len(treated)), "row", "unit")
        columns |= {"treated": treated.astype(np.int64), "weight": weights * np.where(treated, *scales)}
        if self.comparison.propensity is not None:
            columns["propensity"] = self.comparison.propensity
        reason = sum((code * rows for code, rows in enumerate(self.reasons.values(), 1)), 0 * treated)
        columns["dropped"] = np.array(["", *self.reasons], object)[reason]
        return pd.DataFrame(columns).sort_values("row", ignore_index=True)

    def pairs_frame(self) -> "pd.DataFrame":
        import pandas as pd

        if (links := self.comparison.links) is None:
            if self.is_matching:
                raise OptionError("Tied matches make too many pairs to list.", "Take the weights instead.")
            raise OptionError(
                f"The method '{self.groups.plan.method}' weights rows and does not pair them.",
                "Take its weights, or use a matching method.",
            )
        columns = self._identities(links.row, "row", "unit") | self._identities(
            links.match, "match", "match_unit"
        )
        columns |= {"treated": self.treated[links.row].astype(np.int64)}
        columns |= {"share": links.share, "distance": links.distance}
        return pd.DataFrame(columns).sort_values(["row", "distance", "match"], ignore_index=True)

    def plot(self, panels: Sequence[str] = ("balance", "overlap")) -> "Plot":
        from causal_dag.reporting.groups.plots import draw_evidence

        return draw_evidence(self, panels)

    def fields(self) -> dict[str, Any]:
        columns = self.balance.columns()
        links = self.comparison.links
        gaps = np.abs(self.balance.differences[1])
        lost = self.dropped_against_kept
        return {
            "n_treated": self.sizes["treated"].used,
            "n_controls": self.sizes["control"].used,
            "n_links": None if links is None else len(links.row),
            "n_dropped": int(self.dropped.sum()),
            "effective_sample_size": {group: size.effective for group, size in self.sizes.items()},
            "group_rows": {group: size.rows for group, size in self.sizes.items()},
            "dropped": [
                {
                    "reason": why,
                    "treated": (rows & self.treated).sum(),
                    "control": (rows & ~self.treated).sum(),
                }
                for why, rows in self.reasons.items()
            ],
            "dropped_smd": dict(zip(lost.names, lost.differences[0], strict=True)) if lost else {},
            "balanced": not self.balance.uneven_means(),
            "max_abs_smd": gaps.max(initial=0),
            "mean_abs_smd": gaps.sum() / max(len(gaps), 1),
            "balance": [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)],
        }

    def _identities(self, positions: Integers, row: str, unit: str) -> dict[str, Any]:
        """What joins these rows to the user's table."""
        data = self.groups.chunk
        design = self.groups.design
        columns: dict[str, Any] = {row: self.groups.table_rows[positions]}
        if data.unit is not None:
            codes = data.unit[design.positions(slice(0, design.rows))][positions]
            columns[unit] = np.array(data.unit_labels, object)[codes]
        return columns


def describe(
    groups: Groups,
    comparison: GroupWeights,
    description: str,
    errors: str,
    notes: Sequence[str] = (),
    estimand: str | None = None,
    scope: str | None = None,
) -> FitSummary:
    """The account of a method that compares groups, for one replication.

    ``scope`` says whose effect it is, as in "averaged over the overlap population", and ends the headline.
    A method that drops rows of the target must give one.
    """
    evidence = Evidence(groups, comparison)
    return FitSummary(
        groups.design.rows,
        description,
        errors,
        notes=[*evidence_notes(evidence), *notes],
        estimand=estimand,
        scope=scope,
        evidence=evidence,
    )


def _covariates(groups: Groups) -> Iterator[Covariate]:
    design = groups.design
    chunk = groups.chunk
    for term in design.controls:
        if term.name in chunk.levels and groups.plan.graph.details(term.name).type != "set":
            yield Covariate(format_terms([term])[0], design.values(chunk, term)[0], chunk.levels[term.name])
        else:
            feature = design.feature(chunk, term)
            columns = feature.values(slice(0, design.rows)).reshape(len(feature.names), design.rows)
            yield from map(Covariate, feature.names, columns)
