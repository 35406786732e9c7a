"""The summary of a comparison of two groups, with the notes that its evidence calls for."""

from collections.abc import Iterator, Sequence

from causal_dag.core.notes import Note
from causal_dag.estimators.estimates import FitSummary
from causal_dag.estimators.groups.evidence import Evidence
from causal_dag.estimators.groups.sample import Groups
from causal_dag.estimators.groups.weights import GroupWeights
from causal_dag.learning.balance import MOST_LABELS
from causal_dag.learning.high_cardinality.label_effects import in_mixed_labels
from causal_dag.learning.overlap import Overlap
from causal_dag.learning.working_models import WorkingModel

_FEW_EFFECTIVE_ROWS = 30  # The convention for where a mean's normal interval begins to hold.
_SHARE_WORTH_A_NOTE = 0.01  # Of the target population. A judgement.


def summarise(
    groups: Groups,
    comparison: GroupWeights,
    overlap: Overlap,
    description: Note,
    errors: str | Note,
    notes: Sequence[Note] = (),
) -> FitSummary:
    """For a batch of one."""
    evidence = Evidence(groups, comparison)
    found = [
        *_imbalance_notes(evidence),
        *_dropped_notes(evidence),
        *_one_sided_label_notes(evidence),
        *_size_notes(evidence),
        *_censoring_notes(groups),
    ]
    return FitSummary(
        rows=groups.design.rows,
        description=description,
        errors=errors,
        notes=(*found, *overlap.notes, *notes),
        estimand=overlap.estimand,
        scope=overlap.scope,
        details=evidence,
    )


def describe_model(model: WorkingModel, *, of_treatment: bool) -> Note:
    learner = model.learner if isinstance(model.learner, str) else type(model.learner).__name__
    return Note("groups.working_model", learner=learner, folds=model.folds, of_treatment=of_treatment)


def _imbalance_notes(evidence: Evidence) -> Iterator[Note]:
    balance = evidence.balance
    if uneven := balance.uneven_means():
        yield Note(
            "groups.uneven_means",
            differences=tuple((balance.names[i], float(balance.differences[1, i])) for i in uneven),
            may_be_chance=not evidence.significant_gaps,
            models_outcome=evidence.models_outcome,
            is_matching=evidence.comparison.matching is not None,
        )
    if uneven := balance.uneven_variances():
        ratios = tuple((balance.names[i], float(balance.variance_ratios[1, i])) for i in uneven)
        yield Note("groups.uneven_variances", ratios=ratios)


def _dropped_notes(evidence: Evidence) -> Iterator[Note]:
    treated = evidence.treated
    reasons = tuple(
        (reason, int((rows & treated).sum()), int((rows & ~treated).sum()))
        for reason, rows in evidence.comparison.dropped.items()
    )
    if not reasons:
        return
    cost = None
    balance = evidence.dropped_against_kept
    if balance is not None:
        cost = Note(
            "groups.dropped_share",
            share=float(evidence.dropped[evidence.target].mean()),
            among_treated=evidence.groups.among_treated,
            means=tuple((balance.names[i], *balance.means[0, :, i].tolist()) for i in balance.uneven_means()),
            sees_every_control=not evidence.groups.high_cardinality,
        )
    yield Note("groups.dropped", reasons=reasons, cost=cost)


def _one_sided_label_notes(evidence: Evidence) -> Iterator[Note]:
    """Among very many labels, what became of those that one group lacks."""
    categories = evidence.groups.sample.high_cardinality
    if not categories:
        return
    treated = evidence.treated
    target = evidence.target
    kept = ~evidence.dropped
    one_sided = target & ~in_mixed_labels([codes[0] for codes in categories.values()], treated)
    share = float((one_sided & kept).sum() / max((target & kept).sum(), 1))
    if share > _SHARE_WORTH_A_NOTE:
        if evidence.comparison.weights[one_sided].any():
            yield Note("groups.similar_labels_stand_in", share=share, names=tuple(categories))
        else:
            yield Note("groups.effect_of_similar_labels", share=share, names=tuple(categories))
    lost = one_sided & ~kept
    if lost.sum() > _SHARE_WORTH_A_NOTE * target.sum():
        are_treated = bool(treated[lost].mean() > 0.5)
        group = treated == are_treated
        outcome = evidence.groups.outcome[0]
        yield Note(
            "groups.dropped_for_label",
            are_treated=are_treated,
            dropped_mean=float(outcome[group & lost].mean()),
            kept_mean=float(outcome[group & kept].mean()),
        )


def _censoring_notes(groups: Groups) -> Iterator[Note]:
    if groups.censoring is not None:
        yield Note(
            "groups.censoring_weights",
            missing=int((~groups.observed).sum()),
            rows=groups.design.rows,
            causes=tuple(term.name for term in (*groups.plan.by_model.censoring, *groups.design.controls)),
            largest=float(groups.censoring.weights.max()),
        )


def _size_notes(evidence: Evidence) -> Iterator[Note]:
    for are_treated, size in zip((True, False), evidence.sizes, strict=True):
        if size.effective < min(_FEW_EFFECTIVE_ROWS, size.rows / 4):
            yield Note(
                "groups.few_effective_rows", are_treated=are_treated, rows=size.rows, effective=size.effective
            )
    for term in evidence.groups.design.controls:
        labels = len(evidence.groups.labels(term))
        if labels > MOST_LABELS:
            yield Note("groups.many_labels", name=term.name, labels=labels)
