"""Questions that the graph alone answers."""

from typing import Any, Literal, TypeVar, overload

from causal_dag.api.sources import GraphSource, as_graph, opened
from causal_dag.errors import OptionError
from causal_dag.graph import checking, identification
from causal_dag.graph.audit import Audit, audit
from causal_dag.graph.checking import Check
from causal_dag.graph.each import EachIdentification, each_treatment
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.identification import Identification
from causal_dag.graph.implications import Implications
from causal_dag.graph.question import ask

Answer = TypeVar("Answer", Check, Identification)


@overload
def identify(
    graph: GraphSource, *question: Any, each: Literal[False] = False, **options: Any
) -> Identification: ...
@overload
def identify(
    graph: GraphSource, *question: Any, each: bool, **options: Any
) -> Identification | EachIdentification: ...
def identify(  # type: ignore[misc]
    graph: GraphSource,
    treatment: Names | None = None,
    outcome: str | None = None,
    effect: str = "total",
    *,
    horizon: int | None = None,
    include: Names = (),
    exclude: Names = (),
    prefer: str = "precise",
    each: bool = False,
    explain: bool = False,
    max_sets: int | None = None,
    n: int | None = None,
) -> Identification | EachIdentification:
    """Find what to adjust for.

    Several treatments are set together, unless ``each`` asks for one answer apiece. ``prefer`` is
    ``precise``, ``smallest`` or ``cheapest``. ``explain`` and ``max_sets`` only change what is shown.
    A linear model also ranks the valid sets by their standard error with ``n`` rows.
    """
    source = opened(graph)
    loaded = as_graph(source)

    def answer(names: Names | None) -> Identification:
        controls = loaded.terms(include)
        if each and controls:  # One list serves every treatment, and none can be its own control.
            own = ask(loaded.for_outcome(outcome), names, outcome, effect, horizon).treatment
            controls = tuple(term for term in controls if term not in own)
        found = identification.identify(
            loaded,
            names,
            outcome,
            effect,
            horizon=horizon,
            include=controls,
            exclude=exclude,
            prefer=prefer,
            explain=explain,
            max_sets=max_sets,
        )
        return _with_equations(found, source, n)

    if each:
        return EachIdentification(
            {name: answer(terms) for name, terms in each_treatment(loaded, treatment).items()}
        )
    return answer(treatment)


@overload
def check(graph: GraphSource, *question: Any, regression: None = None, **options: Any) -> Check: ...
@overload
def check(graph: GraphSource, *question: Any, regression: Names | None, **options: Any) -> Check | Audit: ...
def check(  # type: ignore[misc]
    graph: GraphSource,
    adjust: Names | None = None,
    treatment: Names | None = None,
    outcome: str | None = None,
    effect: str = "total",
    *,
    horizon: int | None = None,
    regression: Names | None = None,
    explain: bool = False,
    n: int | None = None,
) -> Check | Audit:
    """Judge a control list or, with ``regression``, every coefficient of one regression.

    A linear model also gives the list's exact limit and bias, and its standard error with ``n`` rows.
    """
    source = opened(graph)
    loaded = as_graph(source)
    if regression is None:
        controls = () if adjust is None else adjust
        checked = checking.check(
            loaded, controls, treatment, outcome, effect, horizon=horizon, explain=explain
        )
        return _with_equations(checked, source, n)
    if adjust is not None or horizon is not None or effect != "total" or explain or n is not None:
        raise OptionError(
            "--regression takes no --adjust, --effect, --horizon, --explain or -n.",
            "List all regressors, with any lags, under --regression.",
        )
    return audit(loaded, regression, treatment, outcome)


def implications(graph: GraphSource, *, most: int = 50) -> Implications:
    """The independences that data can test, and the edges whose direction they cannot."""
    if most < 1:
        raise OptionError(f"--most is {most}, but must be 1 or more.")
    return Implications(as_graph(graph), most)


def _with_equations(answer: Answer, source: object, n: int | None) -> Answer:
    if not isinstance(source, Graph):
        from causal_dag.simulation.exact_answers import with_model
        from causal_dag.simulation.model import Model

        if isinstance(source, Model):
            return with_model(answer, source, n)
    if n is not None:
        raise OptionError("-n gives a standard error, which takes a model with equations.", "Leave it out.")
    return answer
