"""A regression's bias in a linear model, split among the paths that cause it.

By Wright's (1921) rule an open path adds the product of its weights, times the variance at its top, over the
treatment's variance; here both variances are what the controls leave. A blocked causal path takes away
the product of its weights. Opened colliders make paths interact, and then no such split exists.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.paths import Route, causal_routes, colliders_on, describe, open_biasing_routes
from causal_dag.graph.question import Question
from causal_dag.simulation.model import Model

if TYPE_CHECKING:
    from causal_dag.simulation.exact import LinearModel

_MOST_PATHS = 500  # A judgement. With more, the parts fall short of the bias, and no split is given.


@dataclass(frozen=True)
class PathBias:
    """The ``bias`` that one ``path`` adds, and its ``share`` of the whole."""

    path: str
    bias: float
    share: float


def significant(value: float) -> float:
    """A key for sorting, under which values that differ only by a processor's rounding tie."""
    return float(f"{value:.9g}")


def bias_shares(
    model: Model, linear: "LinearModel", question: Question, controls: Sequence[Term], bias: float
) -> tuple[PathBias, ...]:
    """Largest first. Empty where the parts would not add up to the bias."""
    if not bias or not linear.is_static or len(question.treatment) > 1 or any(term.lag for term in controls):
        return ()
    weight = {
        (cause.name, node): value
        for node, form in linear.forms.items()
        for cause, value in form.weights.items()
        if value
    }
    criterion = Criterion(Graph(list(weight), nodes=linear.forms.keys()), question)
    given = criterion.window.nodes(controls)
    names = criterion.graph.nodes
    opened = list(islice(open_biasing_routes(criterion, given), _MOST_PATHS))
    blocked = [route for route in islice(causal_routes(criterion), _MOST_PATHS) if given.intersection(route)]

    def product(route: Route) -> float:
        steps = pairwise(names[node] for node in route)
        return math.prod(weight.get((a, b)) or weight[b, a] for a, b in steps)

    def top(route: Route) -> Term:
        descents = (a for a, b in pairwise(route) if a in criterion.dag.parents[b])
        return Term(names[next(descents, route[-1])])

    # One path is the whole bias, unless a control off it distorts the effect as well.
    routes = opened + blocked
    if len(routes) == 1 and (given & criterion.forbidden).issubset(routes[0]):
        parts = [bias]
    elif any(colliders_on(criterion.dag, route) for route in opened):
        return ()
    else:
        from causal_dag.simulation.exact import LinearModel

        every_node = LinearModel(model, linear.forms)
        *at_tops, of_treatment = every_node.variances([*map(top, opened), *question.treatment], controls)
        parts = [
            product(route) * variance / of_treatment for route, variance in zip(opened, at_tops, strict=True)
        ]
        parts += [-product(route) for route in blocked]
    if not math.isclose(sum(parts), bias, rel_tol=1e-6):
        return ()
    texts = [describe(criterion, route, given).text for route in routes]
    shares = [
        PathBias(text, float(part), float(part / bias)) for text, part in zip(texts, parts, strict=True)
    ]
    return tuple(sorted(shares, key=lambda each: -significant(abs(each.bias))))
