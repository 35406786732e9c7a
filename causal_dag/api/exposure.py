"""Did an out-of-home ad cause store visits?"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from causal_dag.api.keywords import refuse_unknown
from causal_dag.errors import OptionError, spelt_choice
from causal_dag.estimators.options import EstimateOptions
from causal_dag.tables.options import ReadOptions

if TYPE_CHECKING:
    from causal_dag.campaigns.exposure.result import Exposure

LEARNERS = ("logistic", "forest", "boosting")


def exposure(
    people: Any,
    passes: Any,
    visits: Any,
    *,
    start: object,
    end: object = None,
    store: object = None,
    adjust: str | Iterable[str] | None = None,
    learner: object = None,
    seed: int = 0,
    person: str | None = None,
    time: str | None = None,
    place: str | None = None,
    viewable: str | None = None,
    timezone: str | None = None,
    missing: str | None = None,
    **reading: Any,
) -> "Exposure":
    """The lift in the chance of a visit to ``store``, among those who could see the ad from ``start`` on.

    Each table is a path or a frame. ``end`` is the campaign's last day, by default that of the passes.
    ``adjust`` names columns of ``people`` that were known before the campaign, by default `segments`.
    ``person``, ``time``, ``place`` and ``viewable`` name the columns, where they have other headers.
    The other keywords say how to read the tables: encoding, decimal and date_order.
    """
    from causal_dag.campaigns.exposure.measuring import measure
    from causal_dag.campaigns.exposure.reading import Reader

    refuse_unknown(reading, exposure, ("encoding", "decimal", "date_order"))
    if missing not in (None, "drop"):
        raise OptionError(
            f"--missing is '{missing}', but a pass or a visit can only be dropped.", "Give drop."
        )
    if isinstance(learner, str):  # `estimate` calls the logistic learner linear.
        learner = (
            "linear"
            if learner.lower() in ("logistic", "linear")
            else spelt_choice("--learner", learner, LEARNERS)
        )
    checked = EstimateOptions.parse(
        {"method": "aipw", "learner": learner, "seed": seed}
    )  # Its learners are ours.
    reader = Reader(
        {"person": person, "time": time, "place": place, "viewable": viewable},
        ReadOptions.parse({"missing": missing, **reading}),
        timezone,
    )
    first = reader.moment("--start", start)
    last = None if end is None else reader.moment("--end", end)
    columns = (
        None if adjust is None else [part.strip() for text in _items(adjust) for part in str(text).split(",")]
    )
    logs = reader.read(
        people,
        passes,
        visits,
        [] if store is None else _items(store),
        columns and list(filter(None, columns)),
    )
    begins = int(reader.local_seconds(first)[0])
    ends = None if last is None else int(reader.local_seconds(last)[0])
    return measure(logs, begins, ends, checked.learner, checked.seed, reader.notes)


def _items(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
