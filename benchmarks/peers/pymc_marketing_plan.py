"""The time of PyMC-Marketing's optimiser, for the table's budget and length, and each channel within 30%."""

import pandas as pd
from job import Job
from pymc_marketing_fit import build


def main(job: Job) -> None:
    model, table = build(job)
    rows = table.drop(columns=job.outcome)
    model.sample_prior_predictive(rows, table[job.outcome], samples=job.chains * job.draws, random_seed=1)
    model.idata["posterior"] = model.idata["prior"]
    dates = pd.date_range(table[job.time].max(), periods=len(table) + 1, freq="7D")[1:]
    weekly = table[job.channels].mean()
    bounds = {channel: (0.7 * spend, 1.3 * spend) for channel, spend in weekly.items()}

    def plan():
        optimiser = model.budget_optimizer(dates[0], dates[-1])
        return optimiser.allocate_budget(weekly.sum(), bounds, x0=weekly.to_numpy())

    job.time_twice(plan)


if __name__ == "__main__":
    main(Job.read())
