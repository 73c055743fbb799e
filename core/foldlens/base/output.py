"""Writing files, without ever leaving half of one."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from foldlens.base.files import os_reason
from foldlens.errors import FoldlensError


@contextmanager
def writing(path: str | Path) -> Iterator[None]:
    """Within this, the system's refusal becomes a sentence about `path`."""
    try:
        yield
    except OSError as error:
        raise FoldlensError(f"{path} cannot be written: {os_reason(error)}.") from error


@contextmanager
def atomic_writer(path: str | Path) -> Iterator[IO[bytes]]:
    """A stream whose content replaces `path` only once all of it is on disk."""
    target = Path(os.path.realpath(path))  # write through a link, not over it
    draft = target.with_name(f".foldlens-{os.urandom(6).hex()}.part")
    with writing(path):
        if Path(path).exists() and not Path(path).is_file():  # such as /dev/stdout
            with Path(path).open("wb") as stream:
                yield stream
            return
        if target.exists() and not os.access(target, os.W_OK):  # a rename would not ask
            raise PermissionError(errno.EACCES, "it is read-only")
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            if draft.exists():
                draft.unlink()


def write_file(path: str | Path, content: bytes | str) -> None:
    """Write a whole file atomically. Text is written as UTF-8."""
    with atomic_writer(path) as stream:
        stream.write(content.encode(errors="replace") if isinstance(content, str) else content)


def make_folder(path: Path) -> None:
    """Make a folder and those above it."""
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)


def remove_file(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise FoldlensError(f"{path} cannot be removed: {os_reason(error)}.") from error


def same_file(first: str | Path, second: str | Path) -> bool:
    """Whether two paths lead to one existing file."""
    try:
        return Path(first).samefile(second)
    except OSError, ValueError:
        return False


def protect(output: str | Path, inputs: Iterable[str | Path]) -> None:
    """Refuse to write over any of `inputs`."""
    if os.path.lexists(output) and any(same_file(output, each) for each in inputs):
        raise FoldlensError(f"{output} is an input, so it is not replaced: choose another name.")
