"""What each tool's module is given, and what it declares.

Names and numbers go into settings.json. The script beside it is the same for everyone, and only reads them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from causal_dag.core.notes import Note
from causal_dag.fitting.grid import Grid
from causal_dag.graph.experiments import Experiment
from causal_dag.interop.mmm.columns import Columns
from causal_dag.interop.mmm.joint_model import JointModel
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.tables.media import MediaTable

Settings = dict[str, Any]


@dataclass(frozen=True)
class ToolTable:
    """The table, on a grid with no gap. Unless marked, an array has the shape (units, periods)."""

    media: MediaTable  # With every period, and with exposure as the user gave it.
    grid: Grid
    first_fitted: int  # Earlier periods only supply lags.
    dates: NDArray[Any]  # Shape (periods,), as exported.
    size: Floats  # Shape (units,).
    exposure_factors: dict[str, Floats]  # By channel, of shape (units,): exported over given exposure.
    controls: dict[str, Floats] = field(default_factory=dict)  # By exported name.

    @property
    def fitted(self) -> Mask:
        return np.broadcast_to(np.arange(self.grid.shape[1]) >= self.first_fitted, self.grid.shape)

    def cells(self, node: str) -> Floats:
        return self.grid.cells(self.media.columns[node][node])

    def spend(self, channel: str) -> Floats:
        """Its own column, for a treatment that is no channel of the graph."""
        spend = self.media.spend
        return self.grid.cells(spend[channel]) if channel in spend else self.cells(channel)

    def exported(self, channel: str, exposure: Floats) -> Floats:
        return exposure * self.exposure_factors[channel][:, None]


@dataclass(frozen=True)
class Handover:
    model: JointModel
    columns: Columns
    is_revenue: bool
    experiments: tuple[Experiment, ...]  # Those that this model can be held to.
    table: ToolTable | None


@dataclass(frozen=True)
class Tool:
    title: str
    script_name: str
    script: str
    set_up: Callable[[Handover], tuple[Settings, list[Note]]]
    reserved: re.Pattern[str] = re.compile(r"(?!)")  # Names that it takes for columns of its own.
    is_normalised: bool = True  # Whether the weights of its adstock add up to one.
    takes_panels: bool = True
    needs_population: bool = False
    has_media_only_rows: bool = False  # Whether the warm-up's other cells are left empty.
    # Given the days between periods, whether it accepts them. None: it takes any times, even of day.
    takes_steps: Callable[[Floats], bool] | None = None
    step_names: str = ""  # Those that it takes, where a table with another step is refused.
    # Why it would refuse or misread these values of the outcome, or None.
    outcome_fault: Callable[[Floats], str | None] = lambda _: None
    needs_varying_spend: bool = False
