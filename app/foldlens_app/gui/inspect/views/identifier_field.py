"""A box for PDB and UniProt identifiers."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from foldlens.structure.fetch import is_identifier


class IdentifierField(QLineEdit):
    entered = Signal(str)
    """Once for each identifier."""
    refused = Signal(str)

    def __init__(self, prompt: str) -> None:
        super().__init__(placeholderText=prompt)
        self.setAccessibleName("Identifier to fetch")
        self.setToolTip("Fetch from the PDB, or from AlphaFold DB with the PAE (Ctrl+L)")
        self.setFixedWidth(self.fontMetrics().horizontalAdvance(prompt) + 28)
        self.returnPressed.connect(self.submit)

    def submit(self) -> None:
        texts = self.text().replace(",", " ").split()
        if unknown := [text for text in texts if not is_identifier(text)]:
            self.refused.emit(
                f"{unknown[0]} is not a PDB ID, such as 1AKE, or a UniProt ID, such as P00533."
            )
        elif texts:
            self.clear()
            self.clearFocus()
            for text in texts:
                self.entered.emit(text)
        else:
            self.setFocus()
