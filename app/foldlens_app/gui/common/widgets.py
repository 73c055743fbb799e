"""Small widgets and dialogs that every workspace uses."""

import html
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFileDialog,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from foldlens_app.gui.common.settings import settings

STRETCH = None
"""Among the items of a row or a column, takes up the spare room."""


class PlainLabel(QLabel):
    """A label that never reads its text as markup. Roles: title, heading, muted and warning."""

    def __init__(
        self, text: str = "", role: str = "", *, wrap: bool = False, squeeze: bool = False
    ) -> None:
        """With `squeeze`, long text is cut off and never widens the window."""
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        if squeeze:
            policy = self.sizePolicy()
            policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
            self.setSizePolicy(policy)
        self.setProperty("role", role)
        self._elides = squeeze and not wrap

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._elides:
            super().paintEvent(event)
            return
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def plain_tooltip(text: str) -> str:
    """Tooltips have no plain-text mode, so users' text is escaped into a rich one."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def plain_caption(text: str) -> str:
    """Users' text for a button, tab or menu item, where & would mark a shortcut."""
    return " ".join(text.split()).replace("&", "&&")


def button(text: str, clicked: Callable[[], object], tip: str = "", role: str = "") -> QPushButton:
    """A push button. The role `primary` marks the main action, and `flat` a quiet one."""
    made = QPushButton(text)
    made.setToolTip(tip)
    made.setProperty("role", role)
    made.clicked.connect(lambda: clicked())
    return made


def menu_button(text: str, menu: QMenu, tip: str = "", role: str = "") -> QPushButton:
    """A push button that drops a menu."""
    made = QPushButton(text)
    made.setMenu(menu)
    made.setToolTip(tip)
    made.setProperty("menu", True)
    made.setProperty("role", role)
    return made


def action(host: QWidget, text: str, triggered: Callable[[], object], *keys: str) -> QAction:
    """An action that belongs to `host`, and whose keys work while that is in view."""
    made = QAction(text, host)
    made.setShortcuts([QKeySequence(key) for key in keys])
    made.triggered.connect(lambda: triggered())
    host.addAction(made)
    return made


def fill_menu(menu: QMenu, *items: QAction | QMenu | None) -> QMenu:
    """None is a separator."""
    for item in items:
        if item is None:
            menu.addSeparator()
        elif isinstance(item, QMenu):
            menu.addMenu(item)
        else:
            menu.addAction(item)
    return menu


def row(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _fill(QHBoxLayout(), items, margin, spacing)


def column(*items: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, margin, spacing)


def card(layout: QLayout) -> QFrame:
    """A bordered panel on the surface colour."""
    frame = QFrame()
    frame.setProperty("role", "card")
    frame.setLayout(layout)
    return frame


def show_error(parent: QWidget, sentence: str) -> None:
    """Show one plain sentence. The call returns at once."""
    box = QMessageBox(QMessageBox.Icon.Warning, "Foldlens", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(sentence)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def confirm(parent: QWidget, question: str, verb: str) -> bool:
    """Ask before something that cannot be undone."""
    return choose(parent, question, verb) == verb


def choose(parent: QWidget, question: str, *verbs: str) -> str | None:
    """Offer a button for each verb, the first as the default, and Cancel, which gives None."""
    box = QMessageBox(QMessageBox.Icon.Question, "Foldlens", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    offered = [box.addButton(verb, QMessageBox.ButtonRole.AcceptRole) for verb in verbs]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(offered[0])
    box.exec()
    box.deleteLater()
    return next((each.text() for each in offered if each is box.clickedButton()), None)


def ask_open_paths(parent: QWidget, title: str, filters: str) -> list[Path]:
    """Ask for existing files, starting in the folder that was last used."""
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(last_folder()), filters)
    return [_remember(Path(name)) for name in names]


def ask_open_path(parent: QWidget, title: str, filters: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(last_folder()), filters)
    return _remember(Path(name)) if name else None


def ask_save_path(parent: QWidget, title: str, name: str, filters: str) -> Path | None:
    """Ask where to save. Filters read like `SVG (*.svg);;PNG (*.png)`."""
    dialog = QFileDialog(parent, title, str(last_folder() / name), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    # The dialog adds the suffix itself, so that its warning covers the file that gets replaced.
    def follow(chosen: str) -> None:
        dialog.setDefaultSuffix(chosen.partition("*.")[2].rstrip(")").partition(" ")[0])

    follow(dialog.selectedNameFilter())
    dialog.filterSelected.connect(follow)
    accepted = dialog.exec()
    dialog.deleteLater()
    return _remember(Path(dialog.selectedFiles()[0])) if accepted else None


def last_folder() -> Path:
    return Path(settings.last_folder or Path.cwd())


def _remember(path: Path) -> Path:
    settings.last_folder = str(path.parent)
    return path


def _fill(
    layout: QBoxLayout, items: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
