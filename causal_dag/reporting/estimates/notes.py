"""The words of the notes that plans and estimates carry."""

from collections.abc import Sequence

from causal_dag.core.notes import Note, in_words
from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing, number
from causal_dag.estimators.details import STRONG_F, WEAK_F
from causal_dag.graph.notation import Term, format_terms, name_list
from causal_dag.graph.question import Question
from causal_dag.reporting.phrases import term_list

# The choice of controls


def biased(reasons: Sequence[Note]) -> str:
    return " ".join(["This estimate is biased.", *in_words(reasons)])


def two_sets(
    propensity: Sequence[Term], outcome: Sequence[Term], propensity_suffices: bool, outcome_suffices: bool
) -> str:
    if propensity_suffices and outcome_suffices:
        verdict = "both, so it is enough that either has the right form"
    elif propensity_suffices or outcome_suffices:
        model = "treatment" if propensity_suffices else "the outcome"
        verdict = f"the model of {model} alone, so that one must have the right form"
    else:
        verdict = "neither"
    of_treatment, of_outcome = (
        term_list(terms) if terms else "no controls" for terms in (propensity, outcome)
    )
    return (
        f"The model of treatment has {of_treatment}, and that of the outcome has {of_outcome}. "
        f"The graph vouches for {verdict}."
    )


def censoring_assumed(outcome: str) -> str:
    return (
        f"The graph does not say why '{outcome}' is missing, so it is taken to be missing at random given "
        "the treatment and the controls. Give it a 'missing_if' to have that checked."
    )


def row_weights(column: str) -> str:
    return (
        f"Rows are weighted by '{column}', so the effect is that of the population which they stand for. The "
        "errors go by the table's rows, and not by the sum of the weights."
    )


def lags_refused(terms: Sequence[Term]) -> str:
    return f"Did not add {term_list(terms)}, which could bias the estimate."


def absent_controls(names: Sequence[str]) -> str:
    return f"The table has no column for {name_list(names)}, so the best valid set without it is used."


def invalid_route(kind: str, route: Sequence[str], controls: Sequence[str], question: Question) -> str:
    return (
        f"With {name_list(route)} as {kind}, adjusting for {name_list(controls) or 'nothing'} does not give "
        f"the {question}."
    )


def instrument_is_control(name: str) -> str:
    return f"'{name}' is a control too."


def instrument_is_latent(name: str) -> str:
    return f"'{name}' is not measured."


def instrument_is_affected(name: str) -> str:
    return f"'{name}' is the treatment or the outcome, or is affected by them."


def instrument_is_irrelevant() -> str:
    return "No open path links it to the treatment."


# What was fitted


def least_squares() -> str:
    return "least squares"


def smooths(terms: Sequence[Sequence[Term]]) -> str:
    """Each entry has the controls of one smooth."""
    names = [" × ".join(format_terms(margins)) for margins in terms if len(margins) > 1]
    names += format_terms(margins[0] for margins in terms if len(margins) == 1)
    return f"least squares, with penalised smooths (REML) of {listing(names)}"


def with_unit_means(summary: str) -> str:
    return f"{summary}, with each unit's means as controls"


def mixed_model(
    is_log: bool, is_log_log: bool, is_per_head: bool, is_filtered: bool, basis: Note, corrections: Note
) -> str:
    scale = " on log-log scales" if is_log_log else " on the log scale" if is_log else ""
    heads = ", scaled to each unit's mean outcome" if is_per_head else ""
    noise = ", with persistent noise" if is_filtered else ""
    return f"a regression whose effect may vary{scale and ','}{scale}{heads}{noise}{basis}{corrections}"


def dynamic_panel(basis: Note, corrections: Note) -> str:
    return f"instruments from each unit's past, as the panel is short and has feedback{basis}{corrections}"


