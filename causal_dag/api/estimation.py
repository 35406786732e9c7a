"""From a graph and a table to an effect."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from causal_dag.api.arms import only_arm, read_arms
from causal_dag.api.carry_over import with_fitted_reach
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.notes import Note
from causal_dag.core.options.declaration import Options, declared, option, refuse_unknown
from causal_dag.core.options.keywords import public
from causal_dag.core.options.kinds import Switch
from causal_dag.errors import NotIdentifiedError, OptionError, located
from causal_dag.estimators.controls import Controls, choose_controls
from causal_dag.estimators.matching.forbidden_pairs import forbidden_rows
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.estimators.result import Estimate, estimate_once
from causal_dag.graph.graph import Graph
from causal_dag.graph.options import NameList, Terms
from causal_dag.numerics.arrays import is_binary
from causal_dag.tables.dataset import Dataset
from causal_dag.tables.reading import OpenTable, ReadOptions

if TYPE_CHECKING:
    from causal_dag.estimators.channels import EachEstimate
    from causal_dag.estimators.several import Effects


@dataclass(frozen=True, kw_only=True)
class _Questions(Options):
    """Ways to ask for several estimates at once."""

    section = "The question"

    outcome: NameList | None = option(Terms(), "The effect's target, or several.", default_text="the graph's")
    each: bool = option(Switch(), "Fit each treatment with its own controls.", default=False)
    crosscheck: bool = option(Switch(), "Set DoWhy's and pgmpy's answers beside ours.", default=False)


@public(positional=("treatment", "outcome"), variant="each")
def estimate(
    graph: GraphSource, data: object, several: _Questions, options: EstimateOptions, reading: ReadOptions
) -> "Estimate | EachEstimate | Effects":
    """Estimate an effect from a table, with the controls that the graph calls for.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path
        A pandas or polars frame, which is never changed, or a CSV, Excel or Parquet file.

    Returns
    -------
    Estimate
        The effect and its interval. With ``each``, an `EachEstimate`. With several outcomes, or a treatment
        with several arms, a table of `Effects`.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/paid_search.yaml")  # The true effect is 2.
    >>> fit = cd.estimate("graphs/paid_search.yaml", model.sample(1000, seed=1))
    >>> sorted(fit.adjustment)
    ['search_queries']
    >>> fit.interval[0] < 2 < fit.interval[1] < fit.naive
    True
    """
    loaded = as_graph(graph)
    outcomes = _outcomes(loaded, several.outcome)
    chosen = replace(options, outcome=outcomes[0])
    reading = reading.with_axes(loaded.time, loaded.unit)
    each = several.each
    crosscheck = several.crosscheck
    if (each or crosscheck) and len(outcomes) > 1:
        raise OptionError("--each and --crosscheck take one outcome at a time.")
    if each:
        from causal_dag.api.channels import estimate_each

        if crosscheck:
            raise OptionError("--crosscheck compares one estimate at a time.", "Leave out --each.")
        if reading.control or reading.treated or reading.drop_mixed:
            raise OptionError(
                "--each is for numeric treatments, and takes no --control, --treated or --drop-mixed.",
                "Leave out --each, and name one --treatment: each of its arms gets an effect.",
            )
        return estimate_each(loaded, data, chosen, reading)
    questions = [replace(chosen, outcome=name) for name in outcomes]
    for own in questions:
        choose_controls(loaded, own)  # A question with no answer is refused before any file is read.
    table = open_for(loaded, data, reading, chosen)
    fits = {
        (arm, fit.plan.question.outcome): fit
        for own in questions
        for arm, fit in _fit_arms(loaded.for_outcome(own.outcome), table, own).items()
    }
    if len(fits) > 1:
        from causal_dag.estimators.several import Effects

        if crosscheck:
            raise OptionError(
                "--crosscheck compares one estimate at a time.", "Choose an arm with --treated."
            )
        return Effects(dict(sorted(fits.items(), key=lambda item: item[0][0])))
    (fit,) = fits.values()
    if crosscheck:
        from causal_dag.api.second_opinions import with_second_opinions

        return with_second_opinions(fit, table)
    return fit


def _outcomes(graph: Graph, given: NameList | None) -> Sequence[str | None]:
    if given is None:
        return [None]
    if len(given) == 1 and given[0] in graph.positions:
        return [str(given[0])]
    return graph.names(given, "outcome") or [graph.one_name(given, "outcome")]


def _fit_arms(graph: Graph, table: OpenTable, options: EstimateOptions) -> dict[str, Estimate]:
    fits = {}
    for arm, dataset in read_arms_for(graph, table, available_controls(graph, table, options)).items():
        # The last trial of a carry-over's length is the final fit too. A longer one may need more columns.
        own = None if graph.open_ended and not arm else dataset
        fit_of = cache(partial(estimate_table, table=table, data=table.file, dataset=own))
        lengthened, notes = with_fitted_reach(graph, options, fit_of)
        fit = fit_of(lengthened, options=options)
        fits[arm] = replace(fit, coded_notes=(*notes, *fit.coded_notes)) if notes else fit
    return fits


def split_options(graph: Graph, given: dict[str, Any]) -> tuple[EstimateOptions, ReadOptions]:
    """Keywords as what to estimate and how to read, with the graph's time and unit as defaults."""
    keys = declared(ReadOptions)
    refuse_unknown(given, [*keys, *declared(EstimateOptions)])
    reading = ReadOptions.parse({key: value for key, value in given.items() if key in keys})
    chosen = EstimateOptions.parse({key: value for key, value in given.items() if key not in keys})
    return chosen, reading.with_axes(graph.time, graph.unit)


