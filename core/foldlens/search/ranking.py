"""Search: a library's entries in order of likeness to one domain.

The embeddings find a neighbourhood, and its nearest entries are aligned. Those that prove to be
relatives then vouch for their own neighbours, which is how remote members of a family are found.
"""

from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.progress import Progress, no_progress
from foldlens.search.encoder import Encoding
from foldlens.search.entries import BYTE_SCALE, Entries, as_bytes
from foldlens.search.likeness import Likeness, cosines, match_any, shipped_likeness
from foldlens.search.matching import Matches

NEIGHBOURHOOD, SHORTLIST = 3000, 50  # entries
_SCAN = 2048  # entries at a time, so that their copy as floats stays in the processor's cache
_UNALIGNED_PENALTY = 1  # in log odds
_SURE_ODDS = 4  # beyond these log odds, a relative gets no more say
_OWN_SAY = 2  # the query's, against that of an entry at even odds
_FAMILY_WEIGHT = 25  # log odds for each unit of cosine with the family
_NO_LIKENESS, _IDENTICAL = -12, 22  # the sums that are scored 0 and 1


@dataclass(frozen=True, eq=False)
class Ranking:
    entries: Indices
    """Best first."""
    scores: Floats
    """About 0 for nothing in common and 1 for the same domain, but not held to that range."""
    shortlist: Indices
    matches: Matches
    rows: Indices
    """Of the shortlist's entries, in `matches`."""


@dataclass(frozen=True, eq=False)
class RankedEntry:
    """A hit that has no name yet. `SearchHit` explains the fields."""

    entry: int
    score: float
    chance: float
    evalue: float
    coverage: float
    identity: float


def rank(
    library: Entries, query: Encoding, at_least: int = 0, likeness: Likeness | None = None
) -> Ranking:
    """Score the neighbourhood of a query, in a library that is not empty."""
    likeness, own = likeness or shipped_likeness(), as_bytes(query.embedding)
    starts = range(0, len(library), _SCAN)
    everything = np.concatenate(
        [cosines(library.embeddings[at : at + _SCAN], own) for at in starts]
    )
    nearest = highest(everything, max(NEIGHBOURHOOD, at_least))
    direct, shortlist = everything[nearest], nearest[:SHORTLIST]
    matches, rows = match_any(library, query, shortlist)
    odds = likeness.expected_odds(direct) - _UNALIGNED_PENALTY
    odds[:SHORTLIST] = likeness.odds(matches.measures[rows], direct[:SHORTLIST])

    embeddings = library.embeddings.take(nearest, axis=0)
    say = np.exp(np.minimum(odds[:SHORTLIST], _SURE_ODDS))
    family = (say @ embeddings[:SHORTLIST] + _OWN_SAY * own.astype(float)) / (say.sum() + _OWN_SAY)
    vouched = np.maximum(cosines(embeddings, as_bytes(family / BYTE_SCALE)), direct)
    sums = odds + _FAMILY_WEIGHT * (vouched - direct / 2)
    order = np.argsort(-sums, kind="stable")
    scores = (sums[order] - _NO_LIKENESS) / (_IDENTICAL - _NO_LIKENESS)
    return Ranking(nearest[order], scores, shortlist, matches, rows)


def best_entries(
    library: Entries,
    query: Encoding,
    top: int,
    max_evalue: float = np.inf,
    progress: Progress = no_progress,
) -> list[RankedEntry]:
    """The `top` best, each with its alignment."""
    if not len(library):
        return []
    ranking = rank(library, query, top)
    scores = np.clip(ranking.scores[:top], 0, 1)
    chances = shipped_likeness().chances(scores)
    entries = ranking.entries[: np.count_nonzero(chances * len(library) <= max_evalue)]
    aligned = _by_entry(ranking.shortlist, ranking.matches, ranking.rows)
    missing = entries[~np.isin(entries, ranking.shortlist)]
    for start in range(0, len(missing), SHORTLIST):
        progress(start, len(missing))
        some = missing[start : start + SHORTLIST]
        aligned |= _by_entry(some, *match_any(library, query, some))
    found = []
    for entry, score, chance in zip(
        entries.tolist(), scores.tolist(), chances.tolist(), strict=False
    ):
        matches, row = aligned[entry]
        shares = float(matches.coverage[row]), float(matches.identity[row])
        found.append(RankedEntry(entry, score, chance, chance * len(library), *shares))
    return found


def highest(values: Floats, count: int) -> Indices:
    """The places of the highest values, highest first. Among equals, the earlier wins."""
    floor = np.partition(values, -count)[-count] if count < len(values) else -np.inf
    places = np.flatnonzero(values >= floor)
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _by_entry(entries: Indices, matches: Matches, rows: Indices) -> dict[int, tuple[Matches, int]]:
    return {
        entry: (matches, row) for entry, row in zip(entries.tolist(), rows.tolist(), strict=True)
    }
