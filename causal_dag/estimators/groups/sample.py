"""A plan's treated and untreated rows, with their controls: what matching and weighting start from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from causal_dag.core.limits import require_memory
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.design import Design
from causal_dag.estimators.estimates import Estimates, by_chunks, replications_of
from causal_dag.estimators.groups.censoring import Censoring
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.row_weights import row_weights
from causal_dag.estimators.terms import term_features
from causal_dag.graph.notation import Term
from causal_dag.learning.basis import with_intercept
from causal_dag.learning.sample import MOST_INDICATORS, Control, Sample
from causal_dag.learning.working_models import WorkingModel, choose_model
from causal_dag.numerics.arrays import Floats, Integers, Mask
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.headers import header_key

_CELLS_IN_A_CHUNK = 200_000  # A judgement: a chunk's working arrays then stay in the cache.


@dataclass(frozen=True)
class Groups:
    """Arrays have a leading replication axis and rows last. Rows are in the table's order, or by unit."""

    design: Design
    chunk: Dataset

    @property
    def plan(self) -> Plan:
        return self.design.plan

    @property
    def among_treated(self) -> bool:
        return self.plan.estimand == "att"

    @cached_property
    def treated(self) -> Mask:
        return np.asarray(self.design.values(self.chunk, self.design.treatment[0]) == 1)

    @cached_property
    def outcome(self) -> Floats:
        """Where it is censored, 0 stands in, and has no weight in any fit."""
        values = self.design.values(self.chunk, self.design.outcome)
        return np.where(self.observed, values, 0) if self.plan.options.censoring_weights else values

    @cached_property
    def observed(self) -> Mask:
        """The rows that have an outcome."""
        return np.asarray(np.isfinite(self.design.values(self.chunk, self.design.outcome)))

    @property
    def uses_own_outcomes(self) -> bool:
        """Whether the target is the treated rows, and their outcomes can stand in for a model of them."""
        return self.among_treated and not self.plan.options.censoring_weights

    @cached_property
    def row_weights(self) -> Floats | None:
        return row_weights(self.design, self.chunk)

    @cached_property
    def censoring(self) -> Censoring | None:
        if not self.plan.options.censoring_weights:
            return None
        causes = self.with_controls((*self.design.controls, *self.plan.by_model.censoring))
        basis = with_intercept(np.concatenate([self.treated[:, None], causes.working_columns], axis=1))
        return Censoring.fit(basis, self.observed, self.weighted(np.ones_like(self.treated)))

    def weighted(self, rows: Floats | Mask) -> Floats | Mask:
        """A choice of rows, or their weights, times any row weights."""
        return rows if self.row_weights is None else rows * self.row_weights

    def outcome_weights(self, rows: Floats | Mask) -> Floats | Mask:
        """The same, times any censoring weights: for all that reads the outcome."""
        return self.weighted(rows) if self.censoring is None else self.weighted(rows) * self.censoring.weights

    @property
    def for_propensity(self) -> "Groups":
        return self.with_controls(self.plan.by_model.propensity)

    @property
    def for_outcome(self) -> "Groups":
        return self.with_controls(self.plan.by_model.outcome)

    def with_controls(self, controls: tuple[Term, ...] | None) -> "Groups":
        """The same rows, with the controls of one working model."""
        if controls is None or controls == self.design.controls:
            return self
        return Groups(_design(self.plan, self.design.dataset, controls), self.chunk)

    @property
    def cluster(self) -> Integers | None:
        """Each row's unit, as sorted codes of shape (rows,). None for independent rows."""
        return self.design.axes.unit

    @cached_property
    def unit_is_control(self) -> bool:
        return bool(unit_controls(self.plan, self.design.dataset))

    def labels(self, term: Term) -> tuple[str, ...]:
        """Those of a category. Numbers and sets have none."""
        return () if self.is_set(term) else tuple(self.chunk.levels.get(term.name, ()))

    def is_set(self, term: Term) -> bool:
        return self.plan.graph.details(term.name).type == "set"

    def codes(self, term: Term) -> Integers:
        return self.design.values(self.chunk, term).astype(np.int64)

    @cached_property
    def high_cardinality(self) -> tuple[Term, ...]:
        """The categories with too many labels for indicator columns."""
        return tuple(term for term in self.design.controls if len(self.labels(term)) > MOST_INDICATORS)

    @cached_property
    def column_names(self) -> dict[Term, list[str]]:
        """The other controls, each with the names of its `columns`."""
        terms = (term for term in self.design.controls if term not in self.high_cardinality)
        return {term: list(self.design.feature(self.chunk, term).names) for term in terms}

    @cached_property
    def spans(self) -> dict[Term, slice]:
        """Where each control stands among the `columns`."""
        spans = {}
        start = 0
        for term in self.design.controls:
            stop = start + len(self.column_names.get(term, ()))
            spans[term] = slice(start, stop)
            start = stop
        return spans

    @property
    def width(self) -> int:
        return sum(map(len, self.column_names.values()))

    @cached_property
    def columns(self) -> Floats:
        """Shape (replications, columns, rows): numbers, indicators of later labels, and segments."""
        shape = self.chunk.replications, self.width, self.design.rows
        require_memory(32 * int(np.prod(shape)), f"A table of {shape[1]:,} covariates", "Use fewer controls.")
        if not self.column_names:
            return np.empty(shape)
        return self.design.stack(self.chunk, self.design.features(self.chunk, tuple(self.column_names))).raw()

    @cached_property
    def working_columns(self) -> Floats:
        """The `columns`, and then the powers and products that were asked for."""
        features = term_features(self.design, self.chunk)
        if not features:
            return self.columns
        terms = self.design.stack(self.chunk, features)
        job = f"{flag('terms')} of {terms.width:,} columns"
        require_memory(32 * terms.width * self.outcome.size, job, "Use fewer.")
        return np.concatenate([self.columns, terms.raw()], axis=1)

    @cached_property
    def sample(self) -> Sample:
        """The same rows, as the working models take them."""
        return Sample(
            columns=self.working_columns,
            controls=[self._control(term) for term in self.design.controls],
            treated=self.treated,
            outcome=self.outcome,
            cluster=self.cluster,
            treatment_name=self.design.treatment[0].name,
            among_treated=self.among_treated,
            trim=self.plan.options.trim,
        )

    @cached_property
    def propensity_model(self) -> WorkingModel:
        return choose_model(self.plan.options, "propensity", self.sample)

    @cached_property
    def outcome_model(self) -> WorkingModel:
        return choose_model(self.plan.options, "outcome", self.sample)

    @cached_property
    def table_rows(self) -> Integers:
        """Where each row stands among the data rows of the user's table, from 0."""
        rows = self.chunk.source_rows if self.chunk.source_rows is not None else np.arange(self.chunk.rows)
        return rows[self.design.positions(slice(0, self.design.rows))]

    def replication(self, number: int) -> "Groups":
        """A batch of that one alone."""
        if self.chunk.replications == 1:
            return self
        return Groups(self.design, replications_of(self.chunk, slice(number, number + 1)))

    def _control(self, term: Term) -> Control:
        labels = len(self.labels(term))
        codes = self.codes(term) if labels else None
        return Control(term.name, self.columns[:, self.spans[term]], codes, labels, self.is_set(term))


