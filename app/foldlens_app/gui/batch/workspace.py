"""The Batch workspace: adding inputs starts their analysis, and rows stream in."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QProgressBar, QPushButton, QStackedWidget, QWidget

from foldlens.base.progress import TimeLeft
from foldlens.base.text import counted, one_line
from foldlens.inputs.items import Item, read_item
from foldlens.inputs.listing import Given
from foldlens.inputs.lists import parse_lines
from foldlens.structure.reading import Structure
from foldlens_app.gui.batch import work
from foldlens_app.gui.batch.choices import Choices
from foldlens_app.gui.batch.dialogs import ListDialog
from foldlens_app.gui.batch.exporting import ExportMenu
from foldlens_app.gui.batch.results import Results
from foldlens_app.gui.batch.rows import ResultRow
from foldlens_app.gui.common import widgets
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, row, show_error
from foldlens_app.gui.common.workspace_parts import ask_folder, empty_page
from foldlens_resources import ROOT

_INPUTS = (
    "Structures, archives and lists (*.pdb *.ent *.cif *.mmcif *.bcif *.gz *.tar *.tgz *.bz2 *.xz "
    "*.zip *.txt *.tsv *.csv *.xlsx);;All files (*)"
)


class BatchWorkspace(QWidget):
    open_requested = Signal(object, str, int, str, int)
    """A Structure, a chain's key, k or 0, a method or "", and a domain: show these in Inspect."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._items: list[Item] = []
        self._unsearched: list[Given] = []
        self._done = 0
        self._time_left = TimeLeft()
        self._finding, self._analysing, self._opening = Job(self), Job(self), Job(self)
        self.choices, self.results = Choices(), Results()
        self.exports = ExportMenu(self, self.results.model)
        self._build()
        self._analysing.received.connect(self._receive)
        self._analysing.finished.connect(self._rest)
        self.exports.job.progressed.connect(self._show_export_progress)
        self.exports.reported.connect(self.status.setText)
        self.choices.changed.connect(self._change_settings)
        self.results.table.chosen.connect(self._open)
        for job in (self._finding, self._analysing):
            job.failed.connect(self._fail)
        self._opening.failed.connect(partial(show_error, self))
        for job in (self._finding, self._analysing, self.exports.job):
            job.busy_changed.connect(self._update_controls)
        self._update_controls()

    @property
    def busy(self) -> bool:
        return self._finding.busy or self._analysing.busy or self.exports.job.busy

    def add_paths(self, paths: Sequence[str | Path]) -> None:
        """Analyse more files, folders, archives, lists or identifiers."""
        self._add([Given(str(path)) for path in paths])

    def add_model(self, path: str | Path) -> None:
        """Offer a model that the user trained. Results on show stay until it is chosen."""
        self.choices.add_model(Path(path), use=not self._items)
        if self._items and str(Path(path).absolute()) in self.exports.settings.models:
            self._start_over()  # the rows on show came from the model that this one replaced
            self._analyse()

    def may_quit(self, retry: Callable[[], object]) -> bool:
        if self.busy:
            return widgets.confirm(self, "A batch is still running.", "Stop and Quit")
        question = "The Batch table will be lost."
        return not self.results.model.rows or widgets.confirm(self, question, "Quit")

    def shutdown(self) -> None:
        for job in (self._finding, self._analysing, self._opening, self.exports.job):
            job.shutdown()

    def _build(self) -> None:
        self.stop = button("Stop", self._stop, "Finished rows are kept")
        self.resume = button("Resume", self._analyse, "Go on with the remaining inputs", "primary")
        self.clear = button("Clear", self._clear, "Empty the table and start a new batch")
        self.export = widgets.menu_button("Export", self.exports)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(160, 6)
        self.status = PlainLabel(role="muted", squeeze=True)
        self.note = PlainLabel(role="warning", wrap=True)
        self.note.hide()
        tools = row(*self._add_buttons(), self.choices, STRETCH, self.clear, self.export)
        progress = row(self.stop, self.resume, self.bar, spacing=10)
        progress.addWidget(self.status, 1)
        self.status.setMinimumHeight(self.stop.sizeHint().height())
        page = QWidget()
        layout = column(tools, self.note, spacing=8)
        layout.addWidget(self.results, 1)
        layout.addLayout(progress)
        page.setLayout(layout)
        self.example = button("Try it on the examples", self._add_examples)
        welcome = empty_page(
            "Annotate many structures at once",
            "Drop a folder, a tar or zip archive, or a list here.",
            "Every chain is split into domains, and every domain is classified in CATH and SCOPe.\n"
            "Sub-folders are searched, and PAE files are paired with their models.",
            self._add_buttons("primary"),
            [self.example],
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(welcome)
        self._pages.addWidget(page)
        self.setLayout(column(self._pages))
        find = QShortcut(QKeySequence.StandardKey.Find, self)
        find.activated.connect(
            partial(self.results.search.setFocus, Qt.FocusReason.ShortcutFocusReason)
        )

    def _add_buttons(self, first_role: str = "") -> list[QPushButton]:
        return [
            button(
                "Add folder…", self._ask_folder, "Every structure in it or below it", first_role
            ),
            button("Add files…", self._ask_files, "Structures, tar or zip archives, or lists"),
            button("Add a list…", self._ask_list, "Type or paste identifiers and paths"),
        ]

    def _ask_folder(self) -> None:
        if folder := ask_folder(self, "Add a folder"):
            self.add_paths([folder])

    def _ask_files(self) -> None:
        self.add_paths(widgets.ask_open_paths(self, "Add files", _INPUTS))

    def _ask_list(self) -> None:
        dialog = ListDialog(self)
        dialog.accepted.connect(lambda: self._add_lines(dialog.lines.toPlainText()))
        dialog.open()

    def _add_lines(self, text: str) -> None:
        self._add(parse_lines(text, widgets.last_folder(), "The list"))

    def _add_examples(self) -> None:
        self.add_paths([ROOT / "examples"])

    def _add(self, requests: list[Given]) -> None:
        if not requests:
            return
        if not self._items:
            self._start_over()
        self._unsearched += requests
        self.status.setText("Looking for structures…")
        self.bar.setRange(0, 0)
        self._finding.start(
            partial(work.find_more, self._items, list(self._unsearched)), self._found
        )

    def _found(self, items: list[Item]) -> None:
        self._items = self.exports.items = items
        self._unsearched = []
        self._analyse()

    def _start_over(self) -> None:
        self._analysing.cancel()
        self._done, self.exports.settings = 0, self.choices.settings()
        self.results.start_over(with_own_model=len(self.exports.settings.models) > 1)

    def _change_settings(self) -> None:
        if self.choices.settings() != self.exports.settings:
            self._start_over()
            self._analyse()

    def _analyse(self) -> None:
        self._time_left = TimeLeft()
        self.note.hide()
        self._show_progress(self._done)
        self._analysing.start(partial(work.analyse, self._items, self._done, self.exports.settings))

    def _receive(self, delivery: work.Delivery) -> None:
        self._done += delivery.items
        self.results.add(delivery.rows, delivery.names)
        self._show_progress(self._done + delivery.ahead)
        for note in delivery.notes:
            self.note.setText(note)
            self.note.show()
        self._update_controls()

    def _show_progress(self, done: int) -> None:
        total = len(self._items)
        left = self._time_left.phrase(done / max(1, total))
        self.bar.setRange(0, total if done else 0)  # it moves while workers start
        self.bar.setValue(done)
        starting = f"Starting on {counted(total, 'input')}…"
        self.status.setText(f"Analysed {done:,} of {total:,}{left}" if done else starting)

    def _show_export_progress(self, done: int, total: int) -> None:
        if not self._analysing.busy:
            self.bar.setRange(0, total)
            self.bar.setValue(done)
            self.status.setText(f"Exported {done:,} of {total:,}")

    def _stop(self) -> None:
        self._unsearched = []
        for job in (self._finding, self._analysing, self.exports.job):
            job.cancel()
        self._rest()

    def _fail(self, sentence: str) -> None:
        self._unsearched = []
        self._rest()
        show_error(self, sentence)

    def _rest(self) -> None:
        total = len(self._items)
        finished = f"Finished {counted(total, 'input')}."
        state = finished if self._done == total else f"Stopped after {self._done:,} of {total:,}."
        self.status.setText(state)
        self.results.settle()
        self._update_controls()

    def _clear(self) -> None:
        self._items = self.exports.items = []
        self._start_over()
        self._stop()

    def _update_controls(self) -> None:
        self._pages.setCurrentIndex(int(bool(self._items or self._unsearched)))
        self.stop.setVisible(self.busy)
        self.bar.setVisible(self.busy)
        self.resume.setVisible(not self.busy and self._done < len(self._items))
        self.export.setEnabled(bool(self.results.model.rows) and not self.exports.job.busy)

    def _open(self, chosen: ResultRow) -> None:
        item, method = chosen.item, self.exports.settings.method or ""

        def show(structure: Structure) -> None:
            keys = [chain.key for chain in structure.chains]
            key = next((each for each in keys if one_line(each) == chosen.chain), keys[0])
            # A problem may lie in the k that was asked for.
            k = 0 if chosen.problem else item.k or 0
            self.open_requested.emit(structure, key, k, method, chosen.place)

        self._opening.start(lambda report: read_item(item, progress=report), show)
