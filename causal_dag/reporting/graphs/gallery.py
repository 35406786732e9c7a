"""The gallery of examples, as people and programs read it."""

from typing import Any

from causal_dag.core.words import counted, listing
from causal_dag.graph.gallery import Gallery
from causal_dag.reporting.render.report import Report, Table


def report(gallery: Gallery) -> Report:
    if gallery.directory is None:
        table = Table("", ("Example", "Lesson"), [(each.name, each.lesson) for each in gallery.examples])
        headline = f"There are {counted(len(gallery.examples), 'example')}."
        return Report(headline, [table], ["Copy their graphs and models with: causal-dag examples DIR"])
    notes = [f"Kept your own version of {listing(gallery.kept, most=40)}."] if gallery.kept else []
    notes.append(f"Try: causal-dag study {gallery.directory / 'simulations' / 'confounder.yaml'}")
    return Report(f"Copied {counted(len(gallery.copied), 'file')} to '{gallery.directory}'.", notes=notes)


def fields(gallery: Gallery) -> dict[str, Any]:
    examples = [{key: value and str(value) for key, value in vars(each).items()} for each in gallery.examples]
    return {"examples": examples, "copied": gallery.copied, "kept": gallery.kept}
