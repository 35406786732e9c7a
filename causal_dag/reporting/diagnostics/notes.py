"""The notes on a diagnosis, and the reasons for which a check is not run."""

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.graph.notation import name_list


def absent_columns(names: tuple[str, ...]) -> str:
    return f"No column or dates give {name_list(names)}, so nothing that needs it is tested."


# Several checks at once.


def no_question() -> str:
    return "No treatment and outcome are named."


def not_identified() -> str:
    return "The effect is not identified."


def not_adjustment(method: str) -> str:
    return f"This check is for methods that adjust for controls, and {method} does not."


def curves_not_tested() -> str:
    return (
        "This check needs the default method, valid controls, enough rows, and a treatment whose carry-over "
        "or saturation is not declared yet."
    )


def invalid_controls() -> str:
    return "The graph says that these controls are not valid."


# Independencies.


def nothing_implied() -> str:
    return "The graph implies no independence among the measured nodes, so no data can contradict it."


def nothing_testable() -> str:
    return (
        "These data cannot test what the graph implies: rows are too few, a variable is fixed by the others, "
        "or the series drift so slowly that chance alone could link each pair."
    )


# Valid sets.


def too_many_labels() -> str:
    return "This needs a treatment and an outcome that are numbers or have two labels."


def no_second_set() -> str:
    return "The graph offers no second valid set among the measured nodes."


def too_few_rows_for_sets() -> str:
    return "The data are too few, or vary too little, to fit two valid sets."


# Placebos.


def fakes_have_no_route() -> str:
    return "A fake treatment has no instrument or mediator, and this method needs one."


def no_fakes() -> str:
    return f"Left out, by {flag('fakes', 0)}."


def fakes_failed(fitted: int, of: int) -> str:
    return f"The method could fit only {fitted:,} of {of:,} fake treatments."


def latent_treatment() -> str:
    return "The treatment is not measured."


def untestable_outcomes(names: tuple[str, ...]) -> str:
    return (
        f"Could not test {listing(names)}: the graph itself expects a link with the treatment that no "
        "measured control closes, or too little variation is left."
    )


def no_negative_control() -> str:
    return (
        "The graph has no outcome that shares a cause with the real one and is free of the treatment. "
        f"Add one, and name it with {flag('negative_control')}."
    )


def no_time_axis() -> str:
    return "The table has no time axis."


def declared_feedback(treatments: tuple[str, ...], outcome: str) -> str:
    return (
        f"In the graph, {outcome} affects later {name_list(treatments)}, so a link between them is expected."
    )


def future_untestable() -> str:
    return "The rows are too few, or treatment and outcome drift so slowly that chance alone could link them."


# Sensitivity, and the lift test.


def needs_numbers() -> str:
    return "This needs numbers for treatment and outcome. Code their labels as 0 and 1."


def exact_fit() -> str:
    return "The regression fits exactly or has too few rows, so nothing is left to explain."


def no_numeric_control() -> str:
    return "The estimate has no numeric control with variation of its own."


def no_experiment() -> str:
    return f"No experiment is given: add {flag('lift')} with {flag('lift_se')} or {flag('lift_interval')}."


def unbounded_interval() -> str:
    return "The estimate's interval is unbounded, so no experiment contradicts it."
