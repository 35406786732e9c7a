"""From a graph and a table to a diagnosis."""

from typing import TYPE_CHECKING

from causal_dag.api.refit_options import NOT_OFFERED, RefitOptions
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.options.keywords import public
from causal_dag.diagnostics.options import CheckOptions
from causal_dag.reporting.render.progress import watching
from causal_dag.tables.options import ReadOptions

if TYPE_CHECKING:
    from causal_dag.diagnostics.diagnosis import Diagnosis


@public(positional=("treatment", "outcome"), without=NOT_OFFERED)
def diagnose(
    graph: GraphSource, data: object, checks: CheckOptions, options: RefitOptions, reading: ReadOptions
) -> "Diagnosis":
    """Test a graph against a table, and say how fragile its estimate is.

    ``level`` is that of the intervals that are shown or given. The chance of a false alarm stays at 5%.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    data : DataFrame or path
        A pandas or polars frame, which is never changed, or a CSV, Excel or Parquet file.

    Returns
    -------
    Diagnosis
        The finding of each check, and the estimate.

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/paid_search.yaml")
    >>> diagnosis = cd.diagnose(model, model.sample(156, seed=1), lift=2.1, lift_se=0.3)
    >>> diagnosis.passed, diagnosis["lift_test"].status
    (True, 'passed')
    """
    from causal_dag.api.table_diagnosis import diagnose_table

    with watching("Diagnosing"):
        return diagnose_table(as_graph(graph), data, checks, options, reading)
