"""Fit the judge on evidence about domains that the network never saw."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from foldlens.classify.builtin.evidence import Evidence, gather
from foldlens.classify.builtin.library import DEPTH, NO_CLASS, LabelledLibrary
from foldlens.classify.schemes import SCHEMES
from foldlens.search.encoder import Encoder
from foldlens.training.classifier.export import export_module
from foldlens.training.classifier.judge import Judge, Opinion, Standardise
from foldlens.training.classifier.queries import UNSAID, Query, hidden_entries

OPINIONS, EPOCHS, BATCH = 4, 8, 48
WEIGHT_DECAY = 0.6
ENTRY_AXES = {"lineages": 3, "matches": 1, "classes": 3, "inferred": 2}


def collect(
    library: LabelledLibrary, encoder: Encoder, queries: Iterable[Query], hidden: NDArray[np.bool_]
) -> dict[str, Tensor]:
    """The queries' evidence, padded to one size, with their truths and weights."""
    numbers = {library.code_and_name(n)[0]: n for n in range(len(library.prototypes))}
    found: list[Evidence] = []
    truths, weights = [], []
    for query in queries:
        unseen = hidden_entries(library.groups, hidden, query)
        found.append(gather(library, encoder.encode(*query.piece), query.plddt, unseen))
        codes = [query.truths.get(scheme.name, [UNSAID] * DEPTH) for scheme in SCHEMES]
        truths.append([[numbers.get(code, -1) for code in line] for line in codes])
        weights.append(query.weight * (np.array(codes) != UNSAID))
    size = max(len(evidence.entries) for evidence in found)

    def padded(evidence: Evidence, name: str) -> np.ndarray:
        values = evidence.inputs()[name]
        missing = size - len(evidence.entries)
        return np.pad(values, [(0, missing * (a == ENTRY_AXES[name])) for a in range(values.ndim)])

    table = {name: np.concatenate([padded(e, name) for e in found]) for name in ENTRY_AXES}
    table |= {"truths": np.array(truths), "weights": np.array(weights, np.float32)}
    return {name: torch.from_numpy(values) for name, values in table.items()}


def surprise(judge: Judge, table: dict[str, Tensor], rows: Tensor) -> Tensor:
    """The weighted negative log probability of the truth, by query, scheme and level."""
    size = int((table["lineages"][rows, :, 0] != NO_CLASS).any(dim=1).sum(dim=-1).max())
    inputs = {name: table[name].narrow(axis, 0, size)[rows] for name, axis in ENTRY_AXES.items()}
    probabilities, none = judge.outcomes(**inputs)
    right = inputs["lineages"] == table["truths"][rows, ..., None]
    likelihood = torch.where(right.any(dim=-1), (probabilities * right).amax(dim=-1), none)
    return -(likelihood + 1e-5).log() * table["weights"][rows]


def fit_judge(table: dict[str, Tensor]) -> Judge:
    torch.manual_seed(0)
    present = table["lineages"] != NO_CLASS
    scalers = (
        Standardise(table["matches"][present[:, :, 0].any(dim=1)]),
        Standardise(table["classes"][present]),
    )
    sizes = present[:, :, 0].any(dim=1).sum(dim=-1)
    opinions = []
    for _ in range(OPINIONS):
        opinion = Opinion(table["matches"].shape[-1], table["classes"].shape[-1])
        judge = Judge(*scalers, [opinion])
        optimiser = torch.optim.AdamW(opinion.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        steps = EPOCHS * -(-len(sizes) // BATCH)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.012, steps, pct_start=0.1)
        for _ in range(EPOCHS):
            batches = torch.split((sizes + 12 * torch.rand(len(sizes))).argsort(), BATCH)
            for index in torch.randperm(len(batches)).tolist():
                torch.autograd.backward(surprise(judge, table, batches[index]).sum() / BATCH)
                torch.nn.utils.clip_grad_norm_(opinion.parameters(), 2.0)
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
        opinions.append(opinion)
    return _recalibrated(Judge(*scalers, opinions), table)


def _recalibrated(judge: Judge, table: dict[str, Tensor]) -> Judge:
    """Undo, for real domains, the timidity that decoys, weight decay and averaging leave."""
    judge.requires_grad_(False)
    optimiser = torch.optim.Adam([judge.sharpness.requires_grad_(), judge.shift.requires_grad_()])
    real = torch.where((table["truths"][:, :, 0] > NO_CLASS).any(dim=1))[0]
    batches = torch.split(real[torch.randperm(len(real))], BATCH) * 2
    for step, rows in enumerate(batches):
        optimiser.param_groups[0]["lr"] = 0.03 * (1 - step / len(batches))
        torch.autograd.backward(surprise(judge, table, rows).sum())
        optimiser.step()
        optimiser.zero_grad()
    return judge


def export_judge(judge: Judge, table: dict[str, Tensor], path: Path) -> None:
    inputs = {name: table[name][:1].numpy() for name in ENTRY_AXES}
    free_axes = {name: [axis] for name, axis in ENTRY_AXES.items()}
    export_module(judge, inputs, free_axes, ["probabilities"], path)
