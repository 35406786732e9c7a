"""One equation of `fit`, for a table with one unit, written again in PyMC and sampled by NUTS.

    .venv-pymc/bin/python benchmarks/peers/pymc_nuts.py DESIGN.json DRAWS.npz

fit_nuts.py writes the design, which holds the fixed columns, the scalings and the priors' constants. The
formulas follow the docstrings of causal_dag/fitting, and no code is shared with it. NUTS needs a smooth
density, so the discrete choices are summed out: the kind of each return, the noise's degrees of freedom, and
whether a channel had spend before the first row. The last two are drawn afterwards, given each draw.
"""

import itertools
import json
import sys
from pathlib import Path
from statistics import NormalDist
from types import SimpleNamespace

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

STANDARD = pm.Normal.dist()


def normal_cdf(score):
    return pt.erfc(-score / np.sqrt(2)) / 2


def alike_scores(name, count, correlation):
    """Standard normal scores, of which each pair has this correlation."""
    root = np.linalg.cholesky(correlation + (1 - correlation) * np.eye(count))
    return root @ pm.Normal(f"{name}_scores", shape=count)


def shape_parameter(name, design, unit=1):
    """One for each channel, with a Kumaraswamy or a log-normal prior."""
    prior = getattr(design, name)
    scores = alike_scores(name, len(design.channels), design.correlation)
    if hasattr(prior, "sigma"):
        return pm.Deterministic(name, unit * pt.exp(prior.mu + prior.sigma * scores))
    return pm.Deterministic(name, (1 - normal_cdf(-scores) ** (1 / prior.b)) ** (1 / prior.a))


def second_moments(design, decays):
    """Of each channel's carried spend, over its squared mean. The series wraps round."""
    moments = []
    for k, channel in enumerate(design.channels):
        lags = np.arange(channel.max_lag + 1)
        weights = decays[k] ** lags / (decays[k] ** lags).sum()
        carried = pt.dot(weights, np.array([np.roll(channel.spend, lag) for lag in lags]))
        moments.append((carried**2).mean() / np.mean(channel.spend) ** 2)
    return pt.stack(moments)


def histories(design, moments):
    """The multiples of earlier spend in each case of who had any, and the cases' log prior weights.

    A channel had none if its score is under a threshold. Scores are independent given a common factor. A
    log-normal multiple is sampled in either case, and its weight turns that into the prior given the factor.
    """
    count = len(design.channels)
    chance = design.chance_of_no_history
    mean = np.sqrt(design.correlation) * pm.Normal("history_factor")
    sd = np.sqrt(1 - design.correlation)
    deviates = pm.Normal("history_deviates", shape=count)
    scores = np.sqrt(2) * pt.erfcinv(2 * (1 - chance) * normal_cdf(-deviates))
    some = np.log1p(-chance) + pm.logp(pm.Normal.dist(mean, sd), scores) - pm.logp(STANDARD, scores)
    none = pm.logcdf(STANDARD, (NormalDist().inv_cdf(chance) - mean) / sd)
    cases = np.array(list(itertools.product([1.0, 0.0], repeat=count)))
    multiples = cases * pt.exp(pt.sqrt(pt.log(moments)) * deviates - pt.log(moments) / 2)
    return pm.Deterministic("history", multiples), (cases * some + (1 - cases) * none).sum(axis=1)


def response(channel, multiple, history, decay, half, slope):
    """To a multiple of the table's spend, of shape (cases, periods)."""
    lags = np.arange(channel.max_lag + 1)
    weights = decay**lags / (decay**lags).sum()
    source = np.arange(len(channel.spend))[:, None] - lags
    within = np.where(source >= 0, multiple * np.array(channel.spend)[source], 0.0)
    before = (source < 0) * channel.earlier
    carried = (pt.dot(within, weights) + history[:, None] * pt.dot(before, weights)) / channel.typical
    if channel.saturation == "hill":
        return pt.sigmoid(slope * pt.log((carried + 1e-100) / half))  # The gradient stays finite at no spend.
    return 2 * pt.sigmoid(np.log(3) * carried / half) - 1


def coefficients(design):
    """Pooled: log-normal, or next to nothing, or harmful."""
    location = pm.Normal("location", 0, design.location_sd)
    spread = pm.LogNormal("spread", np.log(design.usual_spread), design.log_spread_sd)
    count = len(design.channels)
    values = pm.Flat("coefficient", shape=count, initval=np.full(count, 1.5))
    helps = np.log1p(-design.chance_of_none - design.chance_of_harm)
    helps += pm.logp(pm.LogNormal.dist(location, spread), pt.abs(values))
    harms = np.log(design.chance_of_harm) + pm.logp(pm.LogNormal.dist(location, 1), pt.abs(values))
    none = np.log(design.chance_of_none)
    none += pm.logp(pm.Normal.dist(0, design.next_to_nothing * pt.exp(location)), values)
    pm.Potential("returns_prior", pt.logaddexp(pt.switch(values > 0, helps, harms), none).sum())
    return values


def time_factors(design):
    """What multiplies each channel's effect in each period. Its mean, weighted by spend, is one."""
    modifiers = np.array(design.modifiers)
    shape = (len(design.channels), len(modifiers))
    slopes = pm.StudentT("time_slopes", nu=design.slope_df, sigma=design.slope_scale, shape=shape)
    factors = []
    for k, channel in enumerate(design.channels):
        centres = np.average(modifiers, axis=1, weights=channel.spend)
        factors.append(1 + slopes[k] @ (modifiers - centres[:, None]))
    return factors


