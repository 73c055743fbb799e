"""Group blocks into domains, by searching for the partition with the best expected IoU."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from foldlens.base.arrays import Floats, Indices, shares
from foldlens.domains.auto.pairs import Pairs

SMALLEST_DOMAIN = 20  # residues
TOUCHING = 0.2  # the nearness of blocks whose centres are 12.5 Å apart
DOUBT = 0.15  # a merge or split that is less likely than this is not worth trying
RELUCTANCE = 0.1  # how much better another domain must suit a block or residue before it moves
# An uncut chain overlaps every true domain but is paired with only one, so its overlaps flatter it.
# With this power, a chain is cut once its parts are likelier apart than together.
UNCUT_POWER = 1.4


def _remembered[Fact](
    find: Callable[[Grouping, Indices], Fact],
) -> Callable[[Grouping, Indices], Fact]:
    """Keep what is found of a domain, since most domains outlast a move."""

    def recall(self: Grouping, members: Indices) -> Fact:
        fact: Fact | None = self._known.get(key := (find, members.tobytes()))
        if fact is None:
            fact = self._known[key] = find(self, members)
        return fact

    return recall


class Grouping:
    """Operations on labellings, which give each block a domain, from 0 up with no gaps."""

    def __init__(self, together: Pairs, sizes: Floats, nearness: Pairs) -> None:
        self._together = together
        self._sizes = sizes
        self._nearness = nearness
        self._expected_size = together @ sizes
        self._known: dict[tuple[object, bytes], Any] = {}

    def merit(self, labels: Indices) -> float:
        """The mean over residues of the expected IoU of their domain here with their true one."""
        merit = sum(map(self.overlap, _domains(labels))) / float(self._sizes.sum())
        return merit if labels.max() else float(merit**UNCUT_POWER)

    def best(self) -> Indices:
        """Climb from a rough first grouping, by one merge or split at a time."""
        labels = self._settle(self._rough())
        while (scrap := self._scrap(labels)) is not None:
            labels = self._absorb(labels, scrap)
        merit = self.merit(labels)
        pending = np.ones(len(labels), bool)
        while pending.any():
            domain = labels[pending.argmax()]
            rival = max(self.neighbours(labels, domain, DOUBT), key=self.merit, default=None)
            if rival is not None and (rival_merit := self.merit(rival)) > merit:
                labels, merit = rival, rival_merit
            else:
                pending[labels == domain] = False
        return labels

    def neighbours(self, labels: Indices, domain: int, doubt: float) -> Iterator[Indices]:
        """Merges and a split of one domain, where the network leaves at least ``doubt``."""
        members = np.flatnonzero(labels == domain)
        links = np.bincount(labels, self.pull(members)) / np.bincount(labels)
        for other in np.flatnonzero(links > doubt).tolist():
            if other != domain:
                yield _merge(labels, min(domain, other), max(domain, other))
        if len(members) >= 8 and self._together[members][:, members].min() < 1 - 2 * doubt:
            split = self._settle(_split(labels, self.weakest_cut(members)[1]))
            if split.max() > labels.max() and self._scrap(split) is None:
                yield split

    def coarser(self, labels: Indices) -> Indices:
        """Merge the two domains that belong together most, or else that touch most."""
        reach = [self.pull(members) + self._touch(members) for members in _domains(labels)]
        links = np.array(reach) @ shares(labels, self._sizes)
        np.fill_diagonal(links, -1)
        first, second = divmod(int(links.argmax()), len(links))
        return _merge(labels, first, second)

    def finer(self, labels: Indices) -> Indices:
        """Split a domain at the weakest cut there is. Some domain must have four blocks."""
        cuts = (self.weakest_cut(members) for members in _domains(labels) if len(members) >= 4)
        split = _split(labels, min(cuts, key=lambda cut: cut[0])[1])
        settled = self._settle(split)
        sound = settled.max() == split.max() and np.bincount(settled).min() >= 4
        return settled if sound else split

    def _rough(self) -> Indices:
        """The block with the largest following takes it, then the next, until none is left."""
        labels = np.full(len(self._sizes), -1)
        for leader in np.argsort(-self._expected_size, kind="stable"):
            if labels[leader] < 0:
                follows = self._together[leader[None]][0] > 0.5
                labels[follows & (labels < 0)] = labels[leader] = labels.max() + 1
        return labels

    def _settle(self, labels: Indices) -> Indices:
        """Move blocks to the domains that suit them."""
        for _ in range(4):
            pulls = np.array([self.pull(members) for members in _domains(labels)])
            drawn = pulls.max(0) > pulls[labels, np.arange(len(labels))] + RELUCTANCE
            if not drawn.any():
                break
            moved = labels.copy()
            moved[drawn] = pulls[:, drawn].argmax(0)
            labels = _without_gaps(moved)
        return labels

    def _scrap(self, labels: Indices) -> Indices | None:
        """The blocks of the smallest domain that cannot stand alone, if there is one."""
        if not labels.max():
            return None
        scraps = (members for members in _domains(labels) if self._is_scrap(members))
        return min(scraps, key=len, default=None)

    @_remembered
    def _is_scrap(self, members: Indices) -> bool:
        """Too small, or a tail such as a lone helix: it touches another domain but not itself."""
        if self._sizes[members].sum() < SMALLEST_DOMAIN:
            return True
        touches = self._nearness[members] > TOUCHING
        within = touches[:, members]
        folded = np.triu(within, 2).sum() >= len(members) / 6
        return not folded and bool(touches.sum() > within.sum())

    def _absorb(self, labels: Indices, members: Indices) -> Indices:
        scrap = int(labels[members[0]])
        links = np.bincount(labels, self.pull(members)) / np.bincount(labels)
        links += np.bincount(labels, self._nearness[members].max(0))
        links[scrap] = -1
        return _merge(labels, int(links.argmax()), scrap)

    @_remembered
    def overlap(self, members: Indices) -> float:
        """A domain's part of the merit, in residues."""
        sizes = self._sizes[members]
        shared = self.pull(members)[members] * (size := sizes.sum())
        return float(shared / (size + self._expected_size[members] - shared + 1e-6) @ sizes)

    @_remembered
    def _touch(self, members: Indices) -> Floats:
        """Each block's mean nearness to these."""
        return self._mean_row(self._nearness, members)

    @_remembered
    def pull(self, members: Indices) -> Floats:
        """Each block's mean chance of being with these."""
        return self._mean_row(self._together, members)

    def _mean_row(self, pairs: Pairs, members: Indices) -> Floats:
        mean: Floats = self._sizes[members] @ pairs[members] / self._sizes[members].sum()
        return mean

    @_remembered
    def weakest_cut(self, members: Indices) -> tuple[float, Indices]:
        """The lowest normalised cut along the Fiedler vector, and the blocks on one side of it."""
        together, near = (each[members][:, members] for each in (self._together, self._nearness))
        graph = (together**3 + 1e-3) * (near + 0.02)
        # Cutting the backbone costs too, so that a forced split does not shred the chain.
        steps = np.arange(len(members) - 1)
        graph[steps, steps + 1] = graph[steps + 1, steps] = 4 * graph[steps, steps + 1]
        degree = graph.sum(1)
        scale = degree**-0.5
        fiedler = np.linalg.eigh(graph * np.outer(scale, scale))[1][:, -2] * scale
        order = np.argsort(fiedler, kind="stable")
        volume = degree[order].cumsum()
        inner = graph[order][:, order].cumsum(0).cumsum(1).diagonal()
        # A power above the usual 1 keeps a forced split from merely shaving off a tail.
        cuts = (volume - inner)[:-1] / (volume * (1 - volume / volume[-1]))[:-1] ** 1.5
        least = min(len(members) // 2, 4)
        taken = least + int(cuts[least - 1 : len(members) - least].argmin())
        return float(cuts[taken - 1]), members[order[:taken]]


def _without_gaps(labels: Indices) -> Indices:
    numbers: Indices = (np.bincount(labels) > 0).cumsum() - 1
    return numbers[labels]


def _domains(labels: Indices) -> Iterator[Indices]:
    order, start = labels.argsort(kind="stable"), 0
    for stop in np.bincount(labels).cumsum().tolist():
        yield order[start:stop]
        start = stop


def _merge(labels: Indices, first: int, second: int) -> Indices:
    return _without_gaps(np.where(labels == second, first, labels))


def _split(labels: Indices, leaving: Indices) -> Indices:
    split = labels.copy()
    split[leaving] = labels.max() + 1
    return split
