"""An effect estimated from one table, and how it describes itself."""

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.core.words import Cell, counted, number
from causal_dag.errors import OptionError
from causal_dag.estimators.curves.response import Curve, Response, Roas, plot_response
from causal_dag.estimators.curves.terms import unused_curve_notes
from causal_dag.estimators.estimates import FitSummary, IntervalEstimate
from causal_dag.estimators.fitting import fit, fit_batch
from causal_dag.estimators.groups.evidence import Evidence
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import format_terms, name_list
from causal_dag.reporting.groups.evidence import (
    evidence_fields,
    evidence_figures,
    evidence_plot,
    evidence_tables,
    imbalance_warning,
)
from causal_dag.reporting.render.report import Report, Table
from causal_dag.tables.cells import quoted
from causal_dag.tables.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd

_ERRORS = {
    "classical": "classical",
    "hc0": "HC0",
    "hc1": "HC1",
    "hc2": "HC2",
    "hc3": "HC3",
    "newey-west": "Newey-West",
    "ewc": "equal-weighted cosine, which allow for persistence",
    "cluster": "clustered by unit (CR1, with the CR2 interval)",
    "cr2": "clustered by unit (CR2)",
}


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(HasNotes, Result):
    value: float
    std_error: float
    interval: tuple[float, float]  # 95%.
    naive: float  # Least squares with no controls; beside matching or weighting, the difference of means.
    naive_std_error: float
    naive_interval: tuple[float, float]
    coded_notes: tuple[Note, ...]
    plan: Plan
    account: FitSummary
    dataset: Dataset = field(compare=False)

    @property
    def method(self) -> str:
        return self.plan.method

    @property
    def level(self) -> float:
        """The confidence level of every interval."""
        return self.plan.options.level

    @property
    def evidence(self) -> Evidence | None:
        """The balance and overlap, where two groups were matched or weighted."""
        return self.account.details if isinstance(self.account.details, Evidence) else None

    @property
    def response(self) -> Response | None:
        """The fitted curves and their returns, where the graph declares any."""
        return self.account.details if isinstance(self.account.details, Response) else None

    @property
    def estimand(self) -> str:
        return self.account.estimand or self.plan.estimand

    @property
    def adjustment(self) -> frozenset[str]:
        return self.plan.adjustment

    @property
    def n(self) -> int:
        """The rows in the fit, without those that only supply lags."""
        return self.account.rows

    @property
    def biased(self) -> bool:
        """Whether the graph says that these controls are not valid."""
        return not self.plan.valid

    @property
    def parts(self) -> dict[str, IntervalEstimate]:
        """Each treatment's share of a joint effect, and the same-period share of a long-run one."""
        return dict(self.account.parts)

    @property
    def meaning(self) -> str:
        """The estimand in words."""
        return self.meaning_for(self.plan.question.outcome)

    def meaning_for(self, outcome: str, arm: str | None = None) -> str:
        """The same with other words for the outcome and the arm, so that several estimates can share it."""
        question = self.plan.question
        arms = self.dataset.arms
        names = name_list(question.treatment_names)
        if self.account.scope and not self.account.evidence:
            change = f"change in {outcome} per extra unit of {names}, {self.account.scope}"
        elif self.plan.is_binary:
            is_one_slope = self.method in ("regression", "spline") or question.horizon or self.curves
            scope = "if that is the same for all rows" if is_one_slope else self._scope
            sides = f"with {names} against without"
            if arms:
                sides = f"under {arm or quoted(arms[0])} against {quoted(arms[1])}"
            change = f"{outcome} {sides}, {scope}"
        else:
            each = "each of " if len(question.treatment_names) > 1 else ""
            change = f"change in {outcome} per extra unit of {each}{names}"
        change += ", with any steps in between held fixed" * (question.effect == "direct")
        return change + (f", summed over lags 0 to {question.horizon}" if question.horizon else "")

    @property
    def roas(self) -> dict[str, Roas]:
        """Same-period, long-run, marginal and average returns, for each treatment with a fitted curve."""
        return dict(self.account.response.roas) if self.account.response else {}

    @property
    def curves(self) -> dict[str, Curve]:
        """The parameters of each adstock and saturation in the fit."""
        return dict(self.account.response.curves) if self.account.response else {}

    @property
    def balance(self) -> "pd.DataFrame":
        """For each covariate, how the groups differ before and after matching or weighting."""
        return self._evidence("balance table").balance_frame()

    @property
    def weights(self) -> "pd.DataFrame":
        """Each row's weight. ``row`` is its position in the table, from 0."""
        return self._evidence("weights").weights_frame()

    @property
    def pairs(self) -> "pd.DataFrame":
        """Each ``row`` with its ``match``, as positions in the table, from 0."""
        return self._evidence("pairs").pairs_frame()

    def plot(self, path: PathLike | None = None) -> Any:
        """Balance and overlap, or the response curve, as a matplotlib figure, also saved to any ``path``."""
        from causal_dag.reporting.render.plots import save_plot

        if self.account.evidence is None:
            return plot_response(self.account.response, path)
        figure = evidence_plot(self.account.evidence)
        if path is not None:
            save_plot(figure, path)
        return figure

    def to_statsmodels(self) -> Any:
        """The same regression as a statsmodels result. The treatment's coefficients add up to `value`."""
        account = fit(self.plan, self.dataset, explain=True).account
        if account is None or account.statsmodels is None:
            raise OptionError(f"The method '{self.method}' has no counterpart in statsmodels.")
        return account.statsmodels()

    def report(self) -> Report:
        low, high = map(number, self.interval)
        figures = f"{number(self.value)} (95% interval {self.account.interval_text or f'{low} to {high}'})"
        evidence = self.account.evidence
        is_for_some = evidence and (self.account.scope or self.estimand != "ate")
        headline = f"The {self.plan.question} is {figures}{f', {self._scope}' if is_for_some else ''}."
        if self.biased:
            headline = f"Biased: these controls give {figures}, which is not the {self.plan.question}."
        if evidence:
            headline += imbalance_warning(evidence)
        label = "Biased" if self.biased else "Long run" if self.plan.question.horizon else "Effect"
        rows = [
            _row(label, IntervalEstimate(self.value, self.std_error, self.interval)),
            *(_row(f"  {name}", part) for name, part in self.parts.items()),
            _row(
                "Naive (no controls)", IntervalEstimate(self.naive, self.naive_std_error, self.naive_interval)
            ),
        ]
        tables = [
            Table("", ("", "Estimate", "Std. error", "95% low", "95% high"), rows),
            *(evidence_tables(evidence) if evidence else ()),
            *self.account.tables,
            Table("", (), [row for row in self._settings() if row[1]]),
        ]
        return Report(
            headline, tables, self.notes, evidence_figures(evidence) if evidence else self.account.figures
        )

    def full_report(self) -> Report:
        from causal_dag.reporting.estimates.estimate import estimate_page

        return estimate_page(self)

    @property
    def _scope(self) -> str:
        everyone = "the rows of those two arms" if self.dataset.arms else "all rows"
        whose = {"att": "the treated", "ate": everyone}.get(self.estimand, "the overlap population")
        return str(self.account.scope or "") or f"averaged over {whose}"

    def _evidence(self, wanted: str) -> "Evidence":
        if self.account.evidence is None:
            raise OptionError(
                f"This estimate has no {wanted}, as it did not match or weight two groups.",
                "For a treatment with two values, use a method such as propensity_matching.",
            )
        return self.account.evidence

    def _settings(self) -> list[tuple[str, str]]:
        account = self.account
        data = self.dataset
        units = "" if data.unit is None else f"{counted(len(data.unit_labels), 'unit')} of {data.unit_column}"
        units += ", and each period" if self.plan.options.period_effects else ""
        only_lags = data.rows - self.n
        return [
            ("Estimand", self.meaning),
            ("Adjusted for", name_list(format_terms(self.plan.controls), most=40) or "nothing"),
            ("Lags added", name_list(format_terms(account.added_lags))),
            ("Clusters" if account.evidence else "Unit effects", units),
            ("Method", f"{self.method}: {account.description}"),
            ("Errors", _ERRORS.get(str(account.errors), str(account.errors))),
            ("Rows", f"{self.n:,}" + (f", and {only_lags:,} more for their lags" if only_lags else "")),
        ]

    def _fields(self) -> dict[str, Any]:
        question = self.plan.question
        account = self.account
        own = (
            "value std_error interval method estimand adjustment naive n notes naive_interval biased meaning"
        )
        return {
            "treatment": format_terms(question.treatment),
            "outcome": question.outcome,
            "effect": question.effect,
            **{key: getattr(self, key) for key in own.split()},
            "model": str(account.description),
            "errors": str(account.errors),
            "added_lags": format_terms(account.added_lags),
            "parts": {name: asdict(part) for name, part in self.parts.items()},
            "dropped_rows": self.dataset.dropped_rows,
            "zero_filled_rows": self.dataset.zero_filled_rows,
            **(evidence_fields(account.evidence) if account.evidence else {}),
            **account.fields,
        }


def estimate_once(plan: Plan, dataset: Dataset) -> Estimate:
    """Fit real data, which have one replication."""
    estimates = fit(plan, dataset, explain=True)
    account = estimates.account
    effect = estimates.first()
    assert account is not None
    plain = replace(plan.options, terms=())
    bare = replace(plan, options=plain, method="regression", controls=(), added_lags=(), estimand="ate")
    naive = account.evidence.naive() if account.evidence else fit_batch(bare, dataset).first()
    return Estimate(
        effect.value,
        effect.std_error,
        effect.interval,
        naive.value,
        naive.std_error,
        naive.interval,
        (*plan.notes, *unused_curve_notes(plan), *account.notes, *dataset.notes),
        plan,
        replace(account, statsmodels=None),  # It holds the whole design, which a result should not keep.
        dataset,
    )


def _row(label: str, part: IntervalEstimate) -> tuple[Cell, ...]:
    return label, part.value, part.std_error, *part.interval
