"""One replication's rows, as the columns of each step."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted
from causal_dag.errors import DataError
from causal_dag.estimators.planning import Plan
from causal_dag.estimators.rows import Rows
from causal_dag.estimators.sequential.dropout import censoring_weights
from causal_dag.graph.notation import Term
from causal_dag.graph.sequential import last_step_suffices
from causal_dag.learning.sieve import Factors
from causal_dag.numerics.arrays import Floats, is_binary
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.numbers.columns import baselines

_ROWS_FOR_A_COLUMN = 3  # A judgement: with fewer, the residuals are too few for an interval.


class Sample:
    """Arrays have the shape (rows,)."""

    def __init__(self, plan: Plan, rows: Rows, chunk: Dataset) -> None:
        self.plan = plan
        self.steps = plan.steps
        self.rows = rows
        self.size = rows.rows
        self.treatments = {term for step in plan.steps for term in step.treatments}
        # The treatments with two labels, of which one is plainly the control. They serve as 0/1 too.
        self.coded = {name for name, _ in self.treatments if _has_control(chunk.levels.get(name, ()))}
        # A natural effect's second step adds the mediators to the first one's history.
        added = {*plan.steps[-1].history} - {*plan.steps[0].history}
        self.mediators = added if plan.question.is_natural else set()
        # A mean at one dose needs a closer curve than an average slope does.
        self._dosed = _set_to_one_dose(plan)
        self.cluster = rows.axes.unit
        self._chunk = reduce(_control_first, self.coded, chunk)
        self.labels = self._chunk.levels
        self._factors: dict[Term, list[Factors]] = {}
        self.outcome = self.values(Term(plan.question.outcome))
        self._require_usable()
        self.weights, self.dropout_notes = censoring_weights(plan, rows, self._chunk)

    def values(self, term: Term) -> Floats:
        """A category's are the positions of its labels."""
        values: Floats = self.rows.values(self._chunk, term)[0]
        return values

    def levels(self, term: Term) -> int | None:
        """How many values a category or a 0/1 node has. None for an amount."""
        if term.name in self.labels:
            return len(self.labels[term.name])
        return 2 if is_binary(self.values(term)) else None

    def columns(self, terms: Iterable[Term]) -> list[Factors]:
        """One for a number, and for a category one for each label after the first."""
        found = []
        for term in terms:
            if term not in self._factors:
                block = self.rows.feature(self._chunk, term).values(slice(0, self.size))
                columns = np.reshape(1.0 * block, (-1, self.size))
                self._factors[term] = [Factors(each, is_fine=term in self._dosed) for each in columns]
            found += self._factors[term]
        return found

    def as_columns(self, term: Term, values: Floats) -> list[Floats]:
        """What other values of a treatment make of its `columns`."""
        if term.name not in self.labels:
            return [values]
        return [1.0 * (values == position) for position in range(1, len(self.labels[term.name]))]

    def _require_usable(self) -> None:
        outcome = self.plan.question.outcome
        if outcome in self.labels:
            raise DataError(f"The outcome '{outcome}' is a category.", "Code it as 0 and 1.")
        last = self.steps[-1]
        terms = {*last.treatments, *(term for step in self.steps for term in step.predictors)}
        width = 1 + sum(len(feature.names) for feature in self.rows.features(self._chunk, terms))
        if self.size < _ROWS_FOR_A_COLUMN * width <= self._chunk.rows:
            raise DataError(
                f"Too few rows: the steps need {self.rows.depth + 1} periods in a row, with no gap and no "
                f"dropped row, and {self.size:,} of {self._chunk.rows:,} rows end such a run.",
                f"Use a shorter {flag('horizon')}, and number uneven visits 1, 2, 3. If the first visit "
                "starts the treatment, or only the last has an outcome, give each visit's variables nodes "
                "and columns of their own, with one row for each person.",
            )
        if self.size < _ROWS_FOR_A_COLUMN * width:
            raise DataError(
                f"Too few rows: {counted(self.size, 'row')} cannot give {counted(width, 'coefficient')} and "
                "an interval.",
                f"It takes at least {_ROWS_FOR_A_COLUMN * width:,}. Add data, group rare labels, or leave "
                f"out controls with {flag('exclude')}.",
            )
        if not np.isfinite(self.outcome @ self.outcome):
            raise DataError("The outcome's numbers are too large to square.", "State them in larger units.")
        for term in (term for step in self.steps for term in step.treatments):
            if np.ptp(self.values(term)) == 0:
                raise DataError(f"'{term.name}' never varies, so the table cannot show its effect.")


def _set_to_one_dose(plan: Plan) -> set[Term]:
    """The treatments that a scenario sets, that are held at stated values, or that stay at their means."""
    question = plan.question
    order = [term for step in plan.steps for term in step.treatments]
    if question.scenario:
        return set(order)
    if question.is_natural or last_step_suffices(plan.graph, question, plan.steps):
        return set()
    return {*order[1:], *(term for term in order if term.name in dict(question.at))}


def _has_control(labels: tuple[str, ...]) -> bool:
    return len(labels) == 2 and len(baselines(labels)) == 1


def _control_first(data: Dataset, name: str) -> Dataset:
    labels = data.levels[name]
    if labels[0] in baselines(labels):
        return data
    columns = {**data.columns, name: 1 - data.columns[name]}
    return replace(data, columns=columns, levels={**data.levels, name: labels[::-1]})
