"""The editing actions, shared by the menu bar, the right-click menu and the domain panel."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from foldlens.domains.partition import UNASSIGNED
from foldlens.export.palette import UNASSIGNED_COLOUR, domain_colour
from foldlens_app.gui.common.drawing import swatch
from foldlens_app.gui.common.widgets import action, fill_menu, plain_caption
from foldlens_app.gui.inspect import wording
from foldlens_app.gui.inspect.controllers.analysing import Analyst
from foldlens_app.gui.inspect.controllers.editing import Editor
from foldlens_app.gui.inspect.model.inspection import Inspection


class EditMenus(QObject):
    def __init__(self, inspection: Inspection, analyst: Analyst, editor: Editor, host: QWidget):
        super().__init__(host)
        self._state, self._editor, self._host = inspection, editor, host
        state, make = inspection, partial(action, host)
        self.undo = make("&Undo", analyst.undo, "Ctrl+Z")
        self.redo = make("&Redo", lambda: state.step(back=False), "Ctrl+Shift+Z", "Ctrl+Y")
        self.auto = make("&Automatic Number of Domains", lambda: analyst.split(None), "A")
        self.more = make("One Domain Mor&e", lambda: analyst.split(analyst.k + 1), "]")
        self.fewer = make("One Domain Fe&wer", lambda: analyst.split(max(1, analyst.k - 1)), "[")
        self.halve = make("", lambda: analyst.halve(state.domain), "S")
        self.cut = make("", editor.cut_at_selection, "X")
        self.rename = make("Re&name Domain", editor.rename_requested.emit, "F2")
        self.remove = make("Remove Domain", editor.remove_domain)
        self.new_domain = make(
            "A New Domain", lambda: editor.assign_selection(state.settled.count), "D"
        )
        self.unassign = make("No Domain", lambda: editor.assign_selection(UNASSIGNED), "Del")
        self.unassign.setIcon(swatch(UNASSIGNED_COLOUR))
        self.trim = make("&Trim by pLDDT…", editor.trim)
        self.select_domain = make("&Select Domain", editor.select_domain, "Ctrl+A")
        self.deselect = make("Select Nothing", lambda: state.select([]), "Esc")
        self.copy_sequence = make("&Copy Sequence", editor.copy_sequence, "Ctrl+C")
        self._with_reference = [
            make("Select the Differences", editor.select_differences),
            make("Use the Reference’s Domains", editor.adopt_reference),
            make("Stop Comparing", lambda: state.compare_with(None)),
        ]
        self.split = fill_menu(QMenu("Split", host), self.halve, self.cut)
        self.merge = self._live_menu("&Merge With", self._list_merges)
        self.assign = self._live_menu("Assi&gn Selection To", self._list_assignments)
        self.copy_to = self._live_menu("Copy Domains To", self._list_chains)
        self.compare = fill_menu(
            QMenu("Compare with a Reference", host),
            make("Type a Chopping…", editor.type_reference),
            make("Load from a File…", editor.load_reference),
            None,
            *self._with_reference,
        )
        self.others = fill_menu(
            QMenu(host), self.rename, self.remove, self.trim, None, self.compare, self.copy_to
        )
        self._popup = fill_menu(
            QMenu(host),
            *(self.assign, self.cut, None),
            *(self.halve, self.merge, self.rename, self.remove, None),
            *(self.select_domain, self.copy_sequence),
        )
        for signal in (state.domain_chosen, state.selection_changed, state.documents_changed):
            signal.connect(self._refresh)
        self._refresh()

    def fill(self, edit: QMenu, domains: QMenu) -> None:
        fill_menu(
            edit, self.undo, self.redo, None, self.copy_sequence, self.select_domain, self.deselect
        )
        fill_menu(
            domains,
            *(self.auto, self.more, self.fewer, None),
            *(self.halve, self.cut, self.merge, self.assign, None),
            *(self.rename, self.remove, self.trim, None),
            *(self.compare, self.copy_to),
        )

    def pop_up(self, place: QPoint) -> None:
        self._popup.popup(place)

    def _live_menu(self, title: str, fill: Callable[[QMenu], None]) -> QMenu:
        menu = QMenu(title, self._host)

        def refill() -> None:
            menu.clear()
            fill(menu)

        menu.aboutToShow.connect(refill)
        self._state.domains_changed.connect(menu.hide)  # its items would be out of date
        return menu

    def _list_domains(self, menu: QMenu, chosen: Callable[[int], None], without: int) -> None:
        partition = self._state.settled
        for domain in range(partition.count):
            if domain != without:
                item = action(menu, plain_caption(partition.name(domain)), partial(chosen, domain))
                item.setIcon(swatch(domain_colour(domain)))

    def _list_merges(self, menu: QMenu) -> None:
        self._list_domains(menu, self._editor.merge_with, self._state.domain)

    def _list_assignments(self, menu: QMenu) -> None:
        if not len(self._state.selection):
            menu.addAction("First drag along the sequence to select residues").setEnabled(False)
            return
        self._list_domains(menu, self._editor.assign_selection, UNASSIGNED)
        fill_menu(menu, None, self.new_domain, self.unassign)

    def _list_chains(self, menu: QMenu) -> None:
        for document in self._state.documents:
            for work in document.works.values():
                if work is not self._state.work:
                    caption = plain_caption(f"{document.name}, {work.chain.description}")
                    action(menu, caption, partial(self._editor.copy_to, document, work))

    def _refresh(self) -> None:
        state, work, partition = self._state, self._state.work, self._state.settled
        has_domain, selected = state.domain != UNASSIGNED, len(state.selection) > 0
        undoable, redoable = (work.history.undoable, work.history.redoable) if work else ("", "")
        self.undo.setText(f"&Undo {undoable or ''}".strip())
        self.redo.setText(f"&Redo {redoable or ''}".strip())
        name = plain_caption(partition.name(state.domain)) if has_domain else "Domain"
        self.halve.setText(f"Split {name} in Two by Structure")
        place = "the Selected Residue"
        if work and selected:
            place = plain_caption(wording.residue_name(work.chain, int(state.selection[0])))
        self.cut.setText(f"Cut Before {place}")
        chains = sum(len(document.works) for document in state.documents)
        rules: list[tuple[object, list[QAction | QMenu]]] = [
            (undoable, [self.undo]),
            (redoable, [self.redo]),
            (work, [self.auto, self.more, self.compare, self.assign]),
            (partition.count > 1, [self.fewer, self.merge]),
            (has_domain, [self.halve, self.rename, self.remove, self.select_domain]),
            (has_domain or selected, [self.copy_sequence]),
            (selected, [self.cut, self.new_domain, self.unassign, self.deselect]),
            (work and has_domain and work.chain.plddt is not None, [self.trim]),
            (has_domain and chains > 1, [self.copy_to]),
            (work and work.reference is not None, [*self._with_reference]),
        ]
        for condition, items in rules:
            for item in items:
                (item.menuAction() if isinstance(item, QMenu) else item).setEnabled(bool(condition))
