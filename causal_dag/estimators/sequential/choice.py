"""Which questions take a g-method, and the steps that the graph gives them."""

from collections.abc import Set
from dataclasses import dataclass, replace

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import NotIdentifiedError, OptionError
from causal_dag.estimators.instruments.routes import invalid_choice
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import Identification, find_adjustment
from causal_dag.graph.mediation import MediationIdentification
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.options import INDIRECT_EFFECTS
from causal_dag.graph.question import Question, ask_effect, require_levels
from causal_dag.graph.reasons import question_notes
from causal_dag.graph.sequential import (
    SequentialCriterion,
    Step,
    as_steps,
    has_g_formula,
    incomplete_controls,
    predictors_of,
)
from causal_dag.scm.rules import Rule


@dataclass(frozen=True)
class ChosenSteps:
    """The steps for a question, and whether the graph vouches for them."""

    question: Question
    steps: tuple[Step, ...]
    valid: bool
    notes: tuple[Note, ...]
    # The nodes with empty cells, in which the graph took the rows to be complete.
    incomplete: tuple[str, ...]


def with_g_method(graph: Graph, options: EstimateOptions) -> EstimateOptions:
    """The default method becomes the g-formula where one regression cannot answer.

    A scenario's nodes become the treatments.
    """
    if options.scenario:
        rules = [*read_rules(graph, options.scenario), *read_rules(graph, options.against)]
        options = replace(options, treatment=tuple(sorted({Term(rule.node) for rule in rules})))
    if options.method == "auto" and (options.needs_steps or _has_feedback(graph, options)):
        if options.estimand != "ate":
            raise OptionError(
                "This takes the g-formula, which gives everyone's effect, not the effect among the treated.",
                f"Leave out {flag('estimand')}.",
            )
        options = replace(options, method="g_formula")
        options.check()
    return options


def read_rules(graph: Graph, changes: tuple[str, ...]) -> list[Rule]:
    rules = [Rule.read(change, graph.positions) for change in changes]
    nodes = [rule.node for rule in rules]
    for node in (node for node in nodes if nodes.count(node) > 1):
        raise OptionError(f"One scenario sets '{node}' twice.", "Give it one value or rule.")
    return rules


def choose_steps(graph: Graph, options: EstimateOptions, absent: frozenset[str]) -> ChosenSteps:
    """``absent`` nodes have no column, and are avoided where the choice is ours."""
    graph = graph.for_outcome(options.outcome)
    question = replace(ask_effect(graph, options), scenario=options.scenario, against=options.against)
    require_levels(question)
    if question.scenario and graph.max_lag:
        raise OptionError(
            "A scenario needs a graph with no lags.",
            "Give each period's treatment a node and a column of its own, with one row for each person.",
        )
    if curved := sorted({*graph.curved_nodes, *graph.channels}.intersection(question.treatment_names)):
        raise OptionError(
            f"The g-formula fits no carry-over or saturation, which '{curved[0]}' has.",
            f"'fit' gives a channel's direct and indirect returns, and {flag('each', True)} its effects.",
        )
    if question.effect == "direct":
        raise OptionError(
            f"The method '{options.method}' needs to know which direct effect is meant.",
            f"Set {flag('effect')} to natural_direct or controlled_direct.",
        )
    stated = graph.terms(options.include if options.adjust is None else options.adjust, "control")
    excluded = absent.union(term.name for term in graph.terms(options.exclude))
    find = _natural_steps if question.is_natural else _sequential_steps
    try:  # A column for each unit would hide a treatment of whole units, so it is the last resort.
        criterion, steps, valid = find(graph, question, options, stated, excluded | _unit_nodes(graph))
    except NotIdentifiedError:
        criterion, steps, valid = find(graph, question, options, stated, excluded)
    notes = tuple(note for note in question_notes(criterion) if note.code != "graphs.no_effect")
    if not valid:
        notes = (_biased(criterion, question, stated, options.allow_biased), *notes)
    selected = criterion.window.names(node for node in criterion.selected if criterion.window.is_named(node))
    incomplete = tuple(name for name, indicator in graph.indicators.items() if indicator in selected)
    return ChosenSteps(question, steps, valid, notes, incomplete)


def _unit_nodes(graph: Graph) -> set[str]:
    return {graph.unit or ""} & graph.positions.keys()


def _has_feedback(graph: Graph, options: EstimateOptions) -> bool:
    """Whether no one set is valid, but the sequential criterion holds. A series keeps its own methods."""
    if graph.max_lag or graph.channels or options.adjust is not None:
        return False
    if len(graph.terms(options.treatment or graph.treatments, "treatment")) < 2:
        return False
    found = find_adjustment(graph, options)
    return not found.identified and has_g_formula(found.graph, found.question)


