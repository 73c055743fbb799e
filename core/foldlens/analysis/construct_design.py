"""Where to end a construct, and what sequence it then has."""

import re
from collections.abc import Iterable
from dataclasses import astuple, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from foldlens.analysis.constructs import Construct
from foldlens.base.arrays import Indices, Mask
from foldlens.base.text import counted
from foldlens.domains.chopping import format_domain, parse_chopping
from foldlens.domains.partition import Partition
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import CONFIDENT_PLDDT
from foldlens.structure.gaps import Gap, find_gaps, stretch_sequence
from foldlens.structure.secondary import COIL, NAMES, secondary_structure

_ORDERED_RUN = 4  # residues in a row, fewer of which are a stray patch in a disordered tail
_PACKED, _SEQUENCE_NEIGHBOURS = 10.0, 4  # Å between C-alphas, and rows too near to count
# What it costs to move an end by one residue, against 1 for taking in one that is ordered.
_DROPPING, _TAKING_DISORDER = 2.0, 3.0
_FLANK = 2  # residues of loop beyond the last helix or strand
_SHORTER, _LONGER = range(3, 16), range(5, 26)  # how far the ends of a series lie, in residues
_NUMBERS = re.compile(r"\s*(-?\d{1,9})\s*[-\u2010-\u2014\u2212]\s*(-?\d{1,9})\s*")


