"""The ranking of experiments, as people and programs read it."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing
from causal_dag.media.planning.ranking import NextTests
from causal_dag.reporting.media.phrases import amount, in_money, period_noun
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Report, Table

if TYPE_CHECKING:
    from causal_dag.reporting.render.plots import Plot

_ASSUMPTIONS = (
    "The halves of the market are alike, and chosen at random. Their noise is independent, and together as "
    "large as the fit's.",
    "The result goes into the graph, and the plan is made again with the same budget and bounds. A test is "
    "worth only what that plan gains.",
    "The fit is right about what it does not know. A test can also show that the graph is wrong, and that "
    "is not counted.",
)


def report(result: NextTests) -> Report:
    label = result.fit.graph.label
    noun = period_noun(result.fit)
    rows = [
        (
            label(each.channel),
            amount(each.worth),
            each.action,
            each.periods,
            each.start,
            amount(each.spend),
            amount(each.cost),
        )
        for each in result.tests
    ]
    columns = ("Channel", "Worth", "Test", f"{noun.capitalize()}s", "Start", "Spend", "Cost")
    caption = (
        "Each test changes the channel in half of the market. The spend is what it withholds or adds. The "
        "cost is what it is expected to lose while it runs, net of that spend, and is negative where it pays."
    )
    table = Table("", columns, rows, caption, page_title="The tests")
    figure = plot_figure("What each test is worth", lambda: plot(result))
    return Report(" ".join(_headline(result)), [table], list(_notes(result)), [figure])


def page(result: NextTests) -> Report:
    return replace(report(result), assumptions=_ASSUMPTIONS)


def plot(result: NextTests) -> "Plot":
    from causal_dag.reporting.media.plan_plots import plot_tests

    return plot_tests(result)


def fields(result: NextTests) -> dict[str, Any]:
    window = {"start": result.window.start, "end": result.window.end, "units": result.window.units}
    return {"tests": [asdict(each) for each in result.tests], **window, "notes": list(_notes(result))}


def _headline(result: NextTests) -> Iterator[str]:
    if not result.tests or not result.tests[0].worth:
        yield "No test is expected to change the plan."
        return
    label = result.fit.graph.label
    first = result.tests[0]
    best = next((each for each in result.tests if each.worth > max(each.cost, 0)), None)
    too_dear = (
        f"A test of {label(first.channel)} is worth most, at {amount(first.worth)}, but would cost about "
        f"{amount(first.cost)}."
    )
    if best is None:
        yield "No test is expected to pay for itself."
        yield too_dear
        return
    length = counted(best.periods, period_noun(result.fit))
    verb = "withholds" if best.action == "pause" else "adds"
    yield f"Test {label(best.channel)} next."
    yield (
        f"{best.action.capitalize()} it in half of the market for {length} from {best.start}, which {verb} "
        f"{amount(best.spend)} of spend, and count the outcome until {best.measured_until}."
    )
    yield (
        f"The better plan is expected to gain {in_money(best.worth, result.fit)}, over "
        f"{counted(len(result.window.periods), period_noun(result.fit))}."
    )
    if best is not first:
        yield too_dear


def _notes(result: NextTests) -> Iterator[str]:
    draws = result.fit.return_draws
    label = result.fit.graph.label
    tested = [each.channel for each in result.tests]
    if unknown := [label(channel) for channel in tested if not draws[channel].is_identified]:
        yield (
            f"The effect of {listing(unknown)} is not identified, so no plan moves it before a test. Its "
            "worth and its cost assume a return like the other channels', but less sure. If it returns "
            "nothing, doubling it loses all that is added."
        )
    if result.window.periods.start < result.fit.model.grid.shape[1]:
        yield (
            "The worth is that of planning the table's own periods again. To value a test for the periods "
            f"that its result will serve, give their number to {flag('periods')}."
        )
    if idle := [label(channel) for channel in draws if channel not in tested]:
        yield f"Today's plan spends nothing on {listing(idle)} in the coming year, so it is left out."
