"""The Batch workspace's Export menu. It acts on the rows that the filters let through."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from foldlens.base.output import write_file
from foldlens.base.tables import format_row
from foldlens.base.text import counted
from foldlens.batch.folder_export import FolderExport
from foldlens.batch.work import Settings
from foldlens.export.options import BValues, ExportOptions
from foldlens.export.reports import DOMAINS_COLUMNS, classify_columns
from foldlens.inputs.items import Item, protect_items
from foldlens_app.gui.batch.rows import ResultRow, one_for_each_chain
from foldlens_app.gui.batch.table import RowsModel
from foldlens_app.gui.batch.work import export_files
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.widgets import ask_save_path, confirm, show_error
from foldlens_app.gui.common.workspace_parts import ask_folder

_PROBLEMS_QUOTED = 3


class ExportMenu(QMenu):
    reported = Signal(str)

    def __init__(self, parent: QWidget, results: RowsModel) -> None:
        super().__init__(parent)
        self._owner, self._results = parent, results
        self.job = Job(self)
        self.job.failed.connect(partial(show_error, parent))
        self.items: list[Item] = []
        self.settings = Settings()
        self._scope = self.addAction("")
        self._scope.setEnabled(False)
        self.addAction("Table of domains…", self._export_domains)
        self.addAction("Table of chains…", self._export_chains)
        self.addAction("Table of problems…", self._export_problems)
        self.addSeparator()
        for title, extension, per_domain in (
            ("Annotated PDB files…", ".pdb", False),
            ("Annotated mmCIF files…", ".cif", False),
            ("A PDB file for each domain…", ".pdb", True),
            ("An mmCIF file for each domain…", ".cif", True),
            ("FASTA files…", ".fasta", False),
        ):
            self.addAction(title, partial(self._export_files, extension, per_domain))
        self.addSeparator()
        self.convert_plddt = self.addAction("Convert pLDDT to B-factors")
        self.convert_plddt.setCheckable(True)
        self.aboutToShow.connect(self._describe_scope)

    def _describe_scope(self) -> None:
        shown, total = self._results.rowCount(), len(self._results.rows)
        self._scope.setText("Of all rows" if shown == total else f"Of the {shown:,} rows shown")

    def _export_domains(self) -> None:
        header = format_row(classify_columns(len(self.settings.models) - 1))
        self._export_table("domains", header, lambda rows: [row.domain_line for row in rows])

    def _export_chains(self) -> None:
        def lines(rows: list[ResultRow]) -> list[str]:
            return [row.chain_line for row in one_for_each_chain(rows)]

        self._export_table("chains", format_row(DOMAINS_COLUMNS), lines)

    def _export_problems(self) -> None:
        def lines(rows: list[ResultRow]) -> list[str]:
            return [format_row([row.item.file, row.problem]) for row in rows if row.problem]

        self._export_table("problems", format_row(["file", "problem"]), lines)

    def _export_table(
        self, name: str, header: str, lines: Callable[[list[ResultRow]], list[str]]
    ) -> None:
        path = ask_save_path(self._owner, f"Export the {name}", f"{name}.tsv", "Table (*.tsv)")
        rows, items = self._results.shown(), self.items

        def write(path: Path, report: Reporter) -> str:
            protect_items(path, items)
            kept = list(filter(None, lines(rows)))
            write_file(path, header + "".join(kept))
            return f"Wrote {counted(len(kept), 'row')} to {path}."

        if path:
            self.job.start(partial(write, path), self.reported.emit)

    def _export_files(self, extension: str, per_domain: bool) -> None:
        folder = ask_folder(self._owner, "Export to a folder")
        if folder is None or (any(folder.iterdir()) and not self._may_replace_in(folder)):
            return
        converts = self.convert_plddt.isChecked() and extension != ".fasta"
        options = ExportOptions(per_domain, BValues.FROM_PLDDT if converts else BValues.KEEP)
        target, everything = FolderExport(folder, extension, options), self.items
        settings = replace(self.settings, export=target)
        shown: dict[int, set[tuple[str, int]]] = {}
        for row in self._results.shown():
            if not row.problem:
                shown.setdefault(row.number, set()).add((row.chain, row.place))
        by_domain = per_domain or extension == ".fasta"

        def write(report: Reporter) -> tuple[int, list[str]]:
            chosen = [
                replace(everything[number], only=frozenset(shown[number]) if by_domain else None)
                for number in sorted(shown)
            ]
            target.prepare(everything)  # rows that are filtered out are inputs too
            return export_files(chosen, settings, report)

        self.job.start(write, lambda result: self._report_files(folder, *result))

    def _may_replace_in(self, folder: Path) -> bool:
        question = f"{folder} is not empty. Files in it with the same names will be replaced."
        return confirm(self._owner, question, "Export")

    def _report_files(self, folder: Path, written: int, problems: list[str]) -> None:
        self.reported.emit(f"Wrote {counted(written, 'file')} to {folder}.")
        if problems:
            heading = f"{len(problems):,} of the structures could not be exported."
            show_error(self._owner, "\n\n".join([heading, *problems[:_PROBLEMS_QUOTED]]))
