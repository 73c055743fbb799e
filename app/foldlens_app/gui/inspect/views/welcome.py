"""What Inspect shows before anything is open."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QPushButton, QWidget

from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.common.widgets import (
    STRETCH,
    PlainLabel,
    button,
    column,
    plain_caption,
    plain_tooltip,
    row,
)
from foldlens_app.gui.inspect.views.identifier_field import IdentifierField
from foldlens_resources import ROOT

EXAMPLES = (
    ("2XHE.pdb.gz", "Munc18 and syntaxin", "Several domains, some in pieces"),
    ("7CFN.cif.gz", "Receptor and G protein", "Five chains, by cryo-EM"),
    ("4ZHL.cif.gz", "Urokinase", "Two β-barrels, insertion codes"),
    ("1A8O.pdb.gz", "HIV capsid domain", "One small helical domain"),
)
_THUMBNAIL = QSize(190, 130)
_MOST_RECENT = 4
_LONGEST_NAME = 180  # pixels


class Welcome(QWidget):
    browse_requested = Signal()
    open_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        logo = _picture(ROOT / "icons" / "foldlens.svg", QSize(64, 64), self)
        title = row(STRETCH, logo, PlainLabel("Foldlens", "title"), STRETCH, spacing=14)
        pitch = PlainLabel("See a protein’s domains, learn what each one is, and correct them.")
        pitch.setProperty("role", "lead")
        self.identifier = IdentifierField("PDB or UniProt ID, such as 1AKE or P00533")
        browse = button("Open a structure…", self.browse_requested.emit, role="primary")
        browse.setMinimumWidth(180)
        starts = (
            browse,
            PlainLabel("or", "muted"),
            self.identifier,
            button("Fetch", self.identifier.submit),
        )
        for each in starts:
            each.setFixedHeight(34)
        drop = PlainLabel("You can also drop a PDB or mmCIF file here, or try an example:", "muted")
        for label in (pitch, drop):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.examples = [self._tile(*example) for example in EXAMPLES]
        self._recent = row()
        self.list_recent()
        self.setLayout(
            column(
                *(
                    STRETCH,
                    title,
                    pitch,
                    row(STRETCH, *starts, STRETCH, margin=8, spacing=10),
                    drop,
                ),
                row(STRETCH, *self.examples, STRETCH, spacing=12),
                *(row(STRETCH, self._recent, STRETCH), STRETCH),
                margin=12,
                spacing=16,
            )
        )

    def list_recent(self) -> None:
        recent = settings.recent
        while item := self._recent.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        if recent:
            self._recent.addWidget(PlainLabel("Recent:", "muted"))
        for text in recent[:_MOST_RECENT]:
            middle = Qt.TextElideMode.ElideMiddle
            name = self.fontMetrics().elidedText(Path(text).name, middle, _LONGEST_NAME)
            opened = partial(self.open_requested.emit, text)
            self._recent.addWidget(button(plain_caption(name), opened, plain_tooltip(text), "flat"))

    def _tile(self, file: str, name: str, about: str) -> QPushButton:
        path, code = ROOT / "examples" / file, file.partition(".")[0]
        tile = button("", partial(self.open_requested.emit, str(path)), f"PDB entry {code}", "tile")
        tile.setAccessibleName(name)
        tile.setCursor(Qt.CursorShape.PointingHandCursor)
        parts = (
            _picture(ROOT / "icons" / f"{code}.png", _THUMBNAIL, self),
            PlainLabel(name, "heading"),
            PlainLabel(about, "note"),
        )
        for part in parts:
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        tile.setLayout(layout := column(*parts, margin=12, spacing=4))
        tile.setFixedSize(layout.sizeHint())
        return tile


def _picture(path: Path, size: QSize, screen: QWidget) -> QLabel:
    label = QLabel()
    label.setPixmap(QIcon(str(path)).pixmap(size, screen.devicePixelRatioF()))
    label.setMinimumSize(size)
    return label