def baseline(design, mean_of_media):
    """A level, wide columns, and columns whose horseshoe density is multiplied by the slab's."""
    columns = np.array(design.columns)[1:]
    group = np.array(design.group)[1:]
    is_wide = group < 0
    shrunk_group = group[~is_wide]
    shared = pm.HalfCauchy("shared", 1, shape=len(design.scales))
    local = pm.HalfCauchy("local", 1, shape=len(shrunk_group))
    variance = (local * (shared * np.array(design.scales))[shrunk_group]) ** 2
    # N(b; 0, v) N(b; 0, slab) = N(b; 0, 1 / (1 / v + 1 / slab)) N(0; 0, v + slab)
    pm.Potential("slab", -pt.log(variance + design.slab).sum() / 2)
    shrunk = pm.Normal("shrunk", shape=len(shrunk_group)) / pt.sqrt(1 / variance + 1 / design.slab)
    rest = shrunk @ columns[~is_wide]
    # The table pins down the whole mean's projection on the wide columns, so NUTS moves in that. The shift
    # has a Jacobian of one.
    wide_columns = np.vstack([design.columns[0], columns[is_wide]])
    overlap = (rest + mean_of_media) @ np.linalg.pinv(wide_columns)
    wide = pm.Deterministic("wide", pm.Flat("projection", shape=len(wide_columns)) - overlap)
    sds = np.sqrt([design.level_variance, *[design.wide_variance] * is_wide.sum()])
    pm.Potential("wide_prior", pm.logp(pm.Normal.dist(0, sds), wide).sum())
    return wide @ wide_columns + rest


def outcome_scale(design):
    """The outcome on its Box-Cox scale, and the function that turns values there into outcomes."""
    outcome = np.array(design.outcome)
    centre = design.centre
    if not design.has_box_cox:
        pm.Deterministic("power", pt.ones(()))
        return (outcome - centre) / design.deviation, lambda values: centre + design.deviation * values
    low = NormalDist().inv_cdf(design.chance_of_log)
    high = NormalDist().inv_cdf(1 - design.chance_of_level)
    power = pm.Deterministic("power", pt.clip((pm.Normal("power_score") - low) / (high - low), 1e-7, 1))
    unit = centre / design.deviation / power
    standardised = unit * pt.expm1(power * np.log(outcome / centre))
    return standardised, lambda values: centre * pt.exp(pt.log1p(pt.maximum(values / unit, -1)) / power)


def noise_log_density(design, residuals):
    """AR(1) with Student-t innovations, jointly with the degrees of freedom. Shape (cases, dfs)."""
    rho = pm.TruncatedNormal(
        "rho", design.rho.mu, design.rho.sigma, lower=design.rho.low, upper=design.rho.high
    )
    variance = pm.InverseGamma(
        "variance", design.variance_df / 2, design.variance_df * design.variance_scale / 2
    )
    scale = pm.Deterministic("innovation_scale", pt.sqrt(variance))
    stationary = pt.sqrt(1 - rho**2)
    innovations = pt.concatenate(
        [stationary * residuals[:, :1], residuals[:, 1:] - rho * residuals[:, :-1]], 1
    )
    student = pm.StudentT.dist(nu=np.array(design.dfs)[:, None], sigma=scale)
    return pm.logp(student, innovations[:, None]).sum(axis=2) + pt.log(stationary) + np.log(design.df_prior)


def build(design):
    with pm.Model() as model:
        decay = shape_parameter("decay", design)
        moments = second_moments(design, decay)
        shapes = [decay, shape_parameter("half", design, moments), shape_parameter("slope", design)]
        history, log_weights = histories(design, moments)
        coefficient = coefficients(design)
        outcome, to_outcome = outcome_scale(design)
        factors = time_factors(design)
        media = 0
        average = []
        marginal = []
        for k, channel in enumerate(design.channels):
            own = (history[:, k], *(each[k] for each in shapes))
            none, actual, more = (response(channel, multiple, *own) for multiple in (0, 1, 1.01))
            height = coefficient[k] * channel.total / (actual - none).sum(axis=1, keepdims=True)
            height *= factors[k]
            media += height * actual
            for returns, changed, step in ((average, none, -1), (marginal, more, 0.01)):
                change = to_outcome(outcome + height * (changed - actual)) - np.array(design.outcome)
                returns.append(change.sum(axis=1) / (step * sum(channel.spend)))
        pm.Deterministic("average", pt.stack(average, axis=1))
        pm.Deterministic("marginal", pt.stack(marginal, axis=1))
        residuals = outcome - media - baseline(design, media[0])
        joint = pm.Deterministic("joint", noise_log_density(design, residuals) + log_weights[:, None])
        pm.Potential("likelihood", pt.logsumexp(joint))
    return model


def main(design_file, draws_file):
    design = json.loads(Path(design_file).read_text(), object_hook=lambda keys: SimpleNamespace(**keys))
    trace = nutpie.sample(
        nutpie.compile_pymc_model(build(design)),
        draws=design.draws,
        tune=design.warm_up,
        chains=design.chains,
        seed=design.seed,
        target_accept=0.95,
        save_warmup=False,
        progress_bar=False,
    )
    draws = {name: each.to_numpy().swapaxes(0, 1) for name, each in trace.posterior.data_vars.items()}
    joint = draws["joint"] + np.random.default_rng(design.seed).gumbel(size=draws["joint"].shape)
    case, df = np.divmod(joint.reshape(*joint.shape[:2], -1).argmax(axis=2), len(design.dfs))
    for name in ("history", "average", "marginal"):
        draws[name] = np.take_along_axis(draws[name], case[..., None, None], axis=2)[:, :, 0]
    diverging = trace.sample_stats["diverging"].to_numpy()
    np.savez(draws_file, **draws, df=np.array(design.dfs)[df], diverging=diverging)


if __name__ == "__main__":
    main(*sys.argv[1:])
