"""What ``fit`` returns."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from causal_dag.core.notes import HasNotes, Note
from causal_dag.core.options.kinds import File, Number, as_list
from causal_dag.core.options.level import LevelOption
from causal_dag.core.output import PathLike
from causal_dag.core.results import Plottable, presenter, saved
from causal_dag.errors import DataError, located, require_choice
from causal_dag.estimators.curves.experiments import experiment_notes
from causal_dag.fitting.equation import only_column
from causal_dag.media import curves
from causal_dag.media.analysis import structure_notes
from causal_dag.media.cautions import channel_notes
from causal_dag.media.checks import (
    Check,
    baseline_checks,
    convergence_check,
    holdout_check,
    prior_checks,
    residual_checks,
)
from causal_dag.media.comparison import FitComparison, compare_fits
from causal_dag.media.contributions import channel_parts
from causal_dag.media.experiments import ExperimentResult, experiment_checks, experiment_results
from causal_dag.media.new_rows import inputs, overlaid, unused_amounts
from causal_dag.media.options import PLOT_KINDS, WindowOptions, require_holdout_for
from causal_dag.media.prediction import Targets, predict
from causal_dag.media.record import FitRecord
from causal_dag.media.returns import ChannelReturn, PosteriorEstimate, joint_returns, spend_in
from causal_dag.media.rows import Window, row_index
from causal_dag.media.scenarios import Changes, Effect, read_scenario
from causal_dag.media.window_returns import Returns, returns_frame, window_returns
from causal_dag.numerics.arrays import Floats
from causal_dag.tables.media import MediaTable
from causal_dag.tables.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Units = str | Iterable[object] | None
# From new rows, how to read them, the nodes to look for, and whether to read any spend and size.
RowReader = Callable[[object, ReadOptions, Set[str], bool], MediaTable]
_MULTIPLE = Number("of 0 or more", lambda multiple: multiple >= 0)


@dataclass(frozen=True, repr=False, eq=False)
class Fit(FitRecord, Plottable, HasNotes):
    """A graph's equations, fitted to a table.

    Attributes
    ----------
    roas : mapping of str to ChannelReturn
        Each channel's ``average`` and ``marginal`` return, its ``status`` and its ``from_data``.
    joint_roas : mapping of tuple of str to PosteriorEstimate
        The average return of each group of channels that the table can hardly tell apart.
    summary : DataFrame
        The returns, with a row for each channel.
    experiments : tuple of ExperimentResult
        Each of the graph's, beside what the table alone and the fit make of it.
    scale : ScaleChoice
        Whether effects add up on the outcome's level, on its logarithm, or between.
    checks : mapping of str to Check
        Those of ``convergence``, the ``baseline``, and the residuals' ``persistence``, ``outliers`` and
        ``misfit``; and of any declared ``prior``, ``experiments`` and ``holdout``.
    holdout : Holdout or None
        The error on periods that were held out, if that was asked for.
    level, draws, seed
        The settings of the fit.
    notes : tuple of str
        What else a reader should know.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("docs/examples/media_model.yaml")
    >>> rows = model.sample(108, seed=1)
    >>> fitted = cd.fit(model, rows[:104], draws=200)
    >>> fitted.effect("tv *= 1.1").value > 0
    True
    >>> list(fitted.contributions().columns)
    ['baseline', 'tv', 'social', 'search']
    >>> fitted.predict(rows[104:]).shape
    (4, 3)
    """

    presented_by = "media.fit"

    read_rows: RowReader

    @property
    def draws(self) -> int:
        return self.model.draws

    @cached_property
    def roas(self) -> Mapping[str, ChannelReturn]:
        return {channel: each.summary(self.level) for channel, each in self.return_draws.items()}

    @cached_property
    def joint_roas(self) -> Mapping[tuple[str, ...], PosteriorEstimate]:
        return joint_returns(self.model, self.return_draws, self.level)

    @property
    def summary(self) -> "pd.DataFrame":
        """The returns, with a row for each channel."""
        return returns_frame(self.roas)

    @cached_property
    def experiments(self) -> tuple[ExperimentResult, ...]:
        return experiment_results(self)

    @property
    def scale(self) -> curves.ScaleChoice:
        return curves.ScaleChoice.of(self.model.equations[-1], self.level)

    @cached_property
    def checks(self) -> Mapping[str, Check]:
        found = {"convergence": convergence_check(self.roas)}
        found.update(baseline_checks(self.model, self.from_media))
        found.update(prior_checks(self.graph, self.return_draws))
        found.update(experiment_checks(self))
        found.update(residual_checks(self.model))
        return found if self.holdout is None else found | {"holdout": holdout_check(self.holdout)}

    @cached_property
    def coded_notes(self) -> tuple[Note, ...]:
        return (
            *self.graph.coded_notes,
            *(each.warning for each in self.checks.values() if each.warning),
            *experiment_notes(self.graph, self.model, self.graph.channels),
            *channel_notes(self, self._identified),
            *structure_notes(self.graph, self.model),
            *self.model.table.dataset.notes,
        )

    def returns(
        self,
        start: object = None,
        end: object = None,
        *,
        units: Units = None,
        level: float | None = None,
    ) -> Returns:
        """Give each channel's return on what it spent in some periods and units.

        That spend's later effects count too, as far as the table goes.

        Parameters
        ----------
        start, end : date, str or int, optional
            The first and the last period of the spend, as the table's time column has them. A month, a
            quarter or a year counts whole.
        units : str or list, optional
            The units in which it was spent. By default, all.
        level : float, optional
            That of the intervals. By default, the fit's.

        Returns
        -------
        Returns
            With ``roas`` and ``summary``, as for the whole table.
        """
        window = self._window(start, end, units)
        notes = (note for note in self.coded_notes if note != self.checks["convergence"].warning)
        return window_returns(self, window, self._level(level), notes)

    def effect(self, scenario: Changes, against: Changes = (), *, level: float | None = None) -> Effect:
        """Give the outcome's mean change in a row of the table under an intervention.

        Parameters
        ----------
        scenario : str, mapping or list of them
            Changes to identified channels or modelled mediators, such as ``"tv *= 1.1"`` or
            ``"tv[2023-01..2023-03] = 0"``. They act on a channel's own column. Whole numbers, as in
            ``tv[10..20]``, count periods from 0.
        against : str, mapping or list of them, optional
            Another scenario to compare with. By default it is the table as it was.
        level : float, optional
            That of the interval. By default, the fit's.

        Returns
        -------
        Effect
            A ``value`` and an ``interval``, in the units of the outcome, which ``measured_in`` names.
        """
        level = self._level(level)
        weights = np.full(self.model.table.dataset.rows, 1 / self.model.table.dataset.rows)
        scenarios = [read_scenario(self, each) for each in (scenario, against)]
        first, second = self.model.total_changes(scenarios, weights)
        change = PosteriorEstimate.of(first - second, level)
        return Effect(change.value, change.interval, measured_in=self.graph.outcome or "")

    def response_curves(
        self,
        multiples: Iterable[float] = curves.MULTIPLES,
        *,
        start: object = None,
        end: object = None,
        units: Units = None,
        level: float | None = None,
    ) -> "pd.DataFrame":
        """Give the money that each identified channel would bring if it spent less or more.

        Parameters
        ----------
        multiples : list of float, optional
            Of the channel's spend in every row. At 1, it is today's. By default they run from 0 to 2.
        start, end, units : optional
            Only scale the spend in these periods and units, as for `returns`.
        level : float, optional
            That of the intervals. By default, the fit's.

        Returns
        -------
        DataFrame
            Indexed by channel and multiple. It has the ``spend`` over those rows, and what that brings
            against no spend: a ``value``, from ``low`` to ``high``. The name of the columns' axis says what
            that is measured in: ``money`` where the graph gives a value, and otherwise the outcome.
        """
        import pandas as pd

        factors = [_MULTIPLE.parse("multiples", each) for each in as_list(multiples)]
        channels = self._identified
        window = self._window(start, end, units)
        figures = curves.response_curves(self.model, channels, factors, self._level(level), window)
        index = pd.MultiIndex.from_product([channels, factors], names=["channel", "multiple"])
        frame = pd.DataFrame(figures.reshape(3, -1).T, index, ["value", "low", "high"])
        spend = [spend_in(self.model, channel, window) for channel in channels]
        frame.insert(0, "spend", np.outer(spend, factors).ravel())
        outcome = self.graph.outcome or ""
        return frame.rename_axis(columns=outcome if self.graph.details(outcome).value is None else "money")

    def carry_over(self, *, level: float | None = None) -> dict[str, dict[str, curves.CarryOver]]:
        """Give how long each identified channel goes on acting.

        Parameters
        ----------
        level : float, optional
            That of the intervals. By default, the fit's.

        Returns
        -------
        dict
            By channel, and then by the outcome or the mediator that it acts on. Each entry has the share
            that acts ``at_once``, the ``mean_lag``, and the ``duration`` in which 90% has acted.
        """
        level = self._level(level)
        return {channel: curves.carry_over(self.model, channel, level) for channel in self._identified}

    def contributions(
        self, *, start: object = None, end: object = None, units: Units = None
    ) -> "pd.DataFrame":
        """Split each row's outcome among the identified channels and the rest.

        A channel's part is the posterior mean of what is lost without it, once the channels that drive it are
        gone. So what passes from one channel through another counts once, for the first.

        Parameters
        ----------
        start, end, units : optional
            Only give the rows of these periods and units, as for `returns`.

        Returns
        -------
        DataFrame
            Indexed by any unit and by period, in the units of the outcome, which names the columns' axis.
            The first column, ``baseline``, holds the noise, so that each row sums to the outcome. It also
            holds any channel that is not identified, and is then named as in ``baseline + tv``.
        """
        import pandas as pd

        parts = self._parts
        outcome = only_column(self.model.table, self.graph.outcome or "")
        rest = " + ".join(["baseline", *(channel for channel in self.roas if channel not in parts)])
        rest += " (no channel)" if rest in parts else ""
        index = row_index(self.model.table.dataset)
        frame = pd.DataFrame({rest: outcome - sum(parts.values()), **parts}, index=index, copy=True)
        return frame[self._window(start, end, units).rows].rename_axis(columns=self.graph.outcome)

    def predict(self, rows: object = None, *, level: float | None = None, **reading: Any) -> "pd.DataFrame":
        """Predict the outcome in the table's own periods, or in those that follow.

        The fitted table's spend carries over into the rows. The intervals include the noise.

        Parameters
        ----------
        rows : DataFrame or path, optional
            The time, any unit, the channels and the controls. A mediator with no column follows from its own
            equation. Future periods must go on from the table's end. By default, the fitted rows.
            A changed size, or a spend that does not follow its exposure, changes nothing and gets a warning.
        level : float, optional
            That of the intervals. By default, the fit's.
        **reading
            How to read the rows, as for `fit`: ``date_order``, ``decimal``, ``sheet`` and so on.

        Returns
        -------
        DataFrame
            In the order of the rows, and indexed by any unit and by period: a ``value``, from ``low`` to
            ``high``.
        """
        import pandas as pd

        level = self._level(level)
        options = ReadOptions.parse(reading)
        model = self.model
        dataset = model.table.dataset
        targets = Targets(model.table, model.grid, np.arange(dataset.rows), followed=())
        if rows is not None:
            new = self._new_rows(rows, options, with_amounts=False)
            with located(rows if isinstance(rows, str | os.PathLike) else None):
                targets = overlaid(self.graph, model, new)
            dataset = new.dataset
            for note in self._unused_amounts(rows, options):
                warnings.warn(str(note), stacklevel=2)
        figures = predict(model, targets, level, self.seed)
        frame = pd.DataFrame(figures.T, row_index(dataset), ["value", "low", "high"])
        if rows is None or dataset.source_rows is None:
            return frame
        return frame.iloc[np.argsort(dataset.source_rows, kind="stable")]

    def compare(self, old: "Fit | PathLike", *, level: float | None = None) -> FitComparison:
        """Tell which returns moved beyond chance since an older fit, and what had changed.

        Parameters
        ----------
        old : Fit, str or path
            The older fit, or its file.
        level : float, optional
            That of the intervals and of the test. By default, this fit's.

        Returns
        -------
        FitComparison
            With the channels that ``moved``, and whether the data, the graph or the experiments ``changed``.
        """
        from causal_dag.media.fit_file import read_fit

        record = old if isinstance(old, FitRecord) else read_fit(File().parse("old", old))
        return compare_fits(record, self, self._level(level))

    def plot(
        self,
        path: PathLike | None = None,
        kind: str = "returns",
        *,
        start: object = None,
        end: object = None,
        units: Units = None,
    ) -> "Figure":
        """Draw the fit.

        Parameters
        ----------
        path : str or path, optional
            A ``.png``, ``.svg`` or ``.pdf`` file in which to save the picture too.
        kind : {'returns', 'curves', 'contributions', 'shares', 'fitted', 'holdout'}
            The ranked returns, the response curves, the contributions by period, the shares of spend and of
            effect, the fitted and the actual outcome with the residuals, or the held-out periods.
        start, end, units : optional
            Only draw these periods and units, as for `returns`.

        Returns
        -------
        matplotlib.figure.Figure
        """
        require_choice("kind of plot", kind, PLOT_KINDS)
        window = self._window(start, end, units)
        require_holdout_for(kind, self.holdout is not None, not window.is_whole)
        return saved(presenter(self.presented_by).plot(self, kind, window), path)

    def save(self, path: PathLike) -> None:
        """Write the fit, with its graph and its table, to a file that `load_fit` opens.

        Parameters
        ----------
        path : str or path
            Any name, such as ``q3.fit``.
        """
        from causal_dag.media.fit_file import write_fit

        write_fit(self, path)

    def to_arviz(self) -> Any:
        """Hand the draws to ArviZ, which is an optional extra.

        Returns
        -------
        arviz.InferenceData, or xarray.DataTree from ArviZ 1.0 on
            The posterior has the identified channels' returns, and each equation's curves and noise. A
            mediator's name leads those of its equation. NaN stands where a curve's family lacks a parameter.
        """
        from causal_dag.media.inference_data import inference_data

        return inference_data(self)

    @property
    def _identified(self) -> list[str]:
        return [channel for channel, each in self.return_draws.items() if each.is_identified]

    @cached_property
    def _parts(self) -> dict[str, Floats]:
        return channel_parts(self.model, self._identified)

    def _level(self, level: float | None) -> float:
        return self.level if level is None else LevelOption.parse({"level": level}).level

    def _window(self, start: object, end: object, units: Units) -> Window:
        options = WindowOptions.parse({"start": start, "end": end, "units": units})
        return Window.of(self.model.table.dataset, self.model.grid, options)

    def _unused_amounts(self, rows: object, options: ReadOptions) -> list[Note]:
        if not self.graph.amount_headers:
            return []
        try:
            new = self._new_rows(rows, options, with_amounts=True)
        except DataError:  # A prediction needs none of them, so they may be left blank.
            return []
        return list(unused_amounts(self.graph, self.model, new))

    def _new_rows(self, rows: object, options: ReadOptions, with_amounts: bool) -> MediaTable:
        dataset = self.model.table.dataset
        measured = {
            node for each in self.model.with_calibrated for node in inputs(each)
        } - self.graph.calendar_nodes
        options = options.with_axes(dataset.time_column, dataset.unit_column or "none")
        return self.read_rows(rows, options, measured - {self.graph.outcome}, with_amounts)
