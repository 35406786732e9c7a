"""An effect estimated from one table."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import Plottable, presenter
from causal_dag.errors import OptionError
from causal_dag.estimators.curves.response import Curve, Response, Roas
from causal_dag.estimators.curves.terms import fits_curves, unused_curve_notes
from causal_dag.estimators.details import SecondOpinion
from causal_dag.estimators.estimates import Estimates, FitSummary, IntervalEstimate
from causal_dag.estimators.fitting import fit, fit_batch
from causal_dag.estimators.groups.evidence import Evidence
from causal_dag.estimators.planning import Plan, SharedFits
from causal_dag.graph.options import MEDIATION_EFFECTS
from causal_dag.graph.question import Question, unit_notes
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.media import with_gaps_bridged

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(HasNotes, Plottable):
    """An effect, with its interval and the naive figure beside it.

    `plot` draws the balance and overlap of two groups, or a fitted response curve.

    Attributes
    ----------
    value, std_error : float
        The effect and its standard error. `meaning` says what it is the effect of.
    interval : (float, float)
        The confidence interval, at `level`. With a weak instrument its ends may be infinite.
    naive, naive_std_error : float
        Least squares with no controls. Beside matching or weighting, the difference of means. NaN for a
        scenario, and for a natural or controlled effect.
    naive_interval : (float, float)
    notes : tuple of str
        What a reader should know. `coded_notes` has the same as codes and facts.
    plan : Plan
        The question, controls and options.
    fit_summary : FitSummary
        What the method fitted.
    dataset : Dataset
        The columns that were read.
    second_opinions : tuple of SecondOpinion
        DoWhy's and pgmpy's answers, where ``crosscheck`` asked for them.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/paid_search.yaml")
    >>> fit = cd.estimate(model, model.sample(500, seed=1), method="regression", level=0.9)
    >>> fit.meaning
    'change in sales per extra unit of paid_search'
    >>> fit.level, fit.n, fit.biased
    (0.9, 500, False)
    """

    presented_by = "estimates.estimate"

    value: float
    std_error: float
    interval: tuple[float, float]
    naive: float
    naive_std_error: float
    naive_interval: tuple[float, float]
    coded_notes: tuple[Note, ...]
    plan: Plan
    fit_summary: FitSummary
    dataset: Dataset = field(compare=False)
    second_opinions: tuple[SecondOpinion, ...] = ()

    @property
    def effect(self) -> IntervalEstimate:
        """The value, standard error and interval together."""
        return IntervalEstimate(self.value, self.std_error, self.interval)

    @property
    def question(self) -> Question:
        """The effect that `value` is. With a curve, it may count more lags than the plan's."""
        return self.response.question if self.response else self.plan.question

    @property
    def level(self) -> float:
        """The confidence level of every interval."""
        return self.plan.options.level

    @property
    def method(self) -> str:
        """The method's name."""
        return self.plan.method

    @property
    def estimand(self) -> str:
        """Whose effect it is: ``"ate"`` or ``"att"`` as asked, unless the method could only give another."""
        return self.fit_summary.estimand or self.plan.estimand

    @property
    def meaning(self) -> str:
        """The estimand in words."""
        return str(presenter(self.presented_by).meaning(self))

    @property
    def adjustment(self) -> frozenset[str]:
        """The controls, without any lags that the method added."""
        return self.plan.adjustment

    @property
    def n(self) -> int:
        """The rows in the fit, without those that only supply lags."""
        return self.fit_summary.rows

    @property
    def biased(self) -> bool:
        """Whether the graph says that these controls are not valid."""
        return not self.plan.valid

    @property
    def parts(self) -> dict[str, IntervalEstimate]:
        """Each treatment's share of a joint effect, and the same-period share of a long-run one.

        For a natural effect: the direct, the indirect and the total effect, by their names.
        """
        return dict(self.fit_summary.parts)

    @property
    def response(self) -> Response | None:
        """The fitted curves and their returns, where the graph declares any."""
        return self.fit_summary.details if isinstance(self.fit_summary.details, Response) else None

    @property
    def roas(self) -> dict[str, Roas]:
        """Same-period, long-run, marginal and average returns, for each treatment with a fitted curve."""
        return dict(self.response.roas) if self.response else {}

    @property
    def curves(self) -> dict[str, Curve]:
        """The parameters of each adstock and saturation in the fit."""
        return dict(self.response.curves) if self.response else {}

    @property
    def evidence(self) -> Evidence | None:
        """The balance and overlap, where two groups were matched or weighted."""
        return self.fit_summary.details if isinstance(self.fit_summary.details, Evidence) else None

    @property
    def balance(self) -> "pd.DataFrame":
        """For each covariate, how the groups differ before and after matching or weighting."""
        return self._required_evidence("balance table").balance_frame()

    @property
    def weights(self) -> "pd.DataFrame":
        """Each row's weight. ``row`` is its position in the table, from 0."""
        return self._required_evidence("weights").weights_frame()

    @property
    def pairs(self) -> "pd.DataFrame":
        """Each ``row`` with its ``match``, as positions in the table, from 0."""
        return self._required_evidence("pairs").pairs_frame()

    def to_statsmodels(self) -> Any:
        """Fit the same regression in statsmodels.

        Returns
        -------
        statsmodels results
            In least squares, the treatment's coefficients add up to `value`. Such results keep no
            confidence level, so ask them for ``conf_int(alpha=1 - fit.level)``.

        Raises
        ------
        OptionError
            If statsmodels has no counterpart of the fit.
        """
        summary = None if self.response else fit(self.plan, self.dataset, explain=True).fit_summary
        if summary is None or summary.statsmodels is None:
            raise OptionError(f"The method '{self.method}' has no counterpart in statsmodels.")
        return summary.statsmodels()

    def _required_evidence(self, wanted: str) -> Evidence:
        if self.evidence is None:
            raise OptionError(
                f"This estimate has no {wanted}, as it did not match or weight two groups.",
                "For a treatment with two values, use a method such as propensity_matching.",
            )
        return self.evidence


