"""The data before anything runs: its classes, and what was left out, by row."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSplitter, QWidget

from foldlens.base.text import counted, one_line
from foldlens.classify.preparation import Prepared
from foldlens_app.gui.common.table import Column, Table
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, card, column, row


class DataPage(QWidget):
    reload_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.summary = PlainLabel(wrap=True)
        self.classes, self.left_out = Table("Classes"), Table("Left out")
        self.left_out_title = PlainLabel(role="heading")
        self.reason = PlainLabel(role="muted", wrap=True)
        self.left_out.chosen.connect(self._show_reason)
        self._reasons: list[str] = []
        self.longest = QCheckBox("Take the longest chain")
        self.longest.setToolTip("Where a file holds different proteins, and no chain is named")
        self.longest.clicked.connect(self.reload_requested)
        again = button("Read again", self.reload_requested.emit, "After mending the table or files")
        heading = row(self.left_out_title, STRETCH, self.longest, again, spacing=12)
        halves = QSplitter(childrenCollapsible=False, handleWidth=8)
        halves.addWidget(card(column(PlainLabel("Classes", "heading"), self.classes, margin=8)))
        halves.addWidget(card(column(heading, self.left_out, self.reason, margin=8)))
        halves.setSizes([380, 620])
        layout = column(self.summary, halves, spacing=8)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.setStretchFactor(halves, 1)
        self.setLayout(layout)

    def show_data(self, prepared: Prepared) -> None:
        dataset, plan = prepared.dataset, prepared.plan
        counts = dataset.class_counts
        sentence = f"{counted(sum(counts.values()), 'structure')} to learn from."
        self.summary.setText(one_line(plan.summary_for(prepared.features) if plan else sentence))
        sizes = list(counts.values())
        self.classes.fill(
            Column("Class", list(counts), stretch=True),
            Column("Structures", sizes, "{:,}".format, bar=max(sizes, default=1)),
        )
        gone = sorted(dataset.left_out, key=lambda each: (not each.failed, each.row or 0))
        self.left_out_title.setText(f"Left out: {len(gone):,}" if gone else "Nothing is left out")
        self._reasons = [each.brief_reason for each in gone]
        self.reason.clear()
        self.left_out.fill(
            *[Column("Row", [each.row for each in gone])] * any(each.row for each in gone),
            Column("File", [each.file for each in gone]),
            Column("Why", self._reasons, stretch=True),
        )
        self.left_out.horizontalHeader().setVisible(bool(gone))

    def _show_reason(self, item: int) -> None:
        self.reason.setText(self._reasons[item])
