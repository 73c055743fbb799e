import subprocess
import sys

import pytest

import foldlens


def test_progress_can_cancel(munc18):
    def cancel_at_second_chain(done, total):
        if done == 1:
            raise foldlens.Cancelled

    assert list(foldlens.analyse(munc18, model=None).chains) == ["A", "B"]
    with pytest.raises(foldlens.Cancelled):
        foldlens.analyse(munc18, model=None, progress=cancel_at_second_chain)


def test_the_default_path_imports_nothing_slow(examples):
    program = "import foldlens, sys; foldlens.analyse(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", program, examples / "2XHE.pdb.gz"]
    imported = set(subprocess.check_output(command, text=True).split())
    assert "onnxruntime" in imported
    assert not imported & {"Bio", "networkx", "numba", "PySide6", "scipy", "sklearn", "torch"}


def test_whole_does_not_ignore_k(munc18):
    with pytest.raises(foldlens.FoldlensError, match="takes no k"):
        foldlens.analyse(munc18, k=2, method="whole")