def basis_terms(curved: Sequence[Sequence[str]] | None) -> str:
    """A clause to end a description. Each entry is a control, or a product's two. None: none was tried."""
    if curved is None:
        return ""
    if not curved:
        return "; the data called for no curve in the controls"
    return f"; curves in {listing(sorted(' × '.join(names) for names in curved))}"


def corrections(found: Sequence[Note]) -> str:
    """A clause to end a description."""
    return "".join(f"; {each}" for each in sorted(set(in_words(found))))


def jump(control: str) -> str:
    return f"a jump in {control}"


def joint_step() -> str:
    return "a jump at a cut-off on several controls"


def baseline_break() -> str:
    return "a break in the baseline"


def calendar_peaks() -> str:
    return "peaks in the calendar"


def interactions(names: Sequence[str]) -> str:
    return f"interactions among {listing(names)}"


def effect_modifiers(modifiers: Sequence[Note]) -> str:
    return f"an effect that varies with {listing(list(dict.fromkeys(in_words(modifiers))))}"


def where_it_ran(names: Sequence[str]) -> str:
    return f"averaged over the periods in which {listing(names)} ran"


def by_time() -> str:
    return "time"


def by_season() -> str:
    return "the season"


def by_weekday() -> str:
    return "the day of the week"


def by_size() -> str:
    return "a unit's size"


def by_spread() -> str:
    return "how much the treatment swings in a unit"


def by_level(name: str) -> str:
    return f"the level of {name}"


def by_control(name: str) -> str:
    return name


# Regression


def assumed_calendar(name: str, cycle: str, periods: int) -> str:
    return f"The time column holds no dates, so {name} assumes {periods} periods a {cycle}."


def redundant_controls(names: Sequence[str]) -> str:
    return (
        f"Left out {name_list(names)}: constant, or fixed by the other controls. The estimate is the same "
        "either way."
    )


def periods_compared(has_period_effects: bool) -> str:
    finding = (
        "The units are too few, too uneven or too alike in their shocks to be compared, so the interval "
        "compares periods."
    )
    if has_period_effects:
        return finding
    return f"{finding} {flag('period_effects', True)} takes out shocks that all units share."


def autocorrelated_residuals(correlation: float) -> str:
    return (
        f"The residuals are autocorrelated ({correlation:.2f} at lag 1), so this interval is probably too "
        "narrow. The default errors allow for that."
    )


def lags_left_out() -> str:
    return (
        "Last period's values were not added as controls: too few rows follow each other, or they fix the "
        "treatment. If treatment and outcome persist from period to period, the interval may be too narrow."
    )


def constant_outcome(units: int) -> str:
    return f"In {counted(units, 'unit')} the outcome never varies. There the effect counts as zero."


def unit_means_stand_in() -> str:
    return (
        "Some units have too few rows for an intercept of their own, so each unit's means stand in for it. "
        "The odds ratio is then that of the population, and nearer 1 than that within a unit."
    )


# Instruments and front doors


def compliers(treatment: str, instruments: Sequence[Term]) -> str:
    movers = term_list(instruments)
    return f"among those whose {treatment} is moved by {movers} (a local average effect)"


def instrument_assumed(treatment: str, outcome: str, instruments: Sequence[Term], has_controls: bool) -> str:
    assumed = (
        f"This assumes that {term_list(instruments)} can move {outcome} only through "
        f"{treatment}, and moves {treatment} in the same direction for everyone. It is the average effect "
        "for all rows only if the effect is the same among those moved as among the rest."
    )
    return f"{assumed} The controls are taken to act in straight lines." if has_controls else assumed


def weak_instrument(first_stage_f: float) -> str:
    return (
        f"The instrument is weak (first-stage F {number(first_stage_f, 3)}, below {WEAK_F}), so the estimate "
        "and its standard error are unreliable. Go by the interval, which allows for that."
    )


def moderate_instrument() -> str:
    return f"With a first-stage F below {STRONG_F}, the interval spans both Anderson-Rubin's and the usual."


def unbounded_interval() -> str:
    return "The interval is unbounded: these data cannot rule out an effect of any size, of either sign."


