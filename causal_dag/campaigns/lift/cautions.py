"""What a reader should know before moving a budget on a lift."""

from collections.abc import Iterator

from causal_dag.campaigns.lift.cohorts import Run
from causal_dag.campaigns.lift.fits import MOST_PLACEBOS, root_mean_square
from causal_dag.campaigns.lift.inference import FEWEST_PLACEBOS, Verdict
from causal_dag.display.words import counted, number

_SHORT_HISTORY = 12


def cautions(run: Run, verdict: Verdict) -> list[str]:
    return [*_on_the_test(run, verdict), *_on_the_match(run, verdict), *_on_the_method(run, verdict)]


def _on_the_test(run: Run, verdict: Verdict) -> Iterator[str]:
    panel, placebos = run.panel, len(run.estimates) - 1
    history = counted(panel.history, panel.step)
    if verdict.kind == "none":
        yield f"A history of {history} cannot show how noisy the treated units are, so there is no interval."
    elif panel.history < _SHORT_HISTORY:
        yield f"A history of {history} is short: a trend or a season in the gap could go unseen."
    if verdict.kind == "persistence":
        few = (
            f"With {counted(placebos, 'placebo unit')}, no rank can reach 5%: the best is 1 in {placebos + 1}"
            if placebos
            else "A single donor leaves no placebo units, so no rank can reach 5%"
        )
        yield (
            f"{few}. That takes {FEWEST_PLACEBOS} donors. The p-value and the interval rest instead on "
            "a model of how the gaps wander over time, which cannot foresee a shock unlike those in the data."
        )
    if placebos == MOST_PLACEBOS < len(panel.donors) and run.recipe.method == "synthetic_control":
        yield f"The placebos are {MOST_PLACEBOS} of the donors, spread evenly by size."


def _on_the_match(run: Run, verdict: Verdict) -> Iterator[str]:
    for doubt in verdict.doubts:
        yield (
            f"{doubt.sign}. With {doubt.repair} the lift is {number(doubt.value)}, and the interval is "
            "widened to allow for that."
        )
    if run.recipe.trend:
        yield "The answer assumes that the history's trend would have gone on in a straight line."


def _on_the_method(run: Run, verdict: Verdict) -> Iterator[str]:
    panel, method = run.panel, run.recipe.method
    if len(run.cohorts) > 1:
        yield (
            f"The starts are staggered. Each of the {len(run.cohorts)} cohorts is compared only with "
            "units that stay untreated, and counts by its treated unit-periods."
        )
    fitted, blind = root_mean_square(run.gaps[0, : panel.history]), root_mean_square(run.errors[0])
    if method == "synthetic_control" and 5 * fitted < blind - run.rounding:
        yield (
            f"The weights overfit: they miss the history by {number(float(fitted))}, but held-out parts "
            f"of it by {number(float(blind))}. The interval uses the latter."
        )
    if method == "prepost":
        plain = float(run.pooled([fit.gaps[0, fit.history :].mean() for fit in run.fits]))
        if abs(plain - run.value) > verdict.std_error:
            yield (
                "This method measures a step at the start, and the gap does not look like one: over the "
                f"campaign it averages {number(plain)}. For a lift that builds or fades, use --method auto."
            )
