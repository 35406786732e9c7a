"""What differs between two fits' tables, graphs and experiments."""

from dataclasses import dataclass

import numpy as np

from causal_dag.fitting.model import FittedModel
from causal_dag.graph.experiments import Experiment
from causal_dag.graph.notation import Edge
from causal_dag.media.record import FitRecord
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.labels import label_key

_ROUNDING = 1e-9
# None of these can move a figure.
_LOOKS = {"name", "label", "hypothesis", "undecided"}


@dataclass(frozen=True)
class Changes:
    """From an old fit to a new one.

    Attributes
    ----------
    rows_added, rows_dropped, rows_revised : int
        Rows are matched by their unit and their time.
    columns_revised : tuple of str
        The nodes whose values differ in the revised rows, or that only one table has a column for.
    edges_added, edges_removed : tuple of Edge
    settings : tuple of str
        The graph's other keys that differ, such as ``latent`` or ``tv.prior``.
    experiments_added, experiments_removed : tuple of Experiment
        One that was edited is among both.
    """

    rows_added: int
    rows_dropped: int
    rows_revised: int
    columns_revised: tuple[str, ...]
    edges_added: tuple[Edge, ...]
    edges_removed: tuple[Edge, ...]
    settings: tuple[str, ...]
    experiments_added: tuple[Experiment, ...]
    experiments_removed: tuple[Experiment, ...]

    @property
    def kinds(self) -> tuple[str, ...]:
        found = {
            "data": self.rows_added or self.rows_dropped or self.columns_revised,
            "graph": self.edges_added or self.edges_removed or self.settings,
            "experiments": self.experiments_added or self.experiments_removed,
        }
        return tuple(kind for kind, has_changed in found.items() if has_changed)


def changes_between(old: FitRecord, new: FitRecord) -> Changes:
    old_rows, new_rows = shared_rows(old.model, new.model)
    old_settings = _settings(old)
    new_settings = _settings(new)
    settings = [key for key in old_settings | new_settings if old_settings.get(key) != new_settings.get(key)]
    before = _columns(old)
    after = _columns(new)
    is_revised = np.zeros(len(new_rows), bool)
    revised = set()
    for key in before.keys() & after.keys():
        differs = ~np.isclose(before[key][old_rows], after[key][new_rows], rtol=_ROUNDING, atol=0)
        is_revised |= differs
        revised |= {key[0]} if differs.any() else set()
    edges = [{*fit.graph.declared_edges} for fit in (old, new)]
    if edges[0] == edges[1] and not settings:  # Otherwise the graph may explain why a column is not read.
        revised |= old.model.table.columns.keys() ^ new.model.table.columns.keys()
    return Changes(
        rows_added=len(new.model.grid.unit) - len(new_rows),
        rows_dropped=len(old.model.grid.unit) - len(old_rows),
        rows_revised=int(is_revised.sum()),
        columns_revised=tuple(sorted(revised)),
        edges_added=tuple(sorted(edges[1] - edges[0])),
        edges_removed=tuple(sorted(edges[0] - edges[1])),
        settings=tuple(settings),
        experiments_added=tuple(each for each in new.graph.experiments if each not in old.graph.experiments),
        experiments_removed=tuple(
            each for each in old.graph.experiments if each not in new.graph.experiments
        ),
    )


def shared_rows(old: FittedModel, new: FittedModel) -> tuple[Integers, Integers]:
    """The rows with the same unit and time, by their positions in each table."""
    before = _row_keys(old)
    pairs = [(before[key], row) for key, row in _row_keys(new).items() if key in before]
    old_rows, new_rows = np.array(pairs, np.int64).reshape(-1, 2).T
    return old_rows, new_rows


def _row_keys(model: FittedModel) -> dict[tuple[str, object], int]:
    dataset = model.table.dataset
    units = [label_key(name) for name in dataset.unit_labels] or [""]
    times = dataset.times if dataset.dates is None else dataset.dates.astype("datetime64[us]")
    keys = zip(model.grid.unit.tolist(), times.tolist(), strict=True)
    return {(units[unit], time): row for row, (unit, time) in enumerate(keys)}


def _columns(fit: FitRecord) -> dict[tuple[str, str], Floats]:
    """What was read, by node and name. A calendar and a national share follow from the rest."""
    table = fit.model.table
    graph = fit.graph
    outcome = graph.outcome or ""
    derived = {*graph.calendar_nodes, *table.national}
    columns = {
        (node, name): values
        for node, own in table.columns.items()
        for name, values in own.items()
        if node not in derived
    }
    for channel, spend in table.spend.items():
        by_period = np.bincount(fit.model.grid.period, spend).astype(float)[fit.model.grid.period]
        columns[channel, ""] = by_period if channel in table.national else spend
    if isinstance(graph.details(outcome).value, str):
        columns[outcome, ""] = table.value
    return columns if table.size is None else columns | {(str(graph.size), ""): table.size}


def _settings(fit: FitRecord) -> dict[str, object]:
    stated = fit.graph.to_dict()
    stated["channels"] = sorted(fit.graph.channels)
    of_nodes = {
        f"{node}.{key}": value
        for node, details in stated.pop("nodes", {}).items()
        for key, value in details.items()
        if key not in _LOOKS
    }
    return {key: stated[key] for key in stated if key not in {*_LOOKS, "edges", "experiments"}} | of_nodes
