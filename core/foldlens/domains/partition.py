"""Which domain each residue of a chain belongs to."""

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from foldlens.base.arrays import Indices, run_edges

UNASSIGNED = -1


class Partition:
    """One domain number for each row, or UNASSIGNED. It never changes: an edit makes a new one.

    Domains are renumbered from 0 in order of their first residue. `titles` gives users' own names
    and `colours` their own colours, as `#RRGGBB`, both by the numbers used in `domain_of`.
    """

    def __init__(
        self,
        domain_of: ArrayLike,
        titles: Mapping[int, str] | None = None,
        colours: Mapping[int, str] | None = None,
    ) -> None:
        given = np.asarray(domain_of, dtype=np.intp)
        assigned = given >= 0
        numbers, first_rows, inverse = np.unique(
            given[assigned], return_index=True, return_inverse=True
        )
        order = np.argsort(first_rows)
        self.domain_of: Indices = np.full(len(given), UNASSIGNED)
        self.domain_of[assigned] = np.argsort(order)[inverse]
        self.domain_of.flags.writeable = False
        self.titles = tuple((titles or {}).get(number, "") for number in numbers[order].tolist())
        self.colours = tuple((colours or {}).get(number, "") for number in numbers[order].tolist())

    @classmethod
    def whole(cls, residues: int) -> Partition:
        """The whole chain as one domain."""
        return cls(np.zeros(residues))

    @classmethod
    def unassigned(cls, residues: int) -> Partition:
        """A chain with no domain."""
        return cls(np.full(residues, UNASSIGNED))

    def rearranged(self, domain_of: ArrayLike) -> Partition:
        """Other rows for the same domains, which keep their names and colours."""
        return Partition(domain_of, dict(enumerate(self.titles)), dict(enumerate(self.colours)))

    @property
    def count(self) -> int:
        """The number of domains."""
        return len(self.titles)

    def name(self, domain: int) -> str:
        """The user's name for a domain, or else D1, D2…"""
        return self.titles[domain] or f"D{domain + 1}"

    def rows(self, domain: int) -> Indices:
        return np.flatnonzero(self.domain_of == domain)

    def segments(self, domain: int) -> list[tuple[int, int]]:
        """The first and last row of each of a domain's segments."""
        return list(self._segments.get(domain, ()))

    @cached_property
    def _segments(self) -> dict[int, list[tuple[int, int]]]:
        found: dict[int, list[tuple[int, int]]] = {}
        for first, stop in pairwise(run_edges(self.domain_of).tolist() if len(self) else ()):
            found.setdefault(int(self.domain_of[first]), []).append((first, stop - 1))
        return found

    def __len__(self) -> int:
        return len(self.domain_of)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Partition)
            and (self.titles, self.colours) == (other.titles, other.colours)
            and np.array_equal(self.domain_of, other.domain_of)
        )

    def __hash__(self) -> int:
        return hash((self.domain_of.tobytes(), self.titles))

    def __repr__(self) -> str:
        return f"Partition({[self.segments(domain) for domain in range(self.count)]})"