def unit_controls(plan: Plan, dataset: Dataset) -> list[str]:
    """The controls that name the units: by their labels, or by being the column of units."""
    if dataset.unit is None:
        return []
    others = Design(plan, dataset, plan.controls).controls
    header = header_key(dataset.unit_column or "")
    return [
        term.name
        for term in plan.controls
        if term not in others or header_key(plan.graph.details(term.name).column or term.name) == header
    ]


def fit_groups(plan: Plan, dataset: Dataset, fit: Callable[[Groups], Estimates]) -> Estimates:
    """Run a method over a batch, a chunk of replications at a time."""
    for name in unit_controls(plan, dataset):  # Even if they are numbers, they are only labels.
        codes = np.broadcast_to(np.asarray(dataset.unit, float), dataset.columns[name].shape)
        columns = {**dataset.columns, name: codes}
        levels = {**dataset.levels, name: dataset.unit_labels}
        dataset = replace(dataset, columns=columns, levels=levels)
    design = _design(plan, dataset, plan.controls)
    if plan.options.weights_rows or plan.options.separates_controls:
        _require_suitable_models(Groups(design, dataset))

    def fit_chunk(chunk: Dataset) -> Estimates:
        try:
            return fit(Groups(design, chunk))
        except DataError:
            if dataset.replications == 1:
                raise
            return Estimates.failed(chunk.replications)

    return by_chunks(dataset, fit_chunk, rows=_CELLS_IN_A_CHUNK // (Groups(design, dataset).width + 2))


def _design(plan: Plan, dataset: Dataset, controls: tuple[Term, ...]) -> Design:
    design = Design(plan, dataset, controls)
    design.controls = controls  # With no unit effects, a control that names the units is still needed.
    return design


def _require_suitable_models(groups: Groups) -> None:
    plan = groups.plan
    options = plan.options
    for term in groups.with_controls((*plan.controls, *plan.by_model.censoring)).high_cardinality:
        raise OptionError(
            f"'{term.name}' has {len(groups.labels(term)):,} labels, too many for {options.weight_flags}.",
            f"Group them into {MOST_INDICATORS} or fewer.",
        )
    learners = (options.learner, options.propensity_learner, options.outcome_learner)
    is_plain = all(each in (None, "linear") for each in learners) and options.folds in (None, 1)
    if options.weights_rows and not is_plain:
        raise OptionError(
            f"Only the linear learner, with no folds, can honour {options.weight_flags}.",
            f"Name no learner and no folds. For curves, use the default method or {flag('terms')}.",
        )
