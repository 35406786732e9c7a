"""Words that the reports of one estimate and of several share."""

from collections.abc import Mapping

from causal_dag.core.notes import Note
from causal_dag.core.words import by_name, listing, percentage
from causal_dag.estimators.channels import ChannelEffect
from causal_dag.estimators.result import Estimate

MOST_NAMED = 40
MOST_IN_A_HEADLINE = 6

_ERRORS = {
    "classical": "classical",
    "hc0": "HC0",
    "hc1": "HC1",
    "hc2": "HC2",
    "hc3": "HC3",
    "newey-west": "Newey-West",
    "ewc": "equal-weighted cosine, which allow for persistence",
    "cluster": "clustered by unit (CR1, with the CR2 interval)",
    "cr2": "clustered by unit (CR2)",
}


def forest_title(level: float) -> str:
    return f"Effects and {percentage(level)} intervals"


def forest_caption(level: float) -> str:
    return (
        f"A dot is an estimate, and its line the {percentage(level)} interval. The naive figure is what the "
        "data suggest with none of the graph's controls."
    )


def description(fit: Estimate) -> str:
    """What was fitted."""
    return str(fit.fit_summary.description or fit.plan.traits.summary)


def errors(kind: str | Note) -> str:
    return str(kind) if isinstance(kind, Note) else _ERRORS.get(kind, kind)


def status(channel: ChannelEffect) -> str:
    """Of a treatment that has no estimate."""
    return "not estimated" if channel.identified else "not identified"


def setting_rows(settings: Mapping[str, Mapping[str, str]]) -> list[tuple[str, str]]:
    """Each setting of several fits: once if they share it, and otherwise by their labels."""
    return [
        (title, "; ".join(by_name({label: [text] for label, text in texts.items()})))
        for title, texts in settings.items()
        if texts
    ]


def zero_warning(fits: Mapping[str, Estimate], level: float) -> str:
    """A headline that lists figures has no room for their intervals, so it names those that may be zero."""
    unsure = [label for label, fit in fits.items() if fit.interval[0] <= 0 <= fit.interval[1]]
    if not unsure:
        return ""
    return f" For {listing(unsure, most=MOST_IN_A_HEADLINE)}, the {percentage(level)} interval includes zero."
