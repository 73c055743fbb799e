"""The main job, in the real window with the real 3D page."""

import gzip

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from foldlens.export.palette import DOMAIN_COLOURS
from foldlens_app.gui.common import theme
from foldlens_app.gui.inspect.views.structure.web_viewer import WebViewer


def colours_in_3d(user):
    viewer = user.panels.structure.viewer
    assert isinstance(viewer, WebViewer)
    return [user.count_pixels(viewer, colour) > 800 for colour in DOMAIN_COLOURS[:4]]


def wait_for_colours(user, count):
    expected = [index < count for index in range(4)]
    user.qtbot.waitUntil(lambda: colours_in_3d(user) == expected, timeout=60_000)


def test_open_change_k_read_probabilities_export_and_reopen(launch, examples, tmp_path):
    user = launch(webgl=True)
    domains = user.panels.domains
    user.click(user.inspect.welcome.examples[0])
    assert user.state.work.chain.key == "A"
    assert domains.auto.isChecked()
    assert domains.count.value() >= 3
    user.trigger("labels")  # the colours must come from the cartoon
    user.trigger("hide_other_chains")
    wait_for_colours(user, domains.count.value())

    user.type_into(domains.count, "2")
    assert user.state.partition.count == domains.count.value() == 2
    wait_for_colours(user, 2)
    user.click(domains.more)
    wait_for_colours(user, 3)

    # CATH has the first domain of this family in the Rossmann topology.
    bars = {line.code: line.probability for line in user.panels.classes.chart.lines if line.code}
    assert bars["3"] >= bars["3.40"] >= bars["3.40.50"] > 0.5
    assert domains.table.model().index(1, 1).data() == user.panels.classes.headline.text()

    exported, chopping = tmp_path / "out.pdb", user.chopping
    user.will_answer(lambda dialog: None, exported)
    user.click(user.inspect.export)
    original = gzip.decompress((examples / "2XHE.pdb.gz").read_bytes()).decode()
    atoms = [
        [line[:66] for line in text.splitlines() if line.startswith("ATOM")]
        for text in (original, exported.read_text())
    ]
    assert atoms[0] == atoms[1]

    user.press("Ctrl+W")
    assert user.state.documents == []
    assert user.questions == []
    user.open(exported)
    assert user.chopping == chopping
    user.trigger("labels")
    user.trigger("hide_other_chains")
    wait_for_colours(user, 3)
    assert user.notices == []


def test_a_click_selects_what_is_drawn_there_and_the_view_saves_large(launch, examples, tmp_path):
    user = launch(webgl=True)
    view = user.panels.structure
    user.open(examples / "1A8O.pdb.gz")
    user.trigger("labels")
    user.type_into(user.panels.domains.chopping, "151-185,186-220")
    wait_for_colours(user, 2)
    red, _, blue = np.moveaxis(user.pixels(view.viewer), 2, 0)
    down, across = np.nonzero(red - blue > 120)  # orange
    place = QPoint(int(across[len(down) // 2]), int(down[len(down) // 2]))
    QTest.mouseClick(view.viewer.focusProxy(), Qt.MouseButton.LeftButton, pos=place)
    user.qtbot.waitUntil(lambda: len(user.state.selection) == 1, timeout=30_000)
    assert user.state.domain == 1
    pink = theme.colours().selection
    user.qtbot.waitUntil(lambda: user.count_pixels(view.viewer, pink) > 100, timeout=30_000)

    path = tmp_path / "view.png"
    user.panels.pictures.save_view(path, 1200, "Transparent")
    user.qtbot.waitUntil(path.exists, timeout=60_000)
    image = QImage(str(path))
    assert image.width() == 1200
    assert image.pixelColor(2, 2).alpha() == 0
    middle = (image.pixelColor(x, image.height() // 2) for x in range(1200))
    assert sum(each.alpha() == 255 and each.saturation() > 100 for each in middle) > 50
