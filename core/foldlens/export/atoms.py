"""What a split means for each atom record of a file, in every one of its models."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from foldlens.analysis.chain import ChainAnalysis
from foldlens.base.arrays import Floats, Indices, Mask, groups_of
from foldlens.domains.partition import UNASSIGNED
from foldlens.errors import FoldlensError
from foldlens.export.options import BValues
from foldlens.structure.amino_acids import one_letter
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import BColumn, on_plddt_scale
from foldlens.structure.reading import Structure
from foldlens.structure.residues import build_chains

MAX_B = 999.99
NOT_PROTEIN = -1
_CAPS = [b"ACE", b"FOR", b"NH2", b"NHE", b"NME", b"NMA"]


def members(chain: Chain) -> tuple[Indices, Indices]:
    """The records of a chain, and the row of each."""
    if chain.origin is None:
        raise FoldlensError("Only a chain that was read from a file has coordinates to export.")
    return chain.origin.members()


class AtomMap:
    """For each record, its chain's place in `structure.chains` and its row, or NOT_PROTEIN."""

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self._places = {chain.key: index for index, chain in enumerate(structure.chains)}
        records = structure.source.records
        self.chain_of = np.full(len(records.name), NOT_PROTEIN)
        self.row_of = self.chain_of.copy()
        for index, chain in enumerate(structure.chains):
            own, rows = members(chain)
            self.chain_of[own], self.row_of[own] = index, rows
        models = groups_of(records.model)
        shown = models[structure.model]
        columns = (records.name, records.number, records.chain, records.segment)
        for model, own in enumerate(models):
            if own is shown:
                continue
            if all(np.array_equal(column[own], column[shown]) for column in columns):
                self.chain_of[own], self.row_of[own] = self.chain_of[shown], self.row_of[shown]
            else:
                with suppress(FoldlensError):  # a damaged model is copied, without domains
                    self._match_by_label(model)
        self._links: dict[int, list[tuple[int, int]]] = {}
        self._find_links()

    def domain_records(self, key: str, rows: Indices) -> Indices:
        """The records of some rows of a chain, and of what links them, such as a chromophore."""
        place = self._places[key]
        own, row_of = members(self.structure.chains[place])
        chosen = set(rows.tolist())
        links = [record for record, row in self._links.get(place, []) if {row, row + 1} <= chosen]
        kept = np.concatenate([own[np.isin(row_of, rows)], links]).astype(np.intp)
        return kept[np.argsort(self.row_of[kept], kind="stable")]

    def _find_links(self) -> None:
        """A polymer's residues that have no C-alpha, and so no row, go with a row beside them."""
        records = self.structure.source.records
        protein = np.flatnonzero(self.chain_of != NOT_PROTEIN)
        loose = np.flatnonzero((self.chain_of == NOT_PROTEIN) & (records.residue_name != b"HOH"))
        following = np.searchsorted(protein, loose)
        before = protein[np.maximum(following - 1, 0)]
        after = protein[np.minimum(following, len(protein) - 1)]

        def shares(other: Indices, *columns: NDArray[np.generic]) -> Mask:
            columns += (records.chain, records.model)
            return np.asarray(np.all([each[loose] == each[other] for each in columns], axis=0))

        inside = shares(before) & shares(after) & (self.chain_of[before] == self.chain_of[after])
        inside &= self.row_of[after] == self.row_of[before] + 1
        with suppress(FoldlensError):
            low, own, high = (records.numbers(each[inside]) for each in (before, loose, after))
            inside[inside] = (low <= own) & (own <= high)
        names = records.residue_name[loose]
        amino = [name for name in np.unique(names).tolist() if one_letter(name.decode("latin-1"))]
        at_end = np.isin(names, _CAPS) | (np.isin(names, amino) & ~records.hetero[loose])
        # What has a C-alpha and is still in no chain is a free amino acid.
        numbered = np.strings.add(
            np.strings.add(records.chain[loose], names), records.number[loose]
        )
        at_end &= ~np.isin(numbered, numbered[records.name[loose] == b"CA"])
        trails = inside | (at_end & shares(before, records.piece) & (names != b"ACE"))
        linked = trails | (at_end & shares(after, records.piece))
        hosts = np.where(trails, before, after)[linked]
        self.chain_of[loose[linked]] = self.chain_of[hosts]
        self.row_of[loose[linked]] = self.row_of[hosts]
        shown = records.model[members(self.structure.chains[0])[0][0]]
        for record in loose[inside & (records.model[loose] == shown)].tolist():
            link = record, int(self.row_of[record])
            self._links.setdefault(int(self.chain_of[record]), []).append(link)

    def _match_by_label(self, model: int) -> None:
        for chain in build_chains(self.structure.source, model)[0]:
            if (index := self._places.get(chain.key)) is not None:
                labels = self.structure.chains[index].labels
                row_labelled = {label: row for row, label in enumerate(labels)}
                own, rows = members(chain)
                rows = np.array([row_labelled.get(each, -1) for each in chain.labels])[rows]
                self.chain_of[own[rows >= 0]], self.row_of[own] = index, rows

    def domains(self, analyses: Sequence[ChainAnalysis]) -> Indices:
        """Each record's domain within its chain, or UNASSIGNED."""
        split = {each.chain.key: each.split.partition.domain_of for each in analyses}
        by_row = [split.get(c.key, np.full(len(c), UNASSIGNED)) for c in self.structure.chains]
        return self._spread(by_row, UNASSIGNED).astype(np.intp)

    def b_values(self, wanted: BValues, domains: Indices) -> Floats | None:
        """A new B column, or None if the file's own is to stay."""
        if wanted == BValues.KEEP:
            return None
        if wanted == BValues.DOMAIN:
            return (domains + 1).astype(np.float64)
        structure = self.structure
        written = structure.source.records.b_factors(np.arange(len(domains)))
        if structure.b_column is BColumn.PLDDT:  # which AlphaFold 3 gives atom by atom
            return plddt_to_b(on_plddt_scale(written))
        by_row = [plddt_of(chain, structure) for chain in structure.chains]
        return np.where(self.row_of < 0, written, plddt_to_b(self._spread(by_row, 0)))

    def outside_plddt(self) -> Floats | None:
        """A B column of the pLDDT that came from a table or another file, if any did."""
        structure = self.structure
        by_row = [chain.plddt for chain in structure.chains if chain.plddt is not None]
        if structure.b_column is not BColumn.NOTHING or len(by_row) < len(structure.chains):
            return None
        return self._spread(by_row, 0)

    def _spread(self, by_row: Sequence[Floats | Indices], elsewhere: int) -> Floats:
        starts = np.cumsum([0, *map(len, by_row)])
        values = np.concatenate([*by_row, [elsewhere]]).astype(np.float64)
        return values[np.where(self.chain_of < 0, -1, starts[self.chain_of] + self.row_of)]


def plddt_of(chain: Chain, structure: Structure) -> Floats:
    """The pLDDT that an option cannot do without."""
    if chain.plddt is None:
        raise FoldlensError(f"{structure.path} has no pLDDT to convert or to trim by.")
    return chain.plddt


def plddt_to_b(plddt: Floats) -> Floats:
    """The B-factor of the error that a pLDDT implies, up to the most that a PDB file can hold."""
    rmsd = 1.5 * np.exp(4 * (0.7 - plddt / 100))
    return np.minimum(8 * np.pi**2 * rmsd**2 / 3, MAX_B)
