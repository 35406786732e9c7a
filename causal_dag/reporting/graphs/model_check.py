"""The verdict on a control list in a model, with the regression's exact limit and bias."""

from dataclasses import asdict, replace
from typing import Any

from causal_dag.core.words import number
from causal_dag.reporting.graphs import check
from causal_dag.reporting.render.report import Report, Table
from causal_dag.simulation.exact_answers import ModelCheck

_PATHS_PRINTED = 10


def report(checked: ModelCheck) -> Report:
    plain = check.report(checked)
    exact = checked.exact
    if exact is None:
        return replace(plain, notes=[*plain.notes, str(checked.why_not_exact)])
    figures = [
        ("Converges to", number(exact.limit, 5)),
        ("True effect", number(exact.truth, 5)),
        ("Bias", number(exact.bias)),
        (f"Standard error at n = {exact.n:,}", number(exact.std_error)),
    ]
    shares = [(each.path, each.bias, f"{each.share:.0%}") for each in exact.paths[:_PATHS_PRINTED]]
    tables = [
        Table("This regression, exactly", (), figures),
        Table("Where the bias comes from", ("Path", "Bias", "Share"), shares),
    ]
    notes = list(plain.notes)
    if exact.bias and checked.valid:
        notes.append("The equations hold a dependence that the graph leaves out, such as ar1 noise.")
    elif exact.bias and not exact.paths:
        notes.append("The bias cannot be split among the paths, since lags or controls make them interact.")
    return replace(plain, tables=[*plain.tables, *tables], notes=notes)


def page(checked: ModelCheck) -> Report:
    return check.page_around(checked, report(checked))


def fields(checked: ModelCheck) -> dict[str, Any]:
    return {**check.fields(checked), "exact": checked.exact and asdict(checked.exact)}
