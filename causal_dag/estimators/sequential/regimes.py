"""An effect as a weighted sum of mean outcomes, each under one regime: what every step sets its treatment to.

The 0/1 treatments go from all 0 to all 1. An amount is moved a little either way from each row's own value,
which gives the average derivative. The treatments of later steps stay at their means, since to hold them at
each row's own value asks for a path-specific effect, which feedback hides. If the last step's regression is
valid for all the treatments, it can hold them there, and does.

With Y(x, M(x')) the outcome under treatment x while the mediators are as under x', a natural effect's first
step sets x' and its second x.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.core.spelling import flag
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.sequential.choice import read_rules
from causal_dag.estimators.sequential.sample import Sample
from causal_dag.graph.notation import Term
from causal_dag.graph.sequential import last_step_suffices
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import read_interventions

SMALL_SHIFT = 1e-3  # In standard deviations. The curves are smooth, so any small step gives their slope.

Setting = Mapping[Term, Floats]  # Each row's value of the treatments that are changed.


@dataclass(frozen=True, eq=False)
class Regime:
    settings: tuple[Setting, ...]  # One for each step.
    label: Note | None = None  # None where its mean is only a means to a derivative.
    at_mean: frozenset[Term] = frozenset()  # Set to an estimate, which has its own error.
    is_at_once: bool = False  # Whether the last step's regression takes all the settings.


Contrast = list[tuple[float, Regime]]


def contrasts(sample: Sample) -> dict[str, Contrast]:
    """By the effect's name. A natural effect comes with its counterpart and the total."""
    question = sample.plan.question
    if question.scenario:
        first, second = (_of_scenario(sample, changes) for changes in (question.scenario, question.against))
        return {question.effect: [(1.0, first), (-1.0, second)]}
    if question.is_natural:
        return _natural(sample)
    return {question.effect: list(_joint(sample))}


def _of_scenario(sample: Sample, changes: tuple[str, ...]) -> Regime:
    graph = sample.plan.graph
    setting = {}
    for rule in read_rules(graph, changes):
        columns = {name: sample.values(Term(name)) for name in rule.names(graph.positions)}
        given = rule.values(columns, graph.positions, sample.labels, rule.node in sample.coded)
        values = np.broadcast_to(given, sample.size)
        if sample.levels(Term(rule.node)) == 2 and not 0 <= values.min() <= values.max() <= 1:
            span = f", which runs from {values.min():.3g} to {values.max():.3g}" if np.ptp(values) else ""
            raise OptionError(
                f"'{rule.node}' is 0 or 1, so it cannot be set to '{rule.formula}'{span}.",
                "Give it 0, 1, a probability, or a test such as 'x > 0'.",
            )
        setting[Term(rule.node)] = values
    return Regime(_by_step(sample, setting), Note("estimates.regime", changes=changes))


def _by_step(sample: Sample, setting: Setting) -> tuple[Setting, ...]:
    return tuple(
        {term: setting[term] for term in step.treatments if term in setting} for step in sample.steps
    )


def _changes(sample: Sample) -> Iterator[tuple[float, Setting, Setting]]:
    """For the 0/1 treatments together, and for each amount: a weight, a higher setting and a lower one."""
    treatments = sample.plan.question.treatment
    for term in treatments:
        if term.name in sample.labels.keys() - sample.coded:
            example = f"{term.name} = {sample.labels[term.name][-1]}"
            raise DataError(
                f"'{term.name}' is a category, so it has no single effect.",
                f"Say what to compare, with {flag('scenario', example)} and {flag('against')}.",
            )
    binary = [term for term in treatments if sample.levels(term)]
    if binary:
        yield 1.0, dict.fromkeys(binary, np.ones(sample.size)), dict.fromkeys(binary, np.zeros(sample.size))
    for term in (term for term in treatments if term not in binary):
        values = sample.values(term)
        shift = SMALL_SHIFT * float(values.std())
        yield 1 / (2 * shift), {term: values + shift}, {term: values - shift}


def _joint(sample: Sample) -> Iterator[tuple[float, Regime]]:
    question = sample.plan.question
    order = [term for step in sample.steps for term in step.treatments]
    changes = read_interventions(dict(question.at), None, sample.plan.graph.nodes, sample.labels, ())
    levels = {change.node: change.value for change in changes}
    held = {term: np.full(sample.size, levels[term.name]) for term in order if term.name in levels}
    for term, values in held.items():
        if sample.levels(term) == 2 and not 0 <= values[0] <= 1:
            raise OptionError(f"'{term.name}' is 0 or 1, so it cannot be held at {values[0]:g}.")
    is_labelled = all(map(sample.levels, question.treatment))
    is_at_once = not is_labelled and last_step_suffices(sample.plan.graph, question, sample.steps)
    for weight, high, low in _changes(sample):
        later = [] if is_at_once else order[min(map(order.index, high)) :]
        means = {
            term: np.full(sample.size, np.average(sample.values(term), weights=sample.weights))
            for term in later
            if term not in high and term not in held
        }
        for sign, setting in ((1, high), (-1, low)):
            label = Note("estimates.all_set_to", question=question, value=int(sign > 0))
            settings = _by_step(sample, {**means, **held, **setting})
            yield (
                sign * weight,
                Regime(settings, label if is_labelled else None, frozenset(means), is_at_once),
            )


def _natural(sample: Sample) -> dict[str, Contrast]:
    is_pure = sample.plan.question.effect in ("natural_direct", "natural_indirect")
    total: Contrast = []
    direct: Contrast = []
    for weight, high, low in _changes(sample):
        if sample.levels(next(iter(high))):
            treated = _crossed(high, high)
            untreated = _crossed(low, low)
            total += [(weight, treated), (-weight, untreated)]
            if is_pure:
                direct += [(weight, _crossed(low, high)), (-weight, untreated)]
            else:
                direct += [(weight, treated), (-weight, _crossed(high, low))]
        else:  # For a small change the two ways to split the effect agree.
            total += [(weight, Regime((high, {}))), (-weight, Regime((low, {})))]
            direct += [(weight, Regime(({}, high))), (-weight, Regime(({}, low)))]
    indirect = [*total, *((-weight, regime) for weight, regime in direct)]
    if is_pure:
        return {"natural_direct": direct, "natural_indirect": indirect, "total": total}
    return {"total_natural_direct": direct, "pure_natural_indirect": indirect, "total": total}


def _crossed(for_mediators: Setting, for_outcome: Setting) -> Regime:
    mediators, outcome = (int(next(iter(each.values()))[0]) for each in (for_mediators, for_outcome))
    label = Note("estimates.crossed_regime", treatment=outcome, mediators=mediators)
    return Regime((for_mediators, for_outcome), label)
