"""The model that users hold: a structural causal model that can be sampled, and knows its true effects."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING

from causal_dag.graph.graph import Names
from causal_dag.graph.question import require_one_channel
from causal_dag.scm.interventions import Change, Periods
from causal_dag.simulation.arguments import whole_number
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.target import TargetOptions, find_target, naming_notes

if TYPE_CHECKING:
    import pandas as pd


class Model(StructuralModel):
    """A structural causal model: a graph with an equation for each node. It cannot be changed.

    Parameters
    ----------
    equations : mapping
        For each node an expression such as ``"2 * x + normal(0, 1)"``, a number, or a function whose
        arguments are named after nodes, parameters, ``t`` and ``rng``.
    parameters : mapping, optional
        Numbers that the equations use by name.
    graph : Graph, optional
        A graph that the equations must keep to. By default it follows from them.
    units : int, default 10
        The number of units in a panel.
    burn_in : int, optional
        The periods before the first row. By default, as many as feedback needs to forget its start.
    clusters : mapping, optional
        For rows in clusters, the levels from the outermost. Each has the number of clusters of the next
        level, or of rows, that one of its own holds: a number, an expression, or a list to take in turn.
    start : mapping, optional
        What nodes are before the first row: a number, or an expression of parameters and noise.
    study : StudyDesign, optional
        What `study` runs where its caller does not say. `load_model` reads it from the file.
    origin : Origin, optional
        The file and lines that errors name. `load_model` sets it.
    **settings
        The arguments of `Graph`, such as ``treatment``, ``outcome``, ``latent``, ``time`` and ``unit``.

    Attributes
    ----------
    graph : Graph
        The causal graph, without the edges into a node that an intervention sets.
    equations, parameters : dict
        As they were given.
    interventions : tuple of Intervention
        What `do` has changed, in order.
    expressions : dict
        Each equation as a tree.
    labels : dict
        The sorted labels of each node that has labels.
    counts : dict
        ``units`` and ``burn_in``, where they were given.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.Model({"x": "normal(0, 1)", "y": "2 * x + normal(0, 1)"}, treatment="x", outcome="y")
    >>> model.true_effect()
    2.0
    """

    def sample(self, n: int, seed: int | None = None, *, latent: bool = False) -> "pd.DataFrame":
        """Simulate a table. With the same seed, a smaller sample has the first noise of a larger one.

        Parameters
        ----------
        n : int
            The rows, or the periods of each unit of a panel.
        seed : int, optional
            Fixes every draw. By default a new one is picked.
        latent : bool, default False
            Whether to give the latent nodes too.

        Returns
        -------
        pandas.DataFrame
            A column for each node, after any time and unit columns. The seed is in ``.attrs["seed"]``.

        Examples
        --------
        >>> import causal_dag as cd
        >>> model = cd.Model({"u": "normal(0, 1)", "x": "u + normal(0, 1)", "y": "x + u"}, latent=["u"])
        >>> list(model.sample(100, seed=1))
        ['x', 'y']
        """
        from causal_dag.simulation.frames import sample_frame

        return sample_frame(self, n, seed, latent)

    def counterfactual(
        self, rows: "pd.DataFrame", /, *changes: Change, periods: Periods = None, **values: float | str
    ) -> "pd.DataFrame":
        """Work out what simulated rows would have been under interventions, with the same noise.

        Parameters
        ----------
        rows : pandas.DataFrame
            A result of this model's `sample`, or some of its rows and columns, unchanged.
        *changes, periods, **values
            The interventions, as for `do`.

        Returns
        -------
        pandas.DataFrame
            The same rows and columns, under the interventions.

        Examples
        --------
        >>> import causal_dag as cd
        >>> model = cd.Model({"x": "poisson(3)", "y": "2 * x + poisson(10)"})
        >>> best = model.sample(100, seed=1).nlargest(3, "y")
        >>> (model.counterfactual(best, "x += 1")["y"] - best["y"]).tolist()
        [2.0, 2.0, 2.0]
        """
        from causal_dag.simulation.frames import counterfactual_frame

        return counterfactual_frame(self, self.do(*changes, periods=periods, **values), rows)

    def true_effect(
        self,
        treatment: Names | None = None,
        outcome: str | None = None,
        effect: str = "total",
        *,
        horizon: int | None = None,
        estimand: str = "ate",
        n: int | None = None,
        mediator: Names | None = None,
        at: Mapping[str, float | str] | None = None,
        instrument: Names | None = None,
        population: str = "all",
    ) -> float:
        """Work out an effect from paired interventions on shared noise.

        A 0/1 treatment is compared at 1 and 0. For a numeric one, the effect is the average derivative.

        Parameters
        ----------
        treatment : str or list of str, optional
            The cause, or several. By default, the graph's.
        outcome : str, optional
            The effect's target. By default, the graph's.
        effect : str, default 'total'
            'natural_direct' is the pure direct effect, with the mediators as they are untreated, and
            'natural_indirect' is the rest of the total. 'total_natural_direct' and 'pure_natural_indirect'
            are the other split. 'controlled_direct' holds the mediators ``at`` stated values. 'direct' is
            'natural_direct' over the lags of the direct edge.
        horizon : int, optional
            Later periods to count. By default, the longest declared delay.
        estimand : {'ate', 'att', 'late'}, default 'ate'
            The average over all rows, over the treated, or over those whom an instrument moves.
        n : int, optional
            An effect that changes over time is averaged over the first ``n`` periods. By default, the
            largest size of the model's study.
        mediator : str or list of str, optional
            The mediators of a natural effect. By default, every node between treatment and outcome.
        at : mapping, optional
            The value at which a controlled direct effect holds each mediator.
        instrument : str or list of str, optional
            The instruments of a local effect. By default, the graph's first.
        population : {'all', 'selected'}, default 'all'
            Whether the rows count that selection or missing values leave out.

        Returns
        -------
        float
            The effect. It is exact in a linear model, and otherwise has a Monte Carlo error of under 0.1%,
            or whatever six million rows give.

        Examples
        --------
        >>> import causal_dag as cd
        >>> model = cd.Model({"x": "normal(0, 1)", "m": "3 * x", "y": "x + 2 * m + normal(0, 1)"})
        >>> model.true_effect("x", "y"), model.true_effect("x", "y", "direct")
        (7.0, 1.0)
        >>> model.true_effect("x", "y", "natural_indirect")
        6.0
        """
        from causal_dag.simulation.truth import true_effects

        options = TargetOptions.parse(
            {
                "treatment": treatment,
                "outcome": outcome,
                "effect": effect,
                "horizon": horizon,
                "estimand": estimand,
                "mediator": mediator,
                "at": at,
                "instrument": instrument,
                "population": population,
            }
        )
        target = find_target(self.untouched.graph, options)
        require_one_channel(self.graph, target.question.treatment)
        for note in naming_notes(self, target.question):
            logging.getLogger("causal_dag").warning("Note: %s", note)
        size = max(self.study.sizes) if n is None else whole_number(n, "The number of rows", 1)
        return true_effects(self, target, [size])[0].value

    def _settling_time(self) -> int | None:
        from causal_dag.simulation.burn_in import settling_time

        return settling_time(self)
