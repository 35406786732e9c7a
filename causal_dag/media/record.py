"""What sampling leaves behind. Every answer of a fit follows from it, so a file keeps only this."""

from collections.abc import Mapping
from dataclasses import dataclass

from causal_dag.fitting.model import FittedModel
from causal_dag.graph.graph import Graph
from causal_dag.media.holdout import Holdout
from causal_dag.media.options import WindowOptions
from causal_dag.media.returns import ReturnDraws
from causal_dag.media.rows import Window
from causal_dag.numerics.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class FitRecord:
    graph: Graph
    model: FittedModel
    return_draws: Mapping[str, ReturnDraws]
    from_media: Floats  # The money that all identified channels bring together, of shape (draws, chains).
    holdout: Holdout | None
    level: float
    seed: int

    @property
    def whole_table(self) -> Window:
        return Window.of(self.model.table.dataset, self.model.grid, WindowOptions())
