"""What a reader should know before moving a budget on a lift."""

from collections.abc import Iterator

import numpy as np

from causal_dag.campaigns.lift.fitting import PanelFit
from causal_dag.campaigns.lift.inference.permutation import placebos_needed
from causal_dag.campaigns.lift.inference.testing import CONVENTIONAL_ALPHA, Inference
from causal_dag.campaigns.lift.methods.cohort_fit import aligned, root_mean_square
from causal_dag.campaigns.lift.specification_tests import likelier_alignment
from causal_dag.core.notes import Note
from causal_dag.numerics.arrays import reciprocal

# Judgements of when a remark is worth reading. None of them moves a number.
_SHORT_HISTORY = 12
_ENOUGH_TO_COMPARE = 5
_OUTLYING_RATIO = 3
_OVERFITTING_RATIO = 5


def cautions(fit: PanelFit, inference: Inference) -> list[Note]:
    return [*_on_the_test(fit, inference), *_on_the_match(fit, inference), *_on_the_method(fit)]


def _on_the_test(fit: PanelFit, inference: Inference) -> Iterator[Note]:
    panel = fit.panel
    placebos = len(fit.estimates) - 1
    if inference.kind == "none":
        yield Note("lift.no_interval", periods=panel.history, step=panel.step)
    elif panel.history < _SHORT_HISTORY:
        yield Note("lift.short_history", periods=panel.history, step=panel.step)
    alpha = min(inference.alpha, CONVENTIONAL_ALPHA)
    needed = placebos_needed(alpha)
    if inference.kind in ("conformal", "persistence"):
        uses_dates = inference.kind == "conformal"
        yield Note("lift.few_donors", placebos=placebos, alpha=alpha, needed=needed, uses_dates=uses_dates)
    elif inference.too_few_placebos:
        yield Note("lift.level_beyond_ranks", placebos=inference.too_few_placebos, alpha=alpha, needed=needed)
    if placebos == fit.specification.method.most_placebos and placebos < len(panel.donors):
        yield Note("lift.sampled_placebos", placebos=placebos)


def _on_the_match(fit: PanelFit, inference: Inference) -> Iterator[Note]:
    for each in inference.misspecifications:
        yield Note(
            "lift.misspecification",
            evidence=each.evidence,
            option=each.option,
            setting=getattr(each.alternative.specification, each.option),
            value=each.alternative.value,
        )
    outlier = _outlying_donor(fit)
    if outlier is not None:
        yield Note("lift.outlying_donor", name=outlier)
    if fit.specification.trend:
        yield Note("lift.linear_trend")


def _outlying_donor(fit: PanelFit) -> str | None:
    """The donor, if any, whose change at the start is far the largest for its noise."""
    panel = fit.panel
    if min(len(panel.donors), panel.history) < _ENOUGH_TO_COMPARE:
        return None
    align = fit.specification.align or likelier_alignment(panel)
    moves = aligned(panel.donors, panel.donors[:, : panel.history].mean(1), align)
    before, after = np.split(moves - np.median(moves, axis=0), [panel.history], axis=1)
    noise = before.std(1) + np.median(before.std(1))
    changes = np.abs(after.mean(1) - before.mean(1)) * reciprocal(noise, noise > 1e-9 * np.abs(moves).max())
    second, first = np.sort(changes)[-2:]
    return panel.donor_names[changes.argmax()] if first > _OUTLYING_RATIO * max(second, 1) else None


def _on_the_method(fit: PanelFit) -> Iterator[Note]:
    method = fit.specification.method
    if len(fit.cohorts) > 1:
        yield Note("lift.staggered_starts", cohorts=len(fit.cohorts))
    in_sample = float(root_mean_square(fit.gaps[0, : fit.panel.history]))
    held_out = float(root_mean_square(fit.errors[0]))
    if method.fits_weights and _OVERFITTING_RATIO * in_sample < held_out - fit.tolerance:
        # The miss of a perfect fit is only rounding.
        in_sample = in_sample if in_sample > fit.tolerance else 0.0
        yield Note("lift.overfitted_weights", in_sample=in_sample, held_out=held_out)
    if method.fits_step:
        yield Note("lift.step_only")
