"""What a user may say about a search for a graph."""

from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import Choice, File, Kind, Names, Number, OneName, Whole
from causal_dag.graph.declaration import as_items
from causal_dag.graph.options import Periods


class _Items(Kind):
    """One item or many, each of which `knowledge` reads once the variables are known."""

    annotation = "str | Iterable[Any]"
    is_repeatable = True

    def parse(self, name: str, value: Any) -> Any:
        return as_items(value)


class _Graph(Kind):
    annotation = "Graph | Model | str | PathLike[str]"
    metavar = "GRAPH"


@dataclass(frozen=True, kw_only=True)
class KnowledgeOptions(Options):
    section = "What you know"

    require: Any = option(
        _Items(), "Edges that must exist, as in a graph file.", default=(), metavar="'A -> B'"
    )
    forbid: Any = option(
        _Items(),
        "Edges that cannot exist. The reverse edge and other lags stay possible.",
        default=(),
        metavar="'A -> B'",
    )
    tiers: Any = option(
        _Items(),
        "Groups of variables in time order: give two or more, earliest first.",
        default=(),
        metavar="A,B",
        flags=("--tier",),
    )
    compare: Any = option(_Graph(), "A declared graph to set the draft beside. It names the variables.")
    treatment: tuple[str, ...] = option(Names(), "The treatment to write in the draft.", default=())
    outcome: str | None = option(OneName(), "The outcome to write in the draft.")


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    section = "Method"

    method: str = option(Choice(("ges", "pc")), "Search by score or by tests.", default="ges")
    alpha: float = option(
        Number("between 0 and 1", lambda alpha: 0 < alpha < 1),
        "The significance that an edge needs.",
        default=0.01,
        metavar="P",
    )
    lags: int | None = option(Periods(), "Earlier periods that may be causes.", default_text="from the data")
    bootstrap: int = option(
        Whole(), "How many resamples measure each edge's stability. 0 skips them.", default=100
    )
    seed: int = option(Whole(), "The seed for the resamples.", default=0)


@dataclass(frozen=True, kw_only=True)
class ColumnOptions(Options):
    section = "The table"

    columns: tuple[str, ...] = option(
        Names(), "Search only these.", default=(), default_text="all that are usable"
    )
    exclude: tuple[str, ...] = option(Names(), "Columns to leave out.", default=())


@dataclass(frozen=True, kw_only=True)
class DraftOutput(Options):
    section = "Output"

    output: Any = option(
        File(), "Write the draft, marked as a hypothesis.", metavar="FILE.yaml", flags=("-o", "--output")
    )


@dataclass(frozen=True, kw_only=True)
class DiscoveryOptions(KnowledgeOptions, SearchOptions, ColumnOptions, DraftOutput):
    """Every option of a search, beyond those for reading the table."""
