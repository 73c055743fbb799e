"""Redraw the pictures of docs/compare.md: python tests/screenshots/compare.py"""

from inspect_workspace import settle, shoot
from stage import IMAGES, staged_window

from foldlens_app.gui.common.settings import settings
from foldlens_resources import ROOT

ENZYMES = ROOT / "examples" / "enzymes"


def main():
    with staged_window() as window:
        settings.structure_folder = str(ENZYMES)
        window.inspect.start()
        window.open([str(ENZYMES / "1A5Z_A.pdb.gz"), str(ENZYMES / "1BMD_A.pdb.gz")])
        settle(window)
        state, matching = window.inspect.state, window.inspect.panels.matching
        entries = {path.name[:4].lower() for path in ENZYMES.iterdir()} - {"1bmd"}
        hit = next(each for each in matching.matches.hits if each.name[:4] in entries)
        matching.finding.choose(hit, superposed=True)
        shoot(window, IMAGES / "superposed.png")
        matching.comparing.compare(state.documents[0])
        shoot(window, IMAGES / "compare.png")


if __name__ == "__main__":
    main()
