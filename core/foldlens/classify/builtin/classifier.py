"""From a domain to its CATH and SCOPe answers."""

import threading
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats
from foldlens.base.onnx import network
from foldlens.classify.answer import Answer, ClassProbability, Level, Neighbour
from foldlens.classify.builtin.comparison import SCORE
from foldlens.classify.builtin.evidence import Evidence, gather
from foldlens.classify.builtin.library import (
    LEVEL_NAMES,
    NO_CLASS,
    SCHEMES,
    SUPERFAMILY_LEVELS,
    Library,
)
from foldlens.search.encoder import FOLDER, MAX_RESIDUES, Encoder
from foldlens.structure.chain import Chain

JUDGE_FILE = "judge.onnx"
TRUSTED = 0.9  # the probability that a call needs
MIN_RESIDUES = 15  # the shortest known domain has 20
RANKED_CLASSES = 5
NEIGHBOURS, NEIGHBOURS_A_CLASS = 10, 3

_loading = threading.Lock()


class BuiltinClassifier:
    """Safe to call from several threads."""

    def __init__(self, folder: Path) -> None:
        self.library = Library.load(folder)
        self._encoder = Encoder(folder)
        self._judge = network(folder.absolute() / JUDGE_FILE)

    def classify(
        self, domain: Chain, hidden: NDArray[np.bool_] | None = None
    ) -> tuple[Answer, ...]:
        """A CATH and a SCOPe answer. `hidden` marks library entries that a test may not use."""
        if not MIN_RESIDUES <= len(domain) <= MAX_RESIDUES:
            return tuple(
                Answer(scheme, tuple(Level(name, (), 1.0) for name in names), None, None)
                for scheme, names in LEVEL_NAMES.items()
            )
        evidence = gather(self.library, self._encoder.encode(domain.ca, domain.sequence), hidden)
        probabilities = self._judge.run(None, evidence.inputs())[0][0]
        return tuple(self._answer(i, evidence, probabilities[i]) for i in range(len(SCHEMES)))

    def _answer(self, scheme: int, evidence: Evidence, probabilities: Floats) -> Answer:
        # Exactly, and not just to rounding error: no child above its parent, nothing above 1.
        probabilities = np.minimum.accumulate(np.minimum(probabilities, 1))
        names = LEVEL_NAMES[SCHEMES[scheme]]
        levels = tuple(map(self._level, names, evidence.lineages[scheme], probabilities))
        leaders = [level.classes[0] for level in levels if level.classes]
        return Answer(
            scheme=SCHEMES[scheme],
            levels=levels,
            call=next((top for top in reversed(leaders) if top.probability >= TRUSTED), None),
            best=levels[-1].classes[0] if levels[-1].classes else None,
            neighbours=self._neighbours(scheme, evidence),
        )

    def _level(self, name: str, classes: NDArray[np.int64], probabilities: Floats) -> Level:
        known = dict(zip(classes.tolist(), probabilities.tolist(), strict=True))
        known.pop(NO_CLASS, None)
        ranked = sorted(known, key=known.__getitem__, reverse=True)[:RANKED_CLASSES]
        return Level(
            name,
            tuple(ClassProbability(*self.library.code_and_name(c), known[c]) for c in ranked),
            unknown=max(1 - sum(known.values()), 0.0),
        )

    def _neighbours(self, scheme: int, evidence: Evidence) -> tuple[Neighbour, ...]:
        """The best-aligned domains, each superfamily's together."""
        scores = evidence.matches[:, SCORE]
        labelled = np.flatnonzero(evidence.inferred[scheme] == 0)
        grouped: dict[int, list[Neighbour]] = {}
        for row in labelled[np.argsort(-scores[labelled])].tolist():
            lineage = evidence.lineages[scheme, :, row].tolist()
            members = grouped.setdefault(lineage[SUPERFAMILY_LEVELS[scheme]], [])
            if len(members) < NEIGHBOURS_A_CLASS:
                identifier = self.library.identifiers[scheme, evidence.entries[row]].decode()
                code, name = self.library.code_and_name(lineage[-1] or lineage[-2])
                members.append(Neighbour(identifier, code, name, min(float(scores[row]), 1.0)))
                if sum(map(len, grouped.values())) == NEIGHBOURS:
                    break
        return tuple(neighbour for members in grouped.values() for neighbour in members)


def builtin_classifier() -> BuiltinClassifier:
    """The shipped classifier, loaded once a process."""
    with _loading:
        return _shipped()


@cache
def _shipped() -> BuiltinClassifier:
    return BuiltinClassifier(FOLDER)
