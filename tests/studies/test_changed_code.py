"""A folder never mixes the draws of two versions of a user's Python code."""

import linecache
import os
import runpy
import subprocess
import sys
import threading
from functools import partial
from types import ModuleType

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import causal_dag as cd
from causal_dag.studies.storage.digests import digest

SIMPLE = cd.Model({"x": "normal()", "y": "x + normal()"}, treatment="x", outcome="y")
# Each defines `f`, and holds one @ that stands for a number.
SOURCES = {
    "body": "def f(d): return @",
    "default": "K = @\ndef f(d, k=K): return k",
    "keyword default": "def f(d, *, k=@): return k",
    "global": "K = {'k': [@]}\ndef f(d): return [K[key] for key in 'k']",
    "global that it changes": "K = {'k': @}\ndef f(d):\n    K.update(n=1)\n    return K['k']",
    "global that a loop shadows": "k = @\ndef f(d): return [k for k in 'ab'], k",
    "closure": "def make(k): return lambda d: k\nf = make(@)",
    "helper": "def g(d): return g(d) if d else @\ndef f(d): return g(d)",
    "lambda beside another": "both = [lambda d: 1, lambda d: 2]\nf = both[@ - 1]",
    "attribute": "def f(d): return f.k\nf.k = @",
    "partial": "import functools\nf = functools.partial(round, ndigits=@)",
    "named partial": "from functools import *\nf = update_wrapper(partial(round, ndigits=@), round)",
    "cached helper": "import functools\n@functools.cache\ndef g(): return @\ndef f(d): return g()",
    "decorated": "def twice(g): return lambda d: 2 * g(d)\n@twice\ndef f(d): return @",
    "object": "class F:\n    def __call__(self, d): return self.k\nf = F()\nf.k = @",
    "base class": "class B:\n    def __call__(self, d): return @\nclass F(B): pass\nf = F()",
    "bound method": "class F:\n    def fit(self, d): return self.k\nit = F()\nit.k = @\nf = it.fit",
    "static method": "class F:\n    @staticmethod\n    def k(): return @\nf = lambda d: F.k()",
    "dataclass": (
        "import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass F:\n    k: int\n"
        "    def __call__(self, d): return self.k\nf = F(@)"
    ),
    "named tuple": "import typing\nclass K(typing.NamedTuple):\n    k: int = @\nf = lambda d: K().k",
    "enum": "import enum\nclass K(enum.Enum):\n    k = @\nf = lambda d: K.k.value",
    "array": "import numpy as np\nK = np.zeros(5000)\nK[2500] = @\nf = lambda d: np.sum(K)",
    "frame": "import pandas as pd\nK = pd.DataFrame({'a': ['x', 'y'], 'k': [0, @]})\nf = lambda d: K.k",
    "set": "K = {'a', 'b', 'c', @}\nf = lambda d: len(K)",
    "formula": "def g(x): return @\ndef f(d): return d.fit('y ~ g(x)')",
    "graph": "from causal_dag import Graph, estimate\nG = Graph('x[t-@] -> y')\nf = lambda d: estimate(G, d)",
    "model": "import causal_dag as cd\nM = cd.Model({'x': 'normal(@)'})\nf = lambda d: M.sample(3)",
    "import of a library": "def f(d):\n    from scipy import stats\n    import math\n    return @",
}


def filled(source, number):
    """Decorators keep their own @."""
    head, _, tail = source.rpartition("@")
    return f"{head}{number}{tail}"


@pytest.fixture
def load(write):
    """Save source as a script, run it, and return its `f`."""

    def load_script(source):
        linecache.clearcache()
        return runpy.run_path(write("mine.py", source))["f"]

    return load_script


@pytest.mark.parametrize("name", SOURCES)
def test_a_digest_follows_all_that_a_function_rests_on(load, name):
    first, again, other = (digest(load(filled(SOURCES[name], number))) for number in (1, 1, 2))
    assert first is not None and other is not None
    assert first == again != other


def test_a_digest_is_the_same_in_every_process(write):
    scripts = [str(write(f"s{k}.py", filled(source, 1))) for k, source in enumerate(SOURCES.values())]
    code = (
        "import runpy, sys\nfrom causal_dag.studies.storage.digests import digest\n"
        "print([digest(runpy.run_path(path)['f']) for path in sys.argv[1:]])"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code, *scripts], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1 and b"None" not in printed.pop()


