"""A colour for each site, by one property or another, and the key to go with it."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from foldlens.base.arrays import Floats, Indices
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.domains.transfer import in_terms_of
from foldlens.export.palette import (
    PALETTES,
    PLDDT_BANDS,
    UNASSIGNED_COLOUR,
    domain_colours,
    plddt_bands,
)
from foldlens.structure.confidence import BColumn
from foldlens_app.gui.common.colours import ramp
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.answer_wording import class_name, words_for
from foldlens_app.gui.inspect.model.documents import ChainWork, Document
from foldlens_app.gui.inspect.model.domain_map import DomainMap
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.overlay import Match


class ColourBy(StrEnum):
    DOMAIN = "Domain"
    CHAIN = "Chain"
    CLASS = "Class"
    CONFIDENCE = "Split confidence"
    PLDDT = "pLDDT"
    B_FACTOR = "B-factor"
    SECONDARY = "Secondary structure"
    DIFFERENCE = "Reference"
    DEVIATION = "Deviation"
    DEGREE = "Degree"
    BETWEENNESS = "Betweenness"
    CLOSENESS = "Closeness"


MEASURES = (ColourBy.DEGREE, ColourBy.BETWEENNESS, ColourBy.CLOSENESS)
DIFFERENCE_COLOUR = "#D55E00"
_SECONDARY = (("#B5578F", "helix"), ("#E0A816", "strand"), (UNASSIGNED_COLOUR, "loop"))
_DIFFERENCE = ((UNASSIGNED_COLOUR, "as in the reference"), (DIFFERENCE_COLOUR, "differs"))
_VIRIDIS = ("#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725")
_RAMP = tuple(f"#{each.tobytes().hex()}" for each in ramp(_VIRIDIS, 32))
_NEAR_TO_FAR = ("#2166AC", "#4BA3D3", "#F5D34F", "#F08A3C", "#C2182B")
_DEVIATIONS = (*(f"#{each.tobytes().hex()}" for each in ramp(_NEAR_TO_FAR, len(_RAMP))), "#5B6270")


@dataclass(frozen=True, eq=False)
class Colouring:
    palette: tuple[str, ...]
    index: Indices
    """Into the palette, for each site."""
    title: str = ""
    key: tuple[tuple[str, str], ...] = ()
    """Colours and what they stand for."""
    ends: tuple[str, str] | None = None
    """What a continuous scale's two ends stand for. Its palette ends in grey, for no value."""


def offered(state: Inspection) -> list[ColourBy]:
    """Those that the structure on show has something to show for."""
    if state.document is None:
        return [ColourBy.DOMAIN]
    works = state.document.works.values()
    possible = {
        ColourBy.CHAIN: len(works) > 1,
        ColourBy.CONFIDENCE: any(_confidence(work) is not None for work in works),
        ColourBy.PLDDT: state.document.plddt is not None,
        ColourBy.B_FACTOR: state.document.structure.b_column is BColumn.B_FACTOR,
        ColourBy.DIFFERENCE: any(work.reference is not None for work in works),
        ColourBy.DEVIATION: state.overlay is not None,
    } | dict.fromkeys(MEASURES, not state.contacts.failure)
    return [each for each in ColourBy if possible.get(each, True)]


def chosen(state: Inspection) -> ColourBy:
    """The user's choice, or DOMAIN while there is nothing to show for that."""
    wanted = state.match_colouring or state.appearance.colouring
    return next((each for each in offered(state) if each == wanted), ColourBy.DOMAIN)


def colouring(state: Inspection) -> Colouring:
    document, domains, by = state.document, state.domain_map, chosen(state)
    if document is None or by is ColourBy.DOMAIN:
        return by_domain(domains)
    works, blank = document.works.values(), np.full(len(document.ca), np.nan)
    match by:
        case ColourBy.CHAIN:
            return _by_chain(document)
        case ColourBy.CLASS:
            return _by_class(state)
        case ColourBy.CONFIDENCE:
            for work in works:
                blank[work.sites] = np.nan if (found := _confidence(work)) is None else found
            return by_value(blank, by, (0, 1))
        case ColourBy.PLDDT if document.plddt is not None:
            return by_plddt(document.plddt)
        case ColourBy.B_FACTOR:
            return by_value(
                np.concatenate([each.chain.b_factors for each in works]), "B-factor, Å²"
            )
        case ColourBy.SECONDARY:
            kinds = np.concatenate([work.secondary for work in works])
            return _keyed(_SECONDARY, np.select([kinds == "H", kinds == "E"], [0, 1], 2))
        case ColourBy.DIFFERENCE:
            differs = np.zeros(len(blank), dtype=np.intp)
            for work, partition in domains.partitions.items():
                if work.reference is not None:
                    differs[work.sites] = (
                        in_terms_of(work.reference, partition) != partition.domain_of
                    )
            return _keyed(_DIFFERENCE, differs)
        case ColourBy.DEVIATION if state.overlay is not None:
            match = state.overlay.match
            return by_deviation(match.deviations_at(slice(0, len(blank))), match)
    if by in state.contacts.measures:
        return by_value(state.contacts.measures[by], by)
    return Colouring(
        (UNASSIGNED_COLOUR,), np.zeros(len(blank), np.intp), f"Measuring {by.lower()}…"
    )


