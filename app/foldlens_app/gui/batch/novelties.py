"""What is new: the clusters of unmatched domains, above the members of the chosen one."""

import numpy as np
from PySide6.QtWidgets import QWidget

from foldlens.analysis.novelty import MIN_RESIDUES
from foldlens.base.arrays import Indices, Mask
from foldlens.base.text import counted
from foldlens.batch.table import BatchTable
from foldlens.structure.confidence import CONFIDENT_PLDDT
from foldlens_app.gui.batch.columns import CLUSTER_COLUMNS, MEMBER_COLUMNS
from foldlens_app.gui.batch.grouping import one_of_each
from foldlens_app.gui.batch.table import RowsView
from foldlens_app.gui.common.widgets import PlainLabel, column

_RULE = (
    f"Compact domains of {MIN_RESIDUES} residues or more, with a mean pLDDT of {CONFIDENT_PLDDT} "
    "or more, that match no fold in the built-in library."
)


class Novelties(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: Indices = np.empty(0, np.intp)
        """Those on show, cluster by cluster, each led by its representative."""
        self.clusters = RowsView("Clusters", CLUSTER_COLUMNS)
        self.members = RowsView("Members", MEMBER_COLUMNS)
        self.heading, rule = PlainLabel(role="heading"), PlainLabel(_RULE, "muted", wrap=True)
        for label in (self.heading, rule):
            label.setIndent(6)
        layout = column(rule, self.clusters, self.heading, self.members)
        layout.setStretch(1, 3)
        layout.setStretch(3, 2)
        self.setLayout(layout)
        self.clusters.picked.connect(self._show_members)

    @property
    def representative(self) -> int | None:
        return self.clusters.item

    def show_rows(self, table: BatchTable, passing: Mask) -> Mask:
        """Gives the new domains among those passing. The table may have no clusters yet."""
        if "cluster" not in table.columns:
            table = table.with_columns(
                **dict.fromkeys(("cluster", "leader"), np.full(len(table), np.nan))
            )
        passing = np.asarray(passing & np.isfinite(table["cluster"]))
        rows = np.flatnonzero(passing)
        is_member = table.entries[rows] != table["leader"][rows]
        self.rows = rows[np.lexsort((is_member, table["cluster"][rows]))]
        self.clusters.blockSignals(True)
        self.clusters.fill(*one_of_each(table, "cluster", self.rows))
        if self.clusters.item is None and len(rows):
            self.clusters.choose(int(self.clusters.rows[0]))
        self.clusters.blockSignals(False)
        self._show_members()
        return passing

    def choose(self, row: int) -> bool:
        clusters = self.clusters.table["cluster"]
        for leader in self.clusters.rows[clusters[self.clusters.rows] == clusters[row]].tolist():
            self.clusters.choose(leader)
        return self.members.choose(row)

    def describe(self, busy: bool) -> str:
        if not len(self.rows):
            return "Looking…" if busy else "None found"
        return (
            f"{counted(len(self.rows), 'domain')} in {counted(len(self.clusters.rows), 'cluster')}"
        )

    def _show_members(self) -> None:
        table, leader, members = self.clusters.table, self.representative, self.rows[:0]
        self.heading.setText("")
        if leader is not None:
            members = self.rows[table["cluster"][self.rows] == table["cluster"][leader]]
            self.heading.setText(f"Members of cluster {table['cluster'][leader]:.0f}")
        self.members.blockSignals(True)
        self.members.fill(table, members)
        if leader is not None and self.members.item is None:
            self.members.choose(leader)
        self.members.blockSignals(False)
