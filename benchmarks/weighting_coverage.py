"""Bias and coverage of `auto` for a 0/1 treatment, and of the named weighting methods with few users."""

from collections.abc import Callable

import numpy as np
from harness import note
from scipy.special import expit

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.tables.dataset import Dataset

GRAPH = cd.Graph(["age, spend, mobile, region -> ad, y", "ad -> y"], treatment="ad", outcome="y")
REGIONS = np.array([0.0, 0.5, -0.4, 0.2])
Array = np.ndarray
# From age, spend, mobile and the region's level: the logit of treatment, or the mean outcome at `ad`.
Logit = Callable[[Array, Array, Array, Array], Array]
Mean = Callable[[Array, Array, Array, Array, Array | int], Array]


def usual(a: Array, s: Array, m: Array, r: Array) -> Array:
    return 0.6 * a + 0.4 * s - 0.5 * m + r - 0.8


def straight(a: Array, s: Array, m: Array, r: Array, ad: Array | int) -> Array:
    return a + s + m + r + ad * (1 + 0.7 * a - m)


def bent(a: Array, s: Array, m: Array, r: Array, ad: Array | int) -> Array:
    return 3 * np.tanh(2 * a) + 2 * np.log(s) + a * m + r + ad


def twisted(a: Array, s: Array, m: Array, r: Array) -> Array:
    return np.tanh(2 * a) + 0.7 * np.log(s) + 0.6 * a * m - 0.3


def chance(base: float) -> Mean:
    return lambda a, s, m, r, ad: expit(base + 0.5 * a + 0.3 * s + r + 0.5 * ad)


def rate(a: Array, s: Array, m: Array, r: Array, ad: Array | int) -> Array:
    return np.exp(0.3 * a + 0.4 * np.log(s) + r + 0.25 * ad)


NOISES = {
    "normal": lambda rng, mean: rng.normal(mean),
    "heavy": lambda rng, mean: mean + rng.standard_t(4, mean.shape),
    "0/1": lambda rng, mean: 1.0 * (rng.random(mean.shape) < mean),
    "count": lambda rng, mean: 1.0 * rng.poisson(mean),
    "basket": lambda rng, mean: rng.gamma(2, mean / 0.6) * (rng.random(mean.shape) < 0.3),
}
PROCESSES: dict[str, tuple[Logit, Mean, str]] = {
    "uneven effect": (usual, straight, "heavy"),
    "treatment model wrong": (twisted, straight, "normal"),
    "outcome model wrong": (usual, bent, "normal"),
    "both curved": (twisted, bent, "normal"),
    "10% treated": (lambda *x: usual(*x) - 1.9, straight, "normal"),
    "0/1 outcome": (usual, chance(-1), "0/1"),
    "5% outcome": (usual, chance(-3.8), "0/1"),
    "counts": (usual, rate, "count"),
    "mostly zero spend": (usual, rate, "basket"),
}


def draw(process: str, shape: tuple[int, int], unit: Array | None = None, by_user: bool = False) -> tuple:
    """The columns and each row's effect. Users share their age, and shocks to outcome and effect."""
    rng = np.random.default_rng(shape)
    logit, mean, noise = PROCESSES[process]
    own = slice(None) if unit is None else unit
    fixed = own if by_user else slice(None)
    region = rng.integers(4, size=shape)[:, fixed] * (not by_user)
    x = (
        rng.uniform(-1.7, 1.7, shape)[:, own],
        rng.lognormal(0, 0.6, shape)[:, fixed],
        1.0 * (rng.random(shape) < 0.4)[:, fixed],
        REGIONS[region],
    )
    ad = 1.0 * (rng.random(shape)[:, fixed] < expit(logit(*x)))
    y = NOISES[noise](rng, mean(*x, ad))
    if unit is not None:
        y += rng.normal(size=shape)[:, unit] + ad * rng.normal(0, 0.5, shape)[:, unit]
    columns = {"age": x[0], "spend": x[1], "mobile": x[2], "region": 1.0 * region, "ad": ad, "y": y}
    return columns, mean(*x, 1) - mean(*x, 0)


def score(
    process: str, shape: tuple[int, int], unit: Array | None = None, by_user: bool = False, **options: str
) -> str:
    everyone, effects = draw(process, (1, 500_000), by_user=by_user)
    truth = effects[everyone["ad"] == 1].mean() if options.get("estimand") == "att" else effects.mean()
    labels = () if unit is None else tuple(map(str, range(unit[-1] + 1)))
    levels = {"region": tuple("abcd")}
    data = Dataset(draw(process, shape, unit, by_user)[0], levels, unit=unit, unit_labels=labels)
    plan = make_plan(
        GRAPH, EstimateOptions.parse(options), is_series=False, is_panel=bool(labels), is_binary=True
    )
    fit = fit_batch(plan, data)
    fitted = np.isfinite(fit.value)
    value = fit.value[fitted]
    covers = ((fit.low <= truth) & (truth <= fit.high))[fitted]
    bias = (value.mean() - truth) / value.std()
    return f"covers {covers.mean():.1%}, bias {bias:+.2f} SD, {sum(~fitted)} failed"


def main() -> None:
    for shape in ((1000, 200), (400, 1000)):
        for process in PROCESSES:
            figures = (f"{each}: {score(process, shape, estimand=each)}" for each in ("ate", "att"))
            note(f"auto, {shape[1]:,} rows, {process}", "; ".join(figures))
    for users, by_user in ((12, False), (40, False), (20, True), (100, True)):
        unit = np.repeat(np.arange(users), 2 + np.arange(users) % 4 * (400 // users // 2))
        for method in ("auto", "standardization", "ipw", "aipw"):
            job = f"{method}, {users} users, treated by {'user' if by_user else 'row'}"
            note(job, score("uneven effect", (500, len(unit)), unit, by_user, method=method))


if __name__ == "__main__":
    main()
