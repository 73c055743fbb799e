"""The recipes are tried on the CPU, in a process that may have drawn a window before."""

import sys

import pytest

# torch's optimisers import its GPU compiler, whose LLVM crashes beside the one that Mesa loads.
sys.modules["triton"] = None


@pytest.fixture
def one_thread():
    """Beside another test worker, torch's threads would mostly wait for each other."""
    pytest.importorskip("torch").set_num_threads(1)
