"""The table of methods. To add one, write its module and give it an entry in `METHODS`.

The entry holds all that the options, the plan, the help and the reports need to know. The module is imported
only when the method is used.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from causal_dag.core.options.declaration import declared
from causal_dag.estimators.matching.options import MatchingOptions
from causal_dag.graph.options import ESTIMANDS

RouteKind = Literal["instrument", "front door"]


@dataclass(frozen=True)
class Assumption:
    """A claim in one sentence, and what it means. A method's may name ``{treatment}`` and ``{outcome}``."""

    claim: str
    detail: str


@dataclass(frozen=True, kw_only=True)
class Method:
    """One estimator.

    Attributes
    ----------
    module : str
        The module under ``causal_dag.estimators`` with ``fit(plan, dataset, explain) -> Estimates``.
    summary : str
        What it does, for the help, and for a report if the fit gives no description of its own.
    assumption : Assumption or None
        What it needs of its model of the controls. Overlap, routes and errors are covered elsewhere.
    assumption_for_groups : Assumption or None
        Takes its place when a method that can do either has compared two groups.
    estimands : tuple of str
        Whose effect it can give.
    options : tuple of str
        The options that it takes, among those that not every method does.
    default_lags : int
        The lags that it adds on a time series.
    route : {"instrument", "front door"} or None
        How it identifies the effect, if not by adjustment.
    fits_one_slope : bool
        Whether it takes the effect to be the same for all rows.
    has_link : bool
        Whether it has a link function, and so assumes a form even with no controls.
    compares_groups : bool
        Whether it always sets treated rows against untreated ones, with units only as clusters.
    may_compare_groups : bool
        Whether it does so where the data suit that.
    is_matching : bool
        Whether it compares each row with its matches.
    models_outcome : bool
        Whether, when it compares groups, a model of the outcome makes up for any imbalance.
    has_steps : bool
        Whether it adjusts step by step, for treatments that follow one another and for mediators.
    is_slow : bool
        Whether a fit takes long enough for a check that repeats it to warn first.
    """

    module: str
    summary: str
    assumption: Assumption | None = None
    assumption_for_groups: Assumption | None = None
    estimands: tuple[str, ...] = ("ate",)
    options: tuple[str, ...] = ()
    default_lags: int = 0
    route: RouteKind | None = None
    fits_one_slope: bool = False
    has_link: bool = False
    compares_groups: bool = False
    may_compare_groups: bool = False
    is_matching: bool = False
    models_outcome: bool = False
    has_steps: bool = False
    is_slow: bool = False


_GROUP_OPTIONS = ("seed", "trim", "terms")
_LEARNER_OPTIONS = ("learner", "propensity_learner", "outcome_learner", "folds", "borrow")
_WEIGHT_OPTIONS = ("row_weights", "censoring_weights")
_TWO_MODEL_OPTIONS = (*_WEIGHT_OPTIONS, "propensity_adjust", "outcome_adjust")
_MATCHING_OPTIONS = (*_GROUP_OPTIONS, *declared(MatchingOptions))

_FLEXIBLE_FORM = Assumption(
    "The fitted form is close to the truth.",
    "The controls may bend, but a sharp or tangled dependence of {outcome} on them can be missed, and would "
    "leave some bias.",
)
_DOUBLY_ROBUST = Assumption(
    "One of the two working models is right.",
    "The estimate uses a model of who gets {treatment} and a model of {outcome}. It survives an error in "
    "either, but not in both.",
)

_glm = partial(Method, module="regression.glm", estimands=ESTIMANDS, has_link=True)
_of_groups = partial(Method, estimands=ESTIMANDS, compares_groups=True)
_matching = partial(_of_groups, is_matching=True)

