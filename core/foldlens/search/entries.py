"""Encoded domains, compressed to be kept by the thousand. No coordinates and no labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices
from foldlens.search.encoder import FOLDER, Encoding
from foldlens.search.geometry import AMINO_ACIDS, BLOCK

CODEBOOK_FILE = "codebook.npz"
ARRAYS = ("lengths", "embeddings", "descriptors", "letters", "contacts")
BYTE_SCALE = 300  # a unit vector's components, times this, fit a signed byte
CONTACT_REACH = 11  # Å between block centres
_NEAR, _FAR = 3, 9  # blocks along the chain


@dataclass(frozen=True, eq=False)
class Codebook:
    """How a descriptor becomes one byte for each of its parts. It belongs to one encoder."""

    rotation: Floats
    """Spreads the descriptors' variance evenly over the parts."""
    words: Floats
    """[parts, 256, values]"""
    substitutions: Floats
    """Scores by pair of letter codes."""

    @classmethod
    def load(cls, folder: Path) -> Codebook:
        with np.load(folder / CODEBOOK_FILE, allow_pickle=False) as arrays:
            return cls(**arrays)

    def encode(self, descriptors: Floats) -> NDArray[np.uint8]:
        """[descriptors, parts]: the nearest word to each part."""
        parts = (descriptors @ self.rotation).reshape(len(descriptors), len(self.words), -1)
        nearness = parts.transpose(1, 0, 2) @ self.words.transpose(0, 2, 1)
        nearness -= (self.words**2).sum(axis=2)[:, None] / 2
        return np.array(nearness.argmax(axis=2).T, np.uint8, order="C")

    def decode(self, codes: NDArray[np.uint8]) -> Floats:
        """Descriptors, still rotated."""
        parts, words, values = self.words.shape
        rows = codes + words * np.arange(parts)
        pieces: Floats = self.words.reshape(-1, values).take(rows, axis=0)
        return pieces.reshape(len(codes), -1)


@cache
def shipped_codebook() -> Codebook:
    return Codebook.load(FOLDER)


@dataclass(frozen=True, eq=False)
class Entries:
    """The arrays may be mapped from a file: nothing reads them whole until it is asked to."""

    codebook: Codebook

    # By entry.
    lengths: NDArray[np.int16]
    embeddings: NDArray[np.int8]

    # By block of four residues, entry after entry.
    descriptors: NDArray[np.uint8]
    """[blocks, parts]"""
    letters: NDArray[np.uint8]
    """[blocks, BLOCK]"""
    contacts: NDArray[np.int8]
    """[blocks, kinds]: how many blocks along the chain the nearest in space lie; 0 for none."""

    @classmethod
    def of(cls, encoding: Encoding, codebook: Codebook) -> Entries:
        """One domain."""
        descriptors = codebook.encode(encoding.windows[::BLOCK])
        letters = encoding.letters[: BLOCK * len(descriptors)].reshape(-1, BLOCK)
        return cls(
            codebook,
            np.array([len(encoding.trace)], np.int16),
            as_bytes(encoding.embedding[None]),
            descriptors,
            letters.astype(np.uint8),
            _contacts(encoding.trace),
        )

    @classmethod
    def joined(cls, parts: Sequence[Entries]) -> Entries:
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in ARRAYS}
        return cls(parts[0].codebook, **arrays)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def directions(self) -> Floats:
        """The embeddings, scaled back to unit length, in four times their memory."""
        return np.multiply(self.embeddings, 1 / BYTE_SCALE, dtype=np.float32)

    @cached_property
    def block_counts(self) -> Indices:
        return self.lengths.astype(np.intp) // BLOCK

    @cached_property
    def first_blocks(self) -> Indices:
        return np.cumsum(self.block_counts) - self.block_counts

    def letters_of(self, entry: int) -> NDArray[np.uint8]:
        """An entry's letter codes, but for up to three that fill no block."""
        first = self.first_blocks[entry]
        return self.letters[first : first + self.block_counts[entry]].ravel()

    def sequence(self, entry: int) -> str:
        """With X for what its blocks do not tell."""
        letters = "".join(f"{AMINO_ACIDS}X"[code] for code in self.letters_of(entry).tolist())
        return letters.ljust(self.lengths[entry], "X")


def as_bytes(vectors: Floats) -> NDArray[np.int8]:
    """Unit vectors at one byte a value."""
    return np.array(np.clip(np.rint(BYTE_SCALE * vectors), -127, 127), np.int8)


def window_centres(trace: Floats) -> Floats:
    """The mean position of the four residues that start at each residue."""
    count = len(trace) - BLOCK + 1
    centres: Floats = np.add.reduce([trace[i : i + count] for i in range(BLOCK)]) / BLOCK
    return centres


def _contacts(trace: Floats) -> NDArray[np.int8]:
    """Each block's nearest earlier, later and far-off block, as offsets; 0 for none."""
    centres = window_centres(trace)[::BLOCK]
    rows = np.arange(len(centres))
    offsets = rows - rows[:, None]
    distances = np.linalg.norm(centres - centres[:, None], axis=-1)
    found = []
    for kind in (offsets <= -_NEAR, offsets >= _NEAR, np.abs(offsets) >= _FAR):
        allowed = np.where(kind & (np.abs(offsets) <= 127), distances, np.inf)
        found.append((allowed.argmin(axis=1) - rows) * (allowed.min(axis=1) < CONTACT_REACH))
    return np.column_stack(found).astype(np.int8)
