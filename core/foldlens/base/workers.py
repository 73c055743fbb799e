"""Tasks spread over worker processes, of which any may die without costing the others' work."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

type Notify = Callable[[str], None]
"""Hears a sentence about what is no task's fault, such as a dead worker."""


_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_POLL_SECONDS = 0.1
_CHUNKS_AHEAD = 40  # for each worker: how far the rest may run on while one task is slow
_CHUNK_BYTES = 20_000_000


class Pool(Protocol):
    largest_chunk: int

    def capacity(self) -> int:
        """How many chunks may be under way at once."""

    def submit(self, chunk: Callable[[], Any]) -> Future[Any]:
        """Start a chunk."""

    def died(self, future: Future[Any]) -> bool:
        """Whether a finished chunk lost its worker. To be asked once of each."""

    def close(self) -> None:
        """Stop at once."""


def run_tasks[Task, Result](
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    count: int,
    pool: Pool,
    lost: Callable[[Task], Result],
    size_of: Callable[[Task], int] = lambda task: 0,
) -> Generator[dict[int, Result]]:
    """The results that are new, by their task's place, several times a second even with none.

    Tasks are drawn only as they are sent. A dead worker's tasks are tried again one by one, and
    `lost` answers for a task that kills a worker again.
    """
    waiting, drawn, done = enumerate(tasks), 0, 0
    running: dict[Future[list[Result]], dict[int, Task]] = {}
    retries: deque[dict[int, Task]] = deque()
    suspects: set[int] = set()

    def next_chunk(capacity: int) -> dict[int, Task]:
        nonlocal drawn
        if retries:
            return retries.popleft()
        oldest = min(map(min, running.values()), default=drawn)
        if drawn - oldest > _CHUNKS_AHEAD * capacity * pool.largest_chunk:
            return {}
        # Chunks start small so that rows show at once, and end small so that workers end together.
        size = min(pool.largest_chunk, done // capacity, (count - drawn) // (4 * capacity))
        chunk, load = {}, 0
        for place, task in waiting:
            chunk[place], load, drawn = task, load + size_of(task), place + 1
            if len(chunk) >= size or load >= _CHUNK_BYTES:
                break
        return chunk

    while done < count:
        capacity = pool.capacity()
        results: dict[int, Result] = {}
        while len(running) < capacity and (chunk := next_chunk(capacity)):
            running[pool.submit(partial(_each, work, list(chunk.values())))] = chunk
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            chunk = running.pop(future)
            if not pool.died(future):
                results |= zip(chunk, future.result(), strict=True)
            elif suspects.isdisjoint(chunk):
                suspects.update(chunk)
                retries += ({place: task} for place, task in chunk.items())
            else:
                results |= {place: lost(task) for place, task in chunk.items()}
        done += len(results)
        yield results


def _each[Task, Result](work: Callable[[Task], Result], tasks: list[Task]) -> list[Result]:
    return [work(task) for task in tasks]


class InProcess:
    largest_chunk = 1

    def capacity(self) -> int:
        return 1

    def submit(self, chunk: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(chunk())
        return future

    def died(self, future: Future[Any]) -> bool:
        return False

    def close(self) -> None:
        """There is nothing to stop."""


class Processes:
    """Workers that use one thread each, ignore Ctrl-C, and end with their parent.

    Each has an executor to itself: in a shared one, a death fails everybody's work.
    """

    largest_chunk = 16

    def __init__(self, jobs: int | None, notify: Notify = lambda message: None) -> None:
        from multiprocessing import resource_tracker

        from joblib.externals import loky

        if sys.platform != "win32":  # starting this tracker would let Ctrl-C through to a worker
            resource_tracker.ensure_running()
        self._notify, self._jobs = notify, int(jobs or loky.cpu_count())
        self._start = partial(
            loky.ProcessPoolExecutor,
            1,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
            env=_ONE_THREAD,
        )
        self._idle: list[Any] = []
        self._busy: dict[Future[Any], Any] = {}

    def capacity(self) -> int:
        return self._jobs

    def submit(self, chunk: Callable[[], Any]) -> Future[Any]:
        executor = self._idle.pop() if self._idle else self._start()
        try:
            with _interrupts_held_back():
                future: Future[Any] = executor.submit(chunk)
        except BrokenExecutor as error:  # it died while it had nothing to do
            future = Future()
            future.set_exception(error)
        self._busy[future] = executor
        return future

    def died(self, future: Future[Any]) -> bool:
        executor = self._busy.pop(future)
        if not isinstance(future.exception(), BrokenExecutor | MemoryError):
            self._idle.append(executor)
            return False
        executor.shutdown(kill_workers=True)
        self._notify("A worker died, so its files are being tried again one by one.")
        return True

    def close(self) -> None:
        # loky's thread ends in a traceback if it is stopped with a task that it has yet to take.
        while not all(future.running() or future.done() for future in self._busy):
            time.sleep(0.001)
        for executor in (*self._busy.values(), *self._idle):
            executor.shutdown(kill_workers=True)


@contextmanager
def _interrupts_held_back() -> Iterator[None]:
    """A worker started now never hears Ctrl-C, and so leaves it to us to stop without a fuss."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent(parent: int) -> None:
    """Have a worker end when its parent does, even if that is killed outright."""

    def watch() -> None:
        if sys.platform == "win32":  # where an orphan keeps its dead parent's id
            import _winapi

            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
            _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
        else:
            while os.getppid() == parent:
                time.sleep(0.5)
        os._exit(1)

    if sys.platform == "win32":  # where a signal cannot be held back
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
