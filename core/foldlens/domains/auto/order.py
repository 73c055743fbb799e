"""Which residues belong to some domain, as against linkers, tails and disorder."""

from pathlib import Path

import numpy as np

from foldlens.base.arrays import Floats, Indices, run_edges, sigmoid
from foldlens.base.onnx import network
from foldlens.domains.auto.pairs import nearby

# For each span in residues, a typical distance across it in Å.
SPANS = ((1, 3.8), (2, 6.0), (3, 7.5), (4, 9.0), (8, 15.0), (20, 24.0))
# For each radius in Å, a typical count of residues within it.
SHELLS = ((7.0, 7.0), (10.0, 14.0), (14.0, 30.0), (20.0, 65.0))
FEATURES = len(SPANS) + 2 * len(SHELLS) + 3
THRESHOLD = 0.4
LOW_PLDDT = ((30, 55), (0.0, 1.0))  # and the highest chance of order that each allows
SHORTEST_GAP = 10  # residues
SHORTEST_SEGMENT = 10


def order_features(ca: Floats, plddt: Floats | None) -> Floats:
    """[FEATURES, residues]: local shape, crowding, and the pLDDT of a residue and those around."""
    size = len(ca)
    points = (ca - ca.mean(0)).astype(np.float32)
    features = np.zeros((FEATURES, size), np.float32)
    for feature, (span, typical) in zip(features, SPANS, strict=False):
        across = points[span:] - points[:-span]
        distance = np.sqrt(np.einsum("ij,ij->i", across, across))
        feature[span // 2 : span // 2 + len(across)] = np.minimum(distance / typical - 1, 1) * 3
    features[-3] = 1  # tells the chain's ends from the convolutions' padding
    if plddt is not None:
        features[-2] = 1
        features[-1] = (plddt - 70) / 20

    counted = features[[-3, -1]].T
    for rows, others, squares in nearby(points, SHELLS[-1][0]):
        for shell, (radius, typical) in enumerate(SHELLS):
            count, plddt_sum = ((squares < radius**2).astype(np.float32) @ counted[others]).T
            features[len(SPANS) + 2 * shell, rows] = 2 * np.log(count / typical)
            features[len(SPANS) + 2 * shell + 1, rows] = plddt_sum / count
    return features


def chance_of_order(ca: Floats, plddt: Floats | None, weights: Path) -> Floats:
    """For each residue, the probability that it lies in a domain."""
    (logits,) = network(weights).run(None, {"features": order_features(ca, plddt)[None]})
    chances = sigmoid(logits[0])
    # Training held no compact fold with a very low pLDDT, which a failed prediction can be.
    return chances if plddt is None else np.minimum(chances, np.interp(plddt, *LOW_PLDDT))


def ordered_rows(chances: Floats, fewest: int) -> Indices:
    """The rows to divide into domains: none, or at least ``fewest``."""
    inside = chances > THRESHOLD
    for value, shortest in ((False, SHORTEST_GAP), (True, SHORTEST_SEGMENT)):
        edges = run_edges(inside)
        lengths, runs = np.diff(edges), inside[edges[:-1]]
        brief = (runs == value) & (lengths < shortest)
        brief[[0, -1]] &= value  # a tail may be as short as it likes
        inside = np.repeat(runs ^ brief, lengths)
    rows = np.flatnonzero(inside)
    return rows if len(rows) >= fewest else rows[:0]
