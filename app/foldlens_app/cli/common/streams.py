"""Standard output and error, which may be closed, full, or pipes that nobody reads any more."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from foldlens.base.text import one_line


def say(message: str) -> None:
    """Having nowhere to send a message is no reason to stop the work."""
    try:
        print(f"foldlens: {one_line(message)}", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


@contextmanager
def flushed_at_end() -> Iterator[None]:
    """A failure to write shows now, and not as Python exits: also after --help or bad usage."""
    try:
        yield
    finally:
        try:
            sys.stderr.flush()
        except OSError:
            discard(sys.stderr)
        sys.stdout.flush()


def discard(stream: TextIO) -> None:
    """Drop what could not be written, which Python would try again on its way out."""
    _put_nothing_at(stream.fileno(), os.O_WRONLY)


def fill_closed_streams() -> None:
    """Otherwise the next file opened would take their place, and messages go into the table.

    Writing to a closed standard output still fails, since the results would be lost.
    """
    if sys.stdout is None:
        _put_nothing_at(1, os.O_RDONLY)
        sys.stdout = os.fdopen(1, "w", closefd=False)
    if sys.stderr is None:
        _put_nothing_at(2, os.O_WRONLY)
        sys.stderr = os.fdopen(2, "w", errors="replace", closefd=False)


def _put_nothing_at(descriptor: int, mode: int) -> None:
    os.dup2(os.open(os.devnull, mode), descriptor)
    os.set_inheritable(descriptor, True)
