"""Output files that appear whole or not at all, and that cost the user no other file."""

import errno
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from causal_dag.core.partial_files import partial_path, remove_abandoned
from causal_dag.errors import FileError, OptionError

PathLike = str | os.PathLike[str]
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr)|/(?:dev|proc/self)/fd/(\d+)")
_ANY_WRITER = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same ending, and move it into place if the block succeeds.

    A file that is replaced keeps its permissions, and a link to one stays a link.
    """
    target = Path(path).expanduser()
    with write_errors(path):
        descriptor = _descriptor(target)
        if descriptor is not None and target.is_file():
            writing = _adding_to(descriptor, target.name)
        elif is_stream(target):
            yield target
            return
        else:
            writing = _replacing(Path(os.path.realpath(target)))
        with writing as scratch:
            try:
                yield scratch
            except FileError as error:
                if error.file == scratch:
                    error.file = path
                raise


@contextmanager
def whole_files(paths: Iterable[Path]) -> Iterator[dict[Path, Path]]:
    """As `whole_file`, for files that belong together: none takes its place until all are written."""
    with ExitStack() as stack:
        yield {path: stack.enter_context(whole_file(path)) for path in paths}


@contextmanager
def write_errors(path: PathLike) -> Iterator[None]:
    """Turn the system's refusal into our error. A closed pipe is no fault, and stays what it is."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else str(error)
        raise FileError(f"Cannot write here: {reason}.", file=path) from error


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe, a device or a redirection, which is written to and never replaced."""
    target = Path(path).expanduser()
    with write_errors(path):
        is_special = target.exists() and not target.is_file() and not target.is_dir()
    return is_special or _descriptor(target) is not None


def _descriptor(target: Path) -> int | None:
    named = _DESCRIPTOR.fullmatch(target.as_posix())
    if named is None:
        return None
    return {"stdout": 1, "stderr": 2}.get(named[1]) or int(named[2])


@contextmanager
def _adding_to(descriptor: int, name: str) -> Iterator[Path]:
    """To open /dev/stdout anew would empty the file that the shell opened with >>."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        scratch = Path(folder, name)
        yield scratch
        with scratch.open("rb") as written, os.fdopen(descriptor, "wb", closefd=False) as stream:
            shutil.copyfileobj(written, stream)


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    is_new = not _is_replaceable_file(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(target.parent)
    scratch = partial_path(target)
    try:
        # Nobody else may read the new contents before they have the old file's permissions.
        scratch.touch(0o666 if is_new else 0o600, exist_ok=False)
        yield scratch
        if not is_new:
            with scratch.open("rb+") as file:  # It replaces the only copy, so it must outlast a power cut.
                os.fsync(file.fileno())
            _copy_access(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def _is_replaceable_file(target: Path) -> bool:
    """False where nothing is there. A rename would pass over a read-only mark, so that is checked here."""
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return False
    if stat.S_ISDIR(mode):
        raise _refusal(errno.EISDIR)
    if not mode & _ANY_WRITER or not os.access(target, os.W_OK):
        raise _refusal(errno.EACCES)
    return True


def _refusal(code: int) -> OSError:
    return OSError(code, os.strerror(code))


def _copy_access(old: Path, new: Path) -> None:
    """The owner, the group, the mode and any access list, as far as this user and file system allow."""
    before = old.stat()
    created = new.stat()
    if before.st_gid != created.st_gid:
        with suppress(OSError):
            os.chown(new, -1, before.st_gid)
    with suppress(OSError):
        shutil.copystat(old, new)
        os.utime(new)
    if new.stat().st_gid != before.st_gid:  # The old group's rights must not pass to another group.
        others = before.st_mode & stat.S_IRWXO
        new.chmod(stat.S_IMODE(before.st_mode) & (~stat.S_IRWXG | others << 3))
    if before.st_uid != created.st_uid:
        with suppress(OSError):
            os.chown(new, before.st_uid, -1)


def require_writable(path: PathLike | None) -> None:
    """Refuse, before the work, a file that could not be written after it. Nothing is left behind."""
    if path is None or is_stream(path):
        return
    if not os.fspath(path):
        raise OptionError("An output has no name.", "Give one, or leave the option out.")
    with write_errors(path):
        if os.fspath(path).endswith(("/", os.sep)):
            raise _refusal(errno.EISDIR)
        target = Path(os.path.realpath(Path(path).expanduser()))
        _is_replaceable_file(target)
        _try_writing_in(target.parent)


def require_writable_folder(path: PathLike) -> None:
    """As `require_writable`, for a folder that may have yet to be made."""
    if not os.fspath(path):
        raise OptionError("The folder has no name.", "Give one; this folder's is a full stop.")
    with write_errors(path):
        _try_writing_in(Path(os.path.realpath(Path(path).expanduser())))


def _try_writing_in(folder: Path) -> None:
    """Only a write tells: a disk may be full, or mounted read-only, whatever the permissions say."""
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    trial = partial_path(nearest / "trial")
    try:
        trial.write_bytes(b"\0")
    finally:
        with suppress(OSError):
            trial.unlink()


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
    if not is_stream(path):  # A pipe or a device may have any name.
        file_format(path, ("html", "htm"))


def refuse_to_overwrite(output: PathLike | None, *inputs: PathLike) -> None:
    """Stop a command from writing over a file that it reads, or into a table that is a folder of Parquet."""
    if output is None:
        return
    target = Path(os.path.realpath(Path(output).expanduser()))
    for source in (Path(source).expanduser() for source in inputs):
        with suppress(OSError):  # One of them is not there.
            if source.is_file() and target.samefile(source):
                raise OptionError(
                    f"Writing to '{output}' would destroy an input file.", "Choose another name."
                )
            if target.suffix.lower() == ".parquet" and source.is_dir() and source.resolve() in target.parents:
                raise OptionError(
                    f"Writing to '{output}' would change the input folder '{source}'.", "Write outside it."
                )
