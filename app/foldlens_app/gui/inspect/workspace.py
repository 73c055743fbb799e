"""The Inspect workspace: its tool strip and File menu, and the welcome page or else the views."""

import gc
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from foldlens import session
from foldlens.classify.models import BUILT_IN
from foldlens.domains.methods import make_splitter
from foldlens.structure.reading import read_structure
from foldlens_app.gui.common.jobs import Job, Reporter, preload
from foldlens_app.gui.common.widgets import (
    PlainLabel,
    action,
    ask_open_paths,
    button,
    column,
    fill_menu,
    plain_caption,
    plain_tooltip,
    row,
)
from foldlens_app.gui.inspect.controllers.analysing import Analyst
from foldlens_app.gui.inspect.controllers.opening import Opener, recent
from foldlens_app.gui.inspect.controllers.sessions import Keeper
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.views.activity import Activity
from foldlens_app.gui.inspect.views.identifier_field import IdentifierField
from foldlens_app.gui.inspect.views.notices import Notices
from foldlens_app.gui.inspect.views.welcome import EXAMPLES, Welcome
from foldlens_resources import ROOT

if TYPE_CHECKING:
    from foldlens_app.gui.inspect.panels import Desk

_OPENABLE = (
    f"Structures and sessions (*.pdb *.ent *.cif *.mmcif *.bcif *.gz *{session.SUFFIX});;"
    "All files (*)"
)


