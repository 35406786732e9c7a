"""Questions that the graph alone answers."""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from causal_dag.api.inputs import lessons
from causal_dag.api.sources import GraphSource, as_graph, opened
from causal_dag.core.options.keywords import public
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import OptionError
from causal_dag.graph.answer import Answer
from causal_dag.graph.checking import Check, check_adjustment
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import Identification, find_adjustment
from causal_dag.graph.options import (
    CheckOptions,
    DisplayOptions,
    EachQuestionOptions,
    ImplicationOptions,
    ModelOptions,
    SetOptions,
)
from causal_dag.graph.question import ask_effect, require_one_channel, several_channels

if TYPE_CHECKING:  # These load on use, so that a plain `identify` starts quickly.
    from causal_dag.graph.audit import Audit
    from causal_dag.graph.each import EachCheck, EachIdentification
    from causal_dag.graph.implications import Implications
    from causal_dag.graph.mediation import MediationIdentification

AnyAnswer = TypeVar("AnyAnswer", bound=Answer)
_NOT_FOR_REGRESSION = ("adjust", "effect", "horizon", "explain", "n")
_NOT_FOR_MEDIATION = ("each", "include", "exclude", "prefer", "max_sets", "n")


@public(positional=("treatment", "outcome", "effect"), variant="each")
def identify(
    graph: GraphSource,
    asked: EachQuestionOptions,
    choice: SetOptions,
    figures: ModelOptions,
    display: DisplayOptions,
) -> "Identification | EachIdentification | MediationIdentification":
    """Find what to adjust for or, where nothing will do, why and what else leads to the effect.

    Several treatments are set together, unless ``each`` asks for one answer apiece. Several channels
    always get one apiece.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file. A linear model also ranks the valid sets by their
        standard error.

    Returns
    -------
    Identification
        The valid adjustment sets, and each node's role. With ``each`` or several channels, an
        `EachIdentification`. For a natural or controlled effect, a `MediationIdentification`.

    Examples
    --------
    >>> import causal_dag as cd
    >>> found = cd.identify("graphs/paid_search.yaml")
    >>> sorted(found.recommended)
    ['organic_search', 'search_queries']
    >>> [sorted(names) for names in found.minimal_sets()]
    [['search_queries']]
    """
    source = opened(graph)
    loaded = as_graph(source)
    if asked.is_mediation:
        return _identify_mediation(loaded.for_outcome(asked.outcome), asked, choice, figures, display)
    if not (asked.each or several_channels(loaded.for_outcome(asked.outcome), asked.treatment)):
        found = replace(find_adjustment(loaded, asked, choice, display), lesson=lessons(graph, source))
        return _with_equations(found, source, figures)
    from causal_dag.graph.each import EachIdentification, find_each_adjustment

    each = find_each_adjustment(loaded, asked, choice, display)
    return EachIdentification({name: _with_equations(one, source, figures) for name, one in each.items()})


@public(positional=("adjust", "treatment", "outcome", "effect"), without=("level",), variant="regression")
def check(graph: GraphSource, options: CheckOptions, figures: ModelOptions) -> "Check | EachCheck | Audit":
    """Judge a list of controls or, with ``regression``, every coefficient of one regression.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file. A linear model also gives the regression's exact limit,
        bias and standard error.

    Returns
    -------
    Check
        Whether the list is valid, why not, and the smallest repair. With ``regression``, an `Audit`. With
        several channels, an `EachCheck`.

    Examples
    --------
    >>> import causal_dag as cd
    >>> cd.check("graphs/paid_search.yaml", adjust="search_queries").valid
    True
    >>> sorted(cd.check("graphs/paid_search.yaml").repair.add)
    ['search_queries']
    """
    source = opened(graph)
    loaded = as_graph(source)
    if options.regression is None and several_channels(
        loaded.for_outcome(options.outcome), options.treatment
    ):
        from causal_dag.graph.each import EachCheck, check_each

        checks = check_each(loaded, options, options.adjust or (), options.explain)
        each = {name: _with_equations(checked, source, figures) for name, checked in checks.each.items()}
        return EachCheck(each, checks.terms)
    if options.regression is None:
        checked = check_adjustment(loaded, options, options.adjust or (), options.explain)
        return _with_equations(checked, source, figures)
    if any(name in _NOT_FOR_REGRESSION for name in options.changed() | figures.changed()):
        raise OptionError(
            f"{flag('regression')} takes no {listing(map(flag, _NOT_FOR_REGRESSION), 'or')}.",
            f"List all regressors, with any lags, under {flag('regression')}.",
        )
    from causal_dag.graph.audit import audit

    return audit(loaded, options, options.regression)


@public()
def implications(graph: GraphSource, options: ImplicationOptions) -> "Implications":
    """List the independences that data can test, and the edges whose direction they cannot.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.

    Returns
    -------
    Implications
        The independences, and the reversible edges.

    Examples
    --------
    >>> import causal_dag as cd
    >>> implied = cd.implications(cd.Graph("a -> b -> c"))
    >>> [(each.x, each.y, sorted(each.given)) for each in implied.independencies()]
    [('a', 'c', ['b'])]
    """
    from causal_dag.graph.implications import Implications

    return Implications(as_graph(graph), options.most)


def _identify_mediation(
    graph: Graph,
    asked: EachQuestionOptions,
    choice: SetOptions,
    figures: ModelOptions,
    display: DisplayOptions,
) -> "MediationIdentification":
    from causal_dag.graph.mediation import MediationIdentification

    question = ask_effect(graph, asked)
    require_one_channel(graph, question.treatment)
    given = asked.changed() | choice.changed() | figures.changed() | display.changed()
    for name in (name for name in _NOT_FOR_MEDIATION if name in given):
        raise OptionError(
            f"{flag(name)} does not apply to the {question}.",
            "Leave it out. To do without a node, list it under 'latent'.",
        )
    return MediationIdentification(graph, question, display.explain)


def _with_equations(answer: AnyAnswer, source: object, figures: ModelOptions) -> AnyAnswer:
    """The answer with the figures that a model adds, if the source is one."""
    if not isinstance(source, Graph):
        from causal_dag.simulation.exact_answers import with_model
        from causal_dag.simulation.model import Model

        if isinstance(source, Model):
            return with_model(answer, source, figures)
    if figures.n is not None:
        raise OptionError(
            f"{flag('n')} gives a standard error, which takes a model with equations.", "Leave it out."
        )
    return answer
