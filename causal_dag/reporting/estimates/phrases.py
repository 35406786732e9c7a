"""Words that the reports of one estimate and of several share."""

from collections.abc import Mapping

from causal_dag.core.notes import Note
from causal_dag.core.words import by_name, listing, percentage
from causal_dag.estimators.channels import ChannelEffect
from causal_dag.estimators.result import Estimate

MOST_NAMED = 40
MOST_IN_A_HEADLINE = 6
ERRORS_TITLE = "Uncertainty"

_ERRORS = {
    "classical": "classical standard errors, which take the noise to be equally large in all rows",
    **{
        f"hc{kind}": f"robust standard errors (HC{kind}), which allow for noise of uneven size"
        for kind in range(4)
    },
    "newey-west": "Newey-West standard errors, which allow for noise that lingers",
    "ewc": "equal-weighted cosine standard errors, which allow for noise that lingers",
    "cluster": "standard errors clustered by unit (CR1, with the CR2 interval)",
    "cr2": "standard errors clustered by unit (CR2)",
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
    """A sentence for a headline that lists several effects, naming those that may be zero."""
    unsure = [label for label, fit in fits.items() if fit.interval[0] <= 0 <= fit.interval[1]]
    if not unsure:
        return ""
    return f" For {listing(unsure, most=MOST_IN_A_HEADLINE)}, the {percentage(level)} interval includes zero."
