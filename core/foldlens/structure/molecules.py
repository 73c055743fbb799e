"""Parting the molecules that a file lists under one chain name.

Design tools number a target's chains straight on, and so do tools that renumber a chain across its
missing loops. Numbering alone cannot tell the two apart, so a break parts molecules only on more
evidence. docs/figures.md gives the rate of each error.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from foldlens.structure.chain import CA_STEP, Chain
from foldlens.structure.gaps import find_gaps, stretch_sequence
from foldlens.structure.plausibility import OVERLAID, WRAPPED

_SLACK = 4.0  # Å beyond the reach of a gap's residues that a misnumbered loop may need
# Å beyond that reach. Less will do for a peptide, or where numbering skips and so is the author's.
_FAR, _LESS_FAR = 31.0, 24.0
_TOO_FAR = 56.0  # for molecules that do not even touch
_FEWEST, _LONGEST_PEPTIDE = 5, 25  # residues
_CONTACT, _FEWEST_CONTACTS = 8.0, 5
_WORD, _START = 15, 40  # a copy has a word of this length within its start in common


def part_molecules(chain: Chain, ends_at: Callable[[int], bool]) -> list[Chain]:
    """Its molecules, still under its key. `ends_at` says whether a row has a terminal oxygen."""
    if chain.bonded.all() or chain.problem == OVERLAID or not (cuts := _cuts(chain, ends_at)):
        return [chain]
    edges = [0, *cuts, len(chain)]
    parts = [chain.take(np.arange(start, stop)) for start, stop in pairwise(edges)]
    if len(chain.full_sequence) >= len(chain):  # it lists them all, end to end
        gaps = find_gaps(chain)
        parts = [
            replace(part, full_sequence=stretch_sequence(chain, start, stop - 1, gaps))
            for part, (start, stop) in zip(parts, pairwise(edges), strict=True)
        ]
    return [
        part
        if part is parts[0] or _is_repeat(parts[0].sequence, part.sequence)
        else replace(part, molecule="")
        for part in parts
    ]


def _cuts(chain: Chain, ends_at: Callable[[int], bool]) -> list[int]:
    """The first row of each molecule but the first."""
    rows = np.flatnonzero(~chain.bonded)
    steps = chain.numbers[rows + 1] - chain.numbers[rows]
    spans = np.linalg.norm(chain.ca[rows + 1] - chain.ca[rows], axis=1)
    excess = spans - CA_STEP * np.maximum(steps, 1)
    if not (excess > _SLACK).any():
        return []
    far = _LESS_FAR if (steps != 1).any() else _FAR
    bridged = {gap.after for gap in find_gaps(chain) if gap.letters}
    unbridged = {
        row + 1: beyond
        for row, beyond in zip(rows.tolist(), excess.tolist(), strict=True)
        if beyond > _SLACK and row not in bridged
    }
    cuts = [0]
    for row in unbridged:
        before, after = chain.sequence[cuts[-1] : row], chain.sequence[row:]
        whole = min(len(before), len(after)) > 2 and ends_at(row - 1)
        if whole or _is_repeat(before, after):
            cuts.append(row)
    if chain.problem == WRAPPED:
        return cuts[1:]
    for row, following in pairwise(list(unbridged)):
        if following - row < _FEWEST:  # a few residues built in a symmetry mate's place
            unbridged[row] = unbridged[following] = 0.0
    for start, stop in pairwise([*cuts, len(chain)]):
        latest = start
        for row, beyond in unbridged.items():
            if latest + _FEWEST <= row <= stop - _FEWEST and _lies_apart(
                chain, slice(latest, row), slice(row, stop), beyond, far
            ):
                cuts.append(latest := row)
    return sorted(cuts)[1:]


def _is_repeat(before: str, after: str) -> bool:
    """Whether two sequences start alike, as copies do and dummy sequences only seem to."""
    return any(
        len(word := one[:_WORD]) == _WORD and len(set(word)) > 4 and word in other[:_START]
        for one, other in ((before, after), (after, before))
    )


def _lies_apart(chain: Chain, before: slice, after: slice, beyond: float, far: float) -> bool:
    """Whether the ends lie further apart than those of all but a few missing loops."""
    if beyond > _TOO_FAR:
        return True
    is_peptide = min(before.stop - before.start, after.stop - after.start) <= _LONGEST_PEPTIDE
    if chain.numbers[after.start] < chain.numbers[before.stop - 1]:
        # A fusion partner keeps its own numbers, and so does a bound peptide.
        far = _SLACK if is_peptide else _TOO_FAR
    if beyond <= (min(far, _LESS_FAR) if is_peptide else far):
        return False
    from scipy.spatial import KDTree  # slow to import, and seldom needed

    # Molecules share a file because they touch. Halves that do not have lost their linker.
    contacts = KDTree(chain.ca[before]).count_neighbors(KDTree(chain.ca[after]), _CONTACT)
    return bool(contacts >= _FEWEST_CONTACTS)
