"""A study at a confidence level other than 95%."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import causal_dag as cd

MODEL = cd.Model({"x": "normal()", "y": "0.2 * x + normal()"}, treatment="x", outcome="y")
Z_80 = stats.norm.ppf(0.9)


@pytest.fixture(scope="module")
def study():
    return cd.run_study(MODEL, [100, 200, 400], 2000, estimators=["regression"], level=0.8)


def test_coverage_power_and_sizes_match_theory(study):
    """The estimator's variance is 1/n."""
    assert study.summary.coverage.tolist() == pytest.approx([0.8] * 3, abs=0.025)
    assert study.summary.power[0] == pytest.approx(stats.norm.cdf(2 - Z_80), abs=0.04)
    for_width, for_power = study.sample_size(width=0.1, power=0.9)
    assert for_width.n == pytest.approx((2 * Z_80 / 0.1) ** 2, rel=0.05)
    assert for_power.n == pytest.approx((2 * Z_80 / 0.2) ** 2, rel=0.1)
    assert for_power.explanation == ""
    with pytest.raises(cd.OptionError, match=r"between 0\.2 and 1"):
        study.sample_size(power=0.15)


def test_the_level_moves_only_the_intervals(study):
    usual = cd.run_study(MODEL, [100, 200, 400], 50, estimators=["regression"])
    assert np.array_equal(usual.figures[..., :2, :], study.figures[..., :2, :50])


def test_words_verdicts_and_plots_follow_it(study):
    assert study.to_dict()["level"] == 0.8 and not study.notes
    assert "intervals are 80%" in str(study)
    page = study.full_report()
    assert "is on target" in page.headline
    assert "About 20 in 100" in page.figures[1].caption
    for kind in ("coverage", "zip", "accumulation"):
        figure = study.plot(kind)
        words = " ".join(each.get_text() for each in figure.findobj(lambda part: hasattr(part, "get_text")))
        assert any(phrase in words for phrase in ("against 80%", "80% interval"))
        assert "95% interval" not in words
    assert any(list(line.get_ydata()) == [0.8, 0.8] for line in study.plot("coverage").axes[0].lines)


def test_methods_and_functions_give_intervals_at_it():
    def theirs(data):
        fit = smf.ols("y ~ x", data).fit(cov_type="HC3", use_t=True)
        return fit.params["x"], *fit.conf_int(0.2).loc["x"]

    estimators = {"ours": "regression", "theirs": theirs, "error": lambda data: (1, 2)}
    ours, other, from_error = cd.run_study(MODEL, 40, 3, estimators=estimators, level=0.8).figures[0, :, 0]
    np.testing.assert_allclose(ours[2:], other[2:])
    np.testing.assert_allclose(other[1], (other[3] - other[2]) / (2 * Z_80))
    np.testing.assert_allclose(from_error[:, 0], [1, 2, 1 - 2 * Z_80, 1 + 2 * Z_80])


def test_no_estimator_is_judged_at_a_level_that_is_not_its_own():
    def run(estimator):
        return cd.run_study(MODEL, 40, 2, estimators={"mine": estimator}, level=0.8)

    with pytest.raises(cd.OptionError, match=r"has the level 0\.95.*Give level=0\.95 to the study"):
        run({"level": 0.95})
    with pytest.raises(cd.OptionError, match=r"returns 95% intervals.*level=0\.8"):
        run(lambda data: cd.estimate(MODEL, data))
    own = run(lambda data: cd.estimate(MODEL, data, level=0.8))
    np.testing.assert_allclose(own.figures, run({"level": 0.8}).figures)


def test_a_rehearsal_follows_it():
    table = MODEL.sample(200, seed=1)
    rehearsal = cd.rehearse(MODEL, table, sizes=200, replications=500, level=0.8)
    assert rehearsal.summary.coverage.tolist() == pytest.approx([0.8, 0.8], abs=0.05)
    assert rehearsal.estimate.interval == pytest.approx(cd.estimate(MODEL, table, level=0.8).interval)
    assert "80% interval" in str(rehearsal) and "95%" not in str(rehearsal)


def test_a_saved_rehearsal_keeps_it(tmp_path):
    path = tmp_path / "fitted.yaml"
    rehearsal = cd.rehearse(MODEL, MODEL.sample(50, seed=1), replications=5, level=0.8, save=path)
    assert np.array_equal(cd.run_study(path).figures, rehearsal.figures)
    assert cd.run_study(path, level=0.9).level == 0.9
    path.write_text(path.read_text().replace("level: 0.8", "level: 80"))
    with pytest.raises(cd.OptionError, match=r"line \d+: 'level:' must be"):
        cd.load_model(path)
