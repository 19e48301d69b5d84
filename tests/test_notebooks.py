"""The notebooks are stored without outputs, run from top to bottom, and show something in every cell."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(path, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)

    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": FOLDER}}).execute()

    for cell in cells:
        shown = {form for output in cell.outputs for form in output.get("data", ())}
        plots = "sk.plot." in cell.source or ".plot()" in cell.source
        wanted = "image/png" if plots else "text/plain" if cell.source.splitlines()[-1][0] == "[" else "text/html"
        assert wanted in shown, cell.source
        assert "Warning" not in "".join(output.get("text", "") for output in cell.outputs)
