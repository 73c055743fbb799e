"""Sequences for export and the clipboard. People order genes from them, so none is spliced."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foldlens.base.arrays import Indices
from foldlens.base.text import one_line
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.structure.chain import Chain
from foldlens.structure.gaps import Gap, find_gaps, stretch_sequence

_LINE = 60


class Stretch(NamedTuple):
    """An unbroken part of the real protein."""

    span: str
    """Its ends, in author labels."""
    sequence: str
    filled: int
    """How many of its residues were not asked for, or have no coordinates."""


def stretches(
    chain: Chain, partition: Partition, rows: Indices, gaps: Sequence[Gap] | None = None
) -> list[Stretch]:
    """These rows, with every loop filled that lacks coordinates or is in no domain.

    Only residues of a domain part one stretch from the next. `gaps` is `find_gaps(chain)`.
    """
    rows, gaps = np.unique(rows), find_gaps(chain) if gaps is None else gaps
    assigned = np.cumsum(partition.domain_of != UNASSIGNED)
    interrupted = assigned[rows[1:] - 1] > assigned[rows[:-1]]
    found = []
    for part in filter(len, np.split(rows, np.flatnonzero(interrupted) + 1)):
        sequence = stretch_sequence(chain, part[0], part[-1], gaps)
        span = f"{chain.label(part[0])}-{chain.label(part[-1])}"
        found.append(Stretch(span, sequence, len(sequence) - len(part)))
    return found


def joined(parts: Sequence[Stretch]) -> Stretch:
    """Stretches end to end, which makes a protein that does not exist."""
    spans, sequences, filled = zip(*parts, strict=True)
    return Stretch("_".join(spans), "".join(sequences), sum(filled))


def fasta(name: str, parts: Sequence[Stretch], about: str = "") -> str:
    """A record for each stretch: `name`, or `name_1`, `name_2`… for several."""
    records = []
    for number, part in enumerate(parts, start=1):
        words = [part.span, f"filled={part.filled}" if part.filled else "", about]
        if len(parts) > 1:
            words.insert(1, f"segment={number}/{len(parts)}")
        own = f"{name}_{number}" if len(parts) > 1 else name
        records.append(fasta_record(own, " ".join(filter(None, words)), part.sequence))
    return "".join(records)


def fasta_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)


def fasta_record(name: str, description: str, sequence: str) -> str:
    lines = (sequence[at : at + _LINE] for at in range(0, len(sequence), _LINE))
    return "\n".join([f">{fasta_name(name)} {one_line(description)}", *lines, ""])


def clipboard_text(name: str, parts: Sequence[Stretch]) -> str:
    """Bare letters for one stretch, and FASTA for several, so that no paste can join them."""
    return parts[0].sequence if len(parts) == 1 else fasta(name, parts)
