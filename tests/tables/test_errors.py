"""Errors whose facts other packages read."""

import pickle

import pytest

from causal_dag.core.spelling import as_flag, spelt
from causal_dag.tables.errors import AmbiguousDateError, AxisError


def test_an_axis_error_has_a_repair_for_those_who_need_the_axis(read):
    with spelt(as_flag), pytest.raises(AxisError) as raised:
        read("week,geo,x\n1,a,5\n1,b,6\n2,a,7\n2,b,9\n", time="week")
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error) == str(raised.value)
    assert error.repair.endswith("does), or give --time none to take the rows as independent.")
    assert error.repair_keeping_axis == (
        "Keep one row for each period, or name the column that tells the series apart with --unit "
        "('geo' does)."
    )


def test_an_ambiguous_date_gives_its_meanings(read):
    with pytest.raises(AmbiguousDateError) as raised:
        read("day,x\n01/02/2024,5\n01/03/2024,6\n01/04/2024,7\n")
    error = pickle.loads(pickle.dumps(raised.value))
    assert str(error) == str(raised.value)
    assert (error.header, error.cell) == ("day", "01/02/2024")
    assert error.meanings == {"dmy": "2024-02-01", "mdy": "2024-01-02"}
    assert error.cause_for("The start").startswith("The start can be read in more than one way")
