"""The controllers and views that a structure needs, and where the views lie."""

from functools import partial

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.common.widgets import card, column
from foldlens_app.gui.inspect.actions import declare_appearance, declare_corrections
from foldlens_app.gui.inspect.controllers.analysing import Analysing
from foldlens_app.gui.inspect.controllers.cartoons import Cartoons
from foldlens_app.gui.inspect.controllers.constructs import Constructing
from foldlens_app.gui.inspect.controllers.contacts import ContactFinding
from foldlens_app.gui.inspect.controllers.editing import Editing
from foldlens_app.gui.inspect.controllers.exporting import Exporting
from foldlens_app.gui.inspect.controllers.interfaces import InterfaceFinding
from foldlens_app.gui.inspect.controllers.libraries import Libraries
from foldlens_app.gui.inspect.controllers.models import Models
from foldlens_app.gui.inspect.controllers.opening import Opening
from foldlens_app.gui.inspect.controllers.pictures import Pictures
from foldlens_app.gui.inspect.controllers.prediction_menus import declare_prediction
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.contacts.interfaces import InterfacePanel
from foldlens_app.gui.inspect.views.contacts.panel import ContactPanel
from foldlens_app.gui.inspect.views.domains.class_panel import ClassPanel
from foldlens_app.gui.inspect.views.domains.constructs import ConstructPanel
from foldlens_app.gui.inspect.views.domains.panel import DomainPanel
from foldlens_app.gui.inspect.views.file_list import FileList
from foldlens_app.gui.inspect.views.matches.parts import Matching
from foldlens_app.gui.inspect.views.sequence.track import SequencePanel
from foldlens_app.gui.inspect.views.structure.panel import StructurePanel

_GAP = 6
_LEFT_SHARE, _RIGHT_SHARE, _ANSWER_SHARE = 0.265, 0.27, 0.6


