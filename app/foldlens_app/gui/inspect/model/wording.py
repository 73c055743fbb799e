"""Chains, residues and splits in plain words."""

import numpy as np

from foldlens.base.arrays import Indices
from foldlens.base.text import counted
from foldlens.domains.edits import boundaries
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.structure.chain import Chain
from foldlens.structure.gaps import Gap
from foldlens_app.gui.inspect.model.documents import ChainWork, Document

METHOD_NAMES = {"auto": "Foldlens", "nml-dip": "NML-DIP"}
_ELEMENTS = {"H": "helix", "E": "strand"}
_MOST_LISTED = 3
_MOST_LETTERS = 60


def chain_name(chain: Chain) -> str:
    return f"Chain {chain.key}" if chain.key else "Unnamed chain"


def chain_title(chain: Chain) -> str:
    """Such as `B · heavy chain`."""
    return (
        " · ".join(filter(None, [chain.key, chain.molecule]))
        if chain.molecule
        else chain_name(chain)
    )


def site_name(document: Document, site: int) -> str:
    work, row = document.locate(site)
    chain = work.chain.key if len(document.works) > 1 else ""
    return f"{chain} {residue_name(work.chain, row)}".strip()


def residue_name(chain: Chain, row: int) -> str:
    return f"{chain.residue_names[row].capitalize()} {chain.label(row)}"


def residue_details(work: ChainWork, partition: Partition, row: int) -> str:
    chain, domain = work.chain, int(partition.domain_of[row])
    parts = [
        residue_name(chain, row),
        "no domain" if domain == UNASSIGNED else partition.name(domain),
        _ELEMENTS.get(work.secondary[row], "loop"),
    ]
    if chain.plddt is not None:
        parts.append(f"pLDDT {chain.plddt[row]:.0f}")
    elif chain.b_factors[row]:
        parts.append(f"B {chain.b_factors[row]:.0f}")
    return " · ".join(parts)


def hover_details(document: Document | None, sites: tuple[int, ...]) -> str:
    if document is None or not sites:
        return ""
    if len(sites) == 1:
        work, row = document.locate(sites[0])
        chain = f"{chain_title(work.chain)} · " if len(document.works) > 1 else ""
        return chain + residue_details(work, work.partition, row)
    distance = np.linalg.norm(np.subtract(*document.ca[list(sites)]))
    text = f"{' – '.join(site_name(document, site) for site in sites)} · Cα {distance:.1f} Å"
    pae = document.structure.pae
    return text if pae is None else f"{text} · PAE {pae[sites]:.1f} Å"


def gap_details(gap: Gap) -> str:
    text, letters, half = (
        f"{counted(gap.missing, 'residue')} missing",
        gap.letters,
        _MOST_LETTERS // 2,
    )
    if len(letters) > _MOST_LETTERS:
        letters = f"{letters[:half]}…{letters[-half:]}"
    return f"{text}: {letters}" if letters else text


def ranges(chain: Chain, segments: list[tuple[int, int]]) -> str:
    return ", ".join(
        chain.label(first) if first == last else f"{chain.label(first)}–{chain.label(last)}"
        for first, last in segments
    )


def runs(rows: Indices) -> list[tuple[int, int]]:
    """The first and last of each stretch of successive rows."""
    breaks = np.flatnonzero(np.diff(rows) > 1)
    firsts, lasts = np.append(rows[:1], rows[breaks + 1]), np.append(rows[breaks], rows[-1:])
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))


def selection_details(work: ChainWork, partition: Partition, rows: Indices) -> str:
    if len(rows) == 1:
        return f"Selected {residue_details(work, partition, int(rows[0]))}"
    stretches = runs(rows)
    more = "…" if len(stretches) > _MOST_LISTED else ""
    listed = ranges(work.chain, stretches[:_MOST_LISTED])
    return f"Selected {counted(len(rows), 'residue')}: {listed}{more}" if len(rows) else ""


def element_cut(work: ChainWork, boundary: int) -> str | None:
    """ "helix" or "strand" if a boundary has two residues of one on each side."""
    if not 2 <= boundary <= len(work.chain) - 2:
        return None
    around = set(work.secondary[boundary - 2 : boundary + 2].tolist())
    return _ELEMENTS.get(around.pop()) if len(around) == 1 else None


def boundary_name(chain: Chain, boundary: int) -> str:
    sides = (row for row in (boundary - 1, boundary) if 0 <= row < len(chain))
    return "|".join(chain.label(row) for row in sides)


def cut_hint(work: ChainWork, partition: Partition) -> str:
    """A warning for someone who is designing a construct, or nothing."""
    cuts = [
        f"a {element} at {boundary_name(work.chain, boundary)}"
        for boundary in boundaries(partition).tolist()
        if (element := element_cut(work, boundary))
    ]
    if len(cuts) > _MOST_LISTED:
        return f"{len(cuts)} boundaries cut a helix or strand (▲ on the sequence)."
    return f"Cuts through {' and '.join(cuts)}." if cuts else ""
