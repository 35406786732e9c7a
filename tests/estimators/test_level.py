"""Every interval follows `level`, and nothing else does."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from scipy.optimize import brentq
from scipy.special import expit

import causal_dag as cd

LEVELS = pytest.mark.parametrize("level", [0.8, 0.99])
CONFOUNDED = ["c -> x -> y", "c -> y"]
MEDIATED = ["c -> x -> m -> y", "c, x -> y"]
INSTRUMENTED = ["z, w -> x -> y", "x <-> y"]


def graph(edges):
    return cd.Graph(edges, treatment="x", outcome="y")


@pytest.fixture
def frame():
    c, z, w, u, *noise = np.random.default_rng(1).normal(size=(7, 200))
    x = c + 0.7 * (z + w) + u
    m = x + noise[0]
    return pd.DataFrame({"c": c, "z": z, "w": w, "x": x, "m": m, "y": x + m + c + u + noise[1]})


@LEVELS
@pytest.mark.parametrize(("errors", "cov_type"), [("classical", "nonrobust"), ("hc3", "HC3")])
def test_least_squares_agrees_with_statsmodels(frame, level, errors, cov_type):
    def peer(formula):
        return smf.ols(formula, frame).fit(cov_type=cov_type, use_t=True)

    fit = cd.estimate(graph(MEDIATED), frame, method="regression", errors=errors, level=level)
    assert fit.interval == pytest.approx(tuple(peer("y ~ x + c").conf_int(1 - level).loc["x"]))
    assert fit.naive_interval == pytest.approx(tuple(peer("y ~ x").conf_int(1 - level).loc["x"]))
    assert fit.interval == pytest.approx(tuple(fit.to_statsmodels().conf_int(1 - fit.level).loc["x"]))

    joint = cd.estimate(graph(MEDIATED), frame, ["x", "m"], method="regression", errors=errors, level=level)
    for name, ends in peer("y ~ x + m + c").conf_int(1 - level).loc[["x", "m"]].iterrows():
        assert joint.parts[name].interval == pytest.approx(tuple(ends))


@LEVELS
@pytest.mark.parametrize(("method", "peer"), [("logistic", smf.logit), ("poisson", smf.poisson)])
def test_a_glm_has_the_margins_error_and_a_t_quantile(frame, level, method, peer):
    frame["y"] = 1 * (np.random.default_rng(2).random(200) < expit(frame["x"]))
    fit = cd.estimate(graph(CONFOUNDED), frame, method=method, errors="classical", level=level)
    margins = peer("y ~ x + c", frame).fit(disp=0, tol=1e-12).get_margeff()
    wanted = stats.t.interval(level, 197, margins.margeff[0], margins.margeff_se[0])
    assert fit.interval == pytest.approx(wanted, rel=1e-6)


@LEVELS
@pytest.mark.parametrize("instruments", [["z"], ["z", "w"]])
def test_the_anderson_rubin_set_ends_where_its_test_rejects(frame, level, instruments):
    def p_value(effect):
        rest = frame.assign(rest=frame["y"] - effect * frame["x"])
        return smf.ols(f"rest ~ {' + '.join(instruments)}", rest).fit().f_pvalue

    fit = cd.estimate(
        graph(INSTRUMENTED), frame, method="iv", instrument=instruments, errors="classical", level=level
    )
    ends = [brentq(lambda b: p_value(b) - (1 - level), fit.value, fit.value + far) for far in (-50, 50)]
    assert fit.to_dict()["anderson_rubin"] == [pytest.approx(ends)]
    assert fit.to_dict()["wald_interval"] == pytest.approx(
        stats.t.interval(level, 198, fit.value, fit.std_error)
    )


@LEVELS
def test_an_indirect_effect(frame, level):
    channel = cd.estimate(graph(MEDIATED), frame, each=True, method="regression", level=level)["x"]
    for part in (channel.direct, channel.indirect):
        assert part.interval == pytest.approx(stats.t.interval(level, 196, part.value, part.std_error))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("paid_search", {}),
        ("paid_search", {"method": "spline"}),
        ("budget_feedback", {}),
        ("instrument", {"method": "iv"}),
        ("front_door", {"method": "frontdoor"}),
        ("loyalty", {}),
        ("loyalty", {"method": "propensity_matching"}),
    ],
)
def test_only_intervals_depend_on_it(root, name, options):
    model = cd.load_model(root / f"simulations/{name}.yaml")
    data = model.sample(300, seed=1)
    usual = cd.estimate(model, data, **options)
    narrow = cd.estimate(model, data, **options, level=0.8)
    same = ("value", "std_error", "naive", "errors", "model")
    assert [narrow.to_dict()[key] for key in same] == [usual.to_dict()[key] for key in same]
    for key in ("interval", "naive_interval"):
        low, high = getattr(narrow, key)
        assert getattr(usual, key)[0] < low < high < getattr(usual, key)[1]
    assert narrow.to_dict()["level"] == 0.8
    assert "80% interval" in str(narrow) and "95%" not in str(narrow)


@pytest.mark.parametrize("options", [{}, {"each": True}, {"outcome": ["m", "y"]}])
def test_pages_and_plots_name_it(frame, options):
    result = cd.estimate(graph(MEDIATED), frame, level=0.9, **options)
    page = result.full_report()
    forest = page.figures[0]
    shown = [page.headline, forest.title, forest.caption, *page.tables[0].columns, *page.notes]
    assert "90% low" in shown and "95%" not in " ".join(shown)
    assert "Effects with 90% intervals" in forest.svg()
    assert result.level == result.to_dict()["level"] == 0.9
