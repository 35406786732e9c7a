"""The output of `lift --json`, as the keys of an experiment."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from causal_dag.errors import FileError, GraphError

_REPAIR = "Save the JSON that lift prints for a campaign that has run."


def stated_by_lift(source: Any, folder: Path) -> dict[str, Any]:
    """``source`` is a path, the JSON's content, or the result of `lift` itself.

    A lift's interval can be wider than its standard error implies, as it allows for drift and for few
    placebos. So the experiment's standard error is the half-width over the normal quantile.
    """
    from statistics import NormalDist

    if isinstance(source, str | PathLike):
        path = folder / Path(source).expanduser()
        name = f"'{path}'"
        output = _read(path)
    else:
        name = "What stands under 'from'"
        output = source.to_dict() if hasattr(source, "to_dict") else source
    if isinstance(output, Mapping) and "detectable_total" in output:
        raise GraphError(f"{name} is the plan of a test, and has no result.", _REPAIR)
    try:
        if output["inference"] == "none":
            raise GraphError(f"{name} has a lift with no interval.", "Measure it with a longer history.")
        low, high = output["total_interval"]
        start = output["periods"][0]["period"]
        later = {
            unit: cohort["start"]
            for cohort in output["cohorts"]
            if cohort["start"] != start
            for unit in cohort["treated"]
        }
        return {
            "outcome": output["outcome"],
            "start": start,
            "end": output["periods"][-1]["period"],
            "units": output["treated"],
            "later_starts": later,
            "observed": sum(period["observed"] for period in output["periods"]),
            "spend_change": output["cost"],
            "lift": output["total"],
            "std_error": (high - low) / 2 / NormalDist().inv_cdf((1 + output["level"]) / 2),
        }
    except (LookupError, TypeError, ValueError):
        raise GraphError(f"{name} is not the output of lift.", _REPAIR) from None


def _read(path: Path) -> Any:
    try:
        # From bytes, json also reads the UTF-16 that PowerShell's > writes.
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise FileError(f"There is no file '{path}'.", "The path is relative to the graph's file.") from None
    except OSError as error:
        raise FileError(f"Cannot read '{path}': {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise FileError(f"'{path}' is not JSON.", _REPAIR) from None
