"""An export's folder. A list of checksums tells our files from those that the user wrote or edited."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from causal_dag.core.locks import locked
from causal_dag.core.notes import Note
from causal_dag.core.output import PathLike, refuse_to_overwrite, whole_files, write_errors
from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import FileError
from causal_dag.interop.mmm.tools import TOOLS
from causal_dag.tables.writing import write_table

if TYPE_CHECKING:
    import pandas as pd

Contents: TypeAlias = "dict[str, str | pd.DataFrame]"  # By the file's name.
TABLE = "data.csv"
CHECKSUMS = "causal-dag.sha256"  # In the format of sha256sum.
_SCRIPTS = {tool.script_name for tool in TOOLS.values()}


def write_folder(
    directory: PathLike, contents: Contents, inputs: Iterable[PathLike], force: bool
) -> tuple[tuple[Path, ...], list[Note]]:
    """Write all the files or none, and delete those of an earlier export that no longer belong.

    A file that is not as we wrote it is replaced only by ``force``, and is never deleted.
    """
    folder = Path(directory).expanduser()
    with locked(directory), write_errors(directory):
        recorded = _recorded(folder / CHECKSUMS)
        # The script reads any table beside it. Another tool's script matters only if it was ours.
        unwanted = sorted({TABLE, *_SCRIPTS.intersection(recorded)} - contents.keys())
        stale = [name for name in unwanted if (folder / name).is_file()]
        for name in (*contents, *stale, CHECKSUMS):
            refuse_to_overwrite(folder / name, *inputs)
        present = {name: _digest(folder / name) for name in (*contents, *stale) if (folder / name).is_file()}
        with whole_files(folder / name for name in (CHECKSUMS, *contents)) as scratch:
            written = {name: _write(each, scratch[folder / name]) for name, each in contents.items()}
            theirs = [
                name
                for name, found in present.items()
                if found not in (recorded.get(name), written.get(name))
            ]
            if theirs and not force:
                raise _refusal(directory, theirs, written)
            _write(
                "".join(f"{each}  {name}\n" for name, each in written.items()), scratch[folder / CHECKSUMS]
            )
        removed = tuple(name for name in stale if name not in theirs)
        for name in removed:
            (folder / name).unlink()
    notes = [Note("export.removed_files", names=removed)] if removed else []
    if kept := tuple(name for name in stale if name in theirs):
        notes.append(Note("export.kept_files", names=kept))
    return tuple(folder / name for name in contents), notes


def _recorded(path: Path) -> dict[str, str]:
    lines = path.read_text("utf-8", errors="replace").splitlines() if path.is_file() else []
    return {name: digest for digest, _, name in (line.partition("  ") for line in lines)}


def _write(content: "str | pd.DataFrame", path: Path) -> str:
    if isinstance(content, str):
        path.write_bytes(content.encode())
    else:
        write_table(content, path)
    return _digest(path)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _refusal(directory: PathLike, theirs: list[str], written: Mapping[str, str]) -> FileError:
    harms = []
    if replaced := [name for name in theirs if name in written]:
        harms.append(f"replace {listing(replaced)}")
    if left := [name for name in theirs if name not in written]:
        harms.append(f"leave {listing(left)} beside new settings")
    them = "it" if len(theirs) == 1 else "them"
    return FileError(
        f"This would {' and '.join(harms)}. You edited {them} or put {them} there.",
        f"Move {them}, choose another folder, or give {flag('force', True)}.",
        file=directory,
    )
