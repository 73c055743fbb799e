"""Which proteins the Embedding's network learned from, told by a sketch of their sequences."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from foldlens.search.encoder import is_stand_in
from foldlens.search.geometry import UNKNOWN, letter_codes
from foldlens_resources import ROOT

SKETCH_FILE = ROOT / "models" / "embedding" / "learned.npz"
_WORD = 8
_ONE_IN = 4
_SHARED_WORDS = 0.15  # what is left of them at 80% identity
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def sketch(sequences: Iterable[str]) -> NDArray[np.uint32]:
    """The sorted hashes of one word in four, chosen by hash so that no alignment is needed."""
    letters = letter_codes("X".join([*sequences, "X" * _WORD])).astype(np.uint64)
    words = sliding_window_view(letters, _WORD)
    numbers = words @ np.uint64(UNKNOWN) ** np.arange(_WORD, dtype=np.uint64)
    hashes = (numbers[words.max(axis=1) < UNKNOWN] * _MIXER) >> np.uint64(30)
    return np.unique(hashes[hashes < 2**34 // _ONE_IN].astype(np.uint32))


def is_new_to_network(sequence: str) -> bool:
    """Not a near copy of a domain that it learned from. Without a sequence, nobody can tell."""
    if is_stand_in(sequence) or not len(words := sketch([sequence])):
        return False
    known = _learned()
    found = known.take(np.searchsorted(known, words), mode="clip") == words
    return bool(found.mean() < _SHARED_WORDS)


@cache
def _learned() -> NDArray[np.uint32]:
    with np.load(SKETCH_FILE) as arrays:
        return np.cumsum(arrays["steps"], dtype=np.uint32)
