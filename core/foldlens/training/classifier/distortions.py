"""Ways to vary a domain, as evolution, an experiment or a parser would."""

from functools import cache

import numpy as np
from Bio.Align import substitution_matrices

from foldlens.base.arrays import Floats, Indices
from foldlens.search.geometry import AMINO_ACIDS, UNKNOWN, letter_codes
from foldlens.training.classifier.corpus import Domain

LONGEST = 384  # residues in a training sample


@cache
def blosum62() -> Floats:
    """Substitution scores by letter code; UNKNOWN scores nothing."""
    table = substitution_matrices.load("BLOSUM62")
    return np.pad(np.array(table.select(AMINO_ACIDS), np.float32), (0, 1))


def jittered_rows(domain: Domain, rng: np.random.Generator) -> Indices:
    """The domain as a parser might cut it: each end trimmed, or run on into the chain."""
    rows = domain.rows
    start, end = np.clip(rng.laplace(0, 0.05, 2) * len(rows), -15, len(rows) // 5).astype(int)
    before = np.arange(max(rows[0] + start, 0), rows[0])
    after = np.arange(rows[-1] + 1, min(rows[-1] + 1 - end, len(domain.chain_ca)))
    return np.concatenate([before, rows[max(start, 0) : len(rows) - max(end, 0)], after])


def _with_gaps(rows: Indices, rng: np.random.Generator) -> Indices:
    for _ in range(rng.choice(3, p=[0.5, 0.35, 0.15])):
        start = rng.integers(len(rows))
        rows = np.delete(rows, slice(start, start + rng.integers(1, 2 + len(rows) // 7)))
    return rows


def _warped(trace: Floats, rng: np.random.Generator) -> Floats:
    """Waves through space bend the fold; waves along the chain shift its elements."""
    phases = np.column_stack([trace, np.arange(len(trace))]) @ rng.normal(0, 0.07, (4, 6))
    shifts = np.sin(phases + rng.uniform(0, 7, 6)) @ rng.normal(0, rng.uniform(0, 1), (6, 3))
    noise = rng.normal(0, rng.uniform(0, 0.2), trace.shape)
    warped: Floats = (trace * rng.normal(1, 0.02, 3) + shifts + noise).astype(np.float32)
    return warped


def _mutated(letters: Indices, rng: np.random.Generator) -> Indices:
    """Some letters swapped for likely substitutes and some hidden; now and then, all hidden."""
    swapped = np.flatnonzero(rng.random(len(letters)) < rng.uniform(0, 0.5))
    odds = 0.6 * np.minimum(blosum62()[letters[swapped], :UNKNOWN], 2)
    letters[swapped] = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
    hidden = 1 if rng.random() < 0.15 else rng.uniform(0, 0.15)
    letters[rng.random(len(letters)) < hidden] = UNKNOWN
    return letters


def distorted(domain: Domain, rng: np.random.Generator) -> tuple[Floats, Indices]:
    """A training sample's trace and letters."""
    rows = jittered_rows(domain, rng) if rng.random() < 0.7 else domain.rows[rng.integers(4) :]
    rows = _with_gaps(rows, rng)
    start = rng.integers(max(len(rows) - LONGEST, 0) + 1)
    rows = rows[start : start + LONGEST]
    letters = letter_codes(domain.chain_sequence)[rows]
    return _warped(domain.chain_ca[rows], rng), _mutated(letters, rng)
