"""The residues that a chain has no coordinates for, within it and at its ends."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from gemmi import cif

from foldlens.base.arrays import Indices
from foldlens.errors import FoldlensError
from foldlens.structure.amino_acids import one_letter
from foldlens.structure.chain import Chain
from foldlens.structure.readers.mmcif import read_document
from foldlens.structure.records import Source

_LONGEST_HEADER = 4_000_000  # bytes: searching all of a huge file would stall the window
_SEQRES = re.compile(rb"SEQRES [ \d]{3} (.) [ \d]{4}  ([ -~]{1,51})")
_NEXT_CATEGORY = re.compile(rb"\n(?:loop_|_(?!entity_poly\.))")


@dataclass(frozen=True)
class Gap:
    after: int
    """A row, or -1 for the chain's start."""
    missing: int
    letters: str = ""
    """Their sequence, where the file gives it."""


def find_gaps(source: Source, chain: Chain) -> list[Gap]:
    """By the file's full sequence or, if it has none that fits, by jumps in the numbering."""
    breaks = np.flatnonzero(~chain.bonded).tolist()
    skipped = {row: max(0, int(chain.numbers[row + 1] - chain.numbers[row]) - 1) for row in breaks}
    full = _full_sequence(source, chain.name)
    gaps, end = [], 0
    for after, last in pairwise([-1, *breaks, len(chain) - 1]):
        stretch = re.compile(chain.sequence[after + 1 : last + 1].replace("X", "."))
        # A short stretch fits in many places, so the numbering has the first say.
        found = stretch.match(full, end + skipped.get(after, 0)) or stretch.search(full, end)
        if found is None:
            return [Gap(row, count) for row, count in skipped.items() if count]
        gaps.append(Gap(after, found.start() - end, full[end : found.start()]))
        end = found.end()
    gaps.append(Gap(len(chain) - 1, len(full) - end, full[end:]))
    return [gap for gap in gaps if gap.missing]


def filled_sequence(chain: Chain, rows: Indices, gaps: list[Gap]) -> tuple[str, int]:
    """With the gaps between these rows filled in, and how many residues are still left out."""
    chosen = set(rows.tolist())
    inside = {gap.after: gap for gap in gaps if {gap.after, gap.after + 1} <= chosen}
    letters = (
        chain.sequence[row] + (inside[row].letters if row in inside else "")
        for row in rows.tolist()
    )
    return "".join(letters), sum(gap.missing - len(gap.letters) for gap in inside.values())


def _full_sequence(source: Source, name: str) -> str:
    header = source.text[:_LONGEST_HEADER]
    if source.format == "pdb":
        lines = (line for owner, line in _SEQRES.findall(header) if owner.strip() == name.encode())
        return "".join(one_letter(each) or "X" for each in b" ".join(lines).decode().split())
    if (start := header.find(b"\n_entity_poly.")) < 0:
        return ""
    loop = b"loop_" if header[:start].rstrip().endswith(b"loop_") else b""
    table = _NEXT_CATEGORY.split(header[start:], maxsplit=1)[0]
    try:
        block = read_document(b"data_sequences\n" + loop + table)[0]
    except FoldlensError:
        return ""
    for entity in block.find("_entity_poly.", ["pdbx_strand_id", "pdbx_seq_one_letter_code_can"]):
        if name in re.split(r"[,\s]+", cif.as_string(entity[0])):
            return re.sub("[^A-Z]", "", cif.as_string(entity[1]))
    return ""
