"""What speaks for a class: the shortlist, its alignments, and the wider neighbourhood."""

from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.classify.builtin.library import (
    DEPTH,
    NO_CLASS,
    LabelledLibrary,
)
from foldlens.classify.schemes import SCHEMES
from foldlens.search.encoder import Encoding
from foldlens.search.entries import BYTE_SCALE, window_centres
from foldlens.search.geometry import BLOCK, UNKNOWN
from foldlens.search.matching import Matches, closeness, match

NEIGHBOURHOOD = 1200  # entries; the two largest sequence groups alone hold 1,000
# By the nearest entry's cosine, how many entries a scheme gets: a close relative needs few rivals.
# Every domain of a prediction is looked up, often several times, so its list shrinks sooner.
SHORTLIST, PREDICTED_SHORTLIST = ((0.88, 0.96), (30, 12)), ((0.62, 0.82), (30, 10))
RANK_PENALTY = 0.045  # in cosine, for each doubling of the nearer entries of the same superfamily
BORROWED_PENALTY = 0.02  # and for a class that is only inferred
LENGTH_PENALTY = 0.07  # and for each doubling or halving of the query's length
VOTE_SHARPNESS = 16
CONFIDENT_PLDDT = 85
IS_PREDICTED = -2  # the column of `matches`


@dataclass(frozen=True)
class Evidence:
    """What the calibrated model reads. Both schemes share the entries."""

    entries: Indices
    aligned: Matches
    nearness: float
    """The cosine of the nearest embedding."""
    lineages: Indices
    """[schemes, DEPTH, entries]"""
    matches: Floats
    """[entries, measures]"""
    classes: Floats
    """[schemes, DEPTH, entries, measures], about the class that the entry has at that level."""
    inferred: Floats
    """[schemes, entries]: 1 where the class comes from the other scheme's label."""

    def inputs(self) -> dict[str, np.ndarray]:
        names = ("lineages", "matches", "classes", "inferred")
        return {name: getattr(self, name)[None] for name in names}


def _wholeness(trace: Floats) -> list[float]:
    """Signs of a fragment, or of two domains: spread, packing, and the weakest cut of the chain."""
    centres = window_centres(trace)[::BLOCK]
    count = len(centres)
    steps = centres - centres[:, None]
    squared = np.einsum("ijk,ijk->ij", steps, steps)
    touching = np.triu(closeness(squared), 2)
    crossing = np.cumsum(touching.sum(axis=1) - touching.sum(axis=0))[:-1]
    before = np.arange(1, count)
    cuts = (crossing / np.sqrt(before * (count - before)))[count // 4 : count - count // 4]
    spread = np.log(squared.mean() + 1) - 0.75 * np.log(count)
    density = float(touching.sum()) / count
    return [spread, density, np.log(cuts.min() + 0.1), np.log(cuts.mean() + 0.1)]


def _ranks(keys: np.ndarray) -> Indices:
    """How many equal keys come before each one."""
    order = np.argsort(keys, kind="stable")
    ordered, ranks = keys[order], np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    return ranks


def _neighbourhood(library: LabelledLibrary, cosines: Floats) -> Indices:
    """The nearest entries, nearest first, with one for each sequence group and set of classes."""
    count = min(NEIGHBOURHOOD, len(cosines))
    nearest = np.argpartition(cosines, -count)[-count:]
    nearest = nearest[np.argsort(-cosines[nearest])]
    leaves = library.lineages[:, nearest, -1].astype(np.int64)
    keys = library.groups[nearest] + (leaves[0] << 32) + (leaves[1] << 48)
    nearest = nearest[np.sort(np.unique(keys, return_index=True)[1])]
    return nearest[np.isfinite(cosines[nearest])]


def _shortlist(
    library: LabelledLibrary, nearest: Indices, cosines: Floats, length: int, size: int
) -> Indices:
    """The entries worth aligning, longest first. No superfamily crowds out the others."""
    chosen, lengths = np.zeros(len(nearest), bool), library.entries.lengths
    fit = cosines[nearest] - LENGTH_PENALTY * np.abs(np.log2(lengths[nearest] / length))
    crowding = RANK_PENALTY * np.sqrt(max(SHORTLIST[1]) / size)
    for index, scheme in enumerate(SCHEMES):
        superfamilies = library.lineages[index, nearest, scheme.superfamily]
        merit = fit - crowding * np.log2(1 + _ranks(superfamilies))
        merit -= BORROWED_PENALTY * (library.identifiers[index, nearest] == b"")
        labelled = np.flatnonzero(superfamilies != NO_CLASS)
        chosen[labelled[np.argsort(-merit[labelled])[:size]]] = True
    entries = nearest[chosen]
    return entries[np.argsort(-lengths[entries], kind="stable")]


def gather(
    library: LabelledLibrary, query: Encoding, plddt: float | None, hidden: Mask | None = None
) -> Evidence:
    """The evidence about a query, whose mean pLDDT is given if it is a prediction.

    Training and testing hide the entries that would give it away.
    """
    cosines = library.entries.directions @ query.embedding
    if hidden is not None:
        cosines[hidden] = -np.inf
    nearest = _neighbourhood(library, cosines)
    top = cosines[nearest[0]]
    size = round(np.interp(top, *(SHORTLIST if plddt is None else PREDICTED_SHORTLIST)))
    entries = _shortlist(library, nearest, cosines, len(query.trace), size)
    lineages = library.lineages[:, entries].transpose(0, 2, 1).astype(np.int64)

    overall = [top, np.log(len(query.trace)), np.mean(query.letters == UNKNOWN)]
    overall += _wholeness(query.trace)
    overall += [0, 0] if plddt is None else [1, min(plddt - CONFIDENT_PLDDT, 0) / 20]
    aligned = match(library.entries, query, entries)
    matches = np.column_stack(
        [
            aligned.measures,
            cosines[entries],
            np.broadcast_to(np.array(overall, np.float32), (len(entries), len(overall))),
        ]
    )

    votes = np.exp(VOTE_SHARPNESS * (cosines[nearest] - top))
    voted = library.lineages[:, nearest]
    weights = np.broadcast_to(votes[:, None], (len(SCHEMES), len(nearest), DEPTH))
    support = np.bincount(voted.ravel(), weights.ravel(), len(library.prototypes))
    seen = library.training_groups[lineages]
    usual, spread = np.moveaxis(library.sizes[lineages], -1, 0)
    oversize = (np.log(len(query.trace)) - usual) * (seen > 0)
    classes = [
        np.log(support[lineages] / votes.sum() + 1e-4),
        library.prototypes[lineages].astype(np.float32) @ query.embedding / BYTE_SCALE,
        np.log1p(seen),
        seen == 0,
        oversize,
        np.log1p(np.abs(oversize) / (spread + 0.1)),
    ]
    inferred = (library.identifiers[:, entries] == b"").astype(np.float32)
    return Evidence(
        entries,
        aligned,
        float(top),
        lineages,
        matches,
        np.stack(classes, -1, dtype=np.float32),
        inferred,
    )
