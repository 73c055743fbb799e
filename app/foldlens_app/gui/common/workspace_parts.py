"""What the window asks of a workspace, and the parts that workspaces share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QFrame, QPushButton, QWidget

from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, card, column, last_folder, row


class Workspace(Protocol):
    def may_quit(self, retry: Callable[[], object]) -> bool:
        """Ask about any work that quitting would lose, be it running or unsaved.

        If the user saves first, the answer is no, and `retry` is called once that is done.
        """

    def shutdown(self) -> None:
        """Stop every job."""


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(last_folder()))
    return Path(name) if name else None


def empty_page(
    title: str,
    invitation: str,
    details: str,
    ways_in: Sequence[QPushButton],
    extras: Sequence[QPushButton],
) -> QFrame:
    """What a workspace shows until it has data."""
    labels = PlainLabel(title, "title"), PlainLabel(invitation), PlainLabel(details, "muted")
    for label in labels:
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    buttons = row(STRETCH, *ways_in, STRETCH, margin=10), row(STRETCH, *extras, STRETCH)
    return card(column(STRETCH, *labels, *buttons, STRETCH, spacing=10))
