"""The regression that a plan calls for: its treatment, outcome and controls."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import starmap

import numpy as np

from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.rows import Rows
from causal_dag.graph.checking import Check
from causal_dag.graph.notation import Term
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.matrix import Feature, Matrix
from causal_dag.tables.dataset import Dataset

FEWEST_CLUSTERS = 5  # A judgement: fewer units are strata, and no sample of clusters.
# Matched pairs and other small blocks. These are judgements, which tests/audience/test_blocks.py checks.
LARGEST_BLOCK = 6
FEWEST_BLOCKS = 4
# Where whole units are treated, a search for curves in their traits would fit each unit's own shock.
_FEWEST_UNITS_FOR_CURVES = 1000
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
        self.controls = tuple(term for term in terms if not _is_the_unit(dataset, term.name))
        is_by_unit = compares_units(plan, dataset)
        if is_by_unit:
            self.controls = tuple(
                term for term in self.controls if not _names_units(plan, dataset, term.name)
            )
        super().__init__(
            plan.graph,
            dataset,
            (*self.treatment, *self.controls),
            plan.errors,
            errors_are_chosen=bool(plan.options.errors) or is_by_unit,
            is_by_unit=is_by_unit,
            unit_effects=not is_by_unit,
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
        shaped = (
            set(self.plan.graph.parents(self.outcome.name))
            .intersection(given)
            .union(starmap(Term, latest.items()))
        )
        data = self.dataset
        if (
            (self.plan.method == "auto" or self.plan.traits.is_matching)
            and not self.unit_effects
            and len(data.unit_labels) < _FEWEST_UNITS_FOR_CURVES
        ):
            shaped = {term for term in shaped if not _is_constant_in_units(data, term.name)}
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


def compares_units(plan: Plan, data: Dataset) -> bool:
    """Whether whole units are treated, as in a cluster trial. Unit effects would absorb the treatment.

    The errors are then clustered by unit. Where the graph needs the unit as a control, it stays one.
    """
    if data.unit is None or len(data.unit_labels) < FEWEST_CLUSTERS or plan.options.period_effects:
        return False
    others = tuple(term for term in plan.controls if not _names_units(plan, data, term.name))
    if plan.graph.max_lag or not all(
        _is_constant_in_units(data, name) for name in plan.question.treatment_names
    ):
        return False
    return others == plan.controls or Check(plan.graph, plan.question, others).valid


def _is_constant_in_units(data: Dataset, name: str) -> bool:
    values = data.columns.get(name)
    if values is None or data.unit is None:
        return False
    example = np.zeros(len(data.unit_labels), np.int64)
    example[data.unit] = np.arange(data.rows)
    rows = example[data.unit]
    # The first replication settles most cases, at a fraction of the work.
    return bool((values[0] == values[0, rows]).all() and (values == values[:, rows]).all())


def _names_units(plan: Plan, data: Dataset, name: str) -> bool:
    return name == plan.graph.unit or _is_the_unit(data, name)


def _is_the_unit(data: Dataset, name: str) -> bool:
    """A control that names the units adds nothing to the unit effects."""
    if data.unit is None or data.levels.get(name) != data.unit_labels:
        return False
    return bool((data.columns[name] == data.unit).all())
