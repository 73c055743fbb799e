"""The small model that turns the evidence into probabilities down both hierarchies.

The outcomes are every shortlisted leaf, "a new child of" every class above the leaves, and "none
of these". They share one softmax, and a class's probability is the sum over its subtree, so a
child never exceeds its parent.
"""

import torch
from torch import Tensor, nn

from foldlens.classify.builtin.evidence import IS_PREDICTED
from foldlens.classify.builtin.library import DEPTH, NO_CLASS
from foldlens.classify.schemes import SCHEMES

MATCH_WIDTH, CHANNELS, CLASS_WIDTH = 32, 3, 16
LEVELS = (len(SCHEMES), DEPTH)
FAR = 1e4


class Standardise(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", sample.mean(dim=0))
        self.register_buffer("spread", sample.std(dim=0) + 1e-3)

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread


class LevelLinear(nn.Module):
    """A linear map that all levels share, plus a correction for each."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shared = nn.Parameter(torch.randn(inputs, outputs) * 0.3 / inputs**0.5)
        self.own = nn.Parameter(torch.zeros(*LEVELS, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(*LEVELS, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        return values @ (self.shared + 0.5 * self.own) + 3 * self.bias


def _with_lead(values: Tensor, present: Tensor) -> Tensor:
    """Append to each measure how far it trails the best entry's."""
    best = (values + FAR * (present[..., None] - 1)).amax(dim=-2, keepdim=True)
    return torch.cat([values, (values - best).clamp(max=0) / 2], dim=-1)


class Opinion(nn.Module):
    """One set of outcome scores. The judge averages several, trained apart."""

    def __init__(self, match_measures: int, class_measures: int) -> None:
        super().__init__()
        self.match = nn.Linear(2 * match_measures, MATCH_WIDTH)
        self.strength = nn.Linear(MATCH_WIDTH + 2 * match_measures, len(SCHEMES) * DEPTH * CHANNELS)
        self.common = nn.Linear(MATCH_WIDTH + 2 * match_measures, CHANNELS)
        self.doubt = nn.Parameter(torch.zeros(*LEVELS, 1, CHANNELS))
        measures = 2 * (CHANNELS + class_measures)
        self.hidden = LevelLinear(measures, CLASS_WIDTH)
        self.scores = LevelLinear(measures + CLASS_WIDTH, 2)

    def strengths(self, matches: Tensor, inferred: Tensor) -> Tensor:
        """How strongly each entry speaks for its class at each level, as positive numbers."""
        state = torch.cat([matches, self.match(matches).tanh()], dim=-1)
        own = self.strength(state).reshape(*state.shape[:2], *LEVELS, CHANNELS)
        logs = 0.3 * own.permute(0, 2, 3, 1, 4) + self.common(state)[:, None, None]
        return torch.exp((logs + self.doubt * inferred[:, :, None, :, None]).clamp(-30, 30))

    def forward(self, pooled: Tensor, classes: Tensor, present: Tensor) -> Tensor:
        state = torch.cat([_with_lead((pooled + 1e-14).log() / 2, present), classes], dim=-1)
        scores = self.scores(torch.cat([state, self.hidden(state).tanh()], dim=-1))
        outcome: Tensor = scores[..., 0] + scores[..., 1].cumsum(dim=2)
        return outcome


class Judge(nn.Module):
    """Takes `Evidence.inputs`; gives the probability of each entry's class at each level."""

    def __init__(self, matches: Standardise, classes: Standardise, opinions: list[Opinion]) -> None:
        super().__init__()
        self.matches, self.classes, self.opinions = matches, classes, nn.ModuleList(opinions)
        self.sharpness = nn.Parameter(torch.ones(len(SCHEMES), 1, 1), requires_grad=False)
        # For an experimental domain, and for a predicted one.
        self.shift = nn.Parameter(torch.zeros(2, *LEVELS, 1), requires_grad=False)

    def forward(
        self, lineages: Tensor, matches: Tensor, classes: Tensor, inferred: Tensor
    ) -> Tensor:
        return self.outcomes(lineages, matches, classes, inferred)[0]

    def outcomes(
        self, lineages: Tensor, matches: Tensor, classes: Tensor, inferred: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The probabilities, and at each level the probability of none of these classes."""
        present = (lineages != NO_CLASS).float()
        predicted = matches[:, 0, IS_PREDICTED, None, None, None]
        shift = self.shift[0] * (1 - predicted) + self.shift[1] * predicted
        same = (lineages[..., None] == lineages[..., None, :]).float()
        matches = _with_lead(self.matches(matches), present[:, :, 0].amax(dim=1))
        classes = _with_lead(self.classes(classes), present)
        scores = [
            opinion(same @ opinion.strengths(matches, inferred), classes, present)
            for opinion in self.opinions
            if isinstance(opinion, Opinion)
        ]
        logits = self.sharpness * torch.stack(scores).mean(dim=0) + shift
        # An outcome is shared out among the entries that stand for it.
        logits = logits - same.sum(dim=-1).log() + FAR * (present - 1)
        logits = logits.flatten(2)
        shares = torch.cat([torch.zeros_like(logits[..., :1]), logits], dim=-1).softmax(dim=-1)
        root, shares = shares[..., :1], shares[..., 1:].reshape(lineages.shape)
        deeper = torch.ones(DEPTH, DEPTH).triu()
        probabilities = (same @ (deeper @ shares)[..., None])[..., 0] * present
        return probabilities, root + shares.sum(dim=-1) @ deeper.triu(1)
