"""What a reader should know before moving a budget on a lift."""

from collections.abc import Iterator

import numpy as np

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.fits import MOST_PLACEBOS, aligned, root_mean_square
from causal_dag.campaigns.lift.inference import FEWEST_PLACEBOS, Verdict
from causal_dag.campaigns.lift.specification_tests import likely_alignment
from causal_dag.core.words import counted, number
from causal_dag.numerics.arrays import reciprocal
from causal_dag.tables.cells import quoted

_SHORT_HISTORY = 12
_ENOUGH_TO_COMPARE = 5
_FAR_MORE = 3


def cautions(run: Run, verdict: Verdict) -> list[str]:
    return [*_on_the_test(run, verdict), *_on_the_match(run, verdict), *_on_the_method(run)]


def _on_the_test(run: Run, verdict: Verdict) -> Iterator[str]:
    panel = run.panel
    placebos = len(run.estimates) - 1
    history = counted(panel.history, panel.step)
    if verdict.kind == "none":
        yield f"A history of {history} cannot show how noisy the treated units are, so there is no interval."
    elif panel.history < _SHORT_HISTORY:
        yield f"A history of {history} is short: a trend or a season in the gap could go unseen."
    if verdict.kind in ("conformal", "persistence"):
        few = (
            f"With {counted(placebos, 'placebo unit')}, no rank can reach 5%: the best is 1 in {placebos + 1}"
            if placebos
            else "A single donor leaves no placebo units, so no rank can reach 5%"
        )
        dates = "placebos at every date, and on " * (verdict.kind == "conformal")
        yield (
            f"{few}. That takes {FEWEST_PLACEBOS} donors. The p-value and the interval rest instead on "
            f"{dates}a model of how the gaps wander, and cannot foresee a shock unlike those in the data."
        )
    if placebos == MOST_PLACEBOS < len(panel.donors) and run.recipe.method == "synthetic_control":
        yield f"The placebos are {MOST_PLACEBOS} of the donors, spread evenly by size."


def _on_the_match(run: Run, verdict: Verdict) -> Iterator[str]:
    for doubt in verdict.doubts:
        yield (
            f"{doubt.sign}. With {doubt.repair} the lift is {number(doubt.value)}, and the interval is "
            "set to hold both."
        )
    if stray := _stray_donor(run):
        yield (
            f"The donor {quoted(stray)} changed during the campaign far more than any other. If something "
            "happened there, --exclude it: it can move the estimate and widen the interval."
        )
    if run.recipe.trend:
        yield "The answer assumes that the history's trend would have gone on in a straight line."


def _stray_donor(run: Run) -> str | None:
    panel = run.panel
    if min(len(panel.donors), panel.history) < _ENOUGH_TO_COMPARE:
        return None
    align = run.recipe.align or likely_alignment(panel)
    moves = aligned(panel.donors, panel.donors[:, : panel.history].mean(1), align)
    gaps = moves - np.median(moves, axis=0)
    before, after = np.split(gaps, [panel.history], axis=1)
    noise = before.std(1) + np.median(before.std(1))
    changes = np.abs(after.mean(1) - before.mean(1)) * reciprocal(noise, noise > 1e-9 * np.abs(moves).max())
    second, first = np.sort(changes)[-2:]
    return panel.donor_names[changes.argmax()] if first > _FAR_MORE * max(second, 1) else None


def _on_the_method(run: Run) -> Iterator[str]:
    panel = run.panel
    method = run.recipe.method
    if len(run.cohorts) > 1:
        yield (
            f"The starts are staggered. Each of the {len(run.cohorts)} cohorts is compared only with "
            "units that stay untreated, and counts by its treated unit-periods."
        )
    fitted = root_mean_square(run.gaps[0, : panel.history])
    blind = root_mean_square(run.errors[0])
    if method == "synthetic_control" and 5 * fitted < blind - run.rounding:
        yield (
            f"The weights overfit: they miss the history by {number(float(fitted))}, but held-out parts "
            f"of it by {number(float(blind))}. The interval uses the latter."
        )
    if method == "prepost" and not run.recipe.trend:
        yield "This method measures a step at the start. For a lift that builds or fades, use --method auto."
