"""Making, changing, measuring and exporting constructs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from foldlens.analysis.construct_design import Designer
from foldlens.analysis.constructs import Construct, added
from foldlens.base.text import counted
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.widgets import ask_save_path
from foldlens_app.gui.inspect.controllers.exporting import Exporting
from foldlens_app.gui.inspect.model.documents import ChainWork
from foldlens_app.gui.inspect.model.inspection import Inspection

if TYPE_CHECKING:
    from foldlens.analysis.construct_facts import ConstructFacts


class Listed(NamedTuple):
    work: ChainWork
    construct: Construct


class Constructing(QObject):
    measured = Signal()
    made = Signal(object)
    """The Listed that has just been made or changed."""

    def __init__(self, inspection: Inspection, exporting: Exporting, host: QWidget) -> None:
        super().__init__(host)
        self._state, self._exporting, self._host = inspection, exporting, host
        self._designers: dict[ChainWork, Designer] = {}
        self.facts: dict[Listed, ConstructFacts] = {}
        self.measuring = Job(self)
        self.measuring.failed.connect(inspection.warn)
        inspection.structure_changed.connect(self._designers.clear)
        inspection.domains_changed.connect(self._measure)

    @property
    def listed(self) -> list[Listed]:
        """Those of every chain of the structure on show."""
        works = self._state.document.works.values() if self._state.document else ()
        return [Listed(work, each) for work in works for each in work.edits.constructs]

    def designer(self, work: ChainWork) -> Designer:
        return self._designers.setdefault(work, Designer(work.chain))

    def add_from_domains(self, *groups: Sequence[int]) -> None:
        """A construct for each group of the shown chain's domains."""
        if work := self._state.work:
            make = self.designer(work).from_domains
            self._add("New Construct", work, [make(work.partition, each) for each in groups])
            self._state.tell(
                "The ends are suggested: they leave disorder out and cut no helix or strand."
            )

    def add_from_selection(self) -> None:
        if (work := self._state.work) and len(rows := self._state.selected_rows):
            self._add("New Construct", work, [self.designer(work).from_rows("", rows)])

    def add_from_text(self, text: str) -> None:
        if work := self._state.work:
            self._add("New Construct", work, [self.designer(work).from_text("", text)])

    def add_series(self, listed: Listed) -> None:
        work, construct = listed
        ends = {replace(each, name="") for each in work.edits.constructs}
        series = self.designer(work).series(construct)
        series = [each for each in series if replace(each, name="") not in ends]
        self._add("Add a Series", work, series)
        self.made.emit(listed)
        self._state.tell(f"Added {counted(len(series), 'construct')} around {construct.name}.")

    def suggest_ends(self, listed: Listed) -> None:
        designer = self.designer(listed.work)
        suggested = designer.suggest(listed.construct)
        self._change("Suggest Ends", listed, suggested)
        kept = "keeps its ends," if suggested == listed.construct else "now runs"
        self._state.tell(f"{suggested.name} {kept} {designer.span(suggested)}.")

    def type_range(self, listed: Listed, text: str) -> None:
        typed = self.designer(listed.work).from_text(listed.construct.name, text)
        self._change("Change Construct", listed, typed)

    def take_selection(self, listed: Listed) -> None:
        rows = listed.work.rows_among(self._state.selection)
        chosen = self.designer(listed.work).from_rows(listed.construct.name, rows)
        self._change("Change Construct", listed, chosen)

    def rename(self, listed: Listed, name: str) -> None:
        if name.strip():
            others = [each for each in listed.work.edits.constructs if each != listed.construct]
            renamed = added(others, [replace(listed.construct, name=name)])[-1]
            self._change("Rename Construct", listed, renamed)

    def remove(self, chosen: Sequence[Listed]) -> None:
        changes = {}
        for work in {each.work for each in chosen}:
            kept = tuple(x for x in work.edits.constructs if Listed(work, x) not in chosen)
            changes[work] = replace(work.edits, constructs=kept)
        self._state.apply("Remove Construct", changes)

    def copy(self, listed: Listed) -> None:
        sequence = self.designer(listed.work).sequence(listed.construct)
        QGuiApplication.clipboard().setText(sequence)
        self._state.tell(
            f"Copied the {counted(len(sequence), 'residue')} of {listed.construct.name}."
        )

    def ask_to_export(self, extension: str, description: str) -> None:
        if (document := self._state.document) and self._exporting.is_free():
            name = f"{document.structure.stem}_constructs{extension}"
            filters = f"{description} (*{extension})"
            if path := ask_save_path(self._host, "Export the constructs", name, filters):
                self._export(path, document.structure.path)

    def _export(self, path: Path, file: str) -> None:
        """The user has agreed to replace `path`."""
        listed = self.listed

        def write(report: Reporter) -> None:
            from foldlens.export.constructs import export_constructs

            export_constructs(list(self._facts_of(listed, file, report).values()), path, True)

        done = f"Exported {counted(len(listed), 'construct')} to {path}"
        self._exporting.job.start(write, lambda _: self._state.tell(done))

    def _add(self, step: str, work: ChainWork, new: list[Construct]) -> None:
        if new:
            constructs = added(work.edits.constructs, new)
            self._put(step, work, constructs, constructs[-len(new)])

    def _change(self, step: str, listed: Listed, new: Construct) -> None:
        work, old = listed
        if new != old:
            self._put(step, work, [new if x == old else x for x in work.edits.constructs], new)

    def _put(
        self, step: str, work: ChainWork, constructs: Iterable[Construct], shown: Construct
    ) -> None:
        self._state.apply(step, {work: replace(work.edits, constructs=tuple(constructs))})
        self.made.emit(Listed(work, shown))

    def _measure(self) -> None:
        listed, document = self.listed, self._state.document
        self.facts = {each: self.facts[each] for each in listed if each in self.facts}
        if document is None or len(self.facts) == len(listed):
            self.measuring.cancel()
            return

        def take(facts: dict[Listed, ConstructFacts]) -> None:
            self.facts = facts
            self.measured.emit()

        file = document.structure.path
        self.measuring.start(lambda report: self._facts_of(listed, file, report), take)

    def _facts_of(
        self, listed: list[Listed], file: str, report: Reporter
    ) -> dict[Listed, ConstructFacts]:
        from foldlens.analysis.construct_facts import construct_facts  # Biopython is slow to import

        known, found = self.facts, {}
        designers = {each.work: Designer(each.work.chain) for each in listed}
        for done, each in enumerate(listed):
            report(done, len(listed))
            found[each] = known.get(each) or construct_facts(
                designers[each.work], each.construct, file
            )
        return found
