"""The regression that a plan calls for: its treatment, outcome and controls."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.rows import Rows
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.tables.dataset import Dataset

_FEWEST_SPARE_ROWS = 2  # A judgement: one residual is too little for an interval.


class Design(Rows):
    """The rows and columns of one plan."""

    def __init__(self, plan: Plan, dataset: Dataset, controls: Iterable[Term] | None = None) -> None:
        """``controls`` replaces the plan's controls and added lags."""
        self.plan = plan
        self.dataset = dataset
        self.treatment = plan.question.treatment
        self.outcome = Term(plan.question.outcome)
        for name in (*plan.question.treatment_names, self.outcome.name):
            if name in dataset.levels:
                raise DataError(
                    f"'{name}' is a category, but this method needs numbers for treatment and outcome.",
                    "Code it as 0 and 1.",
                )
        terms = (*plan.controls, *plan.added_lags) if controls is None else controls
        self.controls = tuple(term for term in terms if not self._is_the_unit(term.name))
        super().__init__(
            plan.graph,
            dataset,
            (*self.treatment, *self.controls),
            plan.errors,
            errors_are_chosen=bool(plan.options.errors),
            period_effects=plan.options.period_effects,
        )

    @cached_property
    def width(self) -> int:
        """How many columns the controls and the treatment make."""
        controls = self.features(self.dataset, self.controls)
        return sum(len(feature.names) for feature in controls) + len(self.treatment)

    @property
    def spare_rows(self) -> int:
        """How many more rows there are than coefficients."""
        return self.rows - self.width - (self.effects.count if self.rows else 1)

    @cached_property
    def shaped_controls(self) -> tuple[Term, ...]:
        """The controls that need not act linearly, each with its added lag.

        Those are a series' latest term and the outcome's own causes. The rest of a window is there to
        block paths into earlier treatment, and offering it curves too would only invite overfitting.
        """
        given = self.plan.controls
        latest = dict(sorted(given, reverse=True))
        shaped = set(self.plan.graph.parents(self.outcome.name)).intersection(given).union(latest.items())
        return tuple(t for t in self.controls if t in shaped or Term(t.name, t.lag - 1) in shaped)

    @cached_property
    def curved_controls(self) -> tuple[Term, ...]:
        """The controls that could have a curve: trends, and numbers with more than two values."""

        def can_curve(name: str) -> bool:
            if not self.is_one_number(name):
                return False
            values = self.series(self.dataset, name)[0]
            return bool(((values != values.min()) & (values != values.max())).any())

        names = set(filter(can_curve, {term.name for term in self.shaped_controls}))
        return tuple(term for term in self.shaped_controls if term.name in names)

    def require_enough_rows(self) -> None:
        if self.spare_rows < _FEWEST_SPARE_ROWS:
            lost = self.dataset.rows - self.rows
            raise DataError(
                f"Too few rows: {counted(self.rows, 'row')}"
                + (f" (after {lost:,} without the history that lags need)" if lost else "")
                + f" cannot give {counted(self.rows - self.spare_rows, 'coefficient')} and an interval.",
                f"It takes at least {self.rows - self.spare_rows + _FEWEST_SPARE_ROWS:,}. "
                f"Add data{self.plan.ways_to_fewer_terms}.",
            )

    def matrix(self, chunk: Dataset, extra: Sequence[Feature] = ()) -> Matrix:
        """The controls, any extra columns, the treatment and the outcome, in that order."""
        ends = self.features(chunk, (*self.treatment, self.outcome))
        return self.stack(chunk, [*self.features(chunk, self.controls), *extra, *ends])

    def contrasts(self, explain: bool) -> tuple[list[str], Floats]:
        """Sums of the treatment's coefficients: the whole effect, then, to explain it, its labelled parts."""
        parts = self._parts() if explain and len(self.treatment) > 1 else {}
        return list(parts), np.array([np.ones(len(self.treatment)), *parts.values()])

    def _parts(self) -> dict[str, Mask]:
        """The terms of each of several treatments, and the same-period term of each that has lags."""
        names = np.array([term.name for term in self.treatment])
        is_current = np.array([term.lag == 0 for term in self.treatment])
        parts = {}
        for name in self.plan.question.treatment_names:
            own = names == name
            if not own.all():
                parts[name] = own
            if own.sum() > 1 and (own & is_current).any():
                parts["same period" if own.all() else f"{name}, same period"] = own & is_current
        return parts

    def _is_the_unit(self, name: str) -> bool:
        """A control that names the units adds nothing to the unit effects."""
        data = self.dataset
        if data.unit is None or data.levels.get(name) != data.unit_labels:
            return False
        return bool((data.columns[name] == data.unit).all())
