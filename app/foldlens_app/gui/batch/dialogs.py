"""The Batch workspace's dialog for a typed list."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPlainTextEdit, QWidget

from foldlens_app.gui.common.widgets import PlainLabel, column


class ListDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Add a list")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.lines = QPlainTextEdit(placeholderText="2XHE\nP00520\n4ZHL U 2")
        self.lines.setTabChangesFocus(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Analyse", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        how = PlainLabel(
            "One PDB code, UniProt accession or path to a line. A chain may follow it, and then "
            "the number of domains. Columns copied from a spreadsheet work too.",
            wrap=True,
        )
        self.setLayout(column(how, self.lines, buttons, margin=14, spacing=10))
        self.resize(480, 380)
