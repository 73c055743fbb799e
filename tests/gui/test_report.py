import numpy as np
from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QFont, QFontMetricsF
from PySide6.QtWebEngineWidgets import QWebEngineView

from awkward import analysed
from builders import trace_bytes
from foldlens.export.diagram.svg import text_width
from foldlens.export.palette import domain_colour
from foldlens.export.writing import export
from foldlens.structure.reading import parse_structure
from processes import PATIENCE


def test_a_browser_draws_the_report_of_a_trace_in_the_domains_colours(qtbot, munc18, tmp_path):
    structure = parse_structure(trace_bytes(munc18.chain("A").ca[:200]), "trace")
    analysis = analysed(structure.chain(), [0] * 110 + [1] * 90)
    (path,) = export(structure, [analysis], tmp_path / "report.html")
    browser = QWebEngineView()
    qtbot.addWidget(browser)
    browser.resize(700, 560)  # which leaves out the coloured track and table below the 3D view
    browser.load(QUrl.fromLocalFile(path))
    browser.show()

    def both_are_drawn():
        image = browser.grab().toImage()
        pixels = [image.pixelColor(x, y) for x in range(0, 700, 8) for y in range(0, 560, 8)]
        hues = np.array([each.hue() for each in pixels if each.saturation() > 150])
        wanted = [QColor(domain_colour(domain)).hue() for domain in (0, 1)]
        assert all(np.count_nonzero(abs(hues - hue) < 8) > 20 for hue in wanted)

    qtbot.waitUntil(both_are_drawn, timeout=1000 * PATIENCE)


def test_the_diagram_leaves_text_the_room_that_real_fonts_take(qapp):
    for family in ("Arial", "Liberation Sans", "DejaVu Sans"):
        font = QFont(family)
        font.setPixelSize(1000)
        for letter in [*map(chr, range(32, 127)), *"αβ×–−é"]:
            assert QFontMetricsF(font).horizontalAdvance(letter) <= text_width(letter, 1001), letter
