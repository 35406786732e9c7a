"""What it means for a node to be a channel, and where the keys about columns and money may stand."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from causal_dag.errors import GraphError
from causal_dag.graph.details import Adstock, NodeDetails, Saturation, require_compatible_keys
from causal_dag.graph.names import NodeTable

# What a dataset calls the columns that are no node. The reader's errors show these words.
VALUE = "the outcome's value"
SIZE = "the units' size"
NOT_NATIONAL = "'{}' is declared national, but its spend differs between units."
NOT_NATIONAL_REPAIR = "Give every unit's row the period's total, or remove 'national: true'."


def spend_key(channel: str) -> str:
    return f"the spend of '{channel}'"


def with_default_curves(details: NodeDetails) -> NodeDetails:
    """A channel has carry-over and saturation, unless it switches them off."""
    return replace(
        details,
        adstock=None if details.no_adstock else details.adstock or Adstock(),
        saturation=None if details.no_saturation else details.saturation or Saturation(),
    )


def require_sound_keys(
    table: NodeTable, channels: Collection[str], treatments: Collection[str], outcome: str | None
) -> None:
    """Refuse a key that does not suit its node's role, and a column that two nodes cannot share."""
    declared = table.declared_nodes
    _require_measured_channels(declared, channels, table.latent)
    roles = dict.fromkeys(treatments, "a channel" if channels else "a treatment")
    roles[outcome or ""] = "the outcome"
    for node, given in declared.items():
        _require_keys_in_place(node, given, channels, roles, outcome)
        require_compatible_keys(node, given)
    if channels or table.column_groups:
        measured = [*table.headers, *table.column_groups]
        _require_unshared_columns({node: table.details(node) for node in measured}, channels)


def _require_measured_channels(
    details: Mapping[str, NodeDetails], channels: Collection[str], latent: Collection[str]
) -> None:
    for channel in channels:
        given = details.get(channel, NodeDetails())
        if channel in latent:
            raise GraphError(
                f"The channel '{channel}' is latent, but a channel needs a column.",
                "Take it out of 'latent' or out of 'channels'.",
            ).about(channel, "latent")
        if given.calendar or given.type in ("category", "set"):
            key = "calendar" if given.calendar else "type"
            raise GraphError(
                f"The channel '{channel}' must be a column of amounts.", f"Remove its '{key}'."
            ).about(channel, detail=key)


def _require_keys_in_place(
    node: str, given: NodeDetails, channels: Collection[str], roles: Mapping[str, str], outcome: str | None
) -> None:
    """``roles`` says what each node that cannot have many columns is, such as "a channel"."""
    if given.columns and node in roles:
        repair = "Name its one column with 'column'."
        raise GraphError(f"'{node}' is {roles[node]}, so it cannot have 'columns'.", repair).about(
            node, detail="columns"
        )
    for key, value in (("spend", given.spend), ("national", given.national), ("prior", given.prior_roas)):
        if value is not None and node not in channels:
            raise GraphError(
                f"'{node}' has a '{key}', but is not a channel.",
                f"List it under 'channels', or remove its '{key}'.",
            ).about(node, detail=key)
    if given.value is not None and node != outcome:
        repair = f"Move it to '{outcome}'." if outcome else "Name it under 'outcome'."
        raise GraphError(f"'{node}' has a 'value', but is not the outcome.", repair).about(
            node, detail="value"
        )


def _require_unshared_columns(details: Mapping[str, NodeDetails], channels: Collection[str]) -> None:
    """``details`` has every node that is read from a table. A pattern is judged when a table is opened.

    Two plain nodes may read one column, and a channel's spend may be a node that is no channel.
    """
    owners: dict[str, list[tuple[str, str]]] = {}
    for node, given in details.items():
        for header, key in _claims(node, given):
            for other, other_key in owners.get(header, ()):
                keys = {key, other_key}
                channel_count = (node in channels) + (other in channels)
                is_shared = "columns" in keys or channel_count > ("spend" in keys)
                if other != node and is_shared:
                    at_fault = (other, other_key) if key == "column" and not given.column else (node, key)
                    raise GraphError(
                        f"The column '{header}' is claimed by both '{other}' and '{node}'.",
                        "Give it to one of them.",
                    ).about(at_fault[0], detail=at_fault[1])
            owners.setdefault(header, []).append((node, key))


def _claims(node: str, given: NodeDetails) -> Iterator[tuple[str, str]]:
    """Each header that a node names, and the key that names it."""
    if given.columns:
        yield from ((header, "columns") for header in given.patterns)
    else:
        yield given.column or node, "column"
    if given.spend:
        yield given.spend, "spend"
