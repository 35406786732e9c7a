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
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(r"^\$ causal-dag (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
NAMED_FILE = re.compile(r"^```yaml\n(# (\S+\.yaml)\n.*?)^```", re.DOTALL | re.MULTILINE)
PICTURE = re.compile(r"^\$ causal-dag .* (\S+\.png)", re.MULTILINE)
CUT = "...\n"


def prepare(folder, text):
    """Give the folder what a page's examples may read: the repository's files, and the page's own."""
    for name in ("docs/examples", "graphs", "simulations"):
        shutil.copytree(ROOT / name, Path(folder, name))
    for content, name in NAMED_FILE.findall(text):
        if "/" not in name:
            Path(folder, name).write_text(content, encoding="utf-8")


def excerpt(output, shown):
    """All of the output or, if the page cuts it short, as many paragraphs as the page shows."""
    if not shown.endswith(CUT):
        return output
    if shown == CUT:
        return CUT
    paragraphs = output.rstrip("\n").split("\n\n")
    return "\n\n".join(paragraphs[: shown.count("\n\n") + 1]) + "\n" + CUT


def printed(command, folder):
    words = [sys.executable, "-m", "causal_dag", *shlex.split(command)]
    done = subprocess.run(
        words, cwd=folder, capture_output=True, text=True, env={**os.environ, "COLUMNS": "96"}
    )
    if done.returncode > 1:
        sys.exit(f"causal-dag {command}\n{done.stderr}")
    return done.stdout


def refresh(page):
    text = page.read_text(encoding="utf-8")
    with TemporaryDirectory() as folder:

        def rewritten(match):
            command, shown = match.groups()
            return f"$ causal-dag {command}\n{excerpt(printed(command, folder), shown)}"

        prepare(folder, text)
        page.write_text(COMMAND.sub(rewritten, text), encoding="utf-8")
        for name in PICTURE.findall(text):
            if f"images/{name})" in text:
                shutil.copy(Path(folder, name), ROOT / "docs" / "images")


if __name__ == "__main__":
    for page in [Path(name) for name in sys.argv[1:]] or PAGES:
        refresh(page)
