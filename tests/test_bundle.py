import os
import runpy
import sys
from pathlib import Path
from unittest.mock import Mock

from joblib.externals.loky import backend


def test_a_windows_worker_is_told_whose_handle_it_was_given(monkeypatch):
    monkeypatch.setattr(backend, "popen_loky_win32", windows := Mock(), raising=False)
    monkeypatch.setattr(sys, "argv", ["foldlens.exe", "--multiprocessing-fork", "724"])
    runpy.run_path(str(Path(__file__).parents[1] / "packaging/bundle_main.py"), run_name="__main__")
    windows.main.assert_called_once_with(724, os.getppid())
