"""The sizes and replications of a rehearsal's study, where the user states none."""

from causal_dag.estimators.result import Estimate
from causal_dag.simulation.study_design import StudyDesign
from causal_dag.studies.options import RehearsalOptions

# Judgements, by which the default takes seconds: large tables get fewer replications and sizes.
_CELLS_TO_DRAW = 400_000
_FEWEST_REPLICATIONS = 200
_MOST_REPLICATIONS = 500
_LARGE_TABLE = 1_500
_COST_OF_A_CURVE = 3


def study_design(estimate: Estimate, options: RehearsalOptions) -> StudyDesign:
    """``estimate`` is the main estimator's on the table, and shows what one fit costs."""
    dataset = estimate.dataset
    plan = estimate.plan
    n = round(dataset.rows / max(len(dataset.unit_labels), 1))
    details = map(plan.graph.details, plan.variables)
    has_curves = plan.method == "auto" and any(each.adstock or each.saturation for each in details)
    sizes = (n, 2 * n) if has_curves or dataset.rows > _LARGE_TABLE else (n, 2 * n, 4 * n)
    columns = len((*plan.question.treatment, *plan.controls, *plan.added_lags))
    cells = dataset.rows * columns * (_COST_OF_A_CURVE if has_curves else 1)
    replications = min(max(round(_CELLS_TO_DRAW // cells, -2), _FEWEST_REPLICATIONS), _MOST_REPLICATIONS)
    return StudyDesign(
        sizes=sizes if options.sizes is None else options.sizes,
        replications=options.replications or replications,
        seed=StudyDesign.seed if options.seed is None else options.seed,
        level=estimate.level,
    )
