"""The files behind a graph, which a command must not write over, and the lessons in them."""

import os
from pathlib import Path

from causal_dag.api.sources import GraphSource, opened
from causal_dag.core.output import PathLike, refuse_to_overwrite, require_writable
from causal_dag.files.text import read_text
from causal_dag.graph.gallery import lesson_of


def spare_inputs(output: PathLike | None, source: GraphSource | None) -> None:
    """Refuse an output that cannot be written, is the source's file, or is a file that the source names."""
    require_writable(output)
    if output is None or not isinstance(source, str | os.PathLike) or not Path(output).expanduser().exists():
        return
    refuse_to_overwrite(output, source)
    # Only a model names other files. A pipe can be read only once, and a large graph is slow to read twice.
    if not Path(source).expanduser().is_file() or "equations" not in read_text(source):
        return
    if origin := getattr(opened(source), "origin", None):
        refuse_to_overwrite(output, *origin.other_files)


def lessons(source: GraphSource, loaded: object) -> tuple[str, ...]:
    """That of the graph's file, and that of the model's. A pipe has none."""
    origin = getattr(loaded, "origin", None)
    named = (origin.graph_file, origin.file) if origin else (source,)
    files = [Path(name).expanduser() for name in named if isinstance(name, str | os.PathLike)]
    return tuple(filter(None, (lesson_of(read_text(file)) for file in files if file.is_file())))