def instruments_disagree() -> str:
    return (
        "The instruments disagree: no one effect fits them all, so the usual interval is shown. One is "
        "invalid, or they move groups whose effects differ. Compare them one by one with "
        f"{flag('instrument')}."
    )


def front_door_assumed(mediators: Sequence[Term], is_binary: bool) -> str:
    assumed = (
        f"This assumes that all of the effect passes through {term_list(mediators)}, that the "
        "hidden causes of treatment and outcome do not reach there by another way, and that both stages are "
        "linear"
    )
    if is_binary:
        assumed += " within each arm. A mediator that varies in one arm only is taken to act alike in both"
    return f"{assumed}."


# G-methods


def invalid_history(controls: Sequence[Term], question: Question) -> str:
    return f"Adjusting step by step for {term_list(controls) or 'nothing'} does not give the {question}."


def blended_direct_effect() -> str:
    return (
        "The treatment and a mediator interact in this table, so there are several direct effects, and this "
        f"figure is a blend of them. Ask for one by name, with {flag('effect')} set to natural_direct or "
        "controlled_direct."
    )


def few_dropouts(count: int) -> str:
    return (
        f"A unit's rows break off early {counted(count, 'time')}, which is too seldom to learn why. "
        "The estimate is for the rows that remain."
    )


def dropout_weights(count: int, names: Sequence[str], largest: float) -> str:
    return (
        f"A unit's rows break off early {count:,} times. Those that remain are weighted, by up to "
        f"{number(largest)}, to stand for everyone. This assumes that leaving depends only on the period "
        f"and on {name_list(names)} at the last two visits."
    )


def g_formula(terms: Sequence[int]) -> str:
    return f"iterated regressions, with {listing(map(str, terms))} coefficients"


def msm(terms: int) -> str:
    return f"a marginal structural model with {counted(terms, 'coefficient')}, by stabilised weights"


def regime(changes: Sequence[str]) -> str:
    return listing(changes) or "the table as it was"


def all_set_to(question: Question, value: int) -> str:
    return f"{' = '.join(format_terms(question.treatment))} = {value}"


def crossed_regime(treatment: int, mediators: int) -> str:
    arms = ("no treatment", "treatment")
    if treatment == mediators:
        return arms[treatment]
    return f"{arms[treatment]}, with mediators as under {arms[mediators]}"


def stabilised_weights(mean: float, largest: float, effective_rows: int) -> str:
    return (
        f"The stabilised weights average {mean:.2f}, which should be near 1, and reach {number(largest, 3)}. "
        f"The effective sample size is {counted(effective_rows, 'row')}."
    )


def widened_for_weights() -> str:
    return (
        "Some histories are so unlikely to follow a scenario that the weights may miss them. So the interval "
        "also allows for the gap to the g-formula, which is the more precise here."
    )


def few_followers(regime: Note, count: int) -> str:
    return (
        f"The regime '{regime}' is followed throughout by {counted(count, 'row')}, so its mean leans on the "
        "fitted forms."
    )


def slim_chances(value: str, share: float, chance: float) -> str:
    return (
        f"Of the rows that need {value}, {share:.0%} have under a {chance:.0%} chance of it. Few rows stand "
        "for them, so the interval may be too narrow."
    )


def beyond_range(name: str, low: float, high: float) -> str:
    return (
        f"'{name}' is set beyond the table's values, which run from {number(low)} to {number(high)}. The "
        "figure extrapolates the fitted forms."
    )


# One treatment of several


def refused(message: str) -> str:
    """The error that asking about that treatment alone would raise."""
    return message


def direct_effect_not_identified() -> str:
    return f"The direct effect is not identified; 'identify' with {flag('effect', 'direct')} shows why."


def direct_effect_lacks_column(name: str) -> str:
    return f"The direct effect needs a column for '{name}'."


def direct_effect_failed(cause: str) -> str:
    return f"The direct effect cannot be estimated. {cause}"
