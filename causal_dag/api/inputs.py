"""The files behind a graph, which a command must not write over."""

import os
import re
from pathlib import Path

from causal_dag.api.sources import GraphSource
from causal_dag.display.output import PathLike, refuse_to_overwrite


def spare_inputs(output: PathLike | None, source: GraphSource) -> None:
    """Refuse an output that is the source's file, or the graph file that a model names."""
    if output is None or not isinstance(source, str | os.PathLike) or not Path(output).exists():
        return
    from causal_dag.files.text import read_text

    refuse_to_overwrite(output, source)
    if re.search(r"^equations\s*:", read_text(source), re.MULTILINE):
        from causal_dag.files.model_file import load_model

        refuse_to_overwrite(output, *load_model(source).origin.other_files)
