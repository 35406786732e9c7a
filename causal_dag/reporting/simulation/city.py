"""The presenter of a `City`."""

from typing import Any

from causal_dag.core.words import Cell, number
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table
from causal_dag.simulation.city import TABLES, City


def report(city: City) -> Report:
    headline = (
        f"An ad for '{city.store}' ran from {city.start} to {city.end}. "
        f"Its true lift is {number(city.true_lift)}."
    )
    rows: list[tuple[str, Cell]] = [(name.capitalize(), size) for name, size in _sizes(city).items()]
    rows.append(("Seed", str(city.seed)))
    return Report(headline, [Table("", (), rows)], seed=city.seed)


def fields(city: City) -> dict[str, Any]:
    return attributes(city, "true_lift", "store", "start", "end", "seed") | _sizes(city)


def _sizes(city: City) -> dict[str, int]:
    return {name: len(getattr(city, name)) for name in TABLES}
