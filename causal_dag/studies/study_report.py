"""A study as people read it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from causal_dag.core.words import Cell, counted, listing, number
from causal_dag.reporting.graphs.figure import graph_figure
from causal_dag.reporting.render.report import Figure, Report, Table
from causal_dag.studies.lesson import under_covers
from causal_dag.studies.measures import MEASURES
from causal_dag.studies.scores import Score
from causal_dag.studies.setup import Setup
from causal_dag.studies.tasks import task_for

if TYPE_CHECKING:
    from causal_dag.studies.study import Study

_MOST_IN_A_HEADLINE = 4
_ERROR_ROW = "MC error"
_HOW_TO_READ = {
    "convergence": "A sound method closes in on the truth as the data grow. A biased one narrows just as "
    "fast, but around the wrong value.",
    "zip": (
        "Each thin line is the interval from one simulated data set. About 5 in 100 should miss the truth."
    ),
    "sweep": "How the estimators fare as the model's settings change.",
    "accumulation": "What an analyst would see in a single simulated history, refitting as the data come in.",
}


def report(study: "Study") -> Report:
    setup = study.setup
    tables = [_estimators(study), _results(study), _sizes(study)]
    if study.all_measures:
        tables += map(_every_measure, study.scores)
    plots = {"convergence": "Convergence", "zip": "Each replication's interval"}
    if len(setup.cells) > 1:
        plots["sweep"] = "The sweep"
    elif setup.cells[0].can_run:
        plots["accumulation"] = "One data set as it grows"
    figures = [Figure(title, partial(_svg, study, kind), _HOW_TO_READ[kind]) for kind, title in plots.items()]
    return Report(_headline(study), tables, [*study.notes, _reading(study)], figures)


def page(plain: Report, setup: Setup, assumptions: Iterable[str]) -> Report:
    """The graph shows the first controls that work in it or, where none do, the paths that are open."""
    cell = setup.cells[0]
    sound = [each for each in cell.entrants if each.valid and each.plan and not each.plan.route]
    shown = (sound or cell.entrants)[0]
    graph = graph_figure(
        cell.model.graph, shown.plan.controls if sound and shown.plan else (), shown.question
    )
    caption = "The data were simulated from this graph."
    caption += (
        f" The controls marked are those of '{shown.name}'."
        if sound and shown.plan and shown.plan.controls
        else ""
    )
    estimators, results, *others = plain.tables
    tables = [replace(estimators, title="The estimators"), replace(results, title="How each did"), *others]
    return replace(
        plain,
        tables=tables,
        graph=replace(graph, caption=caption),
        assumptions=list(assumptions),
        seed=setup.seed,
    )


def findings(study: "Study") -> Iterator[str]:
    """What the table alone would not make plain: failures, and trouble that the graph does not predict."""
    for name in study.setup.names:
        own = [each for each in study.scores if each.entrant.name == name]
        yield from _failures(study, own)
        sound = [each for each in own if each.entrant.valid]
        if off := [each for each in sound if each.shows_bias]:
            yield (
                f"'{name}' has a valid design, yet is off at n = {off[0].sizes[-1]:,}{_where(off)}. "
                "The form that it fits is wrong for this model, or it needs more data."
            )
        elif short := [each for each in sound if under_covers(each)]:
            yield (
                f"The intervals of '{name}' are too narrow{_where(short)}: at n = {short[0].sizes[-1]:,} "
                f"they hold the truth {short[0].rows[-1]['coverage']:.0%} of the time."
            )


def _where(scores: list[Score]) -> str:
    return f" ({listing([each.cell.label for each in scores], most=3)})" if scores[0].cell.values else ""


def _failures(study: "Study", scores: list[Score]) -> Iterator[str]:
    for score in (each for each in scores if each["failures"].any()):
        size, replication = map(int, np.argwhere(np.isnan(score.figures[:, 0]))[0])
        position = next(k for k, cell in enumerate(study.setup.cells) if cell is score.cell)
        task = task_for(study.setup, position, range(replication, replication + 1))
        cause = score.entrant.cause_of_failure(task.sample(), score.sizes[size]) if task.cell.can_run else ""
        total = sum(int(each["failures"].sum()) for each in scores)
        first = f" The first, at n = {score.sizes[size]:,}: {cause}" if cause else ""
        yield f"'{score.entrant.name}' failed in {counted(total, 'fit')}, left out of the measures.{first}"
        return


def _headline(study: "Study") -> str:
    setup = study.setup
    scores = study.scores
    first = scores[0]
    size = f"n = {setup.sizes[-1]:,}"
    if len(setup.cells) > 1 or len(scores) > _MOST_IN_A_HEADLINE:
        swept = (
            f", over {len(setup.cells)} settings of {listing(first.cell.values)}" if first.cell.values else ""
        )
        off = list(dict.fromkeys(each.entrant.name for each in scores if each.shows_bias))
        lost = list(dict.fromkeys(each.entrant.name for each in scores if math.isnan(each["mean"][-1])))
        verdict = f"bias shows in {listing(off)}" if off else f"{'no other' if lost else 'none'} shows a bias"
        if lost:
            verdict = f"every fit of {listing(lost)} fails{' in some setting' * bool(swept)}, and {verdict}"
        return f"{counted(len(setup.names), 'estimator')} studied{swept}. At {size}, {verdict}."
    shared = _share_one_effect(study)
    truth = f"The true {first.entrant.effect} is {_short(first.rows[-1]['truth'])}. " if shared else ""
    return f"{truth}At {size}, {'; '.join(_verdict(each, shared) for each in scores)}."


def _verdict(score: Score, truth_is_given: bool) -> str:
    last = score.rows[-1]
    name = score.entrant.name
    if math.isnan(last["mean"]):
        return f"{name} always fails"
    against = "" if truth_is_given else f" against a true {_short(last['truth'])}"
    covers = (
        ""
        if math.isnan(last["coverage"])
        else f" and its interval holds the truth {last['coverage']:.0%} of the time"
    )
    return f"{name} averages {number(last['mean'])}{against}{covers}"


def _short(value: float) -> str:
    text = number(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def _share_one_effect(study: "Study") -> bool:
    return len({each.entrant.effect for each in study.scores}) == 1


def _estimators(study: "Study") -> Table:
    verdicts = {True: "valid", False: "biased", None: ""}
    columns = ["estimator", "method", "controls", "by the true graph", "scored against"]
    shown = len(columns) - _share_one_effect(study)
    rows = [
        [
            each.name,
            each.plan.method if each.plan else "your function",
            listing(sorted(each.plan.adjustment)) or "none" if each.plan else "",
            verdicts[each.valid],
            each.effect,
        ][:shown]
        for each in study.setup.cells[0].entrants
    ]
    return Table("", columns[:shown], rows)


def _results(study: "Study") -> Table:
    scores = study.scores
    amounts = ["truth", "mean", "bias", "sd", "rmse"]
    # One number of decimals, enough for three digits of the least spread, keeps the columns comparable.
    spreads = [row["sd"] for each in scores for row in each.rows if row["sd"] > 1e-9 * abs(row["truth"])]
    decimals = max(2 - math.floor(math.log10(min(spreads))), 0) if spreads else 4
    any_failed = any(each["failures"].any() for each in scores)

    def amount(value: float) -> str:
        return "n/a" if math.isnan(value) else f"{value:z,.{decimals}f}" if decimals < 9 else number(value)

    def figures(row: dict[str, float]) -> list[str]:
        intervals = _percent(row["coverage"]), amount(row["width"]), _percent(row["power"])
        return [*(amount(row[name]) for name in amounts), *intervals]

    def line(score: Score, n: int, row: dict[str, float]) -> list[Cell]:
        return [
            score.entrant.name,
            *(f"{value:g}" for value in score.cell.values.values()),
            n,
            *figures(row),
            *([int(row["failures"])] if any_failed else []),
        ]

    columns = ["estimator", *scores[0].cell.values, "n", *amounts, "coverage", "width", "power"]
    rows = [line(each, n, row) for each in scores for n, row in zip(each.sizes, each.rows, strict=True)]

    def largest_error(name: str) -> float:
        errors = (row[f"{name}_mcse"] for each in scores for row in each.rows)
        return max((error for error in errors if not math.isnan(error)), default=math.nan)

    errors = figures({name: largest_error(name) for name in (*amounts, "coverage", "width", "power")})
    rows.append([_ERROR_ROW, *[""] * (len(scores[0].cell.values) + 1), *errors, *[""] * any_failed])
    caption = (
        "Each row sums up one estimator over many simulated data sets of size n. Width is that of its "
        "interval."
    )
    return Table("", columns + ["failures"] * any_failed, rows, caption)


def _percent(share: float) -> str:
    return "n/a" if math.isnan(share) else f"{share:.1%}"


def _sizes(study: "Study") -> Table:
    asked = study.sizes_asked_for()
    # One size cannot show a crossing. In a sweep they would crowd out the results, unless sizes are wanted.
    shows_crossovers = len(study.setup.sizes) > 1 and (asked or len(study.setup.cells) == 1)
    found = asked + (study.crossovers() if shows_crossovers else [])
    rows: list[list[Cell]] = [
        [each.estimator, *(f"{v:g}" for v in each.sweep.values()), each.goal, each.n, each.explanation]
        for each in found
    ]
    return Table("Sample size", ["estimator", *study.setup.cells[0].values, "goal", "n", ""], rows)


def _every_measure(score: Score) -> Table:
    rows = [
        [
            name.replace("_", " "),
            *(f"{number(row[name])} ({number(row[f'{name}_mcse'], 2)})" for row in score.rows),
        ]
        for name in MEASURES
    ]
    title = f"{score.entrant.name}{_where([score])}: each measure, with its Monte Carlo error"
    return Table(title, ["", *(f"n = {n:,}" for n in score.sizes)], rows)


def _reading(study: "Study") -> str:
    setup = study.setup
    model = study.setup.cells[0].model
    text = f"{counted(setup.replications, 'replication')} with seed {setup.seed}; intervals are 95%."
    if model.graph.unit is not None:
        text += f" n counts the periods of each {model.graph.unit}."
    text += f" '{_ERROR_ROW}' is each column's largest Monte Carlo error"
    return f"{text}." if study.all_measures else f"{text}; --all-measures gives all."


def _svg(study: "Study", kind: str) -> str:
    from causal_dag.reporting.render.plots import plot_svg

    return plot_svg(study.plot(kind))
