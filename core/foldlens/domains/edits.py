"""Corrections to a partition. Each gives a new one, and keeps users' names and colours."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from foldlens.base.arrays import Indices
from foldlens.domains.partition import UNASSIGNED, Partition
from foldlens.errors import FoldlensError

MAX_TITLE_LENGTH = 60


def assign(partition: Partition, rows: ArrayLike, domain: int) -> Partition:
    """Give rows to a domain, to UNASSIGNED, or, for `partition.count`, to a new domain."""
    domain_of = partition.domain_of.copy()
    domain_of[np.asarray(rows)] = domain
    return partition.rearranged(domain_of)


def cut_before(partition: Partition, row: int) -> Partition:
    """Split a domain in sequence: this row and its later ones become a new domain."""
    domain = int(partition.domain_of[row])
    rows = partition.rows(domain)
    if domain == UNASSIGNED or row == rows[0]:
        raise FoldlensError("Choose a residue inside a domain to cut there.")
    return assign(partition, rows[rows >= row], partition.count)


def subdivide(partition: Partition, domain: int, parts: Partition) -> Partition:
    """Replace a domain by a partition of its own rows. The first part keeps its name."""
    numbers = np.array([domain, *range(partition.count, partition.count + parts.count), UNASSIGNED])
    domain_of = partition.domain_of.copy()
    domain_of[partition.rows(domain)] = numbers[parts.domain_of]
    return partition.rearranged(domain_of)


def merge(partition: Partition, domains: Sequence[int]) -> Partition:
    """Make one domain of several. It takes the first name that a user gave to any of them."""
    kept = min(domains, key=lambda domain: (not partition.titles[domain], domain))
    return assign(partition, np.isin(partition.domain_of, domains), kept)


def rename(partition: Partition, domain: int, title: str) -> Partition:
    """Name a domain. An empty name restores D1, D2…"""
    title = " ".join(title.split())
    if len(title) > MAX_TITLE_LENGTH:
        raise FoldlensError(f"A domain's name may have at most {MAX_TITLE_LENGTH} characters.")
    if title in {partition.name(other) for other in range(partition.count) if other != domain}:
        raise FoldlensError(f"Another domain is already named {title}.")
    titles = dict(enumerate(partition.titles))
    titles[domain] = "" if title == f"D{domain + 1}" else title
    return Partition(partition.domain_of, titles, dict(enumerate(partition.colours)))


def recolour(partition: Partition, colours: Mapping[int, str]) -> Partition:
    """Give some domains their own colours. An empty one restores the palette's."""
    if wrong := [each for each in colours.values() if not re.fullmatch("(#[0-9a-fA-F]{6})?", each)]:
        raise FoldlensError(f"{wrong[0]} is not a colour such as #0072B2.")
    own = dict(enumerate(partition.colours)) | {key: each.upper() for key, each in colours.items()}
    return Partition(partition.domain_of, dict(enumerate(partition.titles)), own)


def boundaries(partition: Partition) -> Indices:
    """Where one segment gives way to another. Boundary b lies between rows b − 1 and b."""
    return np.flatnonzero(np.diff(partition.domain_of, prepend=UNASSIGNED, append=UNASSIGNED))


def boundary_reach(partition: Partition, boundary: int) -> tuple[int, int]:
    """How far a boundary can move: as far as the next one, or the chain's end, either way."""
    stops = np.concatenate([[0], boundaries(partition), [len(partition)]])
    lowest = stops[stops < boundary].max(initial=0)
    return int(lowest), int(stops[stops > boundary].min(initial=len(partition)))


def move_boundary(partition: Partition, boundary: int, target: int) -> Partition:
    """Grow the segment on one side of a boundary at the cost of the other."""
    lowest, highest = boundary_reach(partition, boundary)
    target = min(max(target, lowest), highest)
    padded = np.pad(partition.domain_of, 1, constant_values=UNASSIGNED)
    growing = padded[boundary] if target > boundary else padded[boundary + 1]
    return assign(partition, np.arange(*sorted((boundary, target))), int(growing))


def inherit_titles(partition: Partition, earlier: Partition) -> Partition:
    """Pass each name and colour on to the new domain that is mostly the same residues."""
    titles, colours = {}, {}
    for domain in range(earlier.count):
        heirs = partition.domain_of[earlier.rows(domain)]
        shared = np.bincount(heirs[heirs != UNASSIGNED], minlength=1)
        heir = int(shared.argmax())
        if 2 * shared[heir] > max(len(heirs), len(partition.rows(heir))):
            titles[heir], colours[heir] = earlier.titles[domain], earlier.colours[domain]
    return Partition(partition.domain_of, titles, colours)
