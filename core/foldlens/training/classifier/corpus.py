"""The labelled domains, read from a folder of structures with cath.tsv and scope.tsv."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices, overlap
from foldlens.base.tables import Row, read_table
from foldlens.classify.answer import CATH
from foldlens.classify.schemes import SCHEMES
from foldlens.domains.chopping import parse_chopping
from foldlens.structure.chain import Chain
from foldlens.structure.reading import read_structure
from foldlens.training.parser.predicted import MODULE

TABLE_STEMS = {scheme.name: scheme.key for scheme in SCHEMES}
COLUMNS = ("id", "file", "chain", "chopping", "label", "group", "split")
SAME_DOMAIN = 0.8  # intersection over union
SHARED_RESIDUES = 20  # with fewer, two domains only disagree about a boundary
LUMP, ENOUGH_TO_KNOW_A_SIZE = 1.45, 3
FIRST_PREDICTED_GROUP = 1_000_000  # the models' groups have a numbering of their own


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
    chopping: str
    """Of `rows`, in author labels."""
    chain_plddt: Floats | None = None

    @property
    def place(self) -> tuple[str, str, str]:
        """Its PDB entry or AlphaFold DB model, its chain and its chopping."""
        return source_of(self.source[0]), self.source[1], self.chopping

    @property
    def rows(self) -> Indices:
        return next(iter(self.cuts.values()))

    def piece(self, rows: Indices) -> tuple[Floats, str]:
        """The trace and sequence of some rows of the chain."""
        return self.chain_ca[rows], "".join([self.chain_sequence[row] for row in rows.tolist()])


def source_of(file: str) -> str:
    """The PDB entry or AlphaFold DB model that a file is named for."""
    stem = Path(file).stem
    return stem if stem.startswith("AF-") else stem[:4]


def read_domains(folder: Path) -> list[Domain]:
    """The experimental domains."""
    listed: dict[tuple[str, str], list[tuple[str, Row]]] = defaultdict(list)
    for scheme, stem in TABLE_STEMS.items():
        for row in read_table(folder / f"{stem}.tsv", COLUMNS).rows:
            listed[row["file"], row["chain"]].append((scheme, row))
    return [
        domain
        for (file, name), rows in listed.items()
        for domain in _chain_domains(
            read_structure(folder / file, literal=True).chain(name), (file, name), rows
        )
    ]


def read_predicted_domains(folder: Path, experimental: Sequence[Domain]) -> list[Domain]:
    """TED's domains of predicted models, which have CATH's classes. A corpus may have none.

    Lumps are left out, such as a run of zinc fingers or both barrels of a trypsin: those that hold
    several of ECOD's small modules, or are far longer than their superfamily is in crystals.
    """
    path, longest = folder / "predicted-domains.tsv", _longest(experimental)
    listed = defaultdict(list)
    for row in read_table(path, (*COLUMNS[1:], "source")).rows if path.exists() else ():
        listed[row["file"], row["chain"]].append(row)
    domains = []
    for source, rows in listed.items():
        chain = read_structure(folder / source[0], literal=True).chain(source[1])
        ecod = (parse_chopping(r["chopping"], chain).rows(0) for r in rows if r["source"] != "ted")
        modules = [each for each in ecod if len(each) <= MODULE]
        ted = [(CATH, _as_entry(row)) for row in rows if row["source"] == "ted"]
        for domain in _chain_domains(chain, source, ted):
            held = sum(np.isin(module, domain.rows).mean() > 0.5 for module in modules)
            if held < 2 and len(domain.rows) <= longest.get(domain.labels[CATH], np.inf):
                domains.append(domain)
    return domains


def _as_entry(row: Row) -> Row:
    """Named for its model and first residue, and in a group that no crystal has."""
    identifier = f"{Path(row['file']).stem}_{row['chopping'].partition('-')[0]}"
    group = FIRST_PREDICTED_GROUP + int(row["group"])
    return replace(row, cells=row.cells | {"id": identifier, "group": str(group)})


def _longest(experimental: Sequence[Domain]) -> dict[str, float]:
    """How long a domain can be, for each CATH superfamily with enough members to tell."""
    lengths = defaultdict(list)
    for domain in experimental:
        if CATH in domain.labels:
            lengths[domain.labels[CATH]].append(len(domain.cuts[CATH]))
    return {
        label: LUMP * float(np.percentile(found, 80))
        for label, found in lengths.items()
        if len(found) >= ENOUGH_TO_KNOW_A_SIZE
    }


def _chain_domains(
    chain: Chain, source: tuple[str, str], listed: list[tuple[str, Row]]
) -> list[Domain]:
    trace = chain.ca.astype(np.float32)
    domains: list[Domain] = []
    for scheme, row in listed:
        rows, group = parse_chopping(row["chopping"], chain).rows(0), int(row["group"])
        for domain in domains:
            alike = domain.group == group and overlap(domain.rows, rows) >= SAME_DOMAIN
            if alike and scheme not in domain.labels:
                break
        else:
            domain = Domain(
                source,
                trace,
                chain.sequence,
                {},
                {},
                {},
                group,
                row["split"],
                row["chopping"],
                chain.plddt,
            )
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
    """The experimental train split, less any domain that shares residues with a held-out one."""
    return [
        domain
        for domain, rivals in zip(domains, rival_cuts(domains), strict=True)
        if domain.chain_plddt is None and all(each.split == "train" for each in [domain, *rivals])
    ]


def lineage(label: str) -> list[str]:
    """The codes from the class down. A SCOPe family ending in .0 is no family, and is left off."""
    parts = label.split(".")
    depth = len(parts) - (label[0].isalpha() and parts[-1] == "0")
    return [".".join(parts[: level + 1]) for level in range(depth)]
