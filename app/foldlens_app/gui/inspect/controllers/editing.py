"""The corrections that menus, buttons and keys ask for."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtWidgets import QColorDialog, QInputDialog, QWidget

from foldlens.analysis.copies import on_copy
from foldlens.base.tables import TABLE_SUFFIXES
from foldlens.base.text import counted
from foldlens.domains import edits
from foldlens.domains.chopping import format_chopping, parse_chopping
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.references import read_reference
from foldlens.domains.transfer import Transfer, in_terms_of, transfer
from foldlens.errors import FoldlensError
from foldlens.export.sequences import clipboard_text, fasta, stretches
from foldlens.session import ChainEdits, Decision
from foldlens.structure.confidence import CONFIDENT_PLDDT
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.widgets import ask_open_path
from foldlens_app.gui.inspect.model.documents import ChainWork
from foldlens_app.gui.inspect.model.inspection import Inspection


class Editing(QObject):
    def __init__(self, inspection: Inspection, host: QWidget) -> None:
        super().__init__(inspection)
        self._state, self._host = inspection, host
        self.job = Job(self)
        self.job.failed.connect(inspection.warn)

    def assign_selection(self, domain: int) -> None:
        """Only its part in the shown chain: a domain never spans two."""
        name = "Unassign Residues" if domain == UNASSIGNED else "Assign Residues"
        rows = self._state.selected_rows
        self._state.edit(name, lambda partition: edits.assign(partition, rows, domain))
        self._state.select([])
        if len(rows):
            self._state.choose(int(self._state.settled.domain_of[rows[0]]))

    def cut_at_selection(self) -> None:
        row = int(self._state.selected_rows[0])
        self._state.edit("Cut Domain", lambda partition: edits.cut_before(partition, row))

    def merge_with(self, other: int) -> None:
        pair = (self._state.domain, other)
        self._state.edit("Merge Domains", lambda partition: edits.merge(partition, pair))

    def remove_domain(self) -> None:
        rows = self._state.domain_rows
        self._state.edit("Remove Domain", lambda old: edits.assign(old, rows, UNASSIGNED))

    def rename(self, domain: int, title: str) -> None:
        self._state.edit("Rename Domain", lambda partition: edits.rename(partition, domain, title))

    def recolour(self, colour: str) -> None:
        colours = {self._state.domain: colour}
        self._state.edit("Colour Domain", lambda partition: edits.recolour(partition, colours))

    def ask_for_colour(self) -> None:
        state, chosen = self._state, (self._state.work, self._state.domain)
        colour = QColorDialog.getColor(QColor(state.colours[state.domain]), self._host, "Colour")
        if colour.isValid() and chosen == (state.work, state.domain):
            self.recolour(colour.name())

    def type_chopping(self, text: str) -> None:
        """FoldlensError says what is wrong with the text."""
        if work := self._state.work:
            typed = parse_chopping(text, work.chain)
            if not np.array_equal(typed.domain_of, self._state.settled.domain_of):
                self._state.edit("Type Boundaries", lambda old: edits.inherit_titles(typed, old))

    def trim(self) -> None:
        work = self._state.work
        if work is None or work.chain.plddt is None:
            return
        prompt = "Take residues out of their domains where pLDDT is below:"
        least, accepted = QInputDialog.getInt(
            self._host, "Trim by pLDDT", prompt, CONFIDENT_PLDDT, 0, 100, 5
        )
        if accepted and work is self._state.work:
            rows = (work.chain.plddt < least) & (work.partition.domain_of != UNASSIGNED)
            self._state.edit("Trim by pLDDT", lambda old: edits.assign(old, rows, UNASSIGNED))
            self._state.tell(f"Trimmed {counted(int(rows.sum()), 'residue')}.")

    def copy_sequence(self) -> None:
        """The selection's, or else the chosen domain's. Several stretches make FASTA records."""
        state, document = self._state, self._state.document
        sites = state.selection if len(state.selection) else state.sites_of(state.domain_rows)
        if document is None or not len(sites):
            return
        chains = {
            f"{document.structure.stem}_{key}": stretches(
                work.chain, work.partition, rows, work.gaps
            )
            for key, work in document.works.items()
            if len(rows := work.rows_among(sites))
        }
        write = clipboard_text if len(chains) == 1 else fasta
        QGuiApplication.clipboard().setText("".join(write(*each) for each in chains.items()))
        parts = [part for each in chains.values() for part in each]
        remark = f"Copied {counted(sum(len(part.sequence) for part in parts), 'residue')}"
        remark += f" as {len(parts)} FASTA records" if len(parts) > 1 else ""
        if filled := sum(part.filled for part in parts):
            remark += f", including {filled} of loops with no coordinates or no domain"
        state.tell(f"{remark}.")

    def copies_out_of_step(self) -> dict[ChainWork, Partition]:
        """The shown chain's domains on each of its copies that has others."""
        document, work = self._state.document, self._state.work
        if document is None or work is None or work.decision is None:
            return {}
        carried = {
            each: on_copy(work.partition, work.chain, each.chain)
            for each in document.copies(work)
            if each.decision is not None
        }
        return {each: new for each, new in carried.items() if new and new != each.partition}

    def apply_to_copies(self) -> None:
        changes = {each: _by_hand(each, new) for each, new in self.copies_out_of_step().items()}
        self._state.apply("Apply to Copies", changes)
        self._state.tell(f"Gave these domains to {counted(len(changes), 'other chain')}.")

    def copy_to(self, target: ChainWork) -> None:
        """Carry the domains over by alignment, and go to the chain that got them."""
        source, partition = self._state.work, self._state.settled
        if source is None:
            return

        def take(carried: Transfer) -> None:
            if document := self._state.document_of(target):
                self._state.apply("Copy Domains", {target: _by_hand(target, carried.partition)})
                self._state.show(document, target.chain.key)
                self._state.tell(
                    f"Copied by aligning {counted(carried.aligned, 'residue')} in "
                    f"{'structure' if carried.by_structure else 'sequence'}, "
                    f"{carried.identity:.0%} identical."
                )

        self.job.start(lambda report: transfer(partition, source.chain, target.chain), take)

    def compare_with(self, reference: Partition | None, work: ChainWork | None = None) -> None:
        if (work := work or self._state.work) and reference != work.reference:
            self._state.apply("Compare", {work: replace(work.edits, reference=reference)})

    def type_reference(self) -> None:
        work = self._state.work
        if work is None:
            return
        text = format_chopping(work.reference, work.chain) if work.reference else ""
        prompt = "The reference domains, such as 1-80_200-250,81-199:"
        text, accepted = QInputDialog.getText(self._host, "Compare", prompt, text=text)
        if accepted:
            try:
                self.compare_with(parse_chopping(text, work.chain) if text.strip() else None, work)
            except FoldlensError as error:
                self._state.warn(str(error))

    def load_reference(self) -> None:
        tables = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
        filters = f"Tables with a chopping column ({tables});;Annotated structures (*)"
        path = ask_open_path(self._host, "Load reference domains", filters)
        document, work = self._state.document, self._state.work
        if path and document and work:
            structure = document.structure
            self.job.start(
                lambda report: read_reference(path, structure, work.chain),
                lambda reference: self.compare_with(reference, work),
            )

    def adopt_reference(self) -> None:
        if self._state.work and (reference := self._state.work.reference) is not None:
            self._state.edit("Use Reference", lambda partition: reference)

    def select_differences(self) -> None:
        if (work := self._state.work) and work.reference is not None:
            differs = in_terms_of(work.reference, work.partition) != work.partition.domain_of
            self._state.select(self._state.sites_of(np.flatnonzero(differs)))


def _by_hand(work: ChainWork, partition: Partition) -> ChainEdits:
    return replace(work.edits, decision=Decision.by_hand(partition))
