"""The chains that the chooser learns from, most with their own groups hidden from the library."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from foldlens.analysis.guide import Guide
from foldlens.classify.builtin.classifier import builtin_classifier
from foldlens.domains.partition import Partition
from foldlens.training.hiding import Hiding
from foldlens.training.parser.corpus import Labelled, group_of, read_labelled
from foldlens.training.parser.fit_chooser import Lesson, lessons
from foldlens.training.parser.predicted import read_predicted

FAMILIAR_CHAINS, CLOSE_CHAINS, MODELS, WALKS = 300, 350, 420, 60
LONGEST_MODEL = 1500


def chooser_lessons(corpus: Path, twin: Path, weights: Path) -> Iterator[Lesson]:
    """Crystals that are new to the twin and some that are not, predictions, and random walks."""
    random, hiding = np.random.default_rng(0), Hiding(builtin_classifier())
    table = corpus / "chains.tsv"
    familiar = [each for each in read_labelled(table, "chopping", "train") if each.truth.count > 1]
    for chain in read_labelled(table, "chopping", "val") + _some(familiar, FAMILIAR_CHAINS, random):
        hidden = hiding.of_crystal(chain.row["file"], chain.row["chain"])
        yield from lessons(Guide(chain.chain(), twin, hidden=hidden), chain, random)
    models = [each for each in read_predicted(corpus, "train") if len(each.ca) <= LONGEST_MODEL]
    for model in _some([each for each in models if each.truth.count], MODELS, random):
        hidden = hiding.of_model(int(model.row["group"]))
        yield from lessons(Guide(model.chain(), weights, hidden=hidden), model, random)
    yield from _close_to_the_library(familiar, weights)
    for host in _some(familiar, WALKS, random):
        ca = compact_walk(int(random.integers(40, 300)), random)
        sequence = "".join(random.choice(list(host.sequence), len(ca)))
        nothing = Partition.unassigned(len(ca))
        walk = Labelled(host.row, ca, sequence, None, nothing)
        plddt = np.full(len(ca), 90.0) if random.random() < 0.3 else None
        yield from lessons(Guide(replace(walk.chain(), plddt=plddt), weights), walk, random)


def _close_to_the_library(chains: Sequence[Labelled], weights: Path) -> Iterator[Lesson]:
    """Many a chain that people open is all but in the library: these are, but for some noise."""
    random = np.random.default_rng(1)
    for chain in _some(chains, CLOSE_CHAINS, random):
        shaken = chain._replace(ca=random.normal(chain.ca, random.uniform(0, 0.4)))
        yield from lessons(Guide(shaken.chain(), weights), shaken, random)


def _some(chains: Sequence[Labelled], count: int, random: np.random.Generator) -> list[Labelled]:
    distinct = list({group_of(chain.row): chain for chain in chains}.values())
    return [distinct[index] for index in random.permutation(len(distinct))[:count]]


def compact_walk(length: int, random: np.random.Generator) -> np.ndarray:
    """A self-avoiding walk about as dense as a protein, with no helix or strand."""
    radius, points = 3.2 * length ** (1 / 3), np.zeros((length, 3))
    for row in range(1, length):
        steps = random.normal(size=(30, 3))
        tries = points[row - 1] + 3.8 * steps / np.linalg.norm(steps, axis=1, keepdims=True)
        room = np.linalg.norm(tries[:, None] - points[: row - 1], axis=2).min(1, initial=5)
        outside = np.maximum(np.linalg.norm(tries, axis=1) - radius, 0)
        points[row] = tries[np.argmax(room - outside / 2)]
    return points
