import subprocess
import sys

import pytest

import causal_dag as cd

GRAPH = "treatment: x\noutcome: y\nedges:\n  - z -> x -> y\n  - x <-> y\n"


def edges(model):
    return set(model.graph.to_dict()["edges"])


@pytest.mark.parametrize(
    ("equation", "message", "marked"),
    [
        ("2 * spnd", "Did you mean 'spend'", "spnd"),
        ("nromal(0, 1)", "Did you mean 'normal'", "nromal"),
        ("spend^2", "x**2", "^"),
        ("1 + 9**9**9", "not a finite number", "9**9**9"),
        ("__import__('os')", "function '__import__' is unknown", "__import__"),
        ("spend.real", "not allowed", "."),
        ("[spend]", "not allowed", "[spend]"),
        ("normal(0, -1)", "sd of normal() is -1", "normal(0, -1)"),
        ("spend[t+1]", "Count back", "t+1"),
        ("spend[t-1001]", "past the limit", "1001"),
        ("é + poisson()", "lacks its mean", "poisson()"),
        ("spend > 0 | é > 0", "'and' or 'or'", "0 | é"),
        ("spend & é == 1", "'and' or 'or'", "spend & é"),
        ("normal(5,000)", "thousands separator", "000"),
        ("min(spend,1,500)", "thousands separator", "1,500"),
        ("student_t(5, 12,500)", "thousands separator", "12,500"),
        ("spend * 10% + é", "Write 10% as 0.1", "%"),
        ("10% spend", "Write 10% as 0.1", "%"),
        ("spend(t-1)", "x[t-1]", "spend"),
        ("ln(spend)", "Did you mean 'log'", "ln"),
        ("(" * 101 + "1" + ")" * 101, "past the limit of 100", "("),
    ],
)
def test_a_bad_equation_is_marked_with_file_and_line(write, equation, message, marked):
    path = write("m.yaml", f'equations:\n  spend: normal()\n  é: 1\n  sales: "{equation}"\n')
    with pytest.raises(cd.CausalDagError) as caught:
        cd.load_model(path)
    first, text, marks = str(caught.value).split("\n")
    assert "m.yaml, line 4" in first and message in first
    assert text[marks.index("^") : len(marks)] == marked


@pytest.mark.parametrize(
    ("equation", "value"),
    [
        ("(x1 > 0) | (x1 > 9)", 1),
        ("(x1 & 0) == 0", 1),
        ("min(x1+1,500)", 8),
        ("min(9, x1,500)", 7),
        ("clip(x1,10,500)", 10),
        ("clip(x1, 0,500)", 7),
        ("x1%4 + 9 % 5 + 1e-01", 7.1),
    ],
)
def test_what_only_resembles_a_slip_is_read(equation, value):
    assert cd.Model({"x1": 7, "y": equation}).sample(1, 1)["y"][0] == value


def test_an_equation_may_be_written_for_period_t(write):
    model = cd.load_model(write("m.yaml", "equations:\n  x[t]: t\n  y[t]: x[t] + x[t-1]\n"))
    assert model.sample(3, 1)["y"].tolist() == [-1, 1, 3]


def test_a_study_section_may_be_typed_short(write):
    start = "parameters: {b: 1}\nequations: {x: b}\nstudy:\n  sizes: 52, 104\n  sweep:\n    b: 0, 0.5\n"
    for estimators in ("[spline]", "{spline: spline}"):
        study = cd.load_model(write("m.yaml", f"{start}  estimators: {estimators}")).study
        assert (study.sizes, study.sweep) == ((52, 104), {"b": (0, 0.5)})
        assert study.estimators == {"spline": {"method": "spline"}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("equations:\n  x: 1\n  x[t]: 2", "line 4: 'x' has two equations"),
        ("equations:\n  x: 1\n  x[t+1]: x", "line 4: 'x[t+1]' cannot have an equation"),
        ("equations:\n  x = 1", "no '='"),
        ("equations: {x: normal(0, 1)}", "line 2: A comma cuts the equation"),
        ("equations: {x: b}\nstudy:\n  sweep: {bb: [1]}", "line 4: The model has no parameter 'bb'"),
        ("equations: {x: b}\nstudy:\n  sweep: {b: [1,000, 2,000]}", "line 4: A comma splits a number"),
    ],
)
def test_slips_in_a_model_file_are_named(write, text, message):
    with pytest.raises(cd.CausalDagError) as caught:
        cd.load_model(write("m.yaml", f"parameters: {{b: 1}}\n{text}\n"))
    assert message in str(caught.value)


