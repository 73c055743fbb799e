import os
import threading
from contextlib import closing
from functools import partial

from foldlens.base.workers import Processes, run_tasks


def test_a_task_that_kills_its_worker_costs_only_itself():
    def work(task):
        if task == 30:
            os._exit(1)
        if task == 40:
            raise MemoryError
        return -task

    results = {}
    with closing(Processes(2)) as pool:
        for new in run_tasks(work, range(60), 60, pool, lost=str):
            results |= new
    assert results == {task: str(task) if task in (30, 40) else -task for task in range(60)}


def test_stopping_just_after_a_task_was_sent_is_quiet(monkeypatch):
    monkeypatch.setattr(threading, "excepthook", (failures := []).append)
    for _ in range(3):
        with closing(Processes(1)) as pool:
            (first := pool.submit(partial(abs, -1))).result()
            assert not pool.died(first)
            pool.submit(partial(abs, -2))
    assert not failures
