"""Output files that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from causal_dag.errors import FileError, OptionError

PathLike = str | os.PathLike[str]


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same ending, and move it into place if the block succeeds."""
    target = Path(path).expanduser()
    try:
        if target.exists() and not target.is_file():
            yield target  # A pipe or a device is written to, never replaced.
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.with_name(f".{os.getpid()}-{target.name}")
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write this file: {error.strerror or error}.", file=path) from error


def write_text(path: PathLike, text: str) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def file_format(path: PathLike, formats: Iterable[str]) -> str:
    """The one of ``formats`` (such as ``png`` or ``csv.gz``) that the file's name ends in."""
    choices = list(formats)
    for choice in choices:
        if os.fspath(path).lower().endswith(f".{choice}"):
            return choice
    endings = ", ".join(f".{choice}" for choice in choices)
    raise OptionError(f"Cannot tell a format from the name '{path}'.", f"End it in one of: {endings}.")


def require_page_name(path: PathLike) -> None:
    target = Path(path).expanduser()
    if target.is_file() or not target.exists():  # A pipe or a device may have any name.
        file_format(path, ("html", "htm"))


def refuse_to_overwrite(output: PathLike | None, *inputs: PathLike) -> None:
    """Stop a command from writing over a file that it reads."""
    if output is None or not (target := Path(output).expanduser()).exists():
        return
    sources = (Path(source).expanduser() for source in inputs)
    if any(source.exists() and target.samefile(source) for source in sources):
        raise OptionError(f"Writing to '{output}' would destroy an input file.", "Choose another name.")
