"""Redraw the manual's picture of Batch: python tests/screenshots/batch.py"""

from stage import pause, shoot, staged_window

from foldlens_app.gui.batch.results import View
from foldlens_resources import ROOT

if __name__ == "__main__":
    with staged_window() as window:
        window.open([str(ROOT / "examples")])
        while window.batch.busy:
            pause(50)
        results = window.batch.results
        results.turn_to(View.PROTEINS)
        results.side.setCurrentWidget(results.map)
        while window.batch.busy:
            pause(50)
        results.proteins.selectRow(1)
        shoot(window, "batch.png")
