"""NML-DIP: two SVMs count the domains from the contact network, and k-means draws them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from foldlens.base.arrays import Floats, Indices
from foldlens.base.svm import duels
from foldlens.domains.partition import Partition
from foldlens.domains.split import Split
from foldlens.errors import FoldlensError
from foldlens.network.contacts import Contact, Network, contact_network
from foldlens.structure.chain import Chain
from foldlens_resources import ROOT

CUTOFF = 7.0
SHORTEST_FRAGMENT = 20
MULTI_COUNTS = (2, 3, 4)
MODEL_FOLDER = ROOT / "models" / "nml_dip"
_RESTARTS = 10
_OPENMP = ThreadpoolController().select(user_api="openmp")


@dataclass(frozen=True, eq=False)
class Svm:
    arrays: Mapping[str, Floats]
    """A fitted machine, with its `classes` and the `mean` and `scale` of its features."""

    def predict(self, features: Floats) -> int:
        """Each pair of classes casts one vote."""
        scaled = (features - self.arrays["mean"]) / self.arrays["scale"]
        votes = (duels(self.arrays, scaled[None])[0] > 0).sum(axis=1)
        return int(self.arrays["classes"][votes.argmax()])


@dataclass(frozen=True, eq=False)
class NmlDipModel:
    is_multi: Svm
    count: Svm
    mean_iou: Floats
    """What splits into 1, 2, 3 and 4 domains scored on the training chains."""

    @classmethod
    def load(cls, folder: Path) -> NmlDipModel:
        def svm(name: str) -> Svm:
            with np.load(folder / f"{name}.npz") as arrays:
                return Svm(dict(arrays))

        return cls(svm("is_multi"), svm("count"), np.load(folder / "mean_iou.npy"))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("is_multi", "count"):
            np.savez_compressed(folder / f"{name}.npz", **getattr(self, name).arrays)
        np.save(folder / "mean_iou.npy", self.mean_iou)


@cache
def shipped_model() -> NmlDipModel:
    return NmlDipModel.load(MODEL_FOLDER)


class Clusterings:
    """A chain's k-means splits, and the SVMs' features, which derive from them."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self._clusters: dict[int, Indices] = {1: np.zeros(len(chain), dtype=np.intp)}

    @cached_property
    def network(self) -> Network:
        return contact_network(self.chain, Contact.C_ALPHA, CUTOFF)

    def clusters(self, k: int) -> Indices:
        if k not in self._clusters:
            means = KMeans(k, n_init=_RESTARTS, random_state=0)
            # On a busy machine, threads that wait for each other cost many times the work.
            with _OPENMP.limit(limits=1):
                self._clusters[k] = means.fit_predict(self.chain.ca).astype(np.intp)
        return self._clusters[k]

    def partition(self, k: int) -> Partition:
        return Partition(merge_fragments(self.clusters(k)))

    def strength_sum(self, k: int) -> float:
        """The paper's IS-Sum_k."""
        return float(self.network.interaction_strengths(self.clusters(k)).sum() / 2)

    def is_multi_features(self) -> Floats:
        return np.array([len(self.chain), self.network.density, self.strength_sum(2)])

    def count_features(self) -> Floats:
        return np.array([len(self.chain), *map(self.strength_sum, MULTI_COUNTS)])


class NmlDipSplitter:
    """NML-DIP at work on one chain. It assigns every residue."""

    def __init__(self, chain: Chain) -> None:
        self._clusterings = Clusterings(chain)
        self._chain = chain
        self._most = max(1, len(chain) // SHORTEST_FRAGMENT)
        self._model = shipped_model()

    def split(self, k: int | None = None) -> Split:
        k = k or predict_count(self._clusterings, self._model.is_multi, self._model.count)
        if k > self._most:
            raise FoldlensError(
                f"With {len(self._chain)} residues, {self._chain.description} is too short for "
                f"{k} domains of at least {SHORTEST_FRAGMENT}."
            )
        scores = self._model.mean_iou
        confidence = float(scores[k - 1]) if k <= len(scores) else None
        return Split(self._clusterings.partition(k), confidence)

    def alternatives(self) -> list[Split]:
        best = self.split()
        counts = [k for k in (1, *MULTI_COUNTS) if k <= self._most and k != best.partition.count]
        counts.sort(key=lambda k: abs(k - best.partition.count))
        return [best, *map(self.split, counts)]


def predict_count(clusterings: Clusterings, is_multi: Svm, count: Svm) -> int:
    """The paper's first two steps."""
    most = len(clusterings.chain) // SHORTEST_FRAGMENT
    if most < 2 or not is_multi.predict(clusterings.is_multi_features()):
        return 1
    return min(most, count.predict(clusterings.count_features()))


def merge_fragments(clusters: Indices) -> Indices:
    """Give each fragment under 20 residues, shortest first, to its longer neighbour in sequence.

    A cluster's last fragment stays, however short, so that the number of domains holds.
    """
    merged = clusters.copy()
    while True:
        starts = np.flatnonzero(np.diff(merged, prepend=-1))
        lengths, owners = np.diff(starts, append=len(merged)), merged[starts]
        movable = np.flatnonzero((lengths < SHORTEST_FRAGMENT) & (np.bincount(owners)[owners] > 1))
        if not len(movable):
            return merged
        fragment = movable[np.argmin(lengths[movable])]
        neighbours = [each for each in (fragment - 1, fragment + 1) if 0 <= each < len(starts)]
        start = starts[fragment]
        merged[start : start + lengths[fragment]] = owners[max(neighbours, key=lengths.__getitem__)]