def test_a_regression_on_a_category_has_no_exact_figures():
    equations = {"g": "binomial(3, 0.2)", "x": "g + normal()", "y": "x + g + normal()"}
    model = cd.Model(equations, nodes={"g": {"type": "category"}}, treatment="x", outcome="y")
    assert cd.check(model, adjust=["g"]).exact is None and not cd.identify(model).ranked_sets
    assert cd.check(model, adjust=[]).exact.limit == pytest.approx(1 + 0.48 / 1.48)


def test_odd_names_and_long_sums_work():
    names = {"lambda": 1, "or": 2, "ﬁdélité": 4, "TV spend (€)": 8, "2024": 16}
    model = cd.Model({**names, "y": "lambda + or + ﬁdélité + `TV spend (€)` + `2024`" + " + 1" * 500})
    assert model.sample(2, 1)["y"].tolist() == [531, 531]


@pytest.mark.parametrize("equation", ["-" * 5000 + "1", "x*" * 5000 + "1", "1" * 5000, "1e999"])
def test_huge_expressions_are_refused(equation):
    with pytest.raises(cd.CausalDagError):
        cd.Model({"x": 1, "y": equation})


def test_edges_follow_from_the_equations():
    model = cd.Model({"x": "0.2 * y[t-1] + normal()", "y": "adstock(x[t-1], 0.5, 2) + ar1(0.5)"})
    assert edges(model) == {"x[t-3..t-1] -> y", "y[t-1] -> x", "y_noise -> y", "y_noise[t-1] -> y_noise"}
    assert model.graph.latent == {"y_noise"}


def test_a_shared_trend_is_a_confounder():
    model = cd.Model({"x": "0.1 * t + normal()", "y": "x + t"}, treatment="x", outcome="y")
    assert cd.identify(model).recommended == {"t"}


def test_a_declared_graph_limits_the_equations(write):
    write("g.yaml", GRAPH)
    text = "graph: g.yaml\nequations:\n  z: normal()\n  u: normal()\n  x: z + u\n  y: x + u{}\n"
    model = cd.load_model(write("m.yaml", text.format("")))
    data = model.sample(5, 1)
    assert list(data) == ["z", "x", "y"]
    assert (data.y - data.x).tolist() == pytest.approx((data.x - data.z).tolist())
    with pytest.raises(cd.ModelError, match=r"line 6: .* 'x\[t-1\] -> y'"):
        cd.load_model(write("m.yaml", text.format(" + x[t-1]")))
    with pytest.raises(cd.ModelError, match="line 4: 'u' has an equation, but is not in the graph"):
        cd.load_model(write("m.yaml", text.format("").replace("z: normal()", "z: u")))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("equations:\n  a: b\n  b: a\n", "line 3: These edges form a cycle"),
        ("outcome: salse\nequations:\n  sales: 1\n", "line 1: .*Did you mean 'sales'"),
        ("edges: [a -> b]\nequations:\n  a: 1\n", "'b' has no equation"),
        ("graph: m.yaml\nequations:\n  a: 1\n", "is a model"),
        ("equations:\n  a: 1\nstudy:\n  sizes: [0]\n", "line 4: A size is 0"),
        ("equations:\n  a: 1\nstudy:\n  size: [5]\n", "line 4: .*Did you mean 'sizes'"),
        ("edges: [a -> b]\n", "no equations"),
    ],
)
def test_faults_in_a_file(write, text, message):
    with pytest.raises(cd.CausalDagError, match=message):
        cd.load_model(write("m.yaml", text))


def test_loading_a_model_needs_no_numpy(root):
    code = "import sys, causal_dag as cd; cd.load_model(sys.argv[1]); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, root / "simulations/paid_search.yaml"], check=True)


def test_units_and_burn_in_are_keys_of_their_own(write):
    text = "unit: geo\nunits: 3\nburn_in: 4\nequations:\n  x: 0.5 + x[t-1]\n"
    model = cd.load_model(write("m.yaml", text))
    assert model.sample(2, 1).x.tolist() == [3.5, 4] * 3
    assert model.with_parameters(units=2, burn_in=0).sample(1, 1).x.tolist() == [1.5, 1.5]
    with pytest.raises(cd.OptionError, match="line 2: 'units' is 1"):
        cd.load_model(write("m.yaml", text.replace("units: 3", "units: 1")))
    with pytest.raises(cd.ModelError, match="goes beside 'parameters'"):
        cd.load_model(write("m.yaml", text.replace("units: 3", "parameters: {units: 3}")))
    assert cd.Model({"x": "units"}, {"units": 3}, unit="geo").sample(1, 1).x.tolist() == [3] * 10
