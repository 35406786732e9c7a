"""Coded notes: what a calculation has to tell its reader, kept as facts until it is printed."""

from collections.abc import Iterable
from typing import Any

from causal_dag.core.results import presenter


class Note(str):
    """A remark, as a code and the facts that go with it.

    The code ``"tables.dropped_rows"`` names the function ``dropped_rows`` in ``reporting/tables/notes.py``.
    ``str(note)`` calls it with the facts as keywords. To learn what happened, read `code` and `facts`.
    """

    code: str
    facts: dict[str, Any]

    def __new__(cls, code: str, /, **facts: Any) -> "Note":
        subject, _, name = code.rpartition(".")
        note = super().__new__(cls, getattr(presenter(f"{subject}.notes"), name)(**facts))
        note.code = code
        note.facts = facts
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.facts


def in_words(notes: Iterable[Note]) -> tuple[str, ...]:
    return tuple(map(str, notes))


class HasNotes:
    """For a result that keeps its notes coded, and shows them to users as sentences."""

    coded_notes: tuple[Note, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know about this result, in sentences."""
        return in_words(self.coded_notes)
