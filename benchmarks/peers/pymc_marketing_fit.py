"""Each channel's average ROAS from PyMC-Marketing, with its default priors and nutpie, its fastest sampler.

The model has geometric adstock over 8 periods, logistic saturation, two yearly harmonics, and a linear trend
among the standardised controls. Warm-up has nutpie's default length.
"""

from unittest.mock import patch

import numpy as np
import nutpie
import pandas as pd
from job import Job
from pymc_marketing.mmm import MMM, GeometricAdstock, LogisticSaturation


def marked_sampler(job: Job):
    """`nutpie.sample`, which gets a compiled model, with the times of its stages."""
    sample = nutpie.sample

    def watch(chains):
        if all(chain.started and not chain.tuning for chain in chains):
            job.mark("warm")

    def marked(model, **options):
        job.mark("sampling")
        trace = sample(model, **options | {"progress_callback": watch, "progress_rate": 20})
        job.mark("warm")  # A run may end between two looks.
        job.mark("sampled")
        return trace

    return marked


def build(job: Job) -> tuple[MMM, pd.DataFrame]:
    table = pd.read_csv(job.table, parse_dates=[job.time])
    table["linear_trend"] = table[job.time].rank(method="dense")
    controls = [*job.controls, "linear_trend"]
    table[controls] = (table[controls] - table[controls].mean()) / table[controls].std()
    model = MMM(
        date_column=job.time,
        target_column=job.outcome,
        channel_columns=job.channels,
        control_columns=controls,
        dims=(job.unit,) if job.unit else (),
        adstock=GeometricAdstock(l_max=8),
        saturation=LogisticSaturation(),
        yearly_seasonality=2,
    )
    return model, table


def main(job: Job) -> None:
    model, table = build(job)
    with patch.object(nutpie, "sample", marked_sampler(job)):
        model.fit(
            table.drop(columns=job.outcome),
            table[job.outcome],
            nuts_sampler="nutpie",
            chains=job.chains,
            cores=job.chains,
            tune=job.warm_up,
            draws=job.draws,
            random_seed=1,
            progressbar=False,
        )
    scaled = model.idata.posterior["channel_contribution"].sum("date")
    gained = (scaled * model.get_scales_as_xarray()["target_scale"]).sum(model.dims).sel(channel=job.channels)
    spend = table[job.channels].sum().to_numpy()
    np.save(job.roas_file, gained.transpose("draw", "chain", "channel").to_numpy() / spend)


if __name__ == "__main__":
    main(Job.read())
