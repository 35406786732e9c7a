"""A joint model in Robyn's terms, as of its version 3."""

import re

import numpy as np

from causal_dag.core.notes import Note
from causal_dag.errors import OptionError
from causal_dag.interop.mmm.calibration import Reading, implied_total, readings_of
from causal_dag.interop.mmm.curves import forced_curves
from causal_dag.interop.mmm.handover import Handover, Settings, Tool, ToolTable
from causal_dag.numerics.arrays import Floats, Mask
from causal_dag.numerics.intervals import NORMAL

# Ranges for what Robyn is to search. They are a judgement, meant to be wide enough for any kind of channel.
_THETAS = [0.0, 0.8]
_ALPHAS = [0.5, 3.0]
_GAMMAS = [0.3, 1.0]
_ALPHA_LIMIT = 10
_SPEND_LEEWAY = 0.1  # By which its own check lets a test's spend differ from the table's.

_SCRIPT = """\
# Builds Robyn's inputs from the files in the working directory. To fit: robyn_run(InputCollect, ...).
library(Robyn)

settings <- jsonlite::fromJSON("settings.json")
data <- read.csv("data.csv", check.names = FALSE, encoding = "UTF-8")
data[[settings$date_var]] <- as.Date(data[[settings$date_var]])
# The rows before window_start only fill the adstock, which would take earlier spend as zero.
first <- setdiff(names(settings), c("hyperparameters", "calibration_input"))
InputCollect <- do.call(robyn_inputs, c(list(dt_input = quote(data)), settings[first]))

# Whether a channel goes by its spend or by its exposure depends on Robyn's version, so Robyn is asked.
known_as <- setNames(InputCollect$all_media, c(settings$paid_media_vars, settings$organic_vars))
hyperparameters <- settings$hyperparameters
for (ending in c("_alphas", "_gammas", "_thetas")) {
  places <- match(paste0(names(known_as), ending), names(settings$hyperparameters))
  names(hyperparameters)[places] <- paste0(known_as, ending)
}
tests <- settings$calibration_input
if (!is.null(tests)) {
  tests$channel <- unname(known_as[tests$channel])
  tests$liftStartDate <- as.Date(tests$liftStartDate)
  tests$liftEndDate <- as.Date(tests$liftEndDate)
}
InputCollect <- robyn_inputs(
  InputCollect = InputCollect, hyperparameters = hyperparameters, calibration_input = tests
)
"""


def _set_up(given: Handover) -> tuple[Settings, list[Note]]:
    model = given.model
    columns = given.columns
    table = given.table
    notes = list(forced_curves(model, "Robyn", is_hill=True, can_be_linear=False))
    settings = {
        "date_var": columns.time,
        "dep_var": columns.outcome,
        "dep_var_type": "revenue" if given.is_revenue else "conversion",
        "paid_media_spends": list(columns.spend.values()),
        "paid_media_vars": list(columns.channels.values()),
        "organic_vars": list(columns.organic.values()) or None,
        "context_vars": list(columns.controls) or None,
        "prophet_vars": None,  # The graph's calendar nodes are among the context_vars.
        "window_start": table and str(table.dates[table.first_fitted]),
        "adstock": "geometric",
        "hyperparameters": _hyperparameters(given),
    }
    if table is None and model.max_lag:
        notes.append(Note("export.set_window_start", periods=model.max_lag))
    if columns.value:
        notes.append(Note("export.value_unused", tool="Robyn", outcome=model.outcome, column=columns.value))
    if with_prior := tuple(name for name in model.windows if model.graph.details(name).prior_roas):
        notes.append(Note("export.prior_unused", tool="Robyn", channels=with_prior))
    return settings | _calibration(given, notes), notes


def _hyperparameters(given: Handover) -> Settings:
    ranges = {}
    for node, column in given.columns.curved.items():
        decay = given.model.decay(node)
        slope = given.model.slope(node)
        if slope and slope >= _ALPHA_LIMIT:
            raise OptionError(
                f"Robyn takes a Hill slope below {_ALPHA_LIMIT}, and that of '{node}' is {slope:g}.",
                "Lower it, or leave it to be fitted.",
            )
        ranges[f"{column}_alphas"] = [slope] if slope else _ALPHAS
        ranges[f"{column}_gammas"] = _GAMMAS
        ranges[f"{column}_thetas"] = _THETAS if decay is None else [decay]
    return {**ranges, "train_size": [0.5, 0.8]}


def _calibration(given: Handover, notes: list[Note]) -> Settings:
    tested = tuple(dict.fromkeys(each.channel for each in given.experiments))
    if not tested:
        return {}
    if given.table is None:
        notes.append(Note("export.experiments_need_table", tool="Robyn", channels=tested))
        return {}
    notes.append(Note("export.experiments_as_contributions", channels=tested))
    readings = readings_of(given, "Robyn", notes)
    return {"calibration_input": [_calibration_row(given, given.table, each) for each in readings]}


def _calibration_row(given: Handover, table: ToolTable, reading: Reading) -> Settings:
    """Robyn compares ``liftAbs`` with all that the channel brought between the dates."""
    counted = _counted(table, reading)
    periods = np.flatnonzero(counted)
    slope = given.model.slope(reading.channel)
    return {
        "channel": given.columns.channels[reading.channel],
        "liftStartDate": str(table.dates[periods[0]]),
        "liftEndDate": str(table.dates[periods[-1]]),
        "liftAbs": implied_total(given, [reading], counted.astype(float), slope)[0],
        "spend": float(table.spend(reading.channel)[counted].sum()),
        "confidence": 2 * NORMAL.cdf(abs(reading.value) / reading.std_error) - 1,
        "metric": given.columns.outcome,
        "calibration_scope": "total",
    }


def _counted(table: ToolTable, reading: Reading) -> Mask:
    """The test's own periods, where it measured all that the table spent in them. Otherwise all periods."""
    test = reading.test
    if test is None or test.placement != "shown" or test.control_spend > _SPEND_LEEWAY * test.spend:
        return table.fitted
    own: Mask = (test.contrast.weights != 0) & table.fitted
    # It divides by the days between the two dates.
    return own if own.sum() > 1 and table.spend(reading.channel)[own].any() else table.fitted


def _takes_steps(days: Floats) -> bool:
    return bool((days == 1).all() or (days == 7).all() or np.isin(days, (28, 29, 30, 31)).all())


ROBYN = Tool(
    title="Robyn",
    script_name="model.R",
    script=_SCRIPT,
    set_up=_set_up,
    reserved=re.compile("trend"),  # It limits the sign of this column's coefficient.
    is_normalised=False,
    takes_panels=False,
    takes_steps=_takes_steps,
    step_names="days, weeks or months",
    outcome_fault=lambda values: "is never positive" if (values <= 0).all() else None,
    needs_varying_spend=True,
)
