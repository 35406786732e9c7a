"""Everything about an estimate that the graph and the options settle before any data are seen."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import MOST_CHOICES, DataError, OptionError
from causal_dag.estimators.controls import (
    ModelControls,
    added_lags,
    also_fits_previous_outcome,
    choose_controls,
)
from causal_dag.estimators.methods import METHODS, Method
from causal_dag.estimators.options import CLUSTERED_ERRORS, SERIAL_ERRORS, EstimateOptions
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question
from causal_dag.graph.sequential import Step

# The Bayesian fits to one table, which several plans may then share.
SharedFits = dict[Hashable, Any]


@dataclass(frozen=True)
class Plan:
    """What to fit.

    Attributes
    ----------
    variables : tuple of str
        The nodes whose columns are needed.
    controls : tuple of Term
        What the graph calls for, or the user gave.
    added_lags : tuple of Term
        Further controls, against persistence that the graph leaves out.
    valid : bool
        False only under ``allow_biased``.
    errors : str
        The kind of standard errors, which the data may still replace if the user did not choose it.
    estimand : {"ate", "att"}
    is_binary : bool
        If so, the effect is treated against untreated. If not, it is that of one more unit of every term of
        the question's treatment.
    route : tuple of Term
        The instruments, or the front door's mediators.
    is_joint : bool
        Whether the one model of all channels answers, as in `fit`.
    held : tuple of Term
        What that model's equations hold fixed. The controls are then a valid set for a single regression.
    is_simulated : bool
        Whether it is a study's.
    roas : {"average", "marginal"} or None
        The return that a study asks for, in place of the effect.
    ignores_curves : bool
        Whether the default method is to fit least squares though the graph has curves.
    by_model : ModelControls
        The controls of each working model, where they differ.
    steps : tuple of Step
        For a g-method: the treatments in their order, each with the history that is adjusted for.
    """

    graph: Graph
    options: EstimateOptions
    question: Question
    variables: tuple[str, ...]
    controls: tuple[Term, ...]
    added_lags: tuple[Term, ...]
    valid: bool
    method: str
    errors: str
    estimand: str
    is_binary: bool
    notes: tuple[Note, ...]
    route: tuple[Term, ...] = ()
    is_joint: bool = False
    held: tuple[Term, ...] = ()
    is_simulated: bool = False
    roas: str | None = None
    ignores_curves: bool = False
    by_model: ModelControls = field(default_factory=ModelControls)
    steps: tuple[Step, ...] = ()

    @property
    def traits(self) -> Method:
        """The method's entry in the table of methods."""
        return METHODS[self.method]

    @property
    def adjusted_for(self) -> tuple[Term, ...]:
        """The controls that are really in the fit."""
        return self.held if self.is_joint else self.controls

    @cached_property
    def adjustment(self) -> frozenset[str]:
        return frozenset(format_terms(self.adjusted_for))

    @cached_property
    def carriers(self) -> frozenset[str]:
        """The nodes through which part of the effect passes. The outcome is one if it feeds on its past."""
        graph = self.graph
        if self.is_joint:
            from causal_dag.fitting.feedback import with_fixed_budgets

            graph = with_fixed_budgets(graph)
        criterion = Criterion(graph, self.question)
        terms = {criterion.window.term(node) for node in criterion.carriers} - {Term(self.question.outcome)}
        return frozenset(term.name for term in terms) - {*self.question.treatment_names}

    @property
    def ways_to_fewer_terms(self) -> str:
        """For an error about too few rows: the end of a sentence, with only the options that would help."""
        ways = [f"no added lags ({flag('lags', 0)})"] if self.added_lags else []
        if self.options.adjust is None and self.options.prefer != "smallest":
            smallest = choose_controls(self.graph, replace(self.options, prefer="smallest"))
            if len(smallest.terms) < len(self.controls):
                ways.append(f"fewer controls ({flag('prefer', 'smallest')})")
        return f", or use {listing(ways)}" if ways else ""

    @cached_property
    def may_whiten(self) -> bool:
        """Whether a long-run effect may be fitted with last period's outcome taken out; see `long_run`."""
        if not (self.valid and self.added_lags):
            return False
        return also_fits_previous_outcome(self.graph, self.question, (*self.controls, *self.added_lags))


