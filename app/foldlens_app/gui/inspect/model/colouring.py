"""A colour for each residue, by one scheme or another, and the key to go with it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from foldlens.base.arrays import Floats, Indices, Mask
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.export.palette import UNASSIGNED_COLOUR, domain_colour


class Scheme(StrEnum):
    DOMAIN = "Domain"
    CONFIDENCE = "Split confidence"
    PLDDT = "pLDDT"
    B_FACTOR = "B-factor"
    SECONDARY = "Secondary structure"
    DIFFERENCE = "Reference"
    DEGREE = "Degree"
    BETWEENNESS = "Betweenness"
    CLOSENESS = "Closeness"


MEASURES = (Scheme.DEGREE, Scheme.BETWEENNESS, Scheme.CLOSENESS)
SECONDARY_COLOURS = {"H": "#B5578F", "E": "#E0A816", "C": UNASSIGNED_COLOUR}
DIFFERENCE_COLOUR = "#D55E00"
# The bands and colours of the AlphaFold database, which readers know by sight.
PLDDT_BANDS = (("#FF7D45", "<50"), ("#FFDB13", "50–70"), ("#65CBF3", "70–90"), ("#0053D6", ">90"))
CONFIDENT_PLDDT = 70
_PLDDT_EDGES = (50, CONFIDENT_PLDDT, 90)
_VIRIDIS = ("#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725")
_RAMP_STEPS = 32


@dataclass(frozen=True, eq=False)
class Colouring:
    palette: tuple[str, ...]
    index: Indices
    """Into the palette, for each row."""
    title: str = ""
    key: tuple[tuple[str, str], ...] = ()
    """Colours and what they stand for."""
    ends: tuple[str, str] | None = None
    """For a continuous scale, what the palette's first and last colours stand for."""


def by_domain(partition: Partition) -> Colouring:
    key = [(domain_colour(each), partition.name(each)) for each in range(partition.count)]
    palette = (UNASSIGNED_COLOUR, *(colour for colour, _ in key))
    if (partition.domain_of == UNASSIGNED).any():
        key.append((UNASSIGNED_COLOUR, "no domain"))
    return Colouring(palette, partition.domain_of + 1, key=tuple(key))


def by_plddt(plddt: Floats) -> Colouring:
    palette = tuple(colour for colour, _ in PLDDT_BANDS)
    return Colouring(palette, np.digitize(plddt, _PLDDT_EDGES), "pLDDT", PLDDT_BANDS[::-1])


def by_secondary(kinds: NDArray[np.str_]) -> Colouring:
    palette = tuple(SECONDARY_COLOURS.values())
    index = np.select([kinds == "H", kinds == "E"], [0, 1], 2)
    return Colouring(
        palette, index, key=tuple(zip(palette, ("helix", "strand", "loop"), strict=True))
    )


def by_difference(differs: Mask) -> Colouring:
    key = ((UNASSIGNED_COLOUR, "as in the reference"), (DIFFERENCE_COLOUR, "differs"))
    return Colouring((UNASSIGNED_COLOUR, DIFFERENCE_COLOUR), differs.astype(np.intp), key=key)


def by_value(values: Floats, title: str, span: tuple[float, float] | None = None) -> Colouring:
    low, high = span or (float(values.min()), float(values.max()))
    shares = np.clip((values - low) / (high - low or 1), 0, 1)
    palette = tuple(f"#{r:02x}{g:02x}{b:02x}" for r, g, b in ramp(_VIRIDIS, _RAMP_STEPS).tolist())
    index = np.rint(shares * (_RAMP_STEPS - 1)).astype(np.intp)
    return Colouring(palette, index, title, ends=(f"{low:.3g}", f"{high:.3g}"))


def rgb(colours: tuple[str, ...]) -> NDArray[np.uint8]:
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], dtype=np.uint8)


def ramp(stops: tuple[str, ...], steps: int) -> NDArray[np.uint8]:
    """Colours at even steps along evenly spaced stops."""
    places, known = np.linspace(0, len(stops) - 1, steps), np.arange(len(stops))
    channels = [np.interp(places, known, channel) for channel in rgb(stops).T]
    return np.asarray(np.rint(np.column_stack(channels)), dtype=np.uint8)


def blend(colour: str, background: str, share: float) -> str:
    """`share` of a colour, and the rest background."""
    mixed = np.rint([share, 1 - share] @ rgb((colour, background))).astype(np.uint8)
    return f"#{mixed.tobytes().hex()}"
