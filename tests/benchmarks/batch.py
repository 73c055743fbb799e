"""Batches: time, speed-up and memory on the corpus, and a very long table.

python tests/benchmarks/batch.py corpus CORPUS [--files N] [--one-in N]
python tests/benchmarks/batch.py table BATCH

`corpus` runs `foldlens classify FOLDER -o FILE` as a user would. Its wall times need two idle
cores. Linux.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from processes import FOLDLENS, descendants

SMALL_RUN = 1_000
TABLE_ROWS = 100_000


@dataclass(frozen=True)
class Run:
    files: int
    seconds: float
    cpu_seconds: float
    peaks: list[float]
    """MB, for the command itself and then for each process that it started."""

    def __str__(self):
        workers = max(self.peaks[1:], default=0)
        return (
            f"{self.files:,} files in {self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU; "
            f"peak memory {sum(self.peaks):.0f} MB "
            f"(the command {self.peaks[0]:.0f}, its largest worker {workers:.0f})"
        )


def evenly(files, count):
    count = min(count, len(files))
    return [files[index * len(files) // count] for index in range(count)]


def children_cpu():
    return os.times().children_user + os.times().children_system


def classify(files, cores):
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch, "in"), Path(scratch, "out.tsv")
        folder.mkdir()
        for file in files:
            (folder / file.name).symlink_to(file.resolve())
        allowed = sorted(os.sched_getaffinity(0))[:cores]
        start, cpu, peaks = time.perf_counter(), children_cpu(), {}
        process = subprocess.Popen(
            [*FOLDLENS, "classify", folder, "--jobs", str(cores), "-o", output],
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        while process.returncode is None:
            for pid in (process.pid, *descendants(process.pid)):
                with suppress(OSError, IndexError):
                    status = Path(f"/proc/{pid}/status").read_text()
                    peaks[pid] = int(status.split("VmHWM:")[1].split()[0]) / 1024
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
        seconds = time.perf_counter() - start
        with output.open() as table:
            classified = {row["file"] for row in csv.DictReader(table, delimiter="\t")}
    print(f"  (exit status {process.returncode}; {len(classified):,} files have a domain)")
    return Run(len(files), seconds, children_cpu() - cpu, list(peaks.values()))


def corpus(args):
    files = sorted((args.corpus / "structures").iterdir())
    files = evenly(files, args.files or len(files))
    whole = classify(files, cores=2)
    print(f"Two cores: {whole}")
    print(f"Two cores: {classify(evenly(files, min(SMALL_RUN, len(files) // 4)), cores=2)}")
    subset = files[:: args.one_in]
    one, two = classify(subset, cores=1), classify(subset, cores=2)
    print(f"One file in {args.one_in}, on one core: {one}\nThe same on two cores: {two}")
    print(f"Speed-up on those files, start-up included: {one.seconds / two.seconds:.2f}")
    start_up = classify(subset[:1], cores=1).seconds
    projected = start_up + (one.seconds - start_up) * len(files) / len(subset)
    print(
        f"One core for all files, projected from those: {projected:.0f} s, a speed-up of "
        f"{projected / whole.seconds:.2f}"
    )


def table(args):
    """How long the window's thread is held by each thing that one does with 100,000 rows."""
    import numpy as np
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication

    from foldlens.batch.saved import SavedBatch, open_batch, save_batch
    from foldlens.batch.table import BatchTable, NewRows
    from foldlens_app.gui import startup
    from foldlens_app.gui.batch.results import Results, View
    from foldlens_app.gui.common import theme

    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    startup.prepare_application(application := QApplication([]))
    theme.apply("Light")
    results, seed = Results(), open_batch(args.batch)
    results.resize(1366, 700)
    results.show()

    def copy(number):
        """Of the saved batch's rows, as other files with other ranges."""
        rows = [
            {x: seed.table.cell(at, x) for x in seed.table.columns} for at in range(len(seed.table))
        ]
        for row in rows:
            row["item"] += number * len(seed.items)
            for name in ("file", "chopping", "protein", "domain_line"):
                row[name] = row[name] and f"{row[name]}{number}"
        rows = [{name: value for name, value in row.items() if value is not None} for row in rows]
        return NewRows(rows, seed.table.names, list(seed.table.shapes))

    def held(title, action, *arguments):
        start = time.thread_time()
        action(*arguments)
        results.repaint()
        print(f"{title}: {1e3 * (time.thread_time() - start):.0f} ms")

    def awaited(title, derived):
        start = time.process_time()
        while derived.job.busy:
            time.sleep(0.05)
            application.processEvents()
        print(f"{title}, in the background: {time.process_time() - start:.1f} s")

    def type_in(text):
        results.filters.search.setText(text)
        results.filters._read()

    copies, rows = TABLE_ROWS // len(seed.table) + 1, BatchTable()
    for number in range(copies - 1):
        rows = rows.with_rows(copy(number))
    results.show_table(rows)
    application.processEvents()
    last = copy(copies - 1)
    held(f"Adding {len(last.rows)} rows", lambda: results.show_table(rows.with_rows(last)))
    print(f"{len(results.table):,} rows")
    held("Scrolling to the end", results.domains.scrollToBottom)
    held("Redrawing the charts", results.summary.refresh)
    header = results.domains.horizontalHeader()
    for at in (at for at in range(header.count()) if not header.isSectionHidden(at)):
        title = results.domains.model().headerData(at, Qt.Horizontal)
        held(f"Sorting by {title}", header.setSortIndicator, at, Qt.DescendingOrder)
    results.domains.unsort()
    for text in ("kinase", "q9", "no confident", "120", "plddt>80", "has:sh2 has:kinase", ""):
        held(f"Filtering by {text!r}", type_in, text)
    held("Showing proteins", results.turn_to, View.PROTEINS)
    held("Grouping them", results.grouped.setChecked, True)
    held("Asking what is new", results.turn_to, View.NEW)
    awaited("What is new", results.new)
    held("Showing it", results.turn_to, View.NEW)
    held("Finding similar", results.find_similar, int(np.argmax(results.table.entries)))
    awaited("Similar domains", results.similar)
    held("Back to every row", results.filters.buttons["similar"].click)
    results.side.setCurrentWidget(results.map)
    awaited("The map", results.places)
    held("Drawing it", results.map._draw)
    held("Choosing a row beside it", results.domains.selectRow, 5)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "x.flbatch")
        batch = SavedBatch(list(seed.items) * copies, 0, seed.settings, results.table)
        held("Saving (in the background)", save_batch, path, batch)
        held("Reopening", lambda: results.show_table(open_batch(path).table))
        print(f"{path.stat().st_size / 1e6:.0f} MB")
    results.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    options = commands.add_parser("table")
    options.set_defaults(run=table)
    options.add_argument("batch", type=Path, help="a saved batch, whose rows are copied")
    options = commands.add_parser("corpus")
    options.set_defaults(run=corpus)
    options.add_argument("corpus", type=Path)
    options.add_argument("--files", type=int, help="only this many chains (default: all)")
    options.add_argument("--one-in", type=int, default=6, help="the share also run on one core")
    args = parser.parse_args()
    args.run(args)
