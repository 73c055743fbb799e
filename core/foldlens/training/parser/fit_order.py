"""The network that tells domains from linkers, tails and disorder, and its training."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from foldlens.base.arrays import Floats, run_edges
from foldlens.domains.auto.order import FEATURES, order_features
from foldlens.training.parser.corpus import Labelled
from foldlens.training.parser.optimiser import Optimiser
from foldlens.training.precision import fastest_precision

WIDTH = 32
DILATIONS = (1, 2, 4, 8, 16, 32, 3)
STRETCH = 8000  # residues a step, chains laid end to end
RATE = 0.004


class OrderNetwork(nn.Module):
    """Dilated convolutions along the chain: [1, FEATURES, residues] to a logit for each residue."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv1d(FEATURES, WIDTH, 3, padding=1)
        self.layers = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, 3, padding=step, dilation=step) for step in DILATIONS
        )
        self.last = nn.Conv1d(WIDTH, 1, 9, padding=4)

    def forward(self, features: Tensor, present: Tensor | None = None) -> Tensor:
        """``present`` is 0 between chains that share a row, which makes each see only itself."""
        hidden = self.first(features)
        for layer in self.layers:
            hidden = hidden + layer(self._activate(hidden, present))
        logits: Tensor = self.last(self._activate(hidden, present))[:, 0]
        return logits

    @staticmethod
    def _activate(hidden: Tensor, present: Tensor | None) -> Tensor:
        return hidden.relu() if present is None else hidden.relu() * present


def _crop(model: Labelled, random: np.random.Generator) -> slice:
    """A construct: a run of domains with tails of any length, none included."""
    inside = model.truth.domain_of >= 0
    edges = run_edges(inside)
    runs = np.flatnonzero(inside[edges[:-1]])
    if not len(runs):
        return slice(None)
    first, last = np.sort(random.choice(runs, 2))
    before, after = (random.exponential(60, 2) * (random.random(2) < 0.7)).astype(int)
    return slice(max(edges[first] - before, 0), edges[last + 1] + after)


def _describe(chain: Labelled, rows: slice, use_plddt: bool, random: np.random.Generator) -> Floats:
    """Features, the target and its weight, followed by a gap wider than any convolution."""
    ca = chain.ca[rows]
    # Noise hides the fine geometry that would tell a prediction from a crystal structure.
    ca = ca + random.normal(0, random.uniform(0.03, 0.3), ca.shape)
    plddt = None
    if use_plddt and chain.plddt is not None:
        plddt = chain.plddt[rows] + random.normal(0, 2)
    target = (chain.truth.domain_of >= 0 if chain.ordered is None else chain.ordered)[rows]
    described = np.vstack([order_features(ca, plddt), target == 1, ~np.isnan(target)])
    return np.pad(described, ((0, 0), (0, max(DILATIONS)))).astype(np.float16)


def fit_order(models: Sequence[Labelled], chains: Sequence[Labelled], steps: int) -> OrderNetwork:
    """Learn from predicted models, with and without their pLDDT, and from experimental chains."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    whole = slice(None)
    views = [_describe(chain, whole, False, random) for chain in chains]
    for model in models:
        views += [_describe(model, whole, True, random) for _ in range(2)]
        views += [_describe(model, whole, False, random)]
        views += [_describe(model, _crop(model, random), use, random) for use in (True, False)]

    network = OrderNetwork()
    optimiser = Optimiser(network)
    for step in range(steps):
        picks = [views[pick] for pick in random.integers(len(views), size=40)]
        batch = torch.from_numpy(np.hstack(picks)[None, :, :STRETCH]).float()
        features, target, weight = batch[:, :-2], batch[:, -2], batch[:, -1]
        present = features[:, -3]
        with fastest_precision():
            logits = network(features, present.bfloat16())
        loss = (cross_entropy(logits.float(), target, reduction="none") * weight).mean()
        torch.autograd.backward(loss)
        optimiser.step(RATE * min((step + 1) / 30, 1 - step / steps))
    return network.eval()
