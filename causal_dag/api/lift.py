"""From a panel of units and periods to what a campaign added."""

from typing import TYPE_CHECKING

from causal_dag.campaigns.lift.options import CampaignOptions, MethodOptions, PanelOptions
from causal_dag.core.options.keywords import public

if TYPE_CHECKING:
    from causal_dag.campaigns.lift.result import Lift, LiftChoice, LiftPlan


@public(without=("control", "drop_mixed"), variant=("duration", "choose"))
def lift(
    data: object, campaign: CampaignOptions, options: MethodOptions, reading: PanelOptions
) -> "Lift | LiftPlan | LiftChoice":
    """Measure what a campaign added in the units that had it, against those that did not.

    Give at least ``unit``, ``outcome`` and ``treated``. Unless that is a 0/1 column, give ``start`` too:
    the campaign's first period, or a mapping from units to theirs.

    Parameters
    ----------
    data : DataFrame or path
        A row for each unit and period, in a pandas or polars frame or a CSV, Excel or Parquet file.

    Returns
    -------
    Lift
        The lift and its interval. With ``duration``, a `LiftPlan`: the smallest lift that a campaign of that
        many periods could detect. With ``choose``, that plan is for the ``treated`` units that were picked.

    Examples
    --------
    >>> import causal_dag as cd
    >>> geos = cd.load_model("simulations/geo_campaign.yaml").sample(112, seed=1)
    >>> fit = cd.lift(geos, unit="geo", outcome="sales", treated="campaign", level=0.9)
    >>> 0 < fit.interval[0] < fit.value < fit.interval[1] < fit.naive
    True
    """
    from causal_dag.campaigns.lift.analysis import measure_lift, plan_lift
    from causal_dag.campaigns.lift.market_selection import choose_units
    from causal_dag.campaigns.lift.reading.table import read_panel

    panel = read_panel(data, campaign, reading)
    if campaign.choose is not None:
        return choose_units(panel, options, campaign.choose, campaign.duration, campaign.cost)
    if campaign.duration is None:
        return measure_lift(panel, options, campaign.cost)
    return plan_lift(panel, options, campaign.duration, campaign.cost)
