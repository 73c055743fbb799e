"""The Train workspace: load labelled structures, compare classifiers, and save the best."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from pathlib import Path
from weakref import WeakSet

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QFrame,
    QMenu,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from foldlens.base.tables import TABLE_SUFFIXES
from foldlens.base.text import counted, file_word, one_line
from foldlens.classify.dataset import Dataset, Labelled
from foldlens.classify.evaluation import Run, SmallClasses
from foldlens.classify.preparation import Prepared
from foldlens.classify.reports import run_tables, write_tables
from foldlens.classify.trained import SUFFIX, Model
from foldlens.features.precomputed import FeatureTable
from foldlens.features.samples import Content
from foldlens.inputs.archives import ARCHIVE_ENDINGS, is_archive
from foldlens_app.gui.common import widgets
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.model_card import show_model_card
from foldlens_app.gui.common.widgets import PlainLabel, button, card, column, row, show_error
from foldlens_app.gui.common.workspace_parts import ask_folder, empty_page
from foldlens_app.gui.train import work
from foldlens_app.gui.train.choices_panel import ChoicesPanel
from foldlens_app.gui.train.data_page import DataPage
from foldlens_app.gui.train.results_page import ResultsPage
from foldlens_resources import ROOT

EXAMPLE = ROOT / "examples" / "enzymes" / "enzymes.tsv"
_TABLES = f"Tables (*{' *'.join(TABLE_SUFFIXES)});;All files (*)"
_DATA_FILES = _TABLES.replace("Tables (", f"Tables and archives (*{' *'.join(ARCHIVE_ENDINGS)} ")
_DATA, _RESULTS = range(2)


class TrainWorkspace(QWidget):
    open_requested = Signal(str, str, str)
    """A file's path, a chain's key and a chopping, which may be empty: show these in Inspect."""
    model_saved = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._dataset: Dataset | None = None
        self._prepared: Prepared | None = None
        self._run_when_ready = self._show_next_result = False
        self._kept: WeakSet[Run] = WeakSet()
        """The runs that were saved as a model or as tables."""
        self._jobs = [Job(self) for _ in range(4)]
        self._loading, self._preparing, self._running, self._saving = self._jobs
        self.choices, self.data, self.results = ChoicesPanel(), DataPage(), ResultsPage()
        self._pages = QStackedWidget()
        self._pages.addWidget(self._welcome())
        self._pages.addWidget(self._desk())
        self.setLayout(column(self._pages))
        self.setAcceptDrops(True)
        for job in self._jobs:
            job.received.connect(self._receive)
            job.failed.connect(self._fail)
            job.busy_changed.connect(self._update_controls)
        self.choices.changed.connect(self._prepare)
        self.choices.table_requested.connect(self._ask_feature_table)
        self.data.reload_requested.connect(self._reload)
        self.results.listing.opened.connect(self._open)
        self.tabs.currentChanged.connect(self._update_controls)
        self._update_controls()

    @property
    def busy(self) -> bool:
        """Closing now would lose work."""
        return self._running.busy or self._saving.busy

    def may_quit(self, retry: Callable[[], object]) -> bool:
        if self.busy:
            return widgets.confirm(self, "Train is still at work.", "Stop and Quit")
        unsaved = sum(each.run not in self._kept for each in self.results.results.values())
        if not unsaved:
            return True
        question = f"Train has {counted(unsaved, 'run')} that you have not saved."
        answer = widgets.choose(self, question, "Save Tables…", "Save Model…", "Discard")
        if answer == "Save Tables…":
            self._export_tables(retry)
        elif answer == "Save Model…":
            self._save_model(retry)
        return answer == "Discard"

    def load(self, path: Path, *, then_run: bool = False) -> None:
        """Read a label table, or a folder with one sub-folder for each class."""
        self.status.setText("Reading the files")
        reading = partial(work.load, path, self.data.longest.isChecked())
        self._loading.start(reading, partial(self._loaded, then_run))

    def shutdown(self) -> None:
        self._cancel()  # so that all wind down together
        for job in self._jobs:
            job.shutdown()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile():
            path = Path(urls[0].toLocalFile())
            if path.is_dir() or is_archive(str(path)) or path.suffix.lower() in TABLE_SUFFIXES:
                event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.load(Path(event.mimeData().urls()[0].toLocalFile()))

    def _welcome(self) -> QFrame:
        table = button("Open a label table…", self._ask_table, role="primary")
        folder = button("Open a folder of classes…", self._ask_folder)
        self.example = button("Try the example", self._try_example, "48 enzymes in 4 classes")
        cards = button("How good are the built-in models?", partial(show_model_card, self))
        return empty_page(
            "Train a classifier on your own labels",
            "Drop a label table here, or a folder or archive with one sub-folder for each class.",
            "A table has the columns file and label, and may have chain, chopping, group and "
            "split.\nFoldlens compares classifiers by cross-validation, and shows where each "
            "goes wrong.",
            [table, folder],
            [self.example, cards],
        )

    def _desk(self) -> QWidget:
        self.title = PlainLabel(role="call", squeeze=True)
        other = self._menu_button(
            "Open",
            widgets.action(self, "Label table…", self._ask_table),
            widgets.action(self, "Folder of classes…", self._ask_folder),
            widgets.action(self, "The example", self._try_example),
        )
        heading = row(self.title, other)
        heading.setStretch(0, 1)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(self.choices)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.viewport().setAutoFillBackground(False)
        self.choices.setAutoFillBackground(False)
        self.obstacle = PlainLabel(role="warning", wrap=True, squeeze=True)
        self.drop_small = button("Leave out small classes", self.choices.drop_small.click)
        self.run = button(
            "Run", self._run, "Cross-validate each feature with each learner", "primary"
        )
        self.cancel = button("Cancel", self._cancel, "Finished runs are kept")
        self.bar = QProgressBar(textVisible=False, maximum=1000)
        self.bar.setFixedHeight(6)
        self.status = PlainLabel(role="muted", wrap=True, squeeze=True)
        controls = self.obstacle, self.drop_small, self.bar, self.status, self.run, self.cancel
        side = card(column(heading, scroll, *controls, margin=10))
        side.setFixedWidth(max(310, self.choices.minimumSizeHint().width() + 34))
        self.tabs = QTabWidget()
        self.tabs.addTab(self.data, "Data")
        self.tabs.addTab(self.results, "Results")
        self.save = button("Save model…", self._save_model, "For use in Inspect and Batch")
        self.remove = button("Remove run", self._remove_run, role="flat")
        self.export = self._menu_button(
            "Export",
            widgets.action(self, "The figure on show…", self.results.save_picture),
            widgets.action(self, "All tables…", self._export_tables),
        )
        cards = button("Built-in models…", partial(show_model_card, self), role="flat")
        corner = QWidget()
        corner.setLayout(row(cards, self.remove, self.export, self.save))
        self.tabs.setCornerWidget(corner)
        desk = QWidget()
        desk.setLayout(row(side, self.tabs, spacing=8))
        return desk

    def _menu_button(self, text: str, *actions: QAction) -> QPushButton:
        return widgets.menu_button(text, widgets.fill_menu(QMenu(self), *actions))

    def _ask_table(self) -> None:
        if path := widgets.ask_open_path(self, "Open a label table", _DATA_FILES):
            self.load(path)

    def _ask_folder(self) -> None:
        if path := ask_folder(self, "Open a folder with one sub-folder for each class"):
            self.load(path)

    def _ask_feature_table(self) -> None:
        if path := widgets.ask_open_path(self, "Open a table of feature values", _TABLES):
            self._loading.start(lambda _: FeatureTable(path), self.choices.features.offer)

    def _try_example(self) -> None:
        self.load(EXAMPLE, then_run=True)

    def _reload(self) -> None:
        if self._dataset is not None:
            self.load(self._dataset.path)

    def _loaded(self, then_run: bool, dataset: Dataset) -> None:
        if not (self._dataset and self._dataset.entries and self._dataset.path == dataset.path):
            self.choices.suit(dataset)
        self._dataset, self._run_when_ready = dataset, then_run and not self._running.busy
        self.title.setText(one_line(dataset.path.name))
        self.tabs.setCurrentIndex(_DATA)
        self._prepare()

    def _prepare(self) -> None:
        if self._dataset is not None:
            task = partial(work.check, self._dataset, self.choices.choices, self._prepared)
            self._preparing.start(task, self._show_prepared)

    def _show_prepared(self, prepared: Prepared) -> None:
        self._prepared = prepared
        self.data.show_data(prepared)
        gone = len(prepared.dataset.left_out)
        self.tabs.setTabText(_DATA, f"Data ({gone:,} left out)" if gone else "Data")
        if not self._running.busy:
            self.status.clear()
        self._update_controls()
        if self._run_when_ready:
            self._run_when_ready = False
            self._run()

    def _run(self) -> None:
        if self._preparing.busy:
            self._run_when_ready = True
        elif self._prepared and not self._prepared.obstacle:
            self._show_next_result = True
            self.bar.setValue(0)
            runs = len(self._prepared.features) * len(self._prepared.methods)
            done = f"Finished {counted(runs, 'run')}."
            self._running.start(
                partial(work.compare, self._prepared), lambda _: self.status.setText(done)
            )

    def _cancel(self) -> None:
        self._run_when_ready = False
        for job in (self._loading, self._running):
            job.cancel()
        self.status.setText("Cancelled.")

    def _receive(self, news: work.State | work.Result) -> None:
        if isinstance(news, work.Result):
            number = self.results.add(news)
            if self._show_next_result:
                self._show_next_result = False
                self.results.choose(number)
                self.tabs.setCurrentIndex(_RESULTS)
            self._update_controls()
        elif self.sender() is not self._preparing or not self._running.busy:
            self.status.setText(news.text)
            self.bar.setValue(round(1000 * news.share))

    def _fail(self, sentence: str) -> None:
        self.status.clear()
        self._run_when_ready = False
        show_error(self, sentence)

    def _remove_run(self) -> None:
        self.results.remove_chosen()
        self._update_controls()

    def _save_model(self, then: Callable[[], object] | None = None) -> None:
        run = self.results.run
        name, kinds = f"{run.plan.dataset.path.stem}{SUFFIX}", f"Foldlens model (*{SUFFIX})"
        if path := widgets.ask_save_path(self, "Save model", name, kinds):
            self.status.setText("Saving the model")
            self._saving.start(partial(work.save, run, path), partial(self._saved, run, path, then))

    def _saved(self, run: Run, path: Path, then: Callable[[], object] | None, model: Model) -> None:
        name = one_line(path.name)
        if model.needs_table:
            self.status.setText(f"Saved {name}. It needs your values, so only Python can apply it.")
        else:
            unit = "whole chains" if model.whole_chains else "domains"
            self.status.setText(f"Saved {name}. Inspect and Batch now offer it, for {unit}.")
            self.model_saved.emit(str(path))
        self._keep([run], then)

    def _keep(self, runs: Iterable[Run], then: Callable[[], object] | None) -> None:
        self._kept.update(runs)
        if then:
            QTimer.singleShot(0, self, then)  # once the job no longer counts as busy

    def _export_tables(self, then: Callable[[], object] | None = None) -> None:
        if parent := ask_folder(self, "Choose where to put a new folder of tables"):
            stem = f"{file_word(self.results.run.plan.dataset.path.stem)}-results"
            names = (f"{stem}-{number}".removesuffix("-1") for number in count(1))
            folder = next(parent / name for name in names if not (parent / name).exists())
            runs = {number: result.run for number, result in self.results.results.items()}

            def written(_: None) -> None:
                self.status.setText(f"The tables are in the folder {folder.name}.")
                self._keep(runs.values(), then)

            self._saving.start(lambda _: write_tables(run_tables(runs), folder, ()), written)

    def _open(self, entry: Labelled) -> None:
        sample = entry.sample
        if sample.content is Content.GRAPH:
            self.status.setText("That is a graph, so Inspect has no structure to show.")
        else:
            self.open_requested.emit(sample.path, sample.chain, sample.chopping)

    def _update_controls(self) -> None:
        working, prepared = self._loading.busy or self._running.busy, self._prepared
        self._pages.setCurrentIndex(int(working or self._dataset is not None))
        self.choices.setEnabled(not self._loading.busy)
        obstacle = prepared.obstacle if prepared and not working else None
        self.obstacle.setText(one_line(str(obstacle or "")))
        self.obstacle.setVisible(obstacle is not None)
        self.drop_small.setVisible(isinstance(obstacle, SmallClasses))
        runs = len(prepared.features) * len(prepared.methods) if prepared else 0
        self.run.setText(f"Compare {runs} classifiers" if runs > 1 else "Run")
        self.run.setEnabled(prepared is not None and not prepared.obstacle)
        self.run.setVisible(not working)
        self.cancel.setVisible(working)
        self.bar.setVisible(working)
        self.tabs.setTabEnabled(_RESULTS, bool(self.results.results))
        on_show = bool(self.results.results) and self.tabs.currentIndex() == _RESULTS
        for each in (self.save, self.remove, self.export):
            each.setEnabled(on_show and not self._saving.busy)
