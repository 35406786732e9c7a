from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.linalg import toeplitz
from scipy.optimize import nnls

import causal_dag as cd
from causal_dag.campaigns.lift.methods.simplex import simplex_weights

METHODS = ["auto", "did", "prepost", "synthetic_control"]


def best_of_every_support(donors, target):
    """The least error of any weights on the simplex, by trying each set of donors."""
    errors = []
    for size in range(1, len(donors) + 1):
        for first, *others in combinations(donors, size):
            steps = np.reshape(others, (-1, len(target))) - first
            shares = np.linalg.lstsq(steps.T, target - first)[0]
            if (shares >= 0).all() and shares.sum() <= 1:
                errors.append(np.linalg.norm(first + shares @ steps - target))
    return min(errors)


@pytest.mark.parametrize("seed", range(24))
def test_weights_are_the_best_on_the_simplex(seed):
    rng = np.random.default_rng(seed)
    series = rng.normal(size=(8, rng.integers(1, 10)))
    series = [
        series,
        (50 + series) * rng.lognormal(0, 3, (8, 1)),
        series[rng.integers(0, 8, 8)],
        series.round(),
    ][seed % 4]
    weights = simplex_weights(series[None], np.arange(3))[0]
    for target, found in enumerate(weights):
        assert found.min() >= 0 == found[0] == found[target]
        assert found.sum() == pytest.approx(1)
        best = best_of_every_support(np.delete(series, [0, target], 0), series[target])
        assert np.linalg.norm(found @ series - series[target]) == pytest.approx(best, rel=1e-8, abs=1e-8)


def test_placebo_rank_agrees_with_scipy(panels):
    sales = panels.sales(3, 25, 50)
    ratios = []
    for unit in range(25):
        gaps = np.delete(sales, [0, unit], 0) - sales[unit]
        amounts = nnls(np.vstack([gaps[:, :40].T, np.ones(len(gaps))]), np.eye(41)[40])[0]
        squares = (amounts @ gaps) ** 2
        ratios.append(np.sqrt(squares[40:].mean() / squares[:40].mean()))
    placebo = panels.lift(sales, start=41, method="synthetic_control").placebo
    assert placebo.post_pre_ratio == pytest.approx(ratios[0])
    assert (placebo.rank, placebo.units) == (sum(ratio >= ratios[0] for ratio in ratios), 25)


def test_of_many_perfect_fits_the_most_even_is_taken(panels):
    sales = panels.sales(1, 41, 8)
    sales[0] = sales[1:].mean(0)
    fit = panels.lift(sales, start=6, method="synthetic_control")
    assert list(fit.weights.values()) == pytest.approx([1 / 40] * 40)


def test_copies_of_a_donor_share_its_weight(panels):
    sales = panels.sales()
    alone = panels.lift(sales, method="synthetic_control")
    heaviest = next(iter(alone.weights))
    twice = panels.lift(np.vstack([sales, sales[int(heaviest[1:])]]), method="synthetic_control")
    assert twice.weights[heaviest] == twice.weights["u8"] == pytest.approx(alone.weights[heaviest] / 2)
    assert (twice.value, twice.p_value) == pytest.approx((alone.value, alone.p_value))


