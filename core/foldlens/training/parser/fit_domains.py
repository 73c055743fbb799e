"""The domain network's training loop."""

import copy
import itertools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from foldlens.base.arrays import Floats
from foldlens.base.output import atomic_writer
from foldlens.domains.auto.networks import BLOCK
from foldlens.training.parser import batches
from foldlens.training.parser.augment import Example
from foldlens.training.parser.corpus import Labelled
from foldlens.training.parser.loss import domain_loss
from foldlens.training.parser.network import DomainNetwork
from foldlens.training.parser.optimiser import Optimiser
from foldlens.training.precision import fastest_precision

# The rate stays high. Letting it fall makes the network learn each superfamily's cuts by heart,
# and it then does worse on new ones; averaging the weights removes the noise without that.
RATE = 0.0035
WARM_UP = 100  # steps
CHAINS_A_STEP = 28  # at least
REORDERED = 0.7  # the share of the steps, from the start, that also see reordered chains
AVERAGED_STEPS = 1000
SNAPSHOTS = range(3, 11)  # tenths of the way
CHECKPOINT_STEPS = 250
ADAPTING_RATE = 0.002
PREDICTED_SHARE = 0.45  # of the chains seen while adapting


def fit_domains(
    chains: Sequence[Labelled], weights: Floats, steps: int, checkpoint: Path
) -> DomainNetwork:
    """Learn from experimental chains, or go on from ``checkpoint``."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    reordered, natural = (
        batches.batches(_varied(chains, weights, reorder, random), BLOCK, random)
        for reorder in (True, False)
    )
    streams = [reordered if step < REORDERED * steps else natural for step in range(steps)]
    return _fit(DomainNetwork(BLOCK), streams, RATE, checkpoint)


def adapt_domains(
    network: DomainNetwork,
    chains: Sequence[Labelled],
    weights: Floats,
    models: Sequence[Labelled],
    steps: int,
    checkpoint: Path,
) -> DomainNetwork:
    """Go on to learn from predicted models too, which hold the small repeats that crystals lack."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    sources = _varied(chains, weights, False, random), batches.predicted_chains(models, random)
    mixed = (next(sources[random.random() < PREDICTED_SHARE]) for _ in itertools.count())
    stream = batches.batches(mixed, BLOCK, random)
    return _fit(network.train(), [stream] * steps, ADAPTING_RATE, checkpoint)


def _fit(
    network: DomainNetwork,
    streams: Sequence[Iterator[batches.Batch]],
    rate: float,
    checkpoint: Path,
) -> DomainNetwork:
    """A step on each stream. Returns the mean of snapshots of a running average."""
    steps = len(streams)
    running, final = copy.deepcopy(network), copy.deepcopy(network)
    networks, done = nn.ModuleList([network, running, final]), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        networks.load_state_dict(saved["networks"])
        done = saved["step"]
    optimiser = Optimiser(network)
    snapshots = sorted({max(steps * tenth // 10, 1) for tenth in SNAPSHOTS})

    losses = []
    for step in range(done + 1, steps + 1):
        losses.append(_gather_gradients(network, streams[step - 1]))
        optimiser.step(rate * min((step - done) / WARM_UP, 1))
        _blend(running, network, max(1 / AVERAGED_STEPS, 10 / (step + 9)))
        if step in snapshots:
            _blend(final, running, 1 / (1 + snapshots.index(step)))
        if step % CHECKPOINT_STEPS == 0 or step == steps:
            with atomic_writer(checkpoint) as file:
                torch.save({"networks": networks.state_dict(), "step": step}, file)
            print(f"step {step}: loss {np.mean(losses):.4f}, {time.process_time():.0f} s of CPU")
            losses.clear()
    return final


def _blend(average: nn.Module, network: nn.Module, share: float) -> None:
    for mean, weight in zip(average.parameters(), network.parameters(), strict=True):
        mean.data.lerp_(weight.data, share)


def _varied(
    chains: Sequence[Labelled], weights: Floats, reorder: bool, random: np.random.Generator
) -> Iterator[Example]:
    examples = [Example(chain.ca.astype(np.float32), chain.truth.domain_of) for chain in chains]
    odds = batches.sampling_odds(examples, weights)
    fused = batches.fused_chains(examples, odds, min(batches.FUSED_CHAINS, len(chains)), random)
    yield from batches.varied_chains(examples, odds, fused, reorder, random)


def _gather_gradients(network: DomainNetwork, stream: Iterator[batches.Batch]) -> float:
    """Run one step's worth of chains forwards and backwards, and return their mean loss."""
    seen, total = 0, 0.0
    while seen < CHAINS_A_STEP:
        ca, present, domain_of = next(stream)
        with fastest_precision():
            outputs = network(ca, present)
        loss = domain_loss([output.float() for output in outputs], present, domain_of).sum()
        torch.autograd.backward(loss / CHAINS_A_STEP)
        seen, total = seen + len(ca), total + loss.item()
    return total / seen
