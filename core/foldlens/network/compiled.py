"""Compiled loops, and the form in which they take a network."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

import numba
import numpy as np
from numba.core import event

from foldlens.base.arrays import Indices
from foldlens.network.contacts import Network

COMPILING = "Compiling code for its first use, which takes some seconds and is not needed again"


def compiled[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Compile at first use, keep the code on disk, and let other threads run meanwhile."""
    jit = numba.njit(cache=True, nogil=True, error_model="numpy")
    return cast(Callable[Arguments, Result], jit(function))


@contextmanager
def announcing_compilation(announce: Callable[[], object]) -> Iterator[None]:
    """Call `announce` whenever this thread must compile a loop, not just load it from disk."""
    thread = threading.get_ident()

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            if threading.get_ident() == thread:
                announce()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def adjacency(network: Network) -> tuple[Indices, Indices, Indices]:
    """Where each node's neighbours start, the neighbours, and the edge that leads to each."""
    ends = network.edges.astype(np.intp).reshape(-1, 2)
    sources = ends.ravel()
    order = np.argsort(sources, kind="stable")
    starts = np.searchsorted(sources[order], np.arange(network.size + 1))
    return starts, ends[:, ::-1].ravel()[order], order // 2
