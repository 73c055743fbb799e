"""From a predicted model to its named domains, measured against TED and ECOD."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foldlens.base.arrays import Indices, overlap
from foldlens.base.tables import read_table
from foldlens.classify.answer import Answer
from foldlens.domains.auto.tidying import touching_parts
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.domains.scoring import CORRECT_IOU, score, summarise
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import CONFIDENT_PLDDT
from foldlens.structure.reading import read_structure
from foldlens.training.classifier.scoring import calibration_error, prefixes

MATCHED_IOU = 0.7
SMALL = 60


@dataclass(frozen=True, eq=False)
class PredictedModel:
    file: str
    chain: Chain
    group: int
    whole: Partition | None
    """TED's whole chopping, where the corpus has it."""
    ted: list[tuple[Indices, str]]
    """TED's domains that have a superfamily, each with its code."""
    small: list[Indices]
    """ECOD's small, confidently predicted domains."""


def read_models(corpus: Path, split: str) -> list[PredictedModel]:
    listed = defaultdict(list)
    for row in read_table(corpus / "predicted-domains.tsv", ("file", "chopping", "source")).rows:
        listed[row["file"]].append(row)
    models = []
    for row in read_table(corpus / "predicted.tsv", ("file", "ted", "group", "split")).rows:
        if row["split"] == split:
            chain, ted, small = read_structure(corpus / row["file"], literal=True).chain(), [], []
            for each in listed[row["file"]]:
                rows = parse_chopping(each["chopping"], chain).rows(0)
                if each["source"] == "ted":
                    ted.append((rows, each["label"]))
                elif int(each["residues"]) <= SMALL and float(each["plddt"]) >= CONFIDENT_PLDDT:
                    small.append(rows)
            whole = parse_chopping(row["ted"], chain) if row["ted"] else None
            models.append(PredictedModel(row["file"], chain, int(row["group"]), whole, ted, small))
    return models


def measure(
    results: Iterable[tuple[PredictedModel, Partition, Sequence[Answer]]],
) -> dict[str, float]:
    """The figures for models, each with our domains and their CATH answers."""
    found: dict[str, list[float]] = defaultdict(list)
    scores, stated, right = [], [], []
    for model, partition, answers in results:
        ours = [partition.rows(domain) for domain in range(partition.count)]
        if model.whole is not None:
            scores.append(score(model.whole, partition))
        parts = (touching_parts(rows, model.chain.ca) for rows in ours)
        found["models with a distant segment"].append(any(len(each) > 1 for each in parts))
        for rows in model.small:
            found["small domains found"].append(_best(rows, ours)[0] >= MATCHED_IOU)
        for rows, label in model.ted:
            iou, domain = _best(rows, ours)
            found["TED domains found"].append(iou >= CORRECT_IOU)
            answer = answers[domain] if iou >= MATCHED_IOU else None
            call = answer.call if answer else None
            found["TED domains named"].append(call is not None and call.code == label)
            if call:
                found["calls right"].append(call.code in prefixes(label))
            if answer and answer.best:
                stated.append(answer.best.probability)
                right.append(answer.best.code == label)
    figures = {name: float(np.mean(values)) for name, values in found.items()}
    if balanced := summarise(scores).get("balanced"):
        figures["TED IoU"] = balanced.mean
    if stated:
        figures["calibration error"] = calibration_error(stated, right)
    counts = {name: len(found[f"{name} found"]) for name in ("small domains", "TED domains")}
    return {name: round(value, 3) for name, value in figures.items()} | counts


def _best(rows: Indices, domains: Sequence[Indices]) -> tuple[float, int]:
    """The highest IoU with one of `domains`, and which that is."""
    return max(((overlap(rows, each), i) for i, each in enumerate(domains)), default=(0.0, 0))
