"""Saving what is superposed: coordinates, alignment and table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from foldlens.base.text import file_word
from foldlens.export import comparison as exports
from foldlens_app.gui.common.jobs import Job
from foldlens_app.gui.common.widgets import ask_save_path
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.matches import Matches

_COORDINATES = "mmCIF (*.cif);;PDB (*.pdb)"
_FASTA = "Aligned FASTA (*.fasta)"


class MatchExport(QObject):
    """The save dialog asks before it replaces a file, which is the user's word to overwrite."""

    def __init__(self, state: Inspection, matches: Matches, host: QWidget) -> None:
        super().__init__(state)
        self._state, self._matches, self._host = state, matches, host
        self.job = Job(self)
        self.job.failed.connect(state.warn)

    def coordinates(self) -> None:
        evidence, comparison = self._matches.evidence, self._matches.comparison
        if comparison is not None:
            source, motion, part = comparison.target, comparison.motion, None
        elif evidence and (found := evidence.found) and evidence.fit:
            source = found.structure or exports.trace_structure(found.domain, evidence.hit.name)
            motion, part = evidence.fit.motion, found.domain if found.structure else None
        else:
            return
        assert self._state.document is not None
        query = self._state.document.structure
        write = partial(exports.export_superposed, source, motion, query, overwrite=True, part=part)
        self._save("superposed coordinates", ".cif", _COORDINATES, write)

    def alignment(self) -> None:
        evidence, comparison = self._matches.evidence, self._matches.comparison
        if comparison is not None:
            filters = f"{_FASTA};;Paired residues and their deviations (*.tsv)"
            write = partial(exports.export_alignment, comparison, overwrite=True)
            self._save("alignment", ".fasta", filters, write)
        elif evidence and evidence.alignment and self._state.document:
            (pairs, sequence), query = evidence.alignment, self._state.document.structure
            own = (
                f"{query.stem}_{evidence.domain.key}_{self._state.settled.name(self._state.domain)}"
            )
            titles, sequences = (own, evidence.hit.name), (evidence.domain.sequence, sequence)
            write = partial(exports.export_pair, titles, sequences, pairs, query, overwrite=True)
            self._save("alignment", ".fasta", _FASTA, write)

    def table(self) -> None:
        if (comparison := self._matches.comparison) is not None:
            write = partial(exports.export_table, comparison, overwrite=True)
            self._save("table", ".tsv", "Table (*.tsv)", write)

    def _save(self, what: str, ending: str, filters: str, write: Callable[[Path], None]) -> None:
        document, match = self._state.document, self._state.match
        assert document is not None and match is not None
        name = file_word(f"{match.name}_on_{document.structure.stem}") + ending
        if path := ask_save_path(self._host, f"Export the {what}", name, filters):
            self.job.start(lambda report: write(path), lambda _: self._state.tell(f"Saved {path}."))
