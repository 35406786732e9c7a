"""The options of `clicks`: what a model is told once and keeps for life, and what holds for one log."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from causal_dag.core.limits import require_memory
from causal_dag.core.options.declaration import Options, option
from causal_dag.core.options.kinds import File, Kind, Names, Number, Text, Whole, refusal
from causal_dag.core.options.level import LevelOption
from causal_dag.core.output import PathLike
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError
from causal_dag.tables.headers import header_key

_BYTES_A_SLOT = 48  # The table, a copy to continue on, and frozen weights.
_NOT_NEGATIVE = Number("0 or more", lambda value: value >= 0)


def distinct_columns(names: Iterable[object]) -> tuple[str, ...]:
    """Column names, each once and in one order."""
    stripped = filter(None, (str(name).strip() for name in names))
    found = {header_key(name): name for name in stripped}
    return tuple(found[key] for key in sorted(found))


def _items(name: str, value: Any, separator: str) -> Iterable[Any]:
    """One text is split. A list's items are not, so that a column's name may hold the separator."""
    if not isinstance(value, Iterable):
        raise refusal(name, value, "a name or a list of names")
    return value.split(separator) if isinstance(value, str) else value


class _Columns(Names):
    def parse(self, name: str, value: Any) -> tuple[str, ...]:
        return distinct_columns(_items(name, value, ","))


class _Crosses(Names):
    """``"a:b,a:c"``, ``["a:b"]`` or ``[("a", "b")]``."""

    annotation = "str | Iterable[str | Iterable[str]]"

    def parse(self, name: str, value: Any) -> tuple[tuple[str, ...], ...]:
        found = {}
        for item in filter(None, _items(name, value, ",")):
            cross = distinct_columns(_items(name, item, ":"))
            if len(cross) < 2:
                raise OptionError(f"The cross '{item}' needs two or more columns.", "Write publisher:device.")
            found[_comparable(cross)] = cross
        return tuple(found[key] for key in sorted(found))


class _ColumnOrNone(Text):
    def parse(self, name: str, value: Any) -> str | None:
        return None if str(value).casefold() == "none" else str(value)


class _ModelOrFile(Kind):
    annotation = "ClickModel | str | PathLike[str]"
    metavar = "FILE"


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """What a model keeps for life. With no ``features``, they are yet to be chosen from the log."""

    section = "The model"

    label: str = option(Text(), "The column of 0s and 1s to predict.", metavar="COLUMN")
    features: tuple[str, ...] = option(
        _Columns(), "Columns of labels.", default=(), default_text="all but times, IDs, amounts and leaks"
    )
    crosses: tuple[tuple[str, ...], ...] = option(
        _Crosses(), "Combinations of columns, each as in publisher:device.", default=()
    )
    time: str | None = option(
        _ColumnOrNone(), "The times, whose order is checked.", default_text="row order", metavar="COLUMN"
    )
    # The rates are a convention. benchmarks/clicks.py checks the log loss that they give against a peer's.
    alpha: float = option(Number("above 0", lambda value: value > 0), "The learning rate.", default=0.1)
    beta: float = option(_NOT_NEGATIVE, "How much a weight's first steps are damped.", default=1.0)
    l1: float = option(
        _NOT_NEGATIVE, "The L1 penalty, which holds rare labels' weights at zero.", default=1.0
    )
    l2: float = option(_NOT_NEGATIVE, "The L2 penalty, which shrinks all weights.", default=1.0)
    bits: int = option(Whole(4, 30), "Labels are hashed into 2**bits weights, of 24 bytes each.", default=22)
    keep_negatives: float = option(
        Number("above 0 and at most 1", lambda value: 0 < value <= 1),
        "Learn from this share of the negatives. The odds are corrected for it, and every row is still "
        "scored.",
        default=1.0,
        metavar="SHARE",
    )

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that a prediction needs."""
        return distinct_columns([*self.features, *(name for cross in self.crosses for name in cross)])

    def require_memory(self) -> None:
        require_memory(_BYTES_A_SLOT << self.bits, "A table of this size", f"Lower {flag('bits')}.")


@dataclass(frozen=True, kw_only=True)
class StatedSettings(Settings):
    """Settings as a user gave them. A new model takes the defaults of the rest, and a saved one its own."""

    stated: tuple[str, ...] = ()

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        parsed = super().parse(given)
        values = asdict(parsed)
        stated = tuple(name for name in given if given[name] is not None and values[name] is not None)
        if "features" in stated and not parsed.features:
            raise OptionError(f"{flag('features')} names no column.", "Leave it out to have them chosen.")
        return replace(parsed, stated=stated)

    def for_new_model(self) -> Settings:
        if "label" not in self.stated:
            raise OptionError("No label is given.", f"Name the column of 0s and 1s with {flag('label')}.")
        if header_key(self.label) in map(header_key, self.inputs):
            raise OptionError(f"'{self.label}' is the label, so it cannot be a feature.", "Take it out.")
        return Settings(**{name: getattr(self, name) for name in self.stated})

    def require_same(self, saved: Settings) -> None:
        """A weight means nothing under other settings than it was learnt with."""
        for name in self.stated:
            new = getattr(self, name)
            old = getattr(saved, name)
            if _comparable(new) != _comparable(old):
                had = f"no {flag(name)}" if old in (None, ()) else flag(name, _as_typed(old))
                raise OptionError(
                    f"The saved model was learnt with {had}, and cannot go on with {_as_typed(new)}.",
                    f"Leave out {flag(name)}, or start a new model.",
                )


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(LevelOption):
    section = "The scores"

    by: tuple[str, ...] = option(_Columns(), "Columns to break the scores down by.", default=())
    baseline: str | None = option(
        Text(), "Another model's predictions.", default_text="the running rate", metavar="COLUMN"
    )


@dataclass(frozen=True, kw_only=True)
class ModelFiles(Options):
    section = "Saving and continuing"

    model: Any = option(_ModelOrFile(), "A model to continue. It brings its settings, and refuses others.")
    save: PathLike | None = option(File(), "Save the model after a faultless pass. It may replace `model`.")


def _comparable(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_comparable, value))
    return header_key(value) if isinstance(value, str) else value


def _as_typed(value: Any) -> Any:
    if isinstance(value, tuple):
        return ",".join(":".join(item) if isinstance(item, tuple) else item for item in value)
    return int(value) if isinstance(value, float) and value.is_integer() else value
