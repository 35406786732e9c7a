"""The estimators of a study: the methods of ``estimate``, and users' own functions of a DataFrame."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from causal_dag.core.spelling import flag
from causal_dag.core.words import percentage
from causal_dag.errors import DataError, OptionError
from causal_dag.estimators.estimates import Estimates
from causal_dag.estimators.fitting import fit, fit_batch
from causal_dag.estimators.matching.forbidden_pairs import forbidden_rows
from causal_dag.estimators.options import EstimateOptions
from causal_dag.estimators.planning import Plan, SharedFits
from causal_dag.numerics.intervals import critical_value
from causal_dag.simulation.samples import Sample, unit_axis
from causal_dag.simulation.streams import Array
from causal_dag.simulation.structural_model import StructuralModel
from causal_dag.simulation.target import Target
from causal_dag.simulation.truth import true_effects
from causal_dag.studies.incomplete import complete_cases, zero_filled
from causal_dag.studies.scoring import ScoringOptions
from causal_dag.tables.dataset import Dataset

DRAWN = ("value", "std_error", "low", "high")
_FAILED = (np.nan,) * len(DRAWN)


@dataclass(frozen=True, kw_only=True)
class StudyEstimator(ABC):
    """One estimator, and the effect that it is scored against."""

    name: str
    options: EstimateOptions
    scoring: ScoringOptions
    # None for a function with a stated truth, which needs no treatment or outcome.
    target: Target | None
    variables: tuple[str, ...]
    # Whether the model's own graph vouches for it. None where the graph cannot tell.
    valid: bool | None = None

    @property
    def roas(self) -> str | None:
        """The kind of return that it gives, in place of the effect."""
        return None

    @property
    def scored_against(self) -> object:
        """Equal for estimators that share their truth."""
        return (self.target, self.roas) if self.scoring.truth is None else self.scoring.truth

    @abstractmethod
    def estimates(self, sample: Sample, n: int, datasets: Sequence[Dataset]) -> Array:
        """Shape (4, replications), in the order of `DRAWN`. A failure is NaN."""

    @abstractmethod
    def cause_of_failure(self, sample: Sample, n: int) -> str:
        """The message of the error with which the sample's one replication fails."""


@dataclass(frozen=True, kw_only=True)
class MethodEstimator(StudyEstimator):
    """A method of ``estimate``, which fits a whole batch of replications at once."""

    plan: Plan
    reading: Mapping[str, str]  # Its "time", "unit" and "missing", where those are not the model's own.
    amounts: Mapping[str, str]  # The nodes that are a fit's spend, value, size and row weights.

    @property
    def roas(self) -> str | None:
        return self.plan.roas

    def estimates(
        self, sample: Sample, n: int, datasets: Sequence[Dataset], shared: SharedFits | None = None
    ) -> Array:
        """``shared`` is for one dataset of one replication."""
        if self._loses_rows(sample):
            shared = None  # Other estimators may keep other rows.
        fits = [
            Estimates.failed(1) if table is None else fit_batch(*self._prepare(table), shared)
            for dataset in datasets
            for table in self._tables(sample, n, dataset)
        ]
        return np.concatenate([(each.value, each.std_error, each.low, each.high) for each in fits], axis=1)

    def cause_of_failure(self, sample: Sample, n: int) -> str:
        table = next(self._tables(sample, n, next(sample.datasets(n))))
        if table is None:
            return "Too few rows are complete."
        try:
            fit(*self._prepare(table), explain=True)
        except DataError as error:
            return error.cause
        return ""

    @property
    def _needed(self) -> set[str]:
        """The nodes that a row must have to be of any use."""
        return set(self.variables) - (
            {self.plan.question.outcome} if self.options.censoring_weights else set()
        )

    def _loses_rows(self, sample: Sample) -> bool:
        return not sample.model.graph.indicators.keys().isdisjoint(self._needed)

    def _tables(self, sample: Sample, n: int, dataset: Dataset) -> Iterator[Dataset | None]:
        if (level := self.reading.get("unit")) and level != "none":
            dataset = replace(dataset, **unit_axis(sample.model, level, n))
        if not self._loses_rows(sample):
            yield dataset
        elif self.reading.get("missing") == "zero":
            yield zero_filled(dataset, self._needed)
        else:
            yield from complete_cases(dataset, self.variables, self._needed)

    def _prepare(self, dataset: Dataset) -> tuple[Plan, Dataset]:
        if self.amounts:
            amounts = {key: dataset.columns[node] for key, node in self.amounts.items()}
            dataset = replace(dataset, columns={**dataset.columns, **amounts})
        if self.reading.get("time") == "none":
            dataset = replace(dataset, period=None, dates=None)
        if self.reading.get("unit") == "none":
            dataset = replace(dataset, unit=None)
        pairs: Sequence[tuple[Any, Any]] = self.options.forbid
        if not pairs:
            return self.plan, dataset
        if dataset.unit is None:  # A smaller size is the first rows of a larger, and lacks the later ones.
            pairs = [pair for pair in pairs if not any(_is_beyond(row, dataset.rows) for row in pair)]
        options = replace(self.plan.options, forbid=forbidden_rows(pairs, dataset))
        return replace(self.plan, options=options), dataset


