"""All the views of a chain, laid out together."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSplitter, QWidget

from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.widgets import action, column, fill_menu
from foldlens_app.gui.inspect import wording
from foldlens_app.gui.inspect.actions import EditMenus
from foldlens_app.gui.inspect.controllers.analysing import Analyst
from foldlens_app.gui.inspect.controllers.contacts import Networks
from foldlens_app.gui.inspect.controllers.editing import Editor
from foldlens_app.gui.inspect.controllers.exporting import Exporter
from foldlens_app.gui.inspect.controllers.pictures import PictureMenu
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.painter import Painter
from foldlens_app.gui.inspect.views.contacts.panel import ContactPanel
from foldlens_app.gui.inspect.views.domains.class_panel import ClassPanel
from foldlens_app.gui.inspect.views.domains.panel import DomainPanel
from foldlens_app.gui.inspect.views.file_list import FileList
from foldlens_app.gui.inspect.views.sequence.track import SequencePanel
from foldlens_app.gui.inspect.views.structure.panel import StructureView

_GAP = 6


class Desk(QSplitter):
    def __init__(self, inspection: Inspection, analyst: Analyst, host: QWidget) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=_GAP)
        self._state, self._was_shown = inspection, False
        self._panels: list[QAction] = []
        self.networks = Networks(inspection)
        self.painter = Painter(inspection, self.networks)
        self.editor = Editor(inspection, host)
        self.menus = EditMenus(inspection, analyst, self.editor, host)
        self.exporter = Exporter(inspection, analyst.classifiers, host)
        self.files = FileList(inspection)
        self.structure = StructureView(inspection, self.networks, self.painter)
        self.contacts = ContactPanel(inspection, self.networks, self.painter)
        self.sequence = SequencePanel(inspection)
        self.domains = DomainPanel(inspection, analyst, self.editor, self.menus)
        self.classes = ClassPanel(inspection, analyst)
        plots: dict[str, QWidget] = {
            "Contact Map": self.contacts.map,
            "Network Drawing": self.contacts.drawing,
            "Sequence Track": self.sequence.track,
            "Probabilities": self.classes.chart,
        }
        self.pictures = PictureMenu(inspection, self.structure, plots, host)
        self.structure.picks.menu_requested.connect(self.menus.pop_up)
        self.sequence.track.menu_requested.connect(self.menus.pop_up)
        inspection.hover_changed.connect(self._describe_hover)
        inspection.domains_changed.connect(self._describe_hover)
        self._arrange()

    @property
    def jobs(self) -> dict[Job, str]:
        """With what to call each while it runs."""
        return {
            self.exporter.job: "Exporting",
            self.editor.job: "Comparing",
            self.classes.loading: "Loading the model",
            self.networks.measuring: "Measuring the network",
            self.networks.building: "Finding contacts",
            self.networks.drawing: "Laying out the network",
            self.structure.preparing: "Drawing",
            self.pictures.job: "Saving the picture",
        }

    def fill_view_menu(self, menu: QMenu) -> None:
        view, track = self.structure, self.sequence.track
        for text, panel in (("File List", self.files), ("Contact Views", self.contacts)):
            shown = QAction(text, self)
            shown.setCheckable(True)
            shown.setChecked(True)
            shown.toggled.connect(panel.setVisible)
            shown.setChecked(bool(QSettings().value(f"inspect/show {text}", True, bool)))
            self._panels.append(shown)
        moves = [
            action(self, "&Focus on Domain", view.focus_button.click, "F"),
            action(self, "&Reset 3D View", view.reset_view, "R"),
            action(self, "Next Domain", lambda: self._step_domain(1), "."),
            action(self, "Previous Domain", lambda: self._step_domain(-1), ","),
            self._switch("Contact &Network in 3D", view.network_button, "N"),
            self._switch("&Other Chains and Ligands", view.context_button, "O"),
            self._switch("Domain &Labels", view.labels_button, "L"),
            action(self, "Zoom In on Sequence", lambda: track.zoom(2), "Ctrl++", "Ctrl+="),
            action(self, "Zoom Out of Sequence", lambda: track.zoom(0.5), "Ctrl+-"),
        ]
        first, second, third = moves[:4], moves[4:7], moves[7:]
        reset = action(self, "Reset Layout", self._reset_layout)
        fill_menu(menu, None, *first, None, *second, None, *third, None, *self._panels, reset)

    def save_layout(self) -> None:
        settings = QSettings()
        for shown in self._panels:
            settings.setValue(f"inspect/show {shown.text()}", shown.isChecked())
        if self._was_shown:
            for name, splitter in self._splitters().items():
                settings.setValue(f"inspect/{name}", splitter.saveState())

    def showEvent(self, event: QShowEvent) -> None:
        if not self._was_shown:
            self._was_shown = True
            self._set_default_sizes()
            for name, splitter in self._splitters().items():
                if isinstance(saved := QSettings().value(f"inspect/{name}"), QByteArray):
                    splitter.restoreState(saved)

    def _switch(self, text: str, toggle: QPushButton, key: str) -> QAction:
        """A menu item that presses a button, and is ticked while that is down."""
        item = action(self, text, toggle.click, key)
        item.setCheckable(True)
        item.setChecked(toggle.isChecked())
        toggle.toggled.connect(item.setChecked)
        return item

    def _arrange(self) -> None:
        self._views = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        for stretch, view in ((0, self.files), (3, self.structure), (1, self.contacts)):
            self._views.addWidget(view)
            self._views.setStretchFactor(self._views.count() - 1, stretch)
        self._views.setHandleWidth(_GAP)
        self.contacts.setHandleWidth(_GAP)
        left, right = QWidget(), QWidget()
        left.setLayout(upper := column(self._views, self.sequence, spacing=_GAP))
        right.setLayout(lower := column(self.domains, self.classes, spacing=_GAP))
        upper.setStretch(0, 1)
        lower.setStretch(1, 1)
        self.addWidget(left)
        self.addWidget(right)
        self.setStretchFactor(0, 1)

    def _splitters(self) -> dict[str, QSplitter]:
        return {"columns": self, "views": self._views, "contacts": self.contacts}

    def _set_default_sizes(self) -> None:
        width = self.window().width()
        right, files, contacts = (round(width * share) for share in (0.265, 0.12, 0.21))
        self.setSizes([width - right, right])
        self._views.setSizes([files, width - right - files - contacts, contacts])
        self.contacts.setSizes([1000, 1000])

    def _reset_layout(self) -> None:
        for shown in self._panels:
            shown.setChecked(True)
        self._set_default_sizes()

    def _step_domain(self, step: int) -> None:
        if count := self._state.partition.count:
            self._state.choose((self._state.domain + step) % count)

    def _describe_hover(self) -> None:
        work, rows, text = self._state.work, self._state.hover, ""
        if work is not None and len(rows) == 1:
            text = wording.residue_details(work, self._state.partition, rows[0])
        elif work is not None and rows:
            text = wording.pair_details(work.chain, *rows)
        self._state.described.emit(text)
