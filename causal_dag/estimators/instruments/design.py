"""The design of a method that goes through instruments or mediators."""

from causal_dag.estimators.design import Design
from causal_dag.estimators.planning import Plan
from causal_dag.graph.notation import Term
from causal_dag.numerics.matrix import Matrix
from causal_dag.tables.dataset import Dataset


class RouteDesign(Design):
    """The route's terms count among the controls, so that every stage has the same rows."""

    def __init__(self, plan: Plan, dataset: Dataset) -> None:
        super().__init__(plan, dataset, (*plan.controls, *plan.added_lags, *plan.route))
        self.require_enough_rows()

    def stage(self, chunk: Dataset, *terms: Term) -> Matrix:
        """The controls proper, and then these terms, of which the last is explained by the rest."""
        controls = [term for term in self.controls if term not in self.plan.route]
        return self.stack(chunk, self.features(chunk, (*controls, *terms)))
