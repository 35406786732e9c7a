"""The pictures of a plan, and of the tests that would improve it."""

from dataclasses import replace

from causal_dag.core.words import printable
from causal_dag.media.planning.ranking import NextTests
from causal_dag.media.planning.result import Plan
from causal_dag.reporting.media.axes import paired_bars
from causal_dag.reporting.media.phrases import amount, change, money
from causal_dag.reporting.media.plot import plot_curves
from causal_dag.reporting.render.plots import Plot


def plot_moves(plan: Plan) -> Plot:
    channels = sorted(plan.spend, key=plan.spend.__getitem__)
    series = {
        "Today": [(plan.today[name], "") for name in channels],
        "Plan": [(plan.spend[name], change(plan.spend[name], plan.today[name])) for name in channels],
    }
    return paired_bars("Spend", list(map(plan.fit.graph.label, channels)), series)


def plot_planned_curves(plan: Plan) -> Plot:
    """Over the planned periods."""
    multiples = {name: plan.spend[name] / today for name, today in plan.today.items() if today > 0}
    return plot_curves(replace(plan.fit, model=plan.horizon.model), plan.horizon.window, multiples)


def plot_tests(result: NextTests) -> Plot:
    tests = result.tests[::-1]
    series = {
        "Its cost": [(each.cost, amount(each.cost)) for each in tests],
        "Its worth": [(each.worth, amount(each.worth)) for each in tests],
    }
    labels = [result.fit.graph.label(each.channel) for each in tests]
    return paired_bars(f"A test, in {printable(money(result.fit))}", labels, series)
