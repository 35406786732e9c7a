"""The experiments that a graph records: what each changed, and what it found."""

import datetime
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from causal_dag.core.spelling import flag
from causal_dag.errors import GraphError, suggest
from causal_dag.graph.details import checked_choice, checked_mapping, checked_number
from causal_dag.graph.lift_output import stated_by_lift
from causal_dag.graph.notation import clean_name

EXPERIMENT_KEYS = (
    *("channel", "start", "end", "measured_until", "units", "later_starts"),
    *("roas", "spend_change", "lift", "std_error", "observed", "in_table"),
)
# What may stand beside `from`. The output of `lift` gives the rest.
BESIDE_FROM = ("channel", "from", "spend_change", "end", "outcome", "in_table")
_NUMBERS = {
    "roas": ("such as 2.1", lambda _: True),
    "lift": ("such as 5200", lambda _: True),
    "spend_change": ("other than 0", lambda change: change != 0),
    "observed": ("such as 250000", lambda _: True),
    "std_error": ("above 0", lambda error: error > 0),
}
_EXAMPLE = "{channel: search, roas: 2.1, std_error: 0.3}"


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """A measured effect of one channel: either a ``roas``, or a ``lift`` for a ``spend_change``.

    Attributes
    ----------
    channel : str
    roas : float or None
        The average ROAS, in money, of all that was spent in the periods and units.
    spend_change, lift : float or None
        The total change in spend, which is negative where it was withheld, and the total change in the
        outcome that followed, in the outcome's units.
    std_error : float
        That of the ``roas`` or of the ``lift``.
    start, end : str or None
        The first and last period of the spend. A ``roas`` with neither is for the whole table.
    measured_until : str or None
        The last period whose outcome was counted, where that is after the ``end``.
    units : tuple of str
        None listed means all.
    later_starts : tuple of (str, str)
        Each unit that began after the ``start``, with its own first period.
    observed : float or None
        The units' total outcome in the periods that were counted. It gives their share of a table that is
        one total.
    in_table : bool or None
        Whether the table's spend holds the ``spend_change``. None leaves that to be judged from the table.
    """

    channel: str
    std_error: float
    roas: float | None = None
    spend_change: float | None = None
    lift: float | None = None
    start: str | None = None
    end: str | None = None
    measured_until: str | None = None
    units: tuple[str, ...] = ()
    later_starts: tuple[tuple[str, str], ...] = ()
    observed: float | None = None
    in_table: bool | None = None
    outcome: str | None = field(default=None, compare=False, repr=False)  # What a `lift` output measured.

    def to_dict(self) -> dict[str, Any]:
        """What was set, in the form that `parse_experiment` reads. It names no file."""
        stated = vars(self) | {
            "units": list(self.units) or None,
            "later_starts": dict(self.later_starts) or None,
        }
        return {key: stated[key] for key in EXPERIMENT_KEYS if stated[key] is not None}


def read_experiments(given: object) -> tuple[Experiment, ...]:
    """From a list of entries, or from one alone."""
    if given is None:
        return ()
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    entries: Any = given if is_list else [given]
    return tuple(parse_experiment(entry) for entry in entries)


def parse_experiment(given: object, folder: Path = Path()) -> Experiment:
    """Check one entry from a file or from Python. A path under ``from`` is relative to the ``folder``."""
    if isinstance(given, Experiment):
        return given
    if not isinstance(given, Mapping):
        raise GraphError("Each experiment must be keys and values.", f"Write {_EXAMPLE}.")
    stated = checked_mapping(given, "an experiment", (*EXPERIMENT_KEYS, "from", "outcome"))
    stated = {key: value for key, value in stated.items() if value is not None}
    if "channel" not in stated:
        raise GraphError("This experiment names no channel.", f"Write {_EXAMPLE}.")
    channel = clean_name(_text(stated["channel"], "An experiment's channel"))
    which = f"the experiment on '{channel}'"
    if "from" in stated:
        stated = _with_lift_output(stated, which, folder)
    parsed: dict[str, Any] = {}
    for key, value in stated.items():
        what = f"The {key} of {which}"
        if key in _NUMBERS:
            parsed[key] = checked_number(value, what, *_NUMBERS[key])
        elif key == "in_table":
            parsed[key] = checked_choice(str(value).lower(), what, ("true", "false")) == "true"
        elif key == "units":
            parsed[key] = _units(value, what)
        elif key == "later_starts":
            parsed[key] = _later_starts(value, what)
        else:
            parsed[key] = _text(value, what)
    experiment = Experiment(**{"std_error": 0.0, **parsed, "channel": channel})
    _require_one_form(experiment, which)
    return experiment


