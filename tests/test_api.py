import doctest
import subprocess
import sys
from pathlib import Path

import pytest

import foldlens

DOCS = Path(__file__).parents[1] / "docs"
PAGES_WITH_EXAMPLES = [page for page in sorted(DOCS.glob("*.md")) if ">>> " in page.read_text()]


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_manuals_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted
    assert not result.failed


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
