"""The table of methods. Each is a module with a function ``fit``, imported only when it is used."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    """``module`` has ``fit(plan, dataset, explain) -> Estimates``; see `fitting.fit`."""

    module: str
    default_lags: int = 0  # Lags to add on a time series.
    follows_time: bool = True  # Whether its default errors allow for time and units. If not, they are HC3.
    estimands: tuple[str, ...] = ("ate",)


METHODS = {
    "auto": Method("auto", default_lags=1),
    "regression": Method("regression", follows_time=False),
    "spline": Method("spline"),
    "logistic": Method("glm", estimands=("ate", "att")),
    "poisson": Method("glm", estimands=("ate", "att")),
    "iv": Method("iv"),
    "frontdoor": Method("frontdoor"),
}
