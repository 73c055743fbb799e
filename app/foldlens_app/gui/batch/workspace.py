"""The Batch workspace: adding inputs starts their analysis, and rows stream in."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar, QPushButton, QStackedWidget, QWidget

from foldlens.analysis.chain import ChainAnalysis
from foldlens.base.progress import TimeLeft
from foldlens.base.text import counted
from foldlens.batch import saved
from foldlens.batch.table import BatchTable
from foldlens.inputs.items import read_item
from foldlens.inputs.listing import Given
from foldlens.inputs.lists import parse_lines
from foldlens.structure.reading import Structure
from foldlens_app.gui.batch.choices import Choices
from foldlens_app.gui.batch.dialogs import ListDialog
from foldlens_app.gui.batch.exporting import ExportMenu
from foldlens_app.gui.batch.results import Results
from foldlens_app.gui.batch.run import BatchRun
from foldlens_app.gui.batch.saving import SaveMenu
from foldlens_app.gui.common import widgets
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.widgets import STRETCH, PlainLabel, button, column, row, show_error
from foldlens_app.gui.common.workspace_parts import ask_folder, empty_page
from foldlens_resources import ROOT

_INPUTS = (
    "Structures, archives and lists (*.pdb *.ent *.cif *.mmcif *.bcif *.gz *.tar *.tgz *.bz2 *.xz "
    "*.zst *.zip *.txt *.tsv *.csv *.xlsx);;All files (*)"
)


class BatchWorkspace(QWidget):
    open_requested = Signal(object, str, int, str, int)
    """A Structure, a chain's key, k or 0, a method or "", and a domain: show these in Inspect."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.run, self.choices, self.results = BatchRun(self), Choices(), Results()
        self.exports, self.saves = (
            ExportMenu(self, self.run, self.results),
            SaveMenu(self, self.run),
        )
        self._opening, self._time_left = Job(self), TimeLeft()
        self._was_running = False
        self._titles = {self.exports.job: "Exporting", self.saves.job: "One moment"}
        self._titles |= {each.job: each.title for each in self.results.derived}
        self._build()
        self.run.began.connect(self._begin)
        self.run.changed.connect(self._follow_run)
        self.run.advanced.connect(self._show_progress)
        self.run.noted.connect(self._show_note)
        for signal in (self.run.failed, self._opening.failed):
            signal.connect(partial(show_error, self))
        for job in self._titles:
            job.busy_changed.connect(partial(self._follow_job, job))
            job.progressed.connect(partial(self._show_job_progress, job))
        for each in self.results.derived:
            each.job.failed.connect(partial(show_error, self))
        for menu in (self.exports, self.saves):
            menu.reported.connect(self.status.setText)
        self.choices.changed.connect(self._change_settings)
        self.results.opened.connect(self._open)
        self._change_settings()

    @property
    def busy(self) -> bool:
        return any(job.busy for job in (*self.run.jobs, *self._titles))

    def add_paths(self, paths: Sequence[str | Path]) -> None:
        """Analyse more files, folders, archives, lists or identifiers, or open a saved batch."""
        if len(paths) == 1 and saved.is_saved_batch(paths[0]):
            self.saves.open_batch(Path(paths[0]))
        else:
            self._add([Given(str(path)) for path in paths])

    def add_model(self, path: str | Path) -> None:
        """Offer a model that the user trained. Results on show stay until it is chosen."""
        self.choices.add_model(Path(path), use=not self.run.items)
        if not self.run.items or str(Path(path).absolute()) in self.run.settings.models:
            self.run.start_over(self.choices.settings())  # any rows came from the model it replaced

    def take_edit(self, structure: Structure, analysis: ChainAnalysis) -> None:
        self.run.take_edit(structure.path, analysis)

    def may_quit(self, retry: Callable[[], object]) -> bool:
        if self._is_running or self.exports.job.busy:
            if not widgets.confirm(self, "A batch is still running.", "Stop and Quit"):
                return False
            self._stop()
        return self.saves.may_discard(retry)

    def shutdown(self) -> None:
        for job in (*self.run.jobs, self._opening, self.exports.job, self.saves.job):
            job.shutdown()
        self.results.shutdown()

    @property
    def _is_running(self) -> bool:
        return self.run.finding.busy or self.run.analysing.busy

    def _build(self) -> None:
        self.stop = button("Stop", self._stop, "Finished rows are kept")
        self.resume = button("Resume", self.run.analyse, "Go on with the other inputs", "primary")
        self.clear = button("Clear", self._clear, "Empty the table and start a new batch")
        self.save = widgets.menu_button("Save", self.saves)
        self.export = widgets.menu_button("Export", self.exports)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(160, 6)
        self.status = PlainLabel(role="muted", squeeze=True)
        self.note = PlainLabel(role="warning", wrap=True)
        self.note.hide()
        reopen = partial(button, clicked=self.saves.ask_to_open, tip="A batch that you saved")
        keeping = self.clear, reopen("Open…"), self.save, self.export
        tools = row(*self._add_buttons(), self.choices, STRETCH, *keeping)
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
            [self.example, reopen("Open a saved batch…")],
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(welcome)
        self._pages.addWidget(page)
        self.setLayout(column(self._pages))
        find = partial(self.results.filters.search.setFocus, Qt.FocusReason.ShortcutFocusReason)
        widgets.action(page, "Filter", find, "Ctrl+F")
        widgets.action(page, "Save the Batch", self.save.showMenu, "Ctrl+S")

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

    def _add(self, given: list[Given]) -> None:
        if given:
            self.run.add(given)
            self.status.setText("Looking for structures…")
            self.bar.setRange(0, 0)

    def _change_settings(self) -> None:
        if self.choices.settings() != self.run.settings:
            self.run.start_over(self.choices.settings())

    def _begin(self) -> None:
        self.note.hide()
        self.choices.show_settings(self.run.settings)
        self.results.start_over()

    def _follow_run(self) -> None:
        if self._is_running and not self._was_running:
            self._time_left = TimeLeft()
            self.note.hide()
        elif self._was_running and not self._is_running:
            self._rest()
        self._was_running = self._is_running
        self.results.show_table(self.run.table, growing=self._is_running)
        self._update_controls()

    def _show_progress(self, done: int) -> None:
        total = len(self.run.items)
        left = self._time_left.phrase(done / max(1, total))
        self.bar.setRange(0, total if done else 0)  # it moves while workers start
        self.bar.setValue(done)
        starting = f"Starting on {counted(total, 'input')}…"
        self.status.setText(f"Analysed {done:,} of {total:,}{left}" if done else starting)

    def _follow_job(self, job: Job, busy: bool) -> None:
        if busy:
            self._show_job_progress(job, 0, 0)
        elif not self.busy:
            self._rest()
        self._update_controls()

    def _show_job_progress(self, job: Job, done: int, total: int) -> None:
        if not self._is_running:
            self.bar.setRange(0, total)
            self.bar.setValue(done)
            self.status.setText(self._titles[job] + (f": {done:,} of {total:,}" if total else "…"))

    def _show_note(self, note: str) -> None:
        self.note.setText(note)
        self.note.show()

    def _stop(self) -> None:
        self.run.stop()
        for job in self._titles.keys() - {self.saves.job}:
            job.cancel()

    def _rest(self) -> None:
        done, total = self.run.done, len(self.run.items)
        finished = f"Finished {counted(total, 'input')}."
        self.status.setText(finished if done == total else f"Stopped after {done:,} of {total:,}.")

    def _clear(self) -> None:
        if not self.run.has_unsaved_edits or self.saves.may_discard(self._clear):
            self._stop()
            self.run.clear()

    def _update_controls(self) -> None:
        run = self.run
        self._pages.setCurrentIndex(int(bool(run.items or run.unsearched)))
        self.stop.setVisible(self.busy)
        self.bar.setVisible(self.busy)
        self.resume.setVisible(not self._is_running and run.done < len(run.items))
        self.export.setEnabled(len(run.table) > 0 and not self.exports.job.busy)
        self.save.setEnabled(len(run.table) > 0 and not (self.saves.job.busy or run.editing.busy))

    def _open(self, table: BatchTable, chosen: int) -> None:
        number, key = int(table["item"][chosen]), table.cell(chosen, "chain")
        item = self.run.item_to_open(number)
        # A problem may lie in the k that was asked for, and an edit comes before k and the method.
        is_parsed = key is not None and key not in dict(item.domains)
        k, method = (item.k or 0, self.run.settings.method or "") if is_parsed else (0, "")
        place = int(table.cell(chosen, "place") or 0)

        def show(structure: Structure) -> None:
            keys = [chain.key for chain in structure.chains]
            self.run.note_opened(structure.path, number)
            self.open_requested.emit(structure, key if key in keys else keys[0], k, method, place)

        self._opening.start(lambda report: read_item(saved.located(item), progress=report), show)
