"""From the Export button to files on disk, asking before anything is replaced."""

from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from foldlens.analysis.chain import ChainAnalysis, analyse_chain, classify_split
from foldlens.base.output import same_file
from foldlens.errors import FoldlensError
from foldlens.export.options import ExportOptions, Format, PdbCannotHold
from foldlens.export.writing import export, targets
from foldlens.session import Entry
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.widgets import ask_save_path, confirm
from foldlens_app.gui.inspect.controllers.analysing import Classifiers
from foldlens_app.gui.inspect.controllers.export_dialog import COORDINATES, ExportDialog
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection

_MOST_NAMED = 4


@dataclass(frozen=True)
class _Order:
    document: Document
    entry: Entry
    """The document as it was when the user asked."""
    analyses: list[ChainAnalysis]
    path: Path
    options: ExportOptions
    skipped: list[str]


class Exporter(QObject):
    def __init__(self, inspection: Inspection, classifiers: Classifiers, host: QWidget) -> None:
        super().__init__(host)
        self._state, self._classifiers, self._host = inspection, classifiers, host
        self.job = Job(self)
        self.job.failed.connect(inspection.warned)

    def ask(self) -> None:
        document, work = self._state.document, self._state.work
        if document is None or work is None:
            return
        if self.job.busy:
            self._state.warned.emit("An export is still running. Wait for it, or cancel it.")
            return
        dialog = ExportDialog(document, work, self._host)
        if dialog.exec():
            form = dialog.format
            patterns = " ".join(f"*{extension}" for extension in form.extensions)
            ending = "_part" if dialog.options().per_domain else "_domains"
            name = f"{document.structure.stem}{ending}{form.extensions[0]}"
            path = ask_save_path(self._host, "Export", name, f"{form.description} ({patterns})")
            keys = list(document.works) if dialog.all_chains else [work.chain.key]
            if path is not None:
                self.export(document, keys, path, dialog.options())
        dialog.deleteLater()

    def export(
        self, document: Document, keys: list[str], path: Path, options: ExportOptions
    ) -> None:
        """Chains that were never shown are analysed now. The user has agreed to replace `path`."""
        entry, models, contacts = document.entry(), list(self._state.models), self._state.contacts
        options = replace(options, heavy_atom_contacts=contacts.heavy_atoms, cutoff=contacts.cutoff)
        outdated = {key for key, work in document.works.items() if work.outdated}

        def analyse(key: str, report: Reporter) -> ChainAnalysis:
            chain, decision = entry.structure.chain(key), entry.decisions.get(key)
            classifiers = [] if chain.problem else [self._classifiers.get(each) for each in models]

            def check(done: int, total: int) -> None:
                report.check()

            if decision is None:
                return analyse_chain(chain, classifiers, progress=check)
            if key in outdated:
                k, method = decision.k, decision.method
                return analyse_chain(chain, classifiers, k=k, method=method, progress=check)
            return classify_split(chain, decision.split, decision.method, classifiers, check)

        def prepare(report: Reporter) -> tuple[_Order, list[Path]]:
            analyses, skipped = [], []
            for done, key in enumerate(keys):
                report(done, len(keys))
                try:
                    analyses.append(analyse(key, report))
                except FoldlensError as error:
                    skipped.append(str(error))
            if not analyses:
                raise FoldlensError(skipped[0])
            order = _Order(document, entry, analyses, path, options, skipped)
            return order, targets(entry.structure, analyses, path, options)

        self.job.start(prepare, lambda found: self._confirm(*found, agreed=path))

    def _confirm(self, order: _Order, paths: list[Path], agreed: Path | None) -> None:
        taken = [path.name for path in paths if path != agreed and path.exists()]
        if any(same_file(path, order.entry.structure.path) for path in paths):
            question = f"{order.document.name} is the file that you opened. Replace it?"
            if not confirm(self._host, question, "Replace"):
                return
            order = replace(order, options=replace(order.options, replace_input=True))
        elif taken:
            listed = "\n".join(taken[:_MOST_NAMED] + ["…"] * (len(taken) > _MOST_NAMED))
            if not confirm(self._host, f"These files exist already:\n\n{listed}", "Replace"):
                return

        def write(report: Reporter) -> list[Path] | PdbCannotHold:
            try:
                return export(order.entry.structure, order.analyses, order.path, order.options)
            except PdbCannotHold as error:
                return error

        self.job.start(write, lambda outcome: self._finish(order, outcome))

    def _finish(self, order: _Order, outcome: list[Path] | PdbCannotHold) -> None:
        if isinstance(outcome, PdbCannotHold):
            if confirm(self._host, str(outcome), "Save as mmCIF"):
                name = Path(order.path.name.removesuffix(".gz")).stem + Format.MMCIF.extensions[0]
                order = replace(order, path=order.path.with_name(name))
                paths = targets(order.entry.structure, order.analyses, order.path, order.options)
                self._confirm(order, paths, agreed=None)
            return
        if not outcome:
            self._state.warned.emit("Nothing was written, as there is no domain to write.")
            return
        if Format.of(order.path) in COORDINATES and not order.options.per_domain:
            written = {each.chain.key for each in order.analyses}
            decisions = {key: each for key, each in order.entry.decisions.items() if key in written}
            order.document.mark_exported(decisions)
            self._state.edited.emit()
        many = f"{len(outcome)} files in {order.path.parent}"
        self._state.told.emit(f"Exported {outcome[0] if len(outcome) == 1 else many}")
        for sentence in order.skipped:
            self._state.warned.emit(f"{sentence} It was exported without domains.")
