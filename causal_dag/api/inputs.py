"""The files behind a graph, which a command must not write over."""

import os
from pathlib import Path

from causal_dag.api.sources import GraphSource, opened
from causal_dag.display.output import PathLike, refuse_to_overwrite


def spare_inputs(output: PathLike | None, source: GraphSource) -> None:
    """Refuse an output that is the source's file, or the graph file that a model names."""
    if output is None or not isinstance(source, str | os.PathLike) or not Path(output).exists():
        return
    refuse_to_overwrite(output, source)
    if origin := getattr(opened(source), "origin", None):
        refuse_to_overwrite(output, *origin.other_files)
