"""The sizes and replications of a rehearsal's study, where the user states none."""

from causal_dag.estimators.curves.terms import fits_curves
from causal_dag.estimators.result import Estimate
from causal_dag.simulation.study_design import StudyDesign
from causal_dag.studies.options import RehearsalOptions

# Judgements, by which the default takes seconds: large tables get fewer replications and sizes.
_CELLS_TO_DRAW = 400_000
_FEWEST_REPLICATIONS = 200
_MOST_REPLICATIONS = 500
_LARGE_TABLE = 1_500
# Each of these runs a sampler. They give an SD to about 11% and 16%.
_BAYESIAN_FITS = 40
_LARGE_BAYESIAN_FITS = 20


def study_design(estimate: Estimate, options: RehearsalOptions) -> StudyDesign:
    """``estimate`` is the main estimator's on the table, and shows what one fit costs."""
    dataset = estimate.dataset
    plan = estimate.plan
    n = round(dataset.rows / max(len(dataset.unit_labels), 1))
    is_sampled = fits_curves(plan)
    is_large = dataset.rows > _LARGE_TABLE
    sizes = (n, 2 * n) if is_sampled or is_large else (n, 2 * n, 4 * n)
    cells = dataset.rows * len((*plan.question.treatment, *plan.controls, *plan.added_lags))
    replications = min(max(round(_CELLS_TO_DRAW // cells, -2), _FEWEST_REPLICATIONS), _MOST_REPLICATIONS)
    if is_sampled:
        replications = _LARGE_BAYESIAN_FITS if is_large else _BAYESIAN_FITS
    return StudyDesign(
        sizes=sizes if options.sizes is None else options.sizes,
        replications=options.replications or replications,
        seed=StudyDesign.seed if options.seed is None else options.seed,
        level=estimate.level,
    )
