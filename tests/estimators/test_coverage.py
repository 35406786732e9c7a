"""Intervals against a known effect, over batches drawn with plain NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causal_dag as cd
from causal_dag.estimators.fitting import fit_batch
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.tables.dataset import Dataset

ROAS = 0.3
BURN_IN = 40


def market(replications, periods, *, rho=0.7, curve=None, feedback=0.0, kernel=(1.0,), geos=1, shared=0.0):
    """The graph, a batch and the true long-run effect. ``shared`` is the share of shocks common to geos."""
    rng = np.random.default_rng(periods)

    def noise(width=geos):
        draws = rng.standard_normal((replications, width, periods + BURN_IN))
        return lfilter([np.sqrt(1 - rho**2)], [1, -rho], draws)

    def shock():
        return np.sqrt(1 - shared) * noise() + np.sqrt(shared) * noise(1)

    queries, price = 1.5 * noise(), noise()
    demand = 0.5 * queries + 0.3 * price + (curve(queries, price) if curve else 0)
    size, base = rng.normal(0, 2, (geos, 1)), demand + shock()
    spend = lfilter([1], [1, -feedback * ROAS], demand + shock() + size + feedback * np.roll(base, 1, axis=2))
    sales = base + 3 * size + ROAS * lfilter(kernel, [1], spend)
    columns = {"queries": queries, "price": price, "spend": spend, "sales": sales}
    edges = ["queries, price -> spend, sales", f"spend[t-{len(kernel) - 1}..t] -> sales"]
    dataset = Dataset(
        {name: values[..., BURN_IN:].reshape(replications, -1) for name, values in columns.items()},
        period=np.tile(np.arange(periods), geos) if rho else None,
        unit=np.repeat(np.arange(geos), periods) if geos > 1 else None,
    )
    if len(kernel) > 1:
        edges += ["queries[t-1] -> queries", "price[t-1] -> price"]
    return cd.Graph(edges, treatment="spend", outcome="sales"), dataset, ROAS * sum(kernel)


def fitted(graph, dataset, **options):
    shape = {"is_series": dataset.period is not None, "is_panel": dataset.unit is not None}
    return fit_batch(make_plan(graph, EstimateOptions.parse(options), **shape), dataset)


def coverage(graph, dataset, truth, **options):
    found = fitted(graph, dataset, **options)
    return np.mean((found.low <= truth) & (truth <= found.high))


def hinge(queries, price):
    return 1.5 * np.logaddexp(0, 2 * queries - 1)


@pytest.mark.parametrize(
    ("periods", "process"),
    [
        (156, {"rho": 0.9}),
        (60, {"feedback": 0.5}),
        (156, {"curve": hinge}),
        (300, {"rho": 0, "curve": lambda queries, price: np.sin(1.5 * queries)}),
        (200, {"rho": 0, "curve": lambda queries, price: queries * price}),
        (156, {"kernel": tuple(0.6**lag for lag in range(9)), "rho": 0.8}),
        (156, {"kernel": (0.2, 1.0, 0.6), "rho": 0.8}),
        (300, {"curve": lambda queries, price: 2.0 * (queries > 0.5)}),
        (80, {"geos": 3}),
        (50, {"geos": 7, "shared": 0.5}),
    ],
)
@pytest.mark.slow
def test_auto_holds_the_truth_where_plain_regression_does_not(periods, process):
    case = market(300, periods, **process)
    assert 0.9 <= coverage(*case) <= 0.99
    assert coverage(*case, method="regression", errors="hc3") < 0.85


@pytest.mark.slow
def test_a_short_panel_with_feedback_is_unbiased():
    graph, dataset, truth = market(40, 13, geos=600, feedback=0.6)
    assert abs(fitted(graph, dataset).value.mean() - truth) < 0.012
    assert abs(fitted(graph, dataset, method="regression", lags=1).value.mean() - truth) > 0.016


def test_period_effects_take_out_shared_shocks():
    case = market(200, 24, geos=8, shared=0.7)
    assert 0.91 <= coverage(*case, period_effects=True) <= 0.99
    assert fitted(*case[:2], period_effects=True).value.std() < fitted(*case[:2]).value.std() / 1.5


def test_an_effect_that_comes_late_is_not_forced_to_fade():
    graph, dataset, truth = market(100, 400, kernel=(0, 0, 0, 0, 0, 0, 1, 1, 1))
    assert fitted(graph, dataset).value.mean() == pytest.approx(truth, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("kernel", [(0.3,) * 9, (1.0, *[0.15] * 8)])
def test_a_weak_tail_is_neither_cut_off_nor_missed_by_the_interval(kernel):
    graph, dataset, truth = market(400, 156, kernel=kernel)
    found = fitted(graph, dataset)
    assert found.value.mean() == pytest.approx(truth, abs=found.value.std() / 3)
    assert np.mean((found.low <= truth) & (truth <= found.high)) >= 0.91


def test_slow_drift_beneath_the_noise_is_allowed_for():
    graph, dataset, truth = market(300, 400, rho=1e-9)
    walks = 0.2 * np.random.default_rng(0).standard_normal((2, 300, 400)).cumsum(axis=2)
    dataset.columns["spend"][:] += walks[0]
    dataset.columns["sales"][:] += ROAS * walks[0] + walks[1]
    assert coverage(graph, dataset, truth) >= 0.91
    assert coverage(graph, dataset, truth, method="regression", lags=1, errors="ewc") < 0.87


def independent_rows(q, x, y, **options):
    graph = cd.Graph(["q -> x -> y", "q -> y"], treatment="x", outcome="y")
    return cd.estimate(graph, pd.DataFrame({"q": q, "x": x, "y": y}), **options)


@pytest.mark.parametrize("treatment", ["binary", "saturating"])
def test_an_uneven_effect_is_averaged_over_all_rows(treatment):
    q, first, second = np.random.default_rng(0).standard_normal((3, 8000))
    if treatment == "binary":
        x = 1.0 * (q + first > 1.2)
        y, truth = (1 + q) * x + q + second, 1 + q.mean()
    else:
        x = np.exp(0.2 * q + 0.6 * first)
        y, truth = 4 * np.log1p(x) + q + second, np.mean(4 / (1 + x))
    assert independent_rows(q, x, y).value == pytest.approx(truth, abs=0.12)
    assert abs(independent_rows(q, x, y, method="regression").value - truth) > 0.3


def test_repairs_depend_on_neither_row_order_nor_scale():
    q, first, second = np.random.default_rng(1).standard_normal((3, 600))
    q = q.round(1)
    x = 3 * (q > 0.35) + first
    y = (1 + q) * x + 6 * (q > 0.35) + second
    fit = independent_rows(q, x, y)
    assert "varies with q" in fit.to_dict()["model"]
    order = np.argsort(y)
    other = independent_rows(1e4 * q[order] + 1e6, 1e3 * x[order], 1e3 * y[order] + 1e7)
    assert other.interval == pytest.approx(fit.interval, rel=1e-5)


@pytest.mark.parametrize("smooth", ["additive", "tensor"])
def test_splines_remove_curved_confounding(smooth):
    case = market(150, 200, rho=0, curve=hinge)
    assert coverage(*case, method="spline", smooth=smooth) >= 0.89
    assert coverage(*case, method="regression") < 0.05


@pytest.mark.parametrize("method", ["regression", "auto", "spline"])
@pytest.mark.parametrize("process", [{}, {"geos": 8}, {"kernel": (1.0,) * 7}])
def test_a_replication_is_fitted_alone_and_fails_alone(method, process):
    graph, dataset, _ = market(7, 90, curve=hinge, **process)
    columns = dataset.columns
    columns["spend"][1], columns["sales"][2, 50], columns["queries"][3, 50] = 5.0, np.inf, np.nan
    for values in columns.values():
        values.flags.writeable = False
    together = fitted(graph, dataset, method=method)
    assert np.flatnonzero(np.isnan(together.value)).tolist() == [1, 2, 3]
    for row in (0, 4, 5, 6):
        one = {name: values[row : row + 1] for name, values in columns.items()}
        alone = fitted(graph, Dataset(one, period=dataset.period, unit=dataset.unit), method=method)
        assert (alone.value[0], alone.high[0]) == pytest.approx((together.value[row], together.high[row]))


def test_a_size_too_small_fails_every_replication():
    assert np.isnan(fitted(*market(5, 4)[:2]).value).all()


@pytest.mark.slow
@pytest.mark.parametrize("level", [0.8, 0.9])
def test_a_long_run_interval_follows_the_level(level):
    found = coverage(*market(300, 156, kernel=0.6 ** np.arange(9)), level=level)
    assert found == pytest.approx(level, abs=0.06)


def test_two_units_in_a_short_panel_are_always_clustered():
    """Either kind of error has one degree of freedom there, and rounding must not choose between them."""
    graph, dataset, _ = market(200, 10, geos=2)
    options = {"method": "spline", "adjust": ["queries", "price"]}
    chosen = fitted(graph, dataset, **options).std_error
    clustered = fitted(graph, dataset, errors="cr2", **options).std_error
    assert (chosen >= clustered).all()  # Shared shocks can only call for a wider interval.


def test_of_two_equal_controls_the_first_gets_the_curve():
    graph = cd.Graph(["a, b -> x -> y", "a, b -> y"], treatment="x", outcome="y")
    for seed in range(10):
        a, *noise = np.random.default_rng(seed).normal(size=(3, 156))
        frame = pd.DataFrame({"a": a, "b": 2 * a + 1, "x": a**2 + noise[0], "y": 2 * abs(a) + noise[1]})
        assert cd.estimate(graph, frame).fit_summary.description.facts["basis"].facts["curved"] == (("a",),)


@pytest.mark.parametrize("method", ["regression", "spline", "iv", "frontdoor", "poisson"])
@pytest.mark.parametrize(
    ("geos", "rho"),
    [
        (1, 0.0),
        (1, 0.94),
        (3, 0.9),
        pytest.param(15, 0.8, marks=pytest.mark.slow),
    ],
)
def test_a_named_methods_errors_suit_the_table(method, geos, rho):
    rng = np.random.default_rng(geos)
    shocks = rng.standard_normal((5, 400, geos, 104 + BURN_IN))
    slow = lfilter([np.sqrt(1 - rho**2)], [1, -rho], shocks)[..., BURN_IN:]
    price, z, hidden, own, noise = slow.reshape(5, 400, -1)
    x = z + price + (hidden if method in ("iv", "frontdoor") else 0)
    columns = {"price": price, "z": z, "x": x, "m": x + own, "y": 2 * x + price + hidden + noise}
    edges = {"iv": ["z -> x -> y", "x <-> y"], "frontdoor": ["x -> m -> y", "x <-> y"]}.get(
        method, ["x -> y"]
    )
    truth = 2
    if method == "frontdoor":
        columns["y"] += 2 * own
    if method == "poisson":
        rate = np.exp(2 + 0.1 * x + 0.3 * noise)
        columns["y"] = rng.poisson(rate).astype(float)
        truth = 0.1 * rate.mean()
    kept = np.flatnonzero(np.arange(geos * 104) != 150)  # A panel then has a gap.
    dataset = Dataset(
        {name: values[:, kept] for name, values in columns.items()},
        period=kept % 104,
        unit=kept // 104 if geos > 1 else None,
    )
    graph = cd.Graph([*edges, "price -> x, y"], treatment="x", outcome="y")
    found = fitted(graph, dataset, method=method)
    assert 0.92 < np.mean((found.low <= truth) & (truth <= found.high)) < 0.99
    textbook = fitted(graph, dataset, method=method, errors="hc3")
    assert found.value == pytest.approx(textbook.value)


def test_poisson_holds_on_a_series_that_hardly_reverts():
    shocks = np.random.default_rng(0).standard_normal((3, 600, 208))
    shocks[..., 1:] *= np.sqrt(1 - 0.99**2)
    price, own, noise = lfilter([1], [1, -0.99], shocks)
    x = price + own
    rate = np.exp(3 + 0.15 * x + 0.15 * noise)
    counts = np.random.default_rng(1).poisson(rate).astype(float)
    dataset = Dataset({"price": price, "x": x, "y": counts}, period=np.arange(208))
    graph = cd.Graph(["price -> x, y", "x -> y"], treatment="x", outcome="y")
    assert 0.92 < coverage(graph, dataset, 0.15 * rate.mean(), method="poisson") < 0.99


def test_a_calendar_adds_nothing_to_the_error_of_poissons_average():
    rng = np.random.default_rng(0)
    season = np.sin(2 * np.pi * np.arange(156) / 52)
    x = season + rng.normal(size=(400, 156))
    rate = np.exp(4 + 0.1 * x + 0.6 * season)
    dataset = Dataset({"x": x, "y": rng.poisson(rate).astype(float)}, period=np.arange(156))
    nodes = {"season": {"calendar": "yearly"}}
    graph = cd.Graph(["season -> x, y", "x -> y"], treatment="x", outcome="y", nodes=nodes)
    assert 0.93 < coverage(graph, dataset, 0.1 * rate.mean(), method="poisson") < 0.98
