"""From a fit to a plan of spend."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from causal_dag.api.fitting import load_fit
from causal_dag.core.options.declaration import declared
from causal_dag.core.options.keywords import public
from causal_dag.core.output import PathLike
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError, located
from causal_dag.media.planning.options import HorizonOptions, PlanOptions
from causal_dag.tables.options import ArmOptions, ReadOptions

if TYPE_CHECKING:
    from causal_dag.media.planning.ranking import NextTests
    from causal_dag.media.planning.result import Plan
    from causal_dag.media.result import Fit


@public(without=(*declared(ArmOptions), "time", "unit"), variant="next_test")
def plan(fitted: "Fit | PathLike", options: PlanOptions, reading: ReadOptions) -> "Plan | NextTests":
    """Find how to spend, or judge a plan of your own, against today's.

    By default it splits the table's own budget over the table's periods, and moves each channel by at most
    30%. It moves money only as far as the evidence carries.

    Parameters
    ----------
    fitted : Fit or path
        What `fit` gave, or its file.

    Returns
    -------
    Plan or NextTests
        The latter with ``next_test``.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("docs/examples/media_model.yaml")
    >>> fitted = cd.fit(model, model.sample(104, seed=1), draws=200)
    >>> plan = cd.plan(fitted, budget="+10%", bounds={"tv": "0%"})
    >>> plan.held
    {'tv': 'fixed'}
    >>> cd.plan(fitted, scenario="search *= 1.2").gain.value > 0
    True
    """
    from causal_dag.media.planning.horizon import Horizon
    from causal_dag.media.planning.levers import find_levers
    from causal_dag.media.planning.next_test import proposed_tests
    from causal_dag.media.planning.ranking import NextTests
    from causal_dag.media.planning.result import Plan
    from causal_dag.media.planning.search import Search
    from causal_dag.media.planning.tried import draft_of_changes
    from causal_dag.media.result import Fit

    fit = load_fit(fitted) if isinstance(fitted, str | os.PathLike) else fitted
    if not isinstance(fit, Fit):
        raise OptionError(
            f"A plan needs a fit, not a {type(fit).__name__}.", "Give what fit returned, or its file."
        )
    level = fit.level if options.level is None else options.level
    if not all(map(is_change, options.scenario or ())):
        return _tried_table(fit, options, reading, level)
    for name in reading.changed():
        raise OptionError(f"{flag(name)} applies only to a table under {flag('scenario')}.")
    horizon = Horizon.of(fit, options)
    if options.scenario is not None:
        return Plan(fit, horizon, draft_of_changes(fit, horizon, options.scenario), level)
    search = Search(horizon, find_levers(fit, horizon, options), options)
    if options.next_test:
        return NextTests(fit, horizon.window, tuple(proposed_tests(fit, search, options.test_periods)))
    return Plan.found_by(search, fit, level)


def is_change(scenario: object) -> bool:
    """Anything else is a table. A text is a change if it has an equals sign and names no file."""
    if isinstance(scenario, str):
        return "=" in scenario and not _is_file(scenario)
    return isinstance(scenario, Mapping)


def _is_file(text: str) -> bool:
    with suppress(OSError, RuntimeError):  # A text that can be no path.
        return bool(text) and Path(text).expanduser().exists()  # An empty path is the working folder.
    return False


def _tried_table(fit: "Fit", options: PlanOptions, reading: ReadOptions, level: float) -> "Plan":
    from causal_dag.api.spend_table import read_spend
    from causal_dag.media.planning.result import Plan
    from causal_dag.media.planning.tried import draft_of_table, require_only_spend_to_change

    source, *others = options.scenario or ()
    for text in (each for each in (source, *others) if isinstance(each, str) and not is_change(each)):
        if not _is_file(text):
            raise OptionError(
                f"'{text}' is neither a change nor a file.",
                "Write a change as in 'tv *= 1.2', or name a table.",
            )
    if others:
        raise OptionError(f"A table under {flag('scenario')} is the whole plan, so give nothing else there.")
    for name in sorted(options.changed().keys() & declared(HorizonOptions).keys()):
        raise OptionError(f"The table's rows say what is planned, so {flag(name)} does not apply.")
    planned, causes = read_spend(fit, source, reading)
    with located(source if isinstance(source, str | os.PathLike) else None):
        horizon, draft, notes = draft_of_table(fit, planned)
        require_only_spend_to_change(fit, horizon, planned, causes)
    return Plan(fit, horizon, draft, level, reading_notes=tuple(notes))
