import json
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

import causal_dag as cd

_VOID = {"meta", "link", "img", "input"}


@dataclass
class Element:
    tag: str
    attributes: dict
    parts: list = field(default_factory=list)

    @property
    def text(self):
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)

    def all(self, tag=None, **wanted):
        """Descendants. `data_slot=True` asks only that the attribute be there."""
        found = []
        for part in (part for part in self.parts if isinstance(part, Element)):
            has = [(part.attributes.get(k.rstrip("_").replace("_", "-")), v) for k, v in wanted.items()]
            if tag in (None, part.tag) and all(a is not None if v is True else a == v for a, v in has):
                found.append(part)
            found += part.all(tag, **wanted)
        return found

    def one(self, tag=None, **wanted):
        return self.all(tag, **wanted)[0]


class Page(HTMLParser):
    """A written page, read with no help from the package."""

    def __init__(self, path):
        super().__init__()
        self.source, self._open = path.read_text(encoding="utf-8"), [Element("", {})]
        self.feed(self.source)
        (self.root,) = self._open
        data = self.root.all("script", type="application/json")
        self.data = json.loads(data[0].text) if data else None

    def handle_starttag(self, tag, attributes):
        element = Element(tag, {name: value or "" for name, value in attributes})
        self._open[-1].parts.append(element)
        if tag not in _VOID:
            self._open.append(element)

    def handle_endtag(self, tag):
        assert self._open.pop().tag == tag

    def handle_data(self, text):
        self._open[-1].parts.append(text)

    def section(self, name):
        return self.root.one("section", id=name).text

    def look_up(self, slot, state):
        tree = self.data["trees"][int(slot)]
        while isinstance(tree, list):
            tree = tree[1 + (state >> tree[0] & 1)]
        return self.data["texts"][tree] if isinstance(tree, int) else tree


@pytest.fixture
def page_of(run, tmp_path):
    """The page of a command's words, or of a result."""

    def read(*given):
        path = tmp_path / "page.html"
        if hasattr(given[0], "save_report"):
            given[0].save_report(path)
        else:
            outcome = run(*given, "--report", path)
            assert outcome.status < 2, outcome.err
        return Page(path)

    return read


@pytest.fixture(scope="session")
def media_fit():
    """Each 1 spent on radio brings 3, and on print 0.5. Search follows hidden demand."""
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.gamma(2, 500, (60, 3)), columns=["radio", "print", "search"])
    rows = rows.assign(week=range(60), sales=20_000 + rows @ [3, 0.5, 1] + rng.normal(0, 200, 60))
    nodes = {name: {"saturation": False, "adstock": False} for name in ("radio", "print", "search")}
    nodes["radio"]["label"] = "Radio <b>$1 & $2</b>"
    edges = ["radio, print, search, demand -> sales", "demand -> search"]
    keys = {"channels": [*nodes], "outcome": "sales", "time": "week", "latent": ["demand"]}
    return cd.fit(cd.Graph(edges, nodes=nodes, **keys), rows, draws=100)


@pytest.fixture(scope="session")
def media_page(media_fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("media") / "fit.html"
    media_fit.save_report(path)
    return path
