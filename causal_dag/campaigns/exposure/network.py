"""The graph of people who visit the same places at similar times, and each one's neighbourhood in it."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from causal_dag.campaigns.exposure.logs import WEEK, Sparse, Visits, row_order
from causal_dag.campaigns.exposure.profiles import BUCKETS, bucket_of_week
from causal_dag.numerics.arrays import Floats, reciprocal, run_starts

DIMENSIONS = 8
STRONGEST = 20
_REACH = 3  # In buckets: a quarter of an hour.
_FOLLOWERS = 3
_PRIOR_VISITORS = 5  # A place with few visitors is drawn towards the city's mean.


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
    rarity = np.repeat(crowds.astype(np.float32) ** -0.25, crowds)
    for step in range(1, _FOLLOWERS + 1):
        gap = cell[step:] - cell[:-step]
        first = np.flatnonzero((gap <= _REACH) & (person[step:] != person[:-step]))
        weight = (1 - gap[first].astype(np.float32) / (_REACH + 1)) * rarity[first] * rarity[first + step]
        graph += csr_array((weight, (person[first], person[first + step])), (count, count))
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
    crowded = sizes > STRONGEST
    weakest[crowded] = ranked[graph.indptr[1:][crowded] - STRONGEST].astype(np.int32).view(np.float32)
    graph.data[graph.data < np.repeat(weakest, sizes)] = 0
    graph.eliminate_zeros()
    return graph


def embed(graph: Sparse, seed: int) -> Floats:
    """Shape (people, DIMENSIONS): the direction of the neighbours' mean in the graph's leading eigenvectors.

    Someone with no neighbour is at the origin.
    """
    from sklearn.utils.extmath import randomized_svd

    if not graph.nnz:
        return np.zeros((graph.shape[0], DIMENSIONS))
    degree = graph.sum(axis=1)
    # Adding the mean degree keeps a few isolated pairs from taking the leading vectors (Qin and Rohe, 2013).
    scale = diags_array((degree + degree.mean()) ** -0.5)
    normalised = scale @ graph @ scale
    vectors = randomized_svd(normalised, DIMENSIONS + 1, n_oversamples=7, n_iter=7, random_state=seed)[0]
    around = (graph @ vectors[:, 1:]).astype(float)  # The first vector is little more than the degree.
    length = np.linalg.norm(around, axis=1, keepdims=True)
    return np.asarray(around * reciprocal(length, length > 0))


def company(visits: Visits, habits: Floats) -> Floats:
    """The mean habits of the other people who go to a person's places. Both have shape (people, habits).

    A few eigenvectors cannot tell a large city's many districts apart. This finds the one thing about a
    district that matters here, such as how much its people use the store, whatever the city's size.
    """
    shape = len(habits), int(visits.place.max(initial=0)) + 1
    goes: Sparse = csr_array((np.ones(len(visits.time)), (visits.person, visits.place)), shape)
    goes.data[:] = 1  # A daily stop says no more about someone than another place does.
    habits = habits - habits.mean(axis=0)
    weight = 1 / (goes.sum(axis=0) + _PRIOR_VISITORS)
    totals = goes @ (weight[:, None] * (goes.T @ habits)) - (goes @ weight)[:, None] * habits
    return np.asarray(totals / np.maximum(goes.sum(axis=1), 1)[:, None])
