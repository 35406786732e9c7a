"""Minimum cuts, by Dinitz's (1970) method: fill all the shortest routes, until none is left."""

from collections.abc import Container
from itertools import pairwise

Network = list[dict[int, int]]
"""For each node, how much more can flow to each of its neighbours."""


def source_side(room: Network, source: int, sink: int) -> Container[int]:
    """The nodes before the minimum cut that is closest to ``source``. This uses ``room`` up."""
    while sink in (steps := _steps(room, source, sink)):
        _fill(room, steps, source, sink)
    return steps


def _steps(room: Network, source: int, sink: int) -> dict[int, int]:
    """How far each node is from the source, as far out as the sink."""
    steps = {source: 0}
    queue = [source]
    for node in queue:
        if sink in steps:
            break
        onward = steps[node] + 1
        for neighbour in room[node]:
            if neighbour not in steps:
                steps[neighbour] = onward
                queue.append(neighbour)
    return steps


def _fill(room: Network, steps: dict[int, int], source: int, sink: int) -> None:
    untried: dict[int, list[int]] = {}
    route = [source]
    while route:
        if (node := route[-1]) == sink:
            del route[_send(room, route) :]
            continue
        if node not in untried:
            onward = steps[node] + 1
            untried[node] = [neighbour for neighbour in room[node] if steps.get(neighbour) == onward]
        ahead = untried[node]
        while ahead and not (ahead[-1] in room[node] and ahead[-1] in steps):
            ahead.pop()
        if ahead:
            route.append(ahead[-1])
        else:
            del steps[route.pop()]  # A dead end.


def _send(room: Network, route: list[int]) -> int:
    """Send all that the route can carry. Returns how many of its nodes come before its first full edge."""
    rooms = [room[tail][head] for tail, head in pairwise(route)]
    amount = min(rooms)
    for tail, head in pairwise(route):
        room[head][tail] = room[head].get(tail, 0) + amount
        room[tail][head] -= amount
        if not room[tail][head]:
            del room[tail][head]
    return rooms.index(amount) + 1
