"""The filter's box, a form that writes into it, and a button for each filter set by a click."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCompleter,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from foldlens.base.text import counted
from foldlens.batch.table import BatchTable
from foldlens_app.gui.batch.filters import Chip, Range, Typed
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, plain_caption, row

_TYPING_PAUSE_MS = 120
_CHIP_WIDTH = 190
_BOUNDS = {
    "length": ("Length", 99_999, ""),
    "plddt": ("Mean pLDDT", 100, ""),
    "probability": ("Probability of the name", 100, "%"),
}


class FilterBar(QWidget):
    changed = Signal()
    dropped = Signal(str)
    """The user removed the chip of this name."""

    def __init__(self) -> None:
        super().__init__()
        self.typed, self._table = Typed(), BatchTable()
        self.chips: dict[str, Chip] = {}
        self.buttons: dict[str, QPushButton] = {}
        self.search = QLineEdit(placeholderText="Filter, as in: kinase length>200")
        self.search.setToolTip(
            'Words, "phrases", length 50-200, plddt>70, prob>95%, has:SH2 has:SH3'
        )
        self.search.setClearButtonEnabled(True)
        letter = self.fontMetrics().horizontalAdvance("0")
        self.search.setMinimumWidth(16 * letter)
        self.search.setMaximumWidth(48 * letter)
        self.more = button("More…", self._ask, "Ranges, and proteins that have two given domains")
        self.problems_only = QPushButton()
        self.problems_only.setToolTip("Show only what could not be read or analysed")
        self.problems_only.setCheckable(True)
        self.problems_only.toggled.connect(self._show_problems)
        self._chip_row = row()
        layout = row(self.search, self.more, self._chip_row, self.problems_only, STRETCH)
        layout.setStretch(0, 9)
        self.setLayout(layout)
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._read)
        self.search.textChanged.connect(lambda: self._pause.start())

    def follow(self, table: BatchTable) -> None:
        self._table, problems = table, int((table["problem"] > 0).sum())
        self.problems_only.setText(counted(problems, "problem"))
        self.problems_only.setVisible(problems > 0)

    def set_chip(self, name: str, chip: Chip | None) -> None:
        if old := self.buttons.pop(name, None):
            del self.chips[name]
            old.hide()
            old.deleteLater()
        if chip:
            text = self.fontMetrics().elidedText(
                chip.caption, Qt.TextElideMode.ElideRight, _CHIP_WIDTH
            )
            drop = partial(self._drop, name)
            self.chips[name] = chip
            self.buttons[name] = button(f"{plain_caption(text)}  ×", drop, "Remove this filter")
            self._chip_row.addWidget(self.buttons[name])
        self.changed.emit()

    def toggle_chip(self, name: str, chip: Chip) -> None:
        is_set = name in self.chips and self.chips[name].caption == chip.caption
        self.set_chip(name, None if is_set else chip)

    def reset(self) -> None:
        """Drop every filter, without a signal."""
        self.blockSignals(True)
        self.search.clear()
        self._read()
        self.problems_only.setChecked(False)
        self._drop_chips()
        self.blockSignals(False)

    def _drop(self, name: str) -> None:
        self.dropped.emit(name)
        self.set_chip(name, None)

    def _drop_chips(self) -> None:
        for name in list(self.chips):
            self._drop(name)

    def _show_problems(self, only: bool) -> None:
        if only:
            self._drop_chips()  # a problem passes none of them
        self.changed.emit()

    def _read(self) -> None:
        self._pause.stop()
        self.typed = Typed.parse(self.search.text())
        self.changed.emit()

    def _ask(self) -> None:
        names = sorted(filter(None, self._table.vocabularies["name"].texts), key=str.lower)
        form = FilterForm(self, Typed.parse(self.search.text()), names)
        form.accepted.connect(lambda: self.search.setText(str(form.typed())))
        form.open()


class FilterForm(QDialog):
    def __init__(self, parent: QWidget, typed: Typed, names: list[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Filter")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._typed, form = typed, QFormLayout()
        self.bounds: dict[tuple[str, str], QSpinBox] = {}
        for quantity, (title, most, unit) in _BOUNDS.items():
            for sign in (">=", "<="):
                box = QSpinBox(maximum=most, suffix=unit)
                box.setSpecialValueText("any")
                box.setAccessibleName(f"{title} {sign}")
                box.setMinimumWidth(90)
                self.bounds[quantity, sign] = box
            low, high = self.bounds[quantity, ">="], self.bounds[quantity, "<="]
            form.addRow(title, row(low, PlainLabel("to"), high, STRETCH))
        for each in typed.ranges:
            for sign, bound in each.tests:
                self.bounds[each.quantity, f"{sign[0]}="].setValue(round(min(bound, 1e6)))
        self.domains = [QLineEdit(each) for each in (*typed.has, "", "")[:2]]
        for title, field in zip(("Proteins that have", "and also"), self.domains, strict=True):
            completer = QCompleter(names, field)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            field.setCompleter(completer)
            field.setPlaceholderText("A domain's name or code")
            form.addRow(title, field)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Filter", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(form, buttons, margin=14, spacing=10))
        self.setMinimumWidth(460)

    def typed(self) -> Typed:
        ranges = [
            Range(quantity, ((sign, box.value()),))
            for (quantity, sign), box in self.bounds.items()
            if box.value()
        ]
        has = [field.text().replace('"', "").strip() for field in self.domains]
        has += self._typed.has[len(has) :]
        return replace(self._typed, ranges=tuple(ranges), has=tuple(filter(None, has)))
