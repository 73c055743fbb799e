"""Cancelling a call that cannot be interrupted, and keeping BLAS to one thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ContextDecorator
from functools import cached_property
from typing import Any

_POLL_SECONDS = 0.05


def run_abandonable[T](call: Callable[[], T], check: Callable[[], object]) -> T:
    """Wait for `call` in a thread of its own. If `check` raises meanwhile, it finishes unseen."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:  # raised again in the thread that waits
            outcome.set_exception(error)

    check()
    threading.Thread(target=run, daemon=True).start()
    while wait([outcome], _POLL_SECONDS).not_done:
        check()
    return outcome.result()


class _OneBlasThread(ContextDecorator):
    """Our matrices are small: on a busy machine, threads that wait for each other cost tenfold.

    The limit is the whole process's, so the last call to leave puts the caller's own back.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    @cached_property
    def _blas(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._blas.limit(limits=1)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()
