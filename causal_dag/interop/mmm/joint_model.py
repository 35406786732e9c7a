"""One joint media-mix model: its controls, and what each channel's coefficient in it means.

In a joint model every other channel is a control too, so one set of controls may not give every channel its
total effect. The sets that the graph recommends for all channels together, and for each beside the others,
are scored by the adjustment criterion, and the best is kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from causal_dag.core.notes import Note
from causal_dag.graph.audit import Coefficient, judge_coefficient
from causal_dag.graph.checking import Check
from causal_dag.graph.details import Adstock
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term
from causal_dag.graph.question import Question

Terms = frozenset[Term]


@dataclass(frozen=True)
class JointModel:
    graph: Graph
    outcome: str
    windows: dict[str, tuple[Term, ...]]  # For each channel, the periods that its adstock covers.
    controls: tuple[Term, ...] = ()
    organic: tuple[str, ...] = ()  # The controls to which the tool gives curves, in place of their lags.

    @property
    def max_lag(self) -> int:
        return max(map(len, self.windows.values())) - 1

    @property
    def curved(self) -> tuple[str, ...]:
        return (*self.windows, *self.organic)

    def decay(self, node: str) -> float | None:
        """None where the tool is to estimate it."""
        declared = self.graph.details(node).adstock or Adstock()
        last_lag = len(self.windows[node]) - 1 if node in self.windows else self._last_lag(node)
        return declared.decay if last_lag else 0.0

    def slope(self, node: str) -> float | None:
        """That of a Hill curve, where the graph gives it."""
        curve = self.graph.details(node).saturation
        return None if curve is None else curve.slope

    def curved_controls(self) -> dict[str, int]:
        """The controls that act on the outcome through declared curves, each with its last lag."""
        found = {}
        for node in sorted({term.name for term in self.graph.parents(self.outcome)} - self.windows.keys()):
            details = self.graph.details(node)
            lags = {Term(node, lag) for lag in range(self._last_lag(node) + 1)}
            has_curves = (details.adstock or details.saturation) and not details.calendar
            if has_curves and lags.issubset(self.controls):
                found[node] = self._last_lag(node)
        return found

    def with_organic(self) -> "JointModel":
        """The tools have one window, so a control whose carry-over outlasts it keeps its lags."""
        fitting = (node for node, lag in self.curved_controls().items() if lag <= self.max_lag)
        return replace(self, organic=tuple(fitting))

    @property
    def linear_controls(self) -> tuple[Term, ...]:
        """Those that the tool gets as plain columns."""
        last_lags = {node: self._last_lag(node) for node in self.organic}
        return tuple(term for term in self.controls if term.lag > last_lags.get(term.name, -1))

    def holds_a_mediator(self, channel: str) -> bool:
        """Whether the model fixes a node through which the channel acts, and so leaves part of it out."""
        others = self.others(channel)
        criterion = Check(self.graph, Question(self.windows[channel], self.outcome), others).criterion
        return not criterion.causal.isdisjoint(criterion.window.nodes(others))

    def _last_lag(self, node: str) -> int:
        return max(term.lag for term in self.graph.parents(self.outcome) if term.name == node)

    @property
    def value(self) -> float | str | None:
        """Money per unit of the outcome, as the graph states it."""
        return self.graph.details(self.outcome).value

    @property
    def media(self) -> Terms:
        return frozenset().union(*self.windows.values())

    def with_controls(self, terms: Terms) -> "JointModel":
        """A calendar node's lags add nothing to the node itself."""
        calendar = self.graph.calendar_nodes
        kept = {Term(name) if name in calendar else Term(name, lag) for name, lag in terms - self.media}
        return replace(self, controls=tuple(sorted(kept)))

    def others(self, channel: str) -> tuple[Term, ...]:
        """What the model holds fixed while this channel changes."""
        return tuple(sorted(self.media.difference(self.windows[channel]).union(self.controls)))

    def score(self) -> tuple[int, int]:
        """How many coefficients are total effects, and how many at least are not biased."""
        total = {name for name in self.windows if self._is_valid(name, "total")}
        direct = {name for name in self.windows.keys() - total if self._is_valid(name, "direct")}
        return len(total), len(total | direct)

    def verdict(self, channel: str) -> Coefficient:
        """As in an audit of a regression, but with advice that suits a tool whose channels are fixed."""
        own = self.windows[channel]
        judged = judge_coefficient(self.graph, own, self.others(channel), self.outcome)
        if judged.meaning == "total":
            return judged
        if judged.meaning == "partial":
            return replace(judged, coded_advice=Note("export.lengthen_window"))
        return replace(judged, coded_advice=_advice(self.graph, Question(own, self.outcome)))

    def _is_valid(self, channel: str, effect: str) -> bool:
        question = Question(self.windows[channel], self.outcome, effect)
        return Check(self.graph, question, self.others(channel)).valid


def joint_model(graph: Graph, question: Question, exclude: tuple[Term, ...]) -> JointModel:
    """The controls under which the most channels get their total effect, and the fewest a biased one."""
    # The tools give all channels one window. One without carry-over escapes it by a decay of zero.
    carried = {term.name for term in question.treatment if term.lag}
    windows = {
        name: tuple(Term(name, lag) for lag in range(question.horizon + 1 if name in carried else 1))
        for name in question.treatment_names
    }
    bare = JointModel(graph, question.outcome, windows)
    best = bare
    best_score = (-1, -1)
    candidates = []
    for terms in _candidates(bare, exclude):
        candidates.append(terms)
        model = bare.with_controls(terms)
        if (score := model.score()) > best_score:
            best = model
            best_score = score
        if best_score[0] == len(windows):
            return best
    for terms in candidates:  # What serves one channel may do the others no harm.
        model = bare.with_controls(terms.union(best.controls))
        if (score := model.score()) > best_score:
            best = model
            best_score = score
    return best


def _candidates(bare: JointModel, exclude: tuple[Term, ...]) -> Iterator[Terms]:
    """Sets for all channels at once, then for each beside the others. The most precise come first."""
    together = (tuple(sorted(bare.media)), ())
    asked = [together, *((own, bare.others(name)) for name, own in bare.windows.items())]
    for prefer in ("precise", "smallest"):
        for effect in ("total", "direct"):
            for own, beside in asked:
                question = Question(own, bare.outcome, effect)
                found = Identification(bare.graph, question, beside, exclude, prefer)
                if found.recommended_nodes is not None:
                    yield frozenset(map(found.criterion.window.term, found.recommended_nodes))


def _advice(graph: Graph, question: Question) -> Note:
    found = Identification(graph, question)
    if found.recommended is not None:
        return Note("export.fit_alone", controls=tuple(sorted(found.recommended)))
    if found.same_period:
        return Note("export.same_period_only")
    if (instrument := next(found.instruments(), None)) is not None:
        return Note("export.other_route", method="iv", route=instrument)
    if found.frontdoor is not None:
        return Note("export.other_route", method="frontdoor", route=found.frontdoor)
    to_measure = found.latent_to_measure[0] if found.latent_to_measure else ()
    return Note("export.run_experiment", to_measure=tuple(sorted(to_measure)))
