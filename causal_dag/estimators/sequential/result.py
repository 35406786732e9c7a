"""What ``fit`` returns for a graph with no channels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from causal_dag.core.results import Result
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import make_plan
from causal_dag.estimators.result import Estimate, estimate_once
from causal_dag.estimators.sequential.choice import with_g_method
from causal_dag.graph.graph import Graph
from causal_dag.tables.dataset import Dataset

Scenario = str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]

_ONLY_WITH_CHANNELS = frozenset(
    [
        "carry_over",
        "checks",
        "compare",
        "contributions",
        "draws",
        "experiments",
        "joint_roas",
        "plot",
        "predict",
        "response_curves",
        "returns",
        "roas",
        "save",
        "scale",
        "summary",
        "to_arviz",
    ]
)


class _NeedsChannelsError(OptionError, AttributeError):
    """An AttributeError too, so that ``hasattr`` still answers."""


@dataclass(frozen=True, repr=False, eq=False)
class GraphFit(Result):
    """A graph and its table, which answer any intervention by the g-formula.

    It prints the effect of the graph's own treatments.

    Attributes
    ----------
    graph : Graph
    dataset : Dataset
        The columns that were read.
    level : float
        That of the intervals.
    estimate : Estimate
        The joint effect of the graph's treatments.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/feedback.yaml")
    >>> fitted = cd.fit(model, model.sample(4000, seed=1))
    >>> both = fitted.effect("first_offer = 1, second_offer = 1", "first_offer = 0, second_offer = 0")
    >>> both.interval[0] < 5 < both.interval[1]
    True
    """

    presented_by = "estimates.graph_fit"

    graph: Graph
    dataset: Dataset
    level: float

    @cached_property
    def estimate(self) -> Estimate:
        """The joint effect of the graph's treatments."""
        return self._estimate(EstimateOptions(method="g_formula", level=self.level))

    def effect(
        self,
        scenario: Scenario,
        against: Scenario = (),
        *,
        level: float | None = None,
        method: str = "g_formula",
        degree: int | None = None,
    ) -> Estimate:
        """Give the outcome's mean change in a row of the table under an intervention.

        Parameters
        ----------
        scenario : str, mapping or list of them
            Values, labels or rules for measured nodes, such as ``"a0 = 1"``, ``"a1 = l1 > 0"`` or
            ``"dose *= 1.1"``. What they affect follows, later treatments included.
        against : str, mapping or list of them, optional
            Another scenario to compare with. By default it is the table as it was.
        level : float, optional
            That of the interval. By default, the fit's.
        method : {'g_formula', 'msm'}
            The marginal structural model is a second opinion, for fixed values of 0/1 treatments.
        degree : int, optional
            The highest degree of the curves and products; 1 for straight lines.

        Returns
        -------
        Estimate
            A ``value`` and an ``interval``, in the units of the outcome.
        """
        given = {"scenario": scenario, "against": against, "method": method, "degree": degree}
        options = EstimateOptions.parse({**given, "level": self.level if level is None else level})
        if not options.scenario:
            raise OptionError("The scenario is empty.", "Write it as in 'x = 1'.")
        return self._estimate(with_g_method(self.graph, options))

    if not TYPE_CHECKING:  # A type checker should still reject these names.

        def __getattr__(self, name: str) -> Any:
            if name in _ONLY_WITH_CHANNELS:
                raise _NeedsChannelsError(
                    f"'{name}' is for a fit with channels, and this graph has none.",
                    "Use 'effect', 'estimate' or 'save_report', or list the graph's 'channels'.",
                )
            return object.__getattribute__(self, name)

    def _estimate(self, options: EstimateOptions) -> Estimate:
        graph = self.graph
        data = self.dataset
        unread = set(graph.nodes) - graph.latent - graph.selected
        unread -= {*data.columns, *data.members}
        plan = make_plan(
            graph,
            options,
            is_series=False,
            is_panel=data.unit is not None,
            absent=frozenset(unread),
        )
        for name in sorted(unread.intersection(plan.variables)):
            raise DataError(f"The table has no column for '{name}'.")
        return estimate_once(plan, data)
