"""The words of each coded note on a graph, a question or an adjustment set."""

from collections.abc import Sequence, Set

from causal_dag.core.notes import Note, in_words
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import MOST_CHOICES
from causal_dag.graph.notation import Edge, Term, format_edges, format_terms, name_list
from causal_dag.graph.paths import Path
from causal_dag.graph.question import Question
from causal_dag.graph.repair import Repair

# The graph itself.


def hypothesis() -> str:
    return (
        "This rests on a hypothesis: the graph is a draft, which may lack hidden causes or have wrong "
        "edges. Review it, and then remove its 'hypothesis' mark."
    )


def undecided_edges(edges: Sequence[Edge]) -> str:
    return (
        f"The data could not tell the direction of {listing(format_edges(edges))}, so the graph only "
        "guesses. Settle each from what you know, and take it out of 'undecided'."
    )


def similar_names(first: str, second: str) -> str:
    return f"'{first}' and '{second}' are two nodes. If one is the other misspelt, correct it."


def name_like_list(name: str) -> str:
    return f"'{name}' is one node. If it is a list, separate the names with commas."


def name_like_lag(name: str, stem: str) -> str:
    how = f"A lag is written '{stem}[t-1]'."
    if name.startswith(f"{stem}[t"):
        how = "For a lag, drop the backticks in YAML, or give the edge lag=1 in dagitty and DOT."
    return f"'{name}' is a node apart from '{stem}'. {how}"


def isolated_node(name: str) -> str:
    return f"'{name}' has details but no edges. Is it misspelt?"


# Keys that an answer leaves unused.


def own_units(outcome: str, exposures: Sequence[tuple[str, str]], has_value: bool) -> str:
    per_unit = f" for each unit of {listing((column for _, column in exposures), 'or')}" if exposures else ""
    unused = [f"the spend of {name_list([name for name, _ in exposures])}"] if exposures else []
    if has_value:
        unused.append(f"the value of {outcome}")
    return (
        f"Every effect and ROAS here is in units of {outcome}{per_unit}, not money for money: it leaves out "
        f"{listing(unused)}."
    )


def prior_unused(names: Sequence[str]) -> str:
    return f"This rests on the data alone, and leaves out the prior of {name_list(names)}."


def size_unused(column: str) -> str:
    return f"This does not use the sizes in '{column}'."


def columns_not_simulated(columns: Sequence[str]) -> str:
    return f"The table has no column {listing(map(repr, columns), 'or')}. To simulate one, make it a node."


def dates_open_periods(name: str, is_last_day: bool) -> str:
    if is_last_day:
        return f"For {name}, each date is taken as its period's last day, as the column's header says."
    return (
        f"For {name}, each date is taken as its period's first day. If it is the last, give the column a "
        "header such as week_ending."
    )


# The question.


def undecided_edges_at_stake(edges: Sequence[Edge]) -> str:
    return (
        f"Do not act on this answer yet: it takes the undecided {listing(format_edges(edges))} as "
        "given, and the other direction may need other controls or give another effect."
    )


def uncounted_periods(question: Question, periods: Sequence[str] | None) -> str:
    span = name_list(format_terms(question.treatment))
    if not question.horizon:
        span += " in the same period"
    others = "earlier periods" if periods is None else name_list(periods)
    return f"This counts only {span}, but the graph lets {question.outcome} depend on {others} too."


def horizon_too_short(left_out: Note) -> str:
    return f"{left_out} A larger {flag('horizon')} counts more of the effect."


def no_effect(question: Question) -> str:
    link = "edge" if question.effect == "direct" else "causal path"
    treatment = name_list(question.treatment_names)
    return f"With no {link} from {treatment} to {question.outcome}, the graph says the effect is zero."


def effect_among_selected(names: Sequence[str]) -> str:
    return (
        f"The data are selected on {name_list(names)}, so this is the effect among the "
        "selected. It holds for everyone only if the effect is the same for those left out."
    )


def missing_values(mechanisms: Sequence[tuple[str, str]]) -> str:
    words = {"MCAR": "completely at random", "MAR": "at random", "MNAR": "not at random"}
    kinds = listing(f"{node} is missing {words[kind]} ({kind})" for node, kind in mechanisms)
    if all(kind == "MCAR" for _, kind in mechanisms):
        return f"By the graph, {kinds}, so the complete cases are a random sample."
    return (
        f"By the graph, {kinds}. This is about the effect among the complete cases. It holds for everyone "
        "only if the effect is the same for those left out."
    )


def censoring_weights_may_help() -> str:
    return (
        f"For a 0/1 treatment, 'estimate' with {flag('censoring_weights', True)} aims at everyone's effect."
    )


def missing_by_descendant(names: Sequence[str]) -> str:
    return (
        f"The outcome or a mediator affects whether {name_list(names, 'or')} is missing. To keep the "
        "complete cases is like adjusting for that, and no other control undoes it."
    )


def latent_endpoint(name: str) -> str:
    return f"{name} is latent, and an effect can only be estimated between measured nodes."


def selection_on_descendant(names: Sequence[str]) -> str:
    return (
        f"The data are selected on {name_list(names)}, which the "
        "outcome or a mediator affects. That is like adjusting for it, and no other control undoes it."
    )


# Controls that no valid set holds.


