"""What ``fit`` returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.results import Plottable
from causal_dag.core.words import listing
from causal_dag.errors import NotIdentifiedError, OptionError
from causal_dag.fitting.equation import only_column
from causal_dag.fitting.model import FittedModel
from causal_dag.graph.graph import Graph
from causal_dag.media.returns import ChannelReturn, PosteriorEstimate, scaled
from causal_dag.numerics.arrays import Floats
from causal_dag.scm.interventions import Change, Intervention, read_interventions

if TYPE_CHECKING:
    import pandas as pd

Scenario = Change | Iterable[Change]


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Plottable, HasNotes):
    """A graph's equations, fitted to a table.

    Attributes
    ----------
    roas : mapping of str to ChannelReturn
        Each channel's ``average`` and ``marginal`` return, its ``status`` and its ``from_data``.
    joint_roas : mapping of tuple of str to PosteriorEstimate
        The average return of each group of channels that the table can hardly tell apart.
    summary : DataFrame
        The returns, with a row for each channel.
    level, draws, seed
        The settings of the fit.
    notes : tuple of str
        What else a reader should know.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("docs/examples/media_model.yaml")
    >>> fitted = cd.fit(model, model.sample(104, seed=1), draws=200)
    >>> fitted.effect("tv *= 1.1").value > 0
    True
    >>> list(fitted.contributions().columns)
    ['baseline', 'tv', 'social', 'search']
    """

    presented_by = "media.fit"

    graph: Graph
    roas: Mapping[str, ChannelReturn]
    joint_roas: Mapping[tuple[str, ...], PosteriorEstimate]
    level: float
    draws: int
    seed: int
    model: FittedModel
    coded_notes: tuple[Note, ...]

    @property
    def summary(self) -> "pd.DataFrame":
        """The returns, with a row for each channel."""
        import pandas as pd

        rows = {}
        for channel, each in self.roas.items():
            row: dict[str, object] = {"spend": each.spend}
            for name, estimate in (("average", each.average), ("marginal", each.marginal)):
                low, high = estimate.interval
                row |= {name: estimate.value, f"{name}_low": low, f"{name}_high": high}
            rows[channel] = row | {"from_data": each.from_data, "status": each.status}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("channel")

    def effect(self, scenario: Scenario, against: Scenario = ()) -> PosteriorEstimate:
        """Give the outcome's mean change in a row of the table under an intervention.

        Parameters
        ----------
        scenario : str, mapping or list of them
            Changes to identified channels or modelled mediators, such as ``"tv *= 1.1"`` or
            ``"tv[10..20] = 0"``. They act on a channel's own column, and periods count from 0.
        against : str, mapping or list of them, optional
            Another scenario to compare with. By default it is the table as it was.

        Returns
        -------
        PosteriorEstimate
            In the units of the outcome.
        """
        weights = np.full(self.model.table.dataset.rows, 1 / self.model.table.dataset.rows)
        first = self.model.total_change(self._interventions(scenario), weights)
        second = self.model.total_change(self._interventions(against), weights)
        return PosteriorEstimate.of(first - second, self.level)

    def contributions(self) -> "pd.DataFrame":
        """Split each row's outcome among the identified channels and the rest.

        A channel's part is the posterior mean of what is lost without it, once the channels that drive it are
        gone. So what passes from one channel through another counts once, for the first.

        Returns
        -------
        DataFrame
            Indexed by any unit and by period, in the units of the outcome. The first column, ``baseline``,
            holds the noise and any channel that is not identified, so that each row sums to the outcome.
        """
        import pandas as pd

        parts = {}
        for channel in self._identified:
            drivers = [off for other in self._drivers(channel) for off in scaled(other, 0.0)]
            parts[channel] = self._mean_change(drivers) - self._mean_change([*drivers, *scaled(channel, 0.0)])
        outcome = only_column(self.model.table, self.graph.outcome or "")
        rest = "baseline" if "baseline" not in parts else "baseline (no channel)"
        dataset = self.model.table.dataset
        grid = self.model.grid
        keys = {dataset.time_column or "period": grid.period if dataset.dates is None else dataset.dates}
        if dataset.unit is not None:
            keys = {dataset.unit_column or "unit": np.array(dataset.unit_labels)[dataset.unit], **keys}
        index = pd.DataFrame(keys).set_index(list(keys)).index
        return pd.DataFrame({rest: outcome - sum(parts.values()), **parts}, index=index)

    @property
    def _identified(self) -> list[str]:
        return [channel for channel, each in self.roas.items() if each.status == "identified"]

    def _drivers(self, channel: str) -> list[str]:
        """The channels whose effects reach this one's spend."""
        upstream = {channel}
        for each in reversed(self.model.equations):
            if each.specification.outcome in upstream:
                upstream.update(each.specification.causes)
        return [other for other in self._identified if other in upstream - {channel}]

    def _mean_change(self, interventions: list[Intervention]) -> Floats:
        if not interventions:
            return np.zeros(self.model.table.dataset.rows)
        return np.asarray(sum(chunk.sum(axis=0) for chunk in self.model.changes(interventions)) / self.draws)

    def _interventions(self, scenario: Scenario) -> list[Intervention]:
        changes = [scenario] if isinstance(scenario, str | Mapping) else scenario
        read = [each for one in changes for each in read_interventions(one, None, self.graph.nodes, {}, ())]
        periods = self.model.grid.shape[1]
        for each in read:
            if each.node in self.roas and each.node not in self._identified:
                raise NotIdentifiedError(f"The effect of '{each.node}' is not identified.")
            if each.node not in self.model.causes:
                raise OptionError(
                    f"The fit gives no effect of '{each.node}'.",
                    f"Change {listing(self.model.causes, 'or')}; or use estimate for another node.",
                )
            if each.periods is not None and each.periods.stop > periods:
                raise OptionError(f"'{each}' reaches past the table, whose last period is {periods - 1}.")
        return read
