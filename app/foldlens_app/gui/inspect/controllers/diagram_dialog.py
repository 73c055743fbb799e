"""Choosing what the domain diagram shows, with the result in view."""

from PySide6.QtCore import QByteArray, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QScrollArea, QWidget

from foldlens.export.options import ExportOptions
from foldlens_app.gui.common.tick_list import TickList
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, column, row
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.documents import ChainWork, Document

Chosen = list[tuple[Document, list[str]]]
"""Each document with the keys of its chains."""

_LIST_WIDTH = 220
_PAGE = QSize(820, 400)
_PNG_ZOOM, _MOST_PIXELS = 4, 30_000


def diagram_image(svg: str) -> QImage:
    """On white, at over 400 dpi for a page's width."""
    renderer = QSvgRenderer(QByteArray(svg.encode()))
    size = renderer.defaultSize()
    image = QImage(size * min(_PNG_ZOOM, _MOST_PIXELS / size.height()), QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        renderer.render(painter)
    return image


class _Page(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.renderer = QSvgRenderer(self)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.white)
            if self.renderer.isValid():
                self.renderer.render(painter, QRectF(self.renderer.viewBox()))


class DiagramDialog(QDialog):
    changed = Signal()

    def __init__(
        self, documents: list[Document], document: Document, work: ChainWork, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Domain diagram")
        self.svg = ""
        """Empty while it is being drawn."""
        choices: dict[str, Chosen] = {
            wording.chain_name(work.chain): [(document, [work.chain.key])]
        }
        if len(document.works) > 1:
            choices[f"All {len(document.works)} chains"] = [(document, list(document.works))]
        usual = len(choices) - 1
        if len(documents) > 1:
            choices[f"All {len(documents)} open files"] = [(x, list(x.works)) for x in documents]
        self._choices, self.chains = list(choices.values()), QComboBox()
        self.chains.addItems(list(choices))
        self.chains.setCurrentIndex(usual)
        self.chains.setAccessibleName("What to draw")
        self.included = TickList("Chains to draw")
        self.included.setFixedWidth(_LIST_WIDTH)
        self.included.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.included.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.included.setVisible(len(choices) > 1)
        self.included.itemChanged.connect(self._outdate)
        self.plddt, self.by_name = QCheckBox("Show pLDDT"), QCheckBox("Colour by name")
        self.by_name.setToolTip("Domains of one name share a colour, unless you chose theirs")
        self._page, area = _Page(), QScrollArea(widgetResizable=True)
        area.setWidget(self._page)
        area.setMinimumSize(_PAGE)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.save = self.buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.save.setDefault(True)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        hint = PlainLabel("Rename and colour domains in the Domains table.", "muted")
        options = row(self.chains, self.plddt, self.by_name, STRETCH, spacing=14)
        middle = row(self.included, area)
        self.setLayout(column(options, middle, row(hint, STRETCH, self.buttons), margin=14))
        self.chains.currentIndexChanged.connect(self._follow_choice)
        for box in (self.plddt, self.by_name):
            box.clicked.connect(self._outdate)
        self._follow_choice()

    @property
    def chosen(self) -> Chosen:
        kept: dict[Document, list[str]] = {}
        offered = self._offered()
        for document, key in (offered[at] for at in self.included.ticked):
            kept.setdefault(document, []).append(key)
        return list(kept.items())

    def options(self) -> ExportOptions:
        return ExportOptions(plddt=self.plddt.isChecked(), colour_by_name=self.by_name.isChecked())

    def show_diagram(self, svg: str) -> None:
        self.svg = svg
        self._page.renderer.load(QByteArray(svg.encode()))
        self._page.setMinimumSize(self._page.renderer.defaultSize())
        self._page.update()
        self.save.setEnabled(bool(self.included.ticked))

    def _offered(self) -> list[tuple[Document, str]]:
        choice = self._choices[self.chains.currentIndex()]
        return [(document, key) for document, keys in choice for key in keys]

    def _follow_choice(self) -> None:
        several = len(self._choices[self.chains.currentIndex()]) > 1
        lines = (
            f"{document.structure.stem} {key * (len(document.works) > 1)}"
            if several
            else wording.chain_title(document.works[key].chain)
            for document, key in self._offered()
        )
        self.included.offer(lines, ticked=True)
        self.plddt.setVisible(any(document.plddt is not None for document, _ in self.chosen))
        self.by_name.setChecked(len(self.chosen) > 1)
        self._outdate()

    def _outdate(self) -> None:
        self.svg = ""
        self.save.setEnabled(False)
        self.changed.emit()
