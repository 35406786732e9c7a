"""From a graph and a table of customers to whom to target."""

from typing import TYPE_CHECKING

from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.campaigns.uplift.options import CustomerTableOptions, EvaluationOptions, UpliftOptions
from causal_dag.core.options.keywords import public
from causal_dag.core.spelling import flag
from causal_dag.errors import OptionError

if TYPE_CHECKING:
    from causal_dag.campaigns.uplift.result import Uplift, UpliftByArm


@public(
    positional=("treatment", "outcome"),
    without=("effect", "horizon", "outcome_learner", "drop_mixed", "time", "date_order"),
)
def uplift(
    graph: GraphSource,
    data: object,
    options: UpliftOptions,
    judging: EvaluationOptions,
    reading: CustomerTableOptions,
) -> "Uplift | UpliftByArm":
    """Predict each customer's effect, and measure what targeting by it is worth.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file. It chooses the features and the controls.
    data : DataFrame or path
        A row for each customer: a pandas or polars frame, or a CSV, Excel or Parquet file.

    Returns
    -------
    Uplift
        The scores, the Qini and uplift curves, and whom to treat. A treatment with several arms gives an
        `UpliftByArm`, unless ``treated`` names one.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/coupon_uplift.yaml")
    >>> result = cd.uplift(model, model.sample(8000, seed=1), method="t_learner", cost=1, margin=12)
    >>> result.effects_differ
    True
    >>> result.targeting.profit.value > 0 > result.targeting.profit_of_everyone.value
    True
    """
    from causal_dag.api.uplift_analysis import analyse_arms

    declared = as_graph(graph)
    of_a_model = (options.features, options.learner, options.effect_learner, judging.evaluate_on)
    asks_for_a_model = options.method != "auto" or any(each is not None for each in of_a_model)
    if judging.rank_by is not None and asks_for_a_model:
        raise OptionError(
            f"{flag('rank_by')} judges your own scores, so no model is fitted.",
            f"Leave out {flag('features')}, {flag('method')}, the learners and {flag('evaluate_on')}.",
        )
    return analyse_arms(declared, data, options, judging, reading.with_axes("none", declared.unit))
