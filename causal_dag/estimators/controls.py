"""Which controls to use: the graph's choice or the user's own list, and the lags that may join them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import MOST_CHOICES, NotIdentifiedError, OptionError
from causal_dag.estimators.curves.joint import is_joint
from causal_dag.estimators.instruments.routes import Route, choose_route, invalid_choice
from causal_dag.estimators.methods import METHODS
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.checking import check_adjustment
from causal_dag.graph.criterion import Criterion
from causal_dag.graph.graph import Graph
from causal_dag.graph.identification import Identification, find_adjustment
from causal_dag.graph.notation import Term, name_list
from causal_dag.graph.options import NameList
from causal_dag.graph.question import Question, ask, require_one_channel
from causal_dag.graph.sequential import Step, offers_g_formula
from causal_dag.graph.working_models import censoring_causes, sufficient_models, uncensored

_MOST_INSTRUMENTS_NAMED = 5


@dataclass(frozen=True)
class ModelControls:
    """The controls of each working model, where they are not simply those of the estimate."""

    propensity: tuple[Term, ...] | None = None
    outcome: tuple[Term, ...] | None = None
    censoring: tuple[Term, ...] = ()  # Beside the treatment and the estimate's controls.


@dataclass(frozen=True)
class Controls:
    """The controls for a question, and whether the graph vouches for them."""

    question: Question
    terms: tuple[Term, ...]
    variables: tuple[str, ...]  # The nodes whose columns are needed. Calendar nodes need none.
    valid: bool
    notes: tuple[Note, ...]
    route: Route | None = None  # Instruments or mediators, where the method goes through them.
    is_joint: bool = False  # Whether the one model of all channels answers, which reads more nodes.
    held: tuple[Term, ...] = ()  # What that model's equations hold fixed for this channel.
    reads_amounts: bool = False  # Whether the fit may use the graph's spend, value and size.
    by_model: ModelControls = ModelControls()
    steps: tuple[Step, ...] = ()  # Where the method adjusts step by step.


@lru_cache(maxsize=256)
def choose_controls(graph: Graph, options: EstimateOptions, absent: frozenset[str] = frozenset()) -> Controls:
    """``absent`` nodes have no column, and are avoided where the choice is ours."""
    require_one_channel(graph.for_outcome(options.outcome), options.treatment)
    if METHODS[options.method].has_steps:
        return _of_steps(graph, options, absent)
    if options.censoring_weights:
        return _with_censoring(graph, options, absent)
    if options.separates_controls:
        return _of_two_models(graph, options, absent)
    if kind := METHODS[options.method].route:
        route = choose_route(graph, options, kind, absent)
        both = _controls(graph, route.question, (*route.controls, *route.terms), route.valid, route.notes)
        return replace(both, terms=tuple(term for term in both.terms if term not in route.terms), route=route)
    if is_joint(graph.for_outcome(options.outcome), options, absent):
        return _of_joint_model(graph.for_outcome(options.outcome), options, absent)
    if options.adjust is None:
        controls = _recommended(graph, options, absent)
    else:
        controls = _checked(graph, options, options.adjust)
    return replace(controls, reads_amounts=options.method == "auto" and bool(graph.curved_nodes))


def added_lags(graph: Graph, controls: Controls, lags: int) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """Earlier values of outcome, treatment and controls: those that keep the set valid, and the rest."""
    question = controls.question
    route = controls.route
    present = {*question.treatment, *controls.terms, Term(question.outcome), *(route.terms if route else ())}
    series = [term for term in present if term.name not in graph.timeless_nodes]
    wanted = sorted({Term(name, lag + step) for name, lag in series for step in range(1, lags + 1)} - present)
    if not wanted:
        return (), ()
    criterion = Criterion(graph, question, wanted)
    node = criterion.window.node
    is_valid = partial(route.holds, criterion) if route else criterion.is_valid
    # An outcome inside the treatment's window has already taken up part of the effect. Holding it fixed
    # hides that part whenever errors persist, which graphs seldom declare.
    allowed = [
        term
        for term in wanted
        if node(term) not in criterion.banned and not (term.name == question.outcome and question.horizon)
    ]
    chosen = criterion.window.nodes(controls.terms)
    if controls.valid and not is_valid(chosen.union(map(node, allowed))):
        for _ in range(2):  # One lag may close the path that another would open.
            for term in allowed:
                if is_valid(chosen | {node(term)}):
                    chosen |= {node(term)}
        allowed = [term for term in allowed if node(term) in chosen]
    return tuple(allowed), tuple(sorted(set(wanted) - set(allowed)))


def also_fits_previous_outcome(graph: Graph, question: Question, controls: tuple[Term, ...]) -> bool:
    """Whether the controls are valid for the window's effect on last period's outcome too."""
    window = set(question.treatment)
    if not question.horizon or any(lag and Term(name, lag - 1) not in window for name, lag in window):
        return False
    if any(edge.source == question.outcome for edge in graph.declared_edges):
        from causal_dag.fitting.feedback import with_fixed_budgets

        graph = with_fixed_budgets(graph.replace(outcome=question.outcome), question.treatment_names)
    criterion = Criterion(graph, question, controls)
    criterion.y = criterion.window.nodes([Term(question.outcome, 1)])
    leads_back = not criterion.dag.descendants(criterion.y).isdisjoint(criterion.x)
    return not leads_back and criterion.is_valid(criterion.window.nodes(controls))


def _recommended(graph: Graph, options: EstimateOptions, absent: frozenset[str]) -> Controls:
    exclude = [term for term in graph.terms(options.exclude) if term.name not in absent]
    found = find_adjustment(graph, options, replace(options, exclude=(*exclude, *sorted(absent))))
    if found.recommended_nodes is None:
        raise _not_identified(found, _censoring_would_work(graph, found.question, options, absent))
    terms = tuple(map(found.criterion.window.term, found.recommended_nodes))
    return _controls(graph, found.question, terms, True, found.coded_notes)


def _of_steps(graph: Graph, options: EstimateOptions, absent: frozenset[str]) -> Controls:
    """The terms are those of all the histories, beside treatments and mediators."""
    from causal_dag.estimators.sequential.choice import choose_steps

    chosen = choose_steps(graph, options, absent)
    terms = {term for step in chosen.steps for term in (*step.treatments, *step.history)}
    whole = _controls(graph, chosen.question, tuple(terms), chosen.valid, chosen.notes)
    own = {term for step in chosen.steps for term in step.treatments}
    if chosen.question.is_natural:
        own |= {*chosen.steps[1].history} - {*chosen.steps[0].history}
    return replace(
        whole,
        terms=tuple(term for term in whole.terms if term not in own),
        variables=tuple(sorted({*whole.variables, *chosen.incomplete})),
        steps=chosen.steps,
    )


def _with_censoring(graph: Graph, options: EstimateOptions, absent: frozenset[str]) -> Controls:
    """The controls are chosen for the whole table, which the weights restore."""
    outcome = ask(graph.for_outcome(options.outcome), options.treatment, options.outcome).outcome
    is_drawn = outcome in graph.indicators
    if graph.selected and not is_drawn:
        raise OptionError(
            "Censoring weights are learnt from the rows that lack an outcome, but with "
            f"{name_list(sorted(graph.selected))} selected the table has no such rows.",
            f"If it does have them, give '{outcome}' a 'missing_if' in place of 'selected'. If each row's "
            f"chance of selection is known, give its inverse as {flag('row_weights')}.",
        )
    whole = uncensored(graph, outcome) if is_drawn else graph
    controls = choose_controls(whole, replace(options, censoring_weights=False), absent)
    if not is_drawn:
        return replace(
            controls, notes=(*controls.notes, Note("estimates.censoring_assumed", outcome=outcome))
        )
    causes = censoring_causes(graph, controls.question, controls.terms, absent)
    return replace(
        controls,
        variables=tuple(sorted({*controls.variables, *(term.name for term in causes)})),
        by_model=replace(controls.by_model, censoring=causes),
    )


def _of_two_models(graph: Graph, options: EstimateOptions, absent: frozenset[str]) -> Controls:
    """The terms are those of both models together. A model with no list of its own has the usual ones."""
    plain = replace(options, propensity_adjust=None, outcome_adjust=None)

    def controls_of(own: NameList | None) -> tuple[Term, ...]:
        if own is None:
            return choose_controls(graph, replace(plain, allow_biased=True), absent).terms
        return tuple(graph.terms(own, "control"))

    sets = controls_of(options.propensity_adjust), controls_of(options.outcome_adjust)
    both = _checked(graph, plain, tuple(sorted({*sets[0], *sets[1]})))
    propensity, outcome = (tuple(term for term in both.terms if term in each) for each in sets)
    suffices = sufficient_models(graph, both.question, propensity, outcome)
    note = Note(
        "estimates.two_sets",
        propensity=propensity,
        outcome=outcome,
        propensity_suffices=both.valid and suffices[0],
        outcome_suffices=both.valid and suffices[1],
    )
    if not any(suffices) and not options.allow_biased:
        raise invalid_choice(
            f"These controls do not give the {both.question}: each of the two models leaves out a control of "
            "the other that bears on what it predicts.",
            "Give one of them all of "
            f"{name_list(sorted({term.name for term in both.terms}), most=MOST_CHOICES)}.",
            can_fit=True,
        )
    return replace(
        both,
        valid=both.valid and any(suffices),
        notes=(*both.notes, note),
        by_model=ModelControls(propensity, outcome),
    )


def _of_joint_model(graph: Graph, options: EstimateOptions, absent: frozenset[str]) -> Controls:
    """The terms are those that identify this channel, where budgets do not react to the outcome.

    They are chosen among the nodes that the model holds fixed, unless no one set of those is valid.
    """
    from causal_dag.fitting.feedback import loop_through, without_feedback
    from causal_dag.fitting.structure import find_structure, held_terms, measured_causes

    outcome = graph.outcome or ""
    unusable = absent | loop_through(graph, outcome, graph.channels) - {outcome}
    one_way = without_feedback(graph)
    question = ask(one_way, options.treatment, options.outcome)
    channel = question.treatment_names[0]
    structure = find_structure(graph, absent, set(graph.column_groups))
    if channel in structure.open_paths:
        controls = _controls(graph, question, (), True, graph.coded_notes)  # Its experiments identify it.
    else:
        held = held_terms(graph, structure, channel)
        unused = measured_causes(graph) - {channel, outcome, *(term.name for term in held)}
        try:
            controls = _recommended(one_way, options, unusable | unused)
        except NotIdentifiedError:
            controls = _recommended(one_way, options, unusable)
        controls = replace(controls, held=tuple(sorted(held)))
    variables = {*controls.variables, *measured_causes(graph)} - graph.calendar_nodes - absent
    return replace(controls, variables=tuple(sorted(variables)), is_joint=True, reads_amounts=True)


def _checked(graph: Graph, options: EstimateOptions, adjust: NameList) -> Controls:
    checked = check_adjustment(graph, options, adjust)
    question = checked.question
    notes = checked.coded_notes
    if not checked.valid:
        # A variable cannot be its own control, even in a regression that is meant to be wrong.
        can_fit = {*question.treatment, Term(question.outcome)}.isdisjoint(checked.terms)
        controls = name_list(sorted(checked.adjustment)) or "nothing"
        if not (can_fit and options.allow_biased):
            cause = " ".join([f"Adjusting for {controls} does not give the {question}.", *checked.reasons])
            raise invalid_choice(cause, checked.advice, can_fit)
        notes = (Note("estimates.biased", reasons=(*checked.coded_reasons, checked.coded_advice)), *notes)
    return _controls(graph, question, checked.terms, checked.valid, notes)


def _controls(
    graph: Graph, question: Question, terms: tuple[Term, ...], valid: bool, notes: tuple[Note, ...]
) -> Controls:
    calendar = graph.calendar_nodes
    timeless = graph.timeless_nodes
    kept = {Term(name, 0 if name in timeless else lag) for name, lag in terms if name not in graph.selected}
    names = {*question.treatment_names, question.outcome} | ({term.name for term in kept} - calendar)
    return Controls(question, tuple(sorted(kept)), tuple(sorted(names)), valid, notes)


def _censoring_would_work(
    graph: Graph, question: Question, options: EstimateOptions, absent: frozenset[str]
) -> bool:
    if question.outcome not in graph.indicators or graph.max_lag:
        return False
    try:
        _with_censoring(graph, options, absent)
    except NotIdentifiedError:
        return False
    return True


def _not_identified(found: Identification, censoring_would_work: bool) -> NotIdentifiedError:
    repairs = []
    if censoring_would_work:
        repairs.append(f"For a 0/1 treatment, {flag('censoring_weights', True)} gives it.")
    if offers_g_formula(found.graph, found.question):
        repairs.append(f"The g-formula gives it: use 'estimate' with {flag('method', 'g_formula')}.")
    if found.same_period:
        repairs.append(f"The same-period effect is identified: give {flag('horizon', 0)}.")
    repairs += _other_routes(found, "it", "")
    if found.within_period:
        repairs += _other_routes(found.within_period, "the same-period effect", f" with {flag('horizon', 0)}")
    if found.latent_to_measure:
        latent = name_list(sorted(found.latent_to_measure[0]), most=MOST_CHOICES)
        repairs.append(f"Measuring {latent} would make adjustment work.")
    return NotIdentifiedError(
        " ".join([f"No set of controls gives the {found.question}.", *found.reasons]),
        " ".join(repairs) or "No instrument or front door was found either.",
    )


def _other_routes(found: Identification, effect: str, also: str) -> Iterator[str]:
    if instruments := [each.name for each in found.nearest_instruments[:_MOST_INSTRUMENTS_NAMED]]:
        names = name_list(instruments, "or")
        yield f"An instrument gives {effect} ({names}): use {flag('method', 'iv')}{also}."
    if found.frontdoor:
        yield f"A front door gives {effect}: use {flag('method', 'frontdoor')}{also}."
