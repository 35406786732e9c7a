import numpy as np
import pytest

from causal_dag.campaigns.lift.analysis import measure_lift
from causal_dag.campaigns.lift.inference.conformal import block_placebos
from causal_dag.campaigns.lift.options import MethodOptions
from causal_dag.campaigns.lift.panel import Panel


def says(fit, words):
    return any(words in note for note in fit.notes)


@pytest.mark.parametrize(
    ("method", "treated", "donors", "kind"),
    [
        ("did", 1, 20, "permutation"),
        ("did", 12, 12, "units"),
        ("auto", 3, 5, "conformal"),
        ("prepost", 1, 1, "conformal"),
        ("synthetic_control", 1, 19, "permutation"),
    ],
)
def test_few_false_positives_and_useful_power(panels, method, treated, donors, kind):
    """A coarse guard. benchmarks/lift_error_rates.py has the rates."""
    false = found = 0
    for seed in range(100):
        sales = panels.sales(seed, treated + donors, 32)
        sales[:treated] += panels.noise(seed + 1000, treated, 32)  # Noisier than any donor.
        groups = sales[:treated], np.full(treated, 24), sales[treated:]
        panel = Panel(*groups, ("t",) * treated, ("d",) * donors, tuple(range(32)), "sales", "week")
        fit = measure_lift(panel, MethodOptions(method=method))
        low, high = fit.interval
        assert (fit.p_value <= 0.05) == (not low <= 0 <= high)
        false += fit.p_value <= 0.05
        found += low + 4 * np.sqrt(2 / treated + 1 / donors) > 0
    assert fit.inference.kind == kind
    assert false <= 9
    assert found >= 75


@pytest.mark.parametrize("method", ["did", "prepost", "synthetic_control"])
@pytest.mark.parametrize(("treated", "units"), [(1, 2), (1, 8), (2, 45), (12, 24)])
def test_the_interval_ends_where_the_test_starts_to_reject(panels, method, treated, units):
    sales = panels.sales(7, units, 40)
    options = {"treated": [f"u{unit}" for unit in range(treated)], "start": 31, "method": method}
    fit = panels.lift(sales, **options)
    for stretch, rejects in ((0.999, False), (1.001, True)):
        moved = sales.copy()
        moved[:treated, 30:] -= fit.value + stretch * (fit.interval[1] - fit.value)
        assert (panels.lift(moved, **options).p_value <= 0.05) == rejects


def test_says_when_no_rank_can_reach_five_percent(panels):
    assert says(panels.lift(panels.sales(units=19)), "no rank can reach 5%: the best is 1 in 19")
    assert not says(panels.lift(panels.sales(units=20)), "no rank")


def test_one_period_of_history_gives_an_interval_only_with_several_units(panels):
    sales = panels.sales(periods=2)
    alone = panels.lift(sales, start=2, method="did")
    assert alone.value == pytest.approx(np.diff(sales[0] - sales[1:].mean(0))[0])
    assert alone.to_dict()["interval"] == [None, None]
    assert "no way to tell it from chance" in str(alone)
    assert np.isfinite(panels.lift(sales, start=2, treated="u0,u1,u2").interval).all()


def test_a_giant_in_a_season_that_its_history_never_saw(panels):
    sizes = np.array([40, *np.linspace(1, 6, 20)])[:, None]
    sales = sizes * (100 + 50 * (np.arange(30) >= 20) + panels.noise(2, 21, 30))
    fit = panels.lift(sales)
    assert abs(fit.percent) < 1
    assert says(fit, 'align="ratio"')
    for method, words in (("did", "times the donors' size"), ("synthetic_control", "outside the donors'")):
        textbook = panels.lift(sales, method=method)
        assert textbook.percent > 20
        assert textbook.interval[0] < 0
        assert says(textbook, words)


def test_seasons_that_do_not_scale_are_not_scaled(panels):
    sales = panels.sales(3, 12) + np.linspace(900, 0, 12)[:, None] + 40 * (np.arange(30) >= 20)
    fit = panels.lift(sales)
    assert fit.to_dict()["align"] == "shift"
    assert abs(fit.value) < 2


def test_a_diverging_history_is_not_taken_for_lift(panels):
    sales = panels.sales(1, 21, 50)
    sales[0] += 0.5 * np.arange(50)
    fit, plain = (panels.lift(sales, start=41, method=method) for method in ("auto", "did"))
    assert says(fit, "trend=True")
    assert abs(fit.value) < 2 < 10 < plain.value
    assert plain.interval[0] < 0


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "did", "synthetic_control"])
def test_a_drift_too_gentle_to_show_is_not_taken_for_lift(panels, method):
    false = {"graded": 0, "pretest": 0}
    for seed in range(200):
        sales = panels.sales(seed, 21, 40)
        sales[0] += 0.07 * np.arange(40)
        groups = sales[:1], np.array([30]), sales[1:]
        panel = Panel(*groups, ("t",), ("d",) * 20, tuple(range(40)), "sales", "week")
        for drift in false:
            fit = measure_lift(panel, MethodOptions(method=method, drift=drift))
            assert (fit.p_value <= 0.05) == (not fit.interval[0] <= 0 <= fit.interval[1])
            false[drift] += fit.p_value <= 0.05
    assert false["graded"] <= 17  # At this, the worst slope, 6% is expected, give or take 1.7%.
    assert false["pretest"] > 22


