"""How a command ends when it gives no answer. Status 1 means "the answer is no", so no failure may use it."""

import errno
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

import click

from causal_dag.core.words import printable
from causal_dag.errors import CausalDagError

_BAD_INPUT = 2
_BUG = 70  # EX_SOFTWARE of sysexits.h.
# The shell's convention is 128 and the number of the signal.
_SIGNALLED = 128
_INTERRUPTED = 130
CLOSED_PIPE = 141
_ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
# What the loader, Python's threads and Arrow's say under a cap on memory. None gives a type or a code.
_NO_MEMORY = ("failed to map segment", "can't start new thread", "Failed to launch worker thread")


def report_failure(error: Exception) -> int:
    """Say what went wrong, and give the exit status."""
    if isinstance(error, click.Abort):
        return _INTERRUPTED
    status = _BAD_INPUT
    with suppress(OSError):  # Standard error may be full or closed too.
        if _lacks_memory(error):
            _say("Ran out of memory. Ask for a smaller job, or allow this one more memory.")
        elif isinstance(error, CausalDagError):
            status = error.exit_status
            _say(str(error))
        elif isinstance(error, click.ClickException):
            error.show()
        elif isinstance(error, OSError) and error.errno:
            _say(f"{error.filename or 'Cannot write the output'}: {os.strerror(error.errno)}.")
        else:
            status = _BUG
            traceback.print_exception(error)
            _say("This is a fault of causal-dag, and no answer.")
    return status


def _say(message: str) -> None:
    click.echo(f"Error: {printable(message)}", err=True)


def _lacks_memory(error: BaseException | None) -> bool:
    """Also where a reader took it for a fault of its file."""
    if error is None:
        return False
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return True
    if not isinstance(error, CausalDagError) and any(words in str(error) for words in _NO_MEMORY):
        return True
    return _lacks_memory(error.__cause__)


def drop_unwritten() -> None:
    """Python would try a full or closed stream again as it exits, and then give a status of its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, stream.fileno())
            os.close(nowhere)


@contextmanager
def ending_tidily() -> Iterator[None]:
    """Have `kill` and a closed terminal unwind as Ctrl-C does: draws are kept, and partial files go.

    A signal that is ignored, as under nohup, stays so. A second one ends the process at once.
    """
    is_main = threading.current_thread() is threading.main_thread()
    handled = [each for each in _ENDING_SIGNALS if is_main and signal.getsignal(each) is signal.SIG_DFL]

    def restore() -> None:
        for each in handled:
            signal.signal(each, signal.SIG_DFL)

    def end(number: int, _: FrameType | None) -> None:
        restore()
        raise SystemExit(_SIGNALLED + number)

    for each in handled:
        signal.signal(each, end)
    try:
        yield
    finally:
        restore()
