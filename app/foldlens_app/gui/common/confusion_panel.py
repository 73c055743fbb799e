"""A confusion matrix with its switches, and the table of precision and recall that goes with it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QButtonGroup, QWidget

from foldlens.classify.scores import Confusion
from foldlens_app.gui.common.matrix_view import MatrixView
from foldlens_app.gui.common.pictures import ask_to_save_plot
from foldlens_app.gui.common.table import Column
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, row

_ALWAYS_FITS = 8


class ConfusionPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.view = MatrixView()
        self.counts = button("Counts", self._restyle, "How many structures", "flat")
        self.shares = button("% of row", self._restyle, "Shares of each true class", "flat")
        self.overview = button("Overview", self._restyle, "Fit every class in view", "flat")
        for each in (self.counts, self.shares, self.overview):
            each.setCheckable(True)
        self.counts.setChecked(True)
        group = QButtonGroup(self)
        group.addButton(self.counts)
        group.addButton(self.shares)
        self.summary = PlainLabel(role="muted")
        switches = row(self.counts, self.shares, self.overview, STRETCH, self.summary, spacing=2)
        self.setLayout(column(switches, self.view, margin=6))

    def show_matrix(self, confusion: Confusion, names: Sequence[str] = ()) -> None:
        self.view.show_matrix(confusion, full_names(confusion, names))
        self.overview.setVisible(len(confusion.labels) > _ALWAYS_FITS)
        right, total = np.trace(confusion.counts), confusion.counts.sum()
        self.summary.setText(f"{right:,} of {total:,} right ({confusion.accuracy:.1%})")
        self._restyle()

    def whole_picture(self) -> MatrixView:
        """A copy that shows every cell, however little of it is in view."""
        whole = MatrixView()
        whole.setParent(self)
        whole.normalised, whole.overview = self.view.normalised, True
        whole.show_matrix(self.view.confusion, self.view.names)
        whole.resize(whole.whole_size())
        return whole

    def save_picture(self) -> None:
        whole = self.whole_picture()
        ask_to_save_plot(whole, "confusion-matrix")
        whole.setParent(None)
        whole.deleteLater()

    def _restyle(self) -> None:
        self.view.normalised = self.shares.isChecked()
        self.view.overview = self.overview.isChecked() and not self.overview.isHidden()
        self.view.refresh()


def full_names(confusion: Confusion, names: Sequence[str]) -> list[str]:
    named = zip(confusion.labels, names or [""] * len(confusion.labels), strict=True)
    return [f"{label} {name}".strip() for label, name in named]


def class_columns(confusion: Confusion, names: Sequence[str] = ()) -> list[Column]:
    precision, recall = (
        [None if np.isnan(share) else share for share in shares.tolist()]
        for shares in (confusion.precision, confusion.recall)
    )
    show = "{:.0%}".format
    return [
        Column("Class", full_names(confusion, names), stretch=True),
        Column("Structures", confusion.counts.sum(axis=1).tolist(), "{:,}".format),
        Column("Precision", precision, show, "Of those given this class, the share in it", bar=1),
        Column("Recall", recall, show, "Of those in this class, the share given it", bar=1),
    ]
