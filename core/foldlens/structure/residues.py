"""The one place that says what a residue is and what a chain is.

A *run* is a stretch of records with one residue label. A run with a C-alpha is a candidate, and
candidates become the rows of chains. Other runs with a row's label join that row.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from foldlens.base.arrays import Indices, Mask
from foldlens.structure.amino_acids import NEVER_AMINO_ACIDS, one_letter
from foldlens.structure.chain import Chain, Origin, as_text, bonded_to_next
from foldlens.structure.plausibility import find_problem
from foldlens.structure.records import AtomRecords, Molecule, Source

_SAME_PLACE = 2.0  # Å between two conformers' C-alphas
_SHORTEST_PEPTIDE = 3  # fewer bonded HETATM residues are a ligand, as in the wwPDB
_MOST_FREE = 24  # more amino acids than this, none bonded, are a chain with wrong coordinates
_TERMINAL_OXYGENS = [b"OXT", b"OT2", b"OC2"]
_DOMAIN_SEGMENT = re.compile(rb"(D\d+)?")  # what an annotated file has in its segment-id column

Label = tuple[int, str]


def residue_runs(records: AtomRecords, model: int) -> tuple[Indices, Indices]:
    """Where each residue of one model starts and stops, be it protein, ligand or solvent."""
    plain = records.altloc == b""
    # Two residue types at one position are told apart by altloc, and are one residue.
    changed = (records.residue_name[1:] != records.residue_name[:-1]) & plain[1:] & plain[:-1]
    for column in (
        records.number,
        records.insertion_code,
        records.chain,
        records.segment,
        records.piece,
        records.model,
    ):
        changed |= column[1:] != column[:-1]
    edges = np.concatenate([[0], np.flatnonzero(changed) + 1, [len(plain)]])
    in_model = records.model[edges[:-1]] == model
    return edges[:-1][in_model], edges[1:][in_model]


class _Candidates:
    """The runs that may be amino acids."""

    def __init__(self, records: AtomRecords, starts: Indices, stops: Indices) -> None:
        def first_atom(*names: bytes) -> Indices:
            named = np.logical_or.reduce([records.name == name for name in names])
            found = np.append(np.flatnonzero(named), len(records.name))
            first = found[np.searchsorted(found, starts)]
            return np.where(first < stops, first, -1)

        alphas = first_atom(b"CA")
        # Without author columns, mmCIF numbers only what is in a polymer.
        runs = np.flatnonzero((alphas >= 0) & (records.number[starts] != b""))
        names = as_text(records.residue_name[alphas[runs]])
        letters = np.array([one_letter(name) for name in names.tolist()], dtype="U1")
        known = letters != ""
        if not known.all():
            shaped = ((first_atom(b"N") >= 0) | (stops - starts == 1))[runs]
            kept = known | (shaped & ~np.isin(names, list(NEVER_AMINO_ACIDS)))
            runs, names, letters, known = runs[kept], names[kept], letters[kept], known[kept]
        self.runs, self.alphas, self.names = runs, alphas[runs], names
        self.letters = np.where(known, letters, "X")
        self.ca = records.xyz(self.alphas)
        self.numbers = records.numbers(self.alphas)
        self.codes = as_text(records.insertion_code[self.alphas])
        self.labels = list(zip(self.numbers.tolist(), self.codes.tolist(), strict=True))
        self.altloc = records.altloc[self.alphas]
        self.terminal = first_atom(*_TERMINAL_OXYGENS)[runs] >= 0
        # Selenomethionine is written as HETATM, but is never a ligand.
        self.vouched = (known & ~records.hetero[self.alphas]) | (names == "MSE")


@dataclass
class _Draft:
    """A chain being gathered."""

    author_name: str
    segment: str
    piece: int
    members: list[int] = field(default_factory=list)
    row_of: dict[Label, int] = field(default_factory=dict)


def build_chains(source: Source, model: int) -> tuple[list[Chain], bool]:
    """The protein chains of one model, and whether segment ids are what tells some apart."""
    records = source.records
    starts, stops = residue_runs(records, model)
    found = _Candidates(records, starts, stops)
    drafts = _gather(records, found)
    segments: dict[str, set[str]] = {}
    for draft in drafts:
        segments.setdefault(draft.author_name, set()).add(draft.segment)
    by_segment = len(segments.get("", ())) > 1
    names = [each.author_name or (each.segment if by_segment else "") for each in drafts]
    strays = _stray_runs(records, starts, found, drafts)
    chains = []
    for index, (draft, name, key) in enumerate(zip(drafts, names, _keys(names), strict=True)):
        members = np.array(draft.members)
        stray_runs, stray_rows = np.array(strays.get(index, []), dtype=np.intp).reshape(-1, 2).T
        runs = np.concatenate([found.runs[members], stray_runs])
        rows = np.concatenate([np.arange(len(members)), stray_rows])
        ca, numbers = found.ca[members], found.numbers[members]
        molecule = source.molecules.get(records.entity[found.alphas[members[0]]], Molecule())
        chains.append(
            Chain(
                name=name,
                key=key,
                ca=ca,
                sequence="".join(found.letters[members].tolist()),
                numbers=numbers,
                insertion_codes=found.codes[members],
                residue_names=found.names[members],
                b_factors=records.b_factors(found.alphas[members]),
                molecule=molecule.name,
                full_sequence=molecule.sequence,
                origin=Origin(records, rows, starts[runs], stops[runs]),
                problem=find_problem(ca, numbers, source.cell),
            )
        )
    return chains, any(len(each) > 1 for each in segments.values())


def _keys(names: list[str]) -> list[str]:
    totals, seen = Counter(names), Counter[str]()
    keys = []
    for name in names:
        seen[name] += 1
        keys.append(name if totals[name] == 1 else f"{name}#{seen[name]}")
    return keys


def _gather(records: AtomRecords, found: _Candidates) -> list[_Draft]:
    """Cut the candidates wherever a chain might end, then join the stretches that belong."""
    if not len(found.runs):
        return []
    chain, piece = records.chain[found.alphas], records.piece[found.alphas]
    segment = np.strings.strip(records.segment[found.alphas])
    distinct = set(segment.tolist())
    if len(distinct) == 1 or all(map(_DOMAIN_SEGMENT.fullmatch, distinct)):
        segment = np.zeros_like(segment)
    bonded = bonded_to_next(found.ca) & (chain[1:] == chain[:-1])
    # A terminal oxygen before a break says what a TER does, and many programs write no TER.
    piece = piece + np.append(0, np.cumsum(found.terminal[:-1] & ~bonded))
    steps = np.diff(found.numbers)
    repeated = (steps == 0) & (found.codes[1:] == found.codes[:-1])
    cuts = (chain[1:] != chain[:-1]) | (piece[1:] != piece[:-1]) | (segment[1:] != segment[:-1])
    cuts |= ((steps < 0) & (~bonded | (found.altloc[1:] != b""))) | repeated
    fragment = np.append(0, np.cumsum(~bonded))
    sizes, vouchers = np.bincount(fragment), np.bincount(fragment, found.vouched)
    in_polymer = ((sizes >= _SHORTEST_PEPTIDE) | (vouchers > 0))[fragment]
    drafts: list[_Draft] = []
    latest: dict[tuple[str, str], _Draft] = {}
    for stretch in np.split(np.arange(len(chain)), np.flatnonzero(cuts) + 1):
        first = stretch[0]
        name, segment_id = (each[first].decode(errors="replace") for each in (chain, segment))
        identity = (name, "" if name else segment_id)
        draft = latest.get(identity)
        members = _without_ligands(stretch, in_polymer)
        if draft is not None:
            joined = fragment[first] == fragment[draft.members[-1]]
            members = [each for each in members if not _is_conformer(each, draft, found)]
            after_ter = draft.piece != piece[first] and not joined
            # After a TER, a lone amino acid or a peptide of HETATMs is a ligand.
            if after_ter and (len(members) == 1 or not found.vouched[members].any()):
                continue
            restarted = any(found.labels[each] in draft.row_of for each in members)
            if (restarted and not joined) or (after_ter and identity == ("", "")):
                draft = None
        if not members:
            continue
        if draft is None:
            draft = latest[identity] = _Draft(name, segment_id, piece[first])
            drafts.append(draft)
        draft.piece = piece[first]
        labels = [found.labels[each] for each in members]
        draft.row_of.update(zip(labels, range(len(draft.members), len(chain)), strict=False))
        draft.members += members
    return [draft for draft in drafts if _is_chain(fragment[draft.members])]


def _is_chain(fragments: Indices) -> bool:
    """Free amino acids may share a chain name, but no two of them are bonded."""
    return len(fragments) > _MOST_FREE or bool((fragments[1:] == fragments[:-1]).any())


def _without_ligands(stretch: Indices, in_polymer: Mask) -> list[int]:
    """Drop what lies before or after the polymer. What lies inside it stays, bonded or not."""
    sure = np.flatnonzero(in_polymer[stretch])
    return stretch[sure[0] : sure[-1] + 1].tolist() if len(sure) else []


def _is_conformer(candidate: int, draft: _Draft, found: _Candidates) -> bool:
    """Whether this is another conformer of a residue that the chain already has."""
    row = draft.row_of.get(found.labels[candidate])
    if row is None:
        return False
    earlier = draft.members[row]
    apart = float(np.linalg.norm(found.ca[candidate] - found.ca[earlier]))
    return apart < _SAME_PLACE or len({found.altloc[candidate], found.altloc[earlier]} - {b""}) == 2


def _stray_runs(
    records: AtomRecords, starts: Indices, found: _Candidates, drafts: list[_Draft]
) -> dict[int, list[tuple[int, int]]]:
    """For each chain, the (run, row) of atoms written apart from their residue's C-alpha."""
    owners = [found.runs[draft.members] for draft in drafts]
    loose = np.ones(len(starts), dtype=bool)
    for runs in owners:
        loose[runs] = False
    if not loose.any():
        return {}
    loose &= np.isin(records.residue_name[starts], records.residue_name[found.alphas])
    if not loose.any():
        return {}

    def identity(run: int) -> tuple[bytes, ...]:
        columns = (records.chain, records.segment, records.number, records.insertion_code)
        return tuple(column[starts[run]] for column in columns)

    home = {
        identity(run): (index, row)
        for index, runs in enumerate(owners)
        for row, run in enumerate(runs.tolist())
    }
    strays: dict[int, list[tuple[int, int]]] = {}
    for run in np.flatnonzero(loose).tolist():
        if place := home.get(identity(run)):
            strays.setdefault(place[0], []).append((run, place[1]))
    return strays
