"""Choosing what to export."""

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QListWidget,
    QSpinBox,
    QWidget,
)

from foldlens.export.options import BValues, ExportOptions, Format
from foldlens.structure.confidence import CONFIDENT_PLDDT
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, column, row
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.documents import ChainWork, Document

_FORMATS = list(Format)
_EXPLANATIONS = {
    Format.PDB: "The whole original file, with the domains and their classes in REMARK lines. "
    "Opening it again restores the domains.",
    Format.MMCIF: "The whole original file, with the domains and their classes added. Opening it "
    "again restores the domains.",
    Format.FASTA: "Each domain’s sequence, as an unbroken stretch of the real protein: missing "
    "loops are filled in, and a domain that another interrupts gets a record for each segment.",
    Format.SVG: "The chains as lines and the domains as named boxes, for a figure.",
    Format.TSV: "One row for each domain, with its boundaries and calls. For a spreadsheet.",
    Format.JSON: "The ranked classes at every level, and the nearest known domains.",
    Format.PYMOL: "Selects and colours the domains. A copy of the structure is saved beside it.",
    Format.CHIMERAX: "Names and colours the domains. A copy of the structure is saved beside it.",
    Format.GRAPHML: "The contact network as it is defined in the window, for Cytoscape or Gephi.",
    Format.HTML: "One page with the structure in 3D and the results. It works offline.",
}
_EXTRAS = {
    Format.PDB: "Write D1, D2… as segment ids",
    Format.FASTA: "Join a domain’s segments",
    Format.GRAPHML: "One node for each domain",
}
_CAUTIONS = {
    Format.PDB: "With segment ids, PyMOL saves the chain out of order.",
    Format.FASTA: "Joined segments are no real protein, and may need a linker.",
}
_PER_DOMAIN = "Each domain in a file of its own, in the original frame and numbering."
_B_VALUES = {
    BValues.KEEP: "Keep as it is",
    BValues.FROM_PLDDT: "Convert pLDDT to B-factors",
    BValues.DOMAIN: "Replace with the domain’s number",
}


class ExportDialog(QDialog):
    def __init__(self, document: Document, work: ChainWork, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._has_plddt = work.chain.plddt is not None
        self.formats = QListWidget()
        self.formats.setSpacing(2)
        self.formats.addItems([each.description for each in _FORMATS])
        self.formats.setFixedSize(
            self.formats.sizeHintForColumn(0) + 24,
            (self.formats.sizeHintForRow(0) + 4) * len(_FORMATS) + 6,
        )
        self.chains = QComboBox()
        self.chains.addItem(f"{wording.chain_name(work.chain)} only")
        if len(document.works) > 1:
            self.chains.addItem(f"All {len(document.works)} chains")
            self.chains.setCurrentIndex(1)
        self.per_domain = QCheckBox("One file for each domain")
        self.b_values = QComboBox()
        for value, text in _B_VALUES.items():
            if value is not BValues.FROM_PLDDT or self._has_plddt:
                self.b_values.addItem(text, value.value)
        self.trim = QCheckBox("Leave out residues with pLDDT below")
        self.min_plddt = QSpinBox(maximum=100, singleStep=5, value=CONFIDENT_PLDDT)
        self.min_plddt.setAccessibleName("Lowest pLDDT")
        self._trimming = row(self.trim, self.min_plddt)
        self.extras = {form: QCheckBox(text) for form, text in _EXTRAS.items()}
        self._explanation = PlainLabel(role="muted", wrap=True)
        self._explanation.setFixedWidth(self.fontMetrics().averageCharWidth() * 54)
        self._form = QFormLayout()
        self._form.addRow("Chains", self.chains)
        self._form.addRow("", self.per_domain)
        self._form.addRow("", self._trimming)
        self._form.addRow("B column", self.b_values)
        for box in self.extras.values():
            self._form.addRow("", box)
            box.toggled.connect(self._refresh)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        details = column(self._form, STRETCH, self._explanation)
        self.setLayout(column(row(self.formats, details, spacing=16), self.buttons, margin=14))
        self.formats.currentRowChanged.connect(self._refresh)
        self.formats.itemDoubleClicked.connect(self.accept)
        self.per_domain.toggled.connect(self._refresh)
        self.trim.toggled.connect(self._refresh)
        self.choose(Format.PDB if document.structure.source.format == "pdb" else Format.MMCIF)

    @property
    def format(self) -> Format:
        return _FORMATS[self.formats.currentRow()]

    @property
    def all_chains(self) -> bool:
        return self.chains.currentIndex() == 1

    def choose(self, form: Format) -> None:
        self.formats.setCurrentRow(_FORMATS.index(form))

    def options(self) -> ExportOptions:
        coordinates = self.format.has_coordinates
        per_domain = self.per_domain.isChecked() and (coordinates or self.format is Format.FASTA)
        trimmed = coordinates and per_domain and self.trim.isChecked()
        return ExportOptions(
            per_domain=per_domain,
            b_values=BValues(self.b_values.currentData()) if coordinates else BValues.KEEP,
            min_plddt=self.min_plddt.value() if trimmed else 0,
            segment_ids=self._has_extra(Format.PDB),
            join_segments=self._has_extra(Format.FASTA),
            domain_nodes=self._has_extra(Format.GRAPHML),
        )

    def _has_extra(self, form: Format) -> bool:
        return self.format is form and self.extras[form].isChecked()

    def _refresh(self) -> None:
        coordinates = self.format.has_coordinates
        pieces = coordinates and self.per_domain.isChecked()
        self._form.setRowVisible(self.per_domain, coordinates or self.format is Format.FASTA)
        self._form.setRowVisible(self.b_values, coordinates)
        self._form.setRowVisible(self._trimming, coordinates and self._has_plddt)
        self.trim.setEnabled(pieces)
        self.min_plddt.setEnabled(pieces and self.trim.isChecked())
        self._form.setRowVisible(self.chains, self.format is not Format.SVG)
        for form, box in self.extras.items():
            self._form.setRowVisible(box, form is self.format)
        text = _PER_DOMAIN if pieces else _EXPLANATIONS[self.format]
        caution = _CAUTIONS[self.format] if any(map(self._has_extra, _CAUTIONS)) else ""
        self._explanation.setText(f"{text} {caution}".strip())
