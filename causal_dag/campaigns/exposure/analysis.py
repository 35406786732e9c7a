"""One window, from the logs to the ensemble. The campaign and the placebo both go through here."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from causal_dag.campaigns.exposure import scores
from causal_dag.campaigns.exposure.contrasts import Contrast, Disagreement, best_shares, disagreement
from causal_dag.campaigns.exposure.controls import Draws, Matcher
from causal_dag.campaigns.exposure.groups import FEWEST_IN_A_GROUP, Nearby
from causal_dag.campaigns.exposure.logs import Logs, Sparse
from causal_dag.campaigns.exposure.network import company, covisit_graph, embed
from causal_dag.campaigns.exposure.profiles import FACING, rhythm, travel_features, visit_features
from causal_dag.campaigns.exposure.windows import Window
from causal_dag.errors import DataError
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.variances import from_variance

Features = dict[str, Floats]

METHODS = ("matching", "prediction", "propensity_matching")
_HABITS = ("store visits", "earlier passes", FACING)
_LEAST_KEPT = 0.5
_WORTHWHILE_GAIN = 0.25


@dataclass(frozen=True)
class Member:
    """One of the ensemble's three estimates."""

    value: float
    std_error: float
    interval: tuple[float, float]
    uncorrected: float  # The plain matched gap, or the plain gap from the prediction.
    share: float  # Of the ensemble.
    folds: tuple[float, ...]  # The value under each draw of controls. The prediction draws none.


@dataclass(frozen=True)
class Analysis:
    """Arrays have one entry for each of the `nearby`."""

    window: Window
    nearby: Nearby
    graph: Sparse  # Among all people.
    features: Features
    design: Floats  # The features as the models take them.
    ignores_facing: bool
    ignores_timing: bool
    propensity: Floats
    predicted: Floats
    kept: Mask
    weights: Floats  # The ensemble's. They add up to 1 in each group.
    matches: Draws
    lift: IntervalEstimate
    naive: IntervalEstimate
    members: dict[str, Member]
    folds: tuple[float, ...]
    disagreement: Disagreement


def analyse(logs: Logs, nearby: Nearby, window: Window, learner: object, seed: int) -> Analysis:
    rng = np.random.default_rng(seed)
    people = logs.people
    exposed = nearby.exposed
    graph, habits, others = _history(logs, window.start, rng, seed)
    habits, others = ({name: each[nearby.person] for name, each in part.items()} for part in (habits, others))
    numbers = habits | others | scores.opportunity(nearby)
    segments = people.segments[nearby.person]
    indicators = scores.common_segments(people.segment_names, segments)
    for_models = indicators | scores.bends(nearby, scores.standardised(_without(habits, {FACING})))
    timing = rhythm("passes in the window", nearby.profile, waves=2)

    everything = numbers | for_models | timing
    ignored, design, propensity, kept = _widest_comparison(everything, set(timing), nearby, learner, seed)
    numbers = _without(numbers, ignored)
    predicted = scores.chances(learner, design, nearby.visited, seed, among=~exposed)
    _require_overlap(nearby, kept, window)

    group = kept & exposed
    controls = kept & ~exposed
    score = logit(propensity)
    neighbours = graph[nearby.person][:, nearby.person]
    matcher = Matcher(score, group, controls, rng)
    matches = matcher.by_likeness(scores.standardised(numbers), segments, neighbours)
    odds = np.exp(score[controls])
    by_fold = np.stack(
        [
            matches.weights(controls),
            np.tile(odds / odds.sum(), (scores.FOLDS, 1)),
            matcher.by_propensity().weights(controls),
        ]
    )
    # The prediction is taken off as it is. Given a slope of its own, its noise between folds, which runs
    # against each fold's outcomes, would turn that slope negative and bias the lift.
    surprise = nearby.visited - predicted
    contrast = Contrast(design, surprise, group, controls)
    uncorrected = nearby.visited[group].mean() - by_fold.mean(axis=1) @ nearby.visited[controls]
    uncorrected[METHODS.index("prediction")] = surprise[group].mean()
    by_fold = contrast.corrected(by_fold)
    each = by_fold.mean(axis=1)
    fold_values = contrast.values(by_fold)

    shares = best_shares(each, (predicted * (1 - predicted))[controls])
    apart = disagreement(contrast.values(each), contrast.covariance(each))
    members = {}
    for index, name in enumerate(METHODS):
        part = contrast.part(each[index])
        folds = () if name == "prediction" else fold_values[index].tolist()
        plain = float(uncorrected[index])
        share = float(shares[index])
        members[name] = Member(part.value, part.std_error, part.interval, plain, share, tuple(folds))
    weights = group / group.sum()
    weights[controls] = shares @ each
    lift = contrast.part(weights[controls], apart.added_std_error**2)
    return Analysis(
        window,
        nearby,
        graph,
        numbers | indicators,
        design,
        FACING in ignored,
        timing.keys() <= ignored,
        propensity,
        predicted,
        kept,
        weights,
        matches,
        lift,
        _raw_gap(nearby),
        members,
        tuple((shares @ fold_values).tolist()),
        apart,
    )


