"""Some of a run's structures, with the probabilities that they were given."""

from collections.abc import Sequence
from pathlib import PurePath

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QWidget

from foldlens.base.arrays import Indices
from foldlens.base.text import one_line, percent
from foldlens.classify.dataset import Labelled
from foldlens.classify.scores import Predictions
from foldlens_app.gui.common.table import Column, Table
from foldlens_app.gui.common.widgets import PlainLabel, column

_CLASS_COLUMNS, _NAME_WIDTH = 12, 170


class StructureList(QWidget):
    opened = Signal(object)
    """A Labelled."""

    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Labelled] = []
        self._found: Predictions | None = None
        self.title = PlainLabel(role="heading", wrap=True, squeeze=True)
        self.structures, self.chances = Table("Structures"), Table("Probabilities")
        self.structures.chosen.connect(self._show_chances)
        self.structures.opened.connect(self.open_current)
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        halves.addWidget(self.structures)
        halves.addWidget(self.chances)
        halves.setSizes([300, 200])
        hint = PlainLabel("Double-click a structure to open it in Inspect.", "muted", squeeze=True)
        layout = column(self.title, halves, hint, margin=8)
        layout.setStretchFactor(halves, 1)
        self.setLayout(layout)

    def show_rows(
        self, title: str, entries: Sequence[Labelled], found: Predictions, rows: Indices
    ) -> None:
        """The surest predictions come first, and the classes that they favour."""
        rows = rows[np.argsort(-found.probabilities[rows].max(axis=1), kind="stable")]
        self._entries, self._found = [entries[row] for row in rows], found.take(rows)
        self.title.setText(one_line(title))
        chances, labels = self._found.probabilities, found.labels
        columns = [Column("Structure", [_name(entry) for entry in self._entries])]
        outcomes = self._found.truth, self._found.predicted
        if len(set(zip(*outcomes, strict=True))) > 1:
            elide = Qt.TextElideMode.ElideLeft  # related labels differ at their ends
            columns += [
                Column(title, [labels[each] for each in classes], stretch=True, elide=elide)
                for title, classes in zip(("True", "Predicted"), outcomes, strict=True)
            ]
        elif len(rows):
            favoured = np.argsort(-chances.sum(axis=0), kind="stable")[:_CLASS_COLUMNS].tolist()
            columns += [
                Column(_folded(labels[at]), chances[:, at].tolist(), percent, labels[at], bar=1)
                for at in favoured
            ]
        self.structures.fill(*columns)
        self.structures.setColumnWidth(0, min(_NAME_WIDTH, self.structures.columnWidth(0)))
        self.chances.fill()
        if len(rows):
            self.structures.selectRow(0)

    def open_current(self) -> None:
        if self.structures.item is not None:
            self.opened.emit(self._entries[self.structures.item])

    def _show_chances(self, item: int) -> None:
        assert self._found is not None
        chances, true = self._found.probabilities[item], self._found.truth[item]
        order = np.argsort(-chances, kind="stable")
        names = [f"{self._found.labels[at]}{' (true)' * bool(at == true)}" for at in order]
        self.chances.fill(
            Column(_name(self._entries[item]), names, stretch=True),
            Column("Probability", chances[order].tolist(), percent, bar=1),
        )


def _name(entry: Labelled) -> str:
    name = PurePath(entry.file).name.removesuffix(".gz")
    return one_line(f"{name} {entry.sample.chain} {entry.sample.chopping}".strip())


def _folded(label: str) -> str:
    """A long label on two lines, so that its column stays narrow."""
    head, dot, tail = one_line(label).rpartition(".")
    return f"{head}{dot}\n{tail}" if dot and len(label) > 14 else one_line(label)
