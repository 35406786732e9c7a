"""The presenter of a `Rehearsal`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from causal_dag.core.notes import in_words
from causal_dag.core.words import Cell, listing
from causal_dag.reporting.estimates.missing_curves import curves_warning
from causal_dag.reporting.phrases import labelled
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table
from causal_dag.reporting.studies import study
from causal_dag.reporting.studies.labels import estimator_label
from causal_dag.reporting.studies.measure_text import measure_text, shared_decimals
from causal_dag.reporting.studies.sample_size import goal_text, is_the_least_studied, size_text
from causal_dag.studies.rehearsal.fitted_model import FittedModel
from causal_dag.studies.rehearsal.result import Rehearsal
from causal_dag.studies.sample_size import SampleSize


def report(rehearsal: Rehearsal) -> Report:
    main = study.report(rehearsal.main_study)
    estimators, results, sizes, *rest = main.tables
    return Report(
        headline=_headline(rehearsal) + _curves_warning(rehearsal),
        tables=[sizes, estimators, results, *rest, _strengths_table(rehearsal), _moments_table(rehearsal)],
        notes=[*in_words(rehearsal.model_notes), *main.notes],
        figures=main.figures,
    )


def page(rehearsal: Rehearsal) -> Report:
    return study.as_page(report(rehearsal), rehearsal.setup, _assumptions(rehearsal))


def fields(rehearsal: Rehearsal) -> dict[str, Any]:
    fitted = rehearsal.fitted
    return study.fields(rehearsal) | {
        **attributes(rehearsal, "n", "identified", "planted"),
        "estimate": attributes(rehearsal.estimate, "value", "std_error", "interval"),
        "missing_curves": list(map(asdict, rehearsal.estimate.fit_summary.missing_curves or ())),
        "strengths": fitted.sweep.values if fitted.fit.factors else (),
        "likeness": list(map(asdict, rehearsal.predictive_checks.moments)),
    }


def file_comments(fitted: FittedModel) -> list[str]:
    """The first lines of a saved model."""
    data = fitted.fit.observed.dataset
    comments = [f"Fitted to {data.rows:,} rows by 'causal-dag rehearse'. Run it with 'causal-dag study'."]
    if len(fitted.sweep.values) > 1:
        comments.append(f"Numbers that depend on '{fitted.sweep.name}' were fitted at the swept values only.")
    for node, labels in sorted(data.levels.items()):
        codes = (f"{code} is {label}" for code, label in enumerate(labels))
        comments.append(f"{node}: {listing(codes, most=60)}")
    return comments


def _headline(rehearsal: Rehearsal) -> str:
    candidates = rehearsal.fitted.candidates
    main = candidates.main
    at = rehearsal.nearest_size
    rows = [each.rows[at] for each in rehearsal.performances_of(main)]
    size = _amount(rehearsal, f"{rehearsal.setup.sizes[at]:,}")
    question = labelled(candidates.question, rehearsal.fitted.fit.observed.graph)
    decimals = shared_decimals(rehearsal.main_study)
    if not rehearsal.identified:
        truth, mean = (_span(rows, key, decimals) for key in ("truth", "mean"))
        contrast = f"{truth}, while {main} averages {mean} at {size}."
        if not rehearsal.fitted.fit.factors:
            return f"No set of controls gives the {question}. In the fitted model it is {contrast}"
        return (
            f"The {question} is not identified, and more data will not change that. Over the "
            f"strengths of hidden confounding tried, the true effect is {contrast}"
        )
    row = rows[0]

    def shown(figures: dict[str, float], name: str) -> str:
        return measure_text(name, figures[name], decimals)

    needs = [
        _need(rehearsal, each, shown(row, "truth"))
        for each in rehearsal.main_study.sizes_asked_for()
        if each.estimator == main
    ]
    today = (
        f"With {size} like yours, the interval of '{main}' excludes zero {row['power']:.0%} of the time. Its "
        f"estimates of the {question} average {shown(row, 'mean')}, with an SD of {shown(row, 'sd')}, where "
        f"the truth is {shown(row, 'truth')}."
    )
    others = "; ".join(
        f"{estimator_label(each.estimator)} averages {shown(each.rows[at], 'mean')}"
        for each in rehearsal.main_study.performances
        if each.estimator.name != main
    )
    comparison = [f"For comparison, {others}."] if others else []
    return " ".join([*needs, today, *comparison, *in_words(rehearsal.cautions)])


def _curves_warning(rehearsal: Rehearsal) -> str:
    warning = curves_warning([rehearsal.estimate])
    return warning and f"{warning} Then rehearse again: these figures are for a model that follows the graph."


def _need(rehearsal: Rehearsal, size: SampleSize, effect: str) -> str:
    """The first thing that a rehearsal is asked."""
    goal = goal_text(size)
    if "power" in size.coded_goal.facts:
        goal += f" to detect an effect of {effect}"
    if size.n is None:
        return f"For {goal}, there is no answer. {size.explanation}"
    amount = _amount(rehearsal, size_text(size))
    if is_the_least_studied(size):
        return f"{amount} are enough for {goal}."
    return f"You need about {amount} for {goal}."


def _amount(rehearsal: Rehearsal, count: str) -> str:
    observed = rehearsal.fitted.fit.observed
    noun = observed.dataset.spacing
    if noun not in ("day", "week", "month", "quarter", "year"):
        noun = "period" if observed.is_series else "row"
    unit = observed.graph.unit
    return f"{count} {noun}s of each {unit}" if unit else f"{count} {noun}s"


def _span(rows: list[dict[str, float]], key: str, decimals: int) -> str:
    values = sorted(row[key] for row in rows)
    return " to ".join(dict.fromkeys(measure_text(key, end, decimals) for end in (values[0], values[-1])))


def _strengths_table(rehearsal: Rehearsal) -> Table:
    at = rehearsal.nearest_size
    decimals = shared_decimals(rehearsal.main_study)
    rows: list[list[Cell]] = []
    if rehearsal.identified and len(rehearsal.setup.cells) > 1:
        rows = [
            [
                name,
                f"{strength:g}",
                *(measure_text(key, each.rows[at][key], decimals) for key in ("bias", "sd")),
            ]
            for name in rehearsal.setup.names
            for strength, each in zip(
                rehearsal.fitted.sweep.values, rehearsal.performances_of(name), strict=True
            )
        ]
    title = f"Other strengths of the latent nodes, at n = {rehearsal.setup.sizes[at]:,}"
    return Table(title, ["estimator", "strength", "bias", "sd"], rows)


def _moments_table(rehearsal: Rehearsal) -> Table:
    columns = ["node", "mean", "in model", "sd", "in model"]
    if rehearsal.fitted.fit.observed.is_series:
        columns += ["autocorrelation", "in model"]
    rows: list[list[Cell]] = [
        [each.node, *each.mean, *each.sd, *(f"{rho:z.2f}" for rho in each.autocorrelation or ())]
        for each in rehearsal.predictive_checks.moments
    ]
    return Table("Your table, and the model's data", columns, rows)


def _assumptions(rehearsal: Rehearsal) -> Iterator[str]:
    question = rehearsal.fitted.candidates.question
    yield (
        "The graph is right. The simulated data obey it, so a rehearsal cannot reveal a common cause of "
        f"{listing(question.treatment_names)} and {question.outcome} that it leaves out."
    )
    yield (
        "The fitted model resembles your data. Its equations were fitted to your table, and more data are "
        "taken to be like it. The table of your data against the model's shows how close it comes."
    )
    if rehearsal.planted is not None:
        source = (
            "You chose it" if rehearsal.is_chosen else "It is your table's own estimate, which is uncertain"
        )
        yield f"The true effect is near {rehearsal.planted:.3g}. {source}, and a smaller one needs more data."
    if factors := rehearsal.fitted.fit.factors:
        yield (
            "The hidden causes are no stronger than those tried. The data cannot tell the strength of "
            f"{listing(factors, 'or', 6)}, so it was set."
        )