def selected_control(names: Sequence[str]) -> str:
    return f"{name_list(names)} is selected on, so it cannot be relied on as a control."


def latent_control(names: Sequence[str]) -> str:
    return f"{name_list(names)} is latent, so it cannot be adjusted for."


def endpoint_as_control(names: Sequence[str], role: str) -> str:
    return f"{name_list(names)} is the {role}, so it cannot be a control too."


def mediator_as_control(names: Sequence[str], path: Path) -> str:
    return f"{name_list(names)} is a mediator, on {path}: adjusting for it removes that part of the effect."


def collider_as_control(names: Sequence[str], path: Path, collider: Sequence[str] | None) -> str:
    what = "a collider" if collider is None else f"a descendant of the collider {name_list(collider)}"
    return f"{name_list(names)} is {what}, on {path}: adjusting for it opens that path."


def descendant_as_control(names: Sequence[str], path: Path, of_outcome: bool, is_collider: bool) -> str:
    what = f"a descendant of {'the outcome' if of_outcome else 'a mediator'} ({path})"
    if is_collider:
        what += " and a collider"
    return f"{name_list(names)} is {what}: adjusting for it biases the estimate."


# Open paths.


def open_backdoor_path(path: Path) -> str:
    return f"The back-door path {path} is open."


def open_indirect_path(path: Path) -> str:
    return f"The indirect path {path} is open."


def open_biasing_path(path: Path) -> str:
    return f"The biasing path {path} is open."


def opened_path(path: Path, causes: Sequence[Note]) -> str:
    return f"The path {path} is opened by {listing(in_words(causes))}."


def collider_opened(collider: str, descendant: str | None, by_selection: bool) -> str:
    how = "selecting on" if by_selection else "adjusting for"
    if descendant is None:
        return f"{how} the collider {collider}"
    return f"{how} {descendant}, a descendant of the collider {collider}"


def path_stays_open(path: Path) -> str:
    return f"The path {path} stays open."


def path_in_hypothesis() -> str:
    return "The graph is only a hypothesis, so check the direction of each edge on that path."


def blocker_excluded(names: Sequence[str]) -> str:
    return f"Adjusting for {name_list(names)} would close it, but is ruled out by {flag('exclude')}."


# Repairs.


def smallest_repair(repair: Repair) -> str:
    return f"Smallest repair: {repair}."


def no_valid_set() -> str:
    return "No control list is valid; 'identify' shows other routes to the effect."


def changes(add: Set[str], remove: Set[str]) -> str:
    steps = {"remove": remove, "add": add}
    return ", and ".join(
        f"{verb} {name_list(sorted(names), most=MOST_CHOICES)}" for verb, names in steps.items() if names
    )


# A whole regression.


def no_direct_effect(outcome: str) -> str:
    return f"With no edge to {outcome}, that direct effect is zero."


def list_more_periods() -> str:
    return "Listing more periods counts more of the effect."


def repair_regression(periods: Sequence[Term], repair: Repair | None) -> str:
    steps = [f"list {name_list(format_terms(periods))}"] if periods else []
    if repair:
        steps.append(str(repair))
    return f"For its total effect, {'; then '.join(steps)}."


def no_valid_regression(over_all_periods: bool, repair: Repair | None) -> str:
    impossible = f"No regression gives its total effect{' over all periods' if over_all_periods else ''}."
    return f"{impossible} For these periods alone, {repair}." if repair else impossible


# Other routes to the effect.


def instrument(name: str, given: Set[str]) -> str:
    return f"{name}, given {name_list(sorted(given))}" if given else name


def front_door(mediators: Set[str], given: Set[str]) -> str:
    return instrument(name_list(sorted(mediators)), given)


def formula(question: Question, text: str, arbitrary: Set[str]) -> str:
    equation = f"P({question.outcome} | do({', '.join(question.treatment_names)})) = {text}"
    return f"{equation}, at any value of {name_list(sorted(arbitrary))}" if arbitrary else equation


def long_formula() -> str:
    return "A formula for the effect exists, but it is too long to show."


def no_formula() -> str:
    return "No formula exists: without further assumptions, these variables cannot give the effect."


def formula_not_sought() -> str:
    return "No other formula was sought, as the graph has lags or latent ends, loses rows, or is large."


# Mediation.


def recanting_witness(names: Set[str], outcome: str) -> str:
    return (
        f"The treatment affects {name_list(sorted(names))}, which acts on {outcome} both through the "
        "mediators and past them. Such a recanting witness would have to be seen treated and untreated "
        "at once."
    )


def recanting_district(through: str, past: str) -> str:
    return (
        f"The indirect effect starts at {through} and the direct effect at {past}, and unmeasured nodes "
        "link the two (a recanting district), so the data cannot tell those effects apart."
    )


def no_mediation_set() -> str:
    return "No set of controls gives it from the rows that are kept."


def direct_is_natural(question: Question) -> str:
    return (
        f"The treatment and the mediators may interact in {question.outcome}, so there are several direct "
        "effects. 'direct' is the pure natural direct effect, 'natural_direct'. The others are "
        "'total_natural_direct' and 'controlled_direct'."
    )


# A model's equations.


def not_exact(reason: str) -> str:
    return (
        f"The bias and the standard error cannot be worked out by formula, because {reason}. 'study' finds "
        "them by simulation."
    )
