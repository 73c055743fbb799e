"""What pointing and clicking in the 3D view do."""

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QCursor

from foldlens.domains.partition import UNASSIGNED
from foldlens.structure.chain import Chain
from foldlens_app.gui.common.tube_viewer import TubeViewer
from foldlens_app.gui.inspect import wording
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.structure.scene_parts import LIGANDS, OWN_CHAIN, Scene
from foldlens_app.gui.inspect.views.structure.web_viewer import WebViewer


class Picks(QObject):
    menu_requested = Signal(QPoint)

    def __init__(self, inspection: Inspection, viewer: WebViewer | TubeViewer) -> None:
        super().__init__(inspection)
        self._state = inspection
        self.others: list[Chain] = []
        self.ligands: tuple[str, ...] = ()
        self.listen_to(viewer)
        inspection.hover_changed.connect(self._hover)

    def listen_to(self, viewer: WebViewer | TubeViewer) -> None:
        self._viewer = viewer
        viewer.pointed.connect(self._point)
        viewer.clicked.connect(self._click)
        viewer.double_clicked.connect(self._double_click)
        viewer.menu_requested.connect(self._ask_for_menu, Qt.ConnectionType.QueuedConnection)

    def _hover(self) -> None:
        work, rows = self._state.work, self._state.hover
        names = [wording.residue_name(work.chain, each) for each in rows] if work else []
        self._viewer.update_scene(Scene(hover={"rows": list(rows), "text": " – ".join(names)}))

    def _identify(self, target: int, row: int) -> str:
        if target == LIGANDS:
            return self.ligands[row]
        chain = self.others[target]
        return f"{wording.chain_name(chain)}, {wording.residue_name(chain, row)}"

    def _exists(self, target: int, row: int) -> bool:
        """A pick can arrive from the page just after another chain was chosen."""
        if target == OWN_CHAIN:
            return row < len(self._state.partition)
        if target == LIGANDS:
            return row < len(self.ligands)
        return target < len(self.others) and row < len(self.others[target])

    def _point(self, target: int, row: int) -> None:
        if not self._exists(target, row):
            return
        self._state.point_at(*([row] if target == OWN_CHAIN and row >= 0 else []))
        if target != OWN_CHAIN:
            self._viewer.update_scene(
                Scene(hover={"rows": [], "text": self._identify(target, row)})
            )
        elif row < 0:
            self._hover()

    def _click(self, target: int, row: int, extend: bool, toggle: bool) -> None:
        if not self._exists(target, row):
            return
        if target == OWN_CHAIN:
            self._state.pick(row, extend=extend, toggle=toggle)
        else:
            hint = "" if target == LIGANDS else ". Double-click to inspect that chain."
            self._state.told.emit(self._identify(target, row) + hint)

    def _double_click(self, target: int, row: int) -> None:
        if not self._exists(target, row):
            return
        if target >= 0:
            self._state.show(self._state.document, self.others[target].key)
        elif target == OWN_CHAIN:
            self._state.select([])
            domain = int(self._state.partition.domain_of[row]) if row >= 0 else UNASSIGNED
            self._state.focus_requested.emit(domain)

    def _ask_for_menu(self, target: int, row: int) -> None:
        picked = target == OWN_CHAIN and row >= 0 and self._exists(target, row)
        if picked and row not in self._state.selection:
            self._state.pick(row)
        self.menu_requested.emit(QCursor.pos())