def test_did_is_two_way_fixed_effects_with_clustered_errors(panels):
    data = panels.frame(panels.sales(2, 60, 10) + np.arange(60)[:, None])
    data["on"] = ((data.index < 300) & (data.week > 6)).astype(int)
    oracle = smf.ols("sales ~ on + C(geo) + C(week)", data).fit(
        cov_type="cluster", cov_kwds={"groups": data.index // 10, "use_correction": False}
    )
    fit = panels.lift(data, treated="on", start=None, method="did")
    assert fit.value == pytest.approx(oracle.params["on"])
    assert 1 <= fit.std_error / oracle.bse["on"] < 1.25


def test_prepost_is_gls_at_its_own_rho(panels):
    sales = panels.sales(4)
    fit = panels.lift(sales, method="prepost")
    design = np.column_stack([np.ones(30), np.arange(30), np.arange(30) >= 20])
    oracle = sm.GLS(sales[0] - sales[1:].mean(0), design, toeplitz(fit.rho ** np.arange(30))).fit()
    left = oracle.resid
    assert (fit.value, fit.std_error) == pytest.approx((oracle.params[2], oracle.bse[2]))
    assert fit.rho == pytest.approx(left[1:] @ left[:-1] / (left[:-1] @ left[:-1]))


@pytest.mark.parametrize("method", METHODS)
def test_no_answer_depends_on_order_names_or_scale(panels, method):
    sales = panels.sales(5, 30, 16)  # More donors than periods.
    options = {"method": method, "start": 13}
    fit = panels.lift(sales, **options)
    renamed = panels.frame(sales, ["u0", *(f"v{n}" for n in np.random.default_rng(0).permutation(29))])
    other = panels.lift(renamed.sample(frac=1, random_state=0), **options)
    assert (other.interval, other.p_value, other.placebo) == (fit.interval, fit.p_value, fit.placebo)
    for scale in (1e-40, 1e40):
        scaled = panels.lift(sales * scale, **options)
        assert np.divide(scaled.interval, scale) == pytest.approx(fit.interval, rel=1e-6)
        assert scaled.weights == pytest.approx(fit.weights, abs=1e-7)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("lift", [0, 7])
def test_data_without_noise_give_the_exact_lift(panels, method, lift):
    sales = 100 + np.sin(np.arange(30)) + np.array([3.3, 1, 2, 4, 5, 6])[:, None]
    sales[0, 20:] += lift
    fit = panels.lift(sales, method=method)
    assert fit.interval == pytest.approx((lift, lift), abs=1e-5)
    assert (fit.p_value <= 0.05) == bool(lift)


@pytest.mark.parametrize("method", METHODS)
def test_totals_percent_and_roas_add_up(panels, method):
    sales = panels.sales()
    sales[:2, 20:] += 10
    fit = panels.lift(sales, treated=["u0", "u1"], cost=50, method=method)
    assert fit.total == pytest.approx(20 * fit.value) == sum(period.lift for period in fit.periods)
    assert fit.periods[-1].cumulative == pytest.approx(fit.total)
    assert fit.percent == pytest.approx(100 * fit.total / (sales[:2, 20:].sum() - fit.total))
    assert fit.roas_interval[0] < 4 < fit.roas_interval[1]
    assert fit.naive == pytest.approx(sales[:2, 20:].mean() - sales[:2, :20].mean())


@pytest.mark.parametrize("method", ["auto", "did", "synthetic_control"])
def test_staggered_starts_with_effects_that_grow(panels, method):
    """Two-way fixed effects would use the early cohort's growing lift as a control."""
    starts = {"u0": 11, "u1": 11, "u2": 21, "u3": 26}
    lifts = np.zeros((12, 30))
    for unit, start in enumerate(starts.values()):
        lifts[unit] = np.maximum(np.arange(1, 31) - start + 1, 0)
    sales = 100 + np.sin(np.arange(30)) + 0.01 * panels.noise(1, 12, 30) + lifts
    fit = panels.lift(sales, treated=None, start=starts, method=method)
    assert fit.value == pytest.approx(lifts[lifts > 0].mean(), abs=0.02)
    assert [period.lift for period in fit.periods] == pytest.approx(lifts.sum(0)[10:], abs=0.15)
    study = {row["offset"]: row["lift"] for row in fit.to_dict()["event_study"]}
    assert [study[offset] for offset in (-25, -1, 0, 19)] == pytest.approx([0, 0, 1, 20], abs=0.05)
    flagged = panels.frame(sales).assign(on=lifts.ravel() > 0)
    assert panels.lift(flagged, treated="on", start=None, method=method).interval == fit.interval


def test_the_example_model_gives_its_known_lift(root):
    model = cd.load_model(root / "simulations" / "geo_campaign.yaml")
    data, without = model.sample(116, seed=1), model.with_parameters(lift=0).sample(116, seed=1)
    fit = cd.lift(data, unit="geo", time="week", outcome="sales", treated="campaign")
    assert 0 < fit.total_interval[0] < (data.sales - without.sales).sum() < fit.total_interval[1]
    assert fit.percent == pytest.approx(5, abs=1.5)
    assert fit.naive > 2 * fit.value


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("table", ["short", "counts", "exact donors"])
def test_rounding_decides_nothing(panels, method, table):
    """A change of units changes only the rounding, as another processor would."""
    rng = np.random.default_rng(3)
    sales = {
        "short": panels.sales(3, 30, 10),
        "counts": rng.poisson(3, (22, 10)).astype(float),
        "exact donors": 100 + np.sin(np.arange(10)) + rng.uniform(0, 5, (6, 1)),
    }[table]
    sales[0] += rng.integers(0, 3, 10)
    options = {"method": method, "start": 7}
    fit = panels.lift(sales, **options)
    # Whole numbers that are scaled by a whole number keep the order of donors whose totals tie.
    other = panels.lift(3 * sales, **options)
    assert (other.std_error / 3, other.p_value) == pytest.approx((fit.std_error, fit.p_value), rel=1e-7)
    assert (list(other.weights), other.placebo_rank) == (list(fit.weights), fit.placebo_rank)
