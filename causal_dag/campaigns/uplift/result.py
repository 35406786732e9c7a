"""Whom to target: the result for one arm, and that for several."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from causal_dag.campaigns.uplift import wording
from causal_dag.campaigns.uplift.analysis import Analysis
from causal_dag.campaigns.uplift.encoding import Encoding
from causal_dag.campaigns.uplift.features import Roles
from causal_dag.campaigns.uplift.sample import Measure
from causal_dag.campaigns.uplift.scoring import Scorer
from causal_dag.campaigns.uplift.targeting import Targeting
from causal_dag.core.output import PathLike
from causal_dag.core.results import Result
from causal_dag.core.words import by_name
from causal_dag.errors import OptionError, suggest
from causal_dag.graph.graph import Graph
from causal_dag.reporting.render.page_layout import plot_figure
from causal_dag.reporting.render.report import Figure, Report
from causal_dag.tables.dataset import Dataset

_PLAIN_FIELDS = (
    "value std_error interval method estimand adjustment features naive n effects_differ qini_auc uplift_auc "
    "qini_area mean_score weights bounds notes"
)


class _Plotted(Result):
    @property
    @abstractmethod
    def _panels(self) -> list["Uplift"]: ...

    def plot(self, path: PathLike | None = None) -> Any:
        """The curves, deciles and profit as a matplotlib figure, also saved if ``path`` is given."""
        from causal_dag.campaigns.uplift.plots import draw_uplift
        from causal_dag.reporting.render.plots import save_plot

        figure = draw_uplift(
            [(each.title, each.roles.outcome, each.analysis.assessment) for each in self._panels]
        )
        if path is not None:
            save_plot(figure, path)
        return figure

    def full_report(self) -> Report:
        from causal_dag.campaigns.uplift.page import uplift_page

        first = self._panels[0]
        return uplift_page(self.report(), first.graph, first.roles, first.analysis)

    @property
    def _figures(self) -> list[Figure]:
        return [plot_figure("What targeting by score gains", self.plot, wording.READING)]


@dataclass(frozen=True, repr=False, eq=False)
class Uplift(_Plotted):
    arm: str  # Empty for a treatment of 0s and 1s.
    roles: Roles
    analysis: Analysis
    ab_rows: tuple[dict[str, Any], ...]
    notes: tuple[str, ...]
    read: Callable[[object, Encoding], Dataset]  # A table of new customers.
    graph: Graph

    @property
    def value(self) -> float:
        """The average effect, doubly robust."""
        return self.analysis.assessment.average.value

    @property
    def std_error(self) -> float:
        return self.analysis.assessment.average.std_error

    @property
    def interval(self) -> tuple[float, float]:
        return self.analysis.assessment.average.interval

    @property
    def method(self) -> str:
        return self.analysis.scorer.method if self.analysis.scorer else "own_scores"

    @property
    def weights(self) -> dict[str, float]:
        """What ``auto`` picked: each candidate's share."""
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
        """The plain gap between the treated and untreated rows' means."""
        sample = self.analysis.judged.sample
        return float(sample.outcome[sample.treated].mean() - sample.outcome[~sample.treated].mean())

    @property
    def n(self) -> int:
        return len(self.analysis.scores)

    @property
    def effects_differ(self) -> bool:
        """Whether higher scores go with larger effects, beyond chance."""
        return self.analysis.assessment.effects_differ

    @property
    def slope(self) -> Measure:
        """Of the measured effect on the score; or for the user's own scores, on its rank from 0 to 1."""
        return self.analysis.assessment.slope

    @property
    def qini_auc(self) -> float:
        return self.analysis.assessment.areas["qini_auc"]

    @property
    def uplift_auc(self) -> float:
        return self.analysis.assessment.areas["uplift_auc"]

    @property
    def qini_area(self) -> float:
        return self.analysis.assessment.areas["qini_area"]

    @property
    def mean_score(self) -> float:
        return float(self.analysis.scores.mean())

    @property
    def targeting(self) -> Targeting | None:
        return self.analysis.assessment.targeting

    @property
    def bounds(self) -> dict[str, tuple[float, float]] | None:
        """On each type's share of the customers. None unless the outcome is 0s and 1s."""
        return self.analysis.assessment.bounds

    @property
    def curve(self) -> pd.DataFrame:
        return pd.DataFrame(self.analysis.assessment.curve)

    @property
    def deciles(self) -> pd.DataFrame:
        return pd.DataFrame(self.analysis.assessment.deciles)

    @property
    def segments(self) -> pd.DataFrame:
        return pd.DataFrame(self.analysis.assessment.segments)

    @property
    def ab_table(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.ab_rows))

    @property
    def scores(self) -> pd.DataFrame:
        """The rows behind the curves, in the table's order. No row had a part in its own score."""
        analysis = self.analysis
        columns = analysis.table(
            analysis.judged.data, analysis.judged.rows, analysis.scores, analysis.baseline
        )
        return pd.DataFrame(columns).sort_values("row", ignore_index=True)

    @property
    def title(self) -> str:
        """An arm such as 2, B or yes means nothing without its column's name."""
        if len(self.arm) > 1 and not self.arm[0].isdigit() and self.arm.casefold() not in ("yes", "true"):
            return self.arm
        return f"{self.roles.treatment} = {self.arm}" if self.arm else self.roles.treatment

    def score(self, customers: object) -> "pd.Series[float]":
        """Each new customer's predicted effect, from a frame or a path. A label never seen gets a warning."""
        scorer, data, features = self._read(customers)
        for note in self.analysis.encoding.unseen(data):
            warnings.warn(note, stacklevel=2)
        scores = pd.Series(scorer.predict(features), data.source_rows, name="score")
        if isinstance(customers, pd.DataFrame):
            return scores.reindex(pd.RangeIndex(len(customers))).set_axis(customers.index)
        return scores

    def score_table(self, customers: object) -> pd.DataFrame:
        """New customers in the layout of `scores`. ``attrs["notes"]`` tells of labels never seen."""
        scorer, data, features = self._read(customers)
        columns = self.analysis.table(
            data, np.arange(data.rows), scorer.predict(features), scorer.baseline(features)
        )
        table = pd.DataFrame(columns)
        table.attrs["notes"] = [*self.analysis.encoding.unseen(data), *data.notes]
        return table

    def report(self) -> Report:
        tables = [wording.ab_table(self.ab_rows, self.roles), *wording.tables(self.analysis, self.roles)]
        headline = wording.headline(self.analysis, self.title, self.roles.outcome)
        return Report(headline, tables, self.notes, self._figures)

    def _read(self, customers: object) -> tuple[Scorer, Dataset, Any]:
        scorer = self.analysis.scorer
        encoding = self.analysis.encoding
        if scorer is None:
            raise OptionError(
                "These are your own scores, so there is no model to score others.", "Leave out --rank-by."
            )
        if not encoding.names:
            raise OptionError(
                "With no features, every customer's score is the average effect.", "Add some to the graph."
            )
        data = self.read(customers, encoding)
        return scorer, data, encoding.columns(data)

    @property
    def _panels(self) -> list["Uplift"]:
        return [self]

    def _fields(self) -> dict[str, Any]:
        scorer = self.analysis.scorer
        return {
            "treatment": self.roles.treatment,
            "arm": self.arm or None,
            "outcome": self.roles.outcome,
            **{key: getattr(self, key) for key in _PLAIN_FIELDS.split()},
            "model": scorer and scorer.description,
            "held_out": self.analysis.is_held_out,
            "propensity_weighted": self.analysis.judged.is_weighted,
            "slope": self.slope.to_dict(),
            "targeting": self.targeting and self.targeting.to_dict(),
            **{
                key: getattr(self, key).to_dict("records")
                for key in ("ab_table", "deciles", "segments", "curve")
            },
        }