def _history(
    logs: Logs, before: int, rng: np.random.Generator, seed: int
) -> tuple[Sparse, Features, Features]:
    """The graph, everyone's own habits and their other features. Nothing here sees the window itself."""
    earlier = logs.visits.where(logs.visits.time < before)
    graph = covisit_graph(earlier, logs.count, rng)
    embedding = {f"neighbourhood {axis}": values for axis, values in enumerate(embed(graph, seed).T, 1)}
    traits = {f"people: {name}": values for name, values in logs.people.traits.items()}
    own = visit_features(logs, earlier, before) | travel_features(logs, before)
    around = company(earlier, np.column_stack([own[name] for name in _HABITS]))
    others = {f"company's {name}": values for name, values in zip(_HABITS, around.T, strict=True)}
    return graph, own, others | embedding | traits


def _widest_comparison(
    features: Features, timing: set[str], nearby: Nearby, learner: object, seed: int
) -> tuple[set[str], Floats, Floats, Mask]:
    """The features that had to be ignored, the rest as a design, the propensity, and who can be compared.

    An ad that shows at set hours, or on a fixed route, would leave nobody with a look-alike.
    """
    best = -np.inf
    for ignored in (set(), timing, {FACING}, timing | {FACING}):
        design = scores.standardised(_without(features, ignored))
        propensity = scores.chances(learner, design, nearby.exposed.astype(float), seed)
        kept = scores.comparable(nearby, propensity)
        if (share := kept[nearby.exposed].mean()) > best + _WORTHWHILE_GAIN:
            best = share
            chosen = (ignored, design, propensity, kept)
        if best >= _LEAST_KEPT:
            break
    return chosen


def _without(features: Features, names: set[str]) -> Features:
    return {name: values for name, values in features.items() if name not in names}


def _require_overlap(nearby: Nearby, kept: Mask, window: Window) -> None:
    exposed = int((kept & nearby.exposed).sum())
    unexposed = int((kept & ~nearby.exposed).sum())
    if min(exposed, unexposed) < FEWEST_IN_A_GROUP or np.ptp(nearby.visited[kept]) == 0:
        raise DataError(
            f"From {window}, the exposed and the unexposed are too unlike to compare: only {exposed:,} of "
            f"the {int(nearby.exposed.sum()):,} exposed had a real chance of not seeing the ad.",
            "Try a shorter window with --end, and check that no column in --adjust decides who saw the ad.",
        )


def _raw_gap(nearby: Nearby) -> IntervalEstimate:
    first = nearby.visited[nearby.exposed]
    second = nearby.visited[~nearby.exposed]
    variance = sum(each.var(ddof=1) / len(each) for each in (first, second))
    spread = from_variance(np.array([variance]), min(len(first), len(second)) - 1)
    gap = float(first.mean() - second.mean())
    margin = float(spread.margin()[0])
    return IntervalEstimate(gap, float(spread.std_error[0]), (gap - margin, gap + margin))
