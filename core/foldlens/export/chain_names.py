"""Names that keep molecules apart in other programs, which know a residue by chain and number."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from foldlens.export.atoms import members
from foldlens.export.entities import spare_labels
from foldlens.structure.chain import as_text
from foldlens.structure.reading import Structure


def distinct_names(structure: Structure, one_model: bool = False) -> list[str]:
    """Each chain's own name, unless it shares that and a residue number with another of its model.

    `one_model` says that molecules which the file lists as models are to be written as one.
    """
    names = [chain.name for chain in structure.chains]
    if len(set(names)) == len(names):
        return names
    listed = None if one_model else structure.source.records.listed_model
    used: dict[tuple[int, str], set[str]] = {}
    clashing = set()
    for chain in structure.chains:
        model = 0 if listed is None else int(listed[members(chain)[0][0]])
        labels = used.setdefault((model, chain.name), set())
        if not labels.isdisjoint(chain.labels):
            clashing.add(chain.name)
        labels.update(chain.labels)
    taken = names_in_use(structure)
    spare = {name: spare_names(name, taken) for name in clashing}
    return [
        next(spare[name]) if name in clashing and (not name or names.index(name) < at) else name
        for at, name in enumerate(names)
    ]


def pdb_names(structure: Structure) -> list[str]:
    """The distinct names if they fit the PDB format's one column, and otherwise the chains' own."""
    names = distinct_names(structure)
    return names if max(map(len, names)) <= 1 else [chain.name for chain in structure.chains]


def names_in_use(structure: Structure) -> set[str]:
    written = as_text(np.unique(structure.source.records.chain)).tolist()
    return {*written, *(chain.name for chain in structure.chains)}


def spare_names(name: str, taken: set[str]) -> Iterator[str]:
    """`A-2`, `A-3`… as in the wwPDB's assemblies, or letters for a blank name."""
    if not name:
        return spare_labels(taken)
    return (other for number in count(2) if (other := f"{name}-{number}") not in taken)
