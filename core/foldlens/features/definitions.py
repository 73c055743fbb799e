"""Each single feature of NETPCLASS: its columns, what it needs, and how it is computed."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.files import read_file
from foldlens.base.progress import Progress
from foldlens.features import gauss
from foldlens.features.networks import NetworkRule, Networks
from foldlens.network import graphlets, measures
from foldlens.network.contacts import Network

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
MAX_DENSE_RESIDUES = 3000
"""For the features whose memory grows with the square of the length."""
_CSM_CUTOFFS = np.arange(151) / 5
_GRID = 32
_GRID_CELLS = np.triu_indices(_GRID)


class Needs(Enum):
    TRACE = auto()
    """A protein, if only its sequence and C-alphas."""
    SIDE_CHAINS = auto()
    NETWORK = auto()
    """A graph, or a protein with the atoms that the network's rule names."""


@dataclass(frozen=True)
class Definition:
    name: str
    summary: str
    """In plain words, short enough to stand beside the name."""
    columns: tuple[str, ...]
    needs: Needs
    compute: Callable[[Networks, NetworkRule, Progress], Floats]
    sizes: range = range(1, 2**31)
    """The numbers of residues that it takes."""
    revision: Callable[[], str] = lambda: "1"
    """Must change whenever the values do: the cache and saved models go by it."""


def _letters(source: Networks) -> Indices:
    """Indices into AMINO_ACIDS, and -1 for anything else."""
    return np.array([AMINO_ACIDS.find(letter) for letter in source.chain.sequence])


def _composition(source: Networks, *_: object) -> Floats:
    letters = _letters(source)
    return np.bincount(letters[letters >= 0], minlength=20) / len(letters)


def _pair_composition(source: Networks, *_: object) -> Floats:
    letters = _letters(source)
    known = (letters[:-1] >= 0) & (letters[1:] >= 0)
    counts = np.bincount((20 * letters[:-1] + letters[1:])[known], minlength=400)
    return _shares(counts.astype(np.float64))


def _cutoff_scan(source: Networks, *_: object) -> Floats:
    distances = source.distances()
    pairs = np.sort(distances[np.tri(len(distances), k=-1, dtype=bool)])
    return np.searchsorted(pairs, _CSM_CUTOFFS + 1e-9, side="right").astype(np.float64)


def _distance_grid(source: Networks, *_: object) -> Floats:
    """The matrix at a fixed size: each cell is the mean over the area that it covers."""
    distances = source.distances()
    borders = np.linspace(0, len(distances), _GRID + 1)
    overlap = np.diff(np.clip(borders[:, None] - np.arange(len(distances)), 0, 1), axis=0)
    overlap /= overlap.sum(axis=1, keepdims=True)
    return np.asarray((overlap @ distances @ overlap.T)[_GRID_CELLS])


def _connectivity(source: Networks, rule: NetworkRule, progress: Progress) -> Floats:
    paths = measures.shortest_paths(source.network(rule), progress)
    return np.array([paths.connected, paths.diameter], dtype=np.float64)


def _embedding(source: Networks, *_: object) -> Floats:
    from foldlens.search.encoder import embedding

    return embedding(source.chain).astype(np.float64)


@cache
def _embedding_revision() -> str:
    from foldlens.search.encoder import FOLDER, NETWORK_FILE

    return hashlib.sha256(read_file(FOLDER / NETWORK_FILE)).hexdigest()[:16]


def _shares(counts: Floats) -> Floats:
    return counts / max(1.0, float(counts.sum()))


def _graphlets(
    name: str,
    summary: str,
    size: int,
    *,
    ordered: bool,
    finish: Callable[[Floats], Floats] = np.asarray,
) -> Definition:
    count: Callable[[Network, int, Progress], Floats]
    count = graphlets.ordered_counts if ordered else graphlets.plain_counts
    shapes = graphlets.up_to(graphlets.ORDERED if ordered else graphlets.PLAIN, size)
    return Definition(
        name,
        summary,
        tuple(f"{'O' if ordered else 'G'}{index + 1}" for index in range(len(shapes))),
        Needs.NETWORK,
        lambda source, rule, progress: finish(count(source.network(rule), size, progress)),
    )


_DENSE = range(1, MAX_DENSE_RESIDUES + 1)
_SPANS = {3: ("3", "3"), 4: ("3-4", "3 and 4"), 5: ("3-5", "3 to 5")}
DEFINITIONS = (
    Definition(
        "AAComposition",
        "Amino acid composition",
        tuple(AMINO_ACIDS),
        Needs.TRACE,
        _composition,
    ),
    Definition(
        "DAAComposition",
        "Composition in amino acid pairs",
        tuple(first + second for first in AMINO_ACIDS for second in AMINO_ACIDS),
        Needs.TRACE,
        _pair_composition,
    ),
    Definition(
        "GIT",
        "How the backbone winds",
        gauss.NAMES,
        Needs.TRACE,
        lambda source, *_: gauss.scaled_integrals(source.chain.ca),
        _DENSE,
    ),
    Definition(
        "CSM",
        "Contacts counted at every distance",
        tuple(f"within_{cutoff:.1f}" for cutoff in _CSM_CUTOFFS),
        Needs.SIDE_CHAINS,
        _cutoff_scan,
        _DENSE,
    ),
    Definition(
        "Existing-all",
        "Overall shape of the network",
        measures.SUMMARY_NAMES,
        Needs.NETWORK,
        lambda source, rule, progress: measures.summary(source.network(rule), progress),
    ),
    *(
        _graphlets(
            f"{family}-{_SPANS[size][0]}",
            f"{'Ordered' if ordered else 'Contact'} patterns of {_SPANS[size][1]}{meaning}",
            size,
            ordered=ordered,
            finish=finish,
        )
        for family, meaning, ordered, finish in (
            ("Graphlet", "", False, np.log1p),
            ("NormGraphlet", ", as shares", False, _shares),
            ("OrderedGraphlet", "", True, np.asarray),
            ("NormOrderedGraphlet", ", as shares", True, _shares),
        )
        for size in ((3, 4) if ordered else (4, 5))
    ),
    Definition(
        "WeightedOrderedGraphlet-3-4",
        "Ordered patterns, weighted by distance",
        tuple(f"W{index + 1}" for index in range(len(graphlets.ORDERED))),
        Needs.NETWORK,
        lambda source, rule, progress: graphlets.weighted_ordered_counts(
            source.network(rule), progress
        ),
    ),
    Definition(
        "DistanceMatrix",
        "A coarse map of all distances",
        tuple(f"D{row + 1}_{column + 1}" for row, column in zip(*_GRID_CELLS, strict=True)),
        Needs.SIDE_CHAINS,
        _distance_grid,
        _DENSE,
    ),
    Definition(
        "Embedding",
        "The fold, as Foldlens learned it",
        tuple(f"E{index + 1}" for index in range(128)),
        Needs.TRACE,
        _embedding,
        _DENSE[3:],
        _embedding_revision,
    ),
)
CONNECTIVITY = Definition(
    "Connectivity",
    "What the paper's filter looks at",
    ("connected", "diameter"),
    Needs.NETWORK,
    _connectivity,
)
