"""The Inspect workspace: its tool strip and File menu, and the welcome page or else the panels."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from foldlens import session
from foldlens.analysis.chain import analyse_chain
from foldlens.base.text import counted
from foldlens.classify.models import load_classifier
from foldlens.structure.assemblies import Assembly
from foldlens.structure.reading import read_structure
from foldlens_app.gui.common.actions import Action, Actions
from foldlens_app.gui.common.jobs import Job, Reporter, Soon, preload
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.common.widgets import (
    PlainLabel,
    action,
    ask_open_paths,
    column,
    confirm,
    plain_caption,
    plain_tooltip,
    row,
)
from foldlens_app.gui.inspect.controllers.analysing import Analysing
from foldlens_app.gui.inspect.controllers.opening import Opening
from foldlens_app.gui.inspect.controllers.sessions import Sessions
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.activity import Activity
from foldlens_app.gui.inspect.views.identifier_field import IdentifierField
from foldlens_app.gui.inspect.views.notices import Notices
from foldlens_app.gui.inspect.views.welcome import EXAMPLES, Welcome
from foldlens_resources import ROOT

if TYPE_CHECKING:
    from foldlens_app.gui.inspect.panels import Panels

_LIBRARY = ".fllib"  # its module would slow the first paint
_OPENABLE = (
    "Structures and sessions (*.pdb *.pdb1 *.ent *.cif *.mmcif *.bcif *.gro *.pqr *.fcz *.gz *.bz2 "
    f"*.xz *.zst *{session.SUFFIX} *{_LIBRARY});;All files (*)"
)


class InspectWorkspace(QWidget):
    """The panels take a second to import, so they are built behind the welcome page."""

    webgl_missing = Signal()

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self.state = state = Inspection(self)
        self.commands = Actions(window, lambda: self._in_view and state.document is not None)
        self.analysing, self.opening = Analysing(state), Opening(state)
        self.sessions = Sessions(state, self.opening, self)
        self.panels: Panels | None = None
        self._in_view, self._early_libraries = True, list[str]()
        self.notices, self.activity, self.welcome = Notices(), Activity(), Welcome()
        self._loading, self._warming = Job(self), Job(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._turning = Soon(self, 1, self._turn_page)  # apart from the work of filling the panels
        layout = column(self.notices, self._pages)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._declare_actions()
        self._build_tools()
        self.activity.watch(
            {
                self.opening.reading: "Opening",
                self.opening.rereading: "Reading",
                self.sessions.saving: "Saving",
                self.analysing.splitting: "Finding domains",
                self.analysing.opening: "Finding domains",
                self.analysing.comparing: "Finding other splits",
                self.analysing.classifying: "Classifying",
            }
        )
        self._loading.failed.connect(state.warn)
        self.opening.began.connect(self._name_reading)
        self.opening.recent_changed.connect(self.welcome.list_recent)
        self.welcome.browse_requested.connect(self.browse)
        self.welcome.open_requested.connect(self.open)
        state.warned.connect(self.notices.add)
        state.structure_changed.connect(self._follow_structure)
        for signal in (
            state.changed,
            self.opening.recent_changed,
            self.analysing.orders_changed,
        ):
            signal.connect(self.commands.refresh)
        self._follow_structure()

    @property
    def busy(self) -> bool:
        """Whether anything that was asked for has yet to reach the screen."""
        if self.panels is None or self.opening.has_requests or self._warming.busy:
            return True
        if self._turning.isActive():
            return True
        drawing = self.state.document is not None and not self.panels.structure.is_up_to_date
        return drawing or self.activity.running is not None or self.sessions.copying.busy

    def start(self) -> None:
        """Call once the window is on the screen."""
        self.sessions.recover()
        self._loading.start(lambda report: preload(f"{__package__}.panels"), self._build_panels)

    def open(self, *texts: str) -> None:
        if not self.opening.has_requests:
            self.notices.dismiss()
        for text in texts:
            if not text.lower().endswith(_LIBRARY):
                self.opening.open(text)
            elif self.panels is None:
                self._early_libraries.append(text)
            else:
                self.panels.libraries.add(text)

    def browse(self) -> None:
        if paths := ask_open_paths(self, "Open", _OPENABLE):
            self.open(*map(str, paths))

    def close_document(self) -> None:
        document = self.state.document
        if document is not None and self.sessions.may_discard([document], self.close_document):
            self.state.remove(document)

    def set_in_view(self, in_view: bool) -> None:
        """The menu bar is shared, and its keys must not act on a structure that is out of sight."""
        self._in_view = in_view
        self.tools.setVisible(in_view)
        for name in ("edit", "domains"):
            self.commands.menus[name].menuAction().setVisible(in_view)
        self.commands.refresh()

    def may_quit(self, retry: Callable[[], object]) -> bool:
        exporting = self.panels is not None and self.panels.exporting.job.busy
        if exporting and not confirm(self, "An export is still running.", "Stop and Quit"):
            return False
        return self.sessions.may_discard(self.state.documents, retry)

    def shutdown(self) -> None:
        """Only jobs that write are waited for."""
        self.sessions.shutdown()
        if self.panels is not None:
            self.panels.save_layout()
            self.panels.exporting.job.shutdown()
            self.panels.pictures.job.shutdown()
            self.panels.matching.shutdown()
        for job in (self._loading, self._warming, *self.activity.jobs):
            job.shutdown(wait=False)

    def _declare_actions(self) -> None:
        def list_recent(menu: QMenu) -> None:
            for text in settings.recent:
                item = action(menu, plain_caption(Path(text).name), partial(self.open, text))
                item.setToolTip(plain_tooltip(text))

        def list_examples(menu: QMenu) -> None:
            for file, name, _ in EXAMPLES:
                action(menu, name, partial(self.open, str(ROOT / "examples" / file)))

        def assemblies() -> list[Assembly]:
            return self.state.document.assemblies if self.state.document else []

        def list_assemblies(menu: QMenu) -> None:
            for each in assemblies():
                about = filter(None, [counted(each.chain_count, "chain"), each.description])
                caption = plain_caption(f"Assembly {each.name}: {', '.join(about)}")
                action(menu, caption, partial(self.opening.open_assembly, each.name))

        def undoable() -> str:
            if self.analysing.has_order:
                return "Split"
            return self.state.document.history.undoable if self.state.document else ""

        def redoable() -> str:
            return self.state.document.history.redoable if self.state.document else ""

        def save(*, ask: bool = False) -> None:
            self.analysing.after_splits(partial(self.sessions.save, ask=ask))

        add = self.commands.add
        add(
            "file",
            Action("open", "&Open…", self.browse, "Ctrl+O", tip="Open structures or a session"),
            Action(
                "fetch",
                "&Fetch by Identifier",
                self._ask_for_identifier,
                "Ctrl+L",
                enabled=lambda: self._in_view,
            ),
            Action("recent", "Open &Recent", items=list_recent, enabled=lambda: settings.recent),
            Action("examples", "Open E&xample", items=list_examples),
            always=True,
        )
        tip = "Build a biological assembly that the file describes"
        add(
            "file",
            Action(
                "assembly",
                "Biological Assem&bly",
                items=list_assemblies,
                enabled=assemblies,
                tip=tip,
            ),
        )
        add("recent", Action("forget", "Clear the List", self.opening.forget_recent), always=True)
        add(
            "file",
            Action("save", "&Save Session", save, "Ctrl+S"),
            Action("save_as", "Save Session &As…", partial(save, ask=True), "Ctrl+Shift+S"),
            Action("export", "&Export…", self._export, "Ctrl+E", tip="Save the domains"),
            Action("pictures", "Save &Picture"),
            Action("close", "&Close File", self.close_document, "Ctrl+W"),
        )
        add(
            "edit",
            Action(
                "undo",
                "&Undo",
                self.analysing.undo,
                "Ctrl+Z",
                enabled=undoable,
                caption=lambda: f"&Undo {undoable()}",
            ),
            Action(
                "redo",
                "&Redo",
                partial(self.state.step, back=False),
                "Ctrl+Shift+Z Ctrl+Y",
                enabled=redoable,
                caption=lambda: f"&Redo {redoable()}",
            ),
        )

    def _build_tools(self) -> None:
        self.identifier = IdentifierField("PDB or UniProt ID")
        for field in (self.identifier, self.welcome.identifier):
            field.entered.connect(self.open)
            field.refused.connect(self.state.warn)
        button = self.commands.button
        self.undo, self.redo = button("undo", "Undo", "flat"), button("redo", "Redo", "flat")
        self.export = button("export", "Export…", "primary")
        self._tools = (button("open", "Open…"), self.identifier, self.export, self.undo, self.redo)
        self._title = PlainLabel(role="muted", squeeze=True)
        self.tools = QWidget()
        self.tools.setLayout(layout := row(*self._tools, self._title))
        layout.setStretchFactor(self._title, 1)

    def _build_panels(self, _: object) -> None:
        from foldlens_app.gui.inspect.panels import Panels

        self.panels = Panels(self.state, self.commands, self.opening, self.analysing, self)
        self._pages.addWidget(self.panels)
        self.panels.structure.webgl_missing.connect(self.webgl_missing)
        self.activity.watch(self.panels.jobs)
        if not self.opening.has_requests:
            self._warming.start(_warm_up)
            self.panels.rehearse(self._pages.size())
        self.opening.release()
        for library in self._early_libraries:
            self.panels.libraries.add(library)
        gc.freeze()  # the modules stay for good, and searching them for garbage stalls the window

    def _ask_for_identifier(self) -> None:
        field = self.identifier if self.state.document else self.welcome.identifier
        field.setFocus()
        field.selectAll()

    def _export(self) -> None:
        if self.panels is not None:
            self.panels.exporting.ask()

    def _name_reading(self, doing: str) -> None:
        self.activity.jobs[self.opening.reading] = doing

    def _turn_page(self) -> None:
        document = self.state.document
        self._pages.setCurrentWidget(self.panels if self.panels and document else self.welcome)
        for tool in self._tools:
            tool.setVisible(document is not None)

    def _follow_structure(self) -> None:
        document = self.state.document
        if document is None:
            self._turn_page()
        else:
            self._turning.ask()
        title = " ".join(document.structure.title.split()) if document else ""
        self._title.setText(f"  {title}")
        self._title.setToolTip(plain_tooltip(title))


def _warm_up(report: Reporter) -> None:
    """Load the models while the user is still choosing a file."""
    analyse_chain(read_structure(ROOT / "examples" / EXAMPLES[-1][0]).chain(), [load_classifier()])
