"""The sequential back-door criterion, for treatments that are given one after another.

Treatment k has a history: the earlier treatments, and measured nodes that neither it nor a later one affects.
The g-formula gives the joint effect if, for every k, that history separates treatment k from the outcome in
the graph where its own arrows are cut, and each later treatment has only the causes that its intervention
reads (Pearl and Robins 1995; for rules, Dawid and Didelez 2010). Pearl and Robins show that it is enough to
try the ancestors of treatment k and the outcome in that graph.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache

from causal_dag.errors import OptionError
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.dag import NOTHING, Dag
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question
from causal_dag.graph.separation import is_separated

# For each treatment, the terms that its intervention reads. One that shifts it reads the treatment itself.
Reads = Mapping[Term, Set[Term]]


@dataclass(frozen=True)
class Step:
    """One point in time at which treatments are set."""

    treatments: tuple[Term, ...]
    history: tuple[Term, ...]
    predictors: tuple[Term, ...]  # The part of the history on which what follows depends.


class SequentialCriterion:
    """For the joint total effect of the question's treatments. ``mentioned`` terms may have empty cells."""

    def __init__(
        self, graph: Graph, question: Question, reads: Reads | None = None, mentioned: Iterable[Term] = ()
    ) -> None:
        reads = reads or {}
        behind = Term(question.outcome, question.horizon + graph.max_lag)
        read = [term for terms in reads.values() for term in terms]
        self.criterion = Criterion(graph, question, (*mentioned, *read, behind))
        window = self.criterion.window
        self._reads = {node: window.nodes(reads.get(window.term(node), ())) for node in self.criterion.x}
        self._ordered = self._with_rules()
        self._treatments = [node for node in self._ordered.order if node in self.criterion.x]

    def steps(self, required: Set[int] = NOTHING, excluded: Set[int] = NOTHING) -> tuple[Step, ...] | None:
        """The steps of the g-formula, or None where no histories meet the criterion.

        With lags, each period further back costs every unit a row, so the shortest history is taken. It
        holds the treatments' measured causes, which guard against persistence that the graph leaves out.
        """
        criterion = self.criterion
        window = criterion.window
        allowed = self._usable - excluded
        if not window.depth:
            return self._steps_among(allowed, required)
        causes = {cause for node in criterion.x for cause in criterion.dag.parents[node]}
        for kept in (required | (causes & allowed) - criterion.x, required):
            for depth in range(max(window.term(node).lag for node in criterion.x | kept), window.depth + 1):
                recent = {node for node in allowed if window.term(node).lag <= depth}
                if steps := self._steps_among(recent, kept):
                    return steps
        return None

    def _steps_among(self, allowed: Set[int], required: Set[int]) -> tuple[Step, ...] | None:
        criterion = self.criterion
        histories = self._histories(allowed, required)
        if not (required <= histories[-1] and self._holds(histories)):
            return None
        predictors = self._predictors(histories, required)
        # What predicts only the treatments would make their weights uneven for nothing.
        needed = self._histories(allowed & set().union(*predictors), required)
        if self._holds(needed) and all(map(set.issubset, predictors, needed)):
            histories = needed
        return as_steps(criterion, [{node} for node in self._treatments], histories, predictors)

    def steps_with(self, controls: Set[int]) -> tuple[tuple[Step, ...], bool]:
        """With these controls, each from the first step that it can precede; and whether they are valid."""
        criterion = self.criterion
        histories = self._histories(NOTHING, controls)
        is_valid = controls <= histories[-1] & self._usable and self._holds(histories)
        histories[-1] |= controls
        return as_steps(criterion, [{node} for node in self._treatments], histories, histories), is_valid

    @property
    def _usable(self) -> set[int]:
        criterion = self.criterion
        unusable = criterion.window.unmeasured | criterion.incomplete | criterion.selected
        return set(range(len(criterion.dag))) - unusable - criterion.dag.descendants(criterion.y)

    def _with_rules(self) -> Dag:
        """The graph with an arrow from each node that a rule reads."""
        window = self.criterion.window
        ordered = Dag(self.criterion.dag.parents.copy())
        for node, read in self._reads.items():
            for cause in sorted(read - {node}):
                rule = f"The rule for '{window.label(node)}' reads '{window.label(cause)}', which"
                if cause in window.unmeasured:
                    raise OptionError(f"{rule} is not measured.")
                if not ordered.ancestors([cause]).isdisjoint({node, *self.criterion.y}):
                    raise OptionError(f"{rule} comes after it.", "A rule can only use what is known by then.")
                ordered.parents[node] = (*{*ordered.parents[node], cause},)
        return ordered

    def _cut(self, position: int) -> Dag:
        """The graph in which the treatment at this position is judged."""
        parents = self.criterion.dag.parents.copy()
        for node in self._treatments[position + 1 :]:
            read = self._reads[node]
            parents[node] = sorted(read.union(parents[node] if node in read else ()) - {node})
        return Dag(parents).without_edges({self._treatments[position]})

    def _histories(self, allowed: Set[int], required: Set[int]) -> list[set[int]]:
        criterion = self.criterion
        histories = []
        history: set[int] = set()
        for position, node in enumerate(self._treatments):
            later = self._ordered.descendants(self._treatments[position:])
            relevant = self._cut(position).ancestors({node} | criterion.y | criterion.selected | history)
            history = history | (relevant & allowed | required | self._reads[node]) - later
            histories.append(history)
            history = history | {node}
        return histories

    def _holds(self, histories: Sequence[Set[int]]) -> bool:
        criterion = self.criterion
        if criterion.unmeasured_ends or criterion.selected & self._ordered.descendants(criterion.x):
            return False
        return all(
            is_separated(self._cut(position), {node}, criterion.y, history | criterion.selected)
            for position, (node, history) in enumerate(zip(self._treatments, histories, strict=True))
        )

    def _predictors(self, histories: Sequence[Set[int]], required: Set[int]) -> list[set[int]]:
        found: list[set[int]] = []
        needed = set(self.criterion.y)
        for node, history in reversed(list(zip(self._treatments, histories, strict=True))):
            found.insert(0, predictors_of(self.criterion, needed, {node}, history, required))
            needed = found[0] | self._reads[node]
        return found


