"""How long work reports its progress, and is cancelled."""

from collections.abc import Callable

from foldlens.errors import Cancelled

__all__ = ["Cancelled", "Progress", "no_progress"]

Progress = Callable[[int, int], None]
"""Called with (done, total). It cancels the work by raising Cancelled."""


def no_progress(done: int, total: int) -> None:
    """The callback for work that nobody watches."""
