"""The main window, and its switch between Inspect, Batch and Train."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSettings, QSize, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtQuickWidgets import QQuickWidget
from PySide6.QtWidgets import QButtonGroup, QMainWindow, QMenu, QStackedWidget, QWidget

from foldlens.inputs.archives import is_archive
from foldlens_app.gui import help_pages
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.jobs import Job, preload
from foldlens_app.gui.common.widgets import PlainLabel, action, button, column, confirm, row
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
        theme.apply(str(QSettings().value("theme", theme.CHOICES[0])))
        self.inspect = InspectWorkspace()
        self.batch: BatchWorkspace | None = None
        self.train: TrainWorkspace | None = None
        self._new_models: list[str] = []
        self._loading = Job(self)
        self._loading.failed.connect(self.inspect.state.told)
        self.inspect.activity.watch({self._loading: "Loading"})
        self._pages = QStackedWidget()
        self._pages.addWidget(self.inspect)
        self.switch = QButtonGroup(self)
        for index, (name, tip) in enumerate(_WORKSPACES):
            each = button(name, partial(self.go_to, index), f"{tip} (Ctrl+{index + 1})", "switch")
            each.setCheckable(True)
            each.setChecked(index == INSPECT)
            self.switch.addButton(each, index)
            action(self, name, partial(self.go_to, index), f"Ctrl+{index + 1}")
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
        self.inspect.state.chain_changed.connect(self._retitle)
        self.inspect.state.edited.connect(self._retitle)
        self.inspect.opener.began.connect(self._show_inspect)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._retitle()
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize() - QSize(0, 30)))
        if isinstance(saved := QSettings().value("geometry"), QByteArray):
            self.restoreGeometry(saved)
        self._pages.setFocus()

    @property
    def is_untouched(self) -> bool:
        """Nothing has been edited, and no other workspace has been visited."""
        return not self.inspect.state.modified and self.batch is None and self.train is None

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
        """Folders and archives go to Batch, and everything else to Inspect."""
        many = [text for text in texts if Path(text).is_dir() or is_archive(text)]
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
        others = [each for each in (self.batch, self.train) if each is not None]
        if not all(each.may_quit(self.close) for each in others if hasattr(each, "may_quit")):
            return
        unasked = [each for each in others if not hasattr(each, "may_quit")]
        exporting = self.inspect.desk is not None and self.inspect.desk.exporter.job.busy
        if exporting or any(each.busy for each in unasked):
            running = "An export" if exporting else "A batch or a training"
            if not confirm(self, f"{running} is still running.", "Stop and Quit"):
                return
        if not self.inspect.keeper.may_discard(self.inspect.state.documents, self.close):
            return
        QSettings().setValue("geometry", self.saveGeometry())
        self.hide()  # a thread may need a moment to reach a point where it can stop
        for workspace in (self.inspect, *others):
            workspace.shutdown()
        event.accept()

    def _turn_to(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        self.inspect.set_in_view(page is self.inspect)
        self.switch.button((self.inspect, self.batch, self.train).index(page)).setChecked(True)

    def _batch(self) -> "BatchWorkspace":
        if self.batch is None:
            from foldlens_app.gui.batch.workspace import BatchWorkspace

            self.batch = BatchWorkspace()
            self.batch.open_requested.connect(self.inspect.opener.open_result)
            self._pages.addWidget(self.batch)
            for model in self._new_models:
                self.batch.add_model(model)
        return self.batch

    def _train(self) -> "TrainWorkspace":
        if self.train is None:
            from foldlens_app.gui.train.workspace import TrainWorkspace

            self.train = TrainWorkspace()
            self.train.open_requested.connect(self.inspect.opener.open_labelled)
            self.train.model_saved.connect(self._share_model)
            self._pages.addWidget(self.train)
        return self.train

    def _share_model(self, path: str) -> None:
        self._new_models.append(path)
        if self.batch is not None:
            self.batch.add_model(path)
        if self.inspect.desk is not None:
            self.inspect.desk.classes.add_model(path)

    def _show_inspect(self) -> None:
        self.go_to(INSPECT)

    def _build_menus(self) -> None:
        inspect = self.inspect
        inspect.file_menu.addAction(action(self, "&Quit", self.close, "Ctrl+Q"))
        themes, group = inspect.view_menu.addMenu("&Theme"), QActionGroup(self)
        for choice in theme.CHOICES:
            item = group.addAction(action(themes, choice, partial(self._use_theme, choice)))
            item.setCheckable(True)
            item.setChecked(choice == QSettings().value("theme", theme.CHOICES[0]))
        help_menu = QMenu("&Help", self)
        action(help_menu, "&Mouse and Keys", partial(help_pages.show_controls, self), "F1")
        action(help_menu, "&About Foldlens", partial(help_pages.show_about, self))
        menus = (inspect.file_menu, inspect.edit_menu, inspect.domains_menu, inspect.view_menu)
        for menu in (*menus, help_menu):
            self.menuBar().addMenu(menu)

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
        self.inspect.state.described.connect(self.pointed.setText)
        self.inspect.state.told.connect(self._tell)

    def _tell(self, text: str) -> None:
        self.remark.setText(" ".join(text.splitlines()))
        self._fade.start()

    def _use_theme(self, choice: str) -> None:
        QSettings().setValue("theme", choice)
        theme.apply(choice)

    def _follow_system(self) -> None:
        theme.apply(str(QSettings().value("theme", theme.CHOICES[0])))

    def _retitle(self) -> None:
        document = self.inspect.state.document
        name = document.name.replace("[*]", "[*][*]") if document else ""
        self.setWindowTitle(f"{name}[*] – Foldlens" if document else "Foldlens[*]")
        self.setWindowModified(self.inspect.state.modified)
