"""Worker processes that use one thread each, ignore Ctrl-C, and end with their parent."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def new_executor(count: int) -> Any:
    """It starts its workers as tasks are submitted: do that within `interrupts_held_back`."""
    from joblib.externals.loky import ProcessPoolExecutor

    if sys.platform != "win32":  # starting this tracker would let Ctrl-C through to the workers
        resource_tracker.ensure_running()
    return ProcessPoolExecutor(
        count, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
    )


@contextmanager
def interrupts_held_back() -> Iterator[None]:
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
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
