"""The known domains, as learned descriptors and classes. No coordinates are kept."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices
from foldlens.base.output import atomic_writer
from foldlens.classify.answer import CATH, SCOPE
from foldlens.search.geometry import BLOCK

LIBRARY_FILE = "library.npz"
LEVEL_NAMES = {
    CATH: ("Class", "Architecture", "Topology", "Superfamily"),
    SCOPE: ("Class", "Fold", "Superfamily", "Family"),
}
SCHEMES = tuple(LEVEL_NAMES)
DEPTH = 4
SUPERFAMILY_LEVELS = tuple(names.index("Superfamily") for names in LEVEL_NAMES.values())
NO_CLASS = 0  # class 0 has no code: an entry has it below the level to which it is labelled
BYTE_SCALE = 300  # a unit vector's components, times this, fit a signed byte


@dataclass(frozen=True, eq=False)
class Library:
    """An entry is a stretch of one chain, which both schemes may know as a domain."""

    # By entry.
    identifiers: NDArray[np.bytes_]
    """[schemes, entries]. Empty where the entry's class is only inferred from the other scheme."""
    lineages: NDArray[np.int16]
    """[schemes, entries, DEPTH] class numbers."""
    groups: NDArray[np.int32]
    """Entries of one group have similar sequences."""
    lengths: NDArray[np.int16]
    embeddings: NDArray[np.int8]

    # By block of four residues, entry after entry.
    descriptors: NDArray[np.uint8]
    """[blocks, parts]: a word of `codebook` for each part of the rotated descriptor."""
    letters: NDArray[np.uint8]
    """[blocks, BLOCK]"""
    contacts: NDArray[np.int8]
    """[blocks, kinds]: how many blocks along the chain the nearest in space lie; 0 for none."""

    # By class.
    texts: NDArray[np.uint8]
    """UTF-8, a line for each class: its code, a tab, its name."""
    prototypes: NDArray[np.int8]
    """The direction that the network learned for the class; zero if it never saw the class."""
    training_groups: NDArray[np.int16]
    sizes: Floats
    """[classes, 2]: the mean and spread of the log length of those groups."""

    rotation: Floats
    codebook: Floats
    """[parts, 256, values]"""
    substitutions: Floats
    """Scores by pair of letter codes."""

    @classmethod
    def load(cls, folder: Path) -> "Library":
        with np.load(folder / LIBRARY_FILE, allow_pickle=False) as arrays:
            return cls(**arrays)

    def save(self, folder: Path) -> None:
        with atomic_writer(folder / LIBRARY_FILE) as stream:
            np.savez(stream, **{field.name: getattr(self, field.name) for field in fields(self)})

    @cached_property
    def directions(self) -> Floats:
        """The embeddings, scaled back to unit length."""
        return np.multiply(self.embeddings, 1 / BYTE_SCALE, dtype=np.float32)

    @cached_property
    def block_counts(self) -> Indices:
        return self.lengths.astype(np.int64) // BLOCK

    @cached_property
    def first_blocks(self) -> Indices:
        return np.cumsum(self.block_counts) - self.block_counts

    @cached_property
    def _lines(self) -> list[str]:
        return self.texts.tobytes().decode().split("\n")

    def code_and_name(self, number: int) -> tuple[str, str]:
        code, _, name = self._lines[number].partition("\t")
        return code, name

    def decoded(self, blocks: Indices) -> Floats:
        """The rotated descriptors of some blocks."""
        parts, words, values = self.codebook.shape
        rows = self.descriptors.take(blocks, axis=0) + words * np.arange(parts)
        pieces: Floats = self.codebook.reshape(-1, values).take(rows, axis=0)
        return pieces.reshape(len(blocks), -1)
