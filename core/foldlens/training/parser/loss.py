"""What the domain network is asked to get right."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

TYPICAL_CHAIN = 300
DRAFT_WEIGHT = 0.3


def domain_loss(outputs: Sequence[Tensor], present: Tensor, domain_of: Tensor) -> Tensor:
    """The loss of each chain in a batch."""
    together, boundary, unassigned, draft = outputs
    assigned = (domain_of >= 0).float()
    blocks = (together.shape[2], -1)
    block_size = torch.unflatten(assigned, 1, blocks).sum(2)[:, None]
    same = (domain_of[:, :, None] == domain_of[:, None]).float()
    share = torch.unflatten(same, 2, blocks).sum(3) * assigned[..., None] / block_size.clamp(min=1)
    weight = assigned[..., None] * block_size
    drafted = draft.repeat_interleave(present.shape[1] // draft.shape[1], 1)
    errors = cross_entropy(together, share, reduction="none")
    errors = errors + DRAFT_WEIGHT * cross_entropy(drafted, share, reduction="none")
    # Most pairs of a long chain are plainly apart; they must not dilute the rest.
    size = assigned.sum(1).clamp(min=1)
    pairs = (errors * weight).sum((1, 2)) / (size * size.clamp(max=TYPICAL_CHAIN))

    # The measure itself, made smooth. Unlike cross-entropy, it lets go of a hopeless chain.
    chance = together.sigmoid()
    shared = (chance * share * weight).sum(2)
    union = ((chance + share) * weight).sum(2) - shared
    missed = ((1 - shared / (union + 1e-3)) * assigned).sum(1) / size

    starts = (domain_of[:, 1:] != domain_of[:, :-1]).float()
    joined = present[:, 1:] * present[:, :-1]
    cuts = (cross_entropy(boundary[:, 1:], starts, reduction="none") * joined).sum(1)
    loose = (cross_entropy(unassigned, 1 - assigned, reduction="none") * present).sum(1)
    return torch.stack([pairs, 0.3 * missed, 0.008 * cuts, 0.3 * loose / present.sum(1)], 1)
