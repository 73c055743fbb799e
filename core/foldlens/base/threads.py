"""Cancelling a call that cannot be interrupted."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait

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
