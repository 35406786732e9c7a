"""Words that the pages of one estimate and of several share."""

from collections.abc import Mapping

from causal_dag.core.words import listing
from causal_dag.estimators.result import Estimate

METHOD_TITLE = "How it was estimated"
FOREST_CAPTION = (
    "A dot is an estimate, and its line the 95% interval. The naive figure is what the data suggest with "
    "none of the graph's controls."
)


def chance_warning(fits: Mapping[str, Estimate]) -> str:
    """A headline that lists figures has no room for their intervals, so it names those that may be zero."""
    unsure = [label for label, fit in fits.items() if fit.interval[0] <= 0 <= fit.interval[1]]
    return f" For {listing(unsure, most=6)}, the 95% interval includes zero." if unsure else ""
