import threading

import pytest
from PySide6.QtCore import QThread

from foldlens.errors import FoldlensError
from foldlens_app.gui.common.jobs import Job


@pytest.fixture
def job():
    made = Job()
    made.heard = []
    for name in ("progressed", "received", "finished", "failed", "cancelled"):
        getattr(made, name).connect(lambda *values, name=name: made.heard.append((name, *values)))
    yield made
    made.shutdown()


def until_cancelled(report):
    while True:
        report.check()


def test_progress_partial_results_and_result_arrive_in_order_in_the_main_thread(job, qtbot):
    def work(report):
        report(1, 2)
        report.send({"rows": (1, 2)})
        return threading.get_ident()

    threads = []
    job.start(work, lambda worker: threads.extend([worker, threading.get_ident()]))
    qtbot.waitUntil(lambda: not job.busy)
    assert job.heard == [
        ("progressed", 1, 2),
        ("received", {"rows": (1, 2)}),
        ("finished", threads[0]),
    ]
    assert threads[0] != threads[1] == threading.get_ident()


def test_a_stale_result_never_follows_a_newer_one(job, qtbot):
    release = threading.Event()
    job.start(lambda report: release.wait() and "old")
    job.start(lambda report: "new")
    qtbot.waitUntil(lambda: not job.busy)
    release.set()
    qtbot.waitUntil(lambda: not job._threads)
    assert job.heard == [("finished", "new")]


def test_cancel_stops_the_work(job, qtbot):
    job.start(until_cancelled)
    job.cancel()
    qtbot.waitUntil(lambda: not job._threads)
    assert job.heard == [("cancelled",)]


def test_an_error_arrives_as_its_sentence(job, qtbot):
    def work(report):
        raise FoldlensError("That is no protein.")

    job.start(work)
    qtbot.waitUntil(lambda: not job.busy)
    assert job.heard == [("failed", "That is no protein.")]


def test_nothing_is_heard_after_shutdown(job, qtbot):
    job.start(until_cancelled)
    job.shutdown()
    qtbot.wait(10)
    assert job.heard == []


def test_a_job_asks_for_a_stack_that_numba_can_compile_on(job, qtbot):
    job.start(lambda report: QThread.currentThread().stackSize())
    qtbot.waitUntil(lambda: not job.busy)
    assert job.heard[0][1] >= 8 * 2**20
