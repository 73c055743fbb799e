"""The main window, and its switch between Inspect, Batch and Train."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtQuickWidgets import QQuickWidget
from PySide6.QtWidgets import QButtonGroup, QMainWindow, QStackedWidget, QWidget

from foldlens.inputs.archives import is_archive
from foldlens_app.gui import help_pages
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.actions import MENUS, Action
from foldlens_app.gui.common.jobs import Job, preload
from foldlens_app.gui.common.settings import settings
from foldlens_app.gui.common.widgets import PlainLabel, button, column, row
from foldlens_app.gui.common.workspace_parts import Workspace
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.workspace import InspectWorkspace

if TYPE_CHECKING:
    from foldlens_app.gui.batch.workspace import BatchWorkspace
    from foldlens_app.gui.train.workspace import TrainWorkspace

INSPECT, BATCH, TRAIN = range(3)
_WORKSPACES = (
    ("Inspect", "Look at, correct and export one structure’s domains"),
    ("Batch", "Annotate a whole folder of structures"),
    ("Train", "Train and compare classifiers on your own labels"),
)
_USUAL_SIZE = QSize(1500, 900)
_REMARK_MS = 12_000


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        theme.apply(settings.theme)
        self.inspect = InspectWorkspace(self)
        self.batch: BatchWorkspace | None = None
        self.train: TrainWorkspace | None = None
        self._new_models: list[str] = []
        self._loading = Job(self)
        self._loading.failed.connect(self.inspect.state.tell)
        self.inspect.activity.watch({self._loading: "Loading"})
        self._pages = QStackedWidget()
        self._pages.addWidget(self.inspect)
        self.switch = QButtonGroup(self)
        for index, (name, tip) in enumerate(_WORKSPACES):
            each = button(name, partial(self.go_to, index), f"{tip} (Ctrl+{index + 1})", "switch")
            each.setCheckable(True)
            each.setChecked(index == INSPECT)
            self.switch.addButton(each, index)
        tools = QWidget()
        tools.setLayout(row(self.inspect.tools))
        strip = row(tools, row(*self.switch.buttons(), spacing=0), spacing=12)
        strip.setStretch(0, 1)
        layout = column(strip, self._pages)
        layout.setContentsMargins(8, 2, 8, 0)
        layout.setStretch(1, 1)
        centre = QWidget()
        centre.setLayout(layout)
        self.setCentralWidget(centre)
        # The 3D view comes later. Without a widget of its kind here from the start, Qt would then
        # rebuild the window for the GPU, with a black flash. Off screen, it would cost us WebGL.
        if QGuiApplication.platformName() != "offscreen":
            QQuickWidget(self).hide()
        self._build_menus()
        self._build_status_bar()
        self.setAcceptDrops(True)
        self.inspect.state.structure_changed.connect(self._retitle)
        self.inspect.state.edited.connect(self._retitle)
        self.inspect.opening.began.connect(self._show_inspect)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._retitle()
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() - QSize(0, 30)))
        self.restoreGeometry(settings.geometry)
        self._pages.setFocus()

    @property
    def is_untouched(self) -> bool:
        """Nothing has been edited, and no other workspace has been visited."""
        return not self.inspect.state.modified and self.batch is None and self.train is None

    @property
    def workspaces(self) -> list[Workspace]:
        """Those that have been loaded."""
        return [each for each in (self.inspect, self.batch, self.train) if each is not None]

    def go_to(self, workspace: int) -> None:
        """Batch and Train are loaded on first use, in the background."""
        self.switch.button(workspace).setChecked(True)
        if workspace == INSPECT:
            self._loading.cancel()
            self._turn_to(self.inspect)
        else:
            module, build = ("batch", self._batch) if workspace == BATCH else ("train", self._train)
            self._loading.start(
                lambda report: preload(f"{__package__}.{module}.workspace"),
                lambda _: self._turn_to(build()),
            )

    def open(self, texts: list[str]) -> None:
        """Folders, archives and saved batches go to Batch, and everything else to Inspect."""
        many = [text for text in texts if Path(text).is_dir() or is_archive(text)]
        many += [text for text in texts if text.lower().endswith(".flbatch")]
        if many:
            self._batch().add_paths(many)
            self._turn_to(self._batch())
        if single := [text for text in texts if text not in many]:
            self.inspect.open(*single)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if self.batch is not None and self._pages.currentWidget() is self.batch:
            self.batch.add_paths(paths)
        else:
            self.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        if all(each.may_quit(self.close) for each in self.workspaces[::-1]):
            settings.geometry = self.saveGeometry()
            self.hide()  # a thread may need a moment to reach a point where it can stop
            for workspace in self.workspaces:
                workspace.shutdown()
            event.accept()

    def _turn_to(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        self.inspect.set_in_view(page is self.inspect)
        self.switch.button((self.inspect, self.batch, self.train).index(page)).setChecked(True)

    def _batch(self) -> BatchWorkspace:
        if self.batch is None:
            from foldlens_app.gui.batch.workspace import BatchWorkspace

            self.batch = BatchWorkspace()
            self.batch.open_requested.connect(self.inspect.opening.open_result)
            self.inspect.analysing.chain_edited.connect(self.batch.take_edit)
            self.batch.saves.library_saved.connect(self.inspect.open)
            self._pages.addWidget(self.batch)
            for model in self._new_models:
                self.batch.add_model(model)
        return self.batch

    def _train(self) -> TrainWorkspace:
        if self.train is None:
            from foldlens_app.gui.train.workspace import TrainWorkspace

            self.train = TrainWorkspace()
            self.train.open_requested.connect(self.inspect.opening.open_labelled)
            self.train.model_saved.connect(self._share_model)
            self._pages.addWidget(self.train)
        return self.train

    def _share_model(self, path: str) -> None:
        self._new_models.append(path)
        if self.batch is not None:
            self.batch.add_model(path)
        if self.inspect.panels is not None:
            self.inspect.panels.models.add(path)

    def _show_inspect(self) -> None:
        self.go_to(INSPECT)

    def _build_menus(self) -> None:
        def go_to(index: int, name: str) -> Action:
            return Action(name, name, partial(self.go_to, index), f"Ctrl+{index + 1}")

        def use_theme(choice: str) -> Action:
            use = partial(self._use_theme, choice)
            return Action(choice, choice, use, checked=lambda: settings.theme == choice)

        actions = self.inspect.commands
        add = partial(actions.add, always=True, last=True)
        add("file", Action("quit", "&Quit", self.close, "Ctrl+Q"))
        add("view", Action("workspace", "&Workspace"), Action("theme", "&Theme"))
        add("workspace", *(go_to(index, name) for index, (name, _) in enumerate(_WORKSPACES)))
        add("theme", *map(use_theme, theme.CHOICES))
        add(
            "help",
            Action(
                "keys", "&Mouse and Keys", partial(help_pages.show_controls, self, actions), "F1"
            ),
            Action("about", "&About Foldlens", partial(help_pages.show_about, self)),
        )
        for name in MENUS:
            self.menuBar().addMenu(actions.menus[name])

    def _build_status_bar(self) -> None:
        self.pointed, self.remark = PlainLabel(), PlainLabel(role="remark", squeeze=True)
        self._fade = QTimer(self, singleShot=True, interval=_REMARK_MS)
        self._fade.timeout.connect(self.remark.clear)
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        bar.setContentsMargins(6, 0, 6, 0)
        bar.addWidget(self.pointed)
        bar.addWidget(self.remark, 1)
        bar.addPermanentWidget(self.inspect.activity)
        self.inspect.state.hover_changed.connect(self._describe_hover)
        self.inspect.state.told.connect(self._tell)

    def _describe_hover(self) -> None:
        state = self.inspect.state
        self.pointed.setText(wording.hover_details(state.document, state.hover))

    def _tell(self, text: str) -> None:
        self.remark.setText(" ".join(text.splitlines()))
        self._fade.start()

    def _use_theme(self, choice: str) -> None:
        settings.theme = choice
        theme.apply(choice)

    def _follow_system(self) -> None:
        theme.apply(settings.theme)

    def _retitle(self) -> None:
        document = self.inspect.state.document
        name = document.name.replace("[*]", "[*][*]") if document else ""
        self.setWindowTitle(f"{name}[*] – Foldlens" if document else "Foldlens[*]")
        self.setWindowModified(self.inspect.state.modified)