def open_for(
    graph: Graph, data: object, reading: ReadOptions, options: EstimateOptions | None = None
) -> OpenTable:
    """With ``options``, a single treatment may have arms."""
    unread = graph.latent | graph.calendar_nodes
    headers = {node: graph.details(node).column or node for node in graph.nodes if node not in unread}
    terms = () if options is None else graph.terms(options.treatment or graph.treatments, "treatment")
    names = {term.name for term in terms}
    treatment = names.pop() if len(names) == 1 else None
    if treatment is None and (reading.control or reading.treated or reading.drop_mixed):
        raise OptionError("--control, --treated and --drop-mixed need one treatment.", "Leave them out.")
    if options is None or graph.max_lag:
        return OpenTable(data, headers, reading, treatment)
    of_events = METHODS[options.method].compares_groups
    needs_time = graph.calendar_nodes or options.uses_time or any(term.lag for term in terms)
    may_be_log = (of_events or options.method == "auto") and not needs_time
    return OpenTable(data, headers, reading, treatment, of_events, may_be_log)


def available_controls(graph: Graph, table: OpenTable, options: EstimateOptions) -> Controls:
    return choose_controls(graph, options, _avoidable(graph, table, options, choose_controls(graph, options)))


def estimate_table(
    graph: Graph, table: OpenTable, options: EstimateOptions, data: object, dataset: Dataset | None = None
) -> Estimate:
    """``data`` is what the table was opened from, so that an error can name the file."""
    wanted = choose_controls(graph, options)
    absent = _avoidable(graph, table, options, wanted)
    controls = choose_controls(graph, options, absent) if absent else wanted
    dataset = dataset or read_for(graph, table, controls)
    with located(data if isinstance(data, str | os.PathLike) else None):
        if options.forbid:
            options = replace(options, forbid=forbidden_rows(options.forbid, dataset))
        plan = make_plan(
            graph,
            options,
            is_series=dataset.period is not None,
            is_panel=dataset.unit is not None,
            is_binary=_is_binary(dataset, controls),
            absent=absent,
        )
        if lacking := sorted(absent.intersection(wanted.variables)):
            note = Note("estimates.absent_controls", names=tuple(lacking))
            plan = replace(plan, notes=(*plan.notes, note))
        return estimate_once(plan, dataset)


def _avoidable(graph: Graph, table: OpenTable, options: EstimateOptions, wanted: Controls) -> frozenset[str]:
    """The nodes with no column, if a valid set can do without them. If not, reading names what is missing."""
    lacking = [node for node in wanted.variables if not table.has(node)]
    if not lacking or options.adjust is not None or any(map(table.misspelt_as, lacking)):
        return frozenset()
    question = wanted.question
    needed = {
        *question.treatment_names,
        question.outcome,
        *(term.name for term in graph.terms(options.include)),
    }
    readable = set(graph.nodes) - graph.latent - graph.calendar_nodes - needed
    absent = frozenset(node for node in readable if not table.has(node))
    try:
        choose_controls(graph, options, absent)
    except NotIdentifiedError:
        return frozenset()
    return absent


def read_for(graph: Graph, table: OpenTable, *fits: Controls) -> Dataset:
    return only_arm(read_arms_for(graph, table, *fits))


def read_arms_for(graph: Graph, table: OpenTable, *fits: Controls) -> dict[str, Dataset]:
    ends = {n for fit in fits for n in (fit.question.outcome, *fit.question.treatment_names)}
    return read_arms(graph, table, {node for fit in fits for node in fit.variables}, ends)


def read_columns(graph: Graph, table: OpenTable, nodes: set[str], numeric: set[str]) -> Dataset:
    return only_arm(read_arms(graph, table, nodes, numeric))


def _is_binary(dataset: Dataset, controls: Controls) -> bool:
    name, *others = controls.question.treatment_names
    return not others and is_binary(dataset.columns[name])