class Panels(QSplitter):
    def __init__(
        self,
        state: Inspection,
        actions: Actions,
        opening: Opening,
        analysing: Analysing,
        host: QWidget,
    ) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=_GAP)
        self._was_shown, self._hidden = False, set[str]()
        self.editing, self.cartoons = Editing(state, host), Cartoons(state)
        self.exporting = Exporting(state, analysing, host)
        self.finding, self.interface_finding = ContactFinding(state), InterfaceFinding(state)
        declare_corrections(actions, state, analysing, self.editing)
        declare_appearance(actions, state)
        self.matching = Matching(state, actions, host)
        declare_prediction(actions, state, opening, host)

        self.files = FileList(state, actions, opening)
        self.domains = DomainPanel(state, actions, analysing, self.editing)
        self.structure = StructurePanel(state, actions, self.cartoons)
        self.sequence = SequencePanel(state, actions)
        self.models = Models(state, host)
        self.libraries = Libraries(state, self.matching.finding, host)
        self.classes = ClassPanel(state, self.models, self.libraries, self.matching.hits)
        self.contacts = ContactPanel(state, self.finding, self.interface_finding)
        self.interfaces = InterfacePanel(state, self.interface_finding)
        self.lists = QTabWidget(usesScrollButtons=False, documentMode=True)
        """The domains, and whatever else is listed for a chain."""
        self.lists.addTab(self.domains, "Domains")
        self.lists.addTab(self.interfaces, "Interfaces")
        self.matching.place_in(self.lists, self.sequence)
        self.constructing = Constructing(state, self.exporting, host)
        self.constructs = ConstructPanel(state, actions, self.constructing)
        self.lists.addTab(self.constructs, "Constructs")
        self.constructs.wanted.connect(partial(self._show_list, self.constructs))
        self.lists.setCornerWidget(self.domains.origin)
        self.lists.currentChanged.connect(lambda tab: self.domains.origin.setVisible(tab == 0))

        self.pictures = Pictures(state, actions, self.structure.picture, host)
        diagram = Action("save_diagram", "Domain Diagram…", self.exporting.ask_about_diagram)
        actions.add("pictures", diagram)
        self.pictures.offer(
            {
                "Contact Map": self.contacts.map,
                "Network Drawing": self.contacts.drawing,
                "Domain Network": self.contacts.domain_drawing,
                "Probabilities": self.classes.chart,
            }
        )
        self.jobs: dict[Job, str] = {
            **self.matching.jobs,
            self.exporting.job: "Exporting",
            self.exporting.drawing: "Drawing the diagram",
            self.constructing.measuring: "Measuring constructs",
            self.editing.job: "Comparing",
            self.models.job: "Loading the model",
            self.libraries.job: "Opening the library",
            self.finding.measuring: "Measuring the network",
            self.finding.building: "Finding contacts",
            self.interface_finding.job: "Finding interfaces",
            self.finding.drawing: "Laying out the network",
            self.cartoons.job: "Drawing",
            self.pictures.job: "Saving the picture",
        }
        """With what to call each while it runs."""
        corrections = actions.menu(
            *("assign", "cut", None, "halve", "merge", "rename", "colour", "remove", "to_copies"),
            *(None, "focus", "fade_domain", "hide_domain", None, "select_domain", "copy"),
            "new_construct",
        )
        for view in (self.structure.picks, self.sequence.track, self.domains.table):
            view.menu_requested.connect(corrections.popup)
        state.domains_changed.connect(actions.close_submenus)
        self.domains.table.attention_needed.connect(self._show_domains)
        self._arrange(actions)

    def rehearse(self, size: QSize) -> None:
        """Qt's first layout and paint are slow, so they are done before there is a file to show."""
        self.resize(size)
        for panel in self._panels.values():
            panel.grab()

    def save_layout(self) -> None:
        if self._was_shown:
            states = (each.saveState().toHex().toStdString() for each in self._splitters)
            settings.splitters = tuple(states)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._was_shown:
            self._was_shown = True
            self._set_default_sizes()
            for splitter, saved in zip(self._splitters, settings.splitters, strict=False):
                splitter.restoreState(QByteArray.fromHex(saved.encode()))

    def _arrange(self, actions: Actions) -> None:
        lists = card(column(self.lists, margin=5))
        self._left, work, right = QWidget(), QWidget(), QSplitter(Qt.Orientation.Vertical)
        self._left.setLayout(layout := column(self.files, lists, spacing=_GAP))
        layout.setStretch(1, 1)
        upper = QSplitter()
        work.setLayout(layout := column(upper, self.sequence, spacing=_GAP))
        layout.setStretch(0, 1)
        self._splitters = (self, upper, right)
        parts = ((work, right), (self._left, self.structure), (self.classes, self.contacts))
        for splitter, widgets, growing in zip(self._splitters, parts, (0, 1, 0), strict=True):
            for widget in widgets:
                splitter.addWidget(widget)
            splitter.setChildrenCollapsible(False)
            splitter.setHandleWidth(_GAP)
            splitter.setStretchFactor(growing, 1)
        self._panels = {
            "Files": self.files,
            "Domains": lists,
            "Sequence": self.sequence,
            "Classes": self.classes,
            "Contacts": self.contacts,
        }
        reset = Action("reset_layout", "Reset Layout", self._reset_layout)
        actions.add("view", Action("panels", "&Panels"), reset, last=True)
        actions.add("panels", *map(self._panel_action, self._panels))
        actions.add("panels", Action("only_3d", "Only the 3D View", self._toggle_all, "F11"))
        self._hide(set(settings.hidden_panels))

    def _show_list(self, tab: QWidget) -> None:
        self._hide(self._hidden - {"Domains"})
        self.lists.setCurrentWidget(tab)

    def _panel_action(self, name: str) -> Action:
        toggle = partial(self._toggle, name)
        return Action(f"panel {name}", name, toggle, checked=lambda: name not in self._hidden)

    def _show_domains(self) -> None:
        self._hide(self._hidden - {"Domains"})
        self.lists.setCurrentWidget(self.domains)

    def _toggle(self, name: str) -> None:
        self._hide(self._hidden ^ {name})

    def _toggle_all(self) -> None:
        self._hide(set() if self._hidden >= self._panels.keys() else set(self._panels))

    def _hide(self, names: set[str]) -> None:
        self._hidden = names
        settings.hidden_panels = tuple(sorted(names))
        for name, panel in self._panels.items():
            panel.setVisible(name not in names)
        self._left.setVisible(not names >= {"Files", "Domains"})
        self._splitters[2].setVisible(not names >= {"Classes", "Contacts"})

    def _set_default_sizes(self) -> None:
        width, (_, upper, right) = self.window().width(), self._splitters
        first, last = round(width * _LEFT_SHARE), round(width * _RIGHT_SHARE)
        self.setSizes([width - last, last])
        upper.setSizes([first, width - first - last - 5 * _GAP])
        answer = round(self.height() * _ANSWER_SHARE)
        right.setSizes([answer, self.height() - answer])

    def _reset_layout(self) -> None:
        self._hide(set())
        self._set_default_sizes()
