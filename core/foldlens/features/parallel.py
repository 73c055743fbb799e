"""Tasks whose results go into the cache as they arrive."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import NoReturn

from foldlens.base.progress import Progress, no_progress
from foldlens.base.workers import InProcess, Processes, run_tasks
from foldlens.errors import FoldlensError
from foldlens.features.cache import remember

type Results = Mapping[bytes, bytes]

FILES_PER_PROCESS = 100
"""Fewer files are done sooner than a process starts."""
_SAVE_SECONDS = 2.0


def run_and_remember[Task](
    work: Callable[[Task, Progress], Results],
    tasks: Sequence[Task],
    jobs: int,
    progress: Progress,
) -> dict[bytes, bytes]:
    """All the tasks' results. Those that are done stay in the cache if the rest is interrupted."""
    results: dict[bytes, bytes] = {}
    unsaved: dict[bytes, bytes] = {}
    done, saved_at, alone = 0, time.monotonic(), min(jobs, len(tasks)) <= 1
    report: Progress = (lambda *_: progress(done, len(tasks))) if alone else no_progress
    try:
        with closing(InProcess() if alone else Processes(jobs)) as pool:
            for new in run_tasks(lambda task: work(task, report), tasks, len(tasks), pool, _lost):
                for each in new.values():
                    results.update(each)
                    unsaved.update(each)
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    remember(unsaved)
                    unsaved, saved_at = {}, time.monotonic()
                progress(done := done + len(new), len(tasks))
    finally:
        remember(unsaved)
    return results


def _lost(task: object) -> NoReturn:
    raise FoldlensError(
        "A worker process died twice, perhaps for lack of memory: run again with fewer jobs, and "
        "what was finished is reused."
    )
