"""Train the network against the clock, with a checkpoint to resume from."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from foldlens.base.arrays import Floats
from foldlens.search.geometry import BLOCK, network_inputs
from foldlens.training.classifier.batches import LEVELS, Batch, Sampler, class_numbers
from foldlens.training.classifier.corpus import Domain, lineage
from foldlens.training.classifier.losses import ClassHeads, alignment_losses
from foldlens.training.classifier.network import Network
from foldlens.training.precision import fastest_precision

PART = 12  # domains of similar length that share one padded forward pass
CHECKPOINT_SECONDS = 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Phase:
    loss_weights: tuple[float, ...]  # class, counterpart, ranking, imitation
    sharpness: float  # of the class softmax: a sharp one stops pulling a class together sooner
    reversed_share: float
    weight_decay: float


# Naming classes teaches fastest, until they are memorised. The second half resists that.
PHASES = (Phase((1, 2, 1.5, 0), 1, 0, 0.1), Phase((0.4, 2, 2, 1), 1.5, 0.4, 0.25))


def _forward(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    """Every domain's embedding, and all their windows end to end."""
    counts = np.array([len(trace) - BLOCK + 1 for trace in batch.traces])
    order = np.argsort(counts)
    embeddings, windows = [], []
    starts, filled = np.zeros_like(counts), 0
    for part in order.reshape(-1, PART):
        traces, letters = [batch.traces[i] for i in part], [batch.letters[i] for i in part]
        inputs = network_inputs(traces, letters, multiple=16)  # few shapes, so kernels are reused
        embedded, described = network(**{k: torch.from_numpy(v) for k, v in inputs.items()})
        embeddings.append(embedded)
        windows.append(described.flatten(0, 1))
        starts[part] = filled + described.shape[1] * np.arange(PART)
        filled += len(windows[-1])
    rows = np.concatenate([start + np.arange(n) for start, n in zip(starts, counts, strict=True)])
    return (
        torch.cat(embeddings)[np.argsort(order)],
        torch.cat(windows).index_select(0, torch.from_numpy(rows)),
    )


def _optimisers(network: Network, heads: ClassHeads) -> list[torch.optim.Optimizer]:
    """Muon for the large matrices, which about halves the steps needed; AdamW for the rest."""
    matrices = [p for p in network.parameters() if p.ndim == 2 and min(p.shape) >= 48]
    others = [p for p in network.parameters() if p.ndim != 2 or min(p.shape) < 48]
    groups = [{"params": others, "lr": 3e-3}, {"params": list(heads.parameters()), "lr": 4e-3}]
    return [
        torch.optim.Muon(matrices, lr=2e-3, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.02, fused=True),
    ]


def fit_network(domains: Sequence[Domain], checkpoint: Path, minutes: float) -> int:
    """Train until the checkpoint has had `minutes` of wall time in all. Returns its steps."""
    torch.manual_seed(0)
    state = torch.load(checkpoint, weights_only=True) if checkpoint.exists() else None
    step, spent = (state["step"], state["seconds"]) if state else (0, 0.0)
    sampler = Sampler(domains, np.random.default_rng(step))
    network, heads = Network(), ClassHeads(sampler.labels)
    optimisers = _optimisers(network, heads)
    groups = [group for optimiser in optimisers for group in optimiser.param_groups]
    peaks = [group["lr"] for group in groups]
    parts: dict[str, Any] = dict(
        zip(("network", "heads", "muon", "adam"), (network, heads, *optimisers), strict=True)
    )
    if state:
        for name, part in parts.items():
            part.load_state_dict(state[name])
        groups = [group for optimiser in optimisers for group in optimiser.param_groups]
    started, saved, history = time.monotonic() - spent, spent, []
    batches = iter(sampler)
    while spent < 60 * minutes:
        batch = next(batches)
        spent, step = time.monotonic() - started, step + 1
        remaining = max(1 - spent / (60 * minutes), 0)
        for group, peak in zip(groups, peaks, strict=True):
            group["lr"] = peak * min(step / 100, 1, remaining / 0.75)
        phase = PHASES[remaining < 0.5]
        groups[0]["weight_decay"] = phase.weight_decay
        batch = batch.reversed() if torch.rand(()) < phase.reversed_share else batch
        with fastest_precision():
            embeddings, windows = _forward(network, batch)
        naming = heads(embeddings, torch.from_numpy(batch.named), phase.sharpness)
        losses = torch.stack([naming, *alignment_losses(batch, embeddings, windows)])
        torch.autograd.backward(losses @ torch.tensor(phase.loss_weights))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 10.0, foreach=True)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        history.append(losses.detach().numpy())
        if spent - saved > CHECKPOINT_SECONDS or not remaining:
            log.info("%.0f s, step %d, losses %s", spent, step, np.mean(history, axis=0).round(3))
            state = {name: part.state_dict() for name, part in parts.items()}
            partial = checkpoint.with_suffix(".partial")
            torch.save({**state, "step": step, "seconds": spent}, partial)
            partial.replace(checkpoint)
            saved, history = spent, []
    return int(step)


def class_prototypes(domains: Sequence[Domain], checkpoint: Path) -> dict[str, Floats]:
    """The direction learned for each class of the domains that the checkpoint was trained on."""
    labels = class_numbers(domains)
    heads = ClassHeads(labels)
    heads.load_state_dict(torch.load(checkpoint, weights_only=True)["heads"])
    directions = [torch.nn.functional.normalize(d).detach().numpy() for d in heads.directions()]
    return {
        lineage(domain.labels[scheme])[depth - 1]: directions[column][numbers[column]]
        for domain, numbers in zip(domains, labels, strict=True)
        for column, (scheme, depth) in enumerate(LEVELS)
        if scheme in domain.labels
    }
