"""A batch's table in its three views, beside its charts, its map and its domains in 3D."""

from collections.abc import Sequence
from enum import IntEnum
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QMenu,
    QSplitter,
    QStackedWidget,
    QTabWidget,
)

from foldlens.base.arrays import Indices, Mask
from foldlens.base.progress import Progress
from foldlens.base.text import counted
from foldlens.batch import exploring
from foldlens.batch.table import BatchTable
from foldlens_app.gui.batch import columns
from foldlens_app.gui.batch.derived import Derived
from foldlens_app.gui.batch.domain_map import DomainMap
from foldlens_app.gui.batch.filter_bar import FilterBar
from foldlens_app.gui.batch.filters import Chip, whole_chains
from foldlens_app.gui.batch.grouping import MOST_DOMAINS, ClassLevel, first_rows, one_of_each
from foldlens_app.gui.batch.novelties import Novelties
from foldlens_app.gui.batch.overlay import MOST_LAID, Overlay
from foldlens_app.gui.batch.summary import Summary
from foldlens_app.gui.batch.table import RowsView
from foldlens_app.gui.common.widgets import (
    STRETCH,
    PlainLabel,
    action,
    button,
    card,
    column,
    plain_caption,
    row,
)

_SETTLE_MS = 700
_SIDE_WIDTHS = 290, 470  # for the charts, and for the map or 3D view
_HINT = "Click a row to read it in full, and double-click to open it in Inspect."


class View(IntEnum):
    DOMAINS, PROTEINS, NEW, ARCHITECTURES = range(4)


_SEARCHED: dict[View, Sequence[columns.Column]] = {
    View.DOMAINS: columns.DOMAIN_COLUMNS,
    View.PROTEINS: columns.PROTEIN_COLUMNS,
    View.NEW: columns.NEW_COLUMNS,
    View.ARCHITECTURES: columns.PROTEIN_COLUMNS,
}
_VIEWS = (
    ("Domains", "A row for each domain"),
    ("Proteins", "A row for each chain, with its domains drawn in order"),
    ("What is new?", "Well-folded, confident domains that match no known fold, in clusters"),
)


