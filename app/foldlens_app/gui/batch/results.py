"""The table with its filters, beside the charts."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QPushButton, QSplitter

from foldlens.base.text import counted
from foldlens_app.gui.batch.rows import MOST_DOMAINS, ClassLevel, ClassNames, Filter, ResultRow
from foldlens_app.gui.batch.summary import Summary
from foldlens_app.gui.batch.table import ResultsTable, RowsModel
from foldlens_app.gui.common.widgets import (
    STRETCH,
    PlainLabel,
    button,
    card,
    column,
    plain_caption,
    row,
)

_TYPING_PAUSE_MS = 120
_SETTLE_MS = 1000
_HINT = "Click a row to read it in full, and double-click to open it in Inspect."


class Results(QSplitter):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.model = RowsModel()
        self.table, self.summary = ResultsTable(self.model), Summary(self.model)
        self.search = QLineEdit(placeholderText="Filter by file, class code or name")
        self.search.setClearButtonEnabled(True)
        self.search.setFixedWidth(34 * self.fontMetrics().horizontalAdvance("0"))
        self.problems_only = QPushButton()
        self.problems_only.setCheckable(True)
        self.problems_only.setToolTip("Show only what could not be read or analysed")
        remove = "Remove this filter"
        self.domains_chip = button("", lambda: self._filter(domains=None), remove)
        self.class_chip = button("", self._drop_class, remove)
        self.tally = PlainLabel(role="muted")
        self.detail = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.detail.setFixedHeight(2 * self.fontMetrics().height() + 6)
        self.detail.setIndent(6)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.table.selectionModel().currentRowChanged.connect(self._describe)
        self._problems = 0

        self._typed = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typed.timeout.connect(lambda: self._filter(text=self.search.text()))
        self.search.textChanged.connect(lambda: self._typed.start())
        self.problems_only.toggled.connect(self._show_problems)
        self.summary.domains_picked.connect(self._pick_domains)
        self.summary.class_picked.connect(self._pick_class)
        # Sorting and counting every row is too much to do for each handful that arrives.
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self.settle)

        chips = (self.domains_chip, self.class_chip)
        filters = row(self.search, *chips, self.problems_only, STRETCH, self.tally, margin=8)
        self.addWidget(card(column(filters, self.table, self.detail, margin=2, spacing=0)))
        self.addWidget(self.summary)
        self.setHandleWidth(8)
        self.setCollapsible(0, False)
        self.setStretchFactor(0, 1)
        self.setSizes([1040, 290])
        self._describe()

    def start_over(self, with_own_model: bool) -> None:
        self._problems = 0
        self.model.clear()
        self.search.clear()
        self.problems_only.setChecked(False)
        self.model.set_filter(Filter())
        self.table.show_own_model(with_own_model)
        self.summary.show_own_model(with_own_model)
        self.settle()

    def add(self, rows: list[ResultRow], names: ClassNames) -> None:
        self._problems += sum(bool(each.problem) for each in rows)
        self.model.extend(rows, names)
        self._describe()
        if not self._settling.isActive():
            self._settling.start()

    def settle(self) -> None:
        self._settling.stop()
        self.model.arrange()
        self.summary.refresh_soon()
        self._describe()

    def _pick_domains(self, count: int) -> None:
        self._filter(domains=None if self.model.filter.domains == count else count)

    def _pick_class(self, level: ClassLevel, group: str) -> None:
        self._filter(group=None if self.model.filter.group == (level, group) else (level, group))

    def _drop_class(self) -> None:
        if group := self.model.filter.group:
            self.summary.level.setCurrentText(group[0].title)
        self._filter(group=None)

    def _show_problems(self, only: bool) -> None:
        self._filter(problems_only=only, domains=None, group=None)  # a problem has neither

    def _filter(self, **changes: Any) -> None:
        if (chosen := replace(self.model.filter, **changes)) != self.model.filter:
            self.model.set_filter(chosen)
            self.summary.refresh_soon()
            self._describe()

    def _describe(self) -> None:
        chosen, shown, total = self.model.filter, self.model.rowCount(), len(self.model.rows)
        rows = counted(total, "row")
        self.tally.setText(rows if shown == total else f"{shown:,} of {rows}")
        current = self.table.current_row()
        self.detail.setText(self.model.in_full(current) if current else _HINT)
        self.problems_only.setText(counted(self._problems, "problem"))
        self.problems_only.setVisible(self._problems > 0)
        self.domains_chip.setVisible(chosen.domains is not None)
        or_more = " or more" if chosen.domains == MOST_DOMAINS else ""
        self.domains_chip.setText(f"{counted(chosen.domains or 0, 'domain')}{or_more}  ×")
        self.class_chip.setVisible(chosen.group is not None)
        if chosen.group:
            text = self.summary.describe(*chosen.group)
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, 220)
            self.class_chip.setText(f"{plain_caption(text)}  ×")
