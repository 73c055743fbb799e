"""The pixels of a contact, distance or PAE map, for the rows in view and no finer than needed."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.network.contacts import Network
from foldlens.structure.chain import Chain
from foldlens_app.gui.inspect.model.colouring import Colouring, blend, by_domain, ramp, rgb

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
    network: Network, partition: Partition, down: range, across: range, ink: str, paper: str
) -> Pixels:
    """A contact inside a domain has its colour, and one between two domains is in ink."""
    palette = by_domain(partition).palette
    shade = partition.domain_of + 1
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


def value_pixels(chain: Chain, kind: MapKind, down: range, across: range) -> Pixels:
    rows, columns = _rows(down), _rows(across)
    if kind is MapKind.PAE and chain.pae is not None:
        values = chain.pae[np.ix_(rows, columns)]
    else:
        values = cdist(chain.ca[rows], chain.ca[columns])
    most, stops = _SCALES[kind]
    return ramp(stops, _STEPS)[np.clip(values * _STEPS / most, 0, _STEPS - 1).astype(np.intp)]


def key(kind: MapKind, ink: str) -> Colouring:
    nothing = np.empty(0, dtype=np.intp)
    if kind is MapKind.CONTACTS:
        return Colouring((), nothing, key=((ink, "contact between domains"),))
    most, stops = _SCALES[kind]
    title = "Expected error" if kind is MapKind.PAE else "Cα to Cα"
    return Colouring(stops, nothing, title, ends=("0", f"{most} Å"))


def _rows(span: range) -> Indices:
    return np.arange(span.start, span.stop, span.step)
