"""How well a query matches each of some library entries: in shape, sequence and contacts."""

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.classify.builtin.library import Library
from foldlens.search.descriptor_alignment import UNMATCHED, align, packed_order
from foldlens.search.encoder import Encoding
from foldlens.search.geometry import BLOCK, UNKNOWN

SCORE = 0  # the column that is shown as a neighbour's score
CONTACT_REACH = 11  # Å between block centres


def window_centres(trace: Floats) -> Floats:
    """The mean position of the four residues that start at each residue."""
    count = len(trace) - BLOCK + 1
    centres: Floats = np.add.reduce([trace[i : i + count] for i in range(BLOCK)]) / BLOCK
    return centres


def wholeness(trace: Floats) -> list[float]:
    """Signs of a fragment, or of two domains: spread, packing, and the weakest cut of the chain."""
    centres = window_centres(trace)[::BLOCK]
    count = len(centres)
    steps = centres - centres[:, None]
    squared = np.einsum("ijk,ijk->ij", steps, steps)
    touching = np.triu(_closeness(squared), 2)
    crossing = np.cumsum(touching.sum(axis=1) - touching.sum(axis=0))[:-1]
    before = np.arange(1, count)
    cuts = (crossing / np.sqrt(before * (count - before)))[count // 4 : count - count // 4]
    spread = np.log(squared.mean() + 1) - 0.75 * np.log(count)
    return [spread, touching.sum() / count, np.log(cuts.min() + 0.1), np.log(cuts.mean() + 0.1)]


def _closeness(squared: Floats) -> Floats:
    """From 1 for blocks in contact to 0 for distant ones, given their squared distance."""
    ratio = np.minimum(squared / CONTACT_REACH**2, 100)
    closeness: Floats = 1 / (1 + ratio * ratio * ratio)
    return closeness


def compare(library: Library, query: Encoding, entries: Indices) -> Floats:
    """A row of measures for each of `entries`, which come longest first."""
    counts, firsts = library.block_counts[entries], library.first_blocks[entries]
    blocks, targets = packed_order(counts)
    descriptors = library.decoded(firsts[targets] + blocks)
    found = align(query.windows @ library.rotation, descriptors, counts)

    targets, blocks = np.nonzero(found.paths != UNMATCHED)
    windows, stored = found.paths[targets, blocks], firsts[targets] + blocks

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(targets, values, len(entries))

    matched = np.bincount(targets, minlength=len(entries)) + 0.5
    ours = query.letters[windows[:, None] + np.arange(BLOCK)]
    theirs = library.letters.take(stored, axis=0)
    ones = np.ones(BLOCK, np.float32)
    similar = library.substitutions.take(ours * (UNKNOWN + 1) + theirs) @ ones
    identical = ((ours == theirs) & (ours != UNKNOWN)) @ ones

    # The entry's contacts whose two ends are both aligned: does the query make them too?
    offsets = library.contacts.take(stored, axis=0)
    others = found.paths.take((targets * counts[0] + blocks)[:, None] + offsets)
    testable = (offsets != 0) & (others != UNMATCHED)
    centres = window_centres(query.trace)
    steps = centres.take(others, axis=0) - centres.take(windows, axis=0)[:, None]
    made = testable * _closeness(np.einsum("ijk,ijk->ij", steps, steps))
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
    similarity = total(similar)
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
        np.log(total(identical) / (BLOCK * matched + 12) + 0.05),
        contacts / size,
        (contacts + 1) / (tested + 3),
    ]
    return np.array(measures, np.float32).T
