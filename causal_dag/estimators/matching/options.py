"""What a user may say about a matching."""

from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, Kind, Number, Switch, Whole
from causal_dag.estimators.matching.forbidden_pairs import read_pairs
from causal_dag.graph.options import NameList, Terms


class _Pairs(Kind):
    annotation = "str | PathLike[str] | Iterable[Any]"
    metavar = "FILE"

    def parse(self, name: str, value: Any) -> tuple[tuple[Any, Any], ...]:
        return read_pairs(value)


@dataclass(frozen=True, kw_only=True)
class MatchingOptions(Options):
    """Those that every matching method takes."""

    section = "Matching"

    matches: int = option(Whole(1), "How many matches each row gets.", default=1, metavar="K")
    bias_correction: bool | None = option(
        Switch(),
        "Correct inexact matches by the textbook's linear regression, or not at all.",
        default_text="by a regression with curves",
    )
    replacement: bool = option(
        Switch(),
        "Whether an untreated row may serve as a match more than once. To forbid that, the `estimand` must "
        "be att.",
        default=True,
        default_text="yes",
    )
    caliper: float | None = option(
        Number("above 0", lambda width: width > 0),
        "The widest gap in propensity that a match may have, in standard deviations. The usual choice is "
        "0.2 on the logit `scale`. Rows with no match are dropped.",
        metavar="SDS",
    )
    scale: str = option(
        Choice(("probability", "logit")),
        "The scale of the propensity, as a distance and in the `caliper`.",
        default="probability",
    )
    exact: NameList = option(Terms(), "Controls on which matches must agree.", default=())
    forbid: tuple[tuple[Any, Any], ...] = option(
        _Pairs(),
        "Pairs of units, or of rows counted from 0, that may not be matched: a table with the columns first"
        " and second.",
        default=(),
    )
    ties: str = option(
        Choice(("share", "first")),
        "Whether equally near matches share the weight, or the first in the table wins.",
        default="share",
    )

    @property
    def corrects_bias(self) -> bool:
        return self.bias_correction is not False


@dataclass(frozen=True, kw_only=True)
class DistanceOptions(Options):
    """Those that belong to one way of measuring how far apart two rows are."""

    section = "Matching"

    distance: str | None = option(
        Choice(("mahalanobis", "mixed")),
        "The distance for mahalanobis_matching. The mixed one uses Jaccard's for labels and sets, and is "
        "the default where a control is a set.",
    )
    covariance: str = option(
        Choice(("full", "pooled")),
        "The covariance in the Mahalanobis distance: that of all rows, or the one pooled within the two "
        "groups.",
        default="full",
    )
    fit_to: str | None = option(
        Choice(("treatment", "outcome")),
        "What the matching score or forest predicts. By default, propensity_matching predicts the treatment"
        " and forest_matching the outcome.",
    )
