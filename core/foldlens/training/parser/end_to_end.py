"""From file to class: how often a true domain comes out with its superfamily called."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foldlens.analysis.diagnosis import diagnose
from foldlens.analysis.guide import Guide
from foldlens.analysis.guided_splitter import GuidedSplitter
from foldlens.base.arrays import Indices, overlap
from foldlens.base.tables import read_table
from foldlens.classify.answer import Answer
from foldlens.classify.schemes import SCHEMES
from foldlens.domains.chopping import parse_chopping
from foldlens.domains.partition import Partition
from foldlens.structure.reading import read_structure
from foldlens.training.classifier.scoring import prefixes, protocol
from foldlens.training.hiding import Hiding
from foldlens.training.parser.predicted_measures import MATCHED_IOU, measure, read_models


def analysed(guide: Guide) -> tuple[Partition, list[tuple[Answer, ...]]]:
    """What `foldlens classify` finds, with a guide that hides some of the library."""
    partition = GuidedSplitter(guide).split().partition
    return partition, [finding.answers for finding in diagnose(guide, partition)]


def predicted_figures(corpus: Path, split: str, weights: Path, hiding: Hiding) -> dict[str, Any]:
    """On all of a split's models, and on those with no relative in training or the library."""
    table = read_table(corpus / "predicted.tsv", ("group", "split"))
    taught = {int(row["group"]) for row in table.rows if row["split"] == "train"}
    everything, strangers = [], []
    for model in read_models(corpus, split):
        hidden = hiding.of_model(model.group)
        partition, answers = analysed(Guide(model.chain, weights, hidden=hidden))
        everything.append((model, partition, [each[0] for each in answers]))
        if model.group not in taught:
            true = [*model.small, *(rows for rows, _ in model.ted)]
            hidden = hidden | hiding.relatives(model.chain, true, np.ones_like(hidden))
            partition, answers = analysed(Guide(model.chain, weights, hidden=hidden))
            strangers.append((model, partition, [each[0] for each in answers]))
    return {"all models": measure(everything), "no relative known": measure(strangers)}


def known_superfamily_figures(
    corpus: Path, weights: Path, hiding: Hiding, test_entries: np.ndarray
) -> dict[str, Any]:
    """The classifier's test domains whose superfamily the library holds, cut from their chains."""
    table = read_table(corpus / "chains.tsv", ("file", "split"))
    seen = {row["file"] for row in table.rows if row["split"] == "train"}
    wanted = defaultdict(list)
    for index, scheme in enumerate(SCHEMES):
        queries, known = protocol(corpus, scheme.name)
        for row in queries:
            if (label := prefixes(row["label"])[scheme.superfamily]) in known:
                wanted[row["file"], row["chain"]].append((index, row["chopping"], label))
    called: dict[str, list[bool]] = defaultdict(list)
    for (file, name), truths in wanted.items():
        chain = read_structure(corpus / file, literal=True).chain(name)
        domains = [parse_chopping(chopping, chain).rows(0) for _, chopping, _ in truths]
        hidden = test_entries | hiding.relatives(chain, domains, hiding.predicted)
        partition, answers = analysed(Guide(chain, weights, hidden=hidden))
        for rows, (index, _, label) in zip(domains, truths, strict=True):
            units = _units(partition, {d: each[index] for d, each in enumerate(answers)})
            right = any(
                overlap(rows, unit) >= MATCHED_IOU and f"{code}.".startswith(f"{label}.")
                for unit, code in units
            )
            called[SCHEMES[index].name].append(right)
            if file not in seen:
                called[f"{SCHEMES[index].name}, chains new to the parser"].append(right)
    return {
        name: {"domains": len(flags), "called": round(float(np.mean(flags)), 3)}
        for name, flags in called.items()
    }


def _units(partition: Partition, answers: Mapping[int, Answer]) -> list[tuple[Indices, str]]:
    """The rows that each call is about, with its code."""
    numbers = {partition.name(domain): domain for domain in answers}
    return [
        (
            np.flatnonzero(
                np.isin(partition.domain_of, [domain, *(numbers[n] for n in answer.together_with)])
            ),
            answer.call.code,
        )
        for domain, answer in answers.items()
        if answer.call
    ]
