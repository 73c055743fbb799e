"""The lessons: name the class, find each window's counterpart, out-align the look-alikes."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from foldlens.base.arrays import Indices
from foldlens.search.encoder import EMBEDDING
from foldlens.search.geometry import BLOCK
from foldlens.training.classifier.batches import (
    FOLD_COLUMNS,
    LEVELS,
    SUPERFAMILY_COLUMNS,
    UNLABELLED,
    Batch,
)
from foldlens.training.classifier.matching import best_path, structural_match

RIVALS = 4  # look-alikes that each domain is aligned with, beside its partner
STRANGERS = 192  # windows of other domains that a window must not be taken for
LEVEL_WEIGHTS = (0.3, 0.4, 0.5, 0.5, 0.3, 0.3, 0.3)
LEVEL_SCALES = (8, 12, 18, 20, 8, 18, 20)


class ClassHeads(nn.Module):
    """Cosine softmax at every level; a class's direction is its parent's plus its own."""

    def __init__(self, labels: Indices) -> None:
        super().__init__()
        self.offsets = nn.ParameterList()
        self._parents = []
        for column in range(len(LEVELS)):
            known = labels[labels[:, column] != UNLABELLED]
            parents = np.zeros(known[:, column].max() + 1, np.int64)
            parents[known[:, column]] = known[:, column - 1]
            self._parents.append(torch.from_numpy(parents))
            self.offsets.append(0.05 * torch.randn(len(parents), EMBEDDING))

    def directions(self) -> list[Tensor]:
        """For each level, a row for each class. They are not of unit length."""
        found: list[Tensor] = []
        for (_, depth), offsets, parents in zip(LEVELS, self.offsets, self._parents, strict=True):
            found.append(
                offsets + 0.7 * found[-1].index_select(0, parents) if depth > 1 else offsets
            )
        return found

    def forward(self, embeddings: Tensor, labels: Tensor, sharpness: float) -> Tensor:
        loss = torch.zeros(())
        for column, directions in enumerate(self.directions()):
            cosines = embeddings @ directions.T / directions.norm(dim=1)
            loss = loss + LEVEL_WEIGHTS[column] * functional.cross_entropy(
                sharpness * LEVEL_SCALES[column] * cosines,
                labels[:, column],
                ignore_index=UNLABELLED,
                reduction="sum",
            )
        return loss / len(labels)


def _rivals(batch: Batch, embeddings: Tensor) -> tuple[Indices, Tensor]:
    """Each domain's partner, then the nearest domains less related to it; and which are real."""
    labels, partners = batch.labels, np.arange(len(batch.labels)) ^ 1
    comparable = (labels[:, None] != UNLABELLED) & (labels != UNLABELLED)
    same = (labels[:, None] == labels) & comparable
    superfamily, fold = same[..., SUPERFAMILY_COLUMNS].any(-1), same[..., FOLD_COLUMNS].any(-1)
    close_pair = superfamily[np.arange(len(labels)), partners][:, None]
    excluded = np.where(close_pair, superfamily, fold) | ~comparable.any(-1)
    similarity = (embeddings @ embeddings.T).masked_fill(torch.from_numpy(excluded), -2)
    values, nearest = similarity.topk(RIVALS)
    return np.column_stack([partners, nearest.numpy()]), functional.pad(
        values > -2, (1, 0), value=True
    )


def alignment_losses(batch: Batch, embeddings: Tensor, windows: Tensor) -> list[Tensor]:
    """The counterpart, ranking and imitation losses. `windows` has every domain's, end to end."""
    lengths = np.array([len(trace) for trace in batch.traces])
    counts = lengths - BLOCK + 1
    starts = np.cumsum(counts) - counts
    targets, real = _rivals(batch, embeddings.detach())
    values = windows.detach().numpy()
    pieces = np.split(values, starts[1:])
    blocks = [piece[::BLOCK].copy() for piece in pieces]
    cells, counterparts = [], []
    scores = np.zeros(targets.shape, np.float32)
    for (query, slot), target in np.ndenumerate(targets):
        path = np.full(len(blocks[target]), -1)
        scores[query, slot] = best_path(blocks[target] @ pieces[query].T, path)
        used = np.flatnonzero(path >= 0)
        owner = np.full(len(used), query * targets.shape[1] + slot)
        cells.append([owner, starts[target] + BLOCK * used, starts[query] + path[used]])
        if slot == 0 and query % 2 == 0:
            counterparts.append(_counterparts(batch, query, int(target), path))

    # The best path is held fixed, so a score's gradient is that of the cosines along it.
    owners, left, right = torch.from_numpy(np.concatenate(cells, axis=1))
    cosines = (windows.index_select(0, left) * windows.index_select(0, right)).sum(dim=1)
    summed = torch.zeros(targets.size).index_add(0, owners, cosines).reshape(targets.shape)
    sizes = torch.from_numpy(np.sqrt(lengths[:, None] * lengths[targets]) / BLOCK).float()
    logits = 25 * (torch.from_numpy(scores) + summed - summed.detach()) / sizes
    order = logits.masked_fill(~real, -1e4).log_softmax(dim=1)
    # The alignment generalises better than the embedding, so the embedding imitates its order.
    nearness = 12 * (embeddings @ embeddings.T).gather(1, torch.from_numpy(targets))
    imitation = functional.cross_entropy(nearness.masked_fill(~real, -1e4), order.detach().exp())
    return [
        _counterpart_loss(windows, starts, counts, counterparts),
        -order[:, 0].mean(),
        imitation,
    ]


def _counterparts(batch: Batch, query: int, target: int, path: Indices) -> Indices:
    """Target and query windows that superpose, `[2, matches]`; none if the folds do not."""
    match, squared, tm_score = structural_match(batch.traces[target], batch.traces[query], path)
    second, third = match[1:-2], match[2:-1]
    good = (third == second + 1) & (second >= 1) & (third < len(batch.traces[query]) - 1)
    rows = np.flatnonzero(good & (squared[1:-2] + squared[2:-1] < 40) & (tm_score > 0.42))
    return np.stack([rows, second[rows] - 1])


def _counterpart_loss(
    windows: Tensor, starts: Indices, counts: Indices, counterparts: list[Indices], picks: int = 40
) -> Tensor:
    """Pick each sampled window's counterpart out of its partner's windows and strangers'."""
    found = [(pair, matches) for pair, matches in enumerate(counterparts) if matches.size]
    if not found:
        return torch.zeros(())
    queries = 2 * np.array([pair for pair, _ in found])
    picked = np.stack([m[:, torch.randint(m.shape[1], (picks,)).numpy()] for _, m in found])
    positions = np.arange(counts[queries].max())
    padding = positions >= counts[queries, None]

    def rows(indices: Indices) -> Tensor:
        chosen = windows.index_select(0, torch.from_numpy(indices.ravel()))
        return chosen.reshape(*indices.shape, -1)

    anchors = rows(starts[queries + 1, None] + picked[:, 0])
    own = anchors @ rows(starts[queries, None] + np.where(padding, 0, positions)).mT
    strangers = torch.randint(len(windows), (STRANGERS,)).numpy()
    same_pair = (np.searchsorted(starts, strangers, side="right") - 1) // 2 == queries[:, None] // 2
    hidden = torch.from_numpy(np.concatenate([padding, same_pair], axis=1))[:, None]
    logits = 14 * torch.cat([own, anchors @ rows(strangers).T], dim=-1) - 60 * hidden
    answers = torch.from_numpy(picked[:, 1]).flatten()
    total = functional.cross_entropy(logits.flatten(0, 1), answers, reduction="sum")
    return total / (picks * len(counterparts))
