"""Faults in a table that some callers put in their own words, and so need the facts of."""

from collections.abc import Mapping
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import listing
from causal_dag.errors import DataError
from causal_dag.tables.cells import quoted


class AxisError(DataError):
    """The time or the unit column is at fault, and `repair` offers to do without it.

    Attributes
    ----------
    repair_keeping_axis : str
        The repair without that offer, for an analysis that needs the column.
    """

    def __init__(self, cause: str, repair: str = "", repair_keeping_axis: str = "") -> None:
        super().__init__(cause, repair)
        self.repair_keeping_axis = repair_keeping_axis

    @classmethod
    def offering(cls, cause: str, remedy: str, alternative: str) -> "AxisError":
        """``remedy`` keeps the column, and ``alternative`` is the rest of the sentence, which drops it."""
        return cls(cause, f"{remedy}{alternative}.", f"{remedy}.")


class AmbiguousDateError(DataError):
    """Dates fit more than one order of day, month and year.

    Attributes
    ----------
    header : str
        The column.
    cell : str
        A cell whose meaning depends on the order.
    meanings : mapping
        The date that the cell would be, by order: ``{"dmy": "2024-02-01", "mdy": "2024-01-02"}``.
    """

    def __init__(self, header: str, cell: str, meanings: Mapping[str, str]) -> None:
        self.header = header
        self.cell = cell
        self.meanings = meanings
        orders = listing((flag("date_order", order) for order in meanings), "or")
        super().__init__(self.cause_for(f"The dates in column '{header}'"), f"Give {orders}.")

    def cause_for(self, subject: str) -> str:
        """The cause, said of something other than a column, such as an option."""
        dates = listing((f"{date} ({order})" for order, date in self.meanings.items()), "or")
        return f"{subject} can be read in more than one way: {quoted(self.cell)} could be {dates}."

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.header, self.cell, self.meanings), vars(self)
