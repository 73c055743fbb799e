"""Redraw the manual's picture of Batch: python tests/screenshots/batch.py"""

from stage import pause, shoot, staged_window

from foldlens_resources import ROOT

if __name__ == "__main__":
    with staged_window() as window:
        window.open([str(ROOT / "examples")])
        while window.batch.busy:
            pause(50)
        window.batch.results.domains.selectRow(2)
        shoot(window, "batch.png")
