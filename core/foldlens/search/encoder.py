"""Run the shipped network on one domain."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.base.onnx import network
from foldlens.errors import FoldlensError
from foldlens.search.geometry import AMINO_ACIDS, BLOCK, UNKNOWN, letter_codes, network_inputs
from foldlens.structure.chain import Chain
from foldlens_resources import ROOT

FOLDER = ROOT / "models" / "classifier"
NETWORK_FILE = "network.onnx"
EMBEDDING, DESCRIPTOR = 128, 64  # values
MAX_RESIDUES = 3000  # memory grows with the square; the longest known domain is half this

_STAND_INS = [AMINO_ACIDS.index("A"), AMINO_ACIDS.index("G"), UNKNOWN]


@dataclass(frozen=True)
class Encoding:
    """A domain as the network sees it. Embedding and descriptors have unit length."""

    trace: Floats
    letters: Indices
    embedding: Floats
    windows: Floats
    """A descriptor for the four residues that start at each residue."""


def is_stand_in(sequence: str) -> bool:
    """Poly-alanine and the like, which say nothing about the protein."""
    counts = np.bincount(letter_codes(sequence), minlength=UNKNOWN + 1)
    return bool(counts[list({*_STAND_INS, int(counts.argmax())})].sum() >= 0.9 * len(sequence))


def informative_letters(sequence: str) -> Indices:
    """Letter codes; all UNKNOWN if the sequence is only a stand-in."""
    return np.full(len(sequence), UNKNOWN) if is_stand_in(sequence) else letter_codes(sequence)


class Encoder:
    """Safe to call from several threads."""

    def __init__(self, folder: Path) -> None:
        self._network = network(folder.absolute() / NETWORK_FILE)

    def encode(self, ca: np.ndarray, sequence: str) -> Encoding:
        if not BLOCK <= len(ca) <= MAX_RESIDUES:
            raise FoldlensError(
                f"The embedding takes {BLOCK} to {MAX_RESIDUES:,} residues, not {len(ca):,}."
            )
        trace, letters = (ca - ca.mean(axis=0)).astype(np.float32), informative_letters(sequence)
        embedding, windows = self._network.run(None, network_inputs([trace], [letters]))
        return Encoding(trace, letters, embedding[0], windows[0, : len(trace) - BLOCK + 1])


@cache
def shipped_encoder() -> Encoder:
    return Encoder(FOLDER)


def embedding(domain: Chain) -> Floats:
    """The domain's 128 learned values. Similar folds have a high dot product."""
    return shipped_encoder().encode(domain.ca, domain.sequence).embedding
