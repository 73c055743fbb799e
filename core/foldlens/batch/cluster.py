"""A batch's workers on a Dask cluster."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from foldlens.base.workers import Notify
from foldlens.errors import FoldlensError

_CONNECT_SECONDS = 15


class Cluster:
    """A running Dask cluster, whose workers have Foldlens and see the same files."""

    largest_chunk = 32

    def __init__(self, address: str, notify: Notify) -> None:
        try:
            import distributed
        except ImportError as error:
            raise FoldlensError("A cluster needs Dask: install foldlens[cluster].") from error
        place = "scheduler_file" if Path(address).is_file() else "address"
        try:
            self._client = distributed.Client(
                **{place: address}, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise FoldlensError(
                f"No Dask scheduler answers at {address}, or it asks for TLS keys other than those "
                "in Dask's settings."
            ) from error
        if not self._client.scheduler.address.startswith(("tls:", "wss:")):
            notify(f"{address} has no TLS: whoever can reach it can run code as you.")
        self._executor = self._client.get_executor(pure=False)
        self._killed, self._address, self._notify = distributed.KilledWorker, address, notify
        self._threads: dict[str, int] = {}
        self._counted = -1.0

    def capacity(self) -> int:
        if self._counted < 0 or time.monotonic() > self._counted + 1:
            self._count_workers()
        return 2 * max(1, sum(self._threads.values()))

    def submit(self, chunk: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = self._executor.submit(chunk)
        return future

    def died(self, future: Future[Any]) -> bool:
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