@dataclass(frozen=True, repr=False, eq=False)
class UpliftByArm(_Plotted):
    """Each arm against the control. ``result[arm]`` is that arm's own result."""

    arms: Mapping[str, Uplift]

    def __getitem__(self, arm: str) -> Uplift:
        if arm not in self.arms:
            raise OptionError(f"There is no arm '{arm}'.", suggest(str(arm), self.arms))
        return self.arms[arm]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(by_name({arm: list(each.notes) for arm, each in self.arms.items()}))

    @property
    def ab_table(self) -> pd.DataFrame:
        return self._panels[0].ab_table

    @property
    def scores(self) -> pd.DataFrame:
        return _stacked({arm: each.scores for arm, each in self.arms.items()})

    def score(self, customers: object) -> pd.DataFrame:
        """A column of predicted effects for each arm."""
        return pd.DataFrame({arm: each.score(customers) for arm, each in self.arms.items()})

    def score_table(self, customers: object) -> pd.DataFrame:
        tables = {arm: each.score_table(customers) for arm, each in self.arms.items()}
        stacked = _stacked(tables)
        stacked.attrs["notes"] = list(
            dict.fromkeys(n for table in tables.values() for n in table.attrs["notes"])
        )
        return stacked

    def report(self) -> Report:
        first = self._panels[0]
        tables = [wording.ab_table(first.ab_rows, first.roles)]
        for arm, each in self.arms.items():
            tables += wording.tables(each.analysis, each.roles, prefix=f"{arm}: ")
        headline = wording.headline_of_arms(
            {arm: each.analysis for arm, each in self.arms.items()}, first.roles
        )
        return Report(headline, tables, self.notes, self._figures)

    @property
    def _panels(self) -> list[Uplift]:
        return list(self.arms.values())

    def _fields(self) -> dict[str, Any]:
        return {
            "ab_table": self._panels[0].ab_rows,
            "effects": [each.to_dict() for each in self._panels],
            "notes": self.notes,
        }


def _stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(tables, names=["arm"]).reset_index("arm")
    return joined.sort_values(["row", "arm"], ignore_index=True)
