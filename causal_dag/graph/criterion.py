"""When adjusting for a set gives the causal effect.

Total effect (Shpitser, VanderWeele and Robins 2010; Perković et al. 2018): the set holds no node on a
proper causal path, nor a descendant of one, and separates treatment from outcome once the first edge of
each such path is removed. Direct effect (Pearl's single door): it holds no descendant of the outcome,
and separates them once the direct edges are removed. Selected nodes are part of every set.

Where values are missing, a fit has only the complete cases. That selects on the indicator of each node that
it uses: the treatment, the outcome and the terms that are mentioned.
"""

from collections.abc import Iterable, Set
from functools import cached_property

from causal_dag.errors import GraphError
from causal_dag.graph.dag import NOTHING, Dag
from causal_dag.graph.graph import Graph
from causal_dag.graph.notation import Term
from causal_dag.graph.options import ADJUSTED_EFFECTS
from causal_dag.graph.question import Question
from causal_dag.graph.separation import is_separated
from causal_dag.graph.separators import Separators


class Criterion:
    """The adjustment criterion for one question, on a graph unrolled to hold the ``mentioned`` terms too.

    ``x``, ``y`` and ``selected`` are the numbers in ``dag`` of the treatment, outcome and selected nodes.
    """

    def __init__(self, graph: Graph, question: Question, mentioned: Iterable[Term] = ()) -> None:
        mentioned = tuple(mentioned)
        self.graph = graph
        self.question = question
        assert question.effect in ADJUSTED_EFFECTS, "The mediation module judges the other effects."
        for name in (*question.treatment_names, question.outcome):
            if name in graph.selected:
                raise GraphError(
                    f"'{name}' is selected, so it never varies in the data.",
                    f"If rows were kept because of its value, add '{name} -> kept' and select 'kept'.",
                )
        self.window = graph.window(max(term.lag for term in (*question.treatment, *mentioned)))
        self.dag = self.window.dag
        self.x = self.window.nodes(question.treatment)
        self.y = self.window.nodes([Term(question.outcome)])
        self.selected = self.window.selected
        self.incomplete = NOTHING  # Nodes with missing values that the fit does without.
        if graph.indicators:
            ends = {*question.treatment_names, question.outcome}
            used = graph.indicators.keys() & {*ends, *(term.name for term in mentioned)}
            indicators = {graph.indicators[name] for name in used}
            for name in sorted(indicators & ends):
                raise GraphError(f"'{name}' says where values are missing, so no complete case varies in it.")
            self.selected |= self.window.periods_of(indicators)
            self.incomplete = self.window.periods_of(graph.indicators.keys() - used)

    @cached_property
    def causal(self) -> set[int]:
        """The nodes on proper causal paths, with the outcome and without the treatment."""
        leading = self.dag.ancestors(self.y, avoiding=self.x)
        found = set(self.x)
        queue = list(found)
        for node in queue:
            fresh = leading.intersection(self.dag.children[node]) - found
            found |= fresh
            queue += fresh
        return found - self.x

    @property
    def carriers(self) -> Set[int]:
        """The nodes through which the asked-for effect flows."""
        if self.question.effect == "total":
            return self.causal
        return {node for node in self.y if not self.x.isdisjoint(self.dag.parents[node])}

    @cached_property
    def forbidden(self) -> set[int]:
        """The nodes that no valid set holds."""
        return self.dag.descendants(self.carriers) | self.x | self.y

    @cached_property
    def banned(self) -> set[int]:
        """The nodes that are forbidden, unmeasured, or left out for their missing values."""
        return self.forbidden | self.window.unmeasured | self.incomplete

    @cached_property
    def backdoor(self) -> Dag:
        """The proper back-door graph: without the effect, any open path from treatment to outcome is bias."""
        return self.dag.without_edges(self.x, into=self.carriers)

    @property
    def unmeasured_ends(self) -> list[str]:
        """A treatment or outcome that is latent, and so rules out every method."""
        question = self.question
        return [name for name in (*question.treatment_names, question.outcome) if name in self.graph.latent]

    @cached_property
    def uncounted(self) -> list[int]:
        """The treatment's periods that also affect the outcome, but are no part of the question."""
        if not self.graph.max_lag:
            return []
        names = self.question.treatment_names
        periods = self.window.periods_of(names)
        total = self.question.effect == "total"
        leading = self.dag.ancestors(self.y, avoiding=periods) if total else self.y
        others = (periods | self.window.history_of(names)) - self.x
        return sorted(node for node in others if not leading.isdisjoint(self.dag.children[node]))

    @property
    def is_hopeless(self) -> bool:
        """Whether the question fails whatever is adjusted for."""
        return bool(self.graph.latent and self.unmeasured_ends) or not self.forbidden.isdisjoint(
            self.selected
        )

    @property
    def has_treatment_feedback(self) -> bool:
        """Whether treatment causes later treatment by way of another series."""
        periods = self.window.periods_of(self.question.treatment_names)
        changed = {child for node in self.x for child in self.dag.children[node]} - periods
        return not self.x.isdisjoint(self.dag.descendants(changed))

    def blocks(self, nodes: Set[int]) -> bool:
        """Whether the nodes close every biasing path."""
        return is_separated(self.backdoor, self.x, self.y, self.selected | nodes)

    def is_valid(self, nodes: Set[int]) -> bool:
        """Whether adjusting for the nodes gives the effect."""
        nodes = nodes - self.selected
        return not self.is_hopeless and self.banned.isdisjoint(nodes) and self.blocks(nodes)

    def separators(self, include: Set[int] = NOTHING, exclude: Set[int] = NOTHING) -> Separators:
        """What can complete ``include`` to a valid set. Nearest means nearest to the outcome."""
        banned = self.banned | exclude if exclude else self.banned
        return Separators(self.backdoor, self.y, self.x, banned, self.selected | include)
