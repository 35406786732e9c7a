"""The presenter of a `Study`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.core.words import counted, listing, percentage
from causal_dag.graph.options import ADJUSTED_EFFECTS
from causal_dag.reporting.graphs.figure import graph_figure, name_key
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Report
from causal_dag.reporting.studies import sample_size
from causal_dag.reporting.studies.headlines import headline, verdicts
from causal_dag.reporting.studies.labels import effect_label
from causal_dag.reporting.studies.tables import (
    ERROR_ROW,
    OWN_ERROR,
    crossovers_table,
    errors_differ_widely,
    estimators_table,
    measures_table,
    results_table,
    sizes_table,
)
from causal_dag.simulation.cluster_layout import cluster_layout
from causal_dag.studies.estimators import MethodEstimator, StudyEstimator
from causal_dag.studies.setup import Cell, Setup
from causal_dag.studies.study import Study

# Each kind of plot's title, and how to read it.
_PLOTS = {
    "convergence": (
        "Convergence",
        "A sound method closes in on the truth as the data grow. A biased one narrows just as fast, but "
        "around the wrong value.",
    ),
    "zip": (
        "Each replication's interval",
        "Each thin line is the interval from one simulated data set. About {misses:.6g} in 100 should miss "
        "the truth.",
    ),
    "sweep": ("The sweep", "How the estimators fare as the model's settings change."),
    "accumulation": (
        "One data set as it grows",
        "What an analyst would see in a single simulated history, refitting as the data come in.",
    ),
}


def report(study: Study) -> Report:
    tables = [estimators_table(study), results_table(study), sizes_table(study), crossovers_table(study)]
    if study.options.all_measures:
        tables += map(measures_table, study.performances)
    kinds = ["convergence", "zip"]
    if len(study.setup.cells) > 1:
        kinds.append("sweep")
    elif study.setup.cells[0].can_run:
        kinds.append("accumulation")
    figures = [_figure(study, kind) for kind in kinds]
    return Report(headline(study), tables, [*study.notes, _footnote(study)], figures)


def page(study: Study) -> Report:
    full = as_page(report(study), study.setup, _assumptions(study.setup.cells[0]))
    return replace(full, headline=f"{verdicts(study)} {full.headline}")


def fields(study: Study) -> dict[str, Any]:
    cell = study.setup.cells[0]
    return {
        "summary": study.summary_rows,
        "estimators": [_estimator_fields(each, cell) for each in cell.estimators],
        "sizes": study.setup.sizes,
        "replications": study.setup.replications,
        "seed": study.seed,
        "level": study.level,
        "sample_sizes": list(map(sample_size.fields, study.sizes_asked_for())),
        "crossovers": list(map(sample_size.fields, study.crossovers())),
        "notes": study.notes,
    }


def as_page(plain: Report, setup: Setup, assumptions: Iterable[str]) -> Report:
    """The report of any simulation, with its graph and what must hold for it to say something real."""
    is_long_enough = (
        "The simulation is long enough. Each figure comes from "
        f"{counted(setup.replications, 'replication')}, "
        "so a difference within about two Monte Carlo errors may be chance."
    )
    return replace(
        plain,
        graph=_graph(setup.cells[0]),
        assumptions=[*assumptions, is_long_enough],
        seed=setup.seed,
    )


def _graph(cell: Cell) -> Figure:
    """It shows the first controls that work in it or, where none do, the paths that are open."""
    caption = f"The data were simulated from this graph. {name_key(cell.model.graph)}".strip()
    for each in cell.estimators:
        if isinstance(each, MethodEstimator) and each.valid and not (each.plan.route or each.plan.steps):
            if each.plan.controls:
                caption += f" The controls marked are those of '{each.name}'."
            return replace(
                graph_figure(cell.model.graph, each.plan.controls, each.plan.question), caption=caption
            )
    target = cell.estimators[0].target
    question = target.question if target and target.question.effect in ADJUSTED_EFFECTS else None
    return replace(graph_figure(cell.model.graph, () if question else None, question), caption=caption)


def _assumptions(cell: Cell) -> Iterator[str]:
    parameters = cell.model.parameters
    fixed = [f"{name} = {value:g}" for name, value in parameters.items() if name not in cell.values]
    given = f", with {listing(fixed, most=6)}" if fixed else ""
    yield (
        f"The model resembles your world. The data here are simulated from its equations{given}. The figures "
        "show how each method behaves in such a world, and are no estimate of any real effect."
    )
    if latent := sorted(cell.model.graph.latent):
        yield (
            "The estimators see all that is measured, and nothing else. They cannot use "
            f"{listing(latent, 'or', 6)}. "
            "The rest reaches them with no error beyond what the equations put in."
        )


def _estimator_fields(estimator: StudyEstimator, cell: Cell) -> dict[str, Any]:
    label = effect_label(estimator, cell.model)
    target = None if estimator.roas or estimator.scoring.truth is not None else estimator.target
    plan = estimator.plan if isinstance(estimator, MethodEstimator) else None
    return {
        "name": estimator.name,
        "method": plan.method if plan else "function",
        "adjustment": plan.adjustment if plan else None,
        "valid": estimator.valid,
        "effect": str(target.question) if target else label,
        "estimand": estimator.scoring.estimand,
        "population": estimator.scoring.population,
        "scored_against": label,
    }


def _footnote(study: Study) -> str:
    setup = study.setup
    text = f"{counted(setup.replications, 'replication')} with seed {setup.seed}"
    text += f"; intervals are {percentage(setup.level)}."
    model = setup.cells[0].model
    if model.is_panel:
        text += f" n counts the periods of each {model.graph.unit}."
    for level in model.clusters:
        clusters = cluster_layout(model, setup.sizes[-1])[level][-1] + 1
        text += f" At n = {setup.sizes[-1]:,} rows, {level} has {counted(clusters, 'cluster')}."
    if model.graph.indicators:
        text += " Methods leave out the rows that lack a value which they use, unless told otherwise."
    if model.loses_rows:
        text += _population_text(setup.cells[0])
    if any(each.roas for each in setup.cells[0].estimators):
        text += " A ROAS is scored against each table's own true value."
    if errors_differ_widely(study):
        text += f" '{OWN_ERROR}' is the Monte Carlo error of each row's own mean and bias."
    text += f" '{ERROR_ROW}' is each column's largest Monte Carlo error"
    if not study.options.all_measures:
        text += f"; {flag('all_measures', True)} gives all"
    return f"{text}."


def _population_text(cell: Cell) -> str:
    scorings = [each.scoring for each in cell.estimators if not each.roas]
    populations = {scoring.population for scoring in scorings if scoring.truth is None}
    if populations == {"selected"}:
        return " The truth is that of the selected rows."
    if populations == {"all"}:
        other = flag("population", "selected")
        return f" The truth is the whole population's; {other} gives the selected rows'."
    return ""


def _figure(study: Study, kind: str) -> Figure:
    title, caption = _PLOTS[kind]
    return plot_figure(title, partial(study.plot, kind), caption.format(misses=100 * (1 - study.level)))
