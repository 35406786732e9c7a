"""A graph or model file, as text."""

import re
from pathlib import Path

from causal_dag.core.limits import MAX_FILE_BYTES
from causal_dag.core.output import PathLike
from causal_dag.errors import FileError, LimitError, closest
from causal_dag.tables.sources.decoding import decode


def read_text(path: PathLike) -> str:
    source = Path(path).expanduser()
    try:
        with source.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        near = closest(source.name, (each.name for each in source.parent.glob("*")), cutoff=0.75)
        raise FileError("No such file.", f"Did you mean '{near}'?" if near else "", file=path) from None
    except OSError as error:
        raise FileError(f"Cannot read this file: {error.strerror}.", file=path) from None
    if len(content) > MAX_FILE_BYTES:
        raise LimitError(f"This file is past the limit of {MAX_FILE_BYTES // 10**6} MB.", file=path)
    # Text pasted from a page or a chat often holds no-break spaces, which YAML does not take for spaces.
    return re.sub(r"\r\n?", "\n", decode(content)[0]).replace("\xa0", " ")
