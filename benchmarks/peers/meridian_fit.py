"""Each channel's average ROAS from Meridian, with its default ModelSpec, automatic knots and default backend.

The tables have no population, so a geo's mean outcome stands for it. There are 500 steps of adaptation, and
no burn-in after them.
"""

from functools import partial
from unittest.mock import patch

import jax
import numpy as np
import pandas as pd
from job import Job
from meridian import backend
from meridian.analysis.analyzer import Analyzer
from meridian.data.data_frame_input_data_builder import DataFrameInputDataBuilder
from meridian.model.model import Meridian
from meridian.model.spec import ModelSpec
from tensorflow_probability.substrates.jax.experimental.mcmc.windowed_sampling import default_nuts_trace_fn

ADAPTATION = 500


def marked_sampler(job: Job):
    """Adaptation and sampling are one compiled call, so only its trace can tell when the first ends."""
    kept = 0

    def watch(is_adapting):
        nonlocal kept
        job.mark("sampling")
        if not is_adapting:
            job.mark("warm")
            kept += 1
        if kept >= job.draws:
            job.mark("sampled")

    def trace(state, bijector, is_adapting, results):
        jax.debug.callback(watch, is_adapting)
        return default_nuts_trace_fn(state, bijector, is_adapting, results)

    return partial(backend.experimental.mcmc.windowed_adaptive_nuts, trace_fn=trace)


def build(job: Job) -> Meridian:
    table = pd.read_csv(job.table).rename(columns={job.time: "time", job.unit: "geo"})
    builder = DataFrameInputDataBuilder(kpi_type="revenue").with_kpi(table, kpi_col=job.outcome)
    builder.with_media(table, job.channels, job.channels, job.channels)
    if job.controls:
        builder.with_controls(table, job.controls)
    if job.unit:
        builder.with_population(table.groupby("geo")[job.outcome].mean().reset_index(name="population"))
    return Meridian(builder.build(), ModelSpec(enable_aks=True))


def main(job: Job) -> None:
    model = build(job)
    with patch.object(backend.experimental.mcmc, "windowed_adaptive_nuts", marked_sampler(job)):
        adaptation = job.warm_up or ADAPTATION
        model.sample_posterior(n_chains=job.chains, n_adapt=adaptation, n_burnin=0, n_keep=job.draws, seed=1)
    analyzer = Analyzer(model_context=model.model_context, inference_data=model.inference_data)
    np.save(job.roas_file, np.asarray(analyzer.roi()).swapaxes(0, 1))


if __name__ == "__main__":
    main(Job.read())
