"""The one place that says what a residue is and what a chain is.

A *run* is a stretch of records with one residue label. A run with a C-alpha is a candidate, and
candidates become the rows of chains. Other runs with a row's label join that row.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Indices, Mask, Texts, joined
from foldlens.base.progress import Progress, no_progress
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import NEVER_AMINO_ACIDS, one_letter
from foldlens.structure.chain import Chain, Origin, as_text, bonded_to_next
from foldlens.structure.insertions import bonded_order
from foldlens.structure.molecules import part_molecules
from foldlens.structure.plausibility import find_problem
from foldlens.structure.records import (
    DOMAIN_SEGMENT,
    AtomRecords,
    Molecule,
    Source,
    changes,
    equals,
)

_SAME_PLACE = 2.0  # Å between two conformers' C-alphas
_SHORTEST_PEPTIDE = 3  # fewer bonded HETATM residues are a ligand, as in the wwPDB
_MOST_FREE = 24  # more amino acids than this, none bonded, are a chain with wrong coordinates
_TERMINAL_OXYGENS = {b"OXT", b"OT2", b"OC2"}
_CHUNK = 20_000
_SCRAMBLED = (
    "it was sorted by the domains in its segment-id column, as PyMOL does on saving, and its "
    "numbers repeat, so it cannot be put back in order; use the file that it was made from"
)

type Label = tuple[int, str]


def residue_runs(records: AtomRecords, model: int) -> tuple[Indices, Indices]:
    """Where each residue of one model starts and stops, be it protein, ligand or solvent."""
    plain = equals(records.altloc, b"")
    # Two residue types at one position are told apart by altloc, and are one residue.
    changed = changes(records.residue_name) & plain[1:] & plain[:-1]
    for column in (records.number, records.insertion_code, records.chain, records.segment):
        changed |= changes(column)
    for counter in (records.piece, records.model):
        changed |= counter[1:] != counter[:-1]
    edges = np.concatenate([[0], np.flatnonzero(changed) + 1, [len(plain)]])
    in_model = records.model[edges[:-1]] == model
    return edges[:-1][in_model], edges[1:][in_model]


class _Candidates:
    """The runs that may be amino acids."""

    def __init__(self, source: Source, starts: Indices, stops: Indices, progress: Progress) -> None:
        records = source.records

        def first_atom(name: bytes) -> Indices:
            found = np.append(np.flatnonzero(equals(records.name, name)), len(records.name))
            first = found[np.searchsorted(found, starts)]
            return np.where(first < stops, first, -1)

        alphas = first_atom(b"CA")
        # Without author columns, mmCIF numbers only what is in a polymer.
        runs = np.flatnonzero((alphas >= 0) & ~equals(records.number[starts], b""))
        names = as_text(records.residue_name[alphas[runs]])
        letters = _in_chunks(_letters, names, progress)
        known = letters != ""
        if not known.all():
            shaped = ((first_atom(b"N") >= 0) | (stops - starts == 1))[runs]
            kept = known | (shaped & ~np.isin(names, list(NEVER_AMINO_ACIDS)))
            runs, names, letters, known = runs[kept], names[kept], letters[kept], known[kept]
        self._records, self._starts, self._stops = records, starts, stops
        self.literal = source.literal
        self.runs, self.alphas, self.names = runs, alphas[runs], names
        self.letters = np.where(known, letters, "X")
        self.ca = _in_chunks(records.xyz, self.alphas, progress)
        self.numbers = _in_chunks(records.numbers, self.alphas, progress)
        self.codes = as_text(records.insertion_code[self.alphas])
        self.piece = records.piece[self.alphas]
        # Selenomethionine is written as HETATM, but is never a ligand.
        self.vouched = (known & ~records.hetero[self.alphas]) | (names == "MSE")

    @cached_property
    def segment(self) -> Texts:
        """Blank where segment ids are all alike or hold domains, and so name no chain."""
        segment = np.strings.strip(self._records.segment[self.alphas])
        distinct = set(segment[np.append(True, changes(segment))].tolist())
        useless = len(distinct) == 1 or all(map(DOMAIN_SEGMENT.fullmatch, distinct))
        return np.zeros_like(segment) if useless else segment

    @cached_property
    def molecule(self) -> Indices:
        starts = () if self.literal else self._records.molecule_starts
        return np.searchsorted(starts, self.alphas, side="right")

    def labels(self, members: list[int]) -> list[Label]:
        return list(zip(self.numbers[members].tolist(), self.codes[members].tolist(), strict=True))

    def is_terminal(self, candidate: int) -> bool:
        """Whether it has a terminal oxygen. GROMACS may call the two O1 and O2."""
        run = self.runs[candidate]
        names = set(self._records.name[self._starts[run] : self._stops[run]].tolist())
        renamed = names & {b"O", b"O1", b"O2"} == {b"O1", b"O2"} and not self.literal
        return renamed or bool(names & _TERMINAL_OXYGENS)

    def reorder(self, places: Indices, order: Indices) -> None:
        """Put those at `order` into `places`. Pieces stay where they are."""
        for column in (
            *(self.runs, self.alphas, self.names, self.letters),
            *(self.ca, self.numbers, self.codes, self.vouched, self.segment),
        ):
            column[places] = column[order]


def _letters(names: NDArray[np.str_]) -> NDArray[np.str_]:
    return np.array(list(map(one_letter, names.tolist())), dtype="U1")


def _in_chunks(
    convert: Callable[[NDArray[Any]], NDArray[Any]], values: NDArray[Any], progress: Progress
) -> NDArray[Any]:
    """Turning text into numbers holds the interpreter, so other threads get a turn between."""
    parts = []
    for start in range(0, max(1, len(values)), _CHUNK):
        progress(start, len(values))
        parts.append(convert(values[start : start + _CHUNK]))
    return joined(parts)


@dataclass
class _Draft:
    """A chain being gathered."""

    author_name: str
    segment: str
    piece: int
    members: list[int] = field(default_factory=list)
    _rows: dict[Label, int] = field(default_factory=dict)
    _indexed: int = 0

    def row_of(self, found: _Candidates) -> dict[Label, int]:
        """Made on demand, since most chains come in one stretch."""
        labels = found.labels(self.members[self._indexed :])
        self._rows.update(zip(labels, count(self._indexed), strict=False))
        self._indexed = len(self.members)
        return self._rows


def build_chains(
    source: Source, model: int, progress: Progress = no_progress
) -> tuple[list[Chain], bool]:
    """The protein chains of one model, and whether segment ids are what tells some apart."""
    records = source.records
    starts, stops = residue_runs(records, model)
    found = _Candidates(source, starts, stops, progress)
    if not len(found.runs):
        return [], False
    if not source.literal:
        _unscramble(source, found)
        _unsort_insertions(records, found)
    drafts = _gather(records, found)
    segments: dict[str, set[str]] = {}
    for draft in drafts:
        segments.setdefault(draft.author_name, set()).add(draft.segment)
    by_segment = len(segments.get("", ())) > 1
    strays = _stray_runs(records, starts, found, drafts)

    def molecules(index: int, draft: _Draft) -> list[Chain]:
        progress(index, len(drafts))
        members = np.array(draft.members)
        stray_runs, stray_rows = np.array(strays.get(index, []), dtype=np.intp).reshape(-1, 2).T
        runs = np.concatenate([found.runs[members], stray_runs])
        rows = np.concatenate([np.arange(len(members)), stray_rows])
        ca, numbers = found.ca[members], found.numbers[members]
        molecule = source.molecules.get(records.entity[found.alphas[members[0]]], Molecule())
        name = draft.author_name or (draft.segment if by_segment else "")
        chain = Chain(
            name=name,
            key=name,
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
        if source.literal:
            return [chain]
        parts = part_molecules(chain, lambda row: found.is_terminal(members[row]))
        if len(parts) == 1:
            return parts
        return [replace(a, problem=find_problem(a.ca, a.numbers, source.cell)) for a in parts]

    chains = [chain for index, draft in enumerate(drafts) for chain in molecules(index, draft)]
    keys = chain_keys([chain.name for chain in chains])
    return (
        [a if a.key == key else replace(a, key=key) for a, key in zip(chains, keys, strict=True)],
        any(len(each) > 1 for each in segments.values()),
    )


def chain_keys(names: list[str]) -> list[str]:
    totals, seen = Counter(names), Counter[str]()
    keys = []
    for name in names:
        seen[name] += 1
        keys.append(name if totals[name] == 1 else f"{name}#{seen[name]}")
    return keys


def _unscramble(source: Source, found: _Candidates) -> None:
    """Undo a sort by segment id, as PyMOL makes on saving, where the bonds show that one was."""
    records, is_our_own = source.records, b"FOLDLENS" in source.header  # PyMOL drops remarks
    chain, subchain = records.chain[found.alphas], np.strings.strip(records.subchain[found.alphas])
    edges = np.flatnonzero(~bonded_to_next(found.ca) | changes(chain) | changes(subchain)) + 1
    owned: dict[tuple[bytes, bytes, int], list[range]] = {}
    for start, stop in pairwise([0, *edges.tolist(), len(chain)]):
        owner = (chain[start], b"" if chain[start] else found.segment[start], found.molecule[start])
        owned.setdefault(owner, []).append(range(start, stop))
    for stretches in owned.values():
        by_number = sorted(stretches, key=lambda each: found.numbers[each.start])
        ids = [subchain[each.start] for each in stretches]
        in_order = ids[0] != ids[-1] and ids == sorted(ids)
        by_domain = in_order and not is_our_own and all(map(DOMAIN_SEGMENT.fullmatch, ids))
        if by_number == stretches and not by_domain:
            continue
        places, order = np.concatenate(stretches), np.concatenate(by_number)
        labels = found.labels(places[found.vouched[places]].tolist())
        if len(set(labels)) < len(labels):
            if by_domain:
                raise FoldlensError(_SCRAMBLED)
            continue
        gain = bonded_to_next(found.ca[order]).sum() - bonded_to_next(found.ca[places]).sum()
        if gain > 0 or (gain == 0 and by_domain):
            found.reorder(places, order)
            found.piece[places] = found.piece[places[0]]


def _unsort_insertions(records: AtomRecords, found: _Candidates) -> None:
    if not (coded := found.codes != "").any():
        return
    new_chain = changes(records.chain[found.alphas]) | changes(found.segment)
    new_chain |= np.diff(found.molecule) != 0
    order = bonded_order(found.ca, found.numbers, coded, new_chain)
    if len(moved := np.flatnonzero(order != np.arange(len(order)))):
        found.reorder(moved, order[moved])


def _gather(records: AtomRecords, found: _Candidates) -> list[_Draft]:
    """Cut the candidates wherever a chain might end, then join the stretches that belong."""
    chain, segment = records.chain[found.alphas], found.segment
    bonded = bonded_to_next(found.ca) & ~changes(chain) & (np.diff(found.molecule) == 0)
    # A terminal oxygen before a break says what a TER does, and many programs write no TER.
    ends = [row for row in np.flatnonzero(~bonded).tolist() if found.is_terminal(row)]
    piece = found.piece + np.searchsorted(ends, np.arange(len(chain)))
    steps = np.diff(found.numbers)
    repeated = (steps == 0) & (found.codes[1:] == found.codes[:-1])
    alternate = ~equals(records.altloc[found.alphas[1:]], b"")
    cuts = changes(chain) | (piece[1:] != piece[:-1]) | changes(segment)
    cuts |= ((steps < 0) & (~bonded | alternate)) | repeated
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
            adjoins = fragment[first] == fragment[draft.members[-1]]
            elsewhere = found.molecule[first] != found.molecule[draft.members[-1]]
            members = members if elsewhere else _without_conformers(members, draft, records, found)
            after_ter = draft.piece != piece[first] and not adjoins
            # After a TER, a lone amino acid or a peptide of HETATMs is a ligand.
            if after_ter and (len(members) == 1 or not found.vouched[members].any()):
                continue
            restarted = any(map(draft.row_of(found).__contains__, found.labels(members)))
            if elsewhere or (restarted and not adjoins) or (after_ter and identity == ("", "")):
                draft = None
        if not members:
            continue
        if draft is None:
            draft = latest[identity] = _Draft(name, segment_id, piece[first])
            drafts.append(draft)
        draft.piece = piece[first]
        draft.members += members
    return [draft for draft in drafts if _is_chain(fragment[draft.members])]


def _is_chain(fragments: Indices) -> bool:
    """Free amino acids may share a chain name, but no two of them are bonded."""
    return len(fragments) > _MOST_FREE or bool((fragments[1:] == fragments[:-1]).any())


def _without_ligands(stretch: Indices, in_polymer: Mask) -> list[int]:
    """Drop what lies before or after the polymer. What lies inside it stays, bonded or not."""
    sure = np.flatnonzero(in_polymer[stretch])
    return stretch[sure[0] : sure[-1] + 1].tolist() if len(sure) else []


def _without_conformers(
    members: list[int], draft: _Draft, records: AtomRecords, found: _Candidates
) -> list[int]:
    """Drop other conformers of residues that the chain already has."""
    rows = map(draft.row_of(found).get, found.labels(members))
    pairs = [
        (a, draft.members[row]) for a, row in zip(members, rows, strict=True) if row is not None
    ]
    if not pairs:
        return members
    later, earlier = np.array(pairs).T
    own, other = records.altloc[found.alphas[later]], records.altloc[found.alphas[earlier]]
    named = (own != other) & (own != b"") & (other != b"")
    same = named | (np.linalg.norm(found.ca[later] - found.ca[earlier], axis=1) < _SAME_PLACE)
    if not (found.literal or same.all() or named.any()):  # another copy, which lies near in part
        return members
    dropped = set(later[same].tolist())
    return [each for each in members if each not in dropped]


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
