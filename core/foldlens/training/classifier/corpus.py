"""The labelled domains, read from a folder of structures with cath.tsv and scope.tsv."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.tables import Row, read_table
from foldlens.classify.answer import CATH, SCOPE
from foldlens.domains.chopping import parse_chopping
from foldlens.structure.reading import read_structure

TABLE_STEMS = {CATH: "cath", SCOPE: "scope"}
COLUMNS = ("id", "file", "chain", "chopping", "label", "group", "split")
SAME_DOMAIN = 0.8  # intersection over union
SHARED_RESIDUES = 20  # with fewer, two domains only disagree about a boundary


@dataclass(frozen=True, eq=False)
class Domain:
    """Some rows of a chain, with their class in one scheme or, if the schemes agree, in both."""

    source: tuple[str, str]
    """File and chain."""
    chain_ca: Floats
    chain_sequence: str
    cuts: dict[str, Indices]
    """The rows, by scheme."""
    identifiers: dict[str, str]
    labels: dict[str, str]
    group: int
    split: str

    @property
    def rows(self) -> Indices:
        return next(iter(self.cuts.values()))

    def piece(self, rows: Indices) -> tuple[Floats, str]:
        """The trace and sequence of some rows of the chain."""
        return self.chain_ca[rows], "".join([self.chain_sequence[row] for row in rows.tolist()])


def overlap(first: Indices, second: Indices) -> float:
    """Intersection over union."""
    shared = len(np.intersect1d(first, second, assume_unique=True))
    return shared / (len(first) + len(second) - shared)


def read_domains(folder: Path) -> list[Domain]:
    listed: dict[tuple[str, str], list[tuple[str, Row]]] = defaultdict(list)
    for scheme, stem in TABLE_STEMS.items():
        for row in read_table(folder / f"{stem}.tsv", COLUMNS).rows:
            listed[row["file"], row["chain"]].append((scheme, row))
    return [
        domain for source, rows in listed.items() for domain in _chain_domains(folder, source, rows)
    ]


def _chain_domains(
    folder: Path, source: tuple[str, str], listed: list[tuple[str, Row]]
) -> list[Domain]:
    chain = read_structure(folder / source[0]).chain(source[1])
    trace = chain.ca.astype(np.float32)
    domains: list[Domain] = []
    for scheme, row in listed:
        rows, group = parse_chopping(row["chopping"], chain).rows(0), int(row["group"])
        for domain in domains:
            alike = domain.group == group and overlap(domain.rows, rows) >= SAME_DOMAIN
            if alike and scheme not in domain.labels:
                break
        else:
            domain = Domain(source, trace, chain.sequence, {}, {}, {}, group, row["split"])
            domains.append(domain)
        domain.cuts[scheme] = rows
        domain.identifiers[scheme], domain.labels[scheme] = row["id"], row["label"]
    return domains


def read_names(folder: Path) -> dict[str, str]:
    """Names by code. No code belongs to both schemes."""
    tables = (
        read_table(folder / f"{s}-names.tsv", ("label", "name")) for s in TABLE_STEMS.values()
    )
    return {row["label"]: row["name"] for table in tables for row in table.rows}


def rival_cuts(domains: Sequence[Domain]) -> list[list[Domain]]:
    """For each domain, those that the other scheme cuts differently from the same residues."""
    by_chain = defaultdict(list)
    for domain in domains:
        by_chain[domain.source].append(domain)
    return [
        [
            other
            for other in by_chain[domain.source]
            if other is not domain
            and len(np.intersect1d(domain.rows, other.rows)) >= SHARED_RESIDUES
        ]
        for domain in domains
    ]


def training_domains(domains: Sequence[Domain]) -> list[Domain]:
    """The train split, less any domain that shares residues with one of another split."""
    return [
        domain
        for domain, rivals in zip(domains, rival_cuts(domains), strict=True)
        if all(member.split == "train" for member in [domain, *rivals])
    ]


def lineage(label: str) -> list[str]:
    """The codes from the class down. A SCOPe family ending in .0 is no family, and is left off."""
    parts = label.split(".")
    depth = len(parts) - (label[0].isalpha() and parts[-1] == "0")
    return [".".join(parts[: level + 1]) for level in range(depth)]
