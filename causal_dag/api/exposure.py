"""Did an out-of-home ad cause store visits?"""

from typing import TYPE_CHECKING

from causal_dag.campaigns.exposure.options import ExposureOptions, LogOptions
from causal_dag.core.options.keywords import public

if TYPE_CHECKING:
    from causal_dag.campaigns.exposure.result import Exposure


@public(without=("control", "treated", "drop_mixed", "unit", "sheet"))
def exposure(
    people: object, passes: object, visits: object, options: ExposureOptions, reading: LogOptions
) -> "Exposure":
    """Measure the lift in the chance of a store visit, among those who could see an out-of-home ad.

    They are compared with people who passed nearby and could not see it, and who behaved alike before.

    Parameters
    ----------
    people : DataFrame or path
        Everyone to study, with the column ``person`` and, if known, ``segments``.
    passes : DataFrame or path
        Every pass by the ad's site, with the columns ``person``, ``time`` and ``viewable``.
    visits : DataFrame or path
        Visits to the store and to other places, from a week or more before the start, with the columns
        ``person``, ``place`` and ``time``.

    Returns
    -------
    Exposure
        The lift and its interval, a placebo test, and the lift by exposures and by time.

    Examples
    --------
    >>> import causal_dag as cd
    >>> city = cd.city(people=1000, seed=1)
    >>> lift = cd.exposure(city.people, city.passes, city.visits, start=city.start, store=city.store)
    >>> lift.interval[0] < city.true_lift < lift.interval[1]
    True
    """
    from causal_dag.campaigns.exposure.analysis import analyse, cautions
    from causal_dag.campaigns.exposure.cohort import find_cohort
    from causal_dag.campaigns.exposure.placebo import run_placebo
    from causal_dag.campaigns.exposure.reading import LogReader
    from causal_dag.campaigns.exposure.result import Exposure
    from causal_dag.campaigns.exposure.windows import campaign_window

    reader = LogReader(reading)
    start = reader.moment("start", options.start)
    end = None if options.end is None else reader.moment("end", options.end)
    logs = reader.read(people, passes, visits, options.store, options.adjust)
    window, window_notes = campaign_window(
        logs, int(reader.local_seconds(start)[0]), None if end is None else int(reader.local_seconds(end)[0])
    )
    campaign = analyse(logs, find_cohort(logs, logs.passes, window), window, options)
    placebo, placebo_notes = run_placebo(logs, window, options)
    return Exposure(
        campaign=campaign,
        placebo=placebo,
        coded_notes=(*window_notes, *cautions(campaign), *placebo_notes, *reader.notes),
        population=logs.people,
        level=options.level,
        seed=options.seed,
    )
