"""Tasks spread over processes, with their results cached, and always quick to cancel."""

import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from itertools import islice
from typing import TypeVar

from foldlens.base.progress import Progress, no_progress
from foldlens.base.workers import interrupts_held_back, new_executor
from foldlens.errors import FoldlensError
from foldlens.features.cache import remember

_Task = TypeVar("_Task")
Results = Mapping[bytes, bytes]

FILES_PER_PROCESS = 100
"""Fewer files are done sooner than a process starts."""
_POLL_SECONDS = 0.2
_SAVE_SECONDS = 2.0


def run_and_remember(
    work: Callable[[_Task, Progress], Results],
    tasks: Sequence[_Task],
    jobs: int,
    progress: Progress,
) -> dict[bytes, bytes]:
    """All the tasks' results. Those that are done stay in the cache if the rest is interrupted."""
    results: dict[bytes, bytes] = {}
    unsaved: dict[bytes, bytes] = {}
    saved_at = time.monotonic()
    outcomes = (
        _in_processes(work, tasks, jobs, progress)
        if min(jobs, len(tasks)) > 1
        else _in_turn(work, tasks, progress)
    )
    try:
        with closing(outcomes):
            for outcome in outcomes:
                results.update(outcome)
                unsaved.update(outcome)
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    remember(unsaved)
                    unsaved, saved_at = {}, time.monotonic()
    finally:
        remember(unsaved)
    return results


def _in_turn(
    work: Callable[[_Task, Progress], Results], tasks: Sequence[_Task], progress: Progress
) -> Generator[Results]:
    def report(*_: int) -> None:
        progress(done, len(tasks))

    for done, task in enumerate(tasks):
        progress(done, len(tasks))
        yield work(task, report)


def _in_processes(
    work: Callable[[_Task, Progress], Results],
    tasks: Sequence[_Task],
    jobs: int,
    progress: Progress,
) -> Generator[Results]:
    # joblib.Parallel would block until a result comes, with no way to cancel meanwhile.
    pool = new_executor(min(jobs, len(tasks)))
    waiting, done = iter(tasks), 0
    running: set[Future[Results]] = set()
    try:
        while done < len(tasks):
            progress(done, len(tasks))
            more = islice(waiting, 2 * jobs - len(running))
            with interrupts_held_back():
                running |= {pool.submit(work, task, no_progress) for task in more}
            finished, running = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
            for future in finished:
                done += 1
                yield future.result()
    except BrokenExecutor as error:
        raise FoldlensError(
            "A worker process died, perhaps for lack of memory: run again with fewer jobs, and "
            "what was finished is reused."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
