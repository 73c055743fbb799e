"""Light and dark: the colours, the style sheet, and a signal for views that paint themselves."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from foldlens_resources import ROOT

CHOICES = ("System", "Light", "Dark")


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    """Behind plots, lists and the 3D view."""
    raised: str
    """Hovered rows and the troughs of bars."""
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    chosen: str
    """Behind a selected row."""
    warning: str
    warning_surface: str
    selection: str
    """Selected residues. No domain has this colour."""


LIGHT = Colours(
    window="#f3f4f6",
    surface="#ffffff",
    raised="#eceef2",
    line="#d8dce3",
    text="#1c2330",
    muted="#626c7c",
    accent="#2563c9",
    on_accent="#ffffff",
    chosen="#e1ebfb",
    warning="#8a4b00",
    warning_surface="#fff3dc",
    selection="#e6007e",
)
DARK = Colours(
    window="#20242b",
    surface="#16191e",
    raised="#2b3039",
    line="#383e49",
    text="#e6e9ee",
    muted="#9aa3b2",
    accent="#6ea8fe",
    on_accent="#0d1420",
    chosen="#243755",
    warning="#ffcf80",
    warning_surface="#3d3018",
    selection="#ff4fb0",
)


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT


_theme = _Theme()
changed = _theme.changed
"""Emitted after a switch. Connect a QObject's method, so that the link ends with the object."""


def colours() -> Colours:
    """The colours in use."""
    return _theme.colours


@contextmanager
def on_paper() -> Iterator[None]:
    """Whatever paints itself meanwhile has the light colours. The screen is not told."""
    before, _theme.colours = _theme.colours, LIGHT
    try:
        yield
    finally:
        _theme.colours = before


def apply(choice: str) -> None:
    """Dress the whole application in one of CHOICES."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = choice == "Dark" or (choice == "System" and system_is_dark)
    _theme.colours = DARK if dark else LIGHT
    sheet = Template((ROOT / "style.qss").read_text(encoding="utf-8"))
    application.setStyle("Fusion")
    application.setPalette(_palette(_theme.colours))
    icons = (ROOT / "icons").as_posix()
    application.setStyleSheet(sheet.substitute(asdict(_theme.colours), icons=icons))
    changed.emit()


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.raised), QColor(chosen.window))
    for colour, roles in (
        (chosen.surface, (role.Base, role.ToolTipBase)),
        (chosen.window, (role.AlternateBase,)),
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.accent, (role.Highlight, role.Link, role.LinkVisited, role.Accent)),
        (chosen.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(chosen.muted)
    faded.setAlpha(130)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette
