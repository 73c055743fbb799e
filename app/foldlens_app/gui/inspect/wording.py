"""Residues, splits and answers in plain words."""

import numpy as np

from foldlens.base.arrays import Indices
from foldlens.base.text import counted, percent
from foldlens.classify.answer import Answer, ClassProbability
from foldlens.domains.edits import boundaries
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.structure.chain import Chain
from foldlens_app.gui.inspect.gaps import Gap
from foldlens_app.gui.inspect.model.documents import ChainWork

METHOD_NAMES = {"auto": "Foldlens", "nml-dip": "NML-DIP"}
_ELEMENTS = {"H": "helix", "E": "strand"}
_MOST_LISTED = 3
_MOST_LETTERS = 60


def chain_name(chain: Chain) -> str:
    return f"Chain {chain.key}" if chain.key else "Unnamed chain"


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


def pair_details(chain: Chain, first: int, second: int) -> str:
    distance = np.linalg.norm(chain.ca[first] - chain.ca[second])
    text = f"{residue_name(chain, first)} – {residue_name(chain, second)} · Cα {distance:.1f} Å"
    return text if chain.pae is None else f"{text} · PAE {chain.pae[first, second]:.1f} Å"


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


def class_name(chosen: ClassProbability) -> str:
    return f"{chosen.code}  {chosen.name}".strip()


def call_in_words(answer: Answer) -> tuple[str, str]:
    """A headline, and a sentence on how far the answer can be trusted."""
    call = answer.call
    if not answer.levels[0].classes:
        return "Not classified", "It is too small or too large to compare with known domains."
    if call is None:
        leader = answer.levels[0].classes[0]
        guess = f"The likeliest is {leader.name or leader.code}, at {percent(leader.probability)}."
        if answer.levels[len(answer.levels) // 2].unknown > 0.5:
            return "Unlike anything known", f"No known class fits well enough to name. {guess}"
        return "No confident call", f"No class is likely enough to name. {guess}"
    depth = next(
        (
            index
            for index, level in enumerate(answer.levels)
            if any(each.code == call.code for each in level.classes)
        ),
        len(answer.levels) - 1,
    )
    level = answer.levels[depth].name.lower()
    sentence = f"{percent(call.probability)} likely to be in {level} {call.code}."
    if depth + 1 < len(answer.levels):
        below = answer.levels[depth + 1]
        known = max((each.probability for each in below.classes), default=0)
        doubt = "may be a new one" if below.unknown > known else "is too uncertain to call"
        sentence += f" Its {below.name.lower()} {doubt}."
    return call.name or _nearest_name(answer, depth) or call.code, sentence


def _nearest_name(answer: Answer, depth: int) -> str:
    """Many superfamilies have no name. Use that of the nearest level above that has."""
    assert answer.call is not None
    for level in reversed(answer.levels[:depth]):
        for each in level.classes:
            if each.name and answer.call.code.startswith(f"{each.code}."):
                return each.name
    return ""
