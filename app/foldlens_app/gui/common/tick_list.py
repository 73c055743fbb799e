"""A list in which a click anywhere on a line ticks it."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from foldlens.base.text import one_line

_STATES = (Qt.CheckState.Unchecked, Qt.CheckState.Checked)


class TickList(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setSpacing(2)

    @property
    def ticked(self) -> list[int]:
        return [at for at in range(self.count()) if self.item(at).checkState() == _STATES[True]]

    def offer(self, lines: Iterable[str], *, ticked: bool) -> None:
        self.clear()
        for text in lines:
            item = QListWidgetItem(one_line(text))
            item.setCheckState(_STATES[ticked])
            self.addItem(item)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        item = self.itemAt(event.position().toPoint())
        if item is not None and event.button() == Qt.MouseButton.LeftButton:
            item.setCheckState(_STATES[item.checkState() != _STATES[True]])
