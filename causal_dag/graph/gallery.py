"""The example graphs and models that ship with the package."""

from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path

from causal_dag.core.output import write_text
from causal_dag.core.results import Result
from causal_dag.errors import FileError

_FOLDERS = ("graphs", "simulations")
_LESSON = "# Lesson:"


@dataclass(frozen=True)
class Example:
    """One example of the gallery.

    Attributes
    ----------
    name : str
        The name of its files, without their ending.
    lesson : str
        What it shows.
    graph, model : Path or None
        Its graph file and its model file.
    """

    name: str
    lesson: str
    graph: Path | None
    model: Path | None


@dataclass(frozen=True, repr=False)
class Gallery(Result):
    """The examples, and what became of their files if they were copied.

    Attributes
    ----------
    examples : tuple of Example
        In the order of their names.
    directory : Path or None
        Where they were copied to.
    copied : tuple of str
        The files that were written.
    kept : tuple of str
        The files that were there already with other content, and were left as they are.

    Examples
    --------
    >>> import causal_dag as cd
    >>> by_name = {each.name: each for each in cd.examples().examples}
    >>> cd.load_graph(by_name["paid_search"].graph).outcome
    'sales'
    """

    presented_by = "graphs.gallery"

    examples: tuple[Example, ...]
    directory: Path | None = None
    copied: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()


def shipped_gallery() -> Gallery:
    source = _source()
    return Gallery(_examples(_texts(source), source))


def copy_gallery(target: Path) -> Gallery:
    texts = _texts(_source())
    copied = []
    kept = []
    for file, text in texts.items():
        path = target / file
        try:
            if path.read_text("utf-8", errors="replace") != text:
                kept.append(file)
        except FileNotFoundError:
            write_text(path, text)
            copied.append(file)
        except OSError as error:
            raise FileError(
                f"Cannot copy here: {error.strerror}.", "Name another folder.", file=path
            ) from None
    return Gallery(_examples(texts, target), target, tuple(copied), tuple(kept))


def _source() -> Path:
    """A wheel holds the folders inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    return package / "gallery" if (package / "gallery").is_dir() else package.parent


def _texts(source: Path) -> dict[str, str]:
    return {
        f"{folder}/{path.name}": path.read_text("utf-8")
        for folder in _FOLDERS
        for path in sorted((source / folder).glob("*.yaml"))
    }


def _examples(texts: dict[str, str], directory: Path) -> tuple[Example, ...]:
    paths = {file: directory / file for file in texts}
    examples = []
    for name in sorted({path.stem for path in paths.values()}):
        graph = f"graphs/{name}.yaml"
        model = f"simulations/{name}.yaml"
        lesson = lesson_of(texts.get(graph) or texts[model])
        examples.append(Example(name, lesson, paths.get(graph), paths.get(model)))
    return tuple(examples)


def lesson_of(text: str) -> str:
    """The comment that starts with ``# Lesson:``, to its end. Other comments may be private."""
    lines = dropwhile(lambda line: not line.startswith(_LESSON), text.splitlines())
    comment = takewhile(lambda line: line.startswith("#"), lines)
    return " ".join(filter(None, (line.removeprefix(_LESSON).lstrip("# ") for line in comment)))