class Designer:
    """Makes and reads the constructs of one chain."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain

    def from_rows(self, name: str, rows: Indices) -> Construct:
        """Exactly from the first of these rows to the last."""
        if not len(rows):
            raise FoldlensError("A construct needs some residues.")
        return Construct(name, int(rows.min()), int(rows.max()))

    def from_domains(self, partition: Partition, domains: Iterable[int]) -> Construct:
        """These domains and all that lies between them, with suggested ends."""
        chosen = sorted(domains)
        name = "+".join(partition.name(each) for each in chosen)
        rows = np.flatnonzero(np.isin(partition.domain_of, chosen))
        return self.suggest(self.from_rows(name, rows))

    def from_text(self, name: str, text: str) -> Construct:
        """A range as people type it. It may end among residues that have no coordinates."""
        if re.search("[_,;]", text) or not text.strip():
            raise FoldlensError("A construct is one unbroken range of residues, such as 25-180.")
        construct = self.from_rows(name, parse_chopping(text, self.chain).rows(0))
        if not (numbers := _NUMBERS.fullmatch(text)):
            return construct
        before = int(self.chain.numbers[construct.first]) - int(numbers[1])
        after = int(numbers[2]) - int(self.chain.numbers[construct.last])
        for end, beyond, row in ((1, before, construct.first - 1), (2, after, construct.last)):
            if beyond > len(self._missing_after(row)):
                raise FoldlensError(
                    f"The file gives no sequence for residue {numbers[end]} of "
                    f"{self.chain.description}, so a construct cannot end there."
                )
        return replace(construct, before=max(before, 0), after=max(after, 0))

    def span(self, construct: Construct) -> str:
        """Its ends in author labels, as `from_text` reads them."""
        chain, (_, first, last, before, after) = self.chain, astuple(construct)
        if before or after:
            start = str(chain.numbers[first] - before) if before else chain.label(first)
            return f"{start}-{chain.numbers[last] + after if after else chain.label(last)}"
        inside = (first <= np.arange(len(chain))) & (np.arange(len(chain)) <= last)
        return format_domain(Partition(inside.astype(int) - 1), chain, 0)

    def sequence(self, construct: Construct) -> str:
        """With loops that have no coordinates filled in, and X where the file gives no letter."""
        leading, trailing = map(self._missing_after, (construct.first - 1, construct.last))
        middle = stretch_sequence(self.chain, construct.first, construct.last, self._gaps)
        return leading[::-1][: construct.before][::-1] + middle + trailing[: construct.after]

    def suggest(self, construct: Construct) -> Construct:
        """The nearest ends that leave disorder out and cut no helix or strand."""
        first, last = construct.first, construct.last
        ordered = np.flatnonzero(self._ordered[first : last + 1]) + first
        if len(ordered):
            first, last = int(ordered[0]), int(ordered[-1])
        start, stop = self._best_cut(first, last + 1, -1), self._best_cut(last + 1, first, 1)
        if start >= stop:  # both gave up the one helix that it lay in
            start, stop = self._cuts[self._cuts <= first][-1], self._cuts[self._cuts > last][0]
        return Construct(construct.name, self._flanked(start, -1), self._flanked(stop, 1) - 1)

    def series(self, construct: Construct) -> list[Construct]:
        """Up to six more to try beside it: a little longer or shorter at one end or at both."""
        start, stop = construct.first, construct.last + 1
        longer = self._cut_near(start, -1, _LONGER), self._cut_near(stop, 1, _LONGER)
        shorter = self._cut_near(start, 1, _SHORTER), self._cut_near(stop, -1, _SHORTER)
        ends = [
            each
            for first, last in (longer, shorter)
            for each in ((first, stop), (start, last), (first, last))
        ]
        return [
            Construct(
                construct.name,
                first,
                last - 1,
                construct.before * (first == start),
                construct.after * (last == stop),
            )
            for first, last in dict.fromkeys(ends)
            if (first, last) != (start, stop) and first < last
        ]

    def warnings(self, construct: Construct) -> list[str]:
        """Short phrases on what is amiss with its ends or its sequence."""
        found = []
        for verb, cut in (("starts", construct.first), ("ends", construct.last + 1)):
            if cut not in self._cuts:
                start, stop = self._cuts[np.searchsorted(self._cuts, cut) + np.array([-1, 0])]
                element = f"{self.chain.label(start)}-{self.chain.label(stop - 1)}"
                found.append(f"{verb} inside the {NAMES[self._kinds[cut]]} {element}")
        if unknown := self.sequence(construct).count("X"):
            found.append(f"the sequence has {counted(unknown, 'unknown residue')} (X)")
        return found

    @cached_property
    def _gaps(self) -> list[Gap]:
        return find_gaps(self.chain)

    def _missing_after(self, row: int) -> str:
        return next((gap.letters for gap in self._gaps if gap.after == row), "")

    @cached_property
    def _kinds(self) -> NDArray[np.str_]:
        return secondary_structure(self.chain)

    @cached_property
    def _in_element(self) -> Mask:
        return np.asarray(self._kinds != COIL)

    @cached_property
    def _cuts(self) -> Indices:
        """Where the chain can be cut outside any helix or strand. Cut c lies just before row c."""
        within = (self._kinds[1:] == self._kinds[:-1]) & self._in_element[1:] & self.chain.bonded
        return np.flatnonzero(np.concatenate([[True], ~within, [True]]))

    @cached_property
    def _ordered(self) -> Mask:
        """Confidently predicted or, in a measured structure, packed or in a helix or strand."""
        chain = self.chain
        if chain.plddt is not None:
            ordered = chain.plddt >= CONFIDENT_PLDDT
        else:
            pairs = KDTree(chain.ca).query_pairs(_PACKED, output_type="ndarray")
            ordered = self._in_element.copy()
            ordered[pairs[pairs[:, 1] - pairs[:, 0] > _SEQUENCE_NEIGHBOURS]] = True
        run = np.cumsum(np.append(False, (ordered[1:] != ordered[:-1]) | ~chain.bonded))
        return np.asarray(ordered & (np.bincount(run)[run] >= _ORDERED_RUN))

    def _best_cut(self, cut: int, other_end: int, outward: int) -> int:
        cuts = self._cuts[(self._cuts - other_end) * outward > 0]
        taking = np.append(0, np.cumsum(np.where(self._ordered, 1, _TAKING_DISORDER)))
        dropping = np.append(0, np.cumsum(np.where(self._ordered, _DROPPING, 0.1)))
        taken, dropped = (np.abs(each[cuts] - each[cut]) for each in (taking, dropping))
        return int(cuts[np.where((cuts - cut) * outward > 0, taken, dropped).argmin()])

    def _flanked(self, cut: int, outward: int) -> int:
        """A helix or strand frays at a chain's very end, so some of the next loop stays on."""
        rows = cut + outward * np.arange(-1, _FLANK) - (outward < 0)
        if not self._in_element[rows[0]]:
            return int(cut)
        for inner, row in pairwise(rows):
            if not 0 <= row < len(self.chain) or not self.chain.bonded[min(inner, row)]:
                break
            if self._in_element[row] or not self._ordered[row]:
                break
            cut += outward
        return int(cut)

    def _cut_near(self, cut: int, direction: int, distances: range) -> int:
        """The nearest sound cut at such a distance, or the same one if there is none."""
        sound = set(self._cuts.tolist())
        return next((x for each in distances if (x := cut + direction * each) in sound), cut)
