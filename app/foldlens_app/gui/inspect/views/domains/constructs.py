"""The Constructs tab: ranges to express, with what one needs to know before ordering them."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QMenu,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from foldlens.base.text import counted
from foldlens.domains.partition import UNASSIGNED
from foldlens.errors import FoldlensError
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.drawing import RIGHT, swatch
from foldlens_app.gui.common.tick_list import TickList
from foldlens_app.gui.common.widgets import (
    PlainLabel,
    action,
    button,
    column,
    plain_caption,
    plain_tooltip,
    row,
)
from foldlens_app.gui.inspect.controllers.constructs import Constructing, Listed
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.answer_wording import class_name, words_for
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.domains.construct_table import (
    LENGTH,
    MASS,
    NAME,
    RANGE,
    ConstructTable,
)

_INVITATION = (
    "A construct is one unbroken range to express. Constructs may overlap, and change no domain. "
    "Start one with New, or type its range."
)
_FACE_TIP = (
    "The solvent-accessible surface that the rest of the chain used to cover. A large hydrophobic "
    "one can make a construct aggregate."
)
_MOST_NAMED = 8


class ConstructPanel(QWidget):
    wanted = Signal()
    """A construct was made from elsewhere, so the tab should come to the front."""

    def __init__(self, state: Inspection, actions: Actions, constructing: Constructing) -> None:
        super().__init__()
        self._state, self._constructing = state, constructing
        self._listed: list[Listed] = []
        self._filling = False
        self.table = self._build_table()
        self.range = QLineEdit(placeholderText="Type a range, such as 25-180")
        self.range.setAccessibleName("The construct's range")
        self.range.setToolTip("Type a range and press Enter")
        self.range.returnPressed.connect(self._type_range)
        self.range_title = PlainLabel(role="muted")
        self.copy = button(
            "Copy Sequence",
            self._for_current(constructing.copy),
            "One unbroken stretch, ready to order",
            "link",
        )
        self.details = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.face = PlainLabel(role="muted", wrap=True, squeeze=True)
        self.face.setToolTip(_FACE_TIP)
        self.show_face = button("Show", self._show_face, "Select that face in 3D", "link")
        self.problem = PlainLabel(role="warning", wrap=True, squeeze=True)
        self.suggest = button(
            "Suggest Ends",
            self._for_current(constructing.suggest_ends),
            "Move the ends to leave disorder out, and to cut no helix or strand",
        )
        self.series = button(
            "Series",
            self._for_current(constructing.add_series),
            "Add a few longer and shorter constructs around this one",
        )
        self._declare(actions)
        self.new, self.export = actions.button("new_construct", "New"), self._export_button(actions)
        self.menu = self._build_menu()
        face = row(self.face, self.show_face)
        face.setStretch(0, 1)
        tools = row(self.new, self.suggest, self.series, self.export, spacing=4)
        ends = row(self.range_title, self.range, self.copy)
        parts = (self.table, ends, self.details, face, self.problem, tools)
        self.setLayout(layout := column(*parts, margin=2, spacing=4))
        layout.setStretch(0, 1)
        state.domains_changed.connect(self._fill)
        constructing.measured.connect(self._fill)
        constructing.made.connect(self._go_to)
        self._fill()

    @property
    def current(self) -> Listed | None:
        index = self.table.currentIndex()
        return self._listed[index.row()] if self.table.selectionModel().isSelected(index) else None

    def _build_table(self) -> QTreeWidget:
        table = ConstructTable()
        table.itemSelectionChanged.connect(self._choose)
        table.itemClicked.connect(self._choose)
        table.itemDoubleClicked.connect(self._double_click)
        table.itemChanged.connect(self._rename)
        table.customContextMenuRequested.connect(self._offer_menu)
        table.pressed_key.connect(lambda name: self._by_key[name]())
        return table

    def _declare(self, actions: Actions) -> None:
        tip = "Start a construct from a domain, several, or the selection"
        new = Action("new_construct", "New &Construct", items=self._list_starts, tip=tip)
        actions.add("domains", new)

    def _export_button(self, actions: Actions) -> QWidget:
        actions.add(
            "file",
            Action(
                "export_constructs",
                "Export Constructs",
                enabled=lambda: self._constructing.listed,
                tip="Save all of this structure’s constructs",
            ),
        )
        for extension, text in ((".fasta", "FASTA"), (".tsv", "Table")):
            run = partial(self._constructing.ask_to_export, extension, text)
            actions.add("export_constructs", Action(f"constructs{extension}", f"{text}…", run))
        return actions.button("export_constructs", "Export")

    def _build_menu(self) -> QMenu:
        menu, constructing = QMenu(self), self._constructing
        self._by_key: dict[str, Callable[[], object]] = {
            "rename": self._for_current(
                lambda _: self.table.edit(self.table.currentIndex().siblingAtColumn(NAME))
            ),
            "copy": self._for_current(constructing.copy),
            "remove": lambda: constructing.remove(
                [self._listed[each.row()] for each in self.table.selectionModel().selectedRows()]
            ),
        }
        action(menu, "Rename\tF2", self._by_key["rename"])
        self._take = action(
            menu, "Take the Selection’s Ends", self._for_current(constructing.take_selection)
        )
        action(menu, "Copy Sequence\tCtrl+C", self._by_key["copy"])
        action(menu, "Remove\tDel", self._by_key["remove"])
        return menu

    def _offer_menu(self, place: QPoint) -> None:
        if listed := self.current:
            self._take.setEnabled(len(listed.work.rows_among(self._state.selection)) > 0)
            self.menu.popup(self.table.viewport().mapToGlobal(place))

    def _for_current(self, act: Callable[[Listed], object]) -> Callable[[], object]:
        return lambda: act(listed) if (listed := self.current) else None

    def _list_starts(self, menu: QMenu) -> None:
        state, add = self._state, self._constructing.add_from_domains
        if state.work is None:
            return
        rows, partition = state.selected_rows, state.settled
        text = "From the Selection"
        if len(rows):
            text += f", {wording.ranges(state.work.chain, [(rows[0], rows[-1])])}"
        chosen = action(menu, plain_caption(text), self._constructing.add_from_selection)
        chosen.setEnabled(len(rows) > 0)
        action(menu, "From a Typed Range", self._await_range)
        menu.addSeparator()
        for domain in range(partition.count):
            item = action(
                menu, f"From {plain_caption(self._title(domain))}", partial(add, [domain])
            )
            item.setIcon(swatch(state.colours[domain]))
        if partition.count > 1:
            action(menu, "From Several Domains…", self._ask_for_domains)
            action(menu, "One for Each Domain", lambda: add(*([x] for x in range(partition.count))))

    def _title(self, domain: int) -> str:
        work = self._state.work
        assert work is not None
        ranges = wording.ranges(work.chain, work.partition.segments(domain))
        words = words_for(self._state, work.partition.rows(domain))
        call = f" · {class_name(words.call)}" if words and words.call else ""
        return f"{work.partition.name(domain)}, {ranges}{call}"

    def _ask_for_domains(self) -> None:
        dialog, choices, state = QDialog(self), TickList("Domains"), self._state
        dialog.setWindowTitle("New construct")
        choices.offer(map(self._title, range(state.settled.count)), ticked=False)
        for domain in range(state.settled.count):
            choices.item(domain).setIcon(swatch(state.colours[domain]))
        kinds = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        (ok := buttons.button(kinds.Ok)).setEnabled(False)
        choices.itemChanged.connect(lambda: ok.setEnabled(bool(choices.ticked)))
        buttons.accepted.connect(dialog.accept)
        buttons.rejected.connect(dialog.reject)
        prompt = PlainLabel("Tick the domains to include. What lies between them is included too.")
        dialog.setLayout(column(prompt, choices, buttons, margin=12))
        partition = state.settled
        if dialog.exec() and partition is state.settled and choices.ticked:
            self._constructing.add_from_domains(choices.ticked)
        dialog.deleteLater()

    def _await_range(self) -> None:
        self.wanted.emit()
        self.table.clearSelection()
        self.range.setFocus()

    def _type_range(self) -> None:
        try:
            if listed := self.current:
                self._constructing.type_range(listed, self.range.text())
            else:
                self._constructing.add_from_text(self.range.text())
        except FoldlensError as error:
            _say(self.problem, str(error))
        else:
            self.table.setFocus()  # or the field would keep Ctrl+Z for itself
            self._describe()

    def _fill(self) -> None:
        listed, at, current = (
            self._constructing.listed,
            self.table.currentIndex().row(),
            self.current,
        )
        self._filling = True
        for _ in self._listed[len(listed) :]:
            self.table.takeTopLevelItem(len(listed))
        for _ in listed[len(self._listed) :]:
            item = QTreeWidgetItem(self.table)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        same, self._listed = listed == self._listed, listed
        for place, each in enumerate(listed):
            self._fill_item(place, each)
        if not same and listed:
            at = listed.index(current) if current in listed else min(max(at, 0), len(listed) - 1)
            self.table.setCurrentIndex(self.table.model().index(at, NAME))
        self._filling = False
        self._describe()

    def _fill_item(self, place: int, listed: Listed) -> None:
        item, (work, construct) = self.table.topLevelItem(place), listed
        assert item is not None
        span = self._constructing.designer(work).span(construct)
        several = self._state.document is not None and len(self._state.document.works) > 1
        cells = [construct.name, f"{work.chain.key} {span}".strip() if several else span, *"………"]
        if facts := self._constructing.facts.get(listed):
            known = facts.mass is not None and facts.pi is not None
            cells[LENGTH] = f"{facts.length:,}"
            cells[MASS:] = [f"{(facts.mass or 0) / 1000:.1f}", f"{facts.pi:.1f}"] if known else "??"
        for at, text in enumerate(cells):
            item.setText(at, text)
            if at >= LENGTH:
                item.setTextAlignment(at, RIGHT)
        item.setToolTip(NAME, plain_tooltip(construct.name))
        start = min(each.first for each in work.edits.constructs)
        size = max(each.last for each in work.edits.constructs) + 1 - start
        extent = [(construct.first - start) / size, (construct.last + 1 - start) / size]
        item.setData(RANGE, Qt.ItemDataRole.UserRole, extent)

    def _describe(self) -> None:
        listed = self.current
        facts = self._constructing.facts.get(listed) if listed else None
        if not (self.range.hasFocus() and self.range.isModified()):
            span = listed and self._constructing.designer(listed.work).span(listed.construct)
            self.range.setText(span or "")
        self.range_title.setText("Its ends" if listed else "New")
        self.copy.setVisible(listed is not None)
        self.suggest.setEnabled(listed is not None)
        self.series.setEnabled(listed is not None)
        details, face = "" if self._listed else _INVITATION, ""
        if facts and facts.mass is not None:
            details = f"{facts.mass:,.0f} Da · ε₂₈₀ {facts.extinction:,} M⁻¹ cm⁻¹"
            if facts.extinction_cystines != facts.extinction:
                details += f" ({facts.extinction_cystines:,} with disulfides)"
        if facts and facts.face.rows:
            area, oily = facts.face.area, facts.face.hydrophobic
            face = "Exposes " + ("" if area is None else f"{area:,.0f} Å² on ")
            face += f"{counted(len(facts.face.rows), 'residue')} that the rest of the chain covered"
            named = ", ".join(oily[:_MOST_NAMED]) + "…" * (len(oily) > _MOST_NAMED)
            face += f", {len(oily)} hydrophobic: {named}" if oily else "."
        elif facts:
            face = "The rest of the chain covered no face of it."
        _say(self.details, details)
        _say(self.face, face)
        self.show_face.setVisible(bool(facts and facts.face.rows))
        warnings = facts.warnings if facts else ()
        _say(self.problem, " ".join(f"{each[0].upper()}{each[1:]}." for each in warnings))

    def _go_to(self, listed: Listed) -> None:
        self.wanted.emit()
        self.table.setCurrentIndex(self.table.model().index(self._listed.index(listed), NAME))
        self._choose()

    def _choose(self) -> None:
        if self._filling:
            return
        self.range.setModified(False)
        self._describe()
        if listed := self.current:
            work, construct = listed
            self._state.choose(UNASSIGNED, work)
            self._state.select(work.sites.start + np.arange(construct.first, construct.last + 1))

    def _double_click(self, item: QTreeWidgetItem, at: int) -> None:
        if at == NAME:
            self.table.editItem(item, NAME)
        else:
            self._state.spotlight(self._state.selection)

    def _rename(self, item: QTreeWidgetItem) -> None:
        if not self._filling:
            listed = self._listed[self.table.indexOfTopLevelItem(item)]
            self._constructing.rename(listed, item.text(NAME))
            self._fill()

    def _show_face(self) -> None:
        if (listed := self.current) and (facts := self._constructing.facts.get(listed)):
            start, construct = listed.work.sites.start, listed.construct
            self._state.spotlight(start + np.arange(construct.first, construct.last + 1))
            self._state.select(start + np.array(facts.face.rows))


def _say(label: PlainLabel, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))
