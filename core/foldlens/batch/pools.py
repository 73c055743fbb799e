"""Where chunks of a batch run: here, in processes of this machine, or on a Dask cluster."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from foldlens.base.workers import interrupts_held_back, new_executor
from foldlens.batch.work import Chunk, ItemResult, Settings, process_chunk
from foldlens.errors import FoldlensError

Pending = Future[list[ItemResult]]

_CONNECT_SECONDS = 15


class Pool(Protocol):
    largest_chunk: int

    def capacity(self) -> int:
        """How many chunks may be under way at once."""

    def submit(self, chunk: Chunk, settings: Settings) -> Pending:
        """Start a chunk."""

    def died(self, future: Pending) -> bool:
        """Whether a finished chunk lost its worker. To be asked once of each."""

    def close(self) -> None:
        """Stop at once."""


class InProcess:
    largest_chunk = 1

    def capacity(self) -> int:
        return 1

    def submit(self, chunk: Chunk, settings: Settings) -> Pending:
        future = Pending()
        future.set_result(process_chunk(chunk, settings))
        return future

    def died(self, future: Pending) -> bool:
        return False

    def close(self) -> None:
        """There is nothing to stop."""


class Processes:
    """Each worker has an executor to itself: in a shared one, a death fails everybody's work."""

    largest_chunk = 16

    def __init__(self, jobs: int | None, notify: Callable[[str], None]) -> None:
        from joblib.externals import loky

        self._loky, self._notify = loky, notify
        self._jobs: int = jobs or loky.cpu_count()
        self._idle: list[Any] = []
        self._busy: dict[Pending, Any] = {}

    def capacity(self) -> int:
        return self._jobs

    def submit(self, chunk: Chunk, settings: Settings) -> Pending:
        executor = self._idle.pop() if self._idle else new_executor(1)
        try:
            with interrupts_held_back():
                future: Pending = executor.submit(process_chunk, chunk, settings)
        except self._loky.BrokenProcessPool as error:  # it died while it had nothing to do
            future = Pending()
            future.set_exception(error)
        self._busy[future] = executor
        return future

    def died(self, future: Pending) -> bool:
        executor = self._busy.pop(future)
        if future.exception() is None:
            self._idle.append(executor)
            return False
        executor.shutdown(kill_workers=True)
        self._notify("A worker died, so its files are being tried again one by one.")
        return True

    def close(self) -> None:
        for executor in (*self._busy.values(), *self._idle):
            executor.shutdown(kill_workers=True)


class Cluster:
    """A running Dask cluster, whose workers have Foldlens and see the same files."""

    largest_chunk = 32

    def __init__(self, address: str, notify: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError as error:
            raise FoldlensError("A cluster needs Dask: install foldlens[cluster].") from error
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise FoldlensError(f"No Dask scheduler answers at {address}.") from error
        self._executor = self._client.get_executor(pure=False)
        self._killed, self._address, self._notify = distributed.KilledWorker, address, notify
        self._threads: dict[str, int] = {}
        self._counted = -1.0

    def capacity(self) -> int:
        if self._counted < 0 or time.monotonic() > self._counted + 1:
            self._count_workers()
        return 2 * max(1, sum(self._threads.values()))

    def submit(self, chunk: Chunk, settings: Settings) -> Pending:
        # Dask would search bare arguments for tasks of its own.
        future: Pending = self._executor.submit(partial(process_chunk, chunk, settings))
        return future

    def died(self, future: Pending) -> bool:
        """Dask itself moves a dead worker's chunks, until one has killed several workers."""
        if future.cancelled():
            raise self._lost()
        error = future.exception()
        if error is not None and not isinstance(error, self._killed):
            raise FoldlensError(f"The cluster at {self._address} failed ({error!r}).") from error
        return error is not None

    def close(self) -> None:
        with suppress(FoldlensError):
            self._count_workers()
        self._client.close()

    def _lost(self) -> FoldlensError:
        return FoldlensError(f"The Dask scheduler at {self._address} was lost.")

    def _count_workers(self) -> None:
        try:
            threads = self._client.nthreads()
        except Exception as error:  # Dask raises a bare Exception for a client that has closed
            raise self._lost() from error
        for worker in self._threads.keys() - threads.keys():
            self._notify(f"The worker {worker} is gone; Dask gives its files to others.")
        if not threads and (self._threads or self._counted < 0):
            self._notify("Waiting for workers to join the cluster.")
        self._threads, self._counted = threads, time.monotonic()