def test_a_changed_function_is_refused(load, tmp_path):
    source = (
        "COLUMNS = ['x']\ndef inner(d):\n    return d[COLUMNS].sum().sum()\n"
        "def f(d, k=1):\n    return k * inner(d)"
    )

    def study(text):
        return cd.run_study(SIMPLE, 10, 3, estimators=[load(text)], out=tmp_path)

    assert study(source).draws.equals(
        study(source.replace(":\n", ':\n    # Why.\n    """What."""\n\n')).draws
    )
    for old, new in [("'x'", "'y'"), ("k=1", "k=2"), ("sum()", "mean()"), ("k *", "k +")]:
        with pytest.raises(cd.OptionError, match="the estimator 'f' changed"):
            study(source.replace(old, new))


def test_a_change_in_the_users_other_module_is_refused(load, tmp_path):
    mmm = ModuleType("mmm")
    mmm.__file__ = str(tmp_path / "mine.py")
    study = partial(
        cd.run_study, SIMPLE, 10, 3, estimators={"mine": lambda data: mmm.fit(data)}, out=tmp_path
    )
    mmm.fit = load("def f(data): return data.y.mean()")
    assert study().draws.equals(study().draws)
    mmm.fit = load("def f(data): return data.y.median()")
    with pytest.raises(cd.OptionError, match="the estimator 'mine' changed"):
        study()


def test_using_a_graph_or_a_model_does_not_change_it(tmp_path):
    model = cd.Model({"x": "normal()", "y": "x + normal()"}, treatment="x", outcome="y")
    estimators = {"mine": lambda data: cd.estimate(model, data, method="regression")}
    for replications in (2, 3):
        assert not cd.run_study(SIMPLE, 30, replications, estimators=estimators, out=tmp_path).notes


def test_a_file_edited_since_it_was_loaded_is_not_the_source(load, write, tmp_path):
    function = load("def f(d): return 1 + d.y.mean()")
    cd.run_study(SIMPLE, 10, 3, estimators=[function], out=tmp_path)
    write("mine.py", "def f(d): return 1 - d.y.mean() ")
    assert digest(function) is None
    with pytest.raises(cd.OptionError, match="Cannot tell whether the Python code of 'f' has changed"):
        cd.run_study(SIMPLE, 10, 5, estimators=[function], out=tmp_path)


def test_a_notebooks_cell_is_source(monkeypatch):
    def from_cell(source):
        monkeypatch.setitem(linecache.cache, "<cell>", (len(source), None, [source], "<cell>"))
        names = {}
        exec(compile(source, "<cell>", "exec"), names)
        return digest(names["f"])

    assert None is not from_cell("f = lambda d: 1") != from_cell("f = lambda d: 2")


def test_what_cannot_be_examined_has_no_digest(load, write, tmp_path, monkeypatch):
    lock = threading.Lock()
    assert digest(lambda data: lock) is None
    write("own_helpers.py", "K = 1")
    monkeypatch.syspath_prepend(tmp_path)
    assert digest(load("def f(d):\n    import own_helpers\n    return own_helpers.K")) is None
    assert None is not digest(len) != digest(np.mean) != digest(np.median)


def test_code_with_no_source_resumes_only_under_a_version(tmp_path):
    study = partial(cd.run_study, SIMPLE, 10, estimators={"mine": eval("lambda data: data.y.mean()")})
    assert "give version=" in study(3, out=tmp_path / "a").notes[0]
    with pytest.raises(cd.OptionError, match="cannot show whether the Python code of 'mine' has changed"):
        study(5, out=tmp_path / "a")
    assert len(cd.load_study(tmp_path / "a").draws) == 3
    assert not study(3, out=tmp_path / "b", version=1).notes
    assert study(5, out=tmp_path / "b", version="1").draws.equals(study(5).draws)
    for version, change in [(2, "changed from 1 to 2"), (None, "was removed")]:
        with pytest.raises(cd.OptionError, match=f"the version {change}"):
            study(6, out=tmp_path / "b", version=version)


def test_changed_learners_and_equations_are_refused(tmp_path):
    def study(penalty, slope):
        equations = {"z": "normal()", "x": "bernoulli(logistic(z))", "y": lambda x, z: slope * x + z}
        learner = make_pipeline(StandardScaler(), LogisticRegression(C=penalty))
        estimators = {"ipw": {"method": "ipw", "propensity_learner": learner, "folds": 2}}
        model = cd.Model(equations, treatment="x", outcome="y")
        return cd.run_study(model, 80, 2, estimators=estimators, out=tmp_path)

    assert study(1, 1).draws.equals(study(1, 1).draws)
    with pytest.raises(cd.OptionError, match="the estimator 'ipw' changed"):
        study(2, 1)
    with pytest.raises(cd.OptionError, match="the equation of 'y' changed"):
        study(1, 2)
