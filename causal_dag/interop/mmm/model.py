"""One joint media-mix model: its controls, and what each channel's coefficient in it means."""

from collections.abc import Iterator
from dataclasses import dataclass

from causal_dag.graph.audit import judge_coefficient
from causal_dag.graph.checking import Check
from causal_dag.graph.details import Adstock
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.identification import Identification
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.question import Question, ask

Terms = frozenset[Term]


@dataclass(frozen=True)
class Verdict:
    meaning: str  # As in an audit: "total", "partial", "direct" or "biased".
    reasons: tuple[str, ...]
    advice: str


@dataclass(frozen=True)
class JointModel:
    graph: Graph
    outcome: str
    windows: dict[str, tuple[Term, ...]]  # For each channel, the periods that its adstock covers.
    controls: tuple[Term, ...] = ()

    @property
    def max_lag(self) -> int:
        return max(map(len, self.windows.values())) - 1

    def decay(self, channel: str) -> float | None:
        """None where the tool is to estimate it."""
        declared = self.graph.details(channel).adstock or Adstock()
        return declared.decay if len(self.windows[channel]) > 1 else 0.0

    def others(self, channel: str) -> Terms:
        """What the model holds fixed while this channel changes."""
        media = (window for name, window in self.windows.items() if name != channel)
        return frozenset(self.controls).union(*media)

    def score(self) -> tuple[int, int]:
        """How many coefficients are total effects, and how many at least are not biased."""
        total, direct = (
            {name for name in self.windows if self._is_valid(name, effect)} for effect in ("total", "direct")
        )
        return len(total), len(total | direct)

    def verdict(self, channel: str) -> Verdict:
        own = self.windows[channel]
        judged = judge_coefficient(self.graph, own, tuple(sorted(self.others(channel))), self.outcome)
        advice = {"total": "", "partial": "A larger --horizon counts more."}.get(judged.meaning)
        if advice is None:
            advice = _advice(self.graph, Question(own, self.outcome))
        return Verdict(judged.meaning, judged.reasons, advice)

    def _is_valid(self, channel: str, effect: str) -> bool:
        question = Question(self.windows[channel], self.outcome, effect)
        return Check(self.graph, question, tuple(sorted(self.others(channel)))).valid


def joint_model(
    graph: Graph, treatment: Names | None, outcome: str | None, horizon: int | None, exclude: tuple[Term, ...]
) -> JointModel:
    """The controls under which the most channels get their total effect, and the fewest a biased one."""
    question = ask(graph, treatment, outcome, horizon=horizon)
    # The tools give all channels one window. One without carry-over escapes it by a decay of zero.
    carried = {term.name for term in question.treatment if term.lag}
    windows = {
        name: tuple(Term(name, lag) for lag in range(question.horizon + 1 if name in carried else 1))
        for name in question.treatment_names
    }
    bare = JointModel(graph, question.outcome, windows)
    media = frozenset().union(*windows.values())

    def with_controls(terms: Terms) -> JointModel:
        calendar = graph.calendar_nodes
        kept = {Term(name) if name in calendar else Term(name, lag) for name, lag in terms - media}
        return JointModel(graph, question.outcome, windows, tuple(sorted(kept)))

    best = bare
    score = (-1, -1)
    candidates = []
    for terms in _candidates(bare, exclude):
        candidates.append(terms)
        if (tried := (model := with_controls(terms)).score()) > score:
            best = model
            score = tried
        if score[0] == len(windows):
            return best
    for terms in candidates:  # What serves one channel may do the others no harm.
        if (tried := (model := with_controls(terms.union(best.controls))).score()) > score:
            best = model
            score = tried
    return best


def _candidates(bare: JointModel, exclude: tuple[Term, ...]) -> Iterator[Terms]:
    """Sets for all channels at once, then for each beside the others. The most precise come first."""
    media = tuple(sorted(term for window in bare.windows.values() for term in window))
    asked = [(media, ()), *((own, tuple(sorted(bare.others(name)))) for name, own in bare.windows.items())]
    for prefer in ("precise", "smallest"):
        for effect in ("total", "direct"):
            for own, beside in asked:
                question = Question(own, bare.outcome, effect)
                found = Identification(bare.graph, question, beside, exclude, prefer)
                if found.recommended_nodes is not None:
                    yield frozenset(map(found.criterion.window.term, found.recommended_nodes))


def _advice(graph: Graph, question: Question) -> str:
    found = Identification(graph, question)
    if found.recommended is not None:
        controls = name_list(sorted(found.recommended)) or "nothing"
        return (
            f"Its total takes a model of its own, adjusted for {controls}: "
            "use 'estimate --each', or export it alone with --treatment."
        )
    if found.same_period:
        return "No model gives its long-run total. For one period, use 'estimate --horizon 0'."
    for method, route in (("iv", next(found.instruments(), None)), ("frontdoor", found.frontdoor)):
        if route is not None:
            return f"No controls give its total. Use 'estimate --method {method}' ({route})."
    hidden = [f", or measure {name_list(sorted(names))}" for names in found.latent_to_measure[:1]]
    return f"No controls give its total. Run an experiment{''.join(hidden)}."
