"""Whether any formula at all gives the effect: the complete algorithm of Tian and Pearl (2002).

DoWhy 0.14's ``identify_effect_id`` cannot be used for this. It takes every node as measured and has no
way to be told of a hidden common cause, so it calls even ``x -> y, x <-> y`` identified.

A *district* is a group of measured nodes that hidden causes link. The effect is a sum over a product with
one part for each district, and it is identified exactly when every part is.
"""

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property

from causal_dag.core.notes import Note
from causal_dag.graph.dag import NOTHING, Dag
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question

# Both are judgements: the search slows steeply with the graph, and a longer formula cannot be read.
_MOST_ANCESTORS = 200
_MOST_FACTORS_SHOWN = 20


@dataclass(frozen=True)
class Conditional:
    """The probability of one node given others."""

    node: int
    given: frozenset[int]
    length = 1

    @cached_property
    def free(self) -> frozenset[int]:
        return self.given | {self.node}


@dataclass(frozen=True)
class Sum:
    """A product of factors, each with its power, summed over some nodes."""

    over: frozenset[int]
    powers: frozenset[tuple["Conditional | Sum", int]]

    @cached_property
    def free(self) -> frozenset[int]:
        return NOTHING.union(*(factor.free for factor, _ in self.powers)) - self.over

    @cached_property
    def length(self) -> int:
        return sum(factor.length * abs(power) for factor, power in self.powers)


Product = dict[Conditional | Sum, int]
"""Factors and their powers. A negative power divides."""


def general_id(graph: Graph, question: Question) -> Note | None:
    """The formula for the effect, or that none exists. None where the algorithm does not apply."""
    has_lags = graph.max_lag or question.horizon
    has_latent_end = not graph.latent.isdisjoint([*question.treatment_names, question.outcome])
    if has_lags or has_latent_end or graph.selected or graph.indicators or question.effect != "total":
        return None
    window = graph.window()
    x = window.nodes(question.treatment)
    y = window.nodes([Term(question.outcome)])
    if len(window.dag.ancestors(y)) > _MOST_ANCESTORS:
        return None
    formula = effect_formula(window.dag, window.unmeasured, x, y)
    if formula is None:
        return Note("graphs.no_formula")
    if sum(factor.length for factor in formula) > _MOST_FACTORS_SHOWN:
        return Note("graphs.long_formula")
    arbitrary = NOTHING.union(*(factor.free for factor in formula)) - x - y
    text = _text(formula, graph.nodes, {node: graph.nodes[node] for node in x | y | arbitrary})
    return Note("graphs.formula", question=question, text=text, arbitrary=window.names(arbitrary))


def effect_formula(dag: Dag, hidden: Set[int], x: Set[int], y: Set[int]) -> Product | None:
    """The distribution of ``y`` when ``x`` is set, in terms of measured nodes."""
    relevant = dag.ancestors(y)
    order = [node for node in dag.order if node in relevant and node not in hidden]
    projection = _LatentProjection(dag, order)
    reaching = projection.ancestors(y, set(order) - x)
    parts = []
    for district in projection.districts(reaching):
        part = projection.c_factor(district)
        if part is None:
            return None
        parts.append(part)
    return _summed(_times(parts), reaching - y)


class _LatentProjection:
    """The measured nodes, with hidden ones replaced by the links that they make."""

    def __init__(self, dag: Dag, order: list[int]) -> None:
        self.order = order
        measured = set(order)
        # What reaches each node through hidden nodes alone.
        self.hidden_causes = {node: dag.ancestors([node], avoiding=measured) - {node} for node in order}
        self.parents = {
            node: {parent for cause in causes | {node} for parent in dag.parents[cause]} & measured
            for node, causes in self.hidden_causes.items()
        }

    def ancestors(self, nodes: Set[int], within: Set[int]) -> set[int]:
        found = set(nodes)
        for node in reversed(self.order):
            if node in found:
                found |= self.parents[node] & within
        return found

    def district(self, member: int, within: Set[int]) -> set[int]:
        found = {member}
        causes = set(self.hidden_causes[member])
        while joining := {node for node in within - found if causes & self.hidden_causes[node]}:
            found |= joining
            causes.update(*(self.hidden_causes[node] for node in joining))
        return found

    def districts(self, within: Set[int]) -> Iterable[set[int]]:
        left = set(within)
        while left:
            district = self.district(min(left), within)
            yield district
            left -= district

    def c_factor(self, wanted: set[int]) -> Product | None:
        """Tian's Q: the distribution of ``wanted`` when every other node is set."""
        held = self.district(min(wanted), set(self.order))
        part: Product = {self._conditional(node): 1 for node in held}
        while (kept := self.ancestors(wanted, held)) != wanted:
            if kept == held:
                return None
            part = _summed(part, held - kept)
            held = self.district(min(wanted), kept)
            ordered = [node for node in self.order if node in kept]
            part = _times(
                {factor: sign * power for factor, power in _summed(part, set(ordered[start:])).items()}
                for position, node in enumerate(ordered)
                if node in held
                for start, sign in ((position + 1, 1), (position, -1))
            )
        return _summed(part, held - wanted)

    def _conditional(self, node: int) -> Conditional:
        """The node given all before it, of which only its district so far and their parents matter."""
        district = self.district(node, set(self.order[: self.order.index(node)]))
        return Conditional(node, frozenset(district.union(*map(self.parents.__getitem__, district)) - {node}))


def _times(products: Iterable[Product]) -> Product:
    powers: Counter[Conditional | Sum] = Counter()
    for product in products:
        powers.update(product)
    return {factor: power for factor, power in powers.items() if power}


def _summed(product: Product, nodes: Set[int]) -> Product:
    """Sum over ``nodes``, dropping probabilities that add up to one and moving constant factors out."""
    product = dict(product)
    left = set(nodes)
    while True:
        uses = Counter(node for factor in product for node in factor.free & left)
        complete = [
            factor
            for factor, power in product.items()
            if isinstance(factor, Conditional) and power == 1 and uses[factor.node] == 1
        ]
        if not complete:
            break
        for conditional in complete:
            del product[conditional]
            left.remove(conditional.node)
    for factor, power in product.items():
        if isinstance(factor, Sum) and power == 1 and factor.free >= left > NOTHING and len(product) == 1:
            return _summed(dict(factor.powers), left | factor.over)
    inside = frozenset((factor, power) for factor, power in product.items() if factor.free & left)
    outside = {factor: power for factor, power in product.items() if not factor.free & left}
    return _times([outside, {Sum(frozenset(left), inside): 1}]) if left else outside


def _text(product: Product, names: tuple[str, ...], spelling: dict[int, str]) -> str:
    def written(factor: Conditional | Sum) -> str:
        if isinstance(factor, Conditional):
            given = ", ".join(spelling[node] for node in sorted(factor.given))
            return f"P({spelling[factor.node]} | {given})" if given else f"P({spelling[factor.node]})"
        # A prime tells a summed variable from the same one outside the sum.
        own = {
            node: f"{spelling[node]}'" if node in spelling else names[node] for node in sorted(factor.over)
        }
        text = f"Σ_{{{', '.join(own.values())}}} {_text(dict(factor.powers), names, spelling | own)}"
        return text if len(product) == 1 else f"[{text}]"

    numerator = sorted(written(factor) for factor, power in product.items() for _ in range(power))
    divisors = sorted(written(factor) for factor, power in product.items() for _ in range(-power))
    return " / ".join([" ".join(numerator) or "1", *divisors])
