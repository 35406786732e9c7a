"""Which effect is asked for: of what, on what, and over how many periods."""

from dataclasses import dataclass, field, replace
from functools import cache

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import GraphError, OptionError, require_choice
from causal_dag.graph.dag import Dag
from causal_dag.graph.declaration import as_items
from causal_dag.graph.graph import Graph, Names
from causal_dag.graph.notation import Term, format_terms, name_list, require_lag_in_limit
from causal_dag.graph.options import EFFECTS, INDIRECT_EFFECTS, MEDIATION_EFFECTS, EffectOptions, Levels

# The longest path through a loop takes a search of its subsets. By judgement, 4,096 of those are enough.
_LARGEST_FEEDBACK_LOOP = 12


@dataclass(frozen=True)
class Question:
    """The effect of raising every term of ``treatment`` by one unit on the outcome in period t."""

    treatment: tuple[Term, ...]
    outcome: str
    effect: str = "total"
    # Whether later periods were left out on request, which the effect's name must then say.
    same_period_only: bool = field(default=False, compare=False)
    # Of a natural or controlled effect. With none, every node between treatment and outcome is one.
    mediators: tuple[str, ...] = ()
    at: Levels = ()
    # Interventions to compare, in place of one more unit. With none to go against, it is the table as it was.
    scenario: tuple[str, ...] = ()
    against: tuple[str, ...] = ()

    @property
    def is_natural(self) -> bool:
        return self.effect in MEDIATION_EFFECTS and self.effect != "controlled_direct"

    @property
    def treatment_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term.name for term in self.treatment))

    @property
    def horizon(self) -> int:
        return max(term.lag for term in self.treatment)

    def __str__(self) -> str:
        """The effect's name, which errors need as well as reports."""
        if self.scenario:
            other = listing(self.against) or "the table as it was"
            return f"effect on {self.outcome} of {listing(self.scenario)} against {other}"
        joint = "joint " if len(self.treatment_names) > 1 else ""
        period = "same-period " if self.same_period_only else ""
        treatment = name_list(format_terms(self.treatment))
        effect = self.effect.replace("_", " ")
        return f"{joint}{period}{effect} effect of {treatment} on {self.outcome}{self._route}"

    @property
    def _route(self) -> str:
        if self.at:
            levels = (f"{name} = {at if isinstance(at, str) else format(at, 'g')}" for name, at in self.at)
            return f" at {listing(levels)}"
        if not self.mediators:
            return ""
        names = name_list(self.mediators)
        return f" through {names}" if self.effect in INDIRECT_EFFECTS else f" not through {names}"


def ask(
    graph: Graph,
    treatment: Names | None = None,
    outcome: str | None = None,
    effect: str = "total",
    horizon: int | None = None,
) -> Question:
    """Fill in a question from the graph's defaults.

    A bare treatment stands for the window ``x[t-horizon..t]``. The horizon defaults to the longest
    declared delay from that treatment to the outcome.
    """
    require_choice("effect", effect, EFFECTS)
    treatment = graph.treatments if treatment is None else as_items(treatment)
    terms = graph.terms(treatment, "treatment")
    outcome = graph.outcome if outcome is None else graph.one_name(outcome, "outcome")
    if not terms or outcome is None:
        raise unnamed_error("outcome" if terms else "treatment")
    if any(term.name == outcome for term in terms):
        raise GraphError(f"'{outcome}' is both the treatment and the outcome.")
    spelt_out = {term.name for term in terms if term.lag}
    for item in treatment:  # A bare x and x[t] are one term, but only the first stands for a window.
        if isinstance(item, str) and item not in graph.positions:
            spelt_out.update(term.name for term in terms if f"{term.name}[t]" in item)
    if horizon is not None:
        if not isinstance(horizon, int) or horizon < 0:
            raise OptionError(
                f"The horizon is '{horizon}', but must be a whole number of periods, 0 or more."
            )
        if spelt_out:
            raise OptionError("The treatment has lags, and a horizon is given too.", "Give one or the other.")
        require_lag_in_limit(horizon)
    window = set(terms)
    for name, _ in terms:
        if name not in spelt_out:
            reach = longest_delay(graph, name, outcome, effect) if horizon is None else horizon
            window.update(Term(name, lag) for lag in range(1, reach + 1))
    return Question(
        tuple(sorted(window)), outcome, effect, same_period_only=horizon == 0 and graph.max_lag > 0
    )


def ask_effect(graph: Graph, asked: EffectOptions) -> Question:
    """As `ask`, with the mediators. A direct effect ``at`` stated values is the controlled one."""
    effect = "controlled_direct" if asked.at and asked.effect == "direct" else asked.effect
    question = ask(graph, asked.treatment, asked.outcome, effect, asked.horizon)
    if asked.at and effect != "controlled_direct":
        raise OptionError(
            f"{flag('at')} holds mediators fixed, which only a controlled direct effect does.",
            f"Give {flag('effect', 'controlled_direct')}.",
        )
    if asked.mediator and effect not in MEDIATION_EFFECTS:
        raise OptionError(
            f"The {effect} effect takes no {flag('mediator')}.",
            f"Set {flag('effect')} to natural_direct, natural_indirect or controlled_direct.",
        )
    at = {graph.one_name(name, "mediator"): level for name, level in asked.at or ()}
    mediators = set(graph.names(asked.mediator, "mediator")) or set(at)
    if at and mediators != at.keys():
        raise OptionError(
            f"{flag('at')} and {flag('mediator')} name different nodes.", "Give only the first."
        )
    for name in sorted(mediators - mediators_between(graph, question) if mediators else ()):
        raise OptionError(
            f"'{name}' is no mediator: it lies on no causal path from "
            f"{name_list(question.treatment_names)} to {question.outcome}."
        )
    return replace(question, mediators=tuple(sorted(mediators)), at=tuple(sorted(at.items())))


