"""Noise in the outcome that grows or shrinks with the treatment, which moves the sampling SD a good deal."""

import numpy as np

from causal_dag.graph.question import Question
from causal_dag.studies.rehearsal.equation_text import StrengthSweep, figure, grouped, times, total
from causal_dag.studies.rehearsal.fitting import EquationFits
from causal_dag.studies.rehearsal.regressors import columns_of

# Judgements, checked together by benchmarks/rehearse_accuracy.py.
_SIGNIFICANCE = 0.005
_LEAST_VARIANCE = 0.05


def noise_scale(fit: EquationFits, question: Question, sweep: StrengthSweep) -> str:
    """A factor for the outcome's own noise: its variance is a parabola in the treatment's surprise."""
    observed = fit.observed
    regressors = fit.regressors[question.outcome]
    direct = [each for each in regressors if each.node in question.treatment_names]
    fits = fit.equations[question.outcome]
    if len(direct) != 1 or not fits[0].own:
        return "1"
    others = [each for each in regressors if each is not direct[0]]
    assigned = observed.regress(direct[0].values, columns_of(others), 0.0)
    errors = observed.regress(observed.column(question.outcome), columns_of(regressors)).residuals
    sd = float(assigned.residuals.std())
    surprise = assigned.residuals / sd
    variance = errors**2 / errors.var()
    terms = [surprise, surprise**2 - 1][: 1 if len(np.unique(direct[0].values)) == 2 else 2]
    # Squares have long tails, so the test is on sizes.
    if observed.p_value(np.abs(errors), [], terms) > _SIGNIFICANCE:
        return "1"
    slopes = observed.regress(variance, terms, 0.0).coefficients
    expected = (
        times(figure(-slope), each.text) for slope, each in zip(assigned.coefficients, others, strict=True)
    )
    text = f"({grouped([direct[0].text, *expected])} / {figure(sd)})"
    # Latent nodes supply a part of the noise, and that part stays even.
    shares = [min(sum(noise.sd**2 for noise in each.own) / errors.var(), 1) for each in fits]
    weights = [sweep.through([slope / max(share, 0.3) for share in shares]) for slope in slopes]
    parabola = total(["1", *map(times, weights, [text, f"({text}**2 - 1)"])])
    return f"sqrt(max({_LEAST_VARIANCE}, {parabola}))"
