"""The corrections that menus, buttons and keys ask for."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QInputDialog, QWidget

from foldlens.base.text import counted
from foldlens.domains import edits
from foldlens.domains.chopping import format_chopping, parse_chopping
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.transfer import Transfer, in_terms_of, transfer
from foldlens.errors import FoldlensError
from foldlens.session import Decision
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.widgets import ask_open_path
from foldlens_app.gui.inspect.controllers.references import TABLE_SUFFIXES, read_reference
from foldlens_app.gui.inspect.gaps import filled_sequence
from foldlens_app.gui.inspect.model.colouring import CONFIDENT_PLDDT
from foldlens_app.gui.inspect.model.documents import ChainWork, Document
from foldlens_app.gui.inspect.model.inspection import Inspection


class Editor(QObject):
    rename_requested = Signal()

    def __init__(self, inspection: Inspection, window: QWidget) -> None:
        super().__init__(inspection)
        self._state, self._window = inspection, window
        self.job = Job(self)
        self.job.failed.connect(inspection.warned)
        inspection.chain_changed.connect(self.job.cancel)

    def assign_selection(self, domain: int) -> None:
        name = "Unassign Residues" if domain == UNASSIGNED else "Assign Residues"
        rows = self._state.selection
        self._edit(name, lambda partition: edits.assign(partition, rows, domain))
        self._state.select([])
        if len(rows):
            self._state.choose(int(self._state.settled.domain_of[rows[0]]))

    def cut_at_selection(self) -> None:
        row = int(self._state.selection[0])
        self._edit("Cut Domain", lambda partition: edits.cut_before(partition, row))

    def merge_with(self, other: int) -> None:
        pair = (self._state.domain, other)
        self._edit("Merge Domains", lambda partition: edits.merge(partition, pair))

    def remove_domain(self) -> None:
        rows = self._state.domain_rows
        self._edit("Remove Domain", lambda partition: edits.assign(partition, rows, UNASSIGNED))

    def select_domain(self) -> None:
        self._state.select(self._state.domain_rows)

    def rename(self, domain: int, title: str) -> None:
        self._edit("Rename Domain", lambda partition: edits.rename(partition, domain, title))

    def type_chopping(self, text: str) -> None:
        """FoldlensError says what is wrong with the text."""
        if work := self._state.work:
            typed = parse_chopping(text, work.chain)
            if not np.array_equal(typed.domain_of, self._state.settled.domain_of):
                self._edit("Type Boundaries", lambda old: edits.inherit_titles(typed, old))

    def trim(self) -> None:
        work = self._state.work
        if work is None or work.chain.plddt is None:
            return
        least, accepted = QInputDialog.getInt(
            self._window,
            "Trim by pLDDT",
            "Take residues out of their domains where pLDDT is below:",
            CONFIDENT_PLDDT,
            0,
            100,
            5,
        )
        if accepted and work is self._state.work:
            rows = (work.chain.plddt < least) & (self._state.settled.domain_of != UNASSIGNED)
            self._edit("Trim by pLDDT", lambda partition: edits.assign(partition, rows, UNASSIGNED))
            self._state.told.emit(f"Trimmed {counted(int(rows.sum()), 'residue')}.")

    def copy_sequence(self) -> None:
        """The selection's, or else the chosen domain's."""
        state = self._state
        rows = state.selection if len(state.selection) else state.domain_rows
        if state.work is None or not len(rows):
            return
        sequence, unknown = filled_sequence(state.work.chain, rows, state.work.gaps)
        QGuiApplication.clipboard().setText(sequence)
        remark = f"Copied the sequence of {counted(len(sequence), 'residue')}"
        if len(sequence) > len(rows):
            remark += f", including {len(sequence) - len(rows)} with no coordinates"
        elif unknown:
            remark += f". It lacks {unknown} that the file does not name"
        state.told.emit(f"{remark}.")

    def type_reference(self) -> None:
        work = self._state.work
        if work is None:
            return
        text = format_chopping(work.reference, work.chain) if work.reference else ""
        prompt = "The reference domains, such as 1-80_200-250,81-199:"
        text, accepted = QInputDialog.getText(self._window, "Compare", prompt, text=text)
        if accepted and work is self._state.work:
            try:
                self._state.compare_with(parse_chopping(text, work.chain) if text.strip() else None)
            except FoldlensError as error:
                self._state.warned.emit(str(error))

    def load_reference(self) -> None:
        tables = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
        filters = f"Tables with a chopping column ({tables});;Annotated structures (*)"
        path = ask_open_path(self._window, "Load reference domains", filters)
        document, work = self._state.document, self._state.work
        if path and document and work:
            structure = document.structure
            self.job.start(
                lambda report: read_reference(path, structure, work.chain), self._state.compare_with
            )

    def adopt_reference(self) -> None:
        if self._state.work and (reference := self._state.work.reference) is not None:
            self._edit("Use Reference", lambda partition: reference)

    def select_differences(self) -> None:
        if self._state.work and (reference := self._state.work.reference) is not None:
            partition = self._state.settled
            differs = in_terms_of(reference, partition) != partition.domain_of
            self._state.select(np.flatnonzero(differs))

    def copy_to(self, document: Document, target: ChainWork) -> None:
        """Carry the domains over by sequence alignment, and go to the chain that got them."""
        source, partition = self._state.work, self._state.settled
        if source is None:
            return

        def take(carried: Transfer) -> None:
            if document not in self._state.documents or target not in document.works.values():
                return
            target.history.push("Copy Domains", Decision.by_hand(carried.partition))
            target.outdated = False
            self._state.show(document, target.chain.key)
            self._state.edited.emit()
            self._state.told.emit(
                f"Copied by aligning {counted(carried.aligned, 'residue')}, "
                f"{carried.identity:.0%} identical."
            )

        self.job.start(lambda report: transfer(partition, source.chain, target.chain), take)

    def _edit(self, name: str, change: Callable[[Partition], Partition]) -> None:
        before = self._state.settled
        try:
            after = change(before)
        except FoldlensError as error:
            self._state.warned.emit(str(error))
            self._state.announce_domains()
            return
        decision = self._state.decision
        if after == before:
            self._state.announce_domains()
        elif decision is not None and np.array_equal(after.domain_of, before.domain_of):
            self._state.decide(name, decision.renamed(after))
        else:
            self._state.decide(name, Decision.by_hand(after))
