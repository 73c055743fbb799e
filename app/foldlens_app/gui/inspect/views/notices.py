"""A strip of plain sentences about what went wrong, which never blocks the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from foldlens_app.gui.common.widgets import PlainLabel, button, plain_tooltip, row

_MOST_SHOWN = 3
_LONGEST = 600


class Notices(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self.sentences: list[str] = []
        self._label = PlainLabel(role="warning", wrap=True, squeeze=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(self._label, button("Dismiss", self.dismiss, role="flat"), margin=4)
        layout.setContentsMargins(10, 3, 4, 3)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def add(self, sentence: str) -> None:
        self.sentences = [*(each for each in self.sentences if each != sentence), sentence]
        lines = [" ".join(each.splitlines())[:_LONGEST] for each in self.sentences[-_MOST_SHOWN:]]
        if (earlier := len(self.sentences) - len(lines)) > 0:
            lines.append(f"And {earlier} more: rest the pointer here to read them.")
        self._label.setText("\n".join(lines))
        self._label.setToolTip(plain_tooltip("\n".join(self.sentences)) if earlier else "")
        self.show()

    def dismiss(self) -> None:
        self.sentences = []
        self.hide()
