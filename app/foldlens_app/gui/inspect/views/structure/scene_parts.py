"""The model, as the parts of a 3D scene. An overlay's residues follow the structure's sites."""

from dataclasses import replace
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial.transform import Rotation

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED
from foldlens.export.palette import ink_on
from foldlens.session import DomainLook, Visibility
from foldlens.structure.chain import Chain
from foldlens.structure.confidence import CONFIDENT_PLDDT
from foldlens_app.gui.common.colours import blend
from foldlens_app.gui.common.scene import FULL, HIDDEN, THIN, Edges, Look, Paint, Rod, Subject, Tag
from foldlens_app.gui.inspect.model import wording
from foldlens_app.gui.inspect.model.answer_wording import class_name, words_for
from foldlens_app.gui.inspect.model.colouring import ColourBy, Colouring, chosen
from foldlens_app.gui.inspect.model.documents import Document
from foldlens_app.gui.inspect.model.inspection import Inspection
from foldlens_app.gui.inspect.model.overlay import Overlay

_MOST_AS_CARTOON = 6_000  # residues
_MOST_STICKS = 25
_MOST_TAGS, _FEW_TAGS = 36, 16
_MOST_EDGES = 150_000
_LONGEST_TAG = 40
_FADE = 0.38
_DEEPEN, _LIGHTEN = 0.7, 0.4
_SHAPES = {Visibility.SHOWN: FULL, Visibility.FADED: THIN, Visibility.HIDDEN: HIDDEN}

_names: WeakKeyDictionary[Chain | Overlay, str] = WeakKeyDictionary()
_serials = count()


def name_of(drawn: Chain | Overlay) -> str:
    return _names.setdefault(drawn, str(next(_serials)))


def molecules(document: Document, overlay: Overlay | None) -> dict[Chain | Overlay, slice]:
    found: dict[Chain | Overlay, slice] = {
        work.chain: work.sites for work in document.works.values()
    }
    if overlay is not None:
        found[overlay] = slice(len(document.ca), len(document.ca) + len(overlay.chain))
    return found


def subject(document: Document, overlay: Overlay | None) -> Subject:
    chains = [*document.structure.chains, *([overlay.chain] if overlay else [])]
    return Subject(
        ca=np.concatenate([document.ca, overlay.ca]) if overlay else document.ca,
        bonded=np.concatenate([np.append(chain.bonded, False) for chain in chains])[:-1],
        chains=[
            (name_of(each), at.start, at.stop) for each, at in molecules(document, overlay).items()
        ],
        quaternion=Rotation.from_matrix(document.first_view).as_quat().tolist(),
    )


def shapes(state: Inspection, document: Document) -> Indices:
    """FULL, THIN or HIDDEN for each site, as the user has asked. THIN is also drawn pale."""
    domains, appearance = state.domain_map, state.appearance
    by_domain = np.full(domains.count + 1, FULL)
    by_domain[UNASSIGNED] = _SHAPES[appearance.unassigned]
    for number, look in state.domain_looks().items():
        by_domain[number] = _SHAPES[look.visibility]
    shape = by_domain[domains.domain_of]
    least = np.full(len(shape), _SHAPES[appearance.other_chains])
    least[document.works[document.shown_key].sites] = FULL
    shape = np.maximum(shape, least)
    if (focus := state.focus) is not None:
        shape = np.maximum(shape, THIN)
        shape[focus] = FULL
    return np.append(shape, np.full(len(state.overlay.chain) if state.overlay else 0, FULL))


def cartoons(state: Inspection, document: Document, shape: Indices) -> list[Chain | Overlay]:
    """All chains if that is affordable, or else those that stand out, or else none."""
    everything = molecules(document, state.overlay)
    for palest in (THIN, FULL):
        shown = {each: at for each, at in everything.items() if shape[at].min() <= palest}
        if len(shown) == 1 or sum(at.stop - at.start for at in shown.values()) <= _MOST_AS_CARTOON:
            return list(shown)
    return []


def paint(
    state: Inspection,
    document: Document,
    colouring: Colouring,
    shape: Indices,
    look: Look,
    *,
    marks: bool = True,
) -> Paint:
    """Without `marks`, the selection is left out."""
    palette, index = [*colouring.palette, _overlay_colour(state)], colouring.index
    if state.overlay is not None:
        index = np.append(index, np.full(len(state.overlay.chain), len(palette) - 1))
    index = index + len(palette) * (shape == THIN)
    palette += [blend(colour, look["background"], _FADE) for colour in palette]
    shape, selection = shape.copy(), state.selection[: None if marks else 0]
    loose = np.flatnonzero(_disordered(state, document))
    shape[loose] = np.maximum(shape[loose], THIN)
    network = state.contacts.domain_network
    if network is not None and (link := network.link_of(state.selection)) is not None:
        # An interface keeps each side's hue, so that the two can be told apart. Copies share one.
        first, second = (network.nodes[each].sites for each in network.links[link])
        shades = {palette[each] for each in np.union1d(index[first], index[second]).tolist()}
        if len(shades) == 1:
            index[second] = len(palette)
            palette.append(blend(shades.pop(), "#FFFFFF", _LIGHTEN))
        used, places = np.unique(index[state.selection], return_inverse=True)
        index[state.selection] = len(palette) + places
        palette += [blend(palette[each], look["text"], _DEEPEN) for each in used.tolist()]
        return Paint(palette=palette, index=index, shape=shape, sticks=state.selection, cartoons=[])
    index[selection] = len(palette)
    if state.overlay is not None:
        index[len(document.ca) :][np.isin(state.overlay.partners, selection)] = len(palette)
    return Paint(
        palette=[*palette, look["selection"]],
        index=index,
        shape=shape,
        sticks=selection if len(selection) <= _MOST_STICKS else selection[:0],
        cartoons=[],
    )


