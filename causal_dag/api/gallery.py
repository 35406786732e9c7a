"""The example graphs and models that ship with the package."""

from dataclasses import asdict, dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from causal_dag.core.output import PathLike, write_text
from causal_dag.core.results import Result
from causal_dag.core.words import counted, listing
from causal_dag.errors import FileError
from causal_dag.reporting.render.report import Report, Table

_FOLDERS = ("graphs", "simulations")


@dataclass(frozen=True)
class Example:
    name: str
    lesson: str
    graph: Path | None
    model: Path | None


@dataclass(frozen=True, repr=False)
class Gallery(Result):
    examples: tuple[Example, ...]
    directory: Path | None = None
    copied: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    """Files that were there already with other content, and were left as they are."""

    def report(self) -> Report:
        table = Table("", ("Example", "Lesson"), [(each.name, each.lesson) for each in self.examples])
        if self.directory is None:
            headline = f"There are {counted(len(self.examples), 'example')}."
            return Report(headline, [table], ["Copy their graphs and models with: causal-dag examples DIR"])
        notes = [f"Kept your own version of {listing(self.kept, most=40)}."] if self.kept else []
        notes.append(f"Try: causal-dag study {self.directory / 'simulations' / 'confounder.yaml'}")
        return Report(f"Copied {counted(len(self.copied), 'file')} to '{self.directory}'.", notes=notes)

    def _fields(self) -> dict[str, Any]:
        listed = [
            {key: value and str(value) for key, value in asdict(each).items()} for each in self.examples
        ]
        return {"examples": listed, "copied": self.copied, "kept": self.kept}


def examples(directory: PathLike | None = None) -> Gallery:
    """List the examples with their lessons, or copy them to ``directory``. No file is ever overwritten."""
    package = Path(__file__).parents[1]
    # A wheel holds the folders inside the package, and a checkout beside it.
    source = package / "gallery" if (package / "gallery").is_dir() else package.parent
    texts = {
        f"{folder}/{path.name}": path.read_text("utf-8")
        for folder in _FOLDERS
        for path in sorted((source / folder).glob("*.yaml"))
    }
    target = None if directory is None else Path(directory).expanduser()
    copied, kept = ((), ()) if target is None else _copy(texts, target)
    listed = []
    for name in sorted({Path(file).stem for file in texts}):
        files = [file if (file := f"{folder}/{name}.yaml") in texts else None for folder in _FOLDERS]
        comment = takewhile(lambda line: line.startswith("#"), texts[next(filter(None, files))].splitlines())
        graph, model = ((target or source) / file if file else None for file in files)
        listed.append(Example(name, " ".join(line.lstrip("# ") for line in comment), graph, model))
    return Gallery(tuple(listed), target, copied, kept)


def _copy(texts: dict[str, str], target: Path) -> tuple[tuple[str, ...], tuple[str, ...]]:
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
    return tuple(copied), tuple(kept)