class InspectWorkspace(QWidget):
    """The views take a second to import, so they are built behind the welcome page."""

    ready = Signal()
    webgl_missing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.state = state = Inspection(self)
        self.analyst, self.opener = Analyst(state), Opener(state)
        self.keeper = Keeper(state, self.opener, self)
        self.desk: Desk | None = None
        self._in_view = True
        self.notices, self.activity, self.welcome = Notices(), Activity(), Welcome()
        self._loading, self._warming = Job(self), Job(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        layout = column(self.notices, self._pages)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.file_menu, self.edit_menu = QMenu("&File", self), QMenu("&Edit", self)
        self.domains_menu, self.view_menu = QMenu("&Domains", self), QMenu("&View", self)
        self._build_tools()
        self._build_file_menu()
        self.activity.watch(
            {
                self.opener.reading: "Opening",
                self.opener.rereading: "Reading",
                self.keeper.saving: "Saving",
                self.analyst.splitting: "Finding domains",
                self.analyst.comparing: "Finding other splits",
                self.analyst.classifying: "Classifying",
            }
        )
        self._loading.failed.connect(state.warned)
        self.opener.began.connect(self._name_reading)
        self.opener.recent_changed.connect(self._list_recent)
        self.welcome.browse_requested.connect(self.browse)
        self.welcome.open_requested.connect(self.open)
        state.warned.connect(self.notices.add)
        state.chain_changed.connect(self._follow_chain)
        self._list_recent()
        self._follow_chain()

    @property
    def busy(self) -> bool:
        """Whether anything that was asked for has yet to reach the screen."""
        if self.desk is None or self.opener.has_requests or self._warming.busy:
            return True
        view = self.desk.structure
        drawing = self.state.work is not None and not view.viewer.is_up_to_date
        return drawing or self.activity.running is not None or self.keeper.copying.busy

    def start(self) -> None:
        """Call once the window is on the screen."""
        self.keeper.recover()
        self._loading.start(lambda report: preload(f"{__package__}.panels"), self._build_desk)

    def open(self, *texts: str) -> None:
        if not self.opener.has_requests:
            self.notices.dismiss()
        for text in texts:
            self.opener.open(text)

    def browse(self) -> None:
        if paths := ask_open_paths(self, "Open", _OPENABLE):
            self.open(*map(str, paths))

    def ask_for_identifier(self) -> None:
        field = self.identifier if self.state.document else self.welcome.identifier
        field.setFocus()
        field.selectAll()

    def close_document(self) -> None:
        document = self.state.document
        if document is not None and self.keeper.may_discard([document], self.close_document):
            self.state.remove(document)

    def set_in_view(self, in_view: bool) -> None:
        """The menu bar is shared, and its keys must not act on a structure that is out of sight."""
        self._in_view = in_view
        self.tools.setVisible(in_view)
        for menu in (self.edit_menu, self.domains_menu):
            menu.menuAction().setVisible(in_view)
        self._offer_actions()

    def shutdown(self) -> None:
        if self.desk is not None:
            self.desk.save_layout()
        for job in (self._loading, self._warming, *self.activity.jobs):
            job.shutdown()
        self.keeper.shutdown()

    def _build_tools(self) -> None:
        self.identifier = IdentifierField("PDB or UniProt ID")
        for field in (self.identifier, self.welcome.identifier):
            field.entered.connect(self.open)
            field.refused.connect(self.state.warned)
        self.undo = button("Undo", self.analyst.undo, role="flat")
        self.redo = button("Redo", lambda: self.state.step(back=False), role="flat")
        self.export = button("Export…", self._export, "Save the domains (Ctrl+E)", "primary")
        self._title = PlainLabel(role="muted", squeeze=True)
        self.tools = QWidget()
        self._opening = button("Open…", self.browse, "Open structures or a session (Ctrl+O)")
        layout = row(self._opening, self.identifier, self.export, self.undo, self.redo, self._title)
        layout.setStretch(5, 1)
        self.tools.setLayout(layout)
        self.state.domains_changed.connect(self._follow_history)

    def _build_file_menu(self) -> None:
        make = partial(action, self)
        self._recent_menu, examples = QMenu("Open &Recent", self), QMenu("Open E&xample", self)
        for file, name, _ in EXAMPLES:
            action(examples, name, partial(self.open, str(ROOT / "examples" / file)))
        saving = (
            make("&Save Session", self.keeper.save, "Ctrl+S"),
            make("Save Session &As…", partial(self.keeper.save, ask=True), "Ctrl+Shift+S"),
            make("&Export…", self._export, "Ctrl+E"),
        )
        self._closing = make("&Close File", self.close_document, "Ctrl+W")
        self._need_document = [*saving, self._closing]
        fill_menu(
            self.file_menu,
            make("&Open…", self.browse, "Ctrl+O"),
            make("&Fetch by Identifier", self.ask_for_identifier, "Ctrl+L"),
            *(self._recent_menu, examples, None, *saving, self._closing, None),
        )

    def _build_desk(self, _: object) -> None:
        from foldlens_app.gui.inspect.panels import Desk

        self.desk = desk = Desk(self.state, self.analyst, self)
        self._pages.addWidget(desk)
        desk.menus.fill(self.edit_menu, self.domains_menu)
        desk.fill_view_menu(self.view_menu)
        self._need_document += desk.actions()
        self._need_document.append(self.file_menu.insertMenu(self._closing, desk.pictures))
        self.file_menu.insertSeparator(self._closing)
        desk.structure.webgl_missing.connect(self.webgl_missing)
        desk.files.reading_requested.connect(self.opener.reread)
        desk.files.close_requested.connect(self.close_document)
        self.activity.watch(desk.jobs)
        self._follow_chain()
        if not self.opener.has_requests:
            self._warming.start(self._warm_up)
        self.opener.release()
        gc.freeze()  # the modules stay for good, and searching them for garbage stalls the window
        self.ready.emit()

    def _warm_up(self, report: Reporter) -> None:
        """Load the models while the user is still choosing a file."""
        chain = read_structure(ROOT / "examples" / EXAMPLES[-1][0]).chain()
        make_splitter(chain).split()
        report.check()
        self.analyst.classifiers.get(BUILT_IN).classify(chain)

    def _export(self) -> None:
        if self.desk is not None:
            self.desk.exporter.ask()

    def _name_reading(self, doing: str) -> None:
        self.activity.jobs[self.opener.reading] = doing

    def _list_recent(self) -> None:
        self._recent_menu.clear()
        for text in (listed := recent()):
            item = action(
                self._recent_menu, plain_caption(Path(text).name), partial(self.open, text)
            )
            item.setToolTip(plain_tooltip(text))
        self._recent_menu.setToolTipsVisible(True)
        self._recent_menu.addSeparator()
        action(self._recent_menu, "Clear the List", self.opener.forget_recent)
        self._recent_menu.setEnabled(bool(listed))
        self.welcome.list_recent(listed)

    def _follow_chain(self) -> None:
        document = self.state.document
        self._pages.setCurrentWidget(self.desk if self.desk and document else self.welcome)
        self._offer_actions()
        for tool in (self._opening, self.identifier, self.export, self.undo, self.redo):
            tool.setVisible(document is not None)
        title = " ".join(document.structure.title.split()) if document else ""
        self._title.setText(f"  {title}")
        self._title.setToolTip(plain_tooltip(title))

    def _offer_actions(self) -> None:
        for item in self._need_document:
            item.setEnabled(self._in_view and self.state.document is not None)

    def _follow_history(self) -> None:
        if work := self.state.work:
            steps = (
                (self.undo, work.history.undoable, "Ctrl+Z"),
                (self.redo, work.history.redoable, "Ctrl+Shift+Z"),
            )
            for tool, step, keys in steps:
                tool.setEnabled(step is not None)
                tool.setToolTip(f"{tool.text()} {step} ({keys})" if step else "")