def estimate_once(plan: Plan, dataset: Dataset, shared: SharedFits | None = None) -> Estimate:
    """Fit real data, which have one replication."""
    estimates = fit(plan, dataset, explain=True, shared=shared)
    summary = estimates.fit_summary
    assert summary is not None
    effect = estimates.first()
    naive = summary.details.naive() if isinstance(summary.details, Evidence) else _naive(plan, dataset)
    units = () if fits_curves(plan) else unit_notes(plan.graph, plan.question)
    of_table = with_gaps_bridged(dataset.notes) if fits_curves(plan) else dataset.notes
    return Estimate(
        value=effect.value,
        std_error=effect.std_error,
        interval=effect.interval,
        naive=naive.value,
        naive_std_error=naive.std_error,
        naive_interval=naive.interval,
        coded_notes=(*units, *plan.notes, *unused_curve_notes(plan), *summary.notes, *of_table),
        plan=plan,
        # The hand-over holds the whole design matrix, which a result should not keep.
        fit_summary=replace(summary, statsmodels=None),
        dataset=dataset,
    )


def _naive(plan: Plan, dataset: Dataset) -> IntervalEstimate:
    """Least squares with no controls, but with the plan's errors and any unit and period effects."""
    if plan.question.scenario or plan.question.effect in MEDIATION_EFFECTS:
        return Estimates.failed(1).first()  # No plain regression even tries to answer these.
    errors = plan.options.errors if plan.method == "regression" else plan.errors
    options = replace(plan.options, terms=(), errors=errors)
    bare = replace(plan, options=options, method="regression", controls=(), added_lags=(), estimand="ate")
    return fit_batch(bare, dataset).first()
