"""A study's findings in a sentence or two."""

import math
from collections.abc import Sequence

from causal_dag.core.words import counted, listing, number
from causal_dag.reporting.studies.labels import effect_label, in_cells
from causal_dag.reporting.studies.measure_text import measure_text, shared_decimals
from causal_dag.studies.performance import Performance, Verdict, aim_alike
from causal_dag.studies.study import Study

_MOST_IN_A_HEADLINE = 4
# For one estimator and for several.
_VERDICTS = {
    Verdict.ON_TARGET: ("is on target", "are on target"),
    Verdict.NO_BIAS_SEEN: (
        "shows no bias, though the graph allows one",
        "show no bias, though the graph allows one",
    ),
    Verdict.INCONCLUSIVE: (
        "cannot be judged from these replications{}",
        "cannot be judged from these replications{}",
    ),
    Verdict.OFTEN_FAILS: ("often fails{}", "often fail{}"),
    Verdict.UNDER_COVERS: ("has intervals that miss too often{}", "have intervals that miss too often{}"),
    Verdict.BIASED: ("is biased{}", "are biased{}"),
    Verdict.ALWAYS_FAILS: ("fails{}", "fail{}"),
}


def verdicts(study: Study) -> str:
    """The first sentence of a page, whose reader may not know that the data and the truth are made up."""
    worst = dict.fromkeys(study.setup.names, Verdict.ON_TARGET)
    for each in study.performances:
        worst[each.estimator.name] = max(worst[each.estimator.name], each.verdict)
    somewhere = " in some setting" if len(study.setup.cells) > 1 else ""
    clauses = []
    for verdict, (one, many) in _VERDICTS.items():
        if names := [f"‘{name}’" for name in worst if worst[name] == verdict]:
            noun, words = ("estimator", one) if len(names) == 1 else ("estimators", many)
            clauses.append(f"the {noun} {listing(names, most=4)} {words.format(somewhere)}")
    return f"On simulated data at n = {study.setup.sizes[-1]:,}, {listing(clauses)}."


def headline(study: Study) -> str:
    performances = study.performances
    if len(study.setup.cells) > 1 or len(performances) > _MOST_IN_A_HEADLINE:
        return _overview(study)
    is_shared = share_one_effect(performances)
    first = performances[0]
    truth = f"The true {shared_label(performances)} is {_truth(first)}. " if is_shared else ""
    clauses = [_average(each, shared_decimals(study), with_truth=not is_shared) for each in performances]
    worst = _worst(study)
    verdict = (
        f" The worst is {worst.estimator.name}." if worst and worst.verdict >= Verdict.OFTEN_FAILS else ""
    )
    return f"{truth}At n = {study.setup.sizes[-1]:,}, {'; '.join(clauses)}.{verdict}"


def _worst(study: Study) -> Performance | None:
    """None with nothing to compare: one estimator, only failures, or sound ones of different effects."""
    performances = study.performances
    worst = max(performances, key=lambda each: each.badness)
    is_comparable = worst.verdict >= Verdict.OFTEN_FAILS or share_one_effect(performances)
    is_comparable &= not all(each.always_fails for each in performances)
    return worst if is_comparable and len(study.setup.names) > 1 else None


def _worst_in_words(study: Study) -> str:
    worst = _worst(study)
    if worst is None:
        return ""
    name = worst.estimator.name + in_cells([worst.cell.values.items()])
    last = worst.rows[-1]
    if worst.verdict < Verdict.OFTEN_FAILS:
        rmse = measure_text("rmse", last["rmse"], shared_decimals(study))
        return f" The least accurate is {name}, with an RMSE of {rmse}."
    if worst.verdict in (Verdict.OFTEN_FAILS, Verdict.ALWAYS_FAILS):
        return (
            f" The worst is {name}, which fails in {last['failures'] / last['replications']:.0%} of its fits."
        )
    return f" The worst is {name}: it {_figures(worst, shared_decimals(study), with_truth=True)}."


def share_one_effect(performances: Sequence[Performance]) -> bool:
    firsts = {id(each.cell): each for each in reversed(performances)}
    return all(aim_alike(each, firsts[id(each.cell)]) for each in performances)


def shared_label(performances: Sequence[Performance]) -> str:
    return effect_label(performances[0].estimator, performances[0].cell.model, in_labels=True)


def _overview(study: Study) -> str:
    setup = study.setup
    swept = setup.cells[0].values
    biased = list(dict.fromkeys(each.estimator.name for each in study.performances if each.shows_bias))
    failed = list(dict.fromkeys(each.estimator.name for each in study.performances if each.always_fails))
    if biased:
        finding = f"bias shows in {listing(biased)}"
    else:
        finding = f"{'no other' if failed else 'none'} shows a bias"
    if failed:
        finding = f"every fit of {listing(failed)} fails{' in some setting' if swept else ''}, and {finding}"
    settings = f", over {len(setup.cells)} settings of {listing(swept)}" if swept else ""
    studied = f"{counted(len(setup.names), 'estimator')} studied{settings}."
    return f"{studied} At n = {setup.sizes[-1]:,}, {finding}.{_worst_in_words(study)}"


def _average(performance: Performance, decimals: int, with_truth: bool) -> str:
    name = performance.estimator.name
    if performance.always_fails:
        return f"{name} always fails"
    return f"{name} {_figures(performance, decimals, with_truth)}"


def _figures(performance: Performance, decimals: int, with_truth: bool) -> str:
    last = performance.rows[-1]
    text = f"averages {measure_text('mean', last['mean'], decimals)}"
    if with_truth:
        text += f" against a true {_truth(performance)}"
    if not math.isnan(last["coverage"]):
        text += f" and its interval holds the truth {last['coverage']:.0%} of the time"
    return text


def _truth(performance: Performance) -> str:
    text = number(performance.rows[-1]["truth"])
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text
