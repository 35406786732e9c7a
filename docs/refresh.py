"""Rewrite the output under each `$ causal-dag` line of the README and docs, and their pictures.

Run it as `make docs` after a change to what the commands print, or name the pages to rewrite.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"^\$ causal-dag (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
# A guide shows its own commands' plots. The README's pictures have no command on the page.
PLOT = re.compile(r"^\$ causal-dag .* --plot (\S+)", re.MULTILINE)
PICTURES = [
    "draw graphs/paid_search.yaml -o docs/images/paid_search.png",
    "study simulations/paid_search.yaml --plot docs/images/convergence.png",
]


def copy_examples(folder):
    """What the pages' commands may read."""
    for name in ("docs/examples", "graphs", "simulations"):
        shutil.copytree(ROOT / name, Path(folder, name))


def printed(command, folder):
    words = [sys.executable, "-m", "causal_dag", *shlex.split(command)]
    done = subprocess.run(
        words, cwd=folder, capture_output=True, text=True, env={**os.environ, "COLUMNS": "104"}
    )
    return done.stdout or (done.stderr if done.returncode else "")


def refresh(page):
    with TemporaryDirectory() as folder:
        copy_examples(folder)
        text = page.read_text(encoding="utf-8")
        text = COMMAND.sub(lambda match: f"$ causal-dag {match[1]}\n{printed(match[1], folder)}", text)
        page.write_text(text, encoding="utf-8")
        for name in PLOT.findall(text):
            if f"](images/{name})" in text:
                shutil.copy(Path(folder, name), ROOT / "docs" / "images")


if __name__ == "__main__":
    named = [Path(name) for name in sys.argv[1:]]
    for page in named or PAGES:
        refresh(page)
    for command in () if named else PICTURES:
        printed(command, ROOT)
