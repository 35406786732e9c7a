"""The table of methods. Each is a module with a function ``fit``, imported only when it is used."""

from dataclasses import dataclass

from causal_dag.core.options.declaration import declared
from causal_dag.estimators.matching.options import MatchingOptions


@dataclass(frozen=True)
class Method:
    """``module`` has ``fit(plan, dataset, explain) -> Estimates``; see `fitting.fit`."""

    module: str
    default_lags: int = 0  # Lags to add on a time series.
    follows_time: bool = True  # Whether its default errors allow for time and units. If not, they are HC3.
    estimands: tuple[str, ...] = ("ate",)
    options: tuple[str, ...] = ()  # Those that it takes, among the ones that not every method does.
    compares_groups: bool = False  # Treated rows against untreated ones, with units only as clusters.


def _of_groups(module: str, *options: str) -> Method:
    shared = ("seed", "trim", "terms")
    return Method(module, 0, True, ("ate", "att"), (*shared, *options), compares_groups=True)


_LEARNING = ("learner", "propensity_learner", "outcome_learner", "folds")
_MATCHING = tuple(declared(MatchingOptions))

METHODS = {
    "auto": Method(
        "series.auto", default_lags=1, estimands=("ate", "att"), options=("seed", "trim", "terms", *_LEARNING)
    ),
    "regression": Method("regression.ols", follows_time=False, options=("terms",)),
    "spline": Method("regression.spline", options=("smooth",)),
    "logistic": Method("regression.glm", estimands=("ate", "att")),
    "poisson": Method("regression.glm", estimands=("ate", "att")),
    "iv": Method("instruments.iv", options=("instrument",)),
    "frontdoor": Method("instruments.frontdoor"),
    "standardization": _of_groups("weighting.standardization", "interactions", "family"),
    "ipw": _of_groups("weighting.ipw", "learner", "propensity_learner", "folds"),
    "aipw": _of_groups("weighting.aipw", *_LEARNING, "family"),
    "propensity_matching": _of_groups("matching.propensity", *_MATCHING, *_LEARNING, "fit_to"),
    "mahalanobis_matching": _of_groups("matching.mahalanobis", *_MATCHING, "distance", "covariance"),
    "genetic_matching": _of_groups("matching.genetic", *_MATCHING),
    "forest_matching": _of_groups("matching.forest", *_MATCHING, "fit_to"),
}
