"""The chooser, which weighs the networks' evidence for a domain with the library's."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from foldlens.analysis.guide import Guide
from foldlens.analysis.recuts import Recut, halving, mergers, peeling, rescues
from foldlens.base.arrays import Floats, Indices
from foldlens.base.output import atomic_writer
from foldlens.domains.partition import UNASSIGNED
from foldlens.training.parser.corpus import Labelled

NETWORKS, WIDTH, STEPS, RATE = 4, 16, 700, 0.02
WEIGHT_DECAY = 2e-5
MOST_UNSETTLED = 0.25  # of a candidate's residues
DOMAINS_A_CHAIN = 5  # whose recuts are learned from, so that long repeats do not prevail


class Lesson(NamedTuple):
    """The candidates of one recut, or one first-pass domain alone."""

    measures: Floats
    qualities: Floats
    shares: Floats
    """Each one's part of the recut's residues, negative for those that it replaces."""


def true_quality(rows: Indices, chain: Labelled) -> float:
    """What the rows add to the chain's score, for each of them. NaN if the truth does not say."""
    truth = chain.truth.domain_of
    unsettled = np.zeros(1) if chain.ordered is None else (truth < 0) & (chain.ordered != 0)
    if chain.ordered is not None and unsettled[rows].mean() > MOST_UNSETTLED:
        return np.nan
    sizes = np.bincount(truth[truth != UNASSIGNED], minlength=1)
    shared = np.bincount(truth[rows][truth[rows] != UNASSIGNED], minlength=len(sizes))
    paired = 2 * shared >= sizes  # a smaller part leaves the true domain to another candidate
    return float(np.max(paired * shared / (sizes + len(rows) - shared) * sizes) / len(rows))


def lessons(guide: Guide, chain: Labelled, random: np.random.Generator) -> Iterator[Lesson]:
    first = guide.parser.split().partition
    recuts: list[Recut | None] = [*rescues(guide, first.domain_of)]
    for domain in random.permutation(first.count)[:DOMAINS_A_CHAIN].tolist():
        rows = first.rows(domain)
        if guide.can_look_up(rows) and not np.isnan(true_quality(rows, chain)):
            recuts += [Recut([], [rows]), halving(guide, rows), peeling(guide, rows)]
            recuts += islice(mergers(guide, rows, first.domain_of), 1)
    for recut in filter(None, recuts):
        candidates = [*recut.new, *recut.old]
        qualities = np.array([true_quality(rows, chain) for rows in candidates])
        if all(map(guide.can_look_up, candidates)) and not np.isnan(qualities).any():
            shares = [len(rows) for rows in recut.new] + [-len(rows) for rows in recut.old]
            measures = np.array([guide.measures(rows) for rows in candidates])
            yield Lesson(measures, qualities, np.array(shares) / recut.size)


def fit_chooser(taught: Iterable[Lesson], path: Path) -> None:
    """Fit each candidate's quality, and each recut's gain, since that is what decides."""
    parts = list(zip(*taught, strict=True))
    measures, qualities, shares = (torch.tensor(np.concatenate(each)).float() for each in parts)
    lesson_of = torch.repeat_interleave(torch.tensor([len(each) for each in parts[1]]))
    mean, spread = measures.mean(0), measures.std(0) + 1e-3
    scaled, count = (measures - mean) / spread, measures.shape[1]
    torch.manual_seed(0)
    inner = nn.Parameter(torch.randn(NETWORKS, count, WIDTH) * 0.5 / count**0.5)
    outer = nn.Parameter(torch.randn(NETWORKS, WIDTH) * 0.2)
    inner_bias, direct, bias = (
        nn.Parameter(torch.zeros(NETWORKS, *shape)) for shape in ((WIDTH,), (count,), ())
    )
    optimiser = torch.optim.Adam([inner, inner_bias, outer, direct, bias], RATE)
    for step in range(STEPS):
        hidden = (scaled @ inner + inner_bias[:, None]).tanh()
        logits: Tensor = (hidden @ outer[..., None])[..., 0] + direct @ scaled.T + bias[:, None]
        errors = logits.sigmoid() - qualities
        gains = torch.zeros(NETWORKS, len(parts[1])).index_add(1, lesson_of, errors * shares)
        size = (inner**2).sum() + (outer**2).sum()
        loss = (errors**2).mean() + 2 * (gains**2).mean() + WEIGHT_DECAY * size
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    arrays = {  # with the scaling folded in
        "inner": inner / spread[:, None],
        "inner_bias": inner_bias - (mean / spread) @ inner,
        "outer": outer,
        "direct": direct / spread,
        "bias": bias - direct @ (mean / spread),
    }
    with atomic_writer(path) as stream:
        np.savez(
            stream,
            allow_pickle=False,
            **{name: each.detach().numpy() for name, each in arrays.items()},
        )
