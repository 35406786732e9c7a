"""From a graph and a table to an effect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.options.declaration import declared, option
from causal_dag.core.options.keywords import public
from causal_dag.core.options.kinds import Switch
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.graph import Graph
from causal_dag.graph.options import NameList, Terms
from causal_dag.graph.question import several_channels
from causal_dag.tables.options import ReadOptions

if TYPE_CHECKING:
    from causal_dag.estimators.channels import EachEstimate
    from causal_dag.estimators.effects import Effects
    from causal_dag.estimators.result import Estimate


@dataclass(frozen=True, kw_only=True)
class _Request(EstimateOptions):
    """The options of one estimate, and the ways to ask for several at once."""

    section = "The question"

    outcome: NameList | None = option(  # type: ignore[assignment]
        Terms(), "The node on which the effect is measured, or several.", default_text="the graph's"
    )
    each: bool = option(Switch(), "Fit each treatment with its own controls.", default=False)
    crosscheck: bool = option(Switch(), "Set DoWhy's and pgmpy's answers beside ours.", default=False)

    def check(self) -> None:
        super().check()
        if self.scenario and self.treatment:
            raise OptionError(
                f"A {flag('scenario')} names its own treatments.", f"Leave out {flag('treatment')}."
            )

    def about(self, outcome: str | None) -> EstimateOptions:
        shared = {name: getattr(self, name) for name in declared(EstimateOptions) if name != "outcome"}
        return EstimateOptions(outcome=outcome, **shared)


@public(positional=("treatment", "outcome"), variant="each")
def estimate(
    graph: GraphSource, data: object, request: _Request, reading: ReadOptions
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
        The effect and its interval. With ``each`` or several channels, an `EachEstimate`. With several
        outcomes, or a treatment with several arms, a table of `Effects`.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/paid_search.yaml")  # The true effect is 2.
    >>> fit = cd.estimate("graphs/paid_search.yaml", model.sample(1000, seed=1))
    >>> sorted(fit.adjustment)
    ['organic_search', 'search_queries']
    >>> fit.interval[0] < 2 < fit.interval[1] < fit.naive
    True
    """
    from causal_dag.api.direct_effect import with_interaction_allowed
    from causal_dag.api.table_estimation import estimate_arms, open_for
    from causal_dag.estimators.controls import choose_controls
    from causal_dag.estimators.effects import Effects
    from causal_dag.estimators.sequential.choice import with_g_method

    loaded = as_graph(graph)
    if loaded.max_lag and loaded.unit is None and reading.unit in loaded.positions:
        loaded = loaded.replace(unit=reading.unit)  # Its node is then one variable for all periods.
    questions = [request.about(outcome) for outcome in _outcomes(loaded, request.outcome)]
    if not request.each:
        questions = [with_g_method(loaded, options) for options in questions]
    has_steps = any(options.needs_steps or METHODS[options.method].has_steps for options in questions)
    if has_steps and (request.each or request.crosscheck):
        given = flag("each" if request.each else "crosscheck", True)
        raise OptionError(f"{given} is for effects that one adjusted regression gives.", "Leave it out.")
    reading = reading.with_axes(loaded.time, loaded.unit)
    one_at_a_time = f"{flag('crosscheck')} compares one estimate at a time."
    if (request.each or request.crosscheck) and len(questions) > 1:
        raise OptionError(f"{flag('each')} and {flag('crosscheck')} take one outcome at a time.")
    if request.crosscheck:
        questions[0].refuse_weights(flag("crosscheck"))
    is_plain = len(questions) == 1 and not has_steps
    if request.each or (is_plain and _is_about_channels(loaded, request, questions[0])):
        from causal_dag.api.channels import estimate_each

        if request.crosscheck:
            raise OptionError(one_at_a_time, f"Leave out {flag('each')}.")
        if request.censoring_weights or request.separates_controls:
            questions[0].refuse_weights("An estimate of each treatment in turn")
        return estimate_each(loaded, data, questions[0], reading)

    # A question with no answer is refused before any file is read.
    outcomes = [choose_controls(loaded, options).question.outcome for options in questions]
    censored = outcomes if request.censoring_weights else ()
    table = open_for(loaded, data, reading, questions[0], row_weights=request.row_weights, censored=censored)
    fits = {
        (arm, fit.plan.question.outcome): fit
        if request.crosscheck
        else with_interaction_allowed(fit, table, arm)
        for options in questions
        for arm, fit in estimate_arms(loaded.for_outcome(options.outcome), table, options).items()
    }
    if len(fits) > 1:
        if request.crosscheck:
            raise OptionError(one_at_a_time, f"Choose an arm with {flag('treated')}.")
        return Effects(dict(sorted(fits.items(), key=lambda item: item[0][0])))
    (fit,) = fits.values()
    if request.crosscheck:
        from causal_dag.api.second_opinions import with_second_opinions

        return with_second_opinions(fit, table)
    return fit


def _is_about_channels(graph: Graph, request: _Request, options: EstimateOptions) -> bool:
    """Several channels are fitted one by one. Options that suit a single fit need one to be named."""
    if request.crosscheck or options.adjust is not None:
        return False
    return bool(several_channels(graph.for_outcome(options.outcome), options.treatment))


def _outcomes(graph: Graph, given: NameList | None) -> Sequence[str | None]:
    if given is None:
        return [None]
    if len(given) == 1 and given[0] in graph.positions:
        return [str(given[0])]
    return graph.names(given, "outcome") or [graph.one_name(given, "outcome")]
