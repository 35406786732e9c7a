"""Independent truths for the graph engine: path-by-path definitions, and exact linear covariances."""

import random
from itertools import chain, combinations, pairwise

import networkx as nx
import numpy as np

import causal_dag as cd


def subsets(items):
    items = sorted(items)
    return map(frozenset, chain.from_iterable(combinations(items, k) for k in range(len(items) + 1)))


def random_graph(seed, size=7, treatments=1, **extra):
    """A random graph with latent nodes and hidden common causes. The outcome comes late in the order."""
    rng = random.Random(seed)
    names = [f"v{i}" for i in range(size)]
    rng.shuffle(names)
    density = rng.uniform(0.2, 0.55)
    edges = [f"{a} -> {b}" for a, b in combinations(names, 2) if rng.random() < density]
    edges += [f"{a} <-> {b}" for a, b in combinations(names, 2) if rng.random() < 0.06 * (seed % 3)]
    outcome = rng.choice(names[-3:])
    others = [name for name in names if name != outcome]
    chosen = rng.sample(others[1:], treatments)
    latent = [name for name in others if name not in chosen and rng.random() < 0.15 * (seed % 3)]
    return cd.Graph(edges, nodes=names, latent=latent, treatment=chosen, outcome=outcome, **extra)


def candidates(graph):
    return set(graph.nodes) - graph.latent - graph.selected - {*graph.treatments, graph.outcome}


def digraph(graph):
    """The graph in networkx, with a node for each hidden common cause."""
    result = nx.DiGraph()
    result.add_nodes_from(graph.nodes)
    for edge in graph.edges:
        if edge.bidirected:
            result.add_edges_from([(edge, edge.source), (edge, edge.target)])
        else:
            result.add_edge(edge.source, edge.target)
    return result


class ByPaths:
    """The textbook definitions, applied to every path."""

    def __init__(self, graph):
        self.graph = graph
        self.dag = digraph(graph)
        self.below = {node: nx.descendants(self.dag, node) | {node} for node in self.dag}
        x = set(graph.treatments)
        proper = [p for start in x for p in self.paths(start, graph.outcome) if x.isdisjoint(p[1:])]
        self.causal = [p for p in proper if all(self.dag.has_edge(*step) for step in pairwise(p))]
        self.biasing = [p for p in proper if p not in self.causal]
        self.forbidden = set().union(*(self.below[node] for path in self.causal for node in path[1:]))

    def paths(self, a, b):
        return list(nx.all_simple_paths(self.dag.to_undirected(), a, b))

    def colliders(self, path):
        triples = zip(path, path[1:], path[2:], strict=False)
        return {v for a, v, b in triples if self.dag.has_edge(a, v) and self.dag.has_edge(b, v)}

    def is_open(self, path, given):
        colliders = self.colliders(path)
        return all(bool(self.below[v] & given) if v in colliders else v not in given for v in path[1:-1])

    def separated(self, a, b, given):
        return not any(self.is_open(path, set(given)) for path in self.paths(a, b))

    def valid(self, adjust):
        given = set(adjust) | self.graph.selected
        return not given & self.forbidden and not any(self.is_open(path, given) for path in self.biasing)

    def valid_sets(self):
        return [adjust for adjust in subsets(candidates(self.graph)) if self.valid(adjust)]


class Linear:
    """A linear Gaussian model with random weights on a networkx graph, solved exactly."""

    def __init__(self, dag, seed=0, weight=None):
        rng = np.random.default_rng(seed)
        self.at = {node: i for i, node in enumerate(dag)}
        self.weights = np.zeros((len(dag), len(dag)))
        for a, b in dag.edges:
            drawn = rng.uniform(0.4, 1.0) * rng.choice([-1, 1])
            self.weights[self.at[b], self.at[a]] = weight(a, b) if weight else drawn
        mixing = np.linalg.inv(np.eye(len(dag)) - self.weights)
        self.covariance = mixing @ mixing.T

    def positions(self, nodes):
        return [self.at[node] for node in nodes]

    def effect(self, treatments, outcome):
        """Each treatment's effect when all are set."""
        cut = self.weights.copy()
        cut[self.positions(treatments)] = 0
        return np.linalg.inv(np.eye(len(cut)) - cut)[self.at[outcome], self.positions(treatments)]

    def partial(self, a, b, given):
        a = self.positions(a)
        b = self.positions(b)
        given = self.positions(given)
        s = self.covariance
        return s[np.ix_(a, b)] - s[np.ix_(a, given)] @ np.linalg.solve(
            s[np.ix_(given, given)], s[np.ix_(given, b)]
        )

    def coefficients(self, treatments, outcome, given):
        return np.linalg.solve(
            self.partial(treatments, treatments, given), self.partial(treatments, [outcome], given)
        )[:, 0]

    def variance(self, treatment, outcome, given):
        """n times the variance of the treatment's coefficient."""
        noise = self.partial([outcome], [outcome], [treatment, *given])
        return (noise / self.partial([treatment], [treatment], given)).item()

    def instrument_works(self, instrument, treatment, outcome, given):
        first = self.partial([instrument], [treatment], given).item()
        reduced = self.partial([instrument], [outcome], given).item()
        return abs(first) > 1e-12 and abs(
            reduced - first * self.effect([treatment], outcome).item()
        ) < 1e-9 * max(abs(first), 1e-3)
