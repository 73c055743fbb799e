"""The Batch workspace's Export menu. It acts on the rows that the filters let through."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from foldlens.base.arrays import Indices
from foldlens.base.output import write_file
from foldlens.base.tables import format_row
from foldlens.base.text import counted
from foldlens.batch.folder_export import FolderExport
from foldlens.batch.table import BatchTable
from foldlens.batch.table_rows import domains_in, headers
from foldlens.export.options import BValues, ExportOptions
from foldlens.inputs.items import Item, protect_items
from foldlens_app.gui.batch.results import Results
from foldlens_app.gui.batch.run import BatchRun
from foldlens_app.gui.batch.work import export_files
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.common.widgets import ask_save_path, confirm, show_error
from foldlens_app.gui.common.workspace_parts import ask_folder

_PROBLEMS_QUOTED = 3


class ExportMenu(QMenu):
    reported = Signal(str)

    def __init__(self, parent: QWidget, run: BatchRun, results: Results) -> None:
        super().__init__(parent)
        self._owner, self._run, self._results = parent, run, results
        self.job = Job(self)
        self.job.failed.connect(partial(show_error, parent))
        self._scope = self.addAction("")
        self._scope.setEnabled(False)
        self.addAction("Table of domains…", partial(self._export_lines, "domains", "domain_line"))
        self.addAction("Table of chains…", partial(self._export_lines, "chains", "chain_line"))
        self.addAction("Table of problems…", self._export_problems)
        self.addAction("The table as it is shown…", self._export_view)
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
        table, rows = self._results.table, self._results.shown_rows()
        domains = counted(int(np.count_nonzero(table["domain"][rows])), "domain")
        self._scope.setText("Of all rows" if len(rows) == len(table) else f"Of the {domains} shown")

    def _export_lines(self, name: str, field: str) -> None:
        table, rows = self._results.table, self._results.shown_rows()
        if field == "chain_line":
            rows = rows[np.sort(np.unique(table.chain_of[rows], return_index=True)[1])]
        header = headers(self._run.settings)[field]
        self._export_table(name, header, lambda: filter(None, table.texts(field, rows)))

    def _export_problems(self) -> None:
        table, rows, items = self._results.table, self._results.shown_rows(), self._run.items

        def lines() -> Iterable[str]:
            for row in rows[table["problem"][rows] > 0].tolist():
                yield format_row([items[int(table["item"][row])].file, table.cell(row, "problem")])

        self._export_table("problems", ["file", "problem"], lines)

    def _export_view(self) -> None:
        table, columns, rows = self._results.as_shown()

        def lines() -> Iterable[str]:
            return (format_row(each.text(table, row) for each in columns) for row in rows.tolist())

        self._export_table("table", [each.title for each in columns], lines)

    def _export_table(
        self, name: str, header: Sequence[str], lines: Callable[[], Iterable[str]]
    ) -> None:
        path = ask_save_path(self._owner, f"Export the {name}", f"{name}.tsv", "Table (*.tsv)")
        items = self._run.items

        def write(path: Path, report: Reporter) -> str:
            protect_items(path, items)
            kept = list(lines())
            write_file(path, format_row(header) + "".join(kept))
            return f"Wrote {counted(len(kept), 'row')} to {path}."

        if path:
            self.job.start(partial(write, path), self.reported.emit)

    def _export_files(self, extension: str, per_domain: bool) -> None:
        folder = ask_folder(self._owner, "Export to a folder")
        if folder is None or (any(folder.iterdir()) and not self._may_replace_in(folder)):
            return
        converts = self.convert_plddt.isChecked() and extension != ".fasta"
        options = ExportOptions(per_domain, BValues.FROM_PLDDT if converts else BValues.KEEP)
        target, everything = FolderExport(folder, extension, options), self._run.items
        settings = replace(self._run.settings, export=target)
        table, rows = self._results.table, self._results.shown_rows()

        def write(report: Reporter) -> tuple[int, list[str]]:
            target.prepare(everything)  # rows that are filtered out are inputs too
            chosen = _items_as_shown(everything, table, rows, per_domain or extension == ".fasta")
            return export_files(chosen, settings, report)

        self.job.start(write, lambda result: self._report_files(folder, *result))

    def _may_replace_in(self, folder: Path) -> bool:
        question = f"{folder} is not empty. Earlier exports with the same names will be replaced."
        return confirm(self._owner, question, "Export")

    def _report_files(self, folder: Path, written: int, problems: list[str]) -> None:
        self.reported.emit(f"Wrote {counted(written, 'file')} to {folder}.")
        if problems:
            heading = f"{len(problems):,} of the structures could not be exported."
            show_error(self._owner, "\n\n".join([heading, *problems[:_PROBLEMS_QUOTED]]))


def _items_as_shown(
    items: Sequence[Item], table: BatchTable, rows: Indices, by_domain: bool
) -> list[Item]:
    """The items of some rows, with the table's domains. By domain, only those rows get files."""
    rows = rows[table["domain" if by_domain else "stored"][rows] > 0]
    shown = defaultdict(set)
    for row in rows.tolist():
        place = int(table.cell(row, "place") or 0)
        shown[int(table["item"][row])].add((table.cell(row, "chain"), place))
    counts = np.bincount(table["item"].astype(np.intp), table["domain"] > 0)
    return [
        replace(
            items[number],
            domains=domains_in(table, number),
            only=frozenset(some) if by_domain and len(some) < counts[number] else None,
        )
        for number, some in sorted(shown.items())
    ]
