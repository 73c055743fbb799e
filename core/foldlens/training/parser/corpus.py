"""Labelled chains, from a table and the structures that it names."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.base.tables import Row, read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure


class Labelled(NamedTuple):
    row: Row
    ca: Floats
    sequence: str
    plddt: Floats | None
    truth: Partition
    ordered: Floats | None = None
    """Where `truth` lists only some domains: 1 for a residue in any, 0 in none, NaN if unsure."""

    def chain(self) -> Chain:
        return replace(Chain.from_trace(self.ca, self.sequence), plddt=self.plddt)


def read_labelled(path: Path, column: str, *splits: str) -> list[Labelled]:
    """The chains of some splits, with the chopping in ``column`` as their truth."""
    table = read_table(path, ("file", column, "split"))
    chains = []
    for row in table.rows:
        if row["split"] in splits:
            chain = read_structure(table.locate(row["file"]), literal=True).chain(
                row["chain"] or None
            )
            chains.append(
                Labelled(
                    row, chain.ca, chain.sequence, chain.plddt, parse_chopping(row[column], chain)
                )
            )
    if not chains:
        raise FoldlensError(f"{path} has no row whose split is {' or '.join(splits)}.")
    return chains


def group_of(row: Row) -> str:
    return row["group"] or row["file"]


def rarity(chains: Sequence[Labelled], superfamilies: Path) -> Floats:
    """Sampling weights. Close homologues share one, and large superfamilies are played down.

    CATH cuts all members of a superfamily alike, so its thousandth member teaches little about
    the next superfamily.
    """
    labels = defaultdict(set)
    for row in read_table(superfamilies, ("file", "label")).rows:
        labels[row["file"]].add(row["label"])
    groups = defaultdict(set)
    for chain in chains:
        for label in labels[chain.row["file"]]:
            groups[label].add(group_of(chain.row))
    members = Counter(group_of(chain.row) for chain in chains)
    crowds = [
        min((len(groups[label]) for label in labels[chain.row["file"]]), default=1)
        for chain in chains
    ]
    return np.power(crowds, -0.5) / [members[group_of(chain.row)] for chain in chains]
