"""From a table to a draft graph."""

import os
from functools import partial

from causal_dag.api.inputs import spare_inputs
from causal_dag.api.interchange import convert
from causal_dag.api.sources import as_graph
from causal_dag.core.options.declaration import declared
from causal_dag.core.options.keywords import public
from causal_dag.core.output import file_format, refuse_to_overwrite
from causal_dag.discovery.draft import learn_draft
from causal_dag.discovery.options import DiscoveryOptions
from causal_dag.discovery.result import Discovery
from causal_dag.reporting.render.progress import with_progress
from causal_dag.tables.options import ArmOptions, ReadOptions


@public(positional=("output",), without=declared(ArmOptions))
def discover(data: object, options: DiscoveryOptions, reading: ReadOptions) -> Discovery:
    """Learn a draft graph from a table.

    The draft is a hypothesis. The search assumes linear effects and no hidden common cause.

    Parameters
    ----------
    data : DataFrame or path
        A pandas or polars frame, or a CSV, Excel or Parquet file, with a column for each variable.

    Returns
    -------
    Discovery

    Examples
    --------
    >>> import causal_dag as cd
    >>> model = cd.load_model("simulations/budget_feedback.yaml")
    >>> found = cd.discover(model.sample(500, seed=1), compare=model, bootstrap=10)
    >>> found.comparison.agrees
    True
    """
    file = data if isinstance(data, str | os.PathLike) else None
    if options.output is not None:
        refuse_to_overwrite(options.output, *filter(None, [file]))
        file_format(options.output, ("yaml", "yml"))
        spare_inputs(options.output, options.compare)
    compared = None if options.compare is None else as_graph(options.compare)
    if compared is not None:
        reading = reading.with_axes(compared.time, compared.unit)
    found = learn_draft(data, options, reading, compared, partial(with_progress, description="Resampling"))
    if options.output is not None:
        convert(found.graph, options.output)
    return found
