"""Whom to target: the result for one arm, and that for several."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from causal_dag.campaigns.uplift.ab_test import AbTest
from causal_dag.campaigns.uplift.analysis import Analysis
from causal_dag.campaigns.uplift.encoding import Encoding
from causal_dag.campaigns.uplift.roles import Roles
from causal_dag.campaigns.uplift.scoring import Scorer
from causal_dag.campaigns.uplift.segments import SEGMENTS
from causal_dag.campaigns.uplift.targeting import Targeting
from causal_dag.core.notes import HasNotes, Note, in_words
from causal_dag.core.results import Plottable
from causal_dag.core.spelling import flag
from causal_dag.core.words import by_name
from causal_dag.errors import OptionError, suggest
from causal_dag.estimators.estimates import IntervalEstimate
from causal_dag.graph.graph import Graph
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.tables.dataset import Dataset


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Uplift(HasNotes, Plottable):
    """Each customer's predicted effect of one arm, and what targeting by it is worth.

    Attributes
    ----------
    value, std_error : float
        The average effect, doubly robust, and its standard error.
    interval : tuple of float
        Its confidence interval.
    level : float
        The confidence level of every interval and band.
    naive : float
        The treated rows' mean outcome less the untreated rows'.
    estimand : str
        ``"ate"``, or ``"overlap_ate"`` where rows with no look-alikes were left out.
    n : int
        The rows that were judged.
    arm : str
        The treatment's label, which is empty for a treatment of 0s and 1s.
    method : str
        The metalearner, ``"auto"`` or ``"own_scores"``.
    weights : dict of str to float
        Each candidate's share in the model that scores new customers.
    features : tuple of str
        The nodes that a score depends on.
    adjustment : frozenset of str
        The controls.
    slope : IntervalEstimate
        Of the measured effect on the score; or for your own scores, on their rank from 0 to 1.
    effects_differ : bool
        Whether higher scores go with larger effects: the slope's 95% interval is above 0.
    qini_auc, uplift_auc : float
        The areas above the diagonal, as shares of a perfect ranking's.
    qini_area : float
        The Qini curve's area above the diagonal, over the rows squared.
    mean_score : float
        The average of the scores.
    targeting : Targeting or None
        The share to treat and its profit, if a cost or a margin was given.
    bounds : dict or None
        The lowest and highest share of each of the four types, for an outcome of 0s and 1s.
    curve, deciles, segments, ab_table : DataFrame
        The Qini and uplift curves, the effects by decile and by segment, and an experiment's plain table.
    scores : DataFrame
        The rows behind the curves, in the table's order. No row had a part in its own score.
    notes : tuple of str
        What a reader should know.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/coupon_uplift.yaml")
    >>> result = cd.uplift(model, model.sample(4000, seed=1), method="t_learner")
    >>> result.features
    ('months_idle', 'past_spend', 'region', 'subscriber')
    >>> list(result.scores)
    ['row', 'score', 'baseline', 'segment']
    """

    presented_by = "uplift.result"

    arm: str
    graph: Graph
    roles: Roles
    analysis: Analysis
    ab_tests: tuple[AbTest, ...]
    coded_notes: tuple[Note, ...]
    read_customers: Callable[[object, Encoding], Dataset]

    @property
    def value(self) -> float:
        return self.analysis.evaluation.average.value

    @property
    def std_error(self) -> float:
        return self.analysis.evaluation.average.std_error

    @property
    def interval(self) -> tuple[float, float]:
        return self.analysis.evaluation.average.interval

    @property
    def level(self) -> float:
        return self.analysis.evaluation.level

    @property
    def method(self) -> str:
        return self.analysis.scorer.method if self.analysis.scorer else "own_scores"

    @property
    def weights(self) -> dict[str, float]:
        return dict(self.analysis.scorer.weights) if self.analysis.scorer else {}

    @property
    def estimand(self) -> str:
        return self.analysis.judged.estimand

    @property
    def adjustment(self) -> frozenset[str]:
        return frozenset(self.roles.controls)

    @property
    def features(self) -> tuple[str, ...]:
        return self.roles.features

    @property
    def naive(self) -> float:
        sample = self.analysis.judged.sample
        return float(sample.outcome[sample.treated].mean() - sample.outcome[~sample.treated].mean())

    @property
    def n(self) -> int:
        return len(self.analysis.judged.rows)

    @property
    def effects_differ(self) -> bool:
        return self.analysis.evaluation.effects_differ

    @property
    def slope(self) -> IntervalEstimate:
        return self.analysis.evaluation.slope

    @property
    def qini_auc(self) -> float:
        return self.analysis.evaluation.areas.qini_auc

    @property
    def uplift_auc(self) -> float:
        return self.analysis.evaluation.areas.uplift_auc

    @property
    def qini_area(self) -> float:
        return self.analysis.evaluation.areas.qini_area

    @property
    def mean_score(self) -> float:
        return float(self.analysis.evaluation.scores.mean())

    @property
    def targeting(self) -> Targeting | None:
        return self.analysis.evaluation.targeting

    @property
    def bounds(self) -> dict[str, tuple[float, float]] | None:
        return self.analysis.evaluation.bounds

    @property
    def curve(self) -> pd.DataFrame:
        return pd.DataFrame(self.analysis.evaluation.curve)

    @property
    def deciles(self) -> pd.DataFrame:
        return pd.DataFrame(self.analysis.evaluation.deciles)

    @property
    def segments(self) -> pd.DataFrame:
        return pd.DataFrame(self.analysis.evaluation.segments)

    @property
    def ab_table(self) -> pd.DataFrame:
        return pd.DataFrame([asdict(test) for test in self.ab_tests])

    @property
    def scores(self) -> pd.DataFrame:
        judged = self.analysis.judged
        evaluation = self.analysis.evaluation
        table = self._table(judged.data, judged.rows, evaluation.scores, evaluation.baseline)
        return table.sort_values("row", kind="stable", ignore_index=True)

    def score(self, customers: object) -> "pd.Series[float]":
        """Predict each new customer's effect. A label that the model never saw gets a warning.

        Parameters
        ----------
        customers : DataFrame or path
            A table that has the features.

        Returns
        -------
        Series
            On a pandas frame's own index, with NaN for a row that was dropped.
        """
        scorer, data, features = self._read(customers)
        for note in self.analysis.encoding.unseen(data):
            warnings.warn(str(note), stacklevel=2)
        scores = scorer.predict(features)
        if not isinstance(customers, pd.DataFrame):
            return pd.Series(scores, data.source_rows, name="score")
        by_row = np.full(len(customers), np.nan)
        by_row[slice(data.rows) if data.source_rows is None else data.source_rows] = scores
        return pd.Series(by_row, customers.index, name="score", copy=False)

    def score_table(self, customers: object) -> pd.DataFrame:
        """Score new customers, and give their baseline, their segment and whether to treat them.

        Parameters
        ----------
        customers : DataFrame or path
            A table that has the features.

        Returns
        -------
        DataFrame
            In the layout of `scores`. ``attrs["notes"]`` tells of labels that the model never saw.
        """
        scorer, data, features = self._read(customers)
        table = self._table(data, np.arange(data.rows), scorer.predict(features), scorer.baseline(features))
        table.attrs["notes"] = list(in_words([*self.analysis.encoding.unseen(data), *data.notes]))
        return table

    def _read(self, customers: object) -> tuple[Scorer, Dataset, Floats]:
        scorer = self.analysis.scorer
        encoding = self.analysis.encoding
        if scorer is None:
            raise OptionError(
                "These are your own scores, so there is no model to score others.",
                f"Leave out {flag('rank_by')}.",
            )
        if not encoding.names:
            raise OptionError(
                "With no features, every customer's score is the average effect.", "Add some to the graph."
            )
        data = self.read_customers(customers, encoding)
        return scorer, data, encoding.columns(data)

    def _table(self, data: Dataset, rows: Integers, scores: Floats, baseline: Floats | None) -> pd.DataFrame:
        """Some scored rows of a dataset, with what joins them to the user's table."""
        evaluation = self.analysis.evaluation
        columns: dict[str, object] = {"row": rows if data.source_rows is None else data.source_rows[rows]}
        if data.unit is not None:
            columns["unit"] = np.array(data.unit_labels, object)[data.unit[rows]]
        columns["score"] = scores
        if evaluation.segment_rule is not None and baseline is not None:
            columns["baseline"] = baseline.clip(0, 1) if evaluation.sample.is_binary else baseline
            columns["segment"] = np.array(SEGMENTS, object)[evaluation.segment_rule(scores, baseline)]
        if evaluation.targeting is not None:
            columns["target"] = (scores >= evaluation.targeting.threshold).astype(np.int64)
        return pd.DataFrame(columns)


