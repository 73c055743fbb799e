"""Measure a classifier on the test split, with every test domain hidden from its library."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from foldlens.classify.answer import CATH, SCOPE, Answer
from foldlens.classify.builtin.classifier import TRUSTED, BuiltinClassifier
from foldlens.classify.schemes import SCHEMES
from foldlens.structure.chain import Chain
from foldlens.training.classifier.corpus import Domain, lineage, read_names
from foldlens.training.classifier.queries import decoy_queries, hidden_entries
from foldlens.training.classifier.scoring import (
    accuracies,
    calibration_error,
    prefixes,
    protocol,
)
from foldlens.training.hiding import Hiding

Figures = dict[str, Any]
CONFUSIONS = {"CATH class": (CATH, 0), "CATH architecture": (CATH, 1), "SCOPe class": (SCOPE, 0)}


def _guesses(answer: Answer) -> list[str]:
    return [level.classes[0].code if level.classes else "" for level in answer.levels]


def _confidence(answer: Answer, level: int) -> float:
    return next((top.probability for top in answer.levels[level].classes), 0.0)


def _call_depth(answer: Answer) -> int:
    return answer.call.code.count(".") + 1 if answer.call else 0


def _share(flags: Sequence[bool]) -> float | None:
    return round(float(np.mean(flags)), 3) if flags else None


def summary(
    scheme: str, labels: Sequence[str], answers: Sequence[Answer], known: set[str]
) -> Figures:
    """Accuracy and calibration at each level, and how right and how deep the calls are."""
    record = SCHEMES[BuiltinClassifier.schemes.index(scheme)]
    names, guesses = record.levels, [_guesses(answer) for answer in answers]
    levels = {}
    for level, (count, accuracy) in enumerate(accuracies(labels, guesses, known)):
        right = [
            g[level] == prefixes(label)[level] for g, label in zip(guesses, labels, strict=True)
        ]
        error = calibration_error([_confidence(answer, level) for answer in answers], right)
        levels[names[level]] = {
            "queries": count,
            "accuracy": round(accuracy, 3),
            "calibration_error": round(error, 3),
        }
    pairs = list(zip(labels, answers, strict=True))
    depths = Counter(_call_depth(answer) for answer in answers)
    superfamily = record.superfamily
    novel = [answer for label, answer in pairs if prefixes(label)[superfamily] not in known]
    return {
        "domains": len(labels),
        "levels": levels,
        "calls_right": _share([a.call.code in prefixes(label) for label, a in pairs if a.call]),
        "call_depth": {
            name: round(depths[depth] / len(labels), 3)
            for depth, name in enumerate(("None", *names))
        },
        "new_superfamilies": len(novel),
        "new_superfamilies_stopping_above": _share([_call_depth(a) <= superfamily for a in novel]),
    }


class Evaluation:
    """`domains` are the library's entries, in order."""

    def __init__(
        self, classifier: BuiltinClassifier, corpus: Path, domains: Sequence[Domain]
    ) -> None:
        self._classifier, self._corpus, self._domains = classifier, corpus, domains
        self._hidden = np.array([domain.split == "test" for domain in domains])
        self._queries, self._known = {}, {}
        for scheme in classifier.schemes:
            rows, self._known[scheme] = protocol(corpus, scheme)
            by_id = {d.identifiers[scheme]: d for d in domains if scheme in d.labels}
            self._queries[scheme] = [by_id[row["id"]] for row in rows]
        hiding, self._unseen = Hiding(classifier), {}
        for domain in {each for queries in self._queries.values() for each in queries}:
            chain = Chain.from_trace(domain.chain_ca, domain.chain_sequence)
            related = hiding.relatives(chain, [domain.rows], hiding.predicted)
            self._unseen[domain] = np.flatnonzero(related)
        self._answers = {
            scheme: [self._ask(scheme, domain) for domain in queries]
            for scheme, queries in self._queries.items()
        }

    def _ask(self, scheme: str, domain: Domain, blind: bool = False) -> Answer:
        """With its predicted relatives hidden too, and if `blind` as poly-alanine."""
        trace, sequence = domain.piece(domain.cuts[scheme])
        hidden = self._hidden.copy()
        hidden[self._unseen[domain]] = True
        chain = Chain.from_trace(trace, "A" * len(trace) if blind else sequence)
        return self._classifier.classify(chain, hidden)[self._classifier.schemes.index(scheme)]

    def _labels(self, scheme: str) -> list[str]:
        return [domain.labels[scheme] for domain in self._queries[scheme]]

    def figures(self) -> Figures:
        found: Figures = {}
        for scheme, queries in self._queries.items():
            labels, known = self._labels(scheme), self._known[scheme]
            found[scheme] = summary(scheme, labels, self._answers[scheme], known)
            blind = [self._ask(scheme, domain, blind=True) for domain in queries]
            found[f"{scheme}, dummy sequence"] = summary(scheme, labels, blind, known)
        labels = self._labels(SCOPE)
        real = [index for index, label in enumerate(labels) if lineage(label)[-1] == label]
        guesses = [_guesses(self._answers[SCOPE][index]) for index in real]
        count, accuracy = accuracies([labels[i] for i in real], guesses, self._known[SCOPE])[-1]
        found[SCOPE]["families_but_.0"] = {"queries": count, "accuracy": round(accuracy, 3)}
        return found | {"decoys": self._decoys()}

    def _decoys(self) -> Figures:
        """How often a decoy gets a superfamily called, with its source hidden and without."""
        groups, found = self._classifier.library.groups, {}
        for name, hide in (("source hidden", True), ("source in the library", False)):
            called = defaultdict(list)
            for query in decoy_queries(self._domains, "test", hide, np.random.default_rng(1)):
                hidden = hidden_entries(groups, self._hidden & hide, query)
                answers = self._classifier.classify(query.chain, hidden)
                for answer, scheme in zip(answers, SCHEMES, strict=True):
                    if answer.scheme in query.truths:
                        called[query.kind].append(
                            _confidence(answer, scheme.superfamily) >= TRUSTED
                        )
            found[name] = {
                kind: {"answers": len(flags), "superfamily_called": _share(flags)}
                for kind, flags in called.items()
            }
        return found

    def confusion(self) -> Figures:
        """Rows are the true classes, columns the likeliest."""
        names, found = read_names(self._corpus), {}
        for title, (scheme, level) in CONFUSIONS.items():
            truths = [prefixes(label)[level] for label in self._labels(scheme)]
            guesses = [_guesses(answer)[level] for answer in self._answers[scheme]]
            counts = Counter(zip(truths, guesses, strict=True))
            codes = sorted({*truths, *guesses}, key=lambda c: [p.zfill(4) for p in c.split(".")])
            found[title] = {
                "labels": codes,
                "names": [names.get(code, "") for code in codes],
                "counts": [[counts[truth, guess] for guess in codes] for truth in codes],
            }
        return found
