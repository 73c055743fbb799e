"""Running `foldlens` as a process, and holding it at a known point with a named pipe."""

import os
import stat
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from builders import helix, trace_bytes

FOLDLENS = [sys.executable, "-c", "from foldlens_app.cli.main import main; exit(main())"]
PATIENCE = 60  # seconds, after which a test fails instead of hanging


def write_helices(folder, count):
    """Files told apart by their number of residues: 30, 31…"""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"helix{index:03d}.pdb" for index in range(count)]
    for index, path in enumerate(paths):
        path.write_bytes(trace_bytes(helix(30 + index)))
    return paths


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@contextmanager
def started(*command, **options):
    """A process in a group of its own, as a shell would start it."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    # Tests that were started in the background ignore Ctrl-C, and would pass that on.
    listening = ["env", "--default-signal=INT", *map(str, command)]
    with subprocess.Popen(listening, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def descendants(pid):
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += map(int, listing.read_text().split())
    return [*children, *(each for child in children for each in descendants(child))]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


class Gate:
    """An input that never delivers, so that whoever reads it stays there."""

    def __init__(self, path):
        self.path, self._content = path, path.read_bytes()
        path.unlink()
        os.mkfifo(path)
        self._held = os.open(path, os.O_RDWR)

    def reader(self, *roots):
        """Wait until one of these processes, or of their descendants, is at the gate."""

        def is_reading(fd):
            # A child that has only just been forked still has our own, writable, descriptor.
            return fd.readlink() == self.path and not fd.lstat().st_mode & stat.S_IWUSR

        def find():
            family = {*roots, *(each for root in roots for each in descendants(root))}
            for pid in family:
                with suppress(OSError):
                    if any(map(is_reading, Path(f"/proc/{pid}/fd").iterdir())):
                        return pid
            return None

        return wait_for(find)

    def restore(self):
        """Put the file back for the next reader."""
        self.path.unlink()
        self.path.write_bytes(self._content)

    def close(self):
        if self.path.is_fifo():
            self.restore()
        os.close(self._held)
