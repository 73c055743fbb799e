"""Training batches: pairs of related domains, distorted, among look-alikes of similar length."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.training.classifier.corpus import Domain
from foldlens.training.classifier.distortions import distorted

PAIRS = 24  # a batch
LOOK_ALIKES = 4  # pairs that are neighbours in the hierarchy stay together in runs of this many
# The levels that the network learns, as (scheme, depth). SCOPe families are left to the alignment.
LEVELS = (
    ("CATH", 1),
    ("CATH", 2),
    ("CATH", 3),
    ("CATH", 4),
    ("SCOPe", 1),
    ("SCOPe", 2),
    ("SCOPe", 3),
)
FOLD_COLUMNS, SUPERFAMILY_COLUMNS = [2, 5], [3, 6]
UNLABELLED, MIRRORED = -1, 0


@dataclass(frozen=True)
class Batch:
    """Domains 2i and 2i + 1 are a pair."""

    traces: list[Floats]
    letters: list[Indices]
    labels: Indices  # [domains, LEVELS]
    backwards: bool = False

    def reversed(self) -> Batch:
        """Chains run backwards make new folds, related to each other as before."""
        traces = [trace[::-1].copy() for trace in self.traces]
        return Batch(traces, [letters[::-1] for letters in self.letters], self.labels, True)

    @property
    def named(self) -> Indices:
        """The labels to name. Of a reversed chain, only class and architecture still hold."""
        labels = self.labels.copy()
        if self.backwards:
            labels[:, FOLD_COLUMNS + SUPERFAMILY_COLUMNS] = UNLABELLED
        return labels


def class_numbers(domains: Sequence[Domain]) -> Indices:
    """Each domain's class at each of LEVELS, counting from 1."""
    numbers = np.full((len(domains), len(LEVELS)), UNLABELLED)
    for column, (scheme, depth) in enumerate(LEVELS):
        seen: dict[tuple[str, ...], int] = {}
        for row, domain in enumerate(domains):
            if scheme in domain.labels:
                code = tuple(domain.labels[scheme].split(".")[:depth])
                numbers[row, column] = seen.setdefault(code, len(seen) + 1)
    return numbers


class Sampler:
    """An endless stream of batches in which every sequence group counts about equally."""

    def __init__(self, domains: Sequence[Domain], rng: np.random.Generator) -> None:
        self._domains, self._rng = domains, rng
        self.labels = class_numbers(domains)
        self._lengths = np.array([len(domain.rows) for domain in domains])
        groups: dict[tuple[int, int], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for row, domain in enumerate(domains):
            for column in FOLD_COLUMNS + SUPERFAMILY_COLUMNS:
                groups[column, self.labels[row, column]][domain.group].append(row)
        self._groups_in = {key: list(found.values()) for key, found in groups.items()}
        sizes = Counter(domain.group for domain in domains)
        weights = np.array(
            [
                len(self._relatives(row, SUPERFAMILY_COLUMNS)) ** -0.15 / sizes[domain.group]
                for row, domain in enumerate(domains)
            ]
        )
        self._weights = weights / weights.sum()

    def __iter__(self) -> Iterator[Batch]:
        while True:
            anchors = self._rng.choice(len(self._domains), PAIRS * 40, p=self._weights).tolist()
            anchors.sort(key=lambda row: (self._place(row), self._lengths[row]))
            runs = np.array([(row, self._partner(row)) for row in anchors])
            runs = runs.reshape(-1, 2 * LOOK_ALIKES)
            runs = runs[np.argsort(self._lengths[runs].mean(axis=1))]
            for rows in self._rng.permutation(runs.reshape(-1, 2 * PAIRS)):
                yield self._batch(rows)

    def _place(self, row: int) -> tuple[str, list[str]]:
        scheme, label = min(self._domains[row].labels.items())
        return scheme, label.split(".")[: 3 if scheme == "CATH" else 2]

    def _relatives(self, row: int, columns: list[int]) -> list[list[int]]:
        column = next(c for c in columns if self.labels[row, c] != UNLABELLED)
        return self._groups_in[column, self.labels[row, column]]

    def _partner(self, row: int) -> int:
        """A remote relative: of the superfamily if it has one, otherwise mostly of the fold."""
        relatives, draws = self._relatives(row, SUPERFAMILY_COLUMNS), 2
        if self._rng.random() < (0.1 if len(relatives) > 1 else 0.6):
            relatives, draws = self._relatives(row, FOLD_COLUMNS), 4
        groups = [relatives[i] for i in self._rng.integers(len(relatives), size=draws)]
        drawn: list[int] = [group[self._rng.integers(len(group))] for group in groups]
        own = self._domains[row].group
        return min(
            drawn,
            key=lambda i: (
                self._domains[i].group == own,
                abs(self._lengths[i] - self._lengths[row]),
            ),
        )

    def _batch(self, rows: Indices) -> Batch:
        samples = [distorted(self._domains[row], self._rng) for row in rows]
        traces, labels = [trace for trace, _ in samples], self.labels[rows]
        if (
            self._rng.random() < 0.25
        ):  # mirror images get a class of their own, far from the library
            first = 2 * self._rng.integers(PAIRS)
            traces[first], traces[first + 1] = -traces[first], -traces[first + 1]
            labels[first : first + 2] = MIRRORED
        return Batch(traces, [letters for _, letters in samples], labels)
