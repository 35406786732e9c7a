"""The graph of people who visit the same places at similar times, and each one's neighbourhood in it.

Two visits to a place that lie g buckets apart in the week, in crowds of c1 and c2, add
(1 - g / 4) (c1 c2)^(-1/4) to their people's link. Let A be the links, of shape (people, people), and D the
degrees plus their mean. The embedding takes the leading singular vectors of D^(-1/2) A D^(-1/2), which is
regularised spectral embedding (Qin and Rohe 2013), by a randomised SVD (Halko, Martinsson and Tropp 2011).
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from causal_dag.campaigns.exposure.habits import BUCKETS, bucket_of_week
from causal_dag.campaigns.exposure.logs import WEEK, Sparse, Visits, row_order
from causal_dag.numerics.arrays import Floats, reciprocal, run_starts
from causal_dag.numerics.rounding import snapped

# These are judgements. benchmarks/exposure.py checks their cost, and exposure_coverage.py the bias.
_DIMENSIONS = 8
_STRONGEST = 20
_REACH = 3  # In buckets: a quarter of an hour.
_FOLLOWERS = 3
_PRIOR_VISITORS = 5  # A place with few visitors is shrunk towards the city's mean.

_WEIGHT_BITS = 16  # On this grid, 32-bit sums below 512 are exact, so equally strong links tie.
_ROUNDING_ERROR = 1e-6  # Far above it, since a vector's error is that over the gap to the next value.


def covisit_graph(visits: Visits, count: int, rng: np.random.Generator) -> Sparse:
    """Symmetric weights. A link is stronger for visits that are frequent, close in time and in no crowd.

    Linking everyone in a crowd would take its size squared. So a place's visits are lined up by bucket of
    the week and then by date, which puts companions side by side, and each is linked to the next few.
    """
    graph: Sparse = csr_array((count, count), dtype=np.float32)
    if not len(visits.time):
        return graph
    cell = visits.place * (BUCKETS + _REACH) + bucket_of_week(visits.time)
    order = row_order(cell, visits.time // WEEK, rng.permutation(len(cell)))
    cell = cell[order]
    person = visits.person[order].astype(np.int32)
    crowds = np.diff(run_starts(cell), append=len(cell))
    # Unlike a power, a square root rounds alike on every processor.
    rarity = np.repeat(1 / np.sqrt(np.sqrt(crowds)), crowds)
    for step in range(1, _FOLLOWERS + 1):
        gap = cell[step:] - cell[:-step]
        first = np.flatnonzero((gap <= _REACH) & (person[step:] != person[:-step]))
        weight = (1 - gap[first] / (_REACH + 1)) * rarity[first] * rarity[first + step]
        rounded = snapped(weight, 1.0, _WEIGHT_BITS).astype(np.float32)
        graph += csr_array((rounded, (person[first], person[first + step])), (count, count))
    strongest = _strongest_links(csr_array(graph + graph.T))
    return csr_array(strongest.maximum(strongest.T))


def _strongest_links(graph: Sparse) -> Sparse:
    """Each row's strongest links, with any that tie for the last place."""
    sizes = np.diff(graph.indptr)
    # Positive floats sort as their bits do, so one sort of integers ranks the weights within every row.
    ranked = np.repeat(np.arange(len(sizes)) << 32, sizes)
    ranked |= graph.data.view(np.int32)
    ranked.sort()
    weakest = np.zeros(len(sizes), np.float32)
    crowded = sizes > _STRONGEST
    weakest[crowded] = ranked[graph.indptr[1:][crowded] - _STRONGEST].astype(np.int32).view(np.float32)
    graph.data[graph.data < np.repeat(weakest, sizes)] = 0
    graph.eliminate_zeros()
    return graph


def spectral_embedding(graph: Sparse, seed: int) -> Floats:
    """Shape (people, dimensions): the direction of the neighbours' mean in the graph's leading vectors.

    Someone with no neighbour is at the origin.
    """
    from sklearn.utils.extmath import randomized_svd

    if not graph.nnz:
        return np.zeros((graph.shape[0], _DIMENSIONS))
    graph = graph.astype(np.float64)
    degree = graph.sum(axis=1)
    # Adding the mean degree keeps a few isolated pairs from taking the leading vectors.
    scale = diags_array(1 / np.sqrt(degree + degree.mean()))
    vectors, values, _ = randomized_svd(
        scale @ graph @ scale, _DIMENSIONS + 2, n_oversamples=6, n_iter=7, random_state=seed
    )
    # Where singular values tie, as in a graph of scattered pairs, rounding alone would pick the vectors.
    is_apart = -np.diff(values) > _ROUNDING_ERROR * values[0]
    means = graph @ vectors[:, 1:-1]  # The first vector is little more than the degree.
    means *= is_apart[:-1] & is_apart[1:]
    # A sign is arbitrary too, so the first entry that comes near the largest in size is made positive.
    leading = (np.abs(means) >= np.abs(means).max(axis=0) / np.pi).argmax(axis=0)
    means *= np.sign(means[leading, np.arange(_DIMENSIONS)])
    length = np.linalg.norm(means, axis=1, keepdims=True)
    return np.asarray(means * reciprocal(length, length > _ROUNDING_ERROR * length.max()))


def peer_means(visits: Visits, habits: Floats) -> Floats:
    """The mean habits of the other people who go to a person's places. Both have shape (people, habits).

    A few eigenvectors cannot tell a large city's many districts apart. This finds the one thing about a
    district that matters here, such as how much its people use the store, whatever the city's size.
    """
    shape = len(habits), int(visits.place.max(initial=0)) + 1
    incidence: Sparse = csr_array((np.ones(len(visits.time)), (visits.person, visits.place)), shape)
    incidence.data[:] = 1  # A daily stop says no more about someone than another place does.
    habits = habits - habits.mean(axis=0)
    weight = 1 / (incidence.sum(axis=0) + _PRIOR_VISITORS)
    totals = incidence @ (weight[:, None] * (incidence.T @ habits)) - (incidence @ weight)[:, None] * habits
    return snapped(totals / np.maximum(incidence.sum(axis=1), 1)[:, None], 1.0)