def require_levels(question: Question) -> None:
    if question.effect == "controlled_direct" and not question.at:
        raise OptionError(
            "A controlled direct effect needs the values at which the mediators are held.",
            f"Give them with {flag('at')}, such as m = 0.",
        )


def mediators_between(graph: Graph, question: Question) -> set[str]:
    """The other nodes on the causal paths from the treatment to the outcome."""
    window = graph.window(question.horizon)
    x = window.nodes(question.treatment)
    leading = window.dag.ancestors(window.nodes([Term(question.outcome)]), avoiding=x)
    names = {window.term(node).name for node in leading & window.dag.descendants(x)}
    return names - {*question.treatment_names, question.outcome}


def several_channels(graph: Graph, treatment: Names | None) -> tuple[str, ...]:
    """The channels among the treatments, by default the graph's, if there is more than one."""
    if len(graph.channels) < 2:
        return ()
    if treatment is None:
        return graph.channels
    names = {term.name for term in graph.terms(treatment, "treatment")}
    channels = tuple(channel for channel in graph.channels if channel in names)
    return channels if len(channels) > 1 else ()


def require_one_channel(graph: Graph, treatment: Names | None) -> None:
    """Refuse to add channels up: the sum of their returns is the return on no budget."""
    if channels := several_channels(graph, treatment):
        raise OptionError(
            f"Each channel has its own effect, and this asks about {name_list(channels)} at once.",
            f"Name one, as in {flag('treatment', channels[0])}.",
        )


def unit_notes(graph: Graph, question: Question) -> tuple[Note, ...]:
    """For an answer in the columns' own units: what it leaves out of what the graph says about money."""
    names = question.treatment_names
    exposures = tuple((name, graph.headers[name]) for name in names if graph.details(name).spend)
    has_value = graph.details(question.outcome).value is not None
    priors = tuple(name for name in names if graph.details(name).prior_roas)
    notes = []
    if exposures or has_value:
        notes.append(
            Note("graphs.own_units", outcome=question.outcome, exposures=exposures, has_value=has_value)
        )
    if priors:
        notes.append(Note("graphs.prior_unused", names=priors))
    if graph.size:
        notes.append(Note("graphs.size_unused", column=graph.size))
    return (*notes, *unused_experiments(graph))


def unused_experiments(graph: Graph) -> tuple[Note, ...]:
    channels = tuple(dict.fromkeys(each.channel for each in graph.experiments))
    return (Note("experiments.unused", channels=channels),) if channels else ()


def unnamed_error(role: str) -> OptionError:
    return OptionError(f"No {role} is named.", f"Add '{role}:' to the graph, or pass {flag(role)}.")


def longest_delay(graph: Graph, treatment: str, outcome: str, effect: str = "total") -> int:
    """The largest sum of lags along a causal path that visits no series twice."""
    if not graph.max_lag:
        return 0
    if effect == "direct":
        return max((lag for name, lag in graph.parents(outcome) if name == treatment), default=0)
    start = graph.positions[treatment]
    end = graph.positions[outcome]
    delays = _delays(graph, start, end)
    series = Dag([list(causes) for causes in delays])
    between = series.descendants([start]) & series.ancestors([end])
    loop = series.components()
    members: dict[int, list[int]] = {}
    for node in between:
        members.setdefault(loop[node], []).append(node)
    if any(len(nodes) > _LARGEST_FEEDBACK_LOOP for nodes in members.values()):
        raise OptionError(
            f"Too many series feed back on each other between '{treatment}' and '{outcome}' to tell how long "
            "the effect takes.",
            f"Give the number of periods with {flag('horizon')}.",
        )

    @cache
    def delay_to(node: int, visited: frozenset[int]) -> float:
        options = [
            lag + delay_to(cause, visited | {cause} if loop[cause] == loop[node] else frozenset([cause]))
            for cause, lag in delays[node].items()
            if cause in between and cause not in visited
        ]
        return 0 if node == start else max(options, default=float("-inf"))

    # Going from causes to effects keeps the recursion shallow on long chains.
    for label in series.condensation(loop).order:
        for node in members.get(label, ()):
            delay_to(node, frozenset([node]))
    return int(delay_to(end, frozenset([end]))) if between else 0


def _delays(graph: Graph, start: int, end: int) -> list[dict[int, int]]:
    """For each series, the longest lag from each other series, without edges into start or out of end."""
    delays: list[dict[int, int]] = [{} for _ in graph.nodes]
    for edge in graph.edges:
        source = graph.positions[edge.source]
        target = graph.positions[edge.target]
        if not edge.bidirected and source not in (target, end) and target != start:
            delays[target][source] = max(edge.lag, delays[target].get(source, 0))
    return delays
