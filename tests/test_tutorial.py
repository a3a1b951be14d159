"""The tutorial notebook runs from top to bottom in a real kernel."""

from pathlib import Path

import nbformat
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

ROOT = Path(__file__).parent.parent


def test_the_tutorial_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.chdir(tmp_path)
    notebook = nbformat.read(ROOT / "docs" / "tutorial.ipynb", 4)
    # With no folders to search, the kernel is this Python, and not one that the user installed.
    kernel = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    NotebookClient(notebook, kernel, timeout=600).execute(cleanup_kc=True)

    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    *shown, printed = (cell.outputs[-1] for cell in cells)
    shown = [output["data"] for output in shown]
    pages = "".join(one.get("text/html", "") for one in shown)
    assert "is better than Bestsellers on NDCG@10" in pages
    assert "vega-lite" in pages and "someone new" in pages
    assert "Recommendations for the supermarket" in (tmp_path / "report.html").read_text("utf-8")

    folder = (tmp_path / "tutorial-workspace").resolve()
    assert printed["text"] == f'lmf --workspace "{folder}"\n'
