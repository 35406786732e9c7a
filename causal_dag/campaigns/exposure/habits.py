"""What each person did before a moment: where and when they went, and how they passed the ad's site."""

import numpy as np
from scipy.sparse import csr_array

from causal_dag.campaigns.exposure.logs import BUCKET, DAY, WEEK, Logs, Visits
from causal_dag.numerics.arrays import Floats, Integers
from causal_dag.numerics.rounding import snapped

BUCKETS = WEEK // BUCKET
_FIRST_MONDAY = 4 * DAY  # Seconds count from a Thursday.
# Both are judgements, and benchmarks/exposure_coverage.py checks the bias that they leave.
_RECENT = 2 * WEEK
_PRIOR_EVENTS = 2  # A share from few events is shrunk towards everyone's, as if by this many more.
FACING = "share of passes viewable"


def bucket_of_week(time: Integers) -> Integers:
    return (time - _FIRST_MONDAY) % WEEK // BUCKET


def profile(person: Integers, time: Integers, count: int) -> csr_array:
    """Each person's events in each 5-minute bucket of the week. ``person`` is sorted."""
    starts = np.searchsorted(person, np.arange(count + 1))
    return csr_array((np.ones(len(person)), bucket_of_week(time), starts), (count, BUCKETS))


def visit_features(logs: Logs, earlier: Visits, before: int) -> dict[str, Floats]:
    def log_count(person: Integers) -> Floats:
        return np.log1p(np.bincount(person, minlength=logs.count))

    # One entry for each place that a person went to.
    firsts = np.flatnonzero(np.diff(earlier.place, prepend=-1) | np.diff(earlier.person, prepend=-1))
    at_favourite = np.zeros(logs.count)
    np.maximum.at(at_favourite, earlier.person[firsts], np.diff(firsts, append=len(earlier.time)) * 1.0)
    buckets = profile(earlier.person, earlier.time, logs.count)
    store = logs.store_visits.where(logs.store_visits.time < before)
    return {
        "visits": log_count(earlier.person),
        "places": log_count(earlier.person[firsts]),
        "visits to favourite place": _shrunk_share(at_favourite[:, None], np.diff(buckets.indptr))[:, 0],
        "store visits": log_count(store.person),
        "recent store visits": log_count(store.person[store.time >= before - _RECENT]),
        **rhythm("visits", buckets, harmonics=3),
    }


def travel_features(logs: Logs, before: int) -> dict[str, Floats]:
    earlier = logs.passes.time < before
    person = logs.passes.person[earlier]
    viewable = logs.passes.viewable[earlier]
    passes = np.bincount(person, minlength=logs.count)
    seen = np.bincount(person[viewable], minlength=logs.count)
    return {
        "earlier passes": np.log1p(passes),
        FACING: _shrunk_share(seen[:, None], passes)[:, 0],
        **rhythm("passes", profile(person, logs.passes.time[earlier], logs.count), harmonics=1),
    }


def rhythm(events: str, buckets: csr_array, harmonics: int) -> dict[str, Floats]:
    """A profile's weekend share and daily Fourier terms, which have no arbitrary edges."""
    day = (np.arange(BUCKETS) + 0.5) * BUCKET / DAY
    shapes = {f"{events} at weekends": (day >= 5).astype(float)}
    for harmonic in range(1, harmonics + 1):
        for name, curve in (("cosine", np.cos), ("sine", np.sin)):
            shapes[f"{events}, {24 // harmonic}-hour {name}"] = curve(2 * np.pi * harmonic * day)
    shares = _shrunk_share(buckets @ np.column_stack(list(shapes.values())), np.diff(buckets.indptr))
    return dict(zip(shapes, shares.T, strict=True))


def _shrunk_share(sums: Floats | Integers, counts: Integers) -> Floats:
    usual = sums.sum(axis=0) / max(counts.sum(), 1)
    # A share that is the same for all must come out so, or its rounding error would become a feature.
    return snapped((sums + _PRIOR_EVENTS * usual) / (counts + _PRIOR_EVENTS)[:, None], 1.0)
