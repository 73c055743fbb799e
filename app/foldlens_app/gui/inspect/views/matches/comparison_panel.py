"""Two structures' domains side by side, and the choice of what to superpose."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from foldlens.analysis.comparison import Comparison
from foldlens.analysis.pairing import ChainDomain, DomainPair
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.drawing import RIGHT, swatch
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, plain_tooltip, row
from foldlens_app.gui.inspect.controllers.comparing import Comparing
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.matches import Matches
from foldlens_app.gui.inspect.views.matches.bar import TM_MEANING

_COLUMNS = {
    "Pair": "A domain of this structure, and its partner in the other",
    "TM": TM_MEANING,
    "RMSD": "Å between the aligned C-alphas, with this pair superposed on its own",
    "Ident.": "The share of aligned residues that are the same amino acid",
    "Turn": "How far the domain has turned, relative to what is superposed",
    "Shift": "Å that its centre has moved, relative to what is superposed",
}


class ComparisonPanel(QWidget):
    def __init__(self, state: Inspection, matches: Matches, comparing: Comparing) -> None:
        super().__init__()
        self._state, self._matches, self._comparing = state, matches, comparing
        self._references: list[DomainPair] = []
        self._domains: list[ChainDomain | None] = []
        self.reference = QComboBox()
        self.reference.setAccessibleName("Superpose on")
        self.reference.activated.connect(lambda at: comparing.superpose_on(self._references[at]))
        self.table = table = QTreeWidget()
        table.setRootIsDecorated(False)
        table.setAccessibleName("Paired domains")
        table.setHeaderLabels(list(_COLUMNS))
        table.header().setStretchLastSection(False)
        table.header().setMinimumSectionSize(20)
        table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for at, tip in enumerate(_COLUMNS.values()):
            table.headerItem().setToolTip(at, plain_tooltip(tip))
            if at:
                table.headerItem().setTextAlignment(at, RIGHT)
        table.itemSelectionChanged.connect(self._choose)
        table.itemDoubleClicked.connect(self._superpose)
        self.note = PlainLabel(role="note", wrap=True, squeeze=True)
        tip = "Give this structure the domains that the table uses"
        self.adopt = button("Use These Domains", comparing.adopt_splits, tip, "link")
        top = row(PlainLabel(" Superpose on", "muted"), self.reference)
        top.setStretch(1, 1)
        layout = column(top, table, self.note, row(self.adopt, STRETCH), spacing=4)
        layout.setContentsMargins(0, 6, 0, 0)
        self.setLayout(layout)
        matches.changed.connect(self._fill)
        theme.changed.connect(self._fill)

    def _fill(self) -> None:
        comparison = self._matches.comparison
        self.table.blockSignals(True)
        self.table.clear()
        self.table.blockSignals(False)
        self.reference.clear()
        self._domains, self._references = [], []
        if comparison is None:
            return
        self._references = [*comparison.pairs, comparison.whole]
        for pair in comparison.pairs:
            colour = swatch(self._matches.colour_of(pair.query))
            self.reference.addItem(colour, _name(pair.query, len(comparison.queries)))
            self._add_pair(comparison, pair)
        self.reference.addItem(f"all of {comparison.whole.query.chain.description}")
        self.reference.setCurrentIndex(self._references.index(comparison.reference))
        for domain in comparison.unpaired:
            self._add_unpaired(f"{_name(domain, len(comparison.queries))} has no partner", domain)
        for domain in comparison.target_unpaired:
            name = f"{_name(domain, len(comparison.targets))} of {self._matches.target_name}"
            self._add_unpaired(f"{name} has no partner", domain, is_ours=False)
        notes = list(comparison.notes)
        if any(comparison.movement(each).has_axis for each in comparison.pairs):
            notes.append("A rod is the axis about which the domain of its colour has turned.")
        if not comparison.pairs:
            notes.append(
                "No domains match, so the closest chains are superposed as best they can be."
            )
        self.note.setText(" ".join(notes))
        self.adopt.setVisible(bool(self._comparing.borrowed_splits()))

    def _add_pair(self, comparison: Comparison, pair: DomainPair) -> None:
        fit, movement = pair.fit, comparison.movement(pair)
        ours = _name(pair.query, len(comparison.queries))
        theirs = _name(pair.target, len(comparison.targets))
        cells = [
            f"{ours} ↔ {theirs}",
            f"{fit.tm_score:.2f}",
            f"{fit.rmsd:.1f} Å",
            f"{fit.identity:.0%}",
        ]
        moves = [f"{movement.rotation:.0f}°", f"{movement.shift:.1f} Å"]
        item = self._add(
            [*cells, *(["–"] * 2 if pair is comparison.reference else moves)], pair.query
        )
        tip = (
            f"{ours}, {pair.query.chopping}\n{theirs} of {self._matches.target_name}, "
            f"{pair.target.chopping}\n{len(fit.pairs)} residues aligned. TM-score by the other’s "
            f"length: {fit.target_tm_score:.2f}\nDouble-click to superpose on this pair."
        )
        for at in range(len(_COLUMNS)):
            item.setToolTip(at, plain_tooltip(tip))
            if at:
                item.setTextAlignment(at, RIGHT)

    def _add_unpaired(self, text: str, domain: ChainDomain, is_ours: bool = True) -> None:
        item = self._add([text], domain if is_ours else None)
        item.setFirstColumnSpanned(True)
        item.setForeground(0, QColor(theme.colours().muted))
        item.setToolTip(0, plain_tooltip(f"{text}\n{domain.chopping}"))

    def _add(self, cells: list[str], domain: ChainDomain | None) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.table, cells)
        self._domains.append(domain)
        if domain is None:
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        else:
            item.setIcon(0, swatch(self._matches.colour_of(domain)))
        return item

    def _choose(self) -> None:
        document, chosen = self._state.document, self.table.selectedIndexes()
        if document and chosen and (domain := self._domains[chosen[0].row()]):
            work = document.works[domain.chain.key]
            middle = domain.rows[len(domain.rows) // 2]
            self._state.choose(int(work.partition.domain_of[middle]), work)

    def _superpose(self, item: QTreeWidgetItem) -> None:
        if (at := self.table.indexOfTopLevelItem(item)) < len(self._references) - 1:
            self._comparing.superpose_on(self._references[at])


def _name(domain: ChainDomain, chains: int) -> str:
    return f"{domain.chain.key}:{domain.name}" if chains > 1 else domain.name
