"""The pixels of a contact, distance or PAE map, for the rows in view and no finer than needed."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED
from foldlens.export.palette import UNASSIGNED_COLOUR
from foldlens.network.contacts import Network
from foldlens_app.gui.common.colours import blend, ramp, rgb
from foldlens_app.gui.inspect.model.colouring import Colouring
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.domain_map import DomainMap

Pixels = NDArray[np.uint8]

_STEPS = 32


class MapKind(StrEnum):
    CONTACTS = "Contacts"
    DISTANCES = "Distances"
    PAE = "PAE"


# The greens are the AlphaFold database's, and 30 Å is near the top of its scale.
_SCALES = {
    MapKind.DISTANCES: (40, ("#10141a", "#5d6778", "#c3c9d3", "#ffffff")),
    MapKind.PAE: (30, ("#00441b", "#3a9d56", "#b1dfab", "#ffffff")),
}


def contact_pixels(
    network: Network, domains: DomainMap, down: range, across: range, ink: str, paper: str
) -> Pixels:
    """A contact inside a domain has its colour, and one between two domains is in ink."""
    palette = (UNASSIGNED_COLOUR, *domains.colours[:-1])
    shade = domains.domain_of + 1
    tints = rgb((paper, *(blend(colour, paper, 0.13) for colour in palette[1:])))
    rows, columns = shade[_rows(down)], shade[_rows(across)]
    pixels = tints[np.where(rows[:, None] == columns, columns, 0)]
    first, second = np.concatenate([network.edges, network.edges[:, ::-1]]).T
    seen = (down.start <= first) & (first < down.stop)
    seen &= (across.start <= second) & (second < across.stop)
    first, second = first[seen], second[seen]
    colours = np.where(shade[first] == shade[second], shade[first], len(palette))
    colours[np.minimum(shade[first], shade[second]) == UNASSIGNED + 1] = 0
    order = np.argsort(colours)  # where contacts share a pixel, the one between domains wins
    cells = (first[order] - down.start) // down.step, (second[order] - across.start) // across.step
    pixels[cells] = rgb((*palette, ink))[colours[order]]
    return pixels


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
