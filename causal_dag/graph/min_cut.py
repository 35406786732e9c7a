"""Minimum cuts, by Dinitz's (1970) method: saturate all the shortest paths, until none is left."""

from collections.abc import Container
from itertools import pairwise

Network = list[dict[int, int]]
"""A residual network: for each node, how much more can flow to each of its neighbours."""


def source_side(residual: Network, source: int, sink: int) -> Container[int]:
    """The nodes before the minimum cut that is closest to ``source``. This uses ``residual`` up."""
    levels = _levels(residual, source, sink)
    while sink in levels:
        _send_blocking_flow(residual, levels, source, sink)
        levels = _levels(residual, source, sink)
    return levels


def _levels(residual: Network, source: int, sink: int) -> dict[int, int]:
    """How far each node is from the source, as far out as the sink."""
    levels = {source: 0}
    queue = [source]
    for node in queue:
        if sink in levels:
            break
        next_level = levels[node] + 1
        for neighbour in residual[node]:
            if neighbour not in levels:
                levels[neighbour] = next_level
                queue.append(neighbour)
    return levels


def _send_blocking_flow(residual: Network, levels: dict[int, int], source: int, sink: int) -> None:
    untried: dict[int, list[int]] = {}
    path = [source]
    while path:
        node = path[-1]
        if node == sink:
            unsaturated = _augment(residual, path)
            del path[unsaturated:]
            continue
        if node not in untried:
            next_level = levels[node] + 1
            untried[node] = [neighbour for neighbour in residual[node] if levels.get(neighbour) == next_level]
        ahead = untried[node]
        while ahead and not (ahead[-1] in residual[node] and ahead[-1] in levels):
            ahead.pop()
        if ahead:
            path.append(ahead[-1])
        else:
            del levels[path.pop()]  # A dead end.


def _augment(residual: Network, path: list[int]) -> int:
    """Send all that the path can carry. Returns how many of its nodes come before its first full edge."""
    capacities = [residual[tail][head] for tail, head in pairwise(path)]
    amount = min(capacities)
    for tail, head in pairwise(path):
        residual[head][tail] = residual[head].get(tail, 0) + amount
        residual[tail][head] -= amount
        if not residual[tail][head]:
            del residual[tail][head]
    return capacities.index(amount) + 1
