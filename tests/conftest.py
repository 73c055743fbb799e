"""Fixtures for every test."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from foldlens.structure.reading import read_structure
from foldlens_resources import ROOT

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def private_user_folders(tmp_path_factory):
    """Keep caches, settings and recovery files out of the real home folder."""
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.mktemp(kind.lower())))
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference material in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory, pytestconfig):
    """The unpacked corpus: the folder given with --corpus, or else a fresh copy."""
    if given := pytestconfig.getoption("corpus"):
        return Path(given)
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "corpus"
    with folder.with_suffix(".lock").open("w") as lock:  # one worker unpacks it for all
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = folder.with_suffix(".part")
            subprocess.run([sys.executable, shared / "corpus" / "unpack.py", draft], check=True)
            draft.rename(folder)
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def munc18(examples):
    """2XHE: Munc18 (chain A, three domains) bound to syntaxin (chain B)."""
    return read_structure(examples / "2XHE.pdb.gz")


def pytest_addoption(parser):
    parser.addoption("--corpus", help="the corpus, if it is already unpacked")
