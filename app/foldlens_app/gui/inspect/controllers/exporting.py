"""From the Export button to files on disk, asking before anything is replaced."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.structure import StructureAnalysis, analyse_structure
from foldlens.base.output import same_file, write_file
from foldlens.classify.models import load_classifier
from foldlens.domains.edits import recolour
from foldlens.errors import FoldlensError
from foldlens.export.diagram.figure import domain_diagram
from foldlens.export.options import ExportOptions, Format, PdbCannotHold
from foldlens.export.palette import domain_colours
from foldlens.export.writing import export, targets
from foldlens.inputs.overwriting import check_output
from foldlens.session import Decision, SavedStructure
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.pictures import png_bytes
from foldlens_app.gui.common.widgets import ask_save_path, confirm
from foldlens_app.gui.inspect.controllers.analysing import Analysing
from foldlens_app.gui.inspect.controllers.diagram_dialog import DiagramDialog, diagram_image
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
        self.job, self.drawing = Job(self), Job(self)
        for job in (self.job, self.drawing):
            job.failed.connect(inspection.warn)

    def is_free(self) -> bool:
        """If not, the user is told."""
        if self.job.busy:
            self._state.warn("An export is still running. Wait for it, or cancel it.")
        return not self.job.busy

    def ask(self) -> None:
        document, work = self._state.document, self._state.work
        if document is None or work is None or not self.is_free():
            return
        dialog = ExportDialog(document, work, self._host)
        accepted, form = dialog.exec(), dialog.format
        if accepted and form is Format.SVG:
            self.ask_about_diagram()
        elif accepted:
            patterns = " ".join(f"*{extension}" for extension in form.extensions)
            ending = "_part" if dialog.options().per_domain else "_domains"
            name = f"{document.structure.stem}{ending}{form.extensions[0]}"
            path = ask_save_path(self._host, "Export", name, f"{form.description} ({patterns})")
            keys = list(document.works) if dialog.all_chains else [work.chain.key]
            if path is not None:
                export = partial(self.export, document, keys, path, dialog.options())
                self._analysing.after_splits(export)
        dialog.deleteLater()

    def ask_about_diagram(self) -> None:
        state = self._state
        if state.document is None or state.work is None or not self.is_free():
            return
        dialog = DiagramDialog(state.documents, state.document, state.work, self._host)

        def draw() -> None:
            options = dialog.options()
            by_name = bool(options.colour_by_name)
            pending = [
                (document.structure, self._analysis(document, keys, shown_colours=not by_name))
                for document, keys in dialog.chosen
            ]

            def work(report: Reporter) -> str:
                results = [(structure, analyse(report).chains) for structure, analyse in pending]
                return domain_diagram(results, options.plddt, by_name)

            self.drawing.start(work, dialog.show_diagram)

        def redraw() -> None:
            self._analysing.after_splits(lambda: draw() if is_open else None)

        is_open = True
        dialog.changed.connect(redraw)
        redraw()
        accepted, is_open = dialog.exec(), False
        self.drawing.cancel()
        name, filters = f"{state.document.structure.stem}_diagram.svg", "SVG (*.svg);;PNG (*.png)"
        if accepted and (svg := dialog.svg):
            path = ask_save_path(self._host, "Save the diagram", name, filters)
            inputs = [each.structure.path for each in state.documents]
            if path is not None:
                save = partial(_save_diagram, svg, path, inputs)
                self.job.start(save, lambda _: state.tell(f"Saved {path}"))
        dialog.deleteLater()

    def _analysis(
        self, document: Document, keys: list[str], *, shown_colours: bool = True
    ) -> Callable[[Reporter], StructureAnalysis]:
        """Work for a thread, on the domains as they are now."""
        structure, models = document.structure, self._state.models
        decisions = {key: each for key in keys if (each := document.works[key].decision)}
        if shown_colours:
            decisions = _in_shown_colours(document, keys)
        return lambda report: analyse_structure(
            structure,
            [load_classifier(model) for model in models],
            chains=[chain for chain in structure.chains if chain.key in keys],
            decided={key: (each.split, each.method) for key, each in decisions.items()},
            progress=report,
        )

    def export(
        self, document: Document, keys: list[str], path: Path, options: ExportOptions
    ) -> None:
        """The user has agreed to replace `path`."""
        entry, contacts = document.snapshot(), self._state.contacts
        options = replace(options, heavy_atom_contacts=contacts.heavy_atoms, cutoff=contacts.cutoff)
        analyse = self._analysis(document, keys)

        def prepare(report: Reporter) -> tuple[_Order, list[Path]]:
            found = analyse(report)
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


def _save_diagram(svg: str, path: Path, inputs: list[str], report: Reporter) -> None:
    check_output(path, inputs, overwrite=True)
    is_png = path.suffix.lower() == ".png"
    write_file(path, png_bytes(diagram_image(svg)) if is_png else svg)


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
