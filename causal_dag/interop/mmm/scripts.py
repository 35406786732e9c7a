"""The scripts that build each tool's model from settings.json and data.csv. They hold no user's text."""

MERIDIAN = '''\
"""Builds a Meridian model from the files beside it. To fit: mmm.sample_posterior(...)."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from meridian import backend
from meridian.data.data_frame_input_data_builder import DataFrameInputDataBuilder
from meridian.model.model import Meridian
from meridian.model.prior_distribution import PriorDistribution
from meridian.model.spec import ModelSpec

here = Path(__file__).parent
settings = json.loads((here / "settings.json").read_text(encoding="utf-8"))
data = pd.read_csv(here / "data.csv", keep_default_na=False)

builder = DataFrameInputDataBuilder(kpi_type=settings["kpi_type"])
for step in ("with_kpi", "with_revenue_per_kpi", "with_population", "with_media", "with_controls"):
    if step in settings:
        builder = getattr(builder, step)(data, **settings[step])

# A known decay gets a narrow prior, and an unknown one (null) Meridian's own, uniform from 0 to 1.
decays = settings["PriorDistribution"]["alpha_m"]
bounds = [(0, 1) if decay is None else (max(decay - 1e-3, 0), min(decay + 1e-3, 1)) for decay in decays]
low, high = np.array(bounds, backend.np_float_dtype).T
priors = {"alpha_m": backend.tfd.Uniform(low, high, name="alpha_m")}
if "roi_m" in settings["PriorDistribution"]:  # The mean and standard deviation of each log return.
    mean, sd = np.array(settings["PriorDistribution"]["roi_m"], backend.np_float_dtype).T
    priors["roi_m"] = backend.tfd.LogNormal(mean, sd, name="roi_m")
prior = PriorDistribution(**priors)
mmm = Meridian(input_data=builder.build(), model_spec=ModelSpec(prior=prior, **settings["ModelSpec"]))
'''

PYMC_MARKETING = '''\
"""Builds a PyMC-Marketing model from the files beside it. To fit: mmm.fit(X, y)."""

import json
from pathlib import Path

import pandas as pd
import pymc_marketing.mmm as marketing
import xarray as xr
from pymc_extras.prior import Prior

here = Path(__file__).parent
settings = json.loads((here / "settings.json").read_text(encoding="utf-8"))
options = settings["MMM"]
options["dims"] = tuple(options["dims"] or ())
X = pd.read_csv(here / "data.csv", keep_default_na=False, parse_dates=[options["date_column"]])
y = X.pop(options["target_column"])
for control in options["control_columns"] or ():  # All share one prior, and the library does not scale them.
    X[control] = (X[control] - X[control].mean()) / X[control].std()

# A known decay gets a narrow prior, and an unknown one (null) a uniform one from 0 to 1.
decays = settings["alpha"]
bounds = [(0, 1) if decay is None else (max(decay - 1e-3, 0), min(decay + 1e-3, 1)) for decay in decays]
low, high = (xr.DataArray(list(ends), dims="channel") for ends in zip(*bounds))
priors = {"alpha": Prior("Uniform", lower=low, upper=high, dims="channel")}
mmm = marketing.MMM(
    adstock=marketing.GeometricAdstock(priors=priors, **settings["GeometricAdstock"]),
    saturation=getattr(marketing, settings["saturation"])(),
    **options,
)
'''

ROBYN = """\
# Builds Robyn's inputs from the files in the working directory. To fit: robyn_run(InputCollect, ...).
library(Robyn)

settings <- jsonlite::fromJSON("settings.json")
data <- read.csv("data.csv", check.names = FALSE, encoding = "UTF-8")
data[[settings$date_var]] <- as.Date(data[[settings$date_var]])
InputCollect <- do.call(robyn_inputs, c(list(dt_input = quote(data)), settings))
"""
