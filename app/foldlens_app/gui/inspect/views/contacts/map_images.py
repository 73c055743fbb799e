"""The pixels of a contact, distance or PAE map, for the rows in view and no finer than needed."""

from enum import StrEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED
from foldlens.export.palette import UNASSIGNED_COLOUR
from foldlens.network.contacts import Network
from foldlens_app.gui.common import theme
from foldlens_app.gui.common.colours import blend, ramp
from foldlens_app.gui.inspect.model.colouring import Colouring
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.domain_map import DomainMap
from foldlens_app.gui.inspect.model.inspection import Inspection

Pixels = NDArray[np.uint8]
Packed = NDArray[np.uint32]

_STEPS = 32
_MOST_CONTACTS = 150_000
_COARSE = 64  # residues to a pixel


class MapKind(StrEnum):
    CONTACTS = "Contacts"
    DISTANCES = "Distances"
    PAE = "PAE"


# The greens are the AlphaFold database's, and 30 Å is near the top of its scale.
_SCALES = {
    MapKind.DISTANCES: (40, ("#10141a", "#5d6778", "#c3c9d3", "#ffffff")),
    MapKind.PAE: (30, ("#00441b", "#3a9d56", "#b1dfab", "#ffffff")),
}


def pixels(state: Inspection, kind: MapKind, down: range, across: range) -> Pixels | None:
    """None while there is nothing to draw."""
    network, colours = state.contacts.network, theme.colours()
    if state.document is None or not down or not across:
        return None
    if kind is not MapKind.CONTACTS:
        return value_pixels(state.document, kind, down, across)
    if network is None:
        return None
    return contact_pixels(network, state.domain_map, down, across, colours.text, colours.surface)


def contact_pixels(
    network: Network, domains: DomainMap, down: range, across: range, ink: str, paper: str
) -> Pixels:
    """A contact inside a domain has its colour, and one between two domains is in ink."""
    # Where a pixel stands for thousands of pairs, a huge network is thinned out.
    stride = 1 + len(network.edges) // _MOST_CONTACTS * (down.step >= _COARSE)
    tints, layers = painted(network, domains, ink, paper, stride)
    rows, columns = (domains.domain_of[_rows(span)] for span in (down, across))
    pixels = tints[np.where(rows[:, None] == columns, columns, UNASSIGNED)]
    for edges, colours in layers:
        for first, second in (edges, edges[::-1]):
            seen = (down.start <= first) & (first < down.stop)
            seen &= (across.start <= second) & (second < across.stop)
            cells = (first[seen] - down.start) // down.step * len(across)
            cells += (second[seen] - across.start) // across.step
            pixels.reshape(-1)[cells] = colours[seen]
    return pixels.view(np.uint8).reshape(len(down), len(across), 4)[..., :3]


@lru_cache(maxsize=1)
def painted(
    network: Network, domains: DomainMap, ink: str, paper: str, stride: int
) -> tuple[Packed, list[tuple[Indices, Packed]]]:
    """Each domain's tint, and the contacts in layers: in a shared pixel, the last layer wins."""
    edges = network.edges[::stride]
    ends = domains.domain_of[edges]
    between, loose = domains.crossings(edges), (ends == UNASSIGNED).any(axis=1)
    colours = _packed(domains.colours)[np.where(loose, UNASSIGNED, ends[:, 0])]
    colours[between] = _packed((ink,))
    pale = {colour: blend(colour, paper, 0.13) for colour in set(domains.colours)}
    return _packed((*map(pale.__getitem__, domains.colours[:-1]), paper)), [
        (np.ascontiguousarray(edges[layer].T), colours[layer])
        for layer in (loose, ~loose & ~between, between)
    ]


def _packed(colours: tuple[str, ...]) -> Packed:
    return np.frombuffer(bytes.fromhex("".join(f"{each[1:]}ff" for each in colours)), np.uint32)


def value_pixels(document: Document, kind: MapKind, down: range, across: range) -> Pixels:
    rows, columns = _rows(down), _rows(across)
    if kind is MapKind.PAE and document.structure.pae is not None:
        values = document.structure.pae[np.ix_(rows, columns)]
    else:
        values = cdist(document.ca[rows], document.ca[columns])
    most, stops = _SCALES[kind]
    return ramp(stops, _STEPS)[np.clip(values * _STEPS / most, 0, _STEPS - 1).astype(np.intp)]


def key(kind: MapKind, ink: str) -> Colouring:
    nothing = np.empty(0, dtype=np.intp)
    if kind is MapKind.CONTACTS:
        return Colouring((), nothing, key=((ink, "contact between domains"),))
    most, stops = _SCALES[kind]
    title = "Expected error" if kind is MapKind.PAE else "Cα to Cα"
    return Colouring((*stops, UNASSIGNED_COLOUR), nothing, title, ends=("0", f"{most} Å"))


def _rows(span: range) -> Indices:
    return np.arange(span.start, span.stop, span.step)
