"""How long work reports its progress, and is cancelled."""

import time
from collections.abc import Callable

from foldlens.base.text import duration
from foldlens.errors import Cancelled

__all__ = ["Cancelled", "Progress", "TimeLeft", "no_progress", "stage"]

type Progress = Callable[[int, int], None]
"""Called with (done, total). It cancels the work by raising Cancelled."""

_SETTLING_SECONDS, _TIMING_SECONDS = 3, 2


def no_progress(done: int, total: int) -> None:
    """The callback for work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that takes the work from one share of the whole to another."""

    def report(done: int, total: int) -> None:
        progress(int(1000 * (start + (end - start) * done / max(total, 1))), 1000)

    return report


class TimeLeft:
    """Judges by the pace after the first seconds, in which libraries load, workers start, and an
    earlier run's results come all at once."""

    def __init__(self) -> None:
        self._began = self._since = time.monotonic()
        self._share_then = 0.0

    def phrase(self, share: float) -> str:
        """Such as ", about 2 min left", or nothing while that cannot be told."""
        now = time.monotonic()
        if now < self._began + _SETTLING_SECONDS or not 0 < self._share_then <= share:
            self._since, self._share_then = now, share
        if share == self._share_then or now < self._since + _TIMING_SECONDS:
            return ""
        seconds = (now - self._since) * (1 - share) / (share - self._share_then)
        return f", about {duration(seconds)} left"
