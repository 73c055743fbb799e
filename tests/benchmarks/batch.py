"""Batches: time, speed-up and memory on the corpus, and a very long table.

python tests/benchmarks/batch.py corpus CORPUS [--files N] [--one-in N]
python tests/benchmarks/batch.py table

`corpus` runs `foldlens classify FOLDER -o FILE` as a user would, and needs two idle cores. Linux.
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
    peaks: list[float]
    """MB, for the command itself and then for each process that it started."""

    def __str__(self):
        workers = max(self.peaks[1:], default=0)
        return (
            f"{self.files:,} files in {self.seconds:.1f} s; peak memory {sum(self.peaks):.0f} MB "
            f"(the command {self.peaks[0]:.0f}, its largest worker {workers:.0f})"
        )


def evenly(files, count):
    count = min(count, len(files))
    return [files[index * len(files) // count] for index in range(count)]


def classify(files, cores):
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch, "in"), Path(scratch, "out.tsv")
        folder.mkdir()
        for file in files:
            (folder / file.name).symlink_to(file.resolve())
        allowed = sorted(os.sched_getaffinity(0))[:cores]
        start, peaks = time.perf_counter(), {}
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
    return Run(len(files), seconds, list(peaks.values()))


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
    """How long the window's thread is held by each thing done to a table of 100,000 rows."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    import random

    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication

    from foldlens.inputs.items import Item
    from foldlens_app.gui import startup
    from foldlens_app.gui.batch.results import Results
    from foldlens_app.gui.batch.rows import LEVELS, Filter, Row
    from foldlens_app.gui.batch.table import COLUMNS
    from foldlens_app.gui.common import theme

    application, chance = QApplication([]), random.Random(0)
    startup.prepare_application(application)
    theme.apply("Light")
    results = Results()
    results.resize(1366, 700)
    results.show()

    def row(number):
        file = f"AF-Q{number // 3:06d}-F1-model_v4.pdb.gz"
        code = ".".join(str(chance.randint(1, most)) for most in (4, 5, 10, 20))
        first = chance.randint(1, 900)
        return Row(
            *(number // 3, Item(file), file, f"{file} {code} a fold's name ".lower()),
            *("", "A", f"D{number % 3 + 1}", 3, chance.randint(40, 400)),
            *(f"{first}-{first + chance.randint(40, 400)}", first, chance.random()),
            *((code, code, ""), (chance.random(), chance.random(), None)),
        )

    def held(title, action):
        start = time.process_time()
        action()
        results.table.viewport().repaint()
        print(f"{title}: {1e3 * (time.process_time() - start):.0f} ms")

    model, rows = results.model, list(map(row, range(TABLE_ROWS)))
    results.add(rows[:-100], {})
    application.processEvents()
    held("Adding 100 rows", lambda: results.add(rows[-100:], {}))
    held("Scrolling to the end", results.table.scrollToBottom)
    held("Redrawing the charts", results.summary.refresh)
    for place, column in enumerate(COLUMNS[:8]):
        held(f"Sorting by {column.title}", lambda at=place: model.sort(at, Qt.DescendingOrder))
    held("Filtering by text", lambda: model.set_filter(Filter("q01")))
    held("Filtering by class", lambda: model.set_filter(Filter(group=(LEVELS[1], "3.4"))))
    held("Removing the filter", lambda: model.set_filter(Filter()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("table").set_defaults(run=table)
    options = commands.add_parser("corpus")
    options.set_defaults(run=corpus)
    options.add_argument("corpus", type=Path)
    options.add_argument("--files", type=int, help="only this many chains (default: all)")
    options.add_argument("--one-in", type=int, default=6, help="the share also run on one core")
    args = parser.parse_args()
    args.run(args)
