"""Look up the names that a user gives, and say what an unknown one may have meant."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from causal_dag.errors import GraphError, suggest
from causal_dag.graph.declaration import NO_DETAILS, as_items
from causal_dag.graph.details import NodeDetails
from causal_dag.graph.notation import Term, clean_name, format_terms, parse_terms

Names = str | Iterable[str | Term]
"""A name, a comma-separated list or a collection. A name may carry a lag: ``tv[t-8..t]``."""


class NodeTable:
    """The nodes of a graph: their names, their numbers and their details."""

    latent: frozenset[str]

    def __init__(self, names: Iterable[str], details: Mapping[str, NodeDetails]) -> None:
        self.nodes = tuple(sorted(names))
        self.positions = dict(zip(self.nodes, range(len(self.nodes)), strict=True))
        # The nodes that have details, with those as they were written.
        self.declared_nodes = {
            node: given for node, given in details.items() if given != NO_DETAILS or given.position
        }
        self._details = dict(self.declared_nodes)

    @property
    def headers(self) -> dict[str, str]:
        """The header of each node that has one column in a table."""
        unread = self.latent | self.calendar_nodes | self.column_groups.keys()
        return {node: self.details(node).column or node for node in self.nodes if node not in unread}

    @cached_property
    def column_groups(self) -> Mapping[str, tuple[str, ...]]:
        """The headers and patterns of each measured node that has many columns."""
        measured = sorted(self._details.keys() - self.latent)
        return {node: self.details(node).patterns for node in measured if self.details(node).columns}

    @cached_property
    def calendar_nodes(self) -> frozenset[str]:
        """The nodes that are built from the time column."""
        return frozenset(node for node, details in self._details.items() if details.calendar)

    @cached_property
    def indicators(self) -> Mapping[str, str]:
        """For each node with missing values, the node that is 1 where they are missing."""
        return {node: given.missing_if for node, given in sorted(self._details.items()) if given.missing_if}

    def details(self, node: str) -> NodeDetails:
        """Give what is stated of a node under ``nodes``, with the curves that a channel has by default.

        Parameters
        ----------
        node : str
            The node's name.

        Returns
        -------
        NodeDetails
            Its label, column, cost, type, calendar and curves, with defaults for those not stated.
        """
        return self._details.get(node, NO_DETAILS)

    def declared_details(self, node: str) -> NodeDetails:
        """Give a node's details as they were written, with nothing implied.

        Parameters
        ----------
        node : str
            The node's name.

        Returns
        -------
        NodeDetails
        """
        return self.declared_nodes.get(node, NO_DETAILS)

    def label(self, node: str) -> str:
        """Give the text that stands for a node in drawings.

        Parameters
        ----------
        node : str
            The node's name.

        Returns
        -------
        str
            Its label, or else its name.
        """
        return self.details(node).label or node

    def terms(self, names: Names | None, role: str = "node") -> tuple[Term, ...]:
        """Read names, perhaps with lags, as the variables that they stand for.

        Parameters
        ----------
        names : str or iterable of str
            A name, a comma-separated list or a collection. An unknown name is an error.
        role : str, default 'node'
            What an error calls them.

        Returns
        -------
        tuple of Term
            Each variable once, as its ``name`` and ``lag``, in the order given.
        """
        found: dict[Term, None] = {}
        for item in as_items(names):
            for term in self._parse(item):
                if term.name not in self.positions:
                    cause = f"The {_noun(role)} '{term.name}' is not in the graph."
                    raise GraphError(cause, self._meant(term.name)).about(term.name, role)
                if term.lag < 0:
                    raise GraphError(f"'{item}' lies after period t.", "Count back from t, as in x[t-1].")
                found[term] = None
        return tuple(found)

    def names(self, names: Names | None, role: str = "node") -> tuple[str, ...]:
        """Read names as `terms` does, where a lag makes no sense.

        Parameters
        ----------
        names : str or iterable of str
            A name, a comma-separated list or a collection.
        role : str, default 'node'
            What an error calls them.

        Returns
        -------
        tuple of str
            Each name once, in the order given.
        """
        terms = self.terms(names, role)
        if lagged := [term for term in terms if term.lag]:
            name = format_terms(lagged)[0]
            cause = f"The {_noun(role)} '{name}' cannot have a lag."
            raise GraphError(cause, "Give the bare name.").about(name, role)
        return tuple(term.name for term in terms)

    def one_name(self, name: Names, role: str = "node") -> str:
        """Read exactly one name, with no lag.

        Parameters
        ----------
        name : str
            The name, perhaps in backticks.
        role : str, default 'node'
            What an error calls it.

        Returns
        -------
        str
            The name as the graph spells it.
        """
        if isinstance(name, str) and name in self.positions:
            return name
        names = self.names(name, role)
        if len(names) != 1:
            raise GraphError(f"Exactly one {role} is needed, but {len(names)} were given.").about(None, role)
        return names[0]

    def _parse(self, item: object) -> list[Term]:
        """A node's own name is never split, whatever commas or brackets it holds."""
        if isinstance(item, Term):
            return [item]
        text = str(item)
        if text in self.positions:
            return [Term(text)]
        if text.strip() and clean_name(text) in self.positions:
            return [Term(clean_name(text))]
        return parse_terms(text)

    def _meant(self, name: str) -> str:
        for node, details in sorted(self._details.items()):
            if name in (details.label, details.column):
                return f"It is the {'label' if name == details.label else 'column'} of the node '{node}'."
        return suggest(name, self.positions)


def _noun(role: str) -> str:
    return {"latent": "latent node", "channels": "channel"}.get(role, role)
