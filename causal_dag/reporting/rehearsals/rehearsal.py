"""The presenter of a `Rehearsal`."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from causal_dag.core.notes import in_words
from causal_dag.core.words import Cell, listing, number
from causal_dag.reporting.estimates.missing_curves import curves_warning
from causal_dag.reporting.render.json_values import attributes
from causal_dag.reporting.render.report import Report, Table
from causal_dag.reporting.studies import study
from causal_dag.reporting.studies.labels import estimator_label
from causal_dag.studies.rehearsal.fitted_model import FittedModel
from causal_dag.studies.rehearsal.result import Rehearsal
from causal_dag.studies.sample_size import SampleSize


def report(rehearsal: Rehearsal) -> Report:
    main = study.report(rehearsal.main_study)
    return Report(
        headline=_headline(rehearsal) + _curves_warning(rehearsal),
        tables=[*main.tables, _strengths_table(rehearsal), _moments_table(rehearsal)],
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
    size = _amount(rehearsal, rehearsal.setup.sizes[at])
    if not rehearsal.identified:
        contrast = f"{_span(rows, 'truth')}, while {main} averages {_span(rows, 'mean')} at {size}."
        if not rehearsal.fitted.fit.factors:
            return f"No set of controls gives the {candidates.question}. In the fitted model it is {contrast}"
        return (
            f"The {candidates.question} is not identified, and more data will not change that. Over the "
            f"strengths of hidden confounding tried, the true effect is {contrast}"
        )
    row = rows[0]
    clauses = [
        f"With data like yours, {size} and a true effect of {number(row['truth'], 3)}, {main} "
        f"averages {number(row['mean'], 3)} with an SD of {number(row['sd'], 3)}, and its interval "
        f"excludes zero {row['power']:.0%} of the time"
    ]
    for each in rehearsal.main_study.performances:
        if each.estimator.name != main:
            clauses.append(f"{estimator_label(each.estimator)} averages {number(each.rows[at]['mean'], 3)}")
    needs = [
        _need(rehearsal, each) for each in rehearsal.main_study.sizes_asked_for() if each.estimator == main
    ]
    return " ".join([f"{'; '.join(clauses)}.", *needs, *in_words(rehearsal.cautions)])


def _curves_warning(rehearsal: Rehearsal) -> str:
    warning = curves_warning([rehearsal.estimate])
    return warning and f"{warning} Then rehearse again: these figures are for a model that follows the graph."


def _need(rehearsal: Rehearsal, size: SampleSize) -> str:
    if size.n is None:
        return f"For {size.goal}, {size.explanation[0].lower()}{size.explanation[1:]}"
    if size.n <= rehearsal.setup.sizes[0]:
        return f"For {size.goal}, {_amount(rehearsal, size.n)} are enough."
    rough = round(float(f"{size.n:.2g}"))
    return f"For {size.goal}, {size.estimator} needs about {_amount(rehearsal, rough)}."


def _amount(rehearsal: Rehearsal, n: int) -> str:
    observed = rehearsal.fitted.fit.observed
    noun = observed.dataset.spacing
    if noun not in ("day", "week", "month", "quarter", "year"):
        noun = "period" if observed.is_series else "row"
    unit = observed.graph.unit
    return f"{n:,} {noun}s of each {unit}" if unit else f"{n:,} {noun}s"


def _span(rows: list[dict[str, float]], key: str) -> str:
    low = number(min(row[key] for row in rows), 3)
    high = number(max(row[key] for row in rows), 3)
    return low if low == high else f"{low} to {high}"


def _strengths_table(rehearsal: Rehearsal) -> Table:
    at = rehearsal.nearest_size
    rows: list[list[Cell]] = []
    if rehearsal.identified and len(rehearsal.setup.cells) > 1:
        rows = [
            [name, f"{strength:g}", number(each.rows[at]["bias"], 3), number(each.rows[at]["sd"], 3)]
            for name in rehearsal.setup.names
            for strength, each in zip(
                rehearsal.fitted.sweep.values, rehearsal.performances_of(name), strict=True
            )
        ]
    title = f"Other strengths of the latent nodes, at n = {rehearsal.setup.sizes[at]:,}"
    return Table(title, ["estimator", "strength", "bias", "sd"], rows)


def _moments_table(rehearsal: Rehearsal) -> Table:
    columns = ["node", "mean", "model", "sd", "model"]
    if rehearsal.fitted.fit.observed.is_series:
        columns += ["autocorrelation", "model"]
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
