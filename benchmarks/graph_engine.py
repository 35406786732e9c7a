"""d-separation and adjustment sets, against networkx, pgmpy, DoWhy, ciflypy and R's dagitty.

Every library builds its graph beforehand, outside the timing, and must give our answers.
"""

import csv
import json
import random
import sys
import tracemalloc
from itertools import islice

import ciflypy
import networkx as nx
from dowhy.causal_identifier.auto_identifier import identify_generalized_adjustment_set
from harness import PROGRAM, ROOT, SHARED, command_seconds, compare, note, run_r, seconds, seconds_or_timeout
from pgmpy.base import DAG
from pgmpy.inference import CausalInference

import causal_dag as cd

QUERIES = 40
CONNECTED = ciflypy.Ruletable(
    """EDGES --> <--
SETS X, Z
START <-- AT X
OUTPUT ...

--> | <-- | current in Z
... | ... | current not in Z""",
    table_as_string=True,
)


def network(name):
    with (SHARED / "graphs" / "networks" / f"{name}.csv").open() as file:
        return [tuple(row) for row in list(csv.reader(file))[1:]]


def random_edges(size):
    """Two parents on average, drawn from all earlier nodes."""
    rng = random.Random(size)
    return sorted(
        {(f"v{rng.randrange(i)}", f"v{i}") for i in range(1, size) for _ in range(rng.randint(1, 3))}
    )


def linked_series(series=10, periods=156):
    """Each series follows itself and its neighbour. Peers get it unrolled; we get it as declared."""
    links = [(i, i) for i in range(series)] + [(i, (i + 1) % series) for i in range(series)]

    def at(i, lag):
        return f"s{i}[t-{lag}]" if lag else f"s{i}"

    unrolled = [(at(a, lag + 1), at(b, lag)) for a, b in links for lag in range(periods)]
    return cd.Graph([f"s{a}[t-1] -> s{b}" for a, b in links]), unrolled


def separation_queries(peer):
    """Half are random, and half take a node's parents as given, so that both answers occur."""
    rng = random.Random(1)
    order = list(nx.lexicographical_topological_sort(peer))
    later = order[len(order) // 10 :]
    for position in range(QUERIES):
        x, y = sorted(rng.sample(later, 2), key=order.index)
        given = rng.sample(order, 5) if position % 2 else peer.predecessors(y)
        yield x, y, set(given) - {x, y}


def separation(name, graph, edges):
    peer = nx.DiGraph(edges)
    bayesian = DAG(edges)
    number = {node: i for i, node in enumerate(peer)}
    compiled = ciflypy.Graph({"-->": [(number[a], number[b]) for a, b in edges]}, CONNECTED)
    queries = list(separation_queries(peer))

    def reached(x, given):
        return ciflypy.reach(compiled, {"X": number[x], "Z": [number[node] for node in given]}, CONNECTED)

    def answers(method):
        return lambda: [method(*query) for query in queries]

    ours = answers(graph.is_d_separated)
    rust = answers(lambda x, y, given: number[y] not in reached(x, given))
    assert ours() == rust()
    peers = [
        ("networkx", answers(lambda x, y, given: nx.is_d_separator(peer, x, y, given)), 10),
        ("pgmpy", answers(lambda x, y, given: not bayesian.is_dconnected(x, y, list(given))), 5),
        ("ciflypy", rust, 2),
    ]
    own_time = seconds(ours)
    for peer_name, job, target in peers:
        their_time, finished = seconds_or_timeout(job, 10)
        compare(f"{QUERIES} d-separations, {name}", peer_name, own_time, their_time, target, finished)


def confounded_edges(edges, count=5):
    """Seeded cause-and-effect pairs that need adjustment."""
    graph = cd.Graph(edges)
    shuffled = random.Random(2).sample(edges, len(edges))
    return list(islice((edge for edge in shuffled if cd.identify(graph, *edge).needs_adjustment), count))


def one_minimal_set(name, graph, edges, pairs):
    peer = nx.DiGraph(edges)
    inference = CausalInference(DAG(edges))
    nodes = list(peer)
    own_time = seconds(
        lambda: [next(cd.identify(graph, x, y, horizon=horizon(x)).minimal_sets()) for x, y in pairs]
    )
    peers = {
        "DoWhy": lambda: [identify_generalized_adjustment_set(peer, [x], [y], nodes) for x, y in pairs],
        "pgmpy": lambda: [inference.get_minimal_adjustment_set(x, y) for x, y in pairs],
    }
    for peer_name, job in peers.items():
        their_time, finished = seconds_or_timeout(job, 10)
        compare(f"one minimal set x {len(pairs)}, {name}", peer_name, own_time, their_time, 20, finished)


def horizon(treatment):
    return None if "[" in treatment else 0


def many_minimal_sets():
    edges = network("andes")
    graph = cd.Graph(edges)

    def first_sets(pair):
        return list(islice(cd.identify(graph, *pair).minimal_sets(), 1000))

    shuffled = random.Random(3).sample(edges, len(edges))
    text = "dag {" + " ; ".join(f"{a} -> {b}" for a, b in edges) + "}"
    for x, y in islice((edge for edge in shuffled if len(first_sets(edge)) == 1000), 3):
        their_time, count = run_r(
            f"g <- dagitty::dagitty({json.dumps(text)})\n"
            f"t <- system.time(s <- dagitty::adjustmentSets(g, '{x}', '{y}', max.results = 1000))\n"
            "cat(jsonlite::toJSON(c(t[['elapsed']], length(s))))\n"
        )
        assert count == 1000
        own_time = seconds(lambda pair=(x, y): first_sets(pair))
        compare(f"1,000 minimal sets, andes {x} -> {y}", "R dagitty", own_time, their_time, 10)


def memory():
    for size in (10_000, 100_000):
        edges = random_edges(size)
        pair = confounded_edges(edges, 1)[0]
        tracemalloc.start()
        found = cd.identify(cd.Graph(edges), *pair)
        list(islice(found.minimal_sets(), 100))
        assert found.recommended
        note(f"peak memory, {size:,} nodes", f"{tracemalloc.get_traced_memory()[1] / size:,.0f} bytes a node")
        tracemalloc.stop()


def start_up():
    baseline = command_seconds(sys.executable, "-c", "import networkx")
    for path in ("graphs/paid_search.yaml", "simulations/paid_search.yaml"):
        own_time = command_seconds(PROGRAM, "identify", ROOT / path)
        compare(f"whole process: identify {path}", "import networkx", own_time, baseline, 0.5)


def main():
    start_up()
    names = ("alarm", "hepar2", "andes", "diabetes", "pigs", "link", "munin")
    static = {name: network(name) for name in names}
    static |= {f"random {size:,}": random_edges(size) for size in (1_000, 10_000, 100_000)}
    for name, edges in static.items():
        graph = cd.Graph(edges)
        separation(name, graph, edges)
        one_minimal_set(name, graph, edges, confounded_edges(edges))
    graph, unrolled = linked_series()
    separation("10 series x 156 lags", graph, unrolled)
    one_minimal_set("10 series x 156 lags", graph, unrolled, [("s0[t-1]", "s1"), ("s3[t-150]", "s7")])
    many_minimal_sets()
    memory()


if __name__ == "__main__":
    main()
