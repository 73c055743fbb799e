"""Every kind of awkward file is drawn in 3D."""

import csv

from foldlens.domains.edits import recolour
from foldlens.export.palette import DOMAIN_COLOURS
from foldlens.session import Visibility
from foldlens_app.gui.inspect.views.structure.web_viewer import WebViewer


def test_each_sample_shows_a_cartoon(launch, shared):
    folder = shared / "awkward-files"
    with (folder / "expected.tsv").open() as table:
        names = [row[0] for row in csv.reader(table, delimiter="\t") if ":" in row[1].split()[0]]
    user = launch(webgl=True)
    view = user.panels.structure
    user.panels.contacts.hide()
    view.viewer.setFixedSize(240, 200)
    assert len(names) > 20
    for index, name in enumerate(names):
        user.open(folder / name)
        user.state.restyle(labels=False, other_chains=Visibility.HIDDEN, ligands=False)
        chain = user.state.work.chain
        # The colour alternates, so that the last file's picture cannot pass for this one's.
        if index % 2:
            user.panels.editing.type_chopping(
                f"{chain.label(0)},{chain.label(1)}-{chain.label(-1)}"
            )
        else:
            user.panels.editing.type_chopping(f"{chain.label(0)}-{chain.label(-1)}")
        own = dict(enumerate(DOMAIN_COLOURS[: user.state.settled.count]))
        user.state.edit("Colour", lambda partition, own=own: recolour(partition, own))

        def drawn(index=index):
            counts = [user.count_pixels(view.viewer, colour) for colour in DOMAIN_COLOURS[:2]]
            return counts[index % 2] > 150 + 3 * counts[1 - index % 2]

        user.qtbot.waitUntil(drawn, timeout=30_000)
        assert isinstance(view.viewer, WebViewer), name
        assert user.notices == [], name
