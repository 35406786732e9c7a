"""What a user may say about a study or a rehearsal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from causal_dag.core.options.declaration import Options, declared, option
from causal_dag.core.options.kinds import Assignments, File, Kind, Names, Number, Switch, Whole, as_list
from causal_dag.core.options.level import LevelOption
from causal_dag.core.output import PathLike
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.estimators.options import EstimateOptions
from causal_dag.graph.options import NameList, Terms
from causal_dag.simulation.arguments import whole_number
from causal_dag.simulation.options import ParameterOptions

PLOT_KINDS = ("convergence", "rmse", "coverage", "zip", "sweep", "accumulation")
_LEVEL = declared(LevelOption)["level"]
_DRAWS = declared(EstimateOptions)["draws"]
_SET = declared(ParameterOptions)["parameters"]
_POWER = Number("between 0 and 1", lambda power: 0 < power < 1, "Write 80% as 0.8.")


class _Sizes(Kind):
    annotation = "int | Iterable[int]"
    metavar = "N,N"
    is_repeatable = True

    def parse(self, name: str, value: Any) -> tuple[int, ...]:
        sizes = as_list(value)
        if sizes and all(isinstance(size, str) for size in sizes):
            text = " ".join(sizes)
            words = text.replace(",", " ").split()
            # A leading zero is what is left of a thousands separator.
            if not words or not all(word.isdecimal() and word[0] != "0" and len(word) < 20 for word in words):
                raise OptionError(f"Cannot read the sizes '{text}'.", "Write them like 52,156,1040.")
            sizes = list(map(int, words))
        return tuple(whole_number(size, "A size", 1) for size in sizes)


class _Sweep(Assignments):
    annotation = "Mapping[str, Iterable[float]]"
    metavar = "NAME=A,B"

    def parse(self, name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, Mapping):
            return dict(value)
        return {parameter: text.split(",") for parameter, text in super().parse(name, value).items()}


class _GraphSource(Kind):
    annotation = "Graph | Model | str | PathLike[str]"
    metavar = "GRAPH"


def _sizes(default: str) -> Any:
    return option(_Sizes(), "Rows, or a panel's periods.", default_text=default)


def _replications(default: str) -> Any:
    return option(Whole(1), "Samples of each size.", default_text=default, flags=("-r", "--replications"))


def _seed(default: str) -> Any:
    return option(Whole(), "Fixes every draw.", default_text=default)


@dataclass(frozen=True, kw_only=True)
class StudyOptions(Options):
    """What to run, in place of what the model's ``study`` section says."""

    section = "The study"

    sizes: tuple[int, ...] | None = _sizes("the model's")
    replications: int | None = _replications("the model's, or 1000")
    seed: int | None = _seed("the model's, or 1")
    level: float | None = option(_LEVEL.kind, _LEVEL.help, default_text="the model's, or 0.95", metavar="P")
    draws: int | None = option(
        _DRAWS.kind, _DRAWS.help, default_text=f"each estimator's own, or {_DRAWS.default}"
    )
    method: tuple[str, ...] = option(
        Names(), "Compare these methods with naive, not the model's estimators.", default=()
    )
    adjust: NameList | None = option(Terms(), "Compare your own controls with naive and recommended.")
    sweep: Mapping[str, Any] | None = option(_Sweep(), "Values of parameters to cross.")
    parameters: Mapping[str, Any] | None = option(_SET.kind, _SET.help, flags=_SET.flags)
    assume: Any = option(_GraphSource(), "The analyst's graph, where it is not the model's.")

    def check(self) -> None:
        super().check()
        for name in sorted(set(self.sweep or ()) & set(self.parameters or ())):
            raise OptionError(f"'{name}' is both set and swept.", "Do one or the other.")


@dataclass(frozen=True, kw_only=True)
class RehearsalOptions(Options):
    section = "The rehearsal"

    plant: float | None = option(
        Number(repair="Give a finite number."),
        "The true effect.",
        default_text="the adjusted estimate, or a channel's fitted effect",
        metavar="EFFECT",
    )
    sizes: tuple[int, ...] | None = _sizes("your n, 2n and 4n")
    replications: int | None = _replications("500, or fewer for a large table or for curves")
    seed: int | None = _seed("1")
    save: PathLike | None = option(File(), "Write the fitted model, for study to run.", metavar="FILE.yaml")


@dataclass(frozen=True, kw_only=True)
class SummaryOptions(Options):
    """What to work out from a study's draws. These change no draw."""

    section = "The summary"

    width: float | None = option(
        Number("above 0", lambda width: width > 0, "It is high minus low."),
        "Find the n that gives intervals this wide.",
        metavar="WIDTH",
    )
    power: float | None = option(_POWER, "Find the n that gives this power, such as 0.8.", metavar="P")
    all_measures: bool = option(Switch(), "Print every measure with its Monte Carlo error.", default=False)

    def require_power_above_size(self, level: float) -> None:
        """A test rejects ``1 - level`` of the time with no effect at all."""
        size = round(1 - level, 12)
        if self.power is not None and self.power <= size:
            raise OptionError(f"The power is {self.power!r}, but must lie between {size:g} and 1.")


@dataclass(frozen=True, kw_only=True)
class RehearsalSummaryOptions(SummaryOptions):
    power: float | None = option(
        _POWER, "Find the n that gives this power.", default_text="0.8, if no width is given", metavar="P"
    )


@dataclass(frozen=True, kw_only=True)
class WorkerOptions(Options):
    section = "Running"

    workers: int | None = option(Whole(1), "Threads to use.", default_text="one a core")


@dataclass(frozen=True, kw_only=True)
class RunOptions(WorkerOptions):
    """Where a study runs, and where it is kept."""

    scheduler: Any = option(Kind(), "Run on this dask.distributed cluster.", metavar="ADDRESS")
    out: PathLike | None = option(File(), "Store the draws here, or resume from them.", metavar="DIR")

    def check(self) -> None:
        super().check()
        if self.workers is not None and self.scheduler is not None:
            raise OptionError(
                f"{flag('workers')} is for this machine, and a cluster has its own.", "Leave it out."
            )
