"""The presenter of a `FitComparison`. The new fit's own report follows it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, cast

from causal_dag.core.words import counted, listing, number
from causal_dag.graph.experiments import Experiment
from causal_dag.graph.notation import format_edges
from causal_dag.media.changes import Changes
from causal_dag.media.comparison import ChannelMove, FitComparison
from causal_dag.media.result import Fit
from causal_dag.media.returns import ChannelReturn
from causal_dag.reporting.digits import rounded
from causal_dag.reporting.media import fit
from causal_dag.reporting.render.report import Report, Table

_KINDS = {"data": "the data", "graph": "the graph", "experiments": "the experiments"}


def report(result: FitComparison) -> Report:
    return _ahead_of(fit.report(cast(Fit, result.fit)), result)


def page(result: FitComparison) -> Report:
    return _ahead_of(fit.page(cast(Fit, result.fit)), result)


def fields(result: FitComparison) -> dict[str, Any]:
    changes = result.changes
    details = vars(changes) | {
        "edges_added": format_edges(changes.edges_added),
        "edges_removed": format_edges(changes.edges_removed),
        "experiments_added": [each.to_dict() for each in changes.experiments_added],
        "experiments_removed": [each.to_dict() for each in changes.experiments_removed],
    }
    comparison = {
        "moved": result.moved,
        "changed": result.changed,
        "channels": {channel: asdict(each) for channel, each in result.channels.items()},
        "changes": details,
        "level": result.level,
    }
    return fit.fields(cast(Fit, result.fit)) | {"comparison": comparison}


def _ahead_of(own: Report, result: FitComparison) -> Report:
    changes = Table("What changed", (), list(_changes(result.changes)))
    return replace(
        own, headline=f"{_headline(result)} {own.headline}", tables=[_moves(result), changes, *own.tables]
    )


def _headline(result: FitComparison) -> str:
    label = result.fit.graph.label
    moved = "no return moved beyond chance"
    if result.moved:
        each = (f"{label(name)} ({_verdict(result.channels[name])})" for name in result.moved)
        moved = f"the return of {listing(each)} moved beyond chance"
    if not result.changed:
        return f"Since the old fit, {moved}. The data, the graph and the experiments are the same."
    changed = listing(_KINDS[kind] for kind in result.changed)
    return f"Since the old fit, {moved}, and {changed} changed."


def _verdict(move: ChannelMove) -> str:
    if move.old is None or move.new is None:
        return "new channel" if move.old is None else "channel removed"
    if move.old_shared is None or move.new_shared is None:
        return f"now {move.new.status}" if move.new.status != move.old.status else move.new.status
    if not move.moved:
        return "within chance"
    if move.recent_excess is not None:
        return f"{'up' if move.recent_excess > 0 else 'down'} in the added periods"
    return "up" if move.new_shared.value > move.old_shared.value else "down"


def _moves(result: FitComparison) -> Table:
    rows = []
    for channel, move in result.channels.items():
        shared = p_value = ""
        if move.old_shared and move.new_shared and move.p_value is not None:
            shared = f"{number(move.old_shared.value, 3)} to {number(move.new_shared.value, 3)}"
            p_value = "<0.001" if move.p_value < 0.001 else number(move.p_value, 2)
        label = result.fit.graph.label(channel)
        rows.append((label, _average(move.old), _average(move.new), shared, p_value, _verdict(move)))
    caption = (
        "The test is of the rows that both tables hold, and of any added periods against the others. The "
        "fits share most rows, so a move can be beyond chance and yet well inside either interval."
    )
    return Table(
        "Average ROAS, since the old fit", ("Channel", "Old", "New", "On shared rows", "p", ""), rows, caption
    )


def _average(returns: ChannelReturn | None) -> str:
    return "n/a" if returns is None or returns.status == "not identified" else rounded(returns.average).value


def _changes(changes: Changes) -> Iterator[tuple[str, str]]:
    revised = f" in {counted(changes.rows_revised, 'row')}" if changes.rows_revised else ""
    found = {
        "Rows added": changes.rows_added and f"{changes.rows_added:,}",
        "Rows dropped": changes.rows_dropped and f"{changes.rows_dropped:,}",
        "Columns revised": changes.columns_revised and listing(changes.columns_revised) + revised,
        "Edges added": "; ".join(format_edges(changes.edges_added)),
        "Edges removed": "; ".join(format_edges(changes.edges_removed)),
        "Keys changed": ", ".join(changes.settings),
        "Experiments added": _experiments(changes.experiments_added),
        "Experiments removed": _experiments(changes.experiments_removed),
    }
    return ((title, str(text)) for title, text in found.items() if text)


def _experiments(experiments: Sequence[Experiment]) -> str:
    return "; ".join(
        f"{each.channel} from {each.start}" if each.start else each.channel for each in experiments
    )
