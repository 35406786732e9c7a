"""d-separation (Pearl 1988).

A path is open when each collider on it is given or has a given descendant, and no other node on it is
given. Two sets are separated when no path between them is open. That is the same as their being
disconnected once the graph is cut down to the ancestors of all three sets, and the edges out of given
nodes are removed (Darwiche 2009, theorem 4.1).
"""

from collections.abc import Iterable, Set

from causal_dag.graph.dag import Dag


def is_separated(dag: Dag, x: Set[int], y: Set[int], given: Set[int]) -> bool:
    """Climb from all three sets at once, merging the climbs that meet, until x's meets y's.

    The merging is union-find. This visits only ancestors, each edge once, and stops at the first connection.
    """
    parents = dag.parents
    # Each node reached holds the label of its climb: 0 for x, 1 for y, and one for each given node.
    # A given node's label is stored negated, since no climb may pass through it.
    climb = dict.fromkeys(x, 0)
    for node in y:
        climb[node] = 1
    leader = [0, 1]
    for node in given:
        climb[node] = -len(leader)
        leader.append(len(leader))
    queue = list(climb)
    for node in queue:
        label = abs(climb[node])
        for parent in parents[node]:
            if parent not in climb:
                climb[parent] = label
                queue.append(parent)
            elif (other := climb[parent]) != label and other >= 0:
                while leader[label] != label:
                    leader[label] = leader[leader[label]]
                    label = leader[label]
                while leader[other] != other:
                    leader[other] = leader[leader[other]]
                    other = leader[other]
                if label + other == 1:
                    return False
                # The lower label leads, so 0 and 1 always name x's and y's side.
                if label < other:
                    leader[other] = label
                else:
                    leader[label] = other
                    label = other
    return True


def connected_nodes(dag: Dag, start: Iterable[int], given: Set[int]) -> set[int]:
    """``start`` and every node that an open path from it reaches, given nodes included.

    This is the Bayes-ball search (Shachter 1998).
    """
    parents = dag.parents
    children = dag.children
    rising = set(start)
    falling: set[int] = set()
    queue = [(node, True) for node in rising]
    for node, rises in queue:
        blocked = node in given
        if not blocked:
            for child in children[node]:
                if child not in falling:
                    falling.add(child)
                    queue.append((child, False))
        if rises != blocked:  # It keeps rising through a free node, and bounces up off a given one.
            for parent in parents[node]:
                if parent not in rising:
                    rising.add(parent)
                    queue.append((parent, True))
    return rising | falling
