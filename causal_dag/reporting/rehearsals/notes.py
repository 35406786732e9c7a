"""The words of the coded notes of rehearsals."""

from collections.abc import Sequence

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.graph.notation import Edge, format_edges, name_list
from causal_dag.reporting.phrases import with_interval

_MOST_PAIRS = 4

# The planted effect.


def own_estimate(
    estimator: str,
    estimate: IntervalEstimate,
    level: float,
    is_planted: bool,
    is_replaced: bool,
    is_fitted: bool,
) -> str:
    text = f"On the table itself, '{estimator}' gives {with_interval(estimate, level)}."
    if is_replaced:
        return f"{text} Planting another effect can move the outcome's SD away from the table's."
    if is_planted:
        source = (
            "The effect planted here is that of the fitted curves"
            if is_fitted
            else "That is the effect planted here"
        )
        return (
            f"{text} {source}, and power rests on it. To plan for the smallest "
            f"effect that matters to you, give {flag('plant')}."
        )
    return text


def effect_too_large(planted: float) -> str:
    return f"The model cannot hold an effect of {planted:g}: plant a smaller one."


def unusual_std_error(ratio: float) -> str:
    return (
        f"The table's own standard error is {ratio:.2g} times the model's usual one, so these "
        f"figures may be too {'hopeful' if ratio > 1 else 'gloomy'}."
    )


# What the model has.


def latent_strength(links: Sequence[tuple[str, str]], strengths: Sequence[float], identified: bool) -> str:
    text = (
        "The data cannot tell how strong a latent (unmeasured) node is, so its strength was set to "
        f"{listing(f'{each:g}' for each in strengths)}. Strength is the correlation of "
        f"{listing(f'{latent} with {child}' for latent, child in links)}, with other causes held fixed. The "
        "rest of the model was then refitted to match your table as closely as the graph allows."
    )
    if not identified:
        text += (
            " Where the data say nothing of its other links, they are taken to be as strong, and to "
            "account for the association. Stronger confounding, or confounding that masks an effect, "
            "would put the truth outside this range."
        )
    elif len(strengths) > 1:
        text += f" The main table is for {strengths[0]:g}."
    return text


def no_column(nodes: Sequence[str]) -> str:
    return f"The table has no column for {name_list(nodes)}, so the model has it as latent."


def added_edges(edges: Sequence[Edge]) -> str:
    return f"The data show {listing(format_edges(edges))}, which the graph lacks. The model has it."


def added_lags(edges: Sequence[Edge]) -> str:
    return (
        f"The fitted carry-over outlasts the graph's lags, so the model has {listing(format_edges(edges))}."
    )


def priors_left_out(channels: Sequence[str]) -> str:
    return (
        f"The model was fitted with the prior of {listing(channels)}, but the study's estimators go without."
    )


def national(channels: Sequence[str]) -> str:
    return (
        f"The table has {listing(channels)} the same in all units, but the model draws each unit's by "
        "itself. So the precision may be too hopeful, and the model's ROAS is over every unit's amount, "
        "where `fit` counts a national total once."
    )


def log_scale(nodes: Sequence[str]) -> str:
    return (
        f"The data prefer the log scale for {listing(nodes)}, on which causes multiply. The model keeps that."
    )


def heteroskedastic(outcome: str) -> str:
    return f"The noise in {outcome} varies with the treatment, and the model keeps that."


def shared_shocks(design_effect: float, outcome: str) -> str:
    return (
        f"Shocks that the units share multiply an estimate's SD by {design_effect**0.5:.1f}. "
        f"The model's units are independent, so {outcome} has extra noise to the same effect."
    )


def undeclared_season(nodes: Sequence[str], confounds: bool) -> str:
    text = f"The data show a yearly season in {listing(nodes)}, which the graph lacks. The model has it."
    if confounds:
        text += " It confounds the effect: add a node with 'calendar: yearly' that causes them."
    return text


def trend_goes_on() -> str:
    return "Beyond the table's length, the trend is taken to go on in a straight line."


# What the table has, and the model lacks.


def lost_correlations(gaps: Sequence[tuple[str, str, float, float]]) -> str:
    pairs = [
        f"{one} with {other} ({observed:.2f} in the table, {simulated:z.2f} in the model)"
        for one, other, observed, simulated in gaps
    ]
    return (
        f"The model does not keep the correlation of {listing(pairs, most=_MOST_PAIRS)}. "
        "The graph may lack an edge: try 'diagnose'."
    )


def lost_tails(nodes: Sequence[str]) -> str:
    return f"The model does not keep the skew, bursts or outliers of {listing(nodes)}."


def lost_zeros(outcome: str) -> str:
    return f"The model does not keep the zeros of {outcome}, which can be negative in it."


def lost_curvature(edges: Sequence[tuple[str, str]]) -> str:
    arrows = listing(f"{parent} -> {child}" for parent, child in edges)
    return f"The model does not keep the curvature of {arrows}, so expect more error than is shown here."


def lost_persistence(nodes: Sequence[str]) -> str:
    return f"The model does not keep all the persistence of {listing(nodes)}."


def lost_lengths(size: int) -> str:
    return f"The model does not keep the uneven lengths of the units. It gives each {size:,} rows."
