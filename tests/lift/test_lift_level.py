import numpy as np
import pytest
from scipy import stats

from causal_dag.campaigns.lift.inference.persistence import StudentMixture

LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99, 0.999)
METHODS = ["auto", "did", "prepost", "synthetic_control"]


def codes(fit):
    return {note.code for note in fit.coded_notes}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("treated", "units"), [(1, 2), (1, 8), (1, 20), (2, 45), (12, 24)])
def test_the_level_moves_the_interval_and_not_the_estimate(panels, method, treated, units):
    sales = panels.sales(7, units, 40)
    options = {"treated": [f"u{unit}" for unit in range(treated)], "start": 31, "method": method}
    fits = [panels.lift(sales, level=level, **options) for level in LEVELS]
    assert len({(fit.value, fit.std_error, fit.method, fit.inference.kind) for fit in fits}) == 1
    lows, highs = np.transpose([fit.interval for fit in fits])
    assert np.isfinite(highs).all()
    assert (np.diff(lows) <= 0).all() and (np.diff(highs) >= 0).all()
    assert highs[0] < highs[3] < highs[-1]
    assert fits[0].detectable_lift < fits[3].detectable_lift < fits[-1].detectable_lift


@pytest.mark.parametrize("method", ["did", "synthetic_control"])
@pytest.mark.parametrize("units", [2, 8, 20])
@pytest.mark.parametrize(("level", "alpha"), [(0.5, 0.5), (0.9, 0.1), (0.99, 0.01)])
def test_the_interval_ends_where_the_test_at_its_level_starts_to_reject(panels, method, units, level, alpha):
    sales = panels.sales(7, units, 40)
    options = {"start": 31, "method": method, "level": level}
    fit = panels.lift(sales, **options)
    for stretch, rejects in ((0.999, False), (1.001, True)):
        moved = sales.copy()
        moved[0, 30:] -= fit.value + stretch * (fit.interval[1] - fit.value)
        assert (panels.lift(moved, **options).p_value <= alpha) == rejects


def test_with_one_period_before_the_interval_is_students(panels):
    sales = panels.sales(3, 24, 2)
    fit = panels.lift(sales, treated=[f"u{unit}" for unit in range(12)], start=2, method="did", level=0.8)
    treated, donors = np.split(np.diff(sales)[:, 0], 2)
    std_error = np.hypot(stats.sem(treated), stats.sem(donors))
    assert fit.interval == pytest.approx(stats.t.interval(0.8, 11, treated.mean() - donors.mean(), std_error))


@pytest.mark.parametrize("alpha", [0.5, 0.2, 0.05, 1e-6])
def test_a_mixture_of_one_has_students_quantiles(alpha):
    mixture = StudentMixture(weights=np.ones(1), scales=np.array([2.0]), df=np.array([5.0]))
    assert mixture.critical_value(alpha) == pytest.approx(2 * stats.t.isf(alpha / 2, 5))


@pytest.mark.slow
def test_false_positives_follow_the_level(panels):
    """With no drift, the allowance for one only makes them rarer."""
    rates = {}
    for drift in ("graded", "pretest"):
        fits = [
            panels.lift(panels.sales(seed, 20), method="did", level=0.8, drift=drift) for seed in range(150)
        ]
        rates[drift] = np.mean([fit.p_value <= 0.2 for fit in fits])
    assert 0.1 < rates["pretest"] < 0.26
    assert 0.05 < rates["graded"] <= rates["pretest"]


def test_a_level_that_no_rank_can_reach_is_said_to_rest_on_a_model(panels):
    sales = panels.sales(units=27)
    sales[0, 20:] += 30
    usual = panels.lift(sales)
    strict = panels.lift(sales, level=0.99)
    assert codes(strict) - codes(usual) == {"lift.level_beyond_ranks"}
    assert any("no rank can reach 1%: the best is 1 in 27. That takes 99." in note for note in strict.notes)
    assert 0 < strict.interval[0] < usual.interval[0]
    assert "lift.level_beyond_ranks" not in codes(panels.lift(panels.sales(units=100), level=0.99))


def test_every_output_names_the_level(panels):
    sales = panels.sales()
    fit = panels.lift(sales, level=0.8)
    legend = [text.get_text() for text in fit.plot().axes[1].get_legend().get_texts()]
    assert fit.to_dict()["level"] == fit.level == 0.8
    assert "80% interval" in str(fit) and "80% low" in str(fit) and "95%" not in str(fit)
    assert "Rough 80% band for one week" in legend
    assert "at the 20% level" in panels.lift(sales, start=None, duration=4, level=0.8).report().headline

    def band(result):
        return np.ptp(result.to_dict()["event_study"][-1]["interval"])

    assert band(fit) / band(panels.lift(sales)) == pytest.approx(stats.norm.ppf(0.9) / stats.norm.ppf(0.975))
