"""The example graphs and models that ship with the package."""

from pathlib import Path

from causal_dag.core.options.keywords import public
from causal_dag.core.output import PathLike
from causal_dag.graph.gallery import Gallery, copy_gallery, shipped_gallery


@public()
def examples(directory: PathLike | None = None) -> Gallery:
    """List the example graphs and models with their lessons, or copy them to a folder.

    Parameters
    ----------
    directory : str or path, optional
        The folder to copy them to. No file is ever overwritten.

    Returns
    -------
    Gallery
        Each example's name, lesson and files.

    Examples
    --------
    >>> import tempfile
    >>> import causal_dag as cd
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gallery = cd.examples(folder)
    >>> "graphs/m_bias.yaml" in gallery.copied
    True
    """
    return shipped_gallery() if directory is None else copy_gallery(Path(directory).expanduser())
