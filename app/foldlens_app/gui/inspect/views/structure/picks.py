"""What pointing and clicking in the 3D view do."""

import numpy as np
from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QCursor

from foldlens.domains.partition import UNASSIGNED
from foldlens_app.gui.common.scene import FIRST_LIGAND, NOTHING, Hover
from foldlens_app.gui.common.tube_viewer import TubeViewer
from foldlens_app.gui.inspect.controllers.cartoons import Cartoons
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.structure.web_viewer import WebViewer


class Picks(QObject):
    menu_requested = Signal(QPoint)
    hover_changed = Signal()

    def __init__(self, inspection: Inspection, cartoons: Cartoons) -> None:
        super().__init__(inspection)
        self._state, self._cartoons, self._pointed = inspection, cartoons, NOTHING
        inspection.hover_changed.connect(self.hover_changed)

    def listen_to(self, viewer: WebViewer | TubeViewer) -> None:
        viewer.pointed.connect(self._point)
        viewer.clicked.connect(self._click)
        viewer.double_clicked.connect(self._double_click)
        viewer.menu_requested.connect(self._ask_for_menu, Qt.ConnectionType.QueuedConnection)

    def hover(self) -> Hover:
        """The shared hover, with its partners in an overlay."""
        document, overlay, sites = self._state.document, self._state.overlay, self._state.hover
        if document is None:
            return Hover(sites=[], text="")
        text = " – ".join(wording.site_name(document, site) for site in sites)
        if self._state.match is not None and len(sites) == 1:
            text += self._state.match.partner_of(sites[0])
        partners = np.flatnonzero(np.isin(overlay.partners, sites)).tolist() if overlay else []
        marked = [*sites, *(len(document.ca) + row for row in partners)]
        return Hover(sites=marked, text=self._stranger(self._pointed) or text)

    def _site(self, pick: int) -> int:
        """An overlay's residue stands for its partner. A pick may come from an older scene."""
        document, overlay = self._state.document, self._state.overlay
        size = len(document.ca) if document else 0
        if overlay and 0 <= pick - size < len(overlay.chain):
            return int(overlay.partners[pick - size])
        return pick if 0 <= pick < size else NOTHING

    def _stranger(self, pick: int) -> str:
        """The name of what has no site: a ligand, a nucleotide or an overlay's lone residue."""
        document, overlay = self._state.document, self._state.overlay
        if document and overlay and 0 <= (row := pick - len(document.ca)) < len(overlay.chain):
            return overlay.match.residue(row) if overlay.partners[row] < 0 else ""
        context = self._cartoons.texts.get(document.structure) if document else None
        known = context and 0 <= FIRST_LIGAND - pick < len(context.labels)
        return context.labels[FIRST_LIGAND - pick] if context and known else ""

    def _point(self, pick: int) -> None:
        self._pointed, site = pick, self._site(pick)
        self._state.point_at(*[site] * (site >= 0))
        self.hover_changed.emit()

    def _click(self, pick: int, extend: bool, toggle: bool) -> None:
        if self._site(pick) < 0 and (name := self._stranger(pick)):
            self._state.tell(name)
        else:
            self._state.pick(self._site(pick), extend=extend, toggle=toggle)

    def _double_click(self, pick: int) -> None:
        site = self._site(pick)
        self._state.pick(site)
        self._state.select([])
        self._state.focus_on_domain(
            site >= 0 and self._state.domain_map.domain_of[site] != UNASSIGNED
        )

    def _ask_for_menu(self, pick: int) -> None:
        if (site := self._site(pick)) >= 0 and site not in self._state.selection:
            self._state.pick(site)
        self.menu_requested.emit(QCursor.pos())
