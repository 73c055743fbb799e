"""A flat map of domains, on which like lies near like."""

import numpy as np

from foldlens.base.arrays import Floats
from foldlens.base.progress import Progress, no_progress
from foldlens.base.threads import run_abandonable
from foldlens.search.clustering import content_order
from foldlens.search.entries import BYTE_SCALE
from foldlens.search.likeness import cosines
from foldlens.search.neighbours import Embeddings

LANDMARKS = 1500
_ANCHORS = 4
_SHARPNESS = 20  # of an anchor's weight, in its cosine
_SPREAD = 0.04  # of the map's width, for each unit by which a domain differs from its anchors
_FEW_NEW = 0.25
_ROWS = 4096


def map_positions(
    embeddings: Embeddings, progress: Progress = no_progress, before: Floats | None = None
) -> Floats:
    """[domains, 2]: a sample is laid out by t-SNE, and the rest are put beside their nearest.

    `before` has earlier places, or NaN. They stay if few domains lack one, as after an edit.
    """
    if len(embeddings) <= _ANCHORS:
        angles = np.linspace(0, 2 * np.pi, len(embeddings), endpoint=False)
        return np.column_stack([np.cos(angles), np.sin(angles)])
    order = content_order(embeddings)
    if before is not None and np.isnan(before).mean() < _FEW_NEW:
        kept = order[np.isfinite(before[order, 0])]
        landmarks, kept_places = embeddings[kept[:LANDMARKS]], before[kept]
    else:
        kept = order[:LANDMARKS]
        landmarks = embeddings[kept]
        kept_places = run_abandonable(lambda: _t_sne(landmarks), lambda: progress(0, 0))
    places = kept_places[:LANDMARKS]
    flat = np.linalg.qr(np.random.default_rng(0).normal(size=(embeddings.shape[1], 2)))[0]
    flat *= _SPREAD * np.ptp(places) * np.sqrt(embeddings.shape[1]) / BYTE_SCALE / 2
    positions = np.empty((len(embeddings), 2))
    for start in range(0, len(embeddings), _ROWS):
        progress(start, len(embeddings))
        some = embeddings[start : start + _ROWS]
        near = cosines(some, landmarks)
        anchors = np.argpartition(near, -_ANCHORS)[:, -_ANCHORS:]
        weights = np.exp(_SHARPNESS * np.take_along_axis(near, anchors, 1))
        # An anchor in another part of the map would pull the domain into the void between.
        nearest = np.take_along_axis(anchors, weights.argmax(axis=1)[:, None], 1)
        apart = np.linalg.norm(places[anchors] - places[nearest], axis=2)
        weights *= apart <= np.ptp(places) / 20
        weights /= weights.sum(axis=1, keepdims=True)
        bases = (places - landmarks @ flat)[anchors]
        positions[start : start + _ROWS] = np.einsum("ij,ijk->ik", weights, bases) + some @ flat
    positions[kept] = kept_places
    return positions


def _t_sne(landmarks: Embeddings) -> Floats:
    from sklearn.manifold import TSNE  # slow to import
    from threadpoolctl import threadpool_limits

    perplexity = min(30, (len(landmarks) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=500, angle=0.8, init="random", random_state=0)
    with threadpool_limits(1, "openmp"):
        return np.asarray(tsne.fit_transform(landmarks / BYTE_SCALE), float)
