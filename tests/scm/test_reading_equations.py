"""Reading a model changes nothing in the process, and loads nothing heavy."""

import subprocess
import sys
import warnings

import pytest

import causal_dag as cd
from causal_dag.graph.details import Adstock


@pytest.mark.parametrize("tight", ["1if x>2else 0", "x>1and x<4", "x<1.or x>3", "2e0if x>0.5else.5"])
def test_a_number_may_touch_a_keyword_with_no_warning_and_no_filter(tight, monkeypatch):
    spaced = tight
    for word in ("if", "else", "and", "or"):
        spaced = spaced.replace(word, f" {word} ")
    with warnings.catch_warnings(record=True, action="always") as caught, monkeypatch.context() as patch:
        patch.delattr(warnings, "catch_warnings")
        model = cd.Model({"x": "poisson(3)", "tight": tight, "spaced": spaced})
    assert not caught
    assert model.expressions["tight"] == model.expressions["spaced"]


def test_a_model_with_curves_is_built_without_numpy():
    program = (
        "import sys, causal_dag as cd\n"
        "model = cd.Model({'tv': 'gamma(2)', 'sales': 'hill(adstock(tv, 0.5), 2)'})\n"
        "model.with_parameters(burn_in=3).do('tv *= 2')\n"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(("decay", "max_lag"), [(0, 0), (0.01, 0), (0.1, 1), (0.11, 2), (0.5, 6), (0.9, 43)])
def test_the_default_window_holds_99_percent(decay, max_lag):
    assert Adstock(decay).reach == max_lag