class Results(QSplitter):
    opened = Signal(object, int)
    """A table, and a row of it to show in Inspect."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.table = self._rich = BatchTable()
        self.passing: Mask = np.empty(0, bool)
        self._newest, self._growing = self.table, False
        self._query: int | None = None
        self._level_before = 0
        self.new = Derived(self, "Clustering what is new", exploring.new_clusters)
        self.families = Derived(self, "Clustering", exploring.all_clusters)
        self.places = Derived(self, "Drawing the map", self._place)
        self.similar = Derived(self, "Finding similar domains", partial(exploring.similar_to, 0))
        self.derived = (self.new, self.families, self.places, self.similar)
        self.filters, self.novelties = FilterBar(), Novelties()
        self.domains = RowsView("Domains", columns.DOMAIN_COLUMNS)
        self.proteins = RowsView("Proteins", columns.PROTEIN_COLUMNS)
        self.architectures = RowsView("Architectures", columns.ARCHITECTURE_COLUMNS)
        self.summary, self.map, self.overlay = Summary(), DomainMap(), Overlay()
        self._build()
        self._connect()
        self._refresh()

    @property
    def view(self) -> View:
        view = View(self.switch.checkedId())
        return View.ARCHITECTURES if view is View.PROTEINS and self.grouped.isChecked() else view

    @property
    def rows_view(self) -> RowsView:
        return (self.domains, self.proteins, self.novelties.members, self.architectures)[self.view]

    def show_table(self, table: BatchTable, growing: bool = False) -> None:
        """Sorting and counting every row is too much to do for each handful that arrives."""
        if (table, growing) == (self._newest, self._growing):
            return
        self._newest, self._growing = table, growing
        if not growing or not len(self.table):
            self._settle()
        elif not self._settling.isActive():
            self._settling.start()

    def start_over(self) -> None:
        for each in self.derived:
            each.forget()
        self.filters.reset()
        self._query = None
        self.switch.button(View.DOMAINS).setChecked(True)
        self.show_table(BatchTable())

    def shown_rows(self) -> Indices:
        """The table's rows that the view stands for, in its order."""
        if self.view is View.DOMAINS:
            return self.domains.rows
        if self.view is View.NEW:
            return self.novelties.rows
        rows = np.flatnonzero(self.passing)
        if self.view is View.PROTEINS:
            places = np.empty(len(self.table.chain_starts), np.intp)
            places[self.table.chain_of[self.proteins.rows]] = np.arange(len(self.proteins.rows))
            rows = rows[np.argsort(places[self.table.chain_of[rows]], kind="stable")]
        return rows

    def as_shown(self) -> tuple[BatchTable, list[columns.Column], Indices]:
        """The view's table, columns and rows. Of what is new, the members of every cluster."""
        view = self.rows_view
        if self.view is View.NEW:
            shown = [each for each in columns.NEW_COLUMNS if each.is_shown(view.table)]
            return view.table, shown, self.novelties.rows
        return view.table, view.columns, view.rows

    def turn_to(self, view: View) -> None:
        self.switch.button(view).setChecked(True)
        self.new.retry()
        if view is View.NEW:
            self.side.setCurrentWidget(self.overlay)
        self._refresh()
        (self.novelties.clusters if view is View.NEW else self.rows_view).setFocus()

    def find_similar(self, row: int | None = None) -> None:
        row = self.rows_view.item if row is None else row
        if row is None or (entry := int(self.table.entries[row])) < 0:
            return
        file = self.table.cell(row, "file").rpartition("/")[2]
        caption = f"Like {self.table.cell(row, 'domain')} of {file}"
        self._drop("similar")
        self._query, self.similar.work = entry, partial(exploring.similar_to, entry)
        self.filters.reset()
        self.domains.unsort()
        self.side.setCurrentWidget(self.overlay)
        self.filters.set_chip("similar", Chip(caption, _is_similar))
        self.turn_to(View.DOMAINS)

    def shutdown(self) -> None:
        for job in (self.overlay.job, *(each.job for each in self.derived)):
            job.shutdown()

    def _build(self) -> None:
        self.switch = QButtonGroup(self)
        for view, (title, tip) in zip(View, _VIEWS, strict=False):
            each = button(title, partial(self.turn_to, view), tip, "flat")
            each.setCheckable(True)
            each.setChecked(view is View.DOMAINS)
            self.switch.addButton(each, view)
        self.grouped = QCheckBox("Group by architecture")
        tip = "List the domains of this batch that are like the chosen one (Ctrl+Shift+F)"
        self.find_button = button("Find similar", self._ask_similar, tip)
        action(self, "Find Similar", self._ask_similar, "Ctrl+Shift+F")
        self.tally = PlainLabel(role="muted")
        self.detail = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.detail.setFixedHeight(2 * self.fontMetrics().height() + 6)
        self.detail.setIndent(6)
        self.detail.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._pages = QStackedWidget()
        for page in (self.domains, self.proteins, self.novelties, self.architectures):
            self._pages.addWidget(page)
        views = row(*self.switch.buttons(), spacing=2)
        top = row(views, self.grouped, STRETCH, self.tally, self.find_button, spacing=12)
        left = column(
            column(top, self.filters, margin=8), self._pages, self.detail, margin=2, spacing=0
        )
        left.setStretch(1, 1)
        self.addWidget(card(left))
        self.side = QTabWidget()
        for panel, title in ((self.summary, "Counts"), (self.map, "Map"), (self.overlay, "3D")):
            self.side.addTab(panel, title)
        self.addWidget(card(column(self.side, margin=2)))
        self.setHandleWidth(8)
        self.setCollapsible(0, False)
        self.setStretchFactor(0, 1)
        self.setSizes([1040, _SIDE_WIDTHS[0]])
        self._was_moved = False
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)

    def _connect(self) -> None:
        self._settling.timeout.connect(self._settle)
        for each in self.derived:
            each.changed.connect(self._enrich)
            each.job.busy_changed.connect(self._describe)
        for signal in (self.filters.changed, self.grouped.toggled):
            signal.connect(self._refresh)
        self.filters.dropped.connect(self._drop)
        self.side.currentChanged.connect(self._turn_side)
        self.splitterMoved.connect(lambda: setattr(self, "_was_moved", True))
        self.summary.domains_picked.connect(self._pick_domains)
        self.summary.class_picked.connect(self._pick_class)
        self.map.recoloured.connect(self._turn_side)
        self.map.picked.connect(self._reveal)
        self.map.boxed.connect(self._pick_entries)
        self.map.opened.connect(self._open)
        self.architectures.opened.connect(self._pick_architecture)
        self.architectures.picked.connect(self._describe)
        for view in (self.domains, self.proteins, self.novelties.clusters, self.novelties.members):
            view.picked.connect(self._follow_choice)
            view.opened.connect(self._open)
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            view.customContextMenuRequested.connect(partial(self._offer, view))

    def _place(self, table: BatchTable, progress: Progress) -> exploring.ByEntry:
        return exploring.places_on_map(table, progress, self.places.value)

    def _settle(self) -> None:
        self._settling.stop()
        self.table = self._newest
        self.filters.follow(self.table)
        self._enrich()

    def _enrich(self) -> None:
        known = [each.value.columns(self.table) for each in self.derived if each.value]
        self._rich = self.table.with_columns(**{k: v for more in known for k, v in more.items()})
        self._refresh()

    def _refresh(self) -> None:
        table, view = self._rich, self.view
        by_protein = view in (View.PROTEINS, View.ARCHITECTURES)
        passing = self.filters.typed.passes(table, _SEARCHED[view], by_protein)
        for chip in self.filters.chips.values():
            passing &= whole_chains(table, chip.passes(table)) if by_protein else chip.passes(table)
        if self.filters.problems_only.isChecked():
            passing &= table["problem"] > 0
        if view is View.DOMAINS:
            rows = np.flatnonzero(passing)
            if "likeness" in table.columns:
                is_other = table.entries[rows] != self._query
                rows = rows[np.lexsort((-table["likeness"][rows], is_other))]
            self.domains.fill(table, rows)
            if self._query is not None and self.domains.item is None and len(rows):
                self.domains.choose(int(rows[0]))
        elif view is View.PROTEINS:
            self.proteins.fill(table, table.chain_starts[passing[table.chain_starts]])
        elif view is View.ARCHITECTURES:
            self.architectures.fill(*one_of_each(table, "architecture", first_rows(table, passing)))
        else:
            self.new.want(self.table, self._growing)
            passing = self.novelties.show_rows(table, passing)
        if self._query is not None:
            self.similar.want(self.table, self._growing)
        self.passing = passing
        self._pages.setCurrentIndex(view)
        self.grouped.setVisible(by_protein)
        self._refresh_side()

    def _turn_side(self) -> None:
        self.places.retry()
        self.families.retry()
        if not self._was_moved:
            width = _SIDE_WIDTHS[self.side.currentWidget() is not self.summary]
            self.setSizes([sum(self.sizes()) - width, width])
        self._refresh_side()

    def _refresh_side(self) -> None:
        if self.side.currentWidget() is self.summary:
            self.summary.show_rows(self._rich, self.passing)
        elif self.side.currentWidget() is self.map:
            for each in (self.places, self.families)[: 1 + self.map.by_cluster]:
                each.want(self.table, self._growing)
            self.map.show_rows(self._rich, self.passing, self.places.value)
        self._follow_choice()

    def _follow_choice(self) -> None:
        self._describe()
        chosen = self._chosen_rows()
        if self.side.currentWidget() is self.map:
            self.map.mark(chosen)
        elif self.side.currentWidget() is self.overlay:
            self.overlay.show_rows(self.table, self._to_overlay(chosen[:1].tolist()))

    def _chosen_rows(self) -> Indices:
        """One domain's, or a whole protein's."""
        if (current := self.rows_view.item) is None or current >= len(self.table):
            return np.empty(0, np.intp)
        if self.view in (View.DOMAINS, View.NEW):
            return np.array([current])
        return np.flatnonzero(self.table.chain_of == self.table.chain_of[current])

    def _to_overlay(self, chosen: list[int]) -> list[int]:
        """The chosen domain on the one that the list is about; for that one, its best company."""
        if self.view is View.NEW:
            fixed = self.novelties.representative
        elif self.view is View.DOMAINS and self._query is not None:
            fixed = next(iter(np.flatnonzero(self.table.entries == self._query).tolist()), None)
        else:
            fixed = None
        if fixed is None:
            return chosen
        others = [each for each in self.rows_view.rows[: MOST_LAID + 1].tolist() if each != fixed]
        return [fixed, *(others[:MOST_LAID] if chosen in ([], [fixed]) else chosen)]

    def _describe(self) -> None:
        table, view, current = self.table, self.view, self.rows_view.item
        shown = len(self.rows_view.rows)
        if view is View.NEW:
            self.tally.setText(self.novelties.describe(self.new.job.busy))
        elif view is View.ARCHITECTURES:
            self.tally.setText(counted(shown, "architecture"))
        else:
            total = len(table) if view is View.DOMAINS else len(table.chain_starts)
            self.tally.setText(f"{shown:,} of " * (shown != total) + counted(total, "row"))
        if current is None or current >= len(table):
            self.detail.setText(_HINT)
        else:
            by_domain = view in (View.DOMAINS, View.NEW)
            self.detail.setText(columns.in_full(table, current, by_domain))
        self.find_button.setEnabled(bool((table.entries[self._chosen_rows()] >= 0).any()))

    def _open(self, row: int) -> None:
        self.opened.emit(self.table, row)

    def _ask_similar(self) -> None:
        if len(rows := self._chosen_rows()) > 1:
            self._menu(rows, with_open=False).popup(
                self.find_button.mapToGlobal(self.find_button.rect().bottomLeft())
            )
        else:
            self.find_similar()

    def _offer(self, view: RowsView, place: QPoint) -> None:
        if view.item is not None:
            rows = self._chosen_rows() if view is self.proteins else np.array([view.item])
            self._menu(rows, with_open=True).popup(view.viewport().mapToGlobal(place))

    def _menu(self, rows: Indices, with_open: bool) -> QMenu:
        menu, table = QMenu(self), self.table
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if with_open:
            menu.addAction("Open in Inspect", partial(self.opened.emit, table, int(rows[0])))
        for each in rows[table.entries[rows] >= 0].tolist():
            which = f" to {table.cell(each, 'domain')}, {columns.NAME.text(table, each)}"
            title = plain_caption("Find similar" + which * (len(rows) > 1))
            menu.addAction(title, partial(self.find_similar, each))
        return menu

    def _reveal(self, row: int) -> None:
        """Bring a domain from the map into the table, whatever was hiding it."""
        target = (
            self.table.chain_starts[self.table.chain_of[row]] if self.view is View.PROTEINS else row
        )
        if self.view is View.NEW and self.novelties.choose(row):
            return
        if self.view in (View.NEW, View.ARCHITECTURES) or not self.rows_view.choose(int(target)):
            if not self.passing[row]:
                self.filters.reset()
                self._drop("similar")
            self.turn_to(View.DOMAINS)
            self.domains.choose(row)

    def _drop(self, name: str) -> None:
        if name == "class":
            self.summary.level.setCurrentIndex(self._level_before)
        elif name == "architecture":
            self.grouped.setChecked(True)
        elif name == "similar":
            self._query = None
            self.similar.forget()
            self._enrich()

    def _pick_domains(self, count: int) -> None:
        caption = counted(count, "domain") + " or more" * (count == MOST_DOMAINS)
        chip = Chip(caption, lambda table: np.minimum(table["domains"], MOST_DOMAINS) == count)
        self.filters.toggle_chip("domains", chip)

    def _pick_class(self, level: ClassLevel, group: str) -> None:
        def passes(table: BatchTable) -> Mask:
            return table.where(level.field, lambda code: level.group(code) == group)

        self._level_before = self.summary.level.currentIndex()
        self.filters.toggle_chip("class", Chip(level.describe(self.table, group), passes))

    def _pick_architecture(self, row: int) -> None:
        number, caption = (
            self.table["architecture"][row],
            columns.ARCHITECTURE.text(self.table, row),
        )
        self.filters.set_chip("architecture", Chip(caption, lambda x: x["architecture"] == number))
        self.grouped.setChecked(False)
        self.proteins.setFocus()

    def _pick_entries(self, entries: Indices) -> None:
        caption = f"{len(entries):,} on the map"
        self.filters.set_chip("map", Chip(caption, lambda table: np.isin(table.entries, entries)))


def _is_similar(table: BatchTable) -> Mask:
    return np.asarray(np.isfinite(table.columns.get("likeness", np.full(len(table), np.nan))))
