"""The known domains: their encoded entries, their classes and where they come from."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats
from foldlens.base.output import atomic_writer
from foldlens.search.entries import ARRAYS, CODEBOOK_FILE, Codebook, Entries

ENTRIES_FILE, CLASSES_FILE = "entries.npz", "classes.npz"
DEPTH = 4
NO_CLASS = 0  # class 0 has no code: an entry has it below the level to which it is labelled


@dataclass(frozen=True, eq=False)
class LabelledLibrary:
    """An entry is a stretch of one chain, which every scheme may know as a domain."""

    entries: Entries

    # By entry.
    identifiers: NDArray[np.bytes_]
    """[schemes, entries]. Empty where the entry's class is only inferred from another scheme."""
    lineages: NDArray[np.int16]
    """[schemes, entries, DEPTH] class numbers."""
    groups: NDArray[np.int32]
    """Entries of one group have similar sequences."""
    places: NDArray[np.uint8]
    """UTF-8, a line for each entry: its PDB entry or model, chain and chopping, between tabs."""

    # By class.
    texts: NDArray[np.uint8]
    """UTF-8, a line for each class: its code, a tab, its name."""
    prototypes: NDArray[np.int8]
    """The direction that the network learned for the class; zero if it never saw the class."""
    training_groups: NDArray[np.int16]
    sizes: Floats
    """[classes, 2]: the mean and spread of the log length of those groups."""

    @classmethod
    def load(cls, folder: Path) -> LabelledLibrary:
        with np.load(folder / ENTRIES_FILE) as entries, np.load(folder / CLASSES_FILE) as classes:
            return cls(Entries(Codebook.load(folder), **entries), **classes)

    def save(self, folder: Path) -> None:
        contents = {
            CODEBOOK_FILE: vars(self.entries.codebook),
            ENTRIES_FILE: {name: getattr(self.entries, name) for name in ARRAYS},
            CLASSES_FILE: {field.name: getattr(self, field.name) for field in fields(self)[1:]},
        }
        for name, arrays in contents.items():
            with atomic_writer(folder / name) as stream:
                np.savez(stream, **arrays)

    def code_and_name(self, number: int) -> tuple[str, str]:
        code, _, name = self._classes[number].partition("\t")
        return code, name

    def place(self, entry: int) -> tuple[str, str, str]:
        """Its PDB entry or AlphaFold DB model, its chain, and its chopping in author labels."""
        source, chain, chopping = self._places[entry].split("\t")
        return source, chain, chopping

    def entry_named(self, identifier: str) -> int:
        return int(np.argwhere(self.identifiers == identifier.encode())[0, 1])

    @cached_property
    def _classes(self) -> list[str]:
        return self.texts.tobytes().decode().split("\n")

    @cached_property
    def _places(self) -> list[str]:
        return self.places.tobytes().decode().split("\n")
