"""Working out which domains touch, in the background, while a view shows it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QObject
from scipy.spatial.transform import Rotation

from foldlens.analysis.interfaces import COLUMNS, Interface, find_interfaces
from foldlens.base.arrays import Indices
from foldlens.base.tables import format_table
from foldlens.domains.partition import UNASSIGNED
from foldlens.network.contacts import Network, touching
from foldlens.structure.reading import Structure
from foldlens_app.gui.common.jobs import Job, Reporter
from foldlens_app.gui.inspect.controllers.network_layout import domain_layout
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.domain_map import DomainMap
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.interfaces import DomainNetwork, Node

_IN_THE_WAY = 20.0  # Å from the line of sight
_MOST_OBSTACLES = 5_000


class InterfaceFinding(QObject):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__(inspection)
        self._state = inspection
        self._touching: dict[Structure, Callable[[], Network]] = {}
        self._asked_for: object = None
        self.job = Job(self)
        self.job.failed.connect(self._take)
        self.job.cancelled.connect(self._note_cancelled)
        inspection.structure_changed.connect(self._forget)

    def find(self) -> None:
        """Bring the model's interfaces up to date with the settled domains, if they are not."""
        document, domains = self._state.document, self._state.domain_map
        if document is None or any(each.awaits_first for each in document.works.values()):
            return
        wanted = (document.structure, [*domains.partitions.values()], domains.colours)
        if wanted == self._asked_for or self._state.partition is not self._state.settled:
            return
        self._asked_for = wanted
        # The atoms that touch stay the same through every edit.
        structure = document.structure
        if structure not in self._touching:
            self._touching = {structure: cache(partial(touching, structure.chains))}
        network = self._touching[structure]

        def work(report: Reporter) -> DomainNetwork:
            found = find_interfaces(structure, [*domains.partitions.values()], network())
            report.check()
            return _as_network(document, domains, found)

        self.job.start(work, self._take)

    def show(self, link: int) -> None:
        """Select an interface's residues, and look at its two domains side by side."""
        state, document = self._state, self._state.document
        if document is None or (network := state.contacts.domain_network) is None:
            return
        ends = [network.nodes[each] for each in network.links[link]]
        shown = max(ends, key=lambda node: (node.domain != UNASSIGNED, node.work is state.work))
        state.choose(shown.domain, shown.work)
        state.select(network.touching(link))
        sites = network.around(link)
        if state.focus is None or not np.array_equal(sites, state.focus):
            state.restyle(camera=_side_on(document, sites, ends[0].sites))
            state.spotlight(sites)

    def table(self) -> str:
        """As `foldlens interfaces` writes it."""
        document, network = self._state.document, self._state.contacts.domain_network
        if document is None or network is None:
            return ""
        order = np.lexsort(network.links.T[::-1])
        rows = (network.interfaces[each].row(document.structure.path) for each in order)
        return format_table(COLUMNS, rows)

    def _take(self, found: DomainNetwork | str) -> None:
        network, failure = (None, found) if isinstance(found, str) else (found, "")
        contacts = replace(self._state.contacts, domain_network=network, domain_failure=failure)
        self._state.set_contacts(contacts)

    def _note_cancelled(self) -> None:
        if self._asked_for is not None:
            self._take("The search for interfaces was cancelled. An edit starts it again.")

    def _forget(self) -> None:
        self._touching, self._asked_for = {}, None
        self.job.cancel()


def _side_on(document: Document, sites: Indices, first: Indices) -> tuple[float, ...]:
    """The turn that puts one side left of the other, with the least of the rest in front."""
    ours = np.isin(sites, first)
    left, right = (document.ca[sites[side]].mean(axis=0) for side in (ours, ~ours))
    across = right - left if np.linalg.norm(right - left) > 0.01 else document.first_view[0]
    level = Rotation.align_vectors([(1, 0, 0)], [across])[0]
    rest = np.delete(document.ca, sites, axis=0) - (left + right) / 2
    rest = rest[:: 1 + len(rest) // _MOST_OBSTACLES]

    def hidden(turn: Rotation) -> float:
        x, y, z = (rest @ turn.as_matrix().T).T
        return float(np.exp(-(x**2 + y**2) / _IN_THE_WAY**2)[z > 0].sum())

    rolls = (Rotation.from_euler("x", angle, degrees=True) * level for angle in range(0, 360, 20))
    return tuple(min(rolls, key=hidden).as_quat().tolist())


def _as_network(document: Document, domains: DomainMap, found: list[Interface]) -> DomainNetwork:
    found = sorted(found, key=lambda each: -each.contacts)
    ends = [[(side.chain.key, side.domain) for side in (each.a, each.b)] for each in found]
    loose: dict[str, list[int]] = {}
    for side in (side for each in found for side in (each.a, each.b) if side.domain == UNASSIGNED):
        loose.setdefault(side.chain.key, []).extend(side.rows.tolist())
    nodes: list[Node] = []
    backbone: set[tuple[int, int]] = set()
    for work, partition in domains.partitions.items():
        key, start = work.chain.key, work.sites.start
        names = {at: domains.name(domains.offsets[work] + at) for at in range(partition.count)}
        if key in loose or (not names and len(domains.partitions) > 1):
            names[UNASSIGNED] = f"{key}:rest" if names else f"Chain {key}"
        in_order = partition.domain_of.copy()
        in_order[loose.get(key, [])] = partition.count  # the rest lies where it touches
        in_order = in_order[in_order != UNASSIGNED] + len(nodes)
        in_order = in_order[np.diff(in_order, prepend=-1) != 0]
        backbone |= {(min(pair), max(pair)) for pair in pairwise(in_order.tolist())}
        molecule = work.chain.molecule if len(domains.partitions) > 1 else ""
        nodes += [
            Node(work, at, name, molecule, domains.palettes[work][at], partition.rows(at) + start)
            for at, name in names.items()
        ]
    places = {(node.work.chain.key, node.domain): place for place, node in enumerate(nodes)}
    links = np.array([[places[end] for end in pair] for pair in ends], np.intp).reshape(-1, 2)
    bonds = np.array(sorted(backbone - {*map(tuple, links.tolist())}), np.intp).reshape(-1, 2)
    centres = np.array([document.ca[node.sites].mean(axis=0) for node in nodes]).reshape(-1, 3)
    points = domain_layout(np.concatenate([links, bonds]), centres @ document.first_view[:2].T)
    return DomainNetwork(domains, nodes, found, links, bonds, points)