METHODS: dict[str, Method] = {
    "auto": Method(
        module="series.auto",
        summary="flexible least squares, or doubly robust for two groups",
        assumption=_FLEXIBLE_FORM,
        assumption_for_groups=_DOUBLY_ROBUST,
        estimands=ESTIMANDS,
        options=(*_GROUP_OPTIONS, *_LEARNER_OPTIONS, *_TWO_MODEL_OPTIONS, "draws"),
        default_lags=1,
        may_compare_groups=True,
        models_outcome=True,
    ),
    "regression": Method(
        module="regression.ols",
        summary="ordinary least squares",
        assumption=Assumption(
            "Straight lines are enough.",
            "Each control adds to {outcome} in the form fitted, a straight line unless terms were added, and "
            "the effect is the same for all rows. A missed curve leaves some bias.",
        ),
        options=("terms", "row_weights"),
        fits_one_slope=True,
    ),
    "spline": Method(
        module="regression.spline",
        summary="least squares, with smooths of the controls",
        assumption=_FLEXIBLE_FORM,
        options=("smooth",),
        fits_one_slope=True,
    ),
    "logistic": _glm(
        summary="logistic regression, averaged over rows",
        assumption=Assumption(
            "The odds have the form fitted.",
            "The log of the odds of {outcome} moves in a straight line with {treatment} and with each "
            "control.",
        ),
    ),
    "poisson": _glm(
        summary="Poisson regression, averaged over rows",
        assumption=Assumption(
            "Effects multiply.",
            "Each unit of {treatment}, and of each control, changes {outcome} by a fixed percentage.",
        ),
    ),
    "iv": Method(
        module="instruments.iv",
        summary="two-stage least squares",
        options=("instrument",),
        route="instrument",
    ),
    "frontdoor": Method(module="instruments.frontdoor", summary="two linear stages", route="front door"),
    "g_formula": Method(
        module="sequential.g_formula",
        summary="the g-formula, for treatments in sequence and for mediation",
        assumption=Assumption(
            "The fitted forms are close to the truth.",
            "Each step has the curves and interactions that the rows can show. A sharp or tangled "
            "dependence of {outcome} on what came before can be missed, and would leave some bias.",
        ),
        options=("degree",),
        has_steps=True,
    ),
    "msm": Method(
        module="sequential.msm",
        summary="a marginal structural model, by stabilised weights",
        assumption=Assumption(
            "The models of who gets {treatment} are right.",
            "Rows are weighted by the chances that they give, and nothing makes up for an error in them.",
        ),
        options=("degree",),
        has_steps=True,
    ),
    "standardization": _of_groups(
        module="weighting.standardization",
        summary="a model of the outcome, averaged over rows",
        assumption=Assumption(
            "The model of {outcome} has the right form.",
            "It predicts each row with and without {treatment}, and nothing makes up for a curve or an "
            "interaction that it misses.",
        ),
        options=(*_GROUP_OPTIONS, *_WEIGHT_OPTIONS, "interactions", "family"),
        models_outcome=True,
    ),
    "ipw": _of_groups(
        module="weighting.ipw",
        summary="inverse propensity weighting",
        assumption=Assumption(
            "The model of who gets {treatment} is right.",
            "Rows are weighted by the chances that it gives, and nothing makes up for an error in them.",
        ),
        options=(*_GROUP_OPTIONS, *_WEIGHT_OPTIONS, "learner", "propensity_learner", "folds", "borrow"),
    ),
    "aipw": _of_groups(
        module="weighting.aipw",
        summary="doubly robust weighting, with any learner",
        assumption=_DOUBLY_ROBUST,
        options=(*_GROUP_OPTIONS, *_LEARNER_OPTIONS, *_TWO_MODEL_OPTIONS, "family"),
        models_outcome=True,
    ),
    "propensity_matching": _matching(
        module="matching.propensity",
        summary="matching on the propensity score",
        assumption=Assumption(
            "The score captures how the groups differ.",
            "Rows are matched on that one number, so rows with like scores must be alike, on average, in "
            "every control. The balance table tests this.",
        ),
        options=(*_MATCHING_OPTIONS, *_LEARNER_OPTIONS, "fit_to"),
    ),
    "mahalanobis_matching": _matching(
        module="matching.mahalanobis",
        summary="matching on the distance between controls",
        options=(*_MATCHING_OPTIONS, "distance", "covariance"),
    ),
    "genetic_matching": _matching(
        module="matching.genetic",
        is_slow=True,
        summary="matching on a distance that is tuned for balance",
        options=_MATCHING_OPTIONS,
    ),
    "forest_matching": _matching(
        module="matching.forest",
        is_slow=True,
        summary="matching on the leaves of a random forest",
        options=(*_MATCHING_OPTIONS, "fit_to"),
    ),
}
