"""The time of Meridian's optimiser, with its defaults: the table's budget, and each channel within 30%."""

from job import Job
from meridian.analysis.optimizer import BudgetOptimizer
from meridian_fit import build


def main(job: Job) -> None:
    model = build(job)
    model.sample_prior(job.chains * job.draws, seed=1)
    job.time_twice(lambda: BudgetOptimizer(model).optimize(use_posterior=False))


if __name__ == "__main__":
    main(Job.read())
