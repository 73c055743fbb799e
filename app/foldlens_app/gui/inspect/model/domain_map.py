"""The domains of all a structure's chains, numbered straight through."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from foldlens.base.arrays import Indices, Mask
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.export.palette import UNASSIGNED_COLOUR, domain_colours
from foldlens_app.gui.inspect.model.documents import ChainWork, Document


class DomainMap:
    """It never changes: the model makes a new one."""

    def __init__(self, document: Document | None, drafts: Mapping[ChainWork, Partition]) -> None:
        works = list(document.works.values()) if document else []
        self.partitions = {work: drafts.get(work, work.partition) for work in works}
        self.members = [
            (work, domain) for work in works for domain in range(self.partitions[work].count)
        ]
        """For each number, the chain and the domain within it."""
        counts = [each.count for each in self.partitions.values()]
        self.offsets = dict(zip(works, np.cumsum([0, *counts]).tolist(), strict=False))
        """The number of each chain's first domain."""
        self.firsts = dict(zip(works, document.firsts if document else (), strict=True))
        """Copies of one molecule have the same number here."""
        self.palettes: dict[ChainWork, tuple[str, ...]] = {}
        """Each chain's colours, by domain. UNASSIGNED works as an index too."""
        if document is not None:
            chains, palette = document.structure.chains, document.appearance.palette
            found = domain_colours(chains, [*self.partitions.values()], palette, document.firsts)
            self.palettes = dict(zip(works, found, strict=True))
        self.colours = (*(self.palettes[work][at] for work, at in self.members), UNASSIGNED_COLOUR)
        """By number, and then for UNASSIGNED."""

    @property
    def count(self) -> int:
        return len(self.members)

    @cached_property
    def domain_of(self) -> Indices:
        """A number, or UNASSIGNED, for each site."""
        parts = (
            np.where(each.domain_of == UNASSIGNED, UNASSIGNED, each.domain_of + self.offsets[work])
            for work, each in self.partitions.items()
        )
        return np.concatenate([np.empty(0, dtype=np.intp), *parts])

    def name(self, number: int) -> str:
        """Such as `D2`, or in a complex `B:D2`."""
        work, domain = self.members[number]
        chain = work.chain.key if len(self.partitions) > 1 else ""
        return ":".join(filter(None, [chain, self.partitions[work].name(domain)]))

    def sites(self, number: int) -> Indices:
        work, domain = self.members[number]
        return self.partitions[work].rows(domain) + work.sites.start

    def crossings(self, edges: Indices) -> Mask:
        """Which pairs of sites lie in two different domains."""
        first, second = self.domain_of[edges].T
        return np.asarray((first != second) & (first != UNASSIGNED) & (second != UNASSIGNED))
