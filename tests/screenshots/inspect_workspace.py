"""Redraw the manual's pictures of Inspect: python tests/screenshots/inspect_workspace.py

The second and third jobs need a prediction. By default it is fetched from AlphaFold DB.
"""

import argparse
import subprocess
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from stage import IMAGES, pause, staged_window

from foldlens_app.gui.common import theme
from foldlens_resources import ROOT

THUMBNAIL_SIZE = (380, 260)


def settle(window):
    """The cartoon is sharpened, and the network laid out, a moment after the rest."""
    for milliseconds in (600, 3000):
        while window.inspect.busy:
            pause(20)
        pause(milliseconds)
    assert not window.inspect.notices.sentences, window.inspect.notices.sentences


def shoot(window, path):
    settle(window)
    window.remark.clear()  # it may name a folder
    save_small(window, path)


def save_small(widget, path):
    widget.grab().save(str(path))
    shrink(path)


def shrink(path):
    """256 colours make a quarter of the size. This needs ImageMagick."""
    subprocess.run(
        ["convert", path, "+dither", "-colors", "255", "-strip", f"PNG8:{path}"], check=True
    )


def name_the_fold(window, folder):
    window.open([str(ROOT / "examples" / "2XHE.pdb.gz")])
    shoot(window, folder / "window.png")
    state, contacts = window.inspect.state, window.inspect.panels.contacts
    state.choose(1)
    state.focus_on_domain()
    state.restyle(network=True)
    contacts.tabs.setCurrentIndex(1)
    shoot(window, folder / "fold.png")
    contacts.tabs.setCurrentIndex(0)
    state.restyle(network=False)
    window.inspect.commands["reset"].trigger()


def make_a_figure(window, path):
    state = window.inspect.state
    window.inspect.commands["fade_other_chains"].trigger()
    ca, view = state.work.chain.ca, state.document.first_view
    for domain in range(state.settled.count):
        outwards = view @ (ca[state.settled.rows(domain)].mean(axis=0) - ca.mean(axis=0))
        flat = outwards[:2] / np.linalg.norm(outwards[:2])
        state.restyle_domain(domain, label_shift=tuple(28 * flat @ view[:2]))
    path.unlink(missing_ok=True)
    window.inspect.panels.pictures.save_view(path, 800, "White")
    while not path.exists():
        pause(50)
    shrink(path)
    state.remove(state.document)


def design_a_construct(window, folder, prediction):
    from foldlens.domains import edits
    from foldlens.session import Decision

    window.open([prediction])
    settle(window)
    panels, state = window.inspect.panels, window.inspect.state
    end = state.partition.segments(0)[-1][1] + 1
    moved = edits.move_boundary(state.partition, end, end - 5)
    state.decide("Move Boundary", Decision.by_hand(edits.rename(moved, 0, "CUB")))
    state.select(range(end - 5, end))
    panels.sequence.track.zoom(8)
    shoot(window, folder / "construct.png")
    state.select([])
    state.step(back=True)
    panels.sequence.track.zoom(0.01)


def prepare_search_models(window, folder):
    from foldlens_app.gui.inspect.controllers.export_dialog import ExportDialog

    theme.apply("Dark")
    panels, state = window.inspect.panels, window.inspect.state
    state.restyle(colouring="pLDDT")
    panels.contacts.kinds.setCurrentIndex(1 if state.work.chain.pae is None else 2)
    shoot(window, folder / "search-models.png")
    dialog = ExportDialog(state.document, state.work, window)
    dialog.per_domain.setChecked(True)
    dialog.b_values.setCurrentIndex(1)
    dialog.trim.setChecked(True)
    theme.apply("Light")
    dialog.show()
    pause(300)
    save_small(dialog, folder / "export.png")


def draw_thumbnails(window):
    from foldlens_app.gui.common.scene import look_of
    from foldlens_app.gui.inspect.views.welcome import EXAMPLES

    view = window.inspect.panels.structure
    view.viewer.setFixedSize(*THUMBNAIL_SIZE)
    for file, _, _ in EXAMPLES:
        window.open([str(ROOT / "examples" / file)])
        settle(window)
        window.inspect.state.restyle(labels=False, ligands=False)
        settle(window)
        drawn = []
        view.viewer.picture(
            3 * THUMBNAIL_SIZE[0], look_of(theme.LIGHT, clear=True), None, drawn.append
        )
        while not drawn:
            pause(20)
        small = drawn[0].scaledToWidth(
            THUMBNAIL_SIZE[0], Qt.TransformationMode.SmoothTransformation
        )
        small.save(str(ROOT / "icons" / f"{file.partition('.')[0]}.png"), quality=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prediction", default="Q96PD2", help="a file, or a UniProt ID")
    parser.add_argument("--folder", type=Path, default=IMAGES)
    parser.add_argument("--thumbnails", action="store_true", help="redraw the welcome page's")
    args = parser.parse_args()
    with staged_window() as window:
        window.inspect.start()
        settle(window)
        if args.thumbnails:
            draw_thumbnails(window)
        else:
            name_the_fold(window, args.folder)
            make_a_figure(window, args.folder / "figure.png")
            design_a_construct(window, args.folder, args.prediction)
            prepare_search_models(window, args.folder)


if __name__ == "__main__":
    main()
