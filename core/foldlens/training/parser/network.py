"""The network that says which residues share a domain.

Runs of residues are blocks. One track holds a vector for each block, another for each pair of
blocks, and they refine each other. Pair tensors are [channels, chains, blocks, blocks], so that
mixing channels and multiplying block matrices both need no transposes.
"""

import torch
from torch import Tensor, nn

from foldlens.training.parser import geometry

RESIDUE_WIDTH = 24
BLOCK_WIDTH = 64
PAIR_WIDTH = 32
HEADS = 8
KEY_WIDTH = 4
LAYERS = 6
LAYER_DROP = 0.15


class PairLinear(nn.Linear):
    """A linear layer over the first axis."""

    def forward(self, pairs: Tensor) -> Tensor:
        flat = pairs.flatten(1)
        return torch.addmm(self.bias[:, None], self.weight, flat).view(-1, *pairs.shape[1:])


class AlongChain(nn.Linear):
    """A convolution along the sequence of [chains, residues, channels]."""

    def __init__(self, inputs: int, outputs: int, steps: tuple[int, ...] = (-2, -1, 0, 1, 2)):
        super().__init__(inputs * len(steps), outputs)
        self.steps = steps

    def forward(self, residues: Tensor) -> Tensor:
        return super().forward(torch.cat([geometry.shift(residues, s) for s in self.steps], -1))