@dataclass(frozen=True, kw_only=True)
class FunctionEstimator(StudyEstimator):
    """A user's function, which is called with one replication's DataFrame at a time."""

    function: Callable[[Any], Any]
    stated_keys: frozenset[str]

    def estimates(self, sample: Sample, n: int, datasets: Sequence[Dataset]) -> Array:
        return np.array([self._call(sample, k, n)[0] for k in range(sample.replications)]).T

    def cause_of_failure(self, sample: Sample, n: int) -> str:
        return self._call(sample, 0, n)[1]

    def _call(self, sample: Sample, replication: int, n: int) -> tuple[tuple[float, ...], str]:
        from causal_dag.simulation.frames import to_frame

        frame = to_frame(sample, replication, n, self.variables)
        try:
            answer = self.function(frame)
        except MemoryError:  # A fault of the machine must not be stored as one of the estimator.
            raise
        except Exception as error:
            return _FAILED, f"{type(error).__name__}: {error}"
        self._require_same_effect(answer)
        self._require_local_truth(answer, sample.model, n)
        self._require_same_level(answer)
        figures = self._read(answer)
        if not np.isfinite(figures[0]):
            return _FAILED, "It returned no finite number."
        return figures, ""

    def _require_same_effect(self, answer: Any) -> None:
        """A result of `estimate` names its effect, so it is never scored against another unasked."""
        plan = getattr(answer, "plan", None)
        if not isinstance(plan, Plan) or self.target is None:
            return
        pairs = {
            "estimand": (plan.estimand, self.target.estimand),
            "effect": (plan.question.effect, self.target.question.effect),
            "horizon": (plan.question.horizon, self.target.question.horizon),
        }
        for key, (own, scored) in pairs.items():
            if own != scored and key not in self.stated_keys:
                raise OptionError(
                    f"The estimator '{self.name}' estimates with {key} {own}, but the truth has {scored}.",
                    f"Say which to score it against, as in {{'function': f, '{key}': {own!r}}}.",
                )

    def _require_local_truth(self, answer: Any, model: StructuralModel, n: int) -> None:
        plan = getattr(answer, "plan", None)
        is_iv = isinstance(plan, Plan) and plan.traits.route == "instrument"
        if not (is_iv and plan and self.target) or "estimand" in self.stated_keys:
            return
        local = replace(self.target, estimand="late", instruments=plan.route, controls=plan.controls)
        if not _agree(model, self.target, local, n):
            raise OptionError(
                f"The estimator '{self.name}' estimates the local effect, which is not the average one here.",
                "Say which to score it against, as in {'function': f, 'estimand': 'late'}.",
            )

    def _require_same_level(self, answer: Any) -> None:
        own = _field(answer, "level")
        level = self.options.level
        if isinstance(own, float) and own != level and _field(answer, "interval") is not None:
            raise OptionError(
                f"The estimator '{self.name}' returns {percentage(own)} intervals, "
                f"but the study judges {percentage(level)} ones.",
                f"Give {flag('level', level)} inside the function too.",
            )

    def _read(self, answer: Any) -> tuple[float, ...]:
        """Normal theory fills in a standard error or an interval from the other."""
        critical = critical_value(self.options.level)
        try:
            value, std_error, interval = _parts(answer)
            value = float(value)
            std_error = np.nan if std_error is None else float(std_error)
            if interval is None:
                interval = (value - critical * std_error, value + critical * std_error)
            low, high = map(float, interval)
            if low > high:
                raise ValueError
        except (TypeError, ValueError):
            raise OptionError(
                f"Cannot read what the estimator '{self.name}' returned.",
                "Return a number, (value, std_error), (value, low, high), or the result of estimate().",
            ) from None
        if np.isnan(std_error):
            std_error = (high - low) / (2 * critical)
        return value, std_error, low, high


@lru_cache(maxsize=16)
def _agree(model: StructuralModel, first: Target, second: Target, n: int) -> bool:
    return true_effects(model, first, [n])[0].agrees_with(true_effects(model, second, [n])[0])


def _field(answer: Any, key: str) -> Any:
    return answer.get(key) if isinstance(answer, Mapping) else getattr(answer, key, None)


def _parts(answer: Any) -> tuple[Any, Any, Any]:
    """The value, standard error and interval in what a function returned. None for those it lacks."""
    if _field(answer, "value") is not None:
        return _field(answer, "value"), _field(answer, "std_error"), _field(answer, "interval")
    match answer:
        case [value, interval] if np.ndim(interval):
            return value, None, interval
        case [value, std_error]:
            return value, std_error, None
        case [value, std_error, interval] if np.ndim(interval):
            return value, std_error, interval
        case [value, low, high]:
            return value, None, (low, high)
    return answer, None, None


def _is_beyond(row: object, rows: int) -> bool:
    return str(row).isdecimal() and int(str(row)) >= rows
