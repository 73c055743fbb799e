"""The interfaces of the structure on show, as a network with one node a domain."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.domains.partition import UNASSIGNED
from foldlens_app.gui.inspect.model.documents import ChainWork
from foldlens_app.gui.inspect.model.domain_map import DomainMap

if TYPE_CHECKING:  # SciPy is slow to import
    from foldlens.analysis.interfaces import Interface


@dataclass(frozen=True, eq=False)
class Node:
    """A domain, or a chain's residues that are in none."""

    work: ChainWork
    domain: int
    name: str
    molecule: str
    """Empty if the file has only one chain."""
    colour: str
    sites: Indices


@dataclass(frozen=True, eq=False)
class DomainNetwork:
    domains: DomainMap
    """What it was worked out for."""
    nodes: list[Node]
    interfaces: list[Interface]
    """The largest first."""
    links: Indices
    """For each interface, its two nodes."""
    backbone: Indices
    """Pairs of nodes that follow each other in a chain, and have no interface."""
    points: Floats

    def touching(self, link: int) -> Indices:
        """The sites of an interface's residues, in order."""
        return self._touching[link]

    def link_of(self, selection: Indices) -> int | None:
        """The interface whose residues are just these sites."""
        return self._links_by_sites.get(selection.tobytes())

    def around(self, link: int) -> Indices:
        """Both domains whole, but of residues in no domain only those that touch."""
        ends = (self.nodes[each] for each in self.links[link])
        whole = (each.sites for each in ends if each.domain != UNASSIGNED)
        return np.unique(np.concatenate([self.touching(link), *whole]))

    def name(self, link: int) -> str:
        return " – ".join(self.nodes[each].name for each in self.links[link])

    def molecules(self, link: int) -> str:
        """Such as `Gs alpha – G beta-1`, or one name for both sides."""
        names = (self.nodes[each].molecule or "?" for each in self.links[link])
        return " – ".join(dict.fromkeys(names))

    @cached_property
    def names_molecules(self) -> bool:
        """Whether the file's names tell any of its chains apart."""
        return len({node.molecule for node in self.nodes}) > 1

    @cached_property
    def _touching(self) -> list[Indices]:
        starts = np.array([node.work.sites.start for node in self.nodes], np.intp)[self.links]
        return [
            np.sort(np.concatenate([each.a.rows + first, each.b.rows + second]))
            for each, (first, second) in zip(self.interfaces, starts, strict=True)
        ]

    @cached_property
    def _links_by_sites(self) -> dict[bytes, int]:
        return {sites.tobytes(): link for link, sites in enumerate(self._touching)}
