"""Which cluster each row is in. The layout is the design's, so it is the same in every sample.

Fewer rows are the start of more, and the last cluster is cut short where the rows end.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.limits import require_memory
from causal_dag.errors import ModelError
from causal_dag.scm.expression import Cluster, Expression
from causal_dag.simulation.evaluation import evaluate
from causal_dag.simulation.streams import Array, Draw, Streams
from causal_dag.simulation.structural_model import StructuralModel

Counts = NDArray[np.int64]


class _SizeScope:
    """Sizes read no node, and their noise has a seed of its own."""

    units = 1
    replications = 1

    def read(self, node: str, start: int, stop: int) -> Array:
        raise KeyError(node)

    def noise(self, node: str, site: object, per_unit: bool, start: int, stop: int, draw: Draw) -> Array:
        return Streams("clusters", block=1).draw(node, site, draw, stop, 1)


@lru_cache(maxsize=16)
def cluster_layout(model: StructuralModel, rows: int) -> dict[str, Counts]:
    """By `Cluster.key`, each row's cluster on every level, from 0, and the full size of that cluster."""
    outermost = 1
    while (counts := _counts(model, outermost))[-1].sum() < rows:
        outermost *= 2
    layout = {}
    members = np.arange(counts[-1].sum())
    for level, sizes in zip(reversed(model.cluster_sizes), reversed(counts), strict=True):
        members = np.arange(len(sizes)).repeat(sizes)[members]
        layout[level] = members[:rows]
        layout[Cluster(level, is_size=True).key] = np.bincount(members)[members[:rows]]
    return layout


def _counts(model: StructuralModel, clusters: int) -> list[Counts]:
    """By level, the size of each cluster within so many outermost ones."""
    counts = []
    for level, expressions in model.cluster_sizes.items():
        with model.origin.of(level):
            sizes = _sizes(level, expressions, clusters)
        require_memory(int(32 * sizes.sum()), f"Laying out each {level}", "Make the clusters smaller.")
        counts.append(sizes.astype(np.int64))
        clusters = int(sizes.sum())
    return counts


def _sizes(level: str, expressions: tuple[Expression, ...], clusters: int) -> Array:
    sizes = np.empty(clusters)
    with np.errstate(all="ignore"):
        for turn, expression in enumerate(expressions[:clusters]):
            own = sizes[turn :: len(expressions)]
            key = f"{level}, entry {turn + 1}" if turn else level
            own[:] = np.ravel(evaluate(expression, key, _SizeScope(), 0, len(own)))
        faulty = sizes[~((sizes >= 1) & (sizes % 1 == 0))]
    if faulty.size:
        raise ModelError(
            f"The size of a '{level}' is {faulty[0]:g}, but must be a whole number, 1 or more.",
            "Keep it so, as in 1 + poisson(19) or ceil(gamma(4, 5)).",
        )
    return sizes
