"""Time the window on structure files: python tests/benchmarks/window.py [OPTION] [FILE ...]

Each file gets a fresh process with empty settings and caches, off screen unless QT_QPA_PLATFORM
says otherwise. Times are wall-clock milliseconds:

launch     from starting Python to the window's first paint
ready      from starting Python to the views and models being loaded behind it
open       from asking for the file to every domain of every chain classified, and drawn in 3D
edit       from moving a boundary to new probabilities for every domain (the median of several)
edit_cpu   the processor time of the window's thread and its jobs in that while
verdict_cpu  the same until the library has also tried other cuts, and SCOPe's units
stall      the longest that the event loop was held up, from opening to the last edit and view
stall_cpu  the most processor time that the window's own thread spent in one such hold-up
stall_held the longest hold-up, less the time that the thread was ready but had no core, and at most
           the process's processor time meanwhile: it counts waits for the interpreter, and leaves
           out most of what other programs on the machine add

It needs Linux.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

COLUMNS = (
    "residues",
    "chains",
    "launch",
    "ready",
    "open",
    "edit",
    "edit_cpu",
    "verdict_cpu",
    "stall",
    "stall_cpu",
    "stall_held",
)
EDITS = 7
PATIENCE_S = 300


def time_window(path, *options):
    """The figures in COLUMNS for one structure file."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        folders = {f"XDG_{kind}_HOME": home for kind in ("CACHE", "CONFIG", "DATA", "STATE")}
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, **folders}
        environment.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the foldlens command does
        command = [sys.executable, __file__, "--started", repr(time.time()), str(path), *options]
        output = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output.splitlines()[-1])


class Stalls:
    """A timer that should tick every few milliseconds, and how late it has been."""

    def __init__(self, timer):
        self.wall = self.cpu = self.held = 0.0
        self._schedule = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        self._last = self._clocks()
        timer.timeout.connect(self._tick)
        timer.start(4)

    def _clocks(self):
        queued = int(os.pread(self._schedule, 99, 0).split()[1]) / 1e9
        return time.perf_counter(), time.thread_time(), time.process_time(), queued

    def _tick(self):
        before, self._last = self._last, self._clocks()
        wall, cpu, process, queued = (b - a for a, b in zip(before, self._last, strict=True))
        self.wall, self.cpu = max(self.wall, wall), max(self.cpu, cpu)
        self.held = max(self.held, min(wall - queued, process))


def measure(path, started, open_only=False):
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from foldlens_app.gui import startup
    from foldlens_app.gui.common import jobs
    from foldlens_app.gui.window import MainWindow

    def until(condition):
        loop, poll, deadline = QEventLoop(), QTimer(interval=2), time.time() + PATIENCE_S
        poll.timeout.connect(lambda: (condition() or time.time() > deadline) and loop.quit())
        poll.start()
        loop.exec()
        assert condition(), "the window never got there"

    def rest(seconds):
        until(lambda: not inspect.busy)
        end = time.time() + seconds
        until(lambda: time.time() > end)

    def classified():
        return state.decision and not (
            inspect.analysing.opening.busy or inspect.analysing.classifying.busy
        )

    startup.prepare_process()
    application = QApplication([])
    startup.prepare_application(application)
    window = MainWindow()
    window.show()
    until(lambda: window.windowHandle().isExposed())
    seconds = {"launch": time.time() - started}
    inspect, state = window.inspect, window.inspect.state
    inspect.start()
    until(lambda: not inspect.busy and inspect.panels.structure.viewer.is_up_to_date)
    seconds["ready"] = time.time() - started
    rest(1)

    panels, ticker = inspect.panels, QTimer()
    stalls, coloured = Stalls(ticker), []
    panels.structure.viewer.drawn.connect(lambda: state.decision and coloured.append(True))
    began = time.time()
    window.open([path])
    until(lambda: inspect.notices.sentences or (classified() and coloured))
    seconds["open"] = time.time() - began
    assert not inspect.notices.sentences, inspect.notices.sentences
    steps = (
        panels.domains.more.click,
        inspect.commands["focus"].trigger,
        inspect.commands["reset"].trigger,
        inspect.commands["previous"].trigger,
        inspect.commands["network"].trigger,
        lambda: state.restyle(colouring="Class"),
        *(partial(panels.contacts.tabs.setCurrentIndex, tab) for tab in range(1, 3)),
        lambda: state.select(range(len(state.partition) // 2)),
        lambda: state.point_at(0),
        lambda: panels.sequence.track.zoom(10),
    )
    rest(1)
    if not open_only:
        edits = zip(*time_edits(state, classified, until, rest), strict=True)
        seconds["edit"], seconds["edit_cpu"], seconds["verdict_cpu"] = map(statistics.median, edits)
        for step in steps:
            step()
            rest(0.2)
    seconds |= {"stall": stalls.wall, "stall_cpu": stalls.cpu, "stall_held": stalls.held}
    sizes = {"residues": len(state.document.ca), "chains": len(state.document.works)}
    inspect.shutdown()
    jobs.wait_for_stragglers(1000 * PATIENCE_S)
    return sizes | {name: round(1000 * value) for name, value in seconds.items()}


def time_edits(state, classified, until, rest):
    """Each moves a boundary a residue further, so that no answer comes from the cache.

    It is one between two domains if there is such, so that both are classified again.
    """
    from foldlens.domains import edits
    from foldlens.session import Decision
    from foldlens_app.gui.common import jobs

    ended, clocks, marks, run = [], set(), [], jobs._Worker.run

    def timed(worker):
        clocks.add(clock := time.pthread_getcpuclockid(threading.get_ident()))
        run(worker)
        with lock:
            clocks.remove(clock)
            ended.append(time.thread_time())

    def now():
        with lock:
            running = sum(map(time.clock_gettime, list(clocks)))
            return time.time(), time.thread_time() + sum(ended) + running

    def mark():
        domains = map(state.partition.rows, range(state.partition.count))
        if all(state.answer(rows) for rows in domains):
            marks.append(now())

    jobs._Worker.run, lock = timed, threading.Lock()
    state.verdicts_changed.connect(mark)  # after the views, which connected first
    partition = state.partition
    if not partition.count:
        partition = edits.assign(partition, range(len(partition)), 0)
    places = edits.boundaries(partition)
    sides = [-1, *partition.domain_of, -1]
    shared = [each for each in places if min(sides[each : each + 2]) >= 0] or places
    boundary = int(shared[len(shared) // 2])
    for shift in range(1, EDITS + 1):
        rest(1)
        marks.clear()
        began, spent = now()
        moved = edits.move_boundary(partition, boundary, boundary - shift)
        state.decide("Move Boundary", Decision.by_hand(moved))
        until(classified)
        yield marks[0][0] - began, marks[0][1] - spent, marks[-1][1] - spent


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="by default, the example 2XHE")
    parser.add_argument("--json", action="store_true", help="one object for each file")
    parser.add_argument("--open-only", action="store_true", help="make no edit, and open no view")
    parser.add_argument("--started", type=float, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.started:
        print(json.dumps(measure(args.files[0], args.started, args.open_only)))
        return
    from foldlens_resources import ROOT

    if not args.json:
        print("file", *COLUMNS, sep="\t")
    for path in args.files or [ROOT / "examples" / "2XHE.pdb.gz"]:
        figures = time_window(path, *["--open-only"] * args.open_only)
        cells = (Path(path).name, *(figures.get(name, "–") for name in COLUMNS))
        line = (
            json.dumps({"file": str(path), **figures}) if args.json else "\t".join(map(str, cells))
        )
        print(line, flush=True)


if __name__ == "__main__":
    main()