@lru_cache(maxsize=256)
def make_plan(
    graph: Graph,
    options: EstimateOptions,
    *,
    is_series: bool,
    is_panel: bool,
    is_binary: bool = False,
    absent: frozenset[str] = frozenset(),
    is_simulated: bool = False,
) -> Plan:
    """``is_series``: rows have periods. ``is_panel``: they have units. ``absent``: nodes with no column.

    Where the rows are simulated, advice is about the model, since there is no table to read another way.
    """
    graph = graph.for_outcome(options.outcome)
    controls = choose_controls(graph, options, absent)
    method = METHODS[options.method]
    question = controls.question
    route = controls.route.terms if controls.route else ()
    if not is_series:
        _require_no_time(graph, options, (*question.treatment, *controls.terms, *route), is_simulated)
    if not is_panel:
        _require_no_units(options, is_simulated)
    _require_estimand(options)
    if method.compares_groups:
        _require_two_groups(
            options, question, is_binary, is_simulated, is_one_series=is_series and not is_panel
        )
    elif options.estimand == "att" and not is_binary:
        raise OptionError(
            "Only a 0/1 treatment has treated rows to average over.", f"Leave out {flag('estimand')}."
        )
    lags = method.default_lags if options.lags is None else options.lags
    added, refused = added_lags(graph, controls, lags if is_series else 0)
    notes = controls.notes
    if options.row_weights is not None:
        notes += (Note("estimates.row_weights", column=options.row_weights),)
    if refused and options.lags:
        notes += (Note("estimates.lags_refused", terms=refused),)
    return Plan(
        graph=graph,
        options=options,
        question=question,
        variables=controls.variables,
        controls=controls.terms,
        added_lags=added,
        valid=controls.valid,
        method=options.method,
        errors=options.errors or robust_errors(is_series, is_panel),
        estimand=options.estimand,
        is_binary=is_binary,
        notes=notes,
        route=route,
        is_joint=controls.is_joint,
        held=controls.held,
        is_simulated=is_simulated,
        by_model=controls.by_model,
        steps=controls.steps,
    )


def robust_errors(is_series: bool, is_panel: bool) -> str:
    """The standard errors that allow for how such rows depend on each other."""
    if is_panel:
        return "cr2"
    return "ewc" if is_series else "hc3"


def _require_estimand(options: EstimateOptions) -> None:
    able = [name for name, method in METHODS.items() if options.estimand in method.estimands]
    if options.method not in able:
        raise OptionError(
            f"The method '{options.method}' fits one effect for all rows, not the effect among the treated.",
            f"Set {flag('method')} to {listing(able, 'or', MOST_CHOICES)}.",
        )


def _require_two_groups(
    options: EstimateOptions, question: Question, is_binary: bool, is_simulated: bool, *, is_one_series: bool
) -> None:
    method = f"The method '{options.method}'"
    if not is_binary or len(question.treatment) > 1:
        arms = f"If its values are arms, name the control with {flag('control')}. "
        raise DataError(
            f"{method} compares treated rows with untreated ones, but "
            f"{name_list(format_terms(question.treatment))} is not one treatment of 0s and 1s.",
            f"{'' if is_simulated else arms}For an amount, use the default method.",
        )
    if is_one_series:
        raise DataError(
            f"{method} needs independent rows or users, but these rows are one time series.",
            f"Use the default method; or give {flag('time', 'none')} if the rows are independent.",
        )
    if options.uses_time:
        raise OptionError(
            f"{method} has no added lags, period effects or errors over time.", "Leave them out."
        )


def _require_no_units(options: EstimateOptions, is_simulated: bool) -> None:
    if options.period_effects:
        given = flag("period_effects", True)
    elif options.errors in CLUSTERED_ERRORS:
        given = flag("errors", options.errors)
    else:
        return
    repair = f"Name the column of regions or users with {flag('unit')}, or with 'unit:' in the graph."
    if is_simulated:
        repair = "Leave it out, or give the model 'units:' and a 'unit:'."
    raise OptionError(f"{given} needs a panel, and the table has no units.", repair)


def _require_no_time(
    graph: Graph, options: EstimateOptions, terms: tuple[Term, ...], is_simulated: bool
) -> None:
    repair = f"Name the column of dates or periods with {flag('time')}, or with 'time:' in the graph."
    if is_simulated:
        repair = "Give the model a 'time:', and do not set it aside for this estimator."
    if graph.max_lag or any(term.lag for term in terms):
        source = "graph" if graph.max_lag else "question"
        raise DataError(f"The {source} has lags, but the table has no time axis.", repair)
    if calendar := sorted(graph.calendar_nodes.intersection(term.name for term in terms)):
        raise DataError(
            f"'{calendar[0]}' is built from the calendar, but the table has no time axis.", repair
        )
    if options.lags:
        given = flag("lags", options.lags)
    elif options.errors in SERIAL_ERRORS:
        given = flag("errors", options.errors)
    elif options.period_effects:
        given = flag("period_effects", True)
    else:
        return
    raise OptionError(f"{given} needs a time axis, and the table has none.", repair)
