"""What the graph vouches for in the models that weight rows: of treatment, outcome and censoring.

A doubly robust estimate with the controls A in its propensity and B in its model of the outcome is an
estimate that adjusts for their union U, by two models that each leave something out. So U must be valid, and
one model must lose nothing by what it leaves out:

    treatment ⫫ U - A | A        or        outcome ⫫ U - B | B, treatment

That A is valid is not enough. An instrument in B alone makes the predicted outcomes differ between the groups
in a way that weights on A do not balance.

Censoring weights restore the whole table where the outcome is independent of its indicator, given the
treatment, the controls and any other complete nodes (Hernán and Robins 2020, section 12.6). Those others may
be effects of the treatment, which no set of controls could hold.
"""

from collections.abc import Collection, Set
from dataclasses import replace

from causal_dag.errors import NotIdentifiedError
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.graph.separation import is_separated


def sufficient_models(
    graph: Graph, question: Question, propensity: Collection[Term], outcome: Collection[Term]
) -> tuple[bool, bool]:
    """Whether the propensity's controls, and whether the outcome's, tell as much as the two sets together."""
    criterion = Criterion(graph, question, (*propensity, *outcome))
    window = criterion.window
    given = criterion.selected
    of_propensity = window.nodes(propensity) | given
    of_outcome = window.nodes(outcome) | given
    return (
        is_separated(window.dag, criterion.x, of_outcome - of_propensity, of_propensity),
        is_separated(window.dag, criterion.y, of_propensity - of_outcome, of_outcome | criterion.x),
    )


def uncensored(graph: Graph, outcome: str) -> Graph:
    """The graph of the table that censoring weights restore, in which the outcome is never missing."""
    nodes = {node: graph.declared_details(node) for node in graph.nodes}
    nodes[outcome] = replace(nodes[outcome], missing_if=None)
    return graph.replace(nodes=nodes)


def censoring_causes(
    graph: Graph, question: Question, controls: Collection[Term], absent: Set[str] = frozenset()
) -> tuple[Term, ...]:
    """What the model of censoring needs beside the treatment and the controls, without ``absent`` nodes.

    The indicator's measured parents are tried first. If they fail, some set works only if that of all
    measured ancestors does (Tian, Paz and Pearl 1998). What is not needed is then left out, since a cause of
    censoring alone only makes the weights more extreme.
    """
    name = graph.indicators[question.outcome]
    criterion = Criterion(uncensored(graph, question.outcome), question, controls)
    window = criterion.window
    indicator = window.nodes([Term(name)])
    given = criterion.x | window.nodes(controls) | criterion.selected
    unusable = window.unmeasured | criterion.incomplete | window.periods_of(absent) | criterion.y | indicator
    parents = {parent for node in indicator for parent in window.dag.parents[node]}
    for candidates in (parents, window.dag.ancestors(indicator | criterion.y | given)):
        further = candidates - unusable - given
        if given.isdisjoint(indicator) and is_separated(window.dag, indicator, criterion.y, given | further):
            for node in sorted(further, key=window.term):
                if is_separated(window.dag, indicator, criterion.y, given | (further - {node})):
                    further = further - {node}
            return tuple(sorted(map(window.term, further)))
    raise NotIdentifiedError(
        f"Censoring weights cannot give the {question}: no complete columns make '{question.outcome}' "
        f"independent of '{name}', which says where it is missing.",
        "Weights need the outcome to be missing at random. Measure what the two have in common.",
    )