def require_sound_experiments(
    experiments: Collection[Experiment], channels: Collection[str], outcomes: Collection[str]
) -> None:
    """Refuse an experiment that does not suit the graph. ``outcomes`` are the outcome's name and header."""
    seen = set()
    for position, experiment in enumerate(experiments):
        channel = experiment.channel
        if channel not in channels:
            cause = f"An experiment is on '{channel}', which is not a channel."
            repair = suggest(channel, channels) or "List it under 'channels', in place of 'treatment'."
        elif outcomes and experiment.outcome not in (None, *outcomes):
            cause = (
                f"The experiment on '{channel}' measured '{experiment.outcome}', but the graph's outcome is "
                f"'{min(outcomes)}'."
            )
            repair = f"If they are one measure, in the same units, add 'outcome: {min(outcomes)}' to it."
        elif experiment in seen:
            cause = f"One experiment on '{channel}' is listed twice, and would count twice."
            repair = "Remove one."
        else:
            seen.add(experiment)
            continue
        raise GraphError(cause, repair).about(str(position), "experiments")


def _with_lift_output(stated: dict[str, Any], which: str, folder: Path) -> dict[str, Any]:
    for key in stated:
        if key not in BESIDE_FROM:
            raise GraphError(
                f"'{key}' cannot stand beside 'from' in {which}, as the output of lift gives it.",
                f"Remove '{key}', or write all the figures out in place of 'from'.",
            )
    found = stated_by_lift(stated.pop("from"), folder)
    if "end" in stated:  # The spend ended before the count did.
        found["measured_until"] = found["end"]
    merged = found | stated
    if merged["spend_change"] is None:
        raise GraphError(
            f"The output of lift for {which} has no cost.",
            f"Run lift with {flag('cost')}, or add 'spend_change' here. Spend that was withheld is negative.",
        )
    return merged


def _require_one_form(experiment: Experiment, which: str) -> None:
    stated = experiment.to_dict()
    if "roas" in stated:
        for key in ("lift", "spend_change", "later_starts"):
            if key in stated:
                raise GraphError(
                    f"There is both a 'roas' and a '{key}' in {which}.",
                    "Give either the 'roas' of all that was spent, or the 'lift' for a 'spend_change'.",
                )
    elif "lift" not in stated:
        raise GraphError(
            f"There is no result in {which}.",
            "Give a 'roas', or a 'lift' with its 'spend_change', or the JSON output of lift under 'from'.",
        )
    elif missing := [key for key in ("spend_change", "start", "end") if key not in stated]:
        raise GraphError(
            f"The lift of {which} has no '{missing[0]}'.",
            "Give its 'start', its 'end' and its total 'spend_change', negative where spend was withheld.",
        )
    if not experiment.std_error:
        raise GraphError(
            f"There is no 'std_error' in {which}.", "For a 95% interval, it is about a quarter of the width."
        )
    for unit, _ in experiment.later_starts:
        if unit not in experiment.units:
            raise GraphError(f"'{unit}' has a later start in {which}, but is not among its 'units'.")


def _units(given: object, what: str) -> tuple[str, ...]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    listed: Any = given if is_list else [given]
    units = {_text(unit, f"Each of t{what[1:]}") for unit in listed}
    if not units:
        raise GraphError(f"{what} are an empty list.", "Name them, or leave 'units' out for all.")
    return tuple(sorted(units))


def _later_starts(given: object, what: str) -> tuple[tuple[str, str], ...]:
    if not isinstance(given, Mapping):
        raise GraphError(f"{what} must give a period for each unit.", "Write {north: 2024-03-18}.")
    return tuple(sorted((_text(unit, what), _text(start, what)) for unit, start in given.items()))


def _text(given: object, what: str) -> str:
    if isinstance(given, Mapping | list | tuple | set) or given is None or not str(given).strip():
        raise GraphError(f"{what} must be a single piece of text.")
    if isinstance(given, datetime.datetime) and given.time() == datetime.time():
        return given.date().isoformat()
    return str(given).strip()
