"""Plots have our look without any change to matplotlib's shared settings."""

from concurrent.futures import ThreadPoolExecutor

import matplotlib

from causal_dag.reporting.render.plots import plot_svg, themed_plot


def drawn(title="$a^$ and $b$"):
    with themed_plot(4, 3) as figure:
        axes = figure.subfigures(2)[0].subplots()
        axes.scatter([1, 2, 3], [0, 1, 2], s=[10, 20, 30], label=title)
        axes.plot([1, 2], [0, 1], "o")
        axes.bar([1], [1], hatch="//")
        axes.set_yticks([0, 1, 2], ["$x^$", "$y^$", "$z^$"])
        axes.set_title(title)
        axes.legend()
    return figure


def test_settings_stay_as_they_are_even_while_threads_draw():
    before = dict(matplotlib.rcParams.items())
    with themed_plot(4, 3):
        assert dict(matplotlib.rcParams.items()) == before
    with ThreadPoolExecutor(4) as pool:
        pictures = set(pool.map(lambda _: plot_svg(drawn()), range(4)))
    assert dict(matplotlib.rcParams.items()) == before
    assert len(pictures) == 1


def test_the_theme_is_on_the_figure_itself(tmp_path):
    figure = drawn()
    (axes,) = figure.axes
    assert axes.get_title("left") == "$a^$ and $b$"
    assert not axes.spines["top"].get_visible() and not axes.get_legend().get_frame_on()
    figure.savefig(tmp_path / "own.png")  # As mathematics, these labels would be a syntax error.