def test_weights_under_a_trend_are_not_moved_by_the_slope(panels):
    sales = panels.sales(3, 12, 40)
    tilted = sales.copy()
    tilted[0] += 0.2 * np.arange(40)
    options = {"start": 31, "method": "synthetic_control", "trend": True}
    level, drifting = (panels.lift(each, **options) for each in (sales, tilted))
    assert drifting.value == pytest.approx(level.value)
    assert drifting.total == pytest.approx(
        tilted[0, 30:].sum() - sum(each.expected for each in drifting.periods)
    )


def test_auto_weighs_donors_when_that_helps_and_its_flags_repeat_it(panels):
    rng = np.random.default_rng(0)
    loadings = np.array([0.9, *rng.uniform(0, 1, 24)])[:, None]
    sales = panels.sales(0, 25, 50) + 20 * loadings * np.sin(np.arange(50))
    fit = panels.lift(sales, start=41)
    assert fit.method == "synthetic_control"
    named = panels.lift(sales, start=41, method=fit.method, align=fit.to_dict()["align"])
    assert named.interval == fit.interval


def test_placebo_dates_are_the_same_method_on_the_history_alone(panels):
    sales = panels.sales(periods=40)
    sales[0, 35:] += 50
    fit = panels.lift(sales, start=36, method="synthetic_control")
    assert len(fit.placebo_dates) == 6
    for date in fit.placebo_dates:
        end = date.start + date.periods - 1
        assert end < 36
        again = panels.lift(sales, start=date.start, end=end, method="synthetic_control")
        assert date.lift == pytest.approx(again.value)


@pytest.mark.slow
def test_a_planned_lift_is_then_detected_about_four_times_in_five(panels):
    found = []
    for seed in range(60):
        sales = panels.sales(seed, 22, 60)
        plan = panels.lift(sales[:, :52], start=None, duration=8)
        sales[0, 52:] += plan.detectable_lift
        found.append(panels.lift(sales, start=53).p_value <= 0.05)
    assert 0.65 < np.mean(found) < 0.97


def test_prepost_gives_up_its_step_for_a_lift_that_builds(panels):
    sales = panels.sales(0, 21, 50)
    sales[0, 35:] += 2 * np.arange(15)
    fit = panels.lift(sales, start=36, method="prepost")
    assert fit.method == "prepost"
    assert 10 < fit.interval[0] < 14 < fit.interval[1] < 20
    assert says(fit, "is not a sudden, lasting jump")

    gap, clock = sales[0] - sales[1:].mean(0), np.arange(50)
    line = np.column_stack([np.ones(50), clock])
    precision = np.linalg.inv(fit.rho ** np.abs(clock[:35, None] - clock[:35]))
    coefficients = np.linalg.solve(line[:35].T @ precision @ line[:35], line[:35].T @ precision @ gap[:35])
    assert fit.value == pytest.approx((gap - line @ coefficients)[35:].mean())
    assert fit.value == pytest.approx(fit.fit.parts[0].contrast @ gap)


@pytest.mark.parametrize("method", ["auto", "did", "prepost", "synthetic_control"])
@pytest.mark.parametrize("donors", [6, 24])
@pytest.mark.parametrize("shape", [np.ones(10), np.linspace(0.2, 1.8, 10)], ids=["step", "ramp"])
def test_every_method_finds_a_clear_lift_in_a_unit_of_unlike_size(panels, method, donors, shape):
    untreated = np.array([3.8, *np.linspace(1, 4, donors)])[:, None] * panels.sales(4, donors + 1, 60)
    sales = untreated.copy()
    sales[0, 50:] *= 1 + 0.3 * shape
    total = (sales - untreated).sum()
    fit = panels.lift(sales, start=51, method=method, cost=total / 2)
    assert fit.p_value <= 0.05
    assert 0 < fit.total_interval[0] < total < fit.total_interval[1]
    assert fit.percent_interval[0] < 100 * total / untreated[0, 50:].sum() < fit.percent_interval[1]
    assert fit.roas_interval[0] < 2 < fit.roas_interval[1]


def test_spend_withheld_is_a_negative_cost(panels):
    sales = panels.sales(1, 21)
    sales[0, 20:] -= 20
    fit = panels.lift(sales, cost=-100)
    assert 1.5 < fit.roas_interval[0] < 2 < fit.roas_interval[1] < 2.5
    assert panels.lift(sales[:, :20], start=None, duration=5, cost=-100).detectable_roas > 0


def test_placebos_over_dates_are_every_block_of_every_untreated_series(panels):
    sales = panels.sales(2, 5, 16)
    sales[0, 12:] += 100
    fit = panels.lift(sales, start=13, method="did")
    history = (sales[0] - sales[1:].mean(0))[:12]
    series = [np.concatenate([history, history[:-5:-1]])]
    series += [sales[unit] - np.delete(sales, [0, unit], 0).mean(0) for unit in range(1, 5)]
    turned = [np.roll(each, turn) for each in series for turn in range(16)]
    expected = [abs(each[12:].mean() - each[:12].mean()) / each[:12].std() for each in turned]
    assert np.sort(block_placebos(fit.fit)) == pytest.approx(np.sort(expected))
    assert fit.p_value == pytest.approx(1 / 81)


def test_a_donor_that_opens_late_is_left_out_and_one_that_jumps_is_named(panels):
    sales = panels.sales()
    late = np.vstack([sales, 80.0 * (np.arange(30) > 22)])
    assert panels.lift(late).interval == panels.lift(sales).interval
    assert not says(panels.lift(sales), "The donor")
    sales[3, 20:] += 30
    assert says(panels.lift(sales), "The donor 'u3' changed")
