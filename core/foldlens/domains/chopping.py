"""A partition as text in author labels, such as `-3-18_296-459,19-156A`."""

import re
from collections.abc import Sequence

import numpy as np

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.errors import FoldlensError
from foldlens.structure.chain import Chain

_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_LABEL = r"(-?[0-9]{1,18})([A-Za-z]?)(?:#([1-9][0-9]{0,5}))?"
_SEGMENT = re.compile(rf"{_LABEL}(?:\s*-\s*{_LABEL})?")


def format_domain(partition: Partition, chain: Chain, domain: int) -> str:
    """One domain's segments."""
    segments = partition.segments(domain)
    return "_".join(f"{_end(chain, first)}-{_end(chain, last)}" for first, last in segments)


def _end(chain: Chain, row: int) -> str:
    """A row's label, with `#2`, `#3`… where the chain's numbering has used that label before."""
    uses = _rows_labelled(chain, chain.numbers[row], chain.insertion_codes[row])
    earlier = np.count_nonzero(uses < row)
    return chain.label(row) + (f"#{earlier + 1}" if earlier else "")


def format_chopping(partition: Partition, chain: Chain) -> str:
    """Every domain's segments. No domain gives empty text."""
    return ",".join(format_domain(partition, chain, domain) for domain in range(partition.count))


def parse_chopping(
    text: str, chain: Chain, titles: Sequence[str] = (), colours: Sequence[str] = ()
) -> Partition:
    """Read a chopping as people type it. An end that the file lacks moves in to one that it has."""
    domain_of = np.full(len(chain), UNASSIGNED)
    domains = [part for part in re.split("[,;]", text.translate(_DASHES)) if part.strip()]
    for domain, segments in enumerate(domains):
        for segment in map(str.strip, segments.split("_")):
            span = domain_of[_rows_of(segment, chain)]
            if ((span != UNASSIGNED) & (span != domain)).any():
                raise FoldlensError(f"The segment {segment} overlaps another domain.")
            span[:] = domain
    return Partition(domain_of, dict(enumerate(titles)), dict(enumerate(colours)))


def _rows_of(segment: str, chain: Chain) -> slice:
    parts = _SEGMENT.fullmatch(segment)
    if parts is None:
        raise FoldlensError(
            f'"{segment}" is not a range of residues. Write a chopping as 1-80_200-250,81-199: '
            "commas between domains, underscores between segments."
        )
    start = (int(parts[1]), parts[2], int(parts[3] or 1))
    end = (int(parts[4]), parts[5], int(parts[6] or 1)) if parts[4] else start
    firsts, lasts = _rows_labelled(chain, *start), _rows_labelled(chain, *end)
    within = np.flatnonzero((chain.numbers >= start[0]) & (chain.numbers <= end[0]))
    if not len(within) and not (len(firsts) and len(lasts)):
        if start[0] > end[0]:
            raise FoldlensError(f"The segment {segment} runs backwards.")
        raise FoldlensError(
            f"The segment {segment} holds no residue of {chain.description}, which runs from "
            f"{chain.label(0)} to {chain.label(-1)}."
        )
    first = firsts[0] if len(firsts) else within[0]
    later = lasts[lasts >= first] if len(lasts) else within[within >= first][-1:]
    if not len(later):
        raise FoldlensError(f"The segment {segment} runs backwards.")
    return slice(first, later[0] + 1)


def _rows_labelled(chain: Chain, number: int, code: str, use: int = 1) -> Indices:
    """The rows with a label, from its `use`-th on. A domain's own file may hold fewer uses."""
    rows = np.flatnonzero(chain.numbers == number)
    codes = chain.insertion_codes[rows]
    rows = rows.compress(codes == (code if code in codes else code.upper()))
    return rows[min(use, len(rows)) - 1 :]