def by_domain(domains: DomainMap) -> Colouring:
    """Copies that share a colour share an entry in the key, as in `A,C:D1`. A title is enough."""
    chains: dict[tuple[str, str, int | None], list[str]] = {}
    for (work, domain), colour in zip(domains.members, domains.colours, strict=False):
        partition = domains.partitions[work]
        is_plain = partition.titles[domain] or len(domains.partitions) == 1
        entry = colour, partition.name(domain), None if is_plain else domains.firsts[work]
        chains.setdefault(entry, []).append(work.chain.key)
    key = [
        (colour, name if first is None else f"{_listed(keys)}:{name}")
        for (colour, name, first), keys in chains.items()
    ]
    if (domains.domain_of == UNASSIGNED).any():
        key.append((UNASSIGNED_COLOUR, "no domain"))
    return Colouring(domains.colours, domains.domain_of % len(domains.colours), key=tuple(key))


def by_plddt(plddt: Floats) -> Colouring:
    palette = tuple(colour for colour, _ in PLDDT_BANDS)
    return Colouring(palette, plddt_bands(plddt), "pLDDT", PLDDT_BANDS[::-1])


def by_deviation(deviations: Floats, match: Match) -> Colouring:
    """A residue with no partner is dark, since the second molecule is then drawn pale."""
    scale = by_value(deviations, "Deviation, Å", (0, match.most_deviation))
    return replace(scale, palette=_DEVIATIONS)


def by_value(values: Floats, title: str, span: tuple[float, float] | None = None) -> Colouring:
    low, high = span or (float(np.nanmin(values)), float(np.nanmax(values)))
    steps = np.clip((values - low) / (high - low or 1), 0, 1) * (len(_RAMP) - 1)
    index = np.rint(np.nan_to_num(steps, nan=len(_RAMP))).astype(np.intp)
    return Colouring((*_RAMP, UNASSIGNED_COLOUR), index, title, ends=(f"{low:.3g}", f"{high:.3g}"))


def _by_chain(document: Document) -> Colouring:
    chains = document.structure.chains
    wholes, palette = [Partition.whole(len(each)) for each in chains], document.appearance.palette
    colours = PALETTES[palette]
    if len(chains) > len(colours):  # chains that share a colour must lie far apart
        colours = tuple(
            each[0] for each in domain_colours(chains, wholes, palette, range(len(chains)))
        )
    key = [
        (colour, wording.chain_title(chain)) for colour, chain in zip(colours, chains, strict=False)
    ]
    return _keyed(tuple(key), np.repeat(np.arange(len(chains)), np.diff(document.starts)))


def _by_class(state: Inspection) -> Colouring:
    domains, choices = state.domain_map, PALETTES[state.appearance.palette]
    said = (words_for(state, work.partition.rows(domain), work) for work, domain in domains.members)
    calls = [words and words.call for words in said]
    names = {call.code: class_name(call) for call in calls if call}
    key = [(choices[at % len(choices)], name) for at, name in enumerate(names.values())]
    places = {code: at for at, code in enumerate(names)}
    index = np.array([*(places[call.code] if call else len(key) for call in calls), len(key)])
    return _keyed((*key, (UNASSIGNED_COLOUR, "no call")), index[domains.domain_of])


def _keyed(key: tuple[tuple[str, str], ...], index: Indices) -> Colouring:
    return Colouring(tuple(colour for colour, _ in key), index, key=key)


def _listed(keys: list[str]) -> str:
    return ",".join(keys) if len(keys) <= 3 else f"{keys[0]}…{keys[-1]}"


def _confidence(work: ChainWork) -> Floats | None:
    return work.decision.split.residue_confidence if work.decision else None
