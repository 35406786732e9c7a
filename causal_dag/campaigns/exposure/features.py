"""What people are compared on. Each feature has shape (people,), and none sees the window's visits."""

from dataclasses import dataclass

import numpy as np

from causal_dag.campaigns.exposure.cohort import Cohort
from causal_dag.campaigns.exposure.habits import FACING, rhythm, travel_features, visit_features
from causal_dag.campaigns.exposure.logs import Logs, Sparse
from causal_dag.campaigns.exposure.network import covisit_graph, peer_means, spectral_embedding
from causal_dag.learning.basis import hinges_at_quantiles, standardise
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.rounding import snapped

Columns = dict[str, Floats]

_PEER_HABITS = ("store visits", "earlier passes", FACING)
# These are judgements, which keep the models small beside a few hundred unexposed people.
# benchmarks/exposure_coverage.py checks the bias that they leave.
_MOST_SEGMENTS = 30
_FEWEST_MEMBERS = 10
_KNOTS = (4, 2)  # Along the first and the second principal component.


@dataclass(frozen=True)
class Features:
    """Of a cohort, by the use that is made of them."""

    graph: Sparse  # Among all people.
    numbers: Columns  # For the models and the Mahalanobis distance.
    indicators: Columns  # Of the largest segments, for the models. The Jaccard distance uses all segments.
    basis_expansion: Columns  # For the models, like `timing`.
    timing: Columns  # When in the week the window's passes came.


def build_features(logs: Logs, cohort: Cohort, before: int, rng: np.random.Generator, seed: int) -> Features:
    def of_cohort(columns: Columns) -> Columns:
        return {name: values[cohort.person] for name, values in columns.items()}

    earlier = logs.visits.where(logs.visits.time < before)
    graph = covisit_graph(earlier, logs.count, rng)
    habits = visit_features(logs, earlier, before) | travel_features(logs, before)
    peers = peer_means(earlier, np.column_stack([habits[name] for name in _PEER_HABITS])).T
    company = {f"company's {name}": values for name, values in zip(_PEER_HABITS, peers, strict=True)}
    axes = spectral_embedding(graph, seed).T
    embedding = {f"neighbourhood {axis}": values for axis, values in enumerate(axes, 1)}
    traits = {f"people: {name}": values for name, values in logs.people.traits.items()}
    # Whoever happens to be out more in the window is likelier both to have one viewable pass and to visit,
    # and no history can show that.
    opportunity = {"passes in the window": np.log(cohort.passes), "days since first pass": cohort.days_left}
    return Features(
        graph=graph,
        numbers=of_cohort(habits | company | embedding | traits) | opportunity,
        indicators=_indicators(logs.people.segment_names, logs.people.segments[cohort.person]),
        basis_expansion=_basis_expansion(cohort, design_matrix(without(of_cohort(habits), {FACING}))),
        timing=rhythm("passes in the window", cohort.profile, harmonics=2),
    )


def without(columns: Columns, names: set[str]) -> Columns:
    return {name: values for name, values in columns.items() if name not in names}


def design_matrix(columns: Columns) -> Floats:
    """Shape (people, features): standardised, and without the constant ones.

    The values are on a grid, or a tree could split two people whom only rounding error tells apart.
    """
    standard = standardise(np.array(list(columns.values())))
    return snapped(standard[standard.any(axis=1)].T)


def largest_segments(segments: Sparse, most: int) -> Integers:
    return np.argsort(-segments.sum(axis=0), kind="stable")[:most]


def _indicators(names: tuple[str, ...], segments: Sparse) -> Columns:
    largest = largest_segments(segments, _MOST_SEGMENTS)
    largest = largest[segments.sum(axis=0)[largest] >= _FEWEST_MEMBERS]
    return dict(zip((names[code] for code in largest), segments[:, largest].toarray().T, strict=True))


def _basis_expansion(cohort: Cohort, habits: Floats) -> Columns:
    """Curves in the opportunity to be exposed, and linear splines in the habits' principal components.

    People come in kinds, such as commuters, so that a straight line through their habits leaves some of the
    difference between kinds in the estimate.
    """
    passes = np.log(cohort.passes)
    days = np.log(cohort.days_left + 0.25)
    terms = {"one pass": (cohort.passes == 1).astype(float), "passes squared": passes**2, "log days": days}
    components = habits @ np.linalg.eigh(habits.T @ habits)[1][:, ::-1][:, : len(_KNOTS)]
    # An eigenvector's sign is arbitrary, so each component is turned to have its longer tail upwards.
    components *= np.where((components**3).sum(axis=0) < 0, -1, 1)
    for rank, (count, component) in enumerate(zip(_KNOTS, snapped(components).T, strict=False)):
        hinges = hinges_at_quantiles([component], np.arange(1, count + 1) / (count + 1))
        terms |= {f"habit {rank}, knot {index}": hinge for index, hinge in enumerate(hinges)}
        terms[f"habit {rank} by passes"] = component * (passes - passes.mean())
        terms[f"habit {rank} by days"] = component * (days - days.mean())
    return terms