def framed(
    state: Inspection, document: Document, shape: Indices, *, tails: bool = False
) -> Indices:
    """A prediction's disordered tails would shrink its domains to specks."""
    wanted = shape == FULL if state.focus is not None else shape != HIDDEN
    if state.focus is None and not tails:
        wanted[: len(document.ca)] &= ~_disordered(state, document)
    return np.flatnonzero(wanted) if wanted.any() else np.arange(len(shape))


def tags(state: Inspection, document: Document, shape: Indices) -> dict[int, Tag]:
    """By domain number. In a crowd, one copy of each chain is labelled, or just the shown one."""
    domains, looks, found = state.domain_map, state.domain_looks(), {}
    shown = np.bincount(domains.domain_of[shape[: len(document.ca)] == FULL] + 1)[1:]
    numbers = np.flatnonzero(shown).tolist() if state.appearance.labels else []
    if len(numbers) > _FEW_TAGS:
        labelled = [domains.members[each][0] for each in reversed(numbers)]
        samples = {
            domains.firsts[work]: work
            for work in labelled + [w for w in labelled if w is state.work]
        }
        kept = set(samples.values())
        numbers = [each for each in numbers if domains.members[each][0] in kept]
    if len(numbers) > _MOST_TAGS:
        numbers = [each for each in numbers if domains.members[each][0] is state.work]
    for number in numbers if len(numbers) <= _MOST_TAGS else ():
        (work, domain), sites = domains.members[number], domains.sites(number)
        text = domains.partitions[work].titles[domain] or domains.name(number)
        if state.appearance.labels_give_classes:
            words = words_for(state, sites - work.sites.start, work)
            text += f" · {class_name(words.call)[:_LONGEST_TAG]}" if words and words.call else ""
        plain = chosen(state) is not ColourBy.DOMAIN
        colour = "#FFFFFF" if plain else domains.colours[number]
        found[number] = Tag(
            text=text,
            colour=colour,
            ink=ink_on(colour),
            anchor=document.ca[sites].mean(axis=0).tolist(),
            site=int(sites[len(sites) // 2]),
            shift=list(looks.get(number, DomainLook()).label_shift),
        )
    return found


def chain_tags(state: Inspection, document: Document, shape: Indices) -> list[Tag]:
    """For the chains of a complex that have no domain, such as a bound peptide."""
    bare = [work for work in document.works.values() if work.decision and not work.partition.count]
    if not state.appearance.labels or len(document.works) == 1 or not 0 < len(bare) <= _FEW_TAGS:
        return []
    middle, loose, found = document.ca.mean(axis=0), _disordered(state, document), []
    for work in bare:
        # Its outermost ordered residue, which the rest is least likely to hide.
        reach = np.linalg.norm((work.chain.ca - middle) @ document.first_view[:2].T, axis=1)
        site = work.sites.start + int((reach * ~loose[work.sites]).argmax())
        if shape[site] == FULL:
            found.append(
                Tag(
                    text=wording.chain_name(work.chain),
                    colour="#FFFFFF",
                    ink=ink_on("#FFFFFF"),
                    anchor=document.ca[site].tolist(),
                    site=site,
                    shift=list(state.appearance.domains.get(site, DomainLook()).label_shift),
                )
            )
    return found


def edges(state: Inspection, shape: Indices) -> Edges | None:
    if not state.appearance.network or (network := state.contacts.network) is None:
        return None
    pairs = network.edges[:: 1 + len(network.edges) // _MOST_EDGES]
    pairs = pairs[(shape[pairs] != HIDDEN).all(axis=1) & (shape[pairs] == FULL).any(axis=1)]
    between = state.domain_map.crossings(pairs)
    return Edges(inside=pairs[~between], between=pairs[between])


def rods(overlay: Overlay | None) -> list[Rod]:
    axes = overlay.axes if overlay else ()
    return [
        Rod(start=start.tolist(), end=end.tolist(), colour=colour) for start, end, colour in axes
    ]


def key(state: Inspection, colouring: Colouring, shape: Indices, look: Look) -> Colouring:
    """With what else is drawn, and without what is hidden."""
    used = np.flatnonzero(np.bincount(colouring.index[shape[: len(colouring.index)] != HIDDEN]))
    seen = {colouring.palette[each] for each in used.tolist()}
    entries = [entry for entry in colouring.key if entry[0] in seen]
    entries[:0] = [(_overlay_colour(state), state.overlay.name)] if state.overlay else []
    entries += [(look["text"], "contact between domains")] * state.appearance.network
    return replace(colouring, key=tuple(entries))


def _overlay_colour(state: Inspection) -> str:
    """A grey that the colouring in use does not have."""
    return "#D9DCE1" if chosen(state) is ColourBy.DEVIATION else "#5B6270"


def _disordered(state: Inspection, document: Document) -> np.ndarray:
    if document.plddt is None or not state.domain_map.count:
        return np.zeros(len(document.ca), dtype=bool)
    return np.asarray(
        (state.domain_map.domain_of == UNASSIGNED) & (document.plddt < CONFIDENT_PLDDT)
    )
