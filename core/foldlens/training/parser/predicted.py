"""Domains of predicted models to learn from: TED's for large ones, and ECOD's for small ones.

TED follows CATH's conventions but lumps small repeats, and often lists only some of a model's
domains. ECOD parts small repeats but keeps a kinase whole, and its ends are rounded. What neither
settles is marked unsure, and teaches nothing.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask, overlap, segments_of
from foldlens.base.tables import read_table
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import CONFIDENT_PLDDT, BColumn
from foldlens.structure.reading import read_structure
from foldlens.training.parser.corpus import Labelled

MODULE = 65  # residues; up to this size, ECOD's domains are taken before TED's
ONE_CATH_DOMAIN = 150  # residues; a longer ECOD domain may be several of CATH's
FOLDED_PLDDT = 62
LONGEST_TAIL = 25  # residues; more that ECOD adds to a TED domain may be another domain


def read_predicted(corpus: Path, *splits: str) -> list[Labelled]:
    """The models of predicted.tsv in some splits."""
    listed = defaultdict(list)
    for row in read_table(corpus / "predicted-domains.tsv", ("file", "chopping", "source")).rows:
        if row["source"] == "ted":
            listed[row["file"]].append(row["chopping"])
    models = []
    for row in read_table(corpus / "predicted.tsv", ("file", "ted", "ecod", "split")).rows:
        if row["split"] in splits:
            chain = read_structure(corpus / row["file"], 0, BColumn.PLDDT, literal=True).chain()
            ted = _domains(row["ted"].split(",") if row["ted"] else listed[row["file"]], chain)
            ecod = _domains(row["ecod"].split(","), chain)
            truth, ordered = reconcile(chain, ted, ecod, ted_is_whole=bool(row["ted"]))
            models.append(Labelled(row, chain.ca, chain.sequence, chain.plddt, truth, ordered))
    return models


def _domains(choppings: Sequence[str], chain: Chain) -> list[Indices]:
    return [parse_chopping(each, chain).rows(0) for each in choppings if each]


def reconcile(
    chain: Chain, ted: Sequence[Indices], ecod: Sequence[Indices], ted_is_whole: bool
) -> tuple[Partition, Floats]:
    """One partition from both sets of domains, and for `Labelled.ordered` each residue's state."""
    assert chain.plddt is not None
    plddt, domain_of = chain.plddt, np.full(len(chain), UNASSIGNED)
    unsure = np.zeros(len(chain), bool) if ted_is_whole else plddt >= CONFIDENT_PLDDT

    def free_share(rows: Indices) -> float:
        return float(np.mean(domain_of[rows] == UNASSIGNED))

    def take(rows: Indices) -> None:
        domain_of[rows[domain_of[rows] == UNASSIGNED]] = domain_of.max() + 1

    folded = [rows for rows in ecod if plddt[rows].mean() >= FOLDED_PLDDT]
    for rows in folded:
        if len(rows) <= MODULE and all(overlap(rows, other) < 0.75 for other in ted):
            take(rows)
    for rows in ted:
        if free_share(rows) >= 0.6:
            take(rows)
        else:
            unsure[rows] = True
    for rows in folded:
        if len(rows) <= ONE_CATH_DOMAIN and free_share(rows) >= 0.8 and not ted_is_whole:
            take(_without_loose_ends(rows, plddt[rows] >= FOLDED_PLDDT))
    ordered = np.zeros(len(chain), bool)
    for rows in ecod:
        if free_share(rows) >= 0.7:
            unsure[rows] = True
            if len(rows) > ONE_CATH_DOMAIN and not ted_is_whole:
                ordered[rows] = plddt[rows] >= CONFIDENT_PLDDT
        else:
            left = rows[domain_of[rows] == UNASSIGNED]
            for run in segments_of(left):
                unsure[run] = len(run) > LONGEST_TAIL and not ted_is_whole
    ordered |= domain_of != UNASSIGNED
    return Partition(domain_of), np.where(ordered, 1, np.where(unsure, np.nan, 0))


def _without_loose_ends(rows: Indices, firm: Mask) -> Indices:
    return rows[firm.argmax() : len(rows) - firm[::-1].argmax()]
