"""The colours of domains, in every view, script and report."""

import math
from collections.abc import Sequence

import numpy as np

from foldlens.analysis.chain import ChainAnalysis
from foldlens.analysis.copies import first_copies
from foldlens.base.arrays import Floats, Indices
from foldlens.domains.partition import Partition
from foldlens.structure.chain import Chain

# The first starts with Okabe and Ito's seven, which stay distinct under colour blindness. Each
# later colour of a palette is the one furthest in CIELAB from those before it. Black and grey are
# left out: they vanish on a dark page, or mean "no domain".
PALETTES = {
    name: tuple(f"#{each}" for each in colours.split())
    for name, colours in {
        "Colour-blind safe": "0072B2 E69F00 009E73 CC79A7 56B4E9 D55E00 F0E442 9988FF 883333 "
        "77BB44 882288 FFAA88 006666 AADDAA EE5566 555500 00EEEE EECC77",
        "Bright": "4363D8 E6412E 3CB44B FFC400 911EB4 22C3E6 FF8811 FFAAFF 116644 BBEE33 775500 "
        "00DDBB 774477 FFAA88 006699 DDDD88 994444 889900",
        "Muted": "4C72B0 DD8452 55A868 C44E52 AAAAFF CCBB66 884477 00CCDD 665500 EE99DD 006666 "
        "FF99AA 22BBFF 996666",
        "Pastel": "8DB8E0 F5B97F 93D1A0 E8A0B8 AA88CC DDDD88 00AA99 DD8877 22EEFF 999966 EECCFF "
        "00CCFF",
    }.items()
}
DEFAULT_PALETTE = "Colour-blind safe"
DOMAIN_COLOURS = PALETTES[DEFAULT_PALETTE]
UNASSIGNED_COLOUR = "#A6A6A6"
CONTEXT_COLOUR = "#C8CDD2"
"""Other chains, nucleic acids and ligands."""
_RESIDUES_A_COLOUR = 130
# The bands and colours of the AlphaFold database, which readers know by sight.
PLDDT_BANDS = (("#FF7D45", "<50"), ("#FFDB13", "50–70"), ("#65CBF3", "70–90"), ("#0053D6", ">90"))


def domain_colours(
    chains: Sequence[Chain],
    partitions: Sequence[Partition],
    palette: str = DEFAULT_PALETTE,
    firsts: Sequence[int] | None = None,
) -> list[tuple[str, ...]]:
    """For each chain of a structure, a colour for each domain and then UNASSIGNED_COLOUR.

    So `colours[domain]` serves for UNASSIGNED too. A domain's own colour comes first. Copies of a
    chain share theirs. Each other molecule has a run of the palette to suit its length, so that
    an edit to one chain does not recolour the rest. Past its run, or the palette's end, a domain
    takes the colour whose other bearers are furthest away. `firsts` is `first_copies(chains)`.
    """
    choices = PALETTES[palette]
    firsts = first_copies(chains) if firsts is None else firsts
    runs, end = {}, 0
    for first in dict.fromkeys(firsts):
        start, end = end, end + math.ceil(len(chains[first]) / _RESIDUES_A_COLOUR)
        runs[first] = range(start, min(end, len(choices)))
    centres: dict[tuple[int, int], Floats] = {}
    for chain, partition, first in zip(chains, partitions, firsts, strict=True):
        for domain in range(partition.count):
            if (first, domain) not in centres:
                centres[first, domain] = chain.ca[partition.rows(domain)].mean(axis=0)
    keys, places = list(centres), np.array([*centres.values()])
    given = np.array([runs[first][at] if at < len(runs[first]) else -1 for first, at in keys])
    for index in np.flatnonzero(given < 0):
        nearest = np.full(len(choices) + 1, np.inf)  # the last gathers those that have none yet
        np.minimum.at(nearest, given, np.linalg.norm(places - places[index], axis=1))
        given[index] = (np.roll(nearest[:-1], -end).argmax() + end) % len(choices)
    usual = {key: choices[slot] for key, slot in zip(keys, given.tolist(), strict=True)}
    return [
        (*(own or usual[first, at] for at, own in enumerate(partition.colours)), UNASSIGNED_COLOUR)
        for partition, first in zip(partitions, firsts, strict=True)
    ]


def analysis_colours(analyses: Sequence[ChainAnalysis]) -> list[tuple[str, ...]]:
    """`domain_colours` for results that are being exported."""
    chains = [each.chain for each in analyses]
    return domain_colours(chains, [each.split.partition for each in analyses])


def domain_colour(domain: int) -> str:
    """The default palette's colour for a number counted from 0, or for UNASSIGNED."""
    return UNASSIGNED_COLOUR if domain < 0 else DOMAIN_COLOURS[domain % len(DOMAIN_COLOURS)]


def plddt_bands(plddt: Floats) -> Indices:
    """Each value's place in PLDDT_BANDS."""
    return np.digitize(plddt, (50, 70, 90))


def ink_on(colour: str) -> str:
    """Black or white, whichever reads better on a colour."""
    red, green, blue = bytes.fromhex(colour[1:])
    return "#10141a" if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else "#ffffff"
