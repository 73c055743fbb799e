"""An endless stream of varied training chains, in batches of equal size so that none is padded."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d
from torch import Tensor

from foldlens.base.arrays import Floats
from foldlens.training.parser.augment import SMALLEST_CHAIN, Example, fuse, vary
from foldlens.training.parser.corpus import Labelled, group_of

PAIRS_PER_BATCH = 15000  # pairs of blocks; about what stays in the processor's cache
LONGEST = 780
LONGEST_RUN = 300
MULTI_SHARE = 0.52
FUSED_SHARE = 0.08
FUSED_CHAINS = 4000


class Batch(NamedTuple):
    ca: Tensor
    present: Tensor
    domain_of: Tensor


def sampling_odds(examples: Sequence[Example], weights: Floats) -> Floats:
    """Favour what is hard: chains of several domains, and single domains that are large."""
    counts = np.array([example.domain_of.max() + 1 for example in examples])
    sizes = np.array([len(example.ca) for example in examples])
    multi = weights * (counts > 1) * np.sqrt(counts)
    single = weights * (counts == 1) * np.sqrt(np.minimum(sizes, 400))
    kinds = ((multi, MULTI_SHARE), (single, 1 - MULTI_SHARE))
    odds: Floats = np.sum([share * w / w.sum() for w, share in kinds if w.any()], 0)
    return odds / float(odds.sum())


def fused_chains(
    examples: Sequence[Example], odds: Floats, count: int, random: np.random.Generator
) -> list[Example]:
    """Chains made of up to ten real ones, since few real chains have many domains."""
    small = odds / np.array([len(example.ca) for example in examples]) ** 2
    chains = []
    for picks in random.choice(len(examples), (count, 10), p=small / small.sum()):
        chain, size = examples[picks[0]], 100 + random.exponential(230)
        for pick in picks[1:]:
            chain = fuse(chain, examples[pick], random)
            if len(chain.ca) > size:
                break
        chains.append(chain)
    return chains


def varied_chains(
    examples: Sequence[Example],
    odds: Floats,
    fused: Sequence[Example],
    reorder: bool,
    random: np.random.Generator,
) -> Iterator[Example]:
    while True:
        for pick in random.choice(len(examples), 1000, p=odds):
            made_up = random.random() < FUSED_SHARE
            chain = vary(
                fused[int(random.integers(len(fused)))] if made_up else examples[pick],
                reorder,
                random,
            )
            start = random.integers(max(len(chain.ca) - LONGEST, 0) + 1)
            yield chain.take(slice(start, start + LONGEST))


def predicted_chains(models: Sequence[Labelled], random: np.random.Generator) -> Iterator[Example]:
    """Runs of whole domains of predicted models, with as much linker as a first pass might keep."""
    members = Counter(group_of(model.row) for model in models)
    counts = np.array([model.truth.count for model in models])
    odds = counts**0.8 / np.sqrt([members[group_of(model.row)] for model in models])
    while True:
        for pick in random.choice(len(models), 1000, p=odds / odds.sum()):
            model = models[pick]
            example = Example(model.ca.astype(np.float32), model.truth.domain_of)
            near = maximum_filter1d(example.domain_of >= 0, 1 + 2 * random.integers(4))
            example = _run_of_domains(example.take(near), random)
            if len(example.ca) >= SMALLEST_CHAIN:
                yield vary(example, False, random, lose_loops=0.15).take(slice(LONGEST))


def _run_of_domains(example: Example, random: np.random.Generator) -> Example:
    """Consecutive domains of about LONGEST_RUN residues at most, since the cost is cubic."""
    sizes = np.bincount(example.domain_of[example.domain_of >= 0])
    first = last = int(random.integers(len(sizes)))
    while sizes[first : last + 1].sum() < LONGEST_RUN and last - first + 1 < len(sizes):
        grows_left = last + 1 == len(sizes) or (first > 0 and random.random() < 0.5)
        first, last = (first - 1, last) if grows_left else (first, last + 1)
    inside = (example.domain_of >= first) & (example.domain_of <= last)
    return example.take(maximum_filter1d(inside, 7) & (inside | (example.domain_of < 0)))


def batches(chains: Iterator[Example], block: int, random: np.random.Generator) -> Iterator[Batch]:
    """Give each chain a random block offset, and hold it until enough of its size have come."""
    waiting: dict[int, list[tuple[Example, int]]] = defaultdict(list)
    for chain in chains:
        offset = int(random.integers(block))
        blocks = -(-(offset + len(chain.ca)) // block)
        waiting[blocks].append((chain, offset))
        if len(waiting[blocks]) >= np.clip(PAIRS_PER_BATCH // blocks**2, 1, 14):
            yield stack(waiting.pop(blocks), blocks * block)


def stack(chains: Sequence[tuple[Example, int]], size: int) -> Batch:
    ca = np.zeros((len(chains), size, 3), np.float32)
    present = np.zeros((len(chains), size), np.float32)
    domain_of = np.full((len(chains), size), -1)
    for index, (chain, offset) in enumerate(chains):
        rows = slice(offset, offset + len(chain.ca))
        ca[index, rows] = chain.ca - chain.ca.mean(0)
        present[index, rows] = 1
        domain_of[index, rows] = chain.domain_of
    return Batch(torch.from_numpy(ca), torch.from_numpy(present), torch.from_numpy(domain_of))
