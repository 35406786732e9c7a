"""Coded notes: what a calculation has to tell its reader, kept as facts until it is printed."""

from collections.abc import Iterable
from copy import copy
from typing import Any, Protocol

from causal_dag.core.results import presenter


class Note:
    """A remark, as a code and the facts that go with it.

    The code ``"tables.dropped_rows"`` names the function ``dropped_rows`` in ``reporting/tables/notes.py``.
    ``str(note)`` calls it with the facts as keywords. To learn what happened, read `code` and `facts`.
    """

    def __init__(self, code: str, /, **facts: Any) -> None:
        self.code = code
        self.facts = facts

    def with_facts(self, facts: dict[str, Any]) -> "Note":
        """The same note, with other values."""
        changed = copy(self)
        changed.facts = facts
        return changed

    def __str__(self) -> str:
        subject, _, name = self.code.rpartition(".")
        return str(getattr(presenter(f"{subject}.notes"), name)(**self.facts))

    def __repr__(self) -> str:
        return f"Note({self.code!r}, **{self.facts!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Note) and (self.code, self.facts) == (other.code, other.facts)

    def __hash__(self) -> int:
        return hash(self.code)


def in_words(notes: Iterable[Note]) -> tuple[str, ...]:
    return tuple(map(str, notes))


class _CodedNotes(Protocol):
    @property
    def coded_notes(self) -> Iterable[Note]: ...


class HasNotes:
    """For a result that has ``coded_notes``, and shows them to users as sentences."""

    @property
    def notes(self: _CodedNotes) -> tuple[str, ...]:
        """What a reader should know about this result, in sentences."""
        return in_words(self.coded_notes)
