"""Everything about an estimate that the graph and the options settle before any data are seen."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from causal_dag.core.notes import Note
from causal_dag.core.words import listing
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.controls import added_lags, also_fits_previous_outcome, choose_controls
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question

_NAME_THE_TIME = "Name the column of dates or periods with --time, or with 'time:' in the graph."
_NAME_THE_UNIT = "Name the column of regions or users with --unit, or with 'unit:' in the graph."


@dataclass(frozen=True)
class Plan:
    graph: Graph
    options: EstimateOptions
    question: Question
    variables: tuple[str, ...]  # The nodes whose columns are needed.
    controls: tuple[Term, ...]  # What the graph calls for, or the user gave.
    added_lags: tuple[Term, ...]  # Further controls, against persistence that the graph leaves out.
    valid: bool  # False only under allow_biased.
    method: str
    errors: str
    # "ate" or "att": whose effect it is. The effect is treated against untreated where `is_binary`, and
    # otherwise that of one more unit of every term of the question's treatment.
    estimand: str
    is_binary: bool
    notes: tuple[Note, ...]
    route: tuple[Term, ...] = ()  # The instruments, or the front door's mediators.

    @cached_property
    def adjustment(self) -> frozenset[str]:
        return frozenset(format_terms(self.controls))

    @cached_property
    def may_whiten(self) -> bool:
        """Whether a long-run effect may be fitted with last period's outcome taken out; see `long_run`."""
        terms = (*self.controls, *self.added_lags)
        return bool(self.valid and self.added_lags) and also_fits_previous_outcome(
            self.graph, self.question, terms
        )


@lru_cache(maxsize=256)
def make_plan(
    graph: Graph,
    options: EstimateOptions,
    *,
    is_series: bool,
    is_panel: bool,
    is_binary: bool = False,
    absent: frozenset[str] = frozenset(),
) -> Plan:
    """``is_series``: rows have periods. ``is_panel``: they have units. ``absent``: nodes with no column."""
    graph = graph.for_outcome(options.outcome)
    controls = choose_controls(graph, options, absent)
    method = METHODS[options.method]
    question = controls.question
    route = controls.route.terms if controls.route else ()
    if not is_series:
        _require_no_time(graph, options, (*question.treatment, *controls.terms, *route))
    if not is_panel and (options.period_effects or options.errors in ("cluster", "cr2")):
        flag = "--period-effects" if options.period_effects else f"--errors {options.errors}"
        raise OptionError(f"{flag} needs a panel, and the table has no units.", _NAME_THE_UNIT)
    if options.estimand not in method.estimands:
        able = [name for name, other in METHODS.items() if options.estimand in other.estimands]
        raise OptionError(
            f"The method '{options.method}' fits one effect for all rows, not the effect among the treated.",
            f"Use --method {listing(able, 'or')}." if able else "Leave out --estimand.",
        )
    if method.compares_groups:
        _require_two_groups(options, question, is_binary, is_series and not is_panel)
    elif options.estimand == "att" and not is_binary:
        raise OptionError("Only a 0/1 treatment has treated rows to average over.", "Leave out --estimand.")
    lags = method.default_lags if options.lags is None else options.lags
    added, refused = added_lags(graph, controls, lags if is_series else 0)
    notes = controls.notes
    if refused and options.lags:
        notes += (Note("estimates.lags_refused", terms=refused),)
    errors = options.errors or (robust_errors(is_series, is_panel) if method.follows_time else "hc3")
    return Plan(
        graph,
        options,
        question,
        controls.variables,
        controls.terms,
        added,
        controls.valid,
        options.method,
        errors,
        options.estimand,
        is_binary,
        notes,
        route=route,
    )


def robust_errors(is_series: bool, is_panel: bool) -> str:
    """The standard errors that allow for how such rows depend on each other."""
    return "cr2" if is_panel else "ewc" if is_series else "hc3"


def _require_two_groups(options: EstimateOptions, question: Question, is_binary: bool, is_lone: bool) -> None:
    method = f"The method '{options.method}'"
    if not is_binary or len(question.treatment) > 1:
        raise DataError(
            f"{method} compares treated rows with untreated ones, but "
            f"{name_list(format_terms(question.treatment))} is not one treatment of 0s and 1s.",
            "If its values are arms, name the control with --control. For an amount, use the default method.",
        )
    if is_lone:
        raise DataError(
            f"{method} needs independent rows or users, but these rows are one time series.",
            "Use the default method; or give --time none if the rows are independent.",
        )
    if options.uses_time:
        raise OptionError(
            f"{method} has no added lags, period effects or errors over time.", "Leave them out."
        )


def _require_no_time(graph: Graph, options: EstimateOptions, terms: tuple[Term, ...]) -> None:
    if graph.max_lag or any(term.lag for term in terms):
        source = "graph" if graph.max_lag else "question"
        raise DataError(f"The {source} has lags, but the table has no time axis.", _NAME_THE_TIME)
    if calendar := sorted(graph.calendar_nodes.intersection(term.name for term in terms)):
        raise DataError(
            f"'{calendar[0]}' is built from the calendar, but the table has no time axis.", _NAME_THE_TIME
        )
    needs = {
        f"--lags {options.lags}": options.lags,
        f"--errors {options.errors}": options.errors in ("newey-west", "ewc"),
        "--period-effects": options.period_effects,
    }
    for flag in (flag for flag, is_given in needs.items() if is_given):
        raise OptionError(f"{flag} needs a time axis, and the table has none.", _NAME_THE_TIME)