def _sequential_steps(
    graph: Graph, question: Question, options: EstimateOptions, stated: tuple[Term, ...], excluded: Set[str]
) -> tuple[Criterion, tuple[Step, ...], bool]:
    """A controlled direct effect is the joint effect of the treatment and the mediators."""
    joint = MediationIdentification(graph, question).joint if question.at else question
    reads = _reads(graph, question)
    for incomplete in incomplete_controls(graph, excluded):
        judge = SequentialCriterion(graph, joint, reads, (*stated, *incomplete))
        window = judge.criterion.window
        controls = window.nodes(stated) - judge.criterion.selected
        if options.adjust is not None:
            return judge.criterion, *judge.steps_with(controls)
        if steps := judge.steps(controls, window.periods_of(excluded)):
            return judge.criterion, steps, True
    found = Identification(graph, joint, stated)
    repair = "'identify' shows any other route."
    if excluded:
        repair = f"It may need {name_list(sorted(excluded), 'or')}, which is excluded or has no column."
    elif stated:
        repair = f"Leave out {flag('include')}, which may stand in the way."
    elif found.latent_to_measure:
        repair = f"Measuring {name_list(sorted(found.latent_to_measure[0]))} would give it."
    cause = f"The g-formula does not give the {question}: no measured history closes every back door."
    raise NotIdentifiedError(" ".join([cause, *found.reasons]), repair)


def _reads(graph: Graph, question: Question) -> dict[Term, set[Term]]:
    """A treatment that one of the two scenarios leaves alone keeps its own causes."""
    reads: dict[Term, set[Term]] = {term: set() for term in question.treatment}
    for changes in (question.scenario, question.against) if question.scenario else ():
        rules = {rule.node: rule for rule in read_rules(graph, changes)}
        for term, read in reads.items():
            rule = rules.get(term.name)
            read.update(map(Term, rule.names(graph.positions)) if rule else [term])
    return reads


def _natural_steps(
    graph: Graph, question: Question, options: EstimateOptions, stated: tuple[Term, ...], excluded: Set[str]
) -> tuple[Criterion, tuple[Step, ...], bool]:
    """The mediation formula sets the treatment twice: for the mediators, and then for the outcome."""
    if options.method == "msm":
        raise OptionError(f"The method 'msm' does not give the {question}.", f"Leave out {flag('method')}.")
    found = MediationIdentification(graph, question, mentioned=stated)
    criterion = found.criterion
    window = criterion.window
    mediators = found.mediator_nodes
    if question.effect in INDIRECT_EFFECTS and not mediators:
        raise OptionError(f"The graph has no mediator, so the {question} is zero.", "Draw the mediator.")
    required = window.nodes(stated) - criterion.selected
    controls = set(required)
    if options.adjust is None:
        controls |= found.allowed_controls - window.periods_of(excluded)
    valid = found.gives_natural_effects(controls)
    if not valid and (options.adjust is None or mediators & window.unmeasured):
        raise _no_mediation_formula(found, bool(excluded or stated))
    late = predictors_of(criterion, criterion.y, criterion.x, controls | mediators, required | mediators)
    early = predictors_of(criterion, late, criterion.x, controls, required)
    steps = as_steps(criterion, [criterion.x] * 2, [early, early | late], [early, late])
    return criterion, steps, valid


def _no_mediation_formula(found: MediationIdentification, is_constrained: bool) -> NotIdentifiedError:
    question = found.question
    if not found.identified:
        repair = "'identify' shows which effects are."
        if has_g_formula(found.graph, found.joint):
            repair = f"The controlled direct effect is: give {flag('effect', 'controlled_direct')}."
        return NotIdentifiedError(" ".join([f"The {question} is not identified.", *found.reasons]), repair)
    if is_constrained and found.recommended is not None:
        controls = name_list(sorted(found.recommended)) or "nothing"
        return NotIdentifiedError(
            f"No set that obeys {flag('include')} and {flag('exclude')} gives the {question}.",
            f"Adjust for {controls}.",
        )
    return NotIdentifiedError(
        f"The {question} is identified, but no one set of controls gives it, which the estimator needs."
    )


def _biased(criterion: Criterion, question: Question, controls: tuple[Term, ...], is_allowed: bool) -> Note:
    """The note on invalid controls that the user allowed. Those that were not allowed are refused."""
    verdict = Note("estimates.invalid_history", controls=controls, question=question)
    can_fit = (criterion.x | criterion.y).isdisjoint(criterion.window.nodes(controls))
    if not (can_fit and is_allowed):
        raise invalid_choice(str(verdict), f"Leave out {flag('adjust')}.", can_fit)
    return Note("estimates.biased", reasons=(verdict,))
