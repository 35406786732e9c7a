"""Run the notebooks and save their outputs: all of them, or those named. `make docs` calls this."""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parent

if __name__ == "__main__":
    os.environ["COLUMNS"] = "104"
    for path in map(Path, sys.argv[1:] or sorted(FOLDER.glob("*.ipynb"))):
        book = nbformat.read(path, as_version=4)
        NotebookClient(book, resources={"metadata": {"path": FOLDER}}, record_timing=False).execute()
        for cell in (cell for cell in book.cells if cell.cell_type == "code"):
            # Other libraries' warnings hold the paths of whoever ran them.
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        nbformat.write(book, path)
