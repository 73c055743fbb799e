"""How well a query matches each of some entries: in shape, sequence and contacts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.search.descriptor_alignment import UNMATCHED, align, packed_order
from foldlens.search.encoder import Encoding
from foldlens.search.entries import CONTACT_REACH, Entries, window_centres
from foldlens.search.geometry import BLOCK, UNKNOWN


@dataclass(frozen=True, eq=False)
class Matches:
    """A row for each entry that was matched."""

    measures: Floats
    """What a judge reads."""
    paths: Indices
    """For each of the entry's blocks, the query's row where it starts, or UNMATCHED."""
    coverage: Floats
    """The share of the query that is aligned."""
    entry_coverage: Floats
    identity: Floats
    """The share of the aligned residues that are the same amino acid."""

    @cached_property
    def scores(self) -> Floats:
        """From 0 to 1, for an identical domain."""
        return np.minimum(self.measures[:, 0], 1)

    def pairs(self, row: int) -> Indices:
        """[pairs, 2]: rows of the query and of the entry, both rising."""
        blocks = np.flatnonzero(self.paths[row] != UNMATCHED)
        starts = np.column_stack([self.paths[row, blocks], BLOCK * blocks])
        pairs = (starts[:, None] + np.arange(BLOCK)[:, None]).reshape(-1, 2)
        # After a gap in the entry, a block may start inside the one before it.
        return pairs[np.sort(np.unique(pairs[:, 0], return_index=True)[1])]


def closeness(squared: Floats) -> Floats:
    """From 1 for blocks in contact to 0 for distant ones, given their squared distance."""
    ratio = np.minimum(squared / CONTACT_REACH**2, 100)
    closeness: Floats = 1 / (1 + ratio * ratio * ratio)
    return closeness


def match(library: Entries, query: Encoding, entries: Indices) -> Matches:
    """Align a query with some entries of a library, which must come longest first."""
    counts, firsts = library.block_counts[entries], library.first_blocks[entries]
    blocks, targets = packed_order(counts)
    descriptors = library.codebook.decode(
        library.descriptors.take(firsts[targets] + blocks, axis=0)
    )
    found = align(query.windows @ library.codebook.rotation, descriptors, counts)

    targets, blocks = np.nonzero(found.paths != UNMATCHED)
    windows, stored = found.paths[targets, blocks], firsts[targets] + blocks

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(targets, values, len(entries))

    matched = np.bincount(targets, minlength=len(entries)) + 0.5
    ours = query.letters[windows[:, None] + np.arange(BLOCK)]
    theirs = library.letters.take(stored, axis=0)
    ones = np.ones(BLOCK, np.float32)
    similar = library.codebook.substitutions.take(ours * (UNKNOWN + 1) + theirs) @ ones
    identical = ((ours == theirs) & (ours != UNKNOWN)) @ ones

    # The entry's contacts whose two ends are both aligned: does the query make them too?
    offsets = library.contacts.take(stored, axis=0)
    others = found.paths.take((targets * counts[0] + blocks)[:, None] + offsets)
    testable = (offsets != 0) & (others != UNMATCHED)
    centres = window_centres(query.trace)
    steps = centres.take(others, axis=0) - centres.take(windows, axis=0)[:, None]
    made = testable * closeness(np.einsum("ijk,ijk->ij", steps, steps))
    kinds = np.ones(offsets.shape[1], np.float32)
    contacts, tested = total(made @ kinds), total(testable @ kinds)

    own = len(query.trace) / BLOCK
    # The sum of squares of evenly spread positions tells how long a stretch they cover.
    spans = [
        np.sqrt(
            12 * (total(places**2) - total(places) ** 2 / np.maximum(matched - 0.5, 1)) / matched
            + 1
        )
        for places in (windows / BLOCK, blocks)
    ]
    size = np.sqrt(own * counts)
    similarity, same = total(similar), total(identical)
    measures = [
        found.scores / size / 0.75,
        found.scores / own,
        found.scores / counts,
        found.scores / matched,
        np.log1p(found.scores),
        matched / own,
        matched / counts,
        spans[0] / own,
        spans[1] / counts,
        np.log(counts / own),
        np.abs(np.log(counts / own)),
        np.arcsinh(similarity / np.sqrt(BLOCK * matched) / 4),
        np.arcsinh(total(np.maximum(similar - 3, 0)) / size),
        np.log(same / (BLOCK * matched + 12) + 0.05),
        contacts / size,
        (contacts + 1) / (tested + 3),
    ]
    aligned = matched - 0.5
    return Matches(
        np.array(measures, np.float32).T,
        found.paths,
        coverage=np.minimum(aligned / own, 1),
        entry_coverage=aligned / counts,
        identity=same / (BLOCK * np.maximum(aligned, 1)),
    )
