"""The chains and their domains: choose one, rename it, see its call."""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTreeView

from foldlens.base.text import counted, percent
from foldlens.domains.partition import UNASSIGNED
from foldlens.session import Visibility
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.colours import blend
from foldlens_app.gui.common.drawing import RIGHT, resized, swatch
from foldlens_app.gui.common.widgets import plain_tooltip
from foldlens_app.gui.inspect.controllers.editing import Editing
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.answer_wording import words_for
from foldlens_app.gui.inspect.model.documents import ChainWork
from foldlens_app.gui.inspect.model.inspection import Inspection

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole

NAME, CALL, PROBABILITY, RESIDUES = range(4)
_ROOT = QModelIndex()
_FIXED = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemNeverHasChildren
_RENAMABLE = _FIXED | Qt.ItemFlag.ItemIsEditable
_SWATCH_REACH = 22  # pixels


class _Lines(QAbstractTableModel):
    """A line is a chain and one of its domains, or UNASSIGNED for the chain's own heading."""

    def __init__(self, inspection: Inspection, editing: Editing, view: QTreeView) -> None:
        super().__init__(view)
        self._state, self._editing, self._view = inspection, editing, view
        self.lines: list[tuple[ChainWork, int]] = []
        self.notes: dict[ChainWork, str] = {}
        self.cells: dict[tuple[int, int], dict[int, Any]] = {}
        """By role, for those that have been drawn since the last change."""

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return RESIDUES + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        titles = ("Domain", self._state.source[1], "", "Residues")
        return titles[section] if role == Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _RENAMABLE if index.column() == NAME else _FIXED

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        work, domain = self.lines[index.row()]
        if work is self._state.work:
            self._editing.rename(domain, value)
        return True

    def data(self, index: Index, role: int = 0) -> Any:
        place = index.row(), index.column()
        if place not in self.cells:
            self.cells[place] = self._cell(*self.lines[place[0]], place[1])
        return self.cells[place].get(role)

    def _cell(self, work: ChainWork, domain: int, column: int) -> dict[int, Any]:
        partition, muted = (
            self._state.domain_map.partitions.get(work),
            QColor(theme.colours().muted),
        )
        if partition is None or domain >= partition.count:  # Qt may ask between two refreshes
            return {}
        cell: dict[int, Any] = {}
        if domain == UNASSIGNED:
            title = wording.chain_title(work.chain)
            text = self.notes.get(work, title) if column == NAME else ""
            tip = f"{title}\n{counted(len(work.chain), 'residue')}\n{work.failure}".strip()
            bold = resized(self._view.font(), 1, bold=True)
            cell = {Role.ForegroundRole: muted} if work in self.notes else {Role.FontRole: bold}
        elif column == NAME:
            text = partition.name(domain)
            tip = f"{text}\nDouble-click to rename. Click the colour to change it."
            domains = self._state.domain_map
            colour = domains.palettes[work][domain]
            look = self._state.domain_looks().get(domains.offsets[work] + domain)
            if look and look.visibility is not Visibility.SHOWN:
                colour, tip = (
                    blend(colour, theme.colours().surface, 0.3),
                    f"{tip}\nIt is {look.visibility} in 3D.",
                )
                cell[Role.ForegroundRole] = muted
            cell[Role.DecorationRole] = swatch(colour)
        elif column == RESIDUES:
            text = wording.ranges(work.chain, partition.segments(domain))
            tip = f"{counted(len(partition.rows(domain)), 'residue')}: {text}"
            cell[Role.ForegroundRole] = muted
        elif (words := words_for(self._state, partition.rows(domain), work)) is None:
            text, tip = "" if column == PROBABILITY else "…", ""
        else:
            text = words.headline
            tip = "\n".join(filter(None, (text, words.official, words.sentence)))
            if column == PROBABILITY:
                text = f"{percent(words.call.probability)} " if words.call else ""
                cell[Role.TextAlignmentRole] = RIGHT
        metrics = self._view.fontMetrics()
        overflows = metrics.horizontalAdvance(text) + 6 > self._view.columnWidth(column)
        if column in (CALL, RESIDUES) and overflows and self._view.wordWrap():
            cell[Role.SizeHintRole] = QSize(0, 2 * metrics.height() + 6)
        return cell | {
            Role.DisplayRole: text,
            Role.EditRole: text,
            Role.ToolTipRole: plain_tooltip(tip),
        }


