"""Pictures of a graph."""

from causal_dag.api.inputs import spare_inputs
from causal_dag.api.sources import GraphSource, as_graph
from causal_dag.core.options.keywords import public
from causal_dag.core.output import PathLike, file_format
from causal_dag.core.spelling import flag
from causal_dag.errors import NotIdentifiedError
from causal_dag.graph.drawing import FORMATS, IMAGE_FORMATS, Drawing
from causal_dag.graph.identification import Identification
from causal_dag.graph.options import DrawOptions, QuestionOptions
from causal_dag.graph.question import ask
from causal_dag.reporting.graphs.drawing import require_small


@public()
def draw(
    graph: GraphSource, output: PathLike | None = None, *, controls: DrawOptions, asked: QuestionOptions
) -> Drawing:
    """Draw a graph with its causal and biasing paths, and what some controls do to them.

    Parameters
    ----------
    graph : Graph, Model or path
        The causal graph, or a graph or model file.
    output : str or path, optional
        A file to write. Its ending picks the format: svg, png, pdf, dot or mmd.

    Returns
    -------
    Drawing
        The picture, which shows in a notebook and can be saved.

    Examples
    --------
    >>> import causal_dag as cd
    >>> drawing = cd.draw("graphs/m_bias.yaml", adjust="brand_survey")
    >>> b"link opened by a collider" in drawing.render("svg")
    True
    """
    kind = None if output is None else file_format(output, FORMATS)
    spare_inputs(output, graph)
    loaded = as_graph(graph)
    if kind in IMAGE_FORMATS:
        require_small(loaded)
    question = None
    if controls.recommended or asked.changed() or (loaded.treatments and loaded.outcome):
        question = ask(loaded, asked.treatment, asked.outcome, asked.effect, asked.horizon)
    terms = loaded.terms(controls.adjust, "control")
    if question and controls.recommended:
        recommended = Identification(loaded, question).recommended
        if recommended is None:
            raise NotIdentifiedError(
                f"No set of controls gives the {question}.",
                f"Leave out {flag('recommended', True)} to see the open paths.",
            )
        terms = loaded.terms(recommended)
    drawing = Drawing(loaded, question, terms)
    _ = drawing.diagram  # A question that cannot be asked is refused now, not when it is first shown.
    if output is not None:
        drawing.save(output)
    return drawing
