"""The whole program as a process: what it reaches for, and how it starts and ends."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time

import pytest

from processes import FOLDLENS, PATIENCE

_WINDOW = """
import sys, time
from pathlib import Path
from PySide6.QtCore import QTimer
from foldlens.export.options import ExportOptions
from foldlens_app.gui import application, window
from foldlens_app.gui.inspect.controllers import analysing

def export(main, out):
    inspect, state = main.inspect, main.inspect.state
    if state.decision and not inspect.busy:
        if out.exists():
            main.close()
        else:
            inspect.panels.exporting.export(state.document, ["A"], out, ExportOptions())

def quit_while_splitting(main, out):
    if out.exists():
        main.close()

def endless(*given):
    Path(sys.argv[2]).touch()
    time.sleep(3600)

if sys.argv[1] == "quit_while_splitting":
    analysing._first = endless
act, show = globals()[sys.argv[1]], window.MainWindow.show
window.MainWindow.show = lambda main: (
    show(main), QTimer(main, interval=20, timeout=lambda: act(main, Path(sys.argv[2]))).start()
)
sys.exit(application.run(sys.argv[3:]))
"""
_API = "import sys, foldlens; foldlens.analyse(sys.argv[1]).export(sys.argv[2])"


def addresses_reached(command, folder):
    """Native code too: every internet address that any child process connects or sends to."""
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    home, log = folder / "home", folder / "calls"
    home.mkdir()
    own = {
        name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ORT_"))
    }
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        log,
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
    ]
    subprocess.run(
        [*trace, *command], env=own | {"HOME": str(home)}, check=True, timeout=5 * PATIENCE
    )
    return re.findall(r"sa_family=AF_INET6?, [^}]*", log.read_text(errors="replace"))


def test_the_watch_sees_a_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f"import socket; socket.create_connection({server.getsockname()})"
        assert len(addresses_reached([sys.executable, "-c", call], tmp_path)) == 1


@pytest.mark.parametrize("way", ["window", "command", "api"])
def test_an_analysis_and_export_reach_no_network_and_leave_no_device_id(way, examples, tmp_path):
    source, out = examples / "1A8O.pdb.gz", tmp_path / "out.html"
    command = {
        "window": [sys.executable, "-c", _WINDOW, "export", out, source],
        "command": [*FOLDLENS, "export", source, "-o", out],
        "api": [sys.executable, "-c", _API, source, out],
    }[way]
    assert addresses_reached(command, tmp_path) == []
    assert "1.10" in out.read_text()
    left = [str(each.relative_to(tmp_path)) for each in (tmp_path / "home").rglob("*")]
    assert [each for each in left if re.search("onnx|microsoft|deviceid", each, re.I)] == []


def test_quitting_during_a_split_that_cannot_be_interrupted_ends_the_process(examples, tmp_path):
    began = tmp_path / "began"
    command = [
        sys.executable,
        "-c",
        _WINDOW,
        "quit_while_splitting",
        began,
        examples / "1A8O.pdb.gz",
    ]
    assert subprocess.run(command, timeout=3 * PATIENCE).returncode == 0
    assert time.time() - began.stat().st_mtime < PATIENCE


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
@pytest.mark.parametrize("arguments", [[], ["frobnicate", "x.pdb"]])
def test_no_display_gets_a_plain_error(arguments):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE")
    bare = {name: value for name, value in os.environ.items() if name not in unset}
    done = subprocess.run([*FOLDLENS, *arguments], env=bare, capture_output=True, text=True)
    assert done.returncode in (1, 2)
    assert re.search("no display|no command frobnicate", done.stderr)
    assert "plugin" not in done.stderr
    assert "Traceback" not in done.stderr