class DomainTable(QTreeView):
    """A copy that is split like an earlier chain takes one line, until it is chosen."""

    menu_requested = Signal(QPoint)
    colour_requested = Signal(QPoint)
    attention_needed = Signal()

    def __init__(self, inspection: Inspection, editing: Editing) -> None:
        super().__init__()
        self._state, self._lines = inspection, _Lines(inspection, editing, self)
        self._following = False
        self.setModel(self._lines)
        self.setAccessibleName("Chains and domains")
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setIconSize(QSize(16, 16))
        self.setMinimumHeight(4 * self.fontMetrics().height())
        self.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(CALL, QHeaderView.ResizeMode.Stretch)
        self.selectionModel().currentRowChanged.connect(self._choose)
        self.doubleClicked.connect(self._double_click)
        self.customContextMenuRequested.connect(self._ask_for_menu)
        inspection.draft_changed.connect(self._fill)
        inspection.domain_chosen.connect(self._follow_choice)
        inspection.verdicts_changed.connect(self._redraw)
        inspection.appearance_changed.connect(self._redraw)
        theme.changed.connect(self._redraw)

    def start_renaming(self) -> None:
        self.attention_needed.emit()
        self.setColumnWidth(NAME, self.width() // 2)
        self.edit(self.currentIndex().siblingAtColumn(NAME))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(event.position().toPoint())
        on_swatch = event.position().x() < _SWATCH_REACH and index.data(Role.DecorationRole)
        if on_swatch and event.button() == Qt.MouseButton.LeftButton:
            self.colour_requested.emit(event.globalPosition().toPoint())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._size_columns()
        self._redraw()

    def _fill(self) -> None:
        state, model = self._state, self._lines
        lines, model.notes = [], {}
        twins: dict[object, ChainWork] = {}
        firsts = state.document.firsts if state.document else []
        for (work, partition), first in zip(
            state.domain_map.partitions.items(), firsts, strict=True
        ):
            lines.append((work, UNASSIGNED))
            title = wording.chain_title(work.chain)
            twin = twins.setdefault((first, partition.titles), work)
            if work is not state.work and twin is not work and state.is_split_like(twin, work):
                model.notes[work] = f"{work.chain.key} · as {twin.chain.key}"
            elif not partition.count and (work.decision or work.failure):
                model.notes[work] = f"{title} · no domain"
            else:
                lines += [(work, domain) for domain in range(partition.count)]
        if lines != model.lines:
            scrolled = self.verticalScrollBar().value()
            model.beginResetModel()
            model.lines, model.cells = lines, {}
            model.endResetModel()
            for at, (_, domain) in enumerate(lines):
                if domain == UNASSIGNED:
                    self.setFirstColumnSpanned(at, _ROOT, True)
            self.verticalScrollBar().setValue(scrolled)
            self._follow_choice()
        self._size_columns()
        self._redraw()

    def _redraw(self) -> None:
        """Long names take two lines while the table has room for that."""
        height = self.fontMetrics().height()
        heights = (
            height + 6 if at == UNASSIGNED else 2 * height + 6 for _, at in self._lines.lines
        )
        roomy = sum(heights) <= self.viewport().height()
        self._lines.cells = {}
        self.setWordWrap(roomy)
        self.setUniformRowHeights(not roomy)
        self.scheduleDelayedItemsLayout()
        self.header().viewport().update()

    def _size_columns(self) -> None:
        measure, domains = self.fontMetrics().horizontalAdvance, self._state.domain_map
        names = (domains.partitions[work].name(domain) for work, domain in domains.members)
        widest = measure(max(names, key=len, default="")) + 32
        self.setColumnWidth(NAME, min(max(widest, measure("Domain") + 10), self.width() // 3))
        self.setColumnWidth(PROBABILITY, measure(">99% ") + 8)
        work, partition = self._state.work, self._state.settled
        spans = (
            wording.ranges(work.chain, partition.segments(at))
            for at in range(partition.count)
            if work
        )
        widest = measure(max(["000–000", *spans], key=len)) + 14
        self.setColumnWidth(RESIDUES, min(widest, self.width() // 4))

    def _follow_choice(self) -> None:
        chosen = (self._state.work, self._state.domain)
        if (
            chosen in self._lines.lines
            and self._lines.lines.index(chosen) != self.currentIndex().row()
        ):
            self._following = True
            self.setCurrentIndex(self._lines.index(self._lines.lines.index(chosen), NAME))
            self._following = False

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            work, domain = self._lines.lines[index.row()]
            self._state.choose(domain, work)

    def _double_click(self, index: QModelIndex) -> None:
        work, domain = self._lines.lines[index.row()]
        if domain == UNASSIGNED:
            self._state.spotlight(range(work.sites.start, work.sites.stop))
        elif index.column() == NAME:
            self.start_renaming()
        else:
            self._state.focus_on_domain()

    def _ask_for_menu(self, place: QPoint) -> None:
        self.menu_requested.emit(self.viewport().mapToGlobal(place))