def predictors_of(
    criterion: Criterion, targets: Set[int], treatments: Set[int], history: Set[int], required: Set[int]
) -> set[int]:
    """The history, less what tells nothing more about the ``targets``. Earlier treatments stay."""
    kept = set(history)
    unknown = targets - history - treatments
    droppable = history - targets - required - criterion.x
    for node in criterion.dag.order:
        given = kept - {node} | treatments | criterion.selected
        if node in droppable and is_separated(criterion.dag, {node}, unknown, given):
            kept.remove(node)
    return kept


def as_steps(criterion: Criterion, *columns: Sequence[Set[int]]) -> tuple[Step, ...]:
    """From the nodes of each step's treatments, history and predictors."""
    term = criterion.window.term
    return tuple(
        Step(*(tuple(sorted(map(term, nodes))) for nodes in row)) for row in zip(*columns, strict=True)
    )


def incomplete_controls(graph: Graph, excluded: Set[str] = frozenset()) -> list[tuple[Term, ...]]:
    """What to allow in turn. A control with missing values costs rows and may open paths, so first none."""
    terms = tuple(Term(name) for name in graph.indicators if name not in excluded)
    return [(), terms] if terms else [()]


def has_g_formula(graph: Graph, question: Question) -> bool:
    """Whether the question is the joint effect of several treatments, and they meet the criterion."""
    if question.effect != "total" or len(question.treatment) < 2:
        return False
    choices = incomplete_controls(graph)
    return any(SequentialCriterion(graph, question, mentioned=terms).steps() for terms in choices)


def feedback_steps(graph: Graph, question: Question) -> tuple[Step, ...]:
    """The steps, where no one set is valid but the sequential criterion holds. A series has none."""
    if graph.max_lag or graph.channels or question.effect != "total" or len(question.treatment) < 2:
        return ()
    if Identification(graph, question).identified:
        return ()
    found = (
        SequentialCriterion(graph, question, mentioned=terms).steps() for terms in incomplete_controls(graph)
    )
    return next(filter(None, found), ())


@lru_cache(maxsize=256)
def last_step_suffices(graph: Graph, question: Question, steps: tuple[Step, ...]) -> bool:
    """Whether the last step's controls are one valid set for all the treatments."""
    if question.effect != "total":
        return False
    controls = [term for term in steps[-1].predictors if term not in question.treatment]
    criterion = Criterion(graph, question, controls)
    return criterion.is_valid(criterion.window.nodes(controls))


def offers_g_formula(graph: Graph, question: Question) -> bool:
    """Whether to point to it. With lags it needs a panel, and it fits no carry-over or saturation."""
    if graph.max_lag and (graph.unit is None or graph.channels or graph.curved_nodes):
        return False
    return has_g_formula(graph, question)
