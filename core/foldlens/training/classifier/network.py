"""The network: one embedding for a domain, and one descriptor for each four-residue window."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from foldlens.search.encoder import DESCRIPTOR, EMBEDDING
from foldlens.search.geometry import (
    BLOCK,
    DISTANCE_FEATURE,
    EDGE_FEATURES,
    LOCAL_FEATURES,
    PAIR_FEATURES,
    UNKNOWN,
)

RESIDUE_WIDTH, EDGE_WIDTH, LETTER_WIDTH = 64, 48, 16
WIDTH, PAIR_WIDTH, HEADS, HEAD_WIDTH, LAYERS = 192, 32, 4, 32, 5


def _project_leading(layer: nn.Linear, features: Tensor) -> Tensor:
    """Apply a layer to features that are stored feature first."""
    projected: Tensor = layer(features.flatten(1).T)
    return projected.reshape(*features.shape[1:], -1)


class ResidueEncoder(nn.Module):
    """Backbone shape, spatial neighbours and amino acid of each residue."""

    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Linear(LOCAL_FEATURES, RESIDUE_WIDTH)
        self.centre = nn.Linear(RESIDUE_WIDTH, EDGE_WIDTH, bias=False)
        self.edge = nn.Linear(EDGE_FEATURES, EDGE_WIDTH, bias=False)
        self.mix = nn.Sequential(
            nn.Linear(RESIDUE_WIDTH + EDGE_WIDTH + LETTER_WIDTH, 2 * RESIDUE_WIDTH),
            nn.ReLU(),
            nn.Linear(2 * RESIDUE_WIDTH, RESIDUE_WIDTH),
            nn.LayerNorm(RESIDUE_WIDTH),
        )

    def forward(self, letters: Tensor, local: Tensor, edges: Tensor, weights: Tensor) -> Tensor:
        shape = self.local(local).relu()
        messages = _project_leading(self.edge, edges) + self.centre(shape)[:, :, None]
        surroundings = (messages.relu_() * (weights / 3).to(shape.dtype)[..., None]).sum(dim=2)
        mixed: Tensor = self.mix(torch.cat([shape, surroundings, letters / 2], dim=-1))
        return mixed


class GeometricLayer(nn.Module):
    """A transformer layer whose attention is steered by, and reads, the blocks' relative pose."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.query_key_value = nn.Linear(WIDTH, 3 * HEADS * HEAD_WIDTH, bias=False)
        self.out = nn.Linear(HEADS * (HEAD_WIDTH + PAIR_WIDTH), WIDTH, bias=False)
        self.feed = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, 2 * WIDTH, bias=False),
            nn.ReLU(),
            nn.Linear(2 * WIDTH, WIDTH, bias=False),
        )

    def forward(self, tokens: Tensor, pairs: Tensor, bias: Tensor) -> Tensor:
        split = self.query_key_value(self.norm(tokens))
        split = split.reshape(*tokens.shape[:2], 3, HEADS, HEAD_WIDTH)
        query, key, value = split.permute(2, 3, 0, 1, 4).contiguous()
        attention = (query @ key.transpose(2, 3) * HEAD_WIDTH**-0.5 + bias).softmax(dim=-1)
        read = [(attention @ value).permute(1, 2, 0, 3), attention.permute(1, 2, 0, 3) @ pairs]
        tokens = tokens + self.out(torch.cat(read, dim=-1).flatten(2))
        updated: Tensor = tokens + self.feed(tokens)
        return updated


class Network(nn.Module):
    """Takes `geometry.network_inputs`; both outputs have unit length."""

    def __init__(self) -> None:
        super().__init__()
        self.letters = nn.Embedding(UNKNOWN + 1, LETTER_WIDTH)
        self.residues = ResidueEncoder()
        self.gather = nn.Linear(BLOCK * RESIDUE_WIDTH, WIDTH)
        self.pair = nn.Linear(PAIR_FEATURES, PAIR_WIDTH)
        self.pair_bias = nn.Linear(PAIR_WIDTH, LAYERS * HEADS, bias=False)
        self.layers = nn.ModuleList(GeometricLayer() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(WIDTH)
        self.before_pooling = nn.Linear(WIDTH, 2 * WIDTH)
        self.embed = nn.Sequential(nn.LayerNorm(2 * WIDTH), nn.Linear(2 * WIDTH, EMBEDDING))
        self.scatter = nn.Linear(WIDTH, BLOCK * RESIDUE_WIDTH)
        self.describe = nn.Sequential(
            nn.Linear(BLOCK * (RESIDUE_WIDTH + LETTER_WIDTH), WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, DESCRIPTOR),
        )

    def forward(
        self,
        letters: Tensor,
        local: Tensor,
        edges: Tensor,
        edge_weights: Tensor,
        pairs: Tensor,
        present: Tensor,
    ) -> tuple[Tensor, Tensor]:
        pair_states = _project_leading(self.pair, pairs).relu()
        precision = pair_states.dtype  # mixing precisions costs a quarter of the training speed
        letters = self.letters(letters).to(precision)
        residues = self.residues(letters, local, edges, edge_weights)
        tokens = self.gather(residues.reshape(*present.shape, -1))
        closeness = 1e4 * (present[:, None] - 1) - pairs[DISTANCE_FEATURE]  # attention starts local
        biases = (3 * self.pair_bias.weight) @ pair_states.flatten(0, 2).T
        biases = biases.reshape(LAYERS, HEADS, *closeness.shape) + closeness.to(precision)
        for layer, bias in zip(self.layers, biases, strict=True):
            tokens = layer(tokens, pair_states, bias)
        tokens = self.norm(tokens)

        weights = (present / present.sum(dim=1, keepdim=True)).to(precision)
        pooled = (self.before_pooling(tokens).relu() * weights[..., None]).sum(dim=1)
        embedding = self.embed(functional.dropout(pooled, 0.1, self.training))

        residues = residues + self.scatter(tokens).reshape(residues.shape)
        residues = torch.cat([residues, letters], dim=-1)
        count = residues.shape[1] - BLOCK + 1
        windows = torch.cat([residues[:, i : i + count] for i in range(BLOCK)], dim=-1)
        return (
            functional.normalize(embedding.float(), dim=-1),
            functional.normalize(self.describe(windows).float(), dim=-1),
        )