@dataclass(frozen=True, repr=False, eq=False)
class UpliftByArm(Plottable):
    """Each arm of a treatment against the control. ``result[arm]`` is that arm's own `Uplift`.

    Attributes
    ----------
    arms : mapping of str to Uplift
        By label.
    level : float
        The confidence level of every interval and band.
    ab_table : DataFrame
        An experiment's plain table, with a row for each arm.
    scores : DataFrame
        The arms' scores, one below another, with a column ``arm``.
    notes : tuple of str
        What a reader should know. A note that holds for only some arms names them.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/coupon_uplift.yaml")
    >>> data = model.sample(2000, seed=1)
    >>> data["coupon"] = data["region"].astype(str).where(data["coupon"] == 1, "none")
    >>> result = cd.uplift(model, data, method="t_learner", control="none", features="months_idle")
    >>> sorted(result.arms)
    ['north', 'south', 'west']
    """

    presented_by = "uplift.arms"

    arms: Mapping[str, Uplift]

    def __getitem__(self, arm: str) -> Uplift:
        if arm not in self.arms:
            raise OptionError(f"There is no arm '{arm}'.", suggest(str(arm), self.arms))
        return self.arms[arm]

    @property
    def level(self) -> float:
        return next(iter(self.arms.values())).level

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(by_name({arm: list(each.notes) for arm, each in self.arms.items()}))

    @property
    def ab_table(self) -> pd.DataFrame:
        return next(iter(self.arms.values())).ab_table

    @property
    def scores(self) -> pd.DataFrame:
        return _stacked({arm: each.scores for arm, each in self.arms.items()})

    def score(self, customers: object) -> pd.DataFrame:
        """Predict each new customer's effect of each arm.

        Parameters
        ----------
        customers : DataFrame or path
            A table that has the features.

        Returns
        -------
        DataFrame
            With a column for each arm.
        """
        return pd.DataFrame({arm: each.score(customers) for arm, each in self.arms.items()})

    def score_table(self, customers: object) -> pd.DataFrame:
        """Score new customers for each arm, as `Uplift.score_table` does.

        Parameters
        ----------
        customers : DataFrame or path
            A table that has the features.

        Returns
        -------
        DataFrame
            In the layout of `scores`.
        """
        tables = {arm: each.score_table(customers) for arm, each in self.arms.items()}
        notes = (note for table in tables.values() for note in table.attrs["notes"])
        stacked = _stacked(tables)
        stacked.attrs["notes"] = list(dict.fromkeys(notes))
        return stacked


def _stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(tables, names=["arm"]).reset_index("arm")
    return joined.sort_values(["row", "arm"], kind="stable", ignore_index=True)
