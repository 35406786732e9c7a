"""Which true effect is meant: the question, and whose effect it is. Needs no NumPy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from causal_dag.core.notes import Note
from causal_dag.core.options.declaration import option
from causal_dag.core.options.kinds import Choice
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.instruments import find_instruments, instrument_controls
from causal_dag.graph.notation import Term
from causal_dag.graph.options import ESTIMANDS, EffectOptions, NameList, Terms
from causal_dag.graph.question import Question, ask_effect, mediators_between
from causal_dag.graph.sequential import Step
from causal_dag.scm.expression import Call, Expression, Noise, Number, terms_used
from causal_dag.simulation.structural_model import StructuralModel


@dataclass(frozen=True, kw_only=True)
class PopulationOptions(EffectOptions):
    population: str = option(
        Choice(("all", "selected")),
        "Whose effect is the truth, where rows are selected or values are missing.",
        default="all",
    )


@dataclass(frozen=True, kw_only=True)
class TargetOptions(PopulationOptions):
    estimand: str = option(
        Choice((*ESTIMANDS, "late")),
        "Among all rows, the treated, or those whom an instrument moves.",
        default="ate",
    )
    instrument: NameList = option(Terms(), "The instruments of a local effect.", default=())


@dataclass(frozen=True)
class Target:
    question: Question
    estimand: str = "ate"
    population: str = "all"
    # Of a local effect: the instruments, and the controls given which they move the treatment.
    instruments: tuple[Term, ...] = ()
    controls: tuple[Term, ...] = ()
    # Of the selected rows: the nodes whose values a row must have. None: all.
    complete_in: frozenset[str] | None = None
    # Of a g-method: the treatments in their order. While one changes, the later ones stay at their means.
    sequence: tuple[Term, ...] = ()


def find_target(graph: Graph, options: TargetOptions) -> Target:
    """A local effect's instrument is by default the graph's first, with the controls that it needs."""
    question = ask_effect(graph, options)
    if options.estimand != "late":
        if options.instrument:
            raise OptionError(
                f"{flag('instrument')} is for a local effect.", f"Give {flag('estimand', 'late')}."
            )
        return Target(question, options.estimand, options.population)
    if len(question.treatment) > 1 or question.effect != "total":
        raise OptionError("A local effect is the total effect of one treatment in one period.")
    instruments = graph.terms(options.instrument, "instrument")
    criterion = Criterion(graph, question, instruments)
    if not instruments and (first := next(find_instruments(criterion), None)):
        instruments = graph.terms([first.name])
    if not instruments:
        raise OptionError(
            f"A local effect needs an instrument, and the graph has none for the {question}.",
            f"Name one with {flag('instrument')}.",
        )
    controls = instrument_controls(criterion, criterion.window.nodes(instruments)) or ()
    terms = tuple(sorted(map(criterion.window.term, controls)))
    return Target(question, "late", options.population, tuple(instruments), terms)


def in_sequence(target: Target, steps: tuple[Step, ...]) -> Target:
    treatments = target.question.treatment
    order = tuple(term for step in steps for term in step.treatments if term in treatments)
    return replace(target, sequence=order)


def naming_notes(model: StructuralModel, question: Question) -> list[Note]:
    """Which direct effect is meant, unless the outcome is a sum that keeps treatment and mediators apart."""
    if question.effect != "direct" or question.outcome not in model.expressions:
        return []
    mediators = mediators_between(model.graph, question)
    for summand in _summands(model.expressions[question.outcome]):
        names = {term.name for term in terms_used(summand)}
        if names & mediators and not names.isdisjoint(question.treatment_names):
            return [Note("graphs.direct_is_natural", question=question)]
    return []


def _summands(expression: Expression) -> Iterator[Expression]:
    """The parts whose means add up to the expression's, apart from constant factors."""
    match expression:
        case Call("+" | "negative", arguments):
            for argument in arguments:
                yield from _summands(argument)
        case (
            Call("*", (Number(), inner) | (inner, Number()))
            | Call("/", (inner, Number()))
            | Noise("normal" | "bernoulli" | "poisson", (inner, *_))
        ):
            yield from _summands(inner)
        case _:
            yield expression
