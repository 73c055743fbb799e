"""The network in numbers, for each residue."""

from PySide6.QtGui import QShowEvent

from foldlens_app.gui.common.table import Column, Table
from foldlens_app.gui.inspect.controllers.contacts import ContactFinding
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.colouring import MEASURES
from foldlens_app.gui.inspect.model.inspection import Inspection

_MEASURES = (
    ("Deg.", "{:.0f}", "Degree: the number of contacts"),
    ("Betw.", "{:.3f}", "Betweenness: the share of shortest paths that pass through it"),
    ("Close.", "{:.3f}", "Closeness: one over the mean number of steps to the others"),
)


class ResidueTable(Table):
    def __init__(self, inspection: Inspection, finding: ContactFinding) -> None:
        super().__init__("Residues")
        self._state, self._finding = inspection, finding
        self._shown: object = None
        self.chosen.connect(lambda site: inspection.pick(site) if self.hasFocus() else None)
        inspection.contacts_changed.connect(self._fill)
        inspection.selection_changed.connect(self._follow_selection)

    def showEvent(self, event: QShowEvent) -> None:
        self._fill()

    def _fill(self) -> None:
        document, found = self._state.document, self._state.contacts.measures
        if not self.isVisible():
            return
        self._finding.measure()
        if found is self._shown:
            return
        self._shown = found
        if not (document and found):
            self.fill()
            return
        sites = range(len(document.ca))
        self.fill(
            Column("Residue", sites, lambda site: wording.site_name(document, site), stretch=True),
            *(
                Column(title, found[measure].tolist(), form.format, tip)
                for measure, (title, form, tip) in zip(MEASURES, _MEASURES, strict=True)
            ),
        )

    def _follow_selection(self) -> None:
        if len(self._state.selection) == 1 and self.model().rowCount():
            self.choose(int(self._state.selection[0]))
        else:
            self.clearSelection()
