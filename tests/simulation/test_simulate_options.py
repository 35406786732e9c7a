"""`simulate` takes its options alike in Python and in the shell, and names them as they are typed."""

import pickle

import numpy as np
import pytest

import causal_dag as cd

TEXT = "parameters: {roas: 2}\nequations:\n  x: 0.5 * x[t-1] + normal()\n  y: roas * x\n"


@pytest.fixture
def path(write):
    return write("m.yaml", TEXT)


@pytest.mark.parametrize("n", [10, 10.0, np.int64(10), np.float64(10)])
def test_any_whole_number_is_a_size(path, n):
    assert cd.simulate(path, n, 1).equals(cd.load_model(path).sample(10, 1))


@pytest.mark.parametrize("do", ["x=3", {"x": 3}, ["x=1", "x+=2"], ({"x": 1}, "x*=3")])
def test_interventions_come_alone_or_in_order(path, do):
    assert set(cd.simulate(path, 5, do=do, parameters={"roas": 4})["y"]) == {12}


@pytest.mark.parametrize("given", [{"n": 0}, {"n": 2.5}, {"n": True}, {"seed": -1}, {"do": 3}])
def test_a_bad_value_is_refused_by_name(path, given):
    with pytest.raises(cd.OptionError, match=f"{next(iter(given))}= must be"):
        cd.simulate(path, **given)


def test_advice_is_spelt_for_where_it_is_read(path, run):
    assert "use --set" in run("simulate", path, "--do", "roas=1").err
    assert "use --do" in run("simulate", path, "--set", "x=1").err
    with pytest.raises(cd.OptionError, match="use parameters="):
        cd.simulate(path, do="roas=1")


def test_a_model_that_has_been_sampled_can_be_pickled(path):
    model = cd.load_model(path).do("y += 1")
    rows = model.sample(20, 1)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.sample(20, 1).equals(rows)
    with pytest.raises(AttributeError, match="cannot be changed"):
        copy.parameters = {}