class Layer(nn.Module):
    """Each head softly groups the blocks, then averages pair and block features over its groups."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(BLOCK_WIDTH)
        self.project = nn.Linear(BLOCK_WIDTH, 3 * HEADS * KEY_WIDTH)
        self.affinity_and_message = PairLinear(PAIR_WIDTH, 2 * HEADS)
        self.pair_in = PairLinear(PAIR_WIDTH + 4 * HEADS, 2 * PAIR_WIDTH)
        self.pair_out = PairLinear(2 * PAIR_WIDTH, PAIR_WIDTH, bias=False)
        self.block_in = nn.Linear(BLOCK_WIDTH + HEADS * (KEY_WIDTH + 2), 2 * BLOCK_WIDTH)
        self.block_out = nn.Linear(2 * BLOCK_WIDTH, BLOCK_WIDTH)
        with torch.no_grad():
            self.affinity_and_message.weight[:HEADS] *= 3
            self.pair_out.weight *= 0.5
            self.block_out.weight *= 0.5

    def forward(self, blocks: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        normed = self.norm(blocks)
        projected = self.project(normed).unflatten(-1, (3 * HEADS, KEY_WIDTH)).permute(2, 0, 1, 3)
        query, key, value = projected.split(HEADS)
        match = query @ key.transpose(2, 3)
        affinity, message = self.affinity_and_message(pairs).split(HEADS)
        group = (affinity + match).softmax(-1)
        group_to_block = group @ message
        group_to_group = group_to_block @ group.transpose(2, 3)

        # Averages cannot count, and whether a lump is a domain depends on its size.
        size = (message.relu().sum(-1, keepdim=True) + 1).log() - 1
        within = (group * message).sum(-1, keepdim=True)
        gathered = torch.cat([group @ value, within, size], -1).permute(1, 2, 0, 3).flatten(2)
        hidden = self.block_in(torch.cat([normed, gathered], -1)).relu()
        blocks = blocks + self.block_out(hidden * self._survivors(2 * BLOCK_WIDTH, 0.15))

        evidence = [pairs, match, group_to_block, group_to_block.transpose(2, 3), group_to_group]
        # Written out, since each pass over the pairs that is saved here is saved in every layer.
        flat = torch.cat(evidence).flatten(1)
        hidden = torch.addmm(self.pair_in.bias[:, None], self.pair_in.weight, flat).relu_()
        out = self.pair_out.weight * self._survivors(2 * PAIR_WIDTH, 0.05)
        return blocks, torch.addmm(pairs.flatten(1), out, hidden).view_as(pairs)

    def _survivors(self, channels: int, drop: float) -> Tensor | float:
        """Dropout of whole channels, scaled up also for the times that the layer is skipped."""
        if not self.training:
            return 1.0
        return (torch.rand(channels) > drop).bfloat16() / ((1 - drop) * (1 - LAYER_DROP))


class Draft(nn.Module):
    """Guess the domains half-way, and tell the later layers their sizes and how much they touch."""

    def __init__(self) -> None:
        super().__init__()
        self.guess = PairLinear(PAIR_WIDTH, 1)
        self.report = PairLinear(5, PAIR_WIDTH)
        with torch.no_grad():
            self.report.weight *= 0.3

    def forward(self, pairs: Tensor, contacts: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.guess(pairs)[0].float()
        logits = (logits + logits.mT) / 2
        with torch.autocast("cpu", enabled=False):
            together = logits.sigmoid()
            reach = together @ contacts
            inner = ((reach * together).sum(-1, keepdim=True) + 1).rsqrt()
            interface = (reach @ together + 1) * inner * inner.mT
            _, likeness = geometry.square_and_likeness(together, 1e-3)
            size = ((together.sum(-1, keepdim=True) + 1).log() - 3).expand_as(together)
            facts = [together, likeness, (interface + 0.01).log() / 4 + 0.75]
            report = torch.stack([*(2 * fact - 1 for fact in facts), size, size.mT])
        return pairs + self.report(report), logits


class DomainNetwork(nn.Module):
    """Logits that a residue shares a domain with a block, starts a new segment, or is in none.

    The last, and the draft's logits after it, are only trained on: in use, the order network
    decides what is unassigned.
    """

    def __init__(self, block: int, layers: int = LAYERS) -> None:
        super().__init__()
        self.block = block
        self.residue_in = AlongChain(geometry.LOCAL_FEATURES + 4, RESIDUE_WIDTH)
        self.block_in = nn.Linear(block * RESIDUE_WIDTH, BLOCK_WIDTH)
        self.patch_in = PairLinear(2 * block * block, PAIR_WIDTH)
        self.pair_in = PairLinear(9 + geometry.DIFFUSION_SCALES, PAIR_WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(layers))
        self.draft = Draft()
        self.norm = nn.LayerNorm(BLOCK_WIDTH)
        self.block_out = nn.Linear(BLOCK_WIDTH, block * 8)
        self.pair_out = PairLinear(PAIR_WIDTH, block)
        self.residue_mix = AlongChain(RESIDUE_WIDTH + 8 + 3, RESIDUE_WIDTH, (-1, 0, 1))
        self.residue_out = AlongChain(RESIDUE_WIDTH, 6)

    def forward(self, ca: Tensor, present: Tensor) -> tuple[Tensor, ...]:
        with torch.autocast("cpu", enabled=False):
            local, touching, patches, layout, packing = self._describe(ca, present)
        residues = self.residue_in(local).relu()
        blocks = self.block_in(residues.unflatten(1, (-1, self.block)).flatten(2))
        pairs = self.patch_in(patches) + self.pair_in(layout)
        for depth, layer in enumerate(self.layers):
            if depth == len(self.layers) // 2:
                pairs, draft = self.draft(pairs, packing)
            if not self.training or torch.rand(()) > LAYER_DROP:
                blocks, pairs = layer(blocks, pairs)
        together = self.pair_out(pairs).permute(1, 2, 0, 3).flatten(1, 2)
        context = self.block_out(self.norm(blocks)).unflatten(2, (self.block, -1)).flatten(1, 2)
        return *self._refine(together, touching, torch.cat([residues, context], -1)), draft

    def _describe(self, ca: Tensor, present: Tensor) -> tuple[Tensor, ...]:
        local, side_chain = geometry.backbone(ca, present)
        pairing = geometry.soft_contacts(ca, present, 5.7, self.block)
        packing = geometry.soft_contacts(side_chain, present, 8.0, self.block)
        paired, packed = pairing.sum(-1, keepdim=True), packing.sum(-1, keepdim=True)
        touching = packing / (packed + 1)
        around = touching @ geometry.by_place(packed, self.block)
        burial = [paired / 2 - 2, packed / 4 - 2, around / 4 - 2]
        pull = packing @ geometry.by_place(side_chain, self.block)
        lopsided = geometry.length(pull / (packed + 1e-3) - ca) * local[..., :1] / 2

        count = ca.shape[1] // self.block
        maps = (each.view(-1, count, self.block**2, count) for each in (pairing, packing))
        patches = torch.cat([each.permute(2, 0, 1, 3) for each in maps])
        contacts = torch.unflatten(patches, 0, (2, -1)).sum(1)
        layout = [
            *(contacts + 1).log(),
            *(2 * scale - 1 for scale in geometry.diffusion(contacts[0] + contacts[1])),
            *geometry.block_layout(ca, present, self.block),
        ]
        local = torch.cat([local, *burial, lopsided], -1)
        return local, touching, patches, torch.stack(layout), contacts[1]

    def _refine(
        self, together: Tensor, touching: Tensor, residues: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Place boundaries within blocks: a residue may side with its contacts or neighbours."""
        vote = torch.tanh(together / 2)
        contacts = touching @ geometry.by_place(vote, self.block)
        before, after = geometry.shift(vote, -3), geometry.shift(vote, 3)
        dissent = [
            2 * (vote - other).abs().mean(-1, keepdim=True) for other in (contacts, before, after)
        ]
        hidden = self.residue_mix(torch.cat([residues, *dissent], -1)).relu()
        heads = self.residue_out(hidden).float()
        keep, by_contacts, by_before, by_after, boundary, unassigned = heads.split(1, -1)
        together = (
            together * (1 + keep / 4)
            + by_contacts * contacts
            + by_before * before
            + by_after * after
        )
        return together, boundary[..., 0] - 5, unassigned[..., 0] - 4
