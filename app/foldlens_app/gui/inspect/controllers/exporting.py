"""From the Export button to files on disk, asking before anything is replaced."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.structure import analyse_structure
from foldlens.base.output import same_file
from foldlens.classify.models import load_classifier
from foldlens.domains.edits import recolour
from foldlens.errors import FoldlensError
from foldlens.export.options import ExportOptions, Format, PdbCannotHold
from foldlens.export.palette import domain_colours
from foldlens.export.writing import export, targets
from foldlens.session import Decision, SavedStructure
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.widgets import ask_save_path, confirm
from foldlens_app.gui.inspect.controllers.analysing import Analysing
from foldlens_app.gui.inspect.controllers.export_dialog import ExportDialog
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.domain_map import DomainMap
from foldlens_app.gui.inspect.model.inspection import Inspection

_MOST_NAMED = 4


@dataclass(frozen=True)
class _Order:
    document: Document
    entry: SavedStructure
    """The document as it was when the user asked."""
    analyses: list[ChainAnalysis]
    path: Path
    options: ExportOptions
    problems: list[str]


class Exporting(QObject):
    def __init__(self, inspection: Inspection, analysing: Analysing, host: QWidget) -> None:
        super().__init__(host)
        self._state, self._analysing, self._host = inspection, analysing, host
        self.job = Job(self)
        self.job.failed.connect(inspection.warn)

    def ask(self) -> None:
        document, work = self._state.document, self._state.work
        if document is None or work is None:
            return
        if self.job.busy:
            self._state.warn("An export is still running. Wait for it, or cancel it.")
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
                export = partial(self.export, document, keys, path, dialog.options())
                self._analysing.after_splits(export)
        dialog.deleteLater()

    def export(
        self, document: Document, keys: list[str], path: Path, options: ExportOptions
    ) -> None:
        """The user has agreed to replace `path`."""
        entry, models, contacts = document.snapshot(), self._state.models, self._state.contacts
        options = replace(options, heavy_atom_contacts=contacts.heavy_atoms, cutoff=contacts.cutoff)
        decisions = _in_shown_colours(document, keys)

        def prepare(report: Reporter) -> tuple[_Order, list[Path]]:
            found = analyse_structure(
                entry.structure,
                [load_classifier(model) for model in models],
                chains=[chain for chain in entry.structure.chains if chain.key in keys],
                decided={key: (each.split, each.method) for key, each in decisions.items()},
                progress=report,
            )
            if not (analyses := found.chains):
                raise FoldlensError(found.problems[0])
            order = _Order(document, entry, analyses, path, options, found.problems)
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
                return export(
                    order.entry.structure,
                    order.analyses,
                    order.path,
                    replace(order.options, overwrite=True),
                )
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
            self._state.warn("Nothing was written, as there is no domain to write.")
            return
        if Format.of(order.path).has_coordinates and not order.options.per_domain:
            # An annotated file holds domains, but no references or constructs.
            works, chains = order.document.works, order.entry.chains
            keys = (each.chain.key for each in order.analyses)
            saved = {key: replace(works[key].saved, decision=chains[key].decision) for key in keys}
            self._state.mark_saved(order.document, saved)
        many = f"{len(outcome)} files in {order.path.parent}"
        self._state.tell(f"Exported {outcome[0] if len(outcome) == 1 else many}")
        for sentence in order.problems:
            self._state.warn(sentence)


def _in_shown_colours(document: Document, keys: list[str]) -> dict[str, Decision]:
    """A domain gets a colour of its own wherever the export would otherwise choose another."""
    works, shown = [document.works[key] for key in keys], DomainMap(document, {}).palettes
    usual = domain_colours([work.chain for work in works], [work.partition for work in works])
    decisions = {}
    for work, colours in zip(works, usual, strict=True):
        own = {domain: each for domain, each in enumerate(shown[work]) if each != colours[domain]}
        if work.decision is not None:
            decisions[work.chain.key] = work.decision.renamed(recolour(work.partition, own))
    return decisions
